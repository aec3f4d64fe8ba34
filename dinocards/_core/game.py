"""A game: a version of the rules, and options."""

import copy
import hashlib
import json
from collections.abc import Mapping
from functools import cached_property
from typing import Any, NoReturn

import numpy as np
from numpy.typing import NDArray

from dinocards import _games
from dinocards._core import checks, rulesets
from dinocards._core.batch import Batch
from dinocards._core.fields import Fields
from dinocards._core.files import FilePath
from dinocards._core.records import RUNNING
from dinocards._core.rulebook import Rulebook

REWARDS = ("win_loss", "zero_sum")
MAX_STEPS_LIMIT = 100_000
_OPENING_TRIALS = 100


def make(
    game: str,
    num_players: int = 4,
    *,
    ruleset: FilePath | Mapping[Any, Any] | None = None,
    reward: str = "win_loss",
    max_steps: int | None = None,
    **options: Any,
) -> "Game":
    """Make "very_bad_lands" or "super_tooth"; "super_tooth-v0" pins the version.

    `ruleset` is a TOML file or a mapping of the same shape. `reward` is "win_loss" or "zero_sum".
    `max_steps` is the number of decisions before truncation. Very Bad Lands takes `dinosaurs`.
    """
    rulebook = _games.find(game)
    known = ("num_players", "ruleset", "reward", "max_steps", *rulebook.own_options)
    for name in options:
        if (meant := checks.choice(name, known, f"{rulebook.name} option")) != name:
            raise ValueError(f"the option {checks.show(name)} is spelt {meant!r}")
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
    return Game(
        book,
        checks.choice(reward, REWARDS, "reward"),
        checks.integer(max_steps, 1, MAX_STEPS_LIMIT, "max_steps"),
    )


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

    __module__ = "dinocards"
    _book: Rulebook
    _reward: str
    _max_steps: int

    def __init__(self, book: Rulebook, reward: str, max_steps: int) -> None:
        vars(self).update(_book=book, _reward=reward, _max_steps=max_steps)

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
    def observation_size(self) -> int:
        """The length of an observation."""
        return self._book.observation_size

    @property
    def options(self) -> dict[str, Any]:
        """A copy of every option, with the whole ruleset: `make(game.id, **game.options)`."""
        return copy.deepcopy(
            {
                "num_players": self.num_players,
                "reward": self._reward,
                "max_steps": self._max_steps,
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

    def batch(
        self,
        size: int,
        *,
        backend: str = "auto",
        threads: int = 1,
        autoreset: bool = True,
        illegal: str = "raise",
        record: bool = False,
    ) -> Batch:
        """`size` games that step together. Call `reset` on it first."""
        return Batch(self, size, backend, threads, autoreset, illegal, record)

    def _action(self, name: str) -> int:
        """The number of an action, however its name is spelt."""
        numbers = self._action_numbers
        if name in numbers:
            return numbers[name]
        return numbers[checks.choice(name, self.actions, "action")]

    @cached_property
    def _action_numbers(self) -> dict[str, int]:
        spellings = {checks.normal(name): number for number, name in enumerate(self.actions)}
        return spellings | {name: number for number, name in enumerate(self.actions)}

    @cached_property
    def _winner_flags(self) -> NDArray[np.bool_]:
        """(sets of winners as bits, seats)."""
        seats = np.arange(self.num_players)
        return (np.arange(1 << self.num_players)[:, None] >> seats & 1).astype(np.bool_)

    @cached_property
    def _payoffs(self) -> NDArray[np.float32]:
        """(sets of winners as bits, seats)."""
        payoffs = 2.0 * self._winner_flags - 1
        if self._reward == "zero_sum":
            payoffs -= payoffs.mean(axis=1, keepdims=True)
        return payoffs.astype(np.float32)

    @cached_property
    def _forfeit_payoffs(self) -> NDArray[np.float32]:
        """(offender, seats)."""
        if self._reward == "zero_sum":
            return self._payoffs[-1 - (1 << np.arange(self.num_players))]
        return 0 - np.eye(self.num_players, dtype=np.float32)

    @cached_property
    def _all_payoffs(self) -> NDArray[np.float32]:
        """As engines take them."""
        return np.concatenate([self._payoffs, self._forfeit_payoffs])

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


def _remake(game_id: str, options: dict[str, Any]) -> Game:
    return make(game_id, **options)
