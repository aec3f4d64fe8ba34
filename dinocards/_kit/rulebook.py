"""What a game supplies. Nothing outside `_games` knows which game it has."""

import inspect
import re
import sys
import tomllib
from collections.abc import Callable, Mapping, Sequence
from functools import cache, cached_property, partial
from importlib import resources
from types import ModuleType
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

import numpy as np
from numpy.typing import NDArray

from dinocards._kit import default_log, logs, rulesets
from dinocards._kit.columns import Arrangement
from dinocards._kit.fields import Fields, Part, laid_out, size_of
from dinocards._kit.lanes import MOST_ONE_HOTS
from dinocards._kit.rounds import Opening
from dinocards._kit.states import (
    FINISHED,
    CommonState,
    States,
    dtype_of,
    packed,
    plain,
    seats_in,
    with_arrays,
)
from dinocards._util import checks
from dinocards._util.arrays import Bytes, Indices, aligned
from dinocards._util.json_columns import Column, canonical, verbatim
from dinocards._util.sources import UNKNOWN_SOURCE, source_digest
from dinocards._util.words import listed

if TYPE_CHECKING:  # so that `import dinocards` does not load Pillow
    from dinocards._drawing.scene import Picture

# Whose eyes a table or an event is for: a seat, SPECTATOR, or None for the whole truth.
Observer = int | None
SPECTATOR = -1

Table = dict[str, Any]  # one game in plain data, as it lies before an observer
Event = dict[str, Any]

Rows = Sequence[Sequence[int]]  # of a history

MOST_ACTIONS, MOST_FEATURES = 1024, 8192  # what the kernels have scratch memory for

KIT_DIGEST = source_digest(__package__)
_PARAMS_DTYPES: dict[type, np.dtype[np.void]] = {}  # by Rulebook, which has one set of kernels
_COLUMN_NAME = re.compile(r"`(\w+)`")  # in the meaning of a kind of event


class Grouping(NamedTuple):
    """Something that each seat is given, by which results can be split."""

    field: str  # of the state: for each seat, an index into `labels`
    labels: Sequence[str]
    assumed: Mapping[str, str]  # by label, what stands in for a rule that we do not have
    options: Mapping[str, Any]  # of the game, under which it is given at random
    obstacle: str = ""  # why these games cannot be split so, if they cannot


class Rulebook:
    """One version of one game, for a number of players and a ruleset.

    A game must give the attributes under "Required", and five functions for one game: `begin`,
    `play`, `allow`, `observe` and `resample`. All else has a default. Where a method takes `game`
    or `games`, that is the game's own `State` or `Games`. docs/adding_a_game.md has an example.
    """

    # Required of the class
    name: ClassVar[str]
    title: ClassVar[str]
    player_counts: ClassVar[range]
    state_dtype: ClassVar[np.dtype[np.void]]
    score_field: ClassVar[str]  # of the state: a public number for each seat

    # Required of `__init__`
    actions: tuple[str, ...]
    fields: Fields  # of an observation, with the same names under all rulesets and options
    rules: NDArray[np.void]  # (1,): from `packed_params`

    version: ClassVar[int] = 0
    default_max_steps: ClassVar[int] = 1000
    # The game's own options, as keywords of __init__, with their help for the command line.
    own_options: ClassVar[Mapping[str, str]] = {}
    plainest_options: ClassVar[Mapping[str, Any]] = {}  # values of those that suit any ruleset
    setup_keys: ClassVar[tuple[str, ...]] = ()
    landmarks: ClassVar[Mapping[str, str]] = {}  # kinds of event that a timeline marks, and as what

    # The rules for one game. Both default to the module of the class.
    rules_numba: ClassVar[ModuleType]  # `begin`, `play` and `allow`
    observe_numba: ClassVar[ModuleType]  # `observe` and `resample`
    # The same for many. Without them, the NumPy backend loops over the above in plain Python.
    rules_numpy: ClassVar[ModuleType | None] = None
    observe_numpy: ClassVar[ModuleType | None] = None
    log: ClassVar[ModuleType] = default_log  # `KINDS`, a function for each note, and `fit_secrets`
    code_digest: ClassVar[str]  # of the game's folder and the kit, as they were imported

    def __init_subclass__(cls) -> None:
        for part in "rules_numba", "observe_numba":
            if not hasattr(cls, part):
                setattr(cls, part, sys.modules[cls.__module__])
        folder = cls.rules_numba.__package__
        cls.code_digest = KIT_DIGEST + (source_digest(folder) if folder else UNKNOWN_SOURCE)

    def __init__(self, num_players: int, ruleset: Mapping[Any, Any], **options: Any) -> None:
        """A subclass passes on the checked values of all its `own_options`."""
        self.num_players, self.options = num_players, options
        self.ruleset = self.checked_ruleset(ruleset)

    def packed_params(self, kind: type, /, **values: Any) -> NDArray[np.void]:
        """The game's `RuleParams` with these values, and with those of `CommonParams` filled.

        A `verb` for each action is optional: compiled code plays games of one verb together.
        """
        if len(self.actions) > MOST_ACTIONS or self.observation_size > MOST_FEATURES:
            raise ValueError(
                f"a game may have {MOST_ACTIONS:,} actions, and observations of {MOST_FEATURES:,} "
                f"entries; {self.name} has {len(self.actions):,} and {self.observation_size:,}"
            )
        starts = {name: field.slice.start for name, field in self.fields.items()}
        verbs = [] if "verb" in values else [("verb", "u1", MOST_ACTIONS)]
        dtype = dtype_of(kind, *verbs, ("at", [(name, "u2") for name in starts]))
        if _PARAMS_DTYPES.setdefault(type(self), dtype) != dtype:
            raise ValueError(f"the names of {self.name}'s fields must not depend on its options")
        # Kernels copy it often, and from some unaligned addresses AMD's Zen 3 does so very slowly.
        return aligned(packed(dtype, players=self.num_players, at=starts, **values))

    # Rulesets and setups. By default a game has neither.

    @classmethod
    @cache
    def default_ruleset(cls) -> Mapping[str, Any]:
        """This version's own, if it lies in the game's folder. Callers must not change it."""
        if hasattr(sys.modules[cls.__module__], "__path__"):
            file = resources.files(cls.__module__) / f"v{cls.version}.toml"
            if file.is_file():
                return tomllib.loads(file.read_text(encoding="utf-8"))
        return {"game": cls.name}

    def checked_ruleset(self, ruleset: Mapping[Any, Any]) -> dict[str, Any]:
        """Complete, and in one order and spelling, or a ValueError. This checks only the keys."""
        return rulesets.over_defaults(ruleset, self.default_ruleset(), self.default_ruleset())

    def effective_ruleset(self) -> dict[str, Any]:
        """The ruleset with nothing left to be worked out, for the fingerprint."""
        return self.ruleset

    def ruleset_toml(self) -> str:
        """The ruleset as a file to edit, with assumed values marked."""
        entries = self.ruleset.items()
        return "".join(f"{rulesets.toml_key(k)} = {rulesets.toml_value(v)}\n" for k, v in entries)

    def checked_setup(self, setup: object) -> dict[str, Any]:
        """The setup in plain data and one spelling, or a ValueError."""
        if checks.mapping(setup, "setup"):
            raise ValueError(f"{self.name} takes no setup")
        return {}

    def start(self, setup: Mapping[str, Any]) -> States:
        """One game, before `begin` and without a seed, from a checked setup."""
        return States(packed(self.state_dtype), np.empty((1, 0), np.uint8))

    def groupings(self) -> dict[str, Grouping]:
        """What the arena can split results by, besides the seat."""
        return {}

    # The whole truth. By default, the bytes of the state.

    @cached_property
    def arrangement(self) -> Arrangement:
        """Of the state, for the NumPy backend."""
        return Arrangement(self.state_dtype, {}, ())

    @cached_property
    def state_fields(self) -> Fields:
        common, parts = dtype_of(CommonState).names or (), []
        for name in self.state_dtype.names or ():
            if name in ("phase", "to_play") or name not in common:
                field = self.state_dtype[name]
                shape = field.shape + (field.base.itemsize,) * (field.base.itemsize > 1)
                parts.append(Part(name, shape, 255, f"The bytes of `{name}`"))
        return laid_out(parts)

    def state(self, games: Any) -> Bytes:
        """(games, features), as `state_fields` lays it out."""
        out = np.empty((len(games), size_of(self.state_fields)), np.uint8)
        for name, field in self.state_fields.items():
            part = out[:, field.slice]
            part[:] = np.ascontiguousarray(games.column(name)).view(np.uint8).reshape(part.shape)
        return out

    # Tables. By default a seat is shown its observation, and a spectator only the scores.

    def tables(self, states: States, observer: Observer) -> list[Table]:
        return [self._table(game, observer) for game in plain(states.games)]

    def _table(self, game: Any, observer: Observer) -> Table:
        table = {
            "to_play": None if game.end == FINISHED else game.to_play,
            "scores": getattr(game, self.score_field)[: self.num_players],
            "winners": seats_in(game.winners, self.num_players),
        }
        if observer is None:
            table["state"] = {name: getattr(game, name) for name in self.state_fields}
        elif observer != SPECTATOR:
            seen = np.array(self.observation_of(game, observer), np.uint8)
            table["observation"] = {name: f.of(seen).tolist() for name, f in self.fields.items()}
        return table

    def tables_as_json(self, states: States) -> Column:
        """`tables` with the whole truth, keys sorted. A game may make the same text faster."""
        return verbatim([canonical(table) for table in self.tables(states, None)])

    # Words and pictures. They get nothing but a table, so they cannot leak.

    def describe(self, table: Table, names: Sequence[str]) -> str:
        scores = [f"{name} {score}" for name, score in zip(names, table["scores"], strict=True)]
        lines = [f"{self.score_field.capitalize()}: {', '.join(scores)}"]
        lines += [f"{name}: {value}" for name, value in table.get("state", {}).items()]
        for name, value in table.get("observation", {}).items():
            lines.append(f"{self.fields[name].meaning}: {value}")
        if table["to_play"] is None:
            return "\n".join([*lines, outcome(table["winners"], names)])
        return "\n".join([*lines, f"{names[table['to_play']]} to play."])

    def position(self, table: Table, names: Sequence[str]) -> str:
        """A seat's table as a prompt tells it, where sentences read better than `describe`."""
        return self.describe(table, names)

    def picture(self, table: Table, names: Sequence[str]) -> "Picture":
        """All of this rulebook's have panels of the same sizes."""
        from dinocards._drawing import parts  # which loads Pillow

        return parts.text_picture(self.title, self.describe(table, names))

    def interlude(self, event: Event, before: Table, names: Sequence[str]) -> "Picture | None":
        """A picture for an event that no table shows, given the table before that step."""
        return None

    def places(self, action: str, table: Table) -> list[str]:
        """Where in the picture of this table a person may click to play a legal action."""
        return []

    def label(self, action: str) -> str:
        """An action's name, with its cards' names as they are printed."""
        return action

    def explained(self, action: str, table: Table, names: Sequence[str]) -> str:
        """What a legal action does, said to the seat whose table this is."""
        return f"Play {self.label(action)}."

    def goal(self) -> str:
        """How to win, in a few sentences. By default, the class's docstring up to a blank line."""
        return inspect.cleandoc(self.__doc__ or "").partition("\n\n")[0]

    def rules_text(self) -> str:
        """All else that a player must know. By default, the rest of that docstring."""
        options = [f"Here {name} is {value}." for name, value in self.options.items()]
        return " ".join([inspect.cleandoc(self.__doc__ or "").partition("\n\n")[2], *options])

    def card_texts(self) -> dict[str, str]:
        """What each card does under this ruleset, by its printed name."""
        return {}

    def card_guide(self) -> dict[str, str]:
        """`card_texts` for a person to look up: with their fine print, and notes on all cards."""
        return self.card_texts()

    # Events. By default they are worded as `log.KINDS` explains them.

    @cached_property
    def event_fields(self) -> Fields:
        """The columns of a history's rows. A game with a log of its own sets this."""
        return default_log.fields(self.num_players, len(self.actions))

    def event(
        self, game: Any, observer: Observer, names: Sequence[str], kind: str, *details: Any
    ) -> Event | None:
        """What the observer learns from a `note`: the rows that it logs, as one dict."""
        rows: list[list[int]] = []

        def add_to_log(event: logs.Unpacked, times: Any) -> None:
            if times:
                rows.extend([logs.row_for(observer, event)] * int(times))

        game.add_to_log = add_to_log
        getattr(self.log, kind)(game, *details)
        if not rows:
            return None
        if kind == "over":
            winners = [row[logs.SEAT] - 1 for row in rows[1:]]
            return {"winners": winners, "text": outcome(winners, names)}
        event = self.event_keys(rows, game, names)
        if "text" not in event:
            event["text"] = " ".join([text for row in rows if (text := self.recited(row, names))])
        return event

    def event_keys(self, rows: Rows, game: Any, names: Sequence[str]) -> Event:
        """The keys of the event of these rows, with a `text` if `recited` does not say enough.

        Seats count from seat 0, and secrets are blank. Take only what is public from `game`.
        """
        return self._named_columns(rows[0])

    def _named_columns(self, row: Sequence[int]) -> Event:
        """Those that the meaning of the row's kind names. A secret is None."""
        columns, event = dict(zip(self.event_fields, row, strict=True)), Event()
        for name in _COLUMN_NAME.findall(self._meanings[columns["kind"]]):
            if name in ("seat", "other"):
                event[name] = columns[name] - 1
            elif name == "action":
                event[name] = self.actions[columns[name] - 1] if columns[name] else None
            elif name in columns:
                event[name] = columns[name] or None
        return event

    def recited(self, row: Sequence[int], names: Sequence[str]) -> str | None:
        """A row of a history in words, if it is worth any. `names` count as its seats do."""
        words = self._named_columns(row)
        words |= {key: names[words[key]] for key in ("seat", "other") if key in words}
        text = _COLUMN_NAME.sub(
            lambda found: str(words.get(found[1], found[1]) or "something unseen"),
            self._meanings[row[logs.KIND]],
        )
        return f"{text}." if text else None

    @cached_property
    def _meanings(self) -> list[str]:
        return list(self.log.KINDS.values())

    # Histories of one round, for a game in which nothing hidden outlasts one. By default, none.
    # Its log also has `reopen`, which is `opening` for one compiled game.

    deal_kind: ClassVar[int] = 0  # of the event with which a round begins
    round_events: int = 0  # the most from that event on, and the most before the first round
    opening_events: int = 0  # the most that `opening` gives for a game

    def opening(
        self, column: Callable[[str], NDArray[Any]], kept: logs.Logs, rows: Indices
    ) -> Opening:
        """For these games, had they been set up at this round's deal. `column` reads the state."""
        raise NotImplementedError(f"{self.name} has no histories of one round")

    def rewound(self, guesses: States, counts: Indices, histories: Sequence[Rows]) -> States:
        """Starts from which this round's actions lead to these guesses, whose arrays it may reuse.

        Each history of a round is the acting seat's, and stands for so many guesses in a row.
        """
        raise NotImplementedError(f"{self.name} cannot take a round back")

    # What follows from the above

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
        game.seed, game.rules = seed, self.plain_rules
        game.stack = start.stacks[0].tolist()
        game.listener = partial(listener, game)
        self.rules_numba.begin(game, self.plain_rules, game.stack)
        return game

    def observation_of(self, game: Any, seat: int) -> list[int]:
        """Of a game in plain Python."""
        out = [0] * (self.observation_size + MOST_ONE_HOTS)  # lanes write past the end
        self.observe_numba.observe(game, self.plain_rules, seat, out)
        return out[: self.observation_size]


def outcome(winners: Sequence[int], names: Sequence[str]) -> str:
    verb = "win" if len(winners) > 1 else "wins"
    return f"The game is over: {listed([names[seat] for seat in winners])} {verb}."
