"""A game: a version of the rules, and options."""

import copy
import hashlib
import json
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any, NoReturn

from dinocards import _games
from dinocards._core import arguments
from dinocards._core.arguments import MAX_SIZE
from dinocards._core.batch import Batch
from dinocards._core.dealer import ILLEGAL_MODES, BatchOptions, Dealer
from dinocards._core.recording import Recording
from dinocards._engine import engine_class
from dinocards._engine.interface import REWARDS, GameSpec
from dinocards._engine.threads import MAX_THREADS
from dinocards._kit import rulesets
from dinocards._kit.fields import Fields, size_of
from dinocards._kit.rulebook import Rulebook
from dinocards._kit.states import RUNNING
from dinocards._util import checks
from dinocards._util.files import FilePath
from dinocards._util.keywords import keywords

MAX_STEPS_LIMIT = 100_000
_OPENING_TRIALS = 100

Ruleset = FilePath | Mapping[Any, Any] | None
Dinosaurs = str | Sequence[str | None] | None

GAME_KEYWORDS = """
    Game options:
        num_players: 2 to 10 in Very Bad Lands, 2 to 4 in Super Tooth (default 4).
        ruleset: A TOML file, or a mapping of the same shape, as `dinocards rules` prints it.
        reward: "win_loss" (the default) pays each winner 1 and the others -1. "zero_sum" takes
            the mean off that.
        max_steps: Decisions before a game is truncated (default 1,000 in Very Bad Lands, 2,000
            in Super Tooth).
"""
DINOSAURS_KEYWORD = """
    In Very Bad Lands only:
        dinosaurs: "draft" (the default), "deal", "none", or a list with a name or None per seat.
"""


@keywords(GAME_KEYWORDS, DINOSAURS_KEYWORD)
def make(
    game: str,
    num_players: int = 4,
    *,
    ruleset: Ruleset = None,
    reward: str = "win_loss",
    max_steps: int | None = None,
    dinosaurs: Dinosaurs = None,
) -> "Game":
    """Make "very_bad_lands" or "super_tooth"; "super_tooth-v0" pins the version."""
    rulebook = _games.find(game)
    options = {} if dinosaurs is None else {"dinosaurs": dinosaurs}
    for name in options:
        known = ("num_players", "ruleset", "reward", "max_steps", *rulebook.own_options)
        checks.choice(name, known, f"{rulebook.name} option")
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
    return Game(GameSpec(book, reward, checks.integer(max_steps, 1, MAX_STEPS_LIMIT, "max_steps")))


def _check_that_games_open(book: Rulebook) -> None:
    """A batch passes over seeds whose game ends before any decision, so some must not."""
    for seed in range(_OPENING_TRIALS):
        if book.begun(book.default_start, seed, lambda *noted: None).end == RUNNING:
            return
    raise ValueError(
        f"under this ruleset each of {_OPENING_TRIALS} trial games ended before any decision; "
        "add cards that players can act on"
    )


class Game:
    """An immutable description of a game. Get one from `dinocards.make`."""

    _spec: GameSpec
    _book: Rulebook

    def __init__(self, spec: GameSpec) -> None:
        vars(self).update(_spec=spec, _book=spec.book)

    def __setattr__(self, name: str, value: object) -> NoReturn:
        raise AttributeError("a Game is immutable; make another with dinocards.make")

    def __delattr__(self, name: str) -> NoReturn:
        self.__setattr__(name, None)

    @property
    def name(self) -> str:
        """For example "super_tooth"."""
        return self._book.name

    @property
    def id(self) -> str:
        """The name with its version: "super_tooth-v0"."""
        return f"{self._book.name}-v{self._book.version}"

    @property
    def num_players(self) -> int:
        """The number of seats."""
        return self._book.num_players

    @property
    def actions(self) -> tuple[str, ...]:
        """The names of all actions. An action is an index into this."""
        return self._book.actions

    @property
    def fields(self) -> Fields:
        """The parts of an observation, by name."""
        return self._book.fields

    @property
    def state_fields(self) -> Fields:
        """The parts of `Batch.state()`, by name."""
        return self._book.state_fields

    @property
    def event_fields(self) -> Fields:
        """The columns of an event in a `History`, by name."""
        return self._book.event_fields

    @property
    def event_kinds(self) -> tuple[str, ...]:
        """The names of the kinds of event. An event's `kind` is an index into this."""
        return tuple(self._book.log.KINDS)

    @property
    def observation_size(self) -> int:
        """The length of an observation."""
        return self._book.observation_size

    @property
    def state_size(self) -> int:
        """The length of a row of `Batch.state()`."""
        return size_of(self._book.state_fields)

    @property
    def options(self) -> dict[str, Any]:
        """A copy of every option, with the whole ruleset: `make(game.id, **game.options)`."""
        return copy.deepcopy(
            {
                "num_players": self.num_players,
                "reward": self._spec.reward,
                "max_steps": self._spec.max_steps,
                **self._book.options,
                "ruleset": self._book.ruleset,
            }
        )

    @cached_property
    def fingerprint(self) -> str:
        """Changes when the version, the players, the ruleset, the actions or the fields do."""
        layout = [(name, field.shape, field.bound) for name, field in self.fields.items()]
        facts = [self.id, self.num_players, self._book.effective_ruleset(), self.actions, layout]
        return hashlib.sha256(json.dumps(facts, sort_keys=True).encode()).hexdigest()[:16]

    def rules_text(self) -> str:
        """The goal and the rules in English, under this ruleset and these options."""
        book, spec = self._book, self._spec
        pay = "A winner scores 1, and everyone else -1"
        if spec.reward == "zero_sum":
            pay += ", less the mean of those scores"
        opening = (
            f"{book.title} is a card game for {self.num_players} players, numbered from 0. Player "
            f"1 sits on the left of Player 0, and so on round the table.\n\nGoal: {book.goal()} "
            f"{pay}. A game is stopped after {spec.max_steps:,} decisions, and all then score 0."
        )
        return f"{opening}\n\n{book.rules_text()}"

    def batch(
        self,
        size: int,
        *,
        backend: str = "auto",
        threads: int = 1,
        autoreset: bool = True,
        illegal: str = "raise",
        record: bool = False,
        history: int = 0,
    ) -> Batch:
        """`size` games that step together. Call `reset` on it first.

        Args:
            size: The number of games.
            backend: "numba", "numpy", or "auto" for Numba where it works. They play alike.
            threads: For the Numba backend; they pay from many thousands of games on.
            autoreset: A game that ends is followed at once by its slot's next.
            illegal: What an illegal action does: "raise", or "forfeit" its game with a warning.
            record: Keep each game's actions, for `replay` and `events`.
            history: Keep each game's last so many events, for `view.history`.
        """
        size = checks.integer(size, 1, MAX_SIZE, "the size of a batch")
        threads = checks.integer(threads, 1, MAX_THREADS, "threads")
        autoreset = checks.boolean(autoreset, "autoreset")
        illegal = checks.choice(illegal, ILLEGAL_MODES, "value of illegal")
        window = arguments.window(history, size)
        recording = Recording.empty(size) if checks.boolean(record, "record") else None
        options = BatchOptions(
            self, engine_class(backend), threads, autoreset, illegal, window, window
        )
        return Batch(Dealer(options, size, None, recording))

    @cached_property
    def _identity(self) -> str:
        return json.dumps([self.id, self.options])

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Game) and self._identity == other._identity

    def __hash__(self) -> int:
        return hash(self._identity)

    def __reduce__(self) -> tuple[Any, ...]:
        return _remake, (self.id, self.options)

    def __deepcopy__(self, memo: object) -> "Game":
        return self

    def __repr__(self) -> str:
        return f"<Game {self.id}, {self.num_players} players, fingerprint {self.fingerprint}>"


def as_game(game: Game | str, **options: Any) -> Game:
    """`make` for a name. A Game is taken as it is."""
    if not isinstance(game, Game):
        return make(game, **options)
    if options:
        named = ", ".join(options)
        raise ValueError(f"a Game has its options already; give its name to set {named}")
    return game


def varied(game: Game, **changes: Any) -> Game:
    """The same game with some other options."""
    return make(game.id, **game.options | changes)


def _remake(game_id: str, options: dict[str, Any]) -> Game:
    """Stored pickles name this function."""
    return make(game_id, **options)
