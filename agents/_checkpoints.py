"""Agents in files: a run's checkpoint, and those that come with the package."""

from collections.abc import Sequence
from importlib import resources
from importlib.resources.abc import Traversable

from dinocards._core.agent import AGENT_FILE
from dinocards._core.game import Game, make
from dinocards._games import find
from dinocards._util import checks
from dinocards._util.files import FilePath, expanded
from dinocards.agents import _tensor_files as tensor_files
from dinocards.agents._fit import PLAY_ANYWAY, check_fit, fits_but_for_numbers, identity
from dinocards.agents._policy import Layer, PolicyAgent
from dinocards.agents._tensor_files import Arrays, Facts

MAX_BYTES = 2**27
MAX_LAYERS = 16
MAX_WIDTH = 8192
PRETRAINED = resources.files(__package__) / "_weights"
_KIND = "agent"


def load_checkpoint(
    path: FilePath, game: Game, seed: int, *, greedy: bool = False, any_ruleset: bool = False
) -> PolicyAgent:
    """The agent in a checkpoint, or in a run's folder."""
    file = expanded(path)
    if file.is_dir():
        file /= AGENT_FILE
    arrays, facts = tensor_files.read(_KIND, file, MAX_BYTES)
    check_fit(facts, game, file, any_ruleset)
    layers = _layers(arrays, game, file)
    agent = PolicyAgent(layers, seed, checks.printable(str(path)), checks.boolean(greedy, "greedy"))
    return agent.made_for({key: facts.get(key) for key in identity(game)})


def pretrained(
    game: Game, seed: int, *, greedy: bool = False, any_ruleset: bool = False
) -> PolicyAgent:
    """The agent that comes with the package for this game."""
    file, usual = pretrained_file(game), make(game.id, game.num_players)
    standard = usual.fingerprint == game.fingerprint
    fits = file.is_file() and fits_but_for_numbers(identity(usual), game)
    if not (file.is_file() and standard) and not (fits and any_ruleset):
        counts = [str(n) for n in find(game.id).player_counts if _weights(game.id, n).is_file()]
        raise ValueError(
            f"there is no pretrained agent for {game.id} with {game.num_players} players"
            f"{'' if standard else ' and this ruleset'}, only for the default ruleset with "
            f"{', '.join(counts)} players{PLAY_ANYWAY if fits else ''}. "
            f"Train one: dinocards train {game.name} "
            f"--players {game.num_players}{'' if standard else ' --ruleset FILE'} "
            "--minutes 3 --out runs/mine"
        )
    with resources.as_file(file) as path:
        agent = load_checkpoint(path, game, seed, greedy=greedy, any_ruleset=any_ruleset)
    agent.name = "pretrained"
    return agent


def pretrained_file(game: Game) -> Traversable:
    return _weights(game.id, game.num_players)


def _weights(game_id: str, players: int) -> Traversable:
    return PRETRAINED / f"{game_id}-{players}.safetensors"


def encode(layers: Sequence[Layer], game: Game, training: list[Facts]) -> bytes:
    arrays = {
        f"{depth}.{part}": array
        for depth, layer in enumerate(layers)
        for part, array in layer._asdict().items()
    }
    return tensor_files.encode(_KIND, arrays, identity(game) | {"training": training})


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
