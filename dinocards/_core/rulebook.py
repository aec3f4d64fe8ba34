"""What a game's folder supplies. Nothing outside those folders knows which game it has."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from functools import cached_property
from types import ModuleType, SimpleNamespace
from typing import Any, ClassVar, NamedTuple

import numpy as np
from numpy.typing import NDArray

from dinocards._core.columns import Arrangement, Columns
from dinocards._core.fields import Fields, size_of
from dinocards._core.records import Record, States, plain
from dinocards._core.vector import Bytes

# Whose eyes a table or an event is for: a seat, SPECTATOR, or None for the whole truth.
Viewer = int | None
SPECTATOR = -1

Table = dict[str, Any]
Event = dict[str, Any]


class Grouping(NamedTuple):
    """Something that each seat is given, by which results can be split."""

    field: str  # of the record: for each seat, an index into `labels`
    labels: Sequence[str]
    assumed: Mapping[str, str]  # by label, what stands in for a rule that we do not have
    options: Mapping[str, Any]  # of the game, under which it is given at random
    obstacle: str = ""  # why these games cannot be split so, if they cannot


class Rulebook(ABC):
    """One version of one game, for a number of players and a ruleset."""

    name: ClassVar[str]
    version: ClassVar[int]
    title: ClassVar[str]
    player_counts: ClassVar[range]
    default_max_steps: ClassVar[int]
    # The game's own options, as keywords of __init__, with their help for the command line.
    own_options: ClassVar[Mapping[str, str]] = {}

    record: ClassVar[np.dtype[np.void]]  # starts with records.HEADER
    score_field: ClassVar[str]
    # The rules twice: `begin` and `play`; and `observe`, `allow` and `resample` in the views.
    scalar: ClassVar[ModuleType]
    scalar_view: ClassVar[ModuleType]
    vector: ClassVar[ModuleType]
    vector_tables: ClassVar[ModuleType]
    vector_view: ClassVar[ModuleType]

    num_players: int
    ruleset: dict[str, Any]  # checked and complete, in one order and spelling
    options: dict[str, Any]  # the values of `own_options`
    actions: tuple[str, ...]
    fields: Fields
    state_fields: Fields
    rules: NDArray[np.void]  # (1,): the ruleset as numbers, of one dtype for all; has `verb`
    arrangement: Arrangement  # of `record`, for the vectorised rules

    @abstractmethod
    def __init__(self, num_players: int, ruleset: Mapping[Any, Any], **options: Any) -> None: ...

    @abstractmethod
    def checked_setup(self, setup: object) -> dict[str, Any]:
        """The setup in plain data and one spelling, or a ValueError."""

    @abstractmethod
    def start(self, setup: Mapping[str, Any]) -> States:
        """One game, before `begin` and without a seed, from a checked setup."""

    @abstractmethod
    def tables(self, states: States, viewer: Viewer) -> list[Table]: ...

    @abstractmethod
    def state(self, games: Columns) -> Bytes:
        """The whole truth, as `state_fields` lays it out."""

    @abstractmethod
    def event(
        self, game: Record, viewer: Viewer, names: Sequence[str], kind: str, *details: Any
    ) -> Event | None:
        """What the viewer learns from a `note` of the scalar rules, with its `text`."""

    @abstractmethod
    def describe(self, table: Table, names: Sequence[str]) -> str:
        """A table in words. It gets nothing but the table, so it cannot leak."""

    @abstractmethod
    def card_texts(self) -> dict[str, str]:
        """What each card does under this ruleset."""

    @abstractmethod
    def ruleset_toml(self) -> str:
        """The ruleset as a file to edit, with assumed values marked."""

    def groupings(self) -> dict[str, Grouping]:
        """What the arena can split results by, besides the seat."""
        return {}

    def effective_ruleset(self) -> dict[str, Any]:
        """The ruleset with nothing left to be worked out, for the fingerprint."""
        return self.ruleset

    @cached_property
    def default_start(self) -> States:
        return self.start({})

    @cached_property
    def plain_rules(self) -> Record:
        return plain(self.rules)[0]

    @cached_property
    def vector_rules(self) -> Record:
        """Numbers as Python ints, lists as arrays, and the game's `vector_tables`."""
        rules = plain(self.rules)[0]
        for name, value in vars(rules).items():
            if isinstance(value, list):
                setattr(rules, name, self.rules[name][0].copy())
        rules.actions = len(self.actions)
        return SimpleNamespace(**vars(rules), **self.vector_tables.tables(rules))

    @cached_property
    def observation_size(self) -> int:
        return size_of(self.fields)

    @cached_property
    def seat_names(self) -> tuple[str, ...]:
        return tuple(f"player_{seat}" for seat in range(self.num_players))

    def begun(self, start: States, seed: int, listener: Any) -> Record:
        """A game in plain Python at its first decision, calling `listener(game, kind, ...)`."""
        game = plain(start.records)[0]
        game.seed = seed
        game.stack = start.stacks[0].tolist()
        game.listener = lambda *noted: listener(game, *noted)
        self.scalar.begin(game, self.plain_rules, game.stack)
        return game
