"""The trained agents that come with the package."""

from importlib import resources
from importlib.resources.abc import Traversable

from dinocards import Game, make
from dinocards.agents._checkpoints import load_checkpoint
from dinocards.agents._fit import PLAY_ANYWAY, fits_but_for_numbers, identity
from dinocards.agents._policy import SoftmaxAgent

WEIGHTS = resources.files(__package__) / "_weights"
# How the files of each name begin. A later one serves the games that an earlier one lacks.
_PREFIXES = {
    "pretrained": ("",),
    "champion-v1": ("champion-v1-",),
    "champion-v2": ("champion-v2-", "champion-v1-"),
}
_PREFIXES["champion"] = _PREFIXES["champion-v2"]
CHAMPIONS = tuple(name for name in _PREFIXES if name.startswith("champion"))


def pretrained(
    game: Game, seed: int, *, greedy: bool = False, any_ruleset: bool = False
) -> SoftmaxAgent:
    return _shipped("pretrained", game, seed, greedy, any_ruleset)


def champion(
    game: Game, seed: int, *, greedy: bool = False, any_ruleset: bool = False
) -> SoftmaxAgent:
    """The strongest network of this release."""
    return _shipped("champion", game, seed, greedy, any_ruleset)


def champion_v1(
    game: Game, seed: int, *, greedy: bool = False, any_ruleset: bool = False
) -> SoftmaxAgent:
    """These weights in every release."""
    return _shipped("champion-v1", game, seed, greedy, any_ruleset)


def champion_v2(
    game: Game, seed: int, *, greedy: bool = False, any_ruleset: bool = False
) -> SoftmaxAgent:
    """These weights in every release."""
    return _shipped("champion-v2", game, seed, greedy, any_ruleset)


def stand_in(game: Game, seed: int) -> SoftmaxAgent | None:
    """`champion` under any ruleset that it can play. None if there is none for this game."""
    try:
        return champion(game, seed, any_ruleset=True)
    except ValueError:
        return None


def weights_file(name: str, game: Game, part: str = "") -> Traversable:
    """`part` is "beliefs-" for those that were learned from the play of one of the `CHAMPIONS`."""
    return _file(name, game.id, game.num_players, part)


def _file(name: str, game_id: str, players: int, part: str = "") -> Traversable:
    files = [WEIGHTS / f"{each}{part}{game_id}-{players}.safetensors" for each in _PREFIXES[name]]
    return next((file for file in files if file.is_file()), files[0])


def _shipped(name: str, game: Game, seed: int, greedy: bool, any_ruleset: bool) -> SoftmaxAgent:
    file, usual = weights_file(name, game), make(game.id, game.num_players)
    standard = usual.fingerprint == game.fingerprint
    fits = file.is_file() and fits_but_for_numbers(identity(usual), game)
    if not (file.is_file() and standard) and not (fits and any_ruleset):
        counts = [n for n in game.player_counts if _file(name, game.id, n).is_file()]
        raise ValueError(
            f"there is no {name} agent for {game.id} with {game.num_players} players"
            f"{'' if standard else ' and this ruleset'}, only for the default ruleset with "
            f"{', '.join(map(str, counts))} players{PLAY_ANYWAY if fits else ''}. "
            f"Train one: dinocards train {game.name} "
            f"--players {game.num_players}{'' if standard else ' --ruleset FILE'} "
            "--minutes 3 --out runs/mine"
        )
    with resources.as_file(file) as path:
        agent = load_checkpoint(path, game, seed, greedy=greedy, any_ruleset=any_ruleset)
    agent.name = name
    return agent
