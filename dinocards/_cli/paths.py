"""The ways in which people use the library, each as a loop to be timed.

They use public names alone, so that benchmarks/release.py can run them on an earlier release too.
"""

import random
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import gymnasium
import numpy as np

import dinocards
from dinocards import agents, envs

Burst = Callable[[], int]  # works for a moment, and returns how much it did
WARM_UP_STEPS = 200  # enough for the games of a batch to fall out of step with each other
RECORDED_GAMES = 20_000
ARENA_GAMES = 4096


class Setting(NamedTuple):
    game: dinocards.Game
    record: Callable[[int, Path], int]  # `dinocards simulate --record`; gives the decisions made


def batch(
    setting: Setting, size: int, agent: str = "random", *, read: bool = False, **options: Any
) -> Burst:
    games, player = setting.game.batch(size, **options), agents.load(agent, setting.game)
    games.reset(seed=0)
    held: list[object] = [None, None]  # while the next are made, as in a user's loop

    def burst() -> int:
        if read:
            held[1] = games.view().history
        held[0] = games.step(player.act(games.view()))
        return size

    for _ in range(WARM_UP_STEPS):
        burst()
    return burst


def aec(setting: Setting) -> Burst:
    game, choose = setting.game, random.Random(0).choice
    env = getattr(envs, game.id.replace("-", "_")).env(**game.options)
    env.reset(seed=0)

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
    return f"dinocards/{game.name.title().replace('_', '')}-{game.id.rpartition('-')[2]}"


def single_env(setting: Setting, opponents: str) -> Burst:
    env = gymnasium.make(_gymnasium_id(setting.game), opponents=opponents, **setting.game.options)
    env.reset(seed=0)
    choose = random.Random(0).choice

    def burst() -> int:
        (_, info), steps, ended = env.reset(), 0, False
        while not ended:
            action = choose(info["action_mask"].nonzero()[0].tolist())
            _, _, terminated, truncated, info = env.step(action)
            steps, ended = steps + 1, terminated or truncated
        return steps

    return burst


def _random_learner(size: int, actions: int) -> Callable[[Any], Any]:
    """It draws its noise in advance, or that would cost more than the games."""
    noise = np.random.default_rng(0).integers(1, 128, (size + 1024, actions), np.int8)
    start = partial(random.Random(0).randrange, 1024)
    return lambda masks: (noise[start() :][:size] * masks).argmax(axis=1)


def vector_env(setting: Setting, size: int, opponents: str) -> Burst:
    game = setting.game
    env = gymnasium.make_vec(_gymnasium_id(game), size, opponents=opponents, **game.options)
    choose, last = _random_learner(size, len(game.actions)), env.reset(seed=0)

    def burst() -> int:
        nonlocal last
        last = env.step(choose(last[-1]["action_mask"]))  # type: ignore[assignment]
        return size

    for _ in range(WARM_UP_STEPS // game.num_players):
        burst()
    return burst


def sb3_env(setting: Setting, size: int, opponents: str) -> Burst:
    from dinocards.envs.sb3 import make_vec_env

    env = make_vec_env(setting.game, size, seed=0, opponents=opponents)
    env.reset()
    choose = _random_learner(size, len(setting.game.actions))

    def burst() -> int:
        env.step(choose(np.stack(env.env_method("action_masks"))))  # as MaskablePPO gets them
        return size

    for _ in range(WARM_UP_STEPS // setting.game.num_players):
        burst()
    return burst


def search(setting: Setting) -> Burst:
    """Four positions in which there is a choice, one at a time."""
    games, heuristic = setting.game.batch(1), agents.load("heuristic", setting.game)
    games.reset(seed=0)
    positions: list[dinocards.Batch] = []
    while len(positions) < 4:
        for _ in range(5):
            games.step(heuristic.act(games.view()))
        if games.view().action_mask.sum() > 1:
            positions.append(games.clone())
    searcher = agents.load("search", setting.game)
    return lambda: sum(np.size(searcher.act(position.view())) for position in positions)


def arena(setting: Setting) -> Burst:
    players = [agents.load(name, setting.game) for name in ("pretrained", "heuristic")]

    def burst() -> int:
        agents.arena(setting.game, players, ARENA_GAMES, progress=False)
        return ARENA_GAMES

    return burst


def record(setting: Setting) -> Burst:
    folder = tempfile.TemporaryDirectory()  # it lasts as long as the burst
    return lambda: setting.record(RECORDED_GAMES, Path(folder.name, "games.jsonl.gz"))


def transitions(setting: Setting) -> Burst:
    folder = tempfile.TemporaryDirectory()
    setting.record(RECORDED_GAMES, Path(folder.name, "games.jsonl.gz"))
    return lambda: sum(map(len, dinocards.replays.transitions(Path(folder.name, "games.jsonl.gz"))))


class Use(NamedTuple):
    unit: str  # what a burst counts
    start: Callable[[Setting], Burst]


def _use(unit: str, start: Callable[..., Burst], *given: Any, **options: Any) -> Use:
    return Use(unit, lambda setting: start(setting, *given, **options))


PATHS = {
    "Batch of 4,096, random": _use("decisions", batch, 4096),
    "Batch of 4,096, heuristic": _use("decisions", batch, 4096, "heuristic"),
    "Batch of 4,096, pretrained": _use("decisions", batch, 4096, "pretrained"),
    "Batch of 1, pretrained": _use("decisions", batch, 1, "pretrained"),
    "Batch of 4,096, NumPy": _use("decisions", batch, 4096, backend="numpy"),
    "Batch of 4,096, history=64": _use("decisions", batch, 4096, history=64),
    "Batch of 4,096, history=64 and read": _use("decisions", batch, 4096, history=64, read=True),
    "AEC env": _use("decisions", aec),
    "Gymnasium env, against random": _use("steps", single_env, "random"),
    "Gymnasium env, against heuristic": _use("steps", single_env, "heuristic"),
    "Gymnasium env, against pretrained": _use("steps", single_env, "pretrained"),
    "Vector env of 8, against random": _use("steps", vector_env, 8, "random"),
    "Vector env of 256, against heuristic": _use("steps", vector_env, 256, "heuristic"),
    "Vector env of 4,096, against random": _use("steps", vector_env, 4096, "random"),
    "SB3 env of 256, against pretrained": _use("steps", sb3_env, 256, "pretrained"),
    "search": _use("decisions", search),
    "arena of pretrained and heuristic": _use("games", arena),
    "simulate --record to .gz": _use("decisions", record),
    "transitions": _use("decisions", transitions),
}
