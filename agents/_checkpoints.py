"""Agents in files: a run's checkpoint, and those that come with the package."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from dinocards._core.game import Game, make
from dinocards._core.internals import rulebook_of
from dinocards._util import checks
from dinocards._util.files import FilePath
from dinocards.agents import _tensor_files as tensor_files
from dinocards.agents._policy import Layer, PolicyAgent
from dinocards.agents._tensor_files import Arrays, Facts

AGENT_FILE = "agent.safetensors"
MAX_BYTES = 2**27
MAX_LAYERS = 16
MAX_WIDTH = 8192
PRETRAINED = Path(__file__).with_name("_weights")
_KIND = "agent"
_MOST_DIFFERENCES = 4
_PLAY_ANYWAY = (
    ". The actions and fields are the same, so it can play anyway, perhaps less well: "
    "pass --any-ruleset, or any_ruleset=True to agents.load"
)


def load_checkpoint(
    path: FilePath, game: Game, seed: int, *, greedy: bool = False, any_ruleset: bool = False
) -> PolicyAgent:
    """The agent in a checkpoint, or in a run's folder."""
    file = Path(path)
    if file.is_dir():
        file /= AGENT_FILE
    arrays, facts = tensor_files.read(_KIND, file, MAX_BYTES)
    fits = _fits_but_for_numbers(facts, game)
    if not (any_ruleset and fits):
        check_game(facts, game, file, advice=_PLAY_ANYWAY if fits else "")
    layers = _layers(arrays, game, file)
    return PolicyAgent(layers, seed, checks.printable(str(path)), checks.boolean(greedy, "greedy"))


def pretrained(
    game: Game, seed: int, *, greedy: bool = False, any_ruleset: bool = False
) -> PolicyAgent:
    """The agent that comes with the package for this game."""
    file, usual = pretrained_file(game), make(game.id, game.num_players)
    standard = usual.fingerprint == game.fingerprint
    fits = file.is_file() and _fits_but_for_numbers(identity(usual), game)
    if not (file.is_file() and standard) and not (fits and any_ruleset):
        counts = sorted(each.stem.rpartition("-")[2] for each in PRETRAINED.glob(f"{game.id}-*"))
        raise ValueError(
            f"there is no pretrained agent for {game.id} with {game.num_players} players"
            f"{'' if standard else ' and this ruleset'}, only for the default ruleset with "
            f"{', '.join(counts)} players{_PLAY_ANYWAY if fits else ''}. "
            f"Train one: dinocards train {game.name} "
            f"--players {game.num_players}{'' if standard else ' --ruleset FILE'} "
            "--minutes 3 --out runs/mine"
        )
    agent = load_checkpoint(file, game, seed, greedy=greedy, any_ruleset=any_ruleset)
    agent.name = "pretrained"
    return agent


def pretrained_file(game: Game) -> Path:
    return PRETRAINED / f"{game.id}-{game.num_players}.safetensors"


def encode(layers: Sequence[Layer], game: Game, training: list[Facts]) -> bytes:
    arrays = {
        f"{depth}.{part}": array
        for depth, layer in enumerate(layers)
        for part, array in layer._asdict().items()
    }
    return tensor_files.encode(_KIND, arrays, identity(game) | {"training": training})


def identity(game: Game) -> Facts:
    """The fingerprint, and enough besides to say why another differs."""
    return {
        "game": game.id,
        "num_players": game.num_players,
        "ruleset": json.loads(json.dumps(rulebook_of(game).effective_ruleset())),
        "fingerprint": game.fingerprint,
    }


def _fits_but_for_numbers(facts: Facts, game: Game) -> bool:
    """Whether a file's game has another fingerprint, but this one's actions and fields."""
    same_table = (facts.get("game"), facts.get("num_players")) == (game.id, game.num_players)
    if not same_table or facts.get("fingerprint") == game.fingerprint:
        return False
    ours = rulebook_of(game)
    try:
        ruleset = checks.mapping(facts.get("ruleset"), "ruleset")
        theirs = type(ours)(game.num_players, ruleset, **ours.plainest_options)
    except ValueError:
        return False  # `check_game` says how it differs
    shapes = [
        [(name, field.shape) for name, field in book.fields.items()] for book in (ours, theirs)
    ]
    return theirs.actions == ours.actions and shapes[0] == shapes[1]


def check_game(facts: Facts, game: Game, source: object, advice: str = "") -> None:
    """Refuse a file that was made for another game, and name the difference."""
    if facts.get("fingerprint") == game.fingerprint:
        return
    if (theirs := facts.get("game")) != game.id:
        raise ValueError(f"{source} is for the game {checks.show(theirs)}, not {game.id!r}")
    if (theirs := facts.get("num_players")) != game.num_players:
        raise ValueError(f"{source} is for {checks.show(theirs)} players, not {game.num_players}")
    if found := differences(facts.get("ruleset"), identity(game)["ruleset"]):
        raise ValueError(f"{source} is for another ruleset: {found}{advice}")
    raise ValueError(
        f"{source} is for other actions or observation fields: its fingerprint is "
        f"{checks.show(facts.get('fingerprint'))}, not {game.fingerprint!r}"
    )


def differences(theirs: object, ours: object) -> str:
    """How a file's nested tables differ from ours, in words; empty if they do not."""
    found = list(_differences(theirs, ours, ()))
    more = len(found) - _MOST_DIFFERENCES
    return "; ".join(found[:_MOST_DIFFERENCES]) + (f"; and {more:,} more" if more > 0 else "")


def _differences(theirs: Any, ours: Any, keys: tuple[str, ...]) -> Iterator[str]:
    if isinstance(theirs, dict) and isinstance(ours, dict):
        for key in sorted(theirs.keys() | ours.keys()):
            yield from _differences(theirs.get(key), ours.get(key), (*keys, key))
    elif theirs != ours:
        there, here = ("absent" if each is None else checks.show(each) for each in (theirs, ours))
        yield f"{checks.printable('.'.join(keys)[:80]) or 'it'} is {there} there and {here} here"


def _layers(arrays: Arrays, game: Game, source: object) -> list[Layer]:
    names = [[f"{depth}.{part}" for part in Layer._fields] for depth in range(len(arrays) // 2)]
    if not 1 <= len(names) <= MAX_LAYERS or set(arrays) != {n for pair in names for n in pair}:
        raise tensor_files.damaged(
            source, f"it must hold 0.weight, 0.bias and so on, for 1 to {MAX_LAYERS} layers"
        )
    layers = [Layer(arrays[weight], arrays[bias]) for weight, bias in names]
    width = game.observation_size
    for depth, (weight, bias) in enumerate(layers):
        outputs = len(game.actions) if depth == len(layers) - 1 else min(bias.size, MAX_WIDTH)
        if (weight.shape, bias.shape) != ((width, outputs), (outputs,)):
            raise tensor_files.damaged(
                source,
                f"layer {depth} has the shapes {weight.shape} and {bias.shape}, "
                f"not {(width, outputs)} and {(outputs,)}",
            )
        width = outputs
    return layers
