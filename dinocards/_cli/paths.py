"""The ways in which people use the library, each as a loop to be timed.

They use public names alone, so that benchmarks/release.py can run them on an earlier release too.
Each imports the envs itself, so that other commands start sooner.
"""

import random
import tempfile
from collections.abc import Callable
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

import dinocards
from dinocards import agents

Burst = Callable[[], int]  # works for a moment, and returns how much it did
WARM_UP_STEPS = 200  # enough for the games of a batch to fall out of step with each other
SAMPLE_GAMES = 4096
RECORDED_GAMES = 20_000


class Setting(NamedTuple):
    game: dinocards.Game
    seed: int = 0
    games: int = RECORDED_GAMES  # in a replay file, and at most in an arena
    # `dinocards simulate` of so many games, with any `--record`. It gives the decisions made.
    simulate: Callable[[int, Path | None], int] | None = None
    threads: int = 1


def batch(
    setting: Setting, size: int, agent: str = "random", *, read: bool = False, **options: Any
) -> Burst:
    """A step as users write it: the choice of actions, their check, the rules, any reset, the
    observations and the masks. With `read`, the histories too."""
    player = agents.load(agent, setting.game, setting.seed)
    games = setting.game.batch(min(size, SAMPLE_GAMES), threads=setting.threads, **options)
    games.reset(seed=setting.seed)
    held: list[object] = [None, None]  # while the next are made, as in a user's loop

    def burst() -> int:
        if read:
            held[1] = games.view().history
        held[0] = games.step(player.act(games.view()))
        return size

    for _ in range(WARM_UP_STEPS):
        burst()
    if size > len(games):  # copies of these games part at once, and cost no more warming up
        games = games.clone(np.arange(size) % len(games))
    return burst


def play_out(setting: Setting, size: int, agent: dinocards.Agent | str, **options: Any) -> Burst:
    games = setting.game.batch(size, threads=setting.threads, autoreset=False, **options)
    player = agents.load(agent, setting.game) if isinstance(agent, str) else agent

    def burst() -> int:
        games.reset(seed=setting.seed)
        return len(games.play_out(player))

    return burst


def aec(setting: Setting) -> Burst:
    game, choose = setting.game, random.Random(setting.seed).choice
    env = import_module("dinocards.envs." + game.id.replace("-", "_")).env(**game.options)
    env.reset(seed=setting.seed)

    def burst() -> int:
        env.reset()
        decisions = 0
        for _ in env.agent_iter():
            observation, _, terminated, truncated, _ = env.last()
            over = terminated or truncated
            env.step(None if over else choose(observation["action_mask"].nonzero()[0].tolist()))
            decisions += not over
        return decisions

    return burst


def _gymnasium_id(game: dinocards.Game) -> str:
    title, version = game.name.title().replace("_", ""), game.id.rpartition("-")[2]
    return f"dinocards.envs:dinocards/{title}-{version}"


def single_env(setting: Setting, opponents: str) -> Burst:
    import gymnasium

    env = gymnasium.make(_gymnasium_id(setting.game), opponents=opponents, **setting.game.options)
    env.reset(seed=setting.seed)
    choose = random.Random(setting.seed).choice

    def burst() -> int:
        (_, info), steps, ended = env.reset(), 0, False
        while not ended:
            action = choose(info["action_mask"].nonzero()[0].tolist())
            _, _, terminated, truncated, info = env.step(action)
            steps, ended = steps + 1, terminated or truncated
        return steps

    return burst


def random_learner(size: int, actions: int) -> Callable[[Any], Any]:
    """It draws its noise in advance, or that would cost more than the games."""
    noise = np.random.default_rng(0).integers(1, 128, (size + 1024, actions), np.int8)
    start = partial(random.Random(0).randrange, 1024)
    return lambda masks: (noise[start() :][:size] * masks).argmax(axis=1)


def vector_env(setting: Setting, size: int, opponents: str) -> Burst:
    import gymnasium

    game = setting.game
    env = gymnasium.make_vec(
        _gymnasium_id(game), size, opponents=opponents, threads=setting.threads, **game.options
    )
    choose, last = random_learner(size, len(game.actions)), env.reset(seed=setting.seed)

    def burst() -> int:
        nonlocal last
        last = env.step(choose(last[-1]["action_mask"]))  # type: ignore[assignment]
        return size

    for _ in range(WARM_UP_STEPS // game.num_players):
        burst()
    return burst


def sb3_env(setting: Setting, size: int, opponents: str) -> Burst:
    from dinocards.envs.sb3 import make_vec_env

    env = make_vec_env(
        setting.game, size, seed=setting.seed, opponents=opponents, threads=setting.threads
    )
    env.reset()
    choose = random_learner(size, len(setting.game.actions))

    def burst() -> int:
        env.step(choose(np.stack(env.env_method("action_masks"))))  # as MaskablePPO gets them
        return size

    for _ in range(WARM_UP_STEPS // setting.game.num_players):
        burst()
    return burst


def search(setting: Setting) -> Burst:
    """Four positions in which there is a choice, one at a time."""
    games, heuristic = (
        setting.game.batch(1, threads=setting.threads),
        agents.load("heuristic", setting.game),
    )
    games.reset(seed=setting.seed)
    positions: list[dinocards.Batch] = []
    for _ in range(1000):
        for _ in range(5):
            games.step(heuristic.act(games.view()))
        if games.view().action_mask.sum() > 1:
            positions.append(games.clone())
        if len(positions) == 4:
            break
    else:
        raise ValueError("this game offers too few choices")
    searcher = agents.load("search", setting.game, setting.seed)
    return lambda: sum(np.size(searcher.act(position.view())) for position in positions)


def arena(setting: Setting) -> Burst:
    players = [agents.load(name, setting.game) for name in ("pretrained", "heuristic")]
    games = min(setting.games, SAMPLE_GAMES)
    options: dict[str, Any] = {"threads": setting.threads} if setting.threads > 1 else {}

    def burst() -> int:
        agents.arena(setting.game, players, games, setting.seed, progress=False, **options)
        return games

    return burst


def simulate(setting: Setting) -> Burst:
    assert setting.simulate is not None
    return partial(setting.simulate, setting.games, None)


def _recording(setting: Setting) -> tuple[Burst, Callable[[], Path]]:
    """What writes a replay file, and its path. The folder lasts as long as either."""
    folder, simulate = tempfile.TemporaryDirectory(), setting.simulate
    assert simulate is not None

    def path() -> Path:
        return Path(folder.name, "games.jsonl.gz")

    return lambda: simulate(setting.games, path()), path


def record(setting: Setting) -> Burst:
    return _recording(setting)[0]


def transitions(setting: Setting) -> Burst:
    write, path = _recording(setting)
    write()
    return lambda: sum(map(len, dinocards.replays.transitions(path())))


class Use(NamedTuple):
    unit: str  # what a burst counts
    start: Callable[[Setting], Burst]
    has_threads: bool = False  # whether it has enough work at once for them


def _use(unit: str, start: Callable[..., Burst], *given: Any, **options: Any) -> Use:
    return Use(unit, lambda setting: start(setting, *given, **options))


def _threaded(unit: str, start: Callable[..., Burst], *given: Any, **options: Any) -> Use:
    return _use(unit, start, *given, **options)._replace(has_threads=True)


PATHS = {
    "Batch of 4,096, random": _threaded("decisions", batch, 4096),
    "Batch of 16,384, random": _threaded("decisions", batch, 16_384),
    "Batch of 4,096, heuristic": _threaded("decisions", batch, 4096, "heuristic"),
    "Batch of 4,096, pretrained": _threaded("decisions", batch, 4096, "pretrained"),
    "Batch of 4,096, champion-v1": _threaded("decisions", batch, 4096, "champion-v1"),
    "Batch of 1, pretrained": _use("decisions", batch, 1, "pretrained"),
    "Batch of 4,096, NumPy": _use("decisions", batch, 4096, backend="numpy"),
    "Batch of 4,096, history=64": _threaded("decisions", batch, 4096, history=64),
    "Batch of 4,096, history=64 and read": _threaded(
        "decisions", batch, 4096, history=64, read=True
    ),
    "play_out of 4,096, heuristic": _threaded("games", play_out, 4096, "heuristic"),
    "AEC env": _use("decisions", aec),
    "Gymnasium env, against random": _use("steps", single_env, "random"),
    "Gymnasium env, against heuristic": _use("steps", single_env, "heuristic"),
    "Gymnasium env, against pretrained": _use("steps", single_env, "pretrained"),
    "Vector env of 8, against random": _use("steps", vector_env, 8, "random"),
    "Vector env of 256, against heuristic": _threaded("steps", vector_env, 256, "heuristic"),
    "Vector env of 4,096, against random": _threaded("steps", vector_env, 4096, "random"),
    "Vector env of 4,096, against pretrained": _threaded("steps", vector_env, 4096, "pretrained"),
    "SB3 env of 256, against pretrained": _threaded("steps", sb3_env, 256, "pretrained"),
    "search": _threaded("decisions", search),
    "arena of pretrained and heuristic": _threaded("games", arena),
    "simulate": _threaded("decisions", simulate),
    "simulate --record to .gz": _threaded("decisions", record),
    "transitions": _use("decisions", transitions),
}
