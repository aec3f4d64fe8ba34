"""Very Bad Lands: T-Rex."""

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, ClassVar

from numpy.typing import NDArray

from dinocards._games.very_bad_lands import (
    cards,
    encoding,
    log,
    observe_numba,
    observe_numpy,
    rewind,
    rules_numba,
    rules_numpy,
    setups,
)
from dinocards._games.very_bad_lands.powers import as_numbers
from dinocards._games.very_bad_lands.ruleset import (
    NAME,
    as_toml,
    boxes_for,
    checked,
    dinosaurs_in,
    guessed,
    powers_of,
)
from dinocards._games.very_bad_lands.show import (
    events,
    guide,
    position,
    rules_text,
    table,
    text,
)
from dinocards._games.very_bad_lands.state import STATE, Games, RuleParams, State
from dinocards._kit.columns import Arrangement
from dinocards._kit.fields import flattened
from dinocards._kit.logs import Logs
from dinocards._kit.rounds import Opening
from dinocards._kit.rulebook import Event, Grouping, Observer, Rows, Rulebook, Table
from dinocards._kit.states import States, plain
from dinocards._util.arrays import Bytes, Indices
from dinocards._util.json_columns import Column

if TYPE_CHECKING:
    from dinocards._drawing.scene import Picture


class VeryBadLands(Rulebook):
    name = NAME
    version = 0
    title = "Very Bad Lands: T-Rex"
    player_counts = range(2, cards.MAX_PLAYERS + 1)
    default_max_steps = 1000
    own_options = MappingProxyType(
        {"dinosaurs": "draft (the default), deal, none, or a list with a name for each seat"}
    )
    plainest_options = MappingProxyType({"dinosaurs": "none"})
    setup_keys = setups.KEYS
    state_dtype = STATE
    score_field = "lives"
    landmarks = MappingProxyType({"reveal": "Reveal"})
    rules_numba: ClassVar = rules_numba
    rules_numpy: ClassVar = rules_numpy
    observe_numba: ClassVar = observe_numba
    observe_numpy: ClassVar = observe_numpy
    log: ClassVar = log
    deal_kind = log.DEAL

    def __init__(
        self, num_players: int, ruleset: Mapping[Any, Any], dinosaurs: object = "draft"
    ) -> None:
        super().__init__(num_players, ruleset)
        self.powers = powers_of(self.ruleset, self.default_ruleset())
        self.guesses = guessed(self.powers, self.default_ruleset())
        self.species = (None, *self.powers)  # by number
        boxes, max_lives = boxes_for(self.ruleset, num_players), self.ruleset["max_lives"]
        sizes = num_players, boxes, max_lives, len(self.powers)
        self.fields = encoding.observation_fields(*sizes)
        self.state_fields = encoding.state_fields(*sizes)
        actions = encoding.actions(num_players, list(self.powers))
        self.actions, verbs, targets = zip(*actions, strict=True)
        self.event_fields = log.fields(num_players, len(actions), len(self.powers))
        self.round_events = log.round_events(num_players, boxes)
        self.opening_events = 2 * num_players
        in_boxes = dinosaurs_in(self.ruleset, boxes)
        self.rules = self.packed_params(
            RuleParams,
            boxes=boxes,
            max_lives=max_lives,
            species=len(self.powers),
            roster=[sum(each == name for each in in_boxes) for name in self.species],
            powers=as_numbers(self.powers),
            verb=verbs,
            target=targets,
        )
        per_seat = ("hands", "lives", "dinosaurs", "moves", "shown", "robbed", "knocks", "offers")
        per_seat_at_reveal = ("last_cards", "last_values")
        extents = dict.fromkeys(per_seat + per_seat_at_reveal, (num_players,)) | {
            "deck": (cards.VALUES * boxes - num_players,)
        }
        self.arrangement = Arrangement(STATE, extents, piles=("river", "last_river"))
        self.options = {
            "dinosaurs": setups.checked_option(dinosaurs, self.plain_rules, self.powers)
        }

    def groupings(self) -> dict[str, Grouping]:
        # In a draft, a Dinosaur's results would also reflect what it was preferred to.
        drawn = self.options["dinosaurs"] in ("draft", "deal")
        obstacle = "" if drawn else "it deals Dinosaurs at random; leave out the dinosaurs option"
        labels, options = ("none", *self.powers), {"dinosaurs": "deal"}
        return {"dinosaur": Grouping("dinosaurs", labels, self.guesses, options, obstacle)}

    def effective_ruleset(self) -> dict[str, Any]:
        ruleset = self.ruleset | {"boxes": self.plain_rules.boxes}
        if ruleset["boxes"] == 1:
            ruleset.pop("second_roster", None)
        return ruleset

    def checked_ruleset(self, ruleset: Mapping[Any, Any]) -> dict[str, Any]:
        return checked(ruleset, self.default_ruleset())

    def checked_setup(self, setup: object) -> dict[str, Any]:
        return setups.checked(setup, self.plain_rules, self.powers)

    def start(self, setup: Mapping[str, Any]) -> States:
        lives, dinosaurs = self.ruleset["lives"], self.options["dinosaurs"]
        return setups.start(setup, self.num_players, lives, dinosaurs, self.species)

    def tables(self, states: States, observer: Observer) -> list[Table]:
        games = plain(states.games)
        return [table.table(game, self.num_players, self.species, observer) for game in games]

    def tables_as_json(self, states: States) -> Column:
        return table.tables_as_json(states.games, self.num_players, self.species)

    def state(self, games: Games) -> Bytes:
        return flattened(self.state_fields, encoding.state(games, self.plain_rules))

    def event_keys(self, rows: Rows, game: State, names: Sequence[str]) -> Event:
        return events.keys(rows, game, names, self.actions, self.powers)

    def opening(self, column: Callable[[str], NDArray[Any]], kept: Logs, rows: Indices) -> Opening:
        return log.opening(column, kept, rows, self.num_players)

    def rewound(self, guesses: States, counts: Indices, histories: Sequence[Rows]) -> States:
        return rewind.rewound(guesses, counts, histories, self.plain_rules)

    def describe(self, table: Table, names: Sequence[str]) -> str:
        return text.describe(table, names, self.powers)

    def position(self, table: Table, names: Sequence[str]) -> str:
        return position.position(table, names, self.powers)

    def recited(self, row: Sequence[int], names: Sequence[str]) -> str | None:
        return events.recited(row, names, self.actions, self.powers)

    def label(self, action: str) -> str:
        return text.label(action)

    def explained(self, action: str, table: Table, names: Sequence[str]) -> str:
        return text.explained(action, table, names, self.powers, self._texts_for_players)

    def goal(self) -> str:
        return rules_text.goal(self.ruleset["lives"])

    def rules_text(self) -> str:
        option, boxes = self.options["dinosaurs"], self.plain_rules.boxes
        there = dinosaurs_in(self.ruleset, boxes) if option in ("draft", "deal") else option
        powers = {n: entry for n, entry in self.powers.items() if option != "none" and n in there}
        return rules_text.rules_text(self.ruleset, boxes, option, powers, self._texts_for_players)

    def picture(self, table: Table, names: Sequence[str]) -> "Picture":
        from dinocards._games.very_bad_lands.show import picture  # which loads Pillow

        return picture.draw(table, names, self.powers, self.card_texts())

    def interlude(self, event: Event, before: Table, names: Sequence[str]) -> "Picture | None":
        from dinocards._games.very_bad_lands.show import picture

        return (
            picture.reveal(event, before, names, self.powers) if event["kind"] == "reveal" else None
        )

    def places(self, action: str, table: Table) -> list[str]:
        from dinocards._games.very_bad_lands.show import picture

        return [picture.place_of(action, table)]

    def card_guide(self) -> dict[str, str]:
        boxes = self.plain_rules.boxes
        return guide.card_guide(self.card_texts(), self.powers, self.guesses, boxes)

    def card_texts(self) -> dict[str, str]:
        return self._card_texts

    @cached_property
    def _card_texts(self) -> dict[str, str]:
        return rules_text.card_texts(self.powers, self.guesses)

    @cached_property
    def _texts_for_players(self) -> dict[str, str]:
        """Whether a power is assumed makes no difference to how the game is played."""
        return rules_text.card_texts(self.powers, guesses={})

    def ruleset_toml(self) -> str:
        return as_toml(self.ruleset, self.default_ruleset())
