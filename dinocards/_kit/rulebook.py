"""What a game's folder supplies. Nothing outside those folders knows which game it has."""

import tomllib
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from functools import cache, cached_property
from importlib import resources
from types import ModuleType
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

import numpy as np
from numpy.typing import NDArray

from dinocards._kit.arrays import Bytes
from dinocards._kit.columns import Arrangement
from dinocards._kit.fields import Fields, size_of
from dinocards._kit.states import States, plain, with_arrays
from dinocards._util import checks
from dinocards._util.json_columns import Column, canonical, verbatim
from dinocards._util.sources import source_digest

if TYPE_CHECKING:  # so that `import dinocards` does not load Pillow
    from dinocards._drawing.scene import Picture

# Whose eyes a table or an event is for: a seat, SPECTATOR, or None for the whole truth.
Observer = int | None
SPECTATOR = -1

Table = dict[str, Any]  # one game in plain data, as it lies before an observer
Event = dict[str, Any]

_KIT_DIGEST = source_digest(__package__)


class Grouping(NamedTuple):
    """Something that each seat is given, by which results can be split."""

    field: str  # of the state: for each seat, an index into `labels`
    labels: Sequence[str]
    assumed: Mapping[str, str]  # by label, what stands in for a rule that we do not have
    options: Mapping[str, Any]  # of the game, under which it is given at random
    obstacle: str = ""  # why these games cannot be split so, if they cannot


class Rulebook(ABC):
    """One version of one game, for a number of players and a ruleset.

    A subclass stands in the `__init__.py` of its game's folder. Where a method takes `game` or
    `games`, that is the game's own `State` or `Games`.
    """

    name: ClassVar[str]
    version: ClassVar[int]
    title: ClassVar[str]
    player_counts: ClassVar[range]
    default_max_steps: ClassVar[int]
    # The game's own options, as keywords of __init__, with their help for the command line.
    own_options: ClassVar[Mapping[str, str]] = {}
    setup_keys: ClassVar[tuple[str, ...]] = ()
    plainest_options: ClassVar[Mapping[str, Any]] = {}  # values of those that suit any ruleset

    state_dtype: ClassVar[np.dtype[np.void]]
    score_field: ClassVar[str]
    landmarks: ClassVar[Mapping[str, str]] = {}  # kinds of event that a timeline marks, and as what
    rules_numba: ClassVar[ModuleType]  # `begin`, `play` and `allow`, for one game
    rules_numpy: ClassVar[ModuleType]  # and for many
    observe_numba: ClassVar[ModuleType]  # `observe` and `resample`, for one game
    observe_numpy: ClassVar[ModuleType]  # and for many
    log: ClassVar[ModuleType]  # `KINDS`, a function for each kind of note, and `fit_secrets`
    code_digest: ClassVar[str]  # of the game's folder and the kit, as they were imported

    num_players: int
    ruleset: dict[str, Any]  # checked and complete, in one order and spelling
    options: dict[str, Any]  # the values of `own_options`
    actions: tuple[str, ...]
    fields: Fields
    state_fields: Fields
    event_fields: Fields
    rules: NDArray[np.void]  # (1,): the game's `Rules`, of one dtype for all rulesets; has `verb`
    arrangement: Arrangement  # of the state, for `rules_numpy`

    def __init_subclass__(cls) -> None:
        cls.code_digest = _KIT_DIGEST + source_digest(str(cls.rules_numba.__package__))

    @abstractmethod
    def __init__(self, num_players: int, ruleset: Mapping[Any, Any], **options: Any) -> None: ...

    @classmethod
    @cache
    def default_ruleset(cls) -> Mapping[str, Any]:
        """This version's own, which lies beside the class. Callers must not change it."""
        file = resources.files(cls.__module__) / f"v{cls.version}.toml"
        return tomllib.loads(file.read_text(encoding="utf-8"))

    @abstractmethod
    def checked_setup(self, setup: object) -> dict[str, Any]:
        """The setup in plain data and one spelling, or a ValueError."""

    @abstractmethod
    def start(self, setup: Mapping[str, Any]) -> States:
        """One game, before `begin` and without a seed, from a checked setup."""

    @abstractmethod
    def tables(self, states: States, observer: Observer) -> list[Table]: ...

    def tables_as_json(self, states: States) -> Column:
        """`tables` with the whole truth, keys sorted. A game may make the same text faster."""
        return verbatim([canonical(table) for table in self.tables(states, None)])

    @abstractmethod
    def state(self, games: Any) -> Bytes:
        """The whole truth, as `state_fields` lays it out."""

    @abstractmethod
    def event(
        self, game: Any, observer: Observer, names: Sequence[str], kind: str, *details: Any
    ) -> Event | None:
        """What the observer learns from a `note` in `rules_numba`, with its `text`."""

    @abstractmethod
    def describe(self, table: Table, names: Sequence[str]) -> str:
        """A table in words. It gets nothing but the table, so it cannot leak."""

    @abstractmethod
    def recited(self, row: Sequence[int], names: Sequence[str]) -> str | None:
        """A row of a History in words, if it is worth any. `names` start with the observer's."""

    @abstractmethod
    def label(self, action: str) -> str:
        """An action's name, with its cards' names as they are printed."""

    @abstractmethod
    def explained(self, action: str, table: Table, names: Sequence[str]) -> str:
        """What a legal action does, said to the seat whose table this is."""

    @abstractmethod
    def goal(self) -> str:
        """How to win, in a few sentences."""

    @abstractmethod
    def rules_text(self) -> str:
        """All else that a player must know, under this ruleset and these options."""

    @abstractmethod
    def picture(self, table: Table, names: Sequence[str]) -> "Picture":
        """A table as a picture. All of this rulebook's have panels of the same sizes."""

    def interlude(self, event: Event, before: Table, names: Sequence[str]) -> "Picture | None":
        """A picture for an event that no table shows, given the table before that step."""
        return None

    @abstractmethod
    def card_texts(self) -> dict[str, str]:
        """What each card does under this ruleset, by its printed name."""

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
    def plain_rules(self) -> Any:
        """`rules`, as `rules_numba` takes them when it runs as plain Python."""
        return plain(self.rules)[0]

    @cached_property
    def numpy_rules(self) -> Any:
        """`rules`, as `rules_numpy` takes them."""
        return with_arrays(self.rules)

    @cached_property
    def observation_size(self) -> int:
        return size_of(self.fields)

    @cached_property
    def seat_names(self) -> tuple[str, ...]:
        return tuple(f"player_{seat}" for seat in range(self.num_players))

    @cached_property
    def action_numbers(self) -> dict[str, int]:
        """By name, and by that name's `checks.normal` spelling."""
        spellings = {checks.normal(name): number for number, name in enumerate(self.actions)}
        return spellings | {name: number for number, name in enumerate(self.actions)}

    def action_number(self, name: str) -> int:
        """However the name is spelt."""
        numbers = self.action_numbers
        return numbers[name if name in numbers else checks.choice(name, self.actions, "action")]

    def begun(self, start: States, seed: int, listener: Callable[..., None]) -> Any:
        """A game in plain Python at its first decision, calling `listener(game, kind, ...)`."""
        game = plain(start.games)[0]
        game.seed = seed
        game.stack = start.stacks[0].tolist()
        game.listener = lambda *noted: listener(game, *noted)
        self.rules_numba.begin(game, self.plain_rules, game.stack)
        return game
