"""The options of a game, stated once for `make`, the environments and the command line."""

from collections.abc import Iterator, Mapping
from typing import Any

from dinocards import _games
from dinocards._engine.interface import REWARDS, GameSpec
from dinocards._kit import rulesets
from dinocards._kit.rulebook import Rulebook
from dinocards._kit.states import RUNNING
from dinocards._util import checks
from dinocards._util.keywords import Option

MAX_STEPS_LIMIT = 100_000
_OPENING_TRIALS = 100

GAME_OPTIONS = {
    "num_players": Option(
        "int | None",
        None,
        "The number of players: 2 to 10 in Very Bad Lands, and 2 to 4 in Super Tooth. The default "
        "is 4.",
    ),
    "ruleset": Option(
        "str | PathLike | Mapping | None",
        None,
        "Changes to the rules, as the path of a TOML file or a mapping of the same shape. "
        "`dinocards rules` prints such a file.",
    ),
    "reward": Option(
        "str | None",
        None,
        'How the end of a game is rewarded. "win_loss", the default, pays each winner 1 and the '
        'others -1. "zero_sum" subtracts the mean from those rewards.',
    ),
    "max_steps": Option(
        "int | None",
        None,
        "The number of decisions, by all seats together, after which a game is truncated. The "
        "default is 1,000 in Very Bad Lands and 2,000 in Super Tooth.",
    ),
}


def own_options(book: type[Rulebook]) -> dict[str, Option]:
    """Those that this game declares for itself."""
    return {name: Option("Any", None, text) for name, text in book.own_options.items()}


class _OwnOptions(Mapping[str, Option]):
    """Those of all games, also of one that is registered later."""

    def __getitem__(self, name: str) -> Option:
        return Option("Any", None, _games.OWN_OPTIONS[name])

    def __iter__(self) -> Iterator[str]:
        return iter(_games.OWN_OPTIONS)

    def __len__(self) -> int:
        return len(_games.OWN_OPTIONS)


OWN_OPTIONS = _OwnOptions()


def checked_spec(
    game: str,
    num_players: int,
    reward: str,
    ruleset: Any = None,
    max_steps: int | None = None,
    **own: Any,
) -> GameSpec:
    rulebook = _games.find(game)
    options = {name: value for name, value in own.items() if value is not None}
    for name in options:
        checks.choice(name, (*GAME_OPTIONS, *rulebook.own_options), f"{rulebook.name} option")
    counts = rulebook.player_counts
    players = checks.integer(num_players, counts[0], counts[-1], "num_players")
    rules = {"game": rulebook.name} if ruleset is None else rulesets.read(ruleset)
    for key, named in rules.items():
        if checks.normal(str(key)) == "game" and _games.find(named).name != rulebook.name:
            raise ValueError(f"the ruleset is for {_games.find(named).name}, not {rulebook.name}")
    book = rulebook(players, rules, **options)
    _check_that_games_open(book)
    if max_steps is None:
        max_steps = rulebook.default_max_steps
    reward = checks.choice(reward, REWARDS, "reward")
    return GameSpec(book, reward, checks.integer(max_steps, 1, MAX_STEPS_LIMIT, "max_steps"))


def _check_that_games_open(book: Rulebook) -> None:
    """A batch passes over seeds whose game ends before any decision, so some must not."""
    for seed in range(_OPENING_TRIALS):
        if book.begun(book.default_start, seed, lambda *noted: None).end == RUNNING:
            return
    raise ValueError(
        f"under this ruleset each of {_OPENING_TRIALS} trial games ended before any decision; "
        "add cards that players can act on"
    )
