"""Very Bad Lands: T-Rex."""

from collections.abc import Mapping, Sequence
from types import MappingProxyType
from typing import Any, ClassVar

from dinocards._core.columns import Arrangement, Columns
from dinocards._core.fields import flattened
from dinocards._core.records import Record, States, packed, plain
from dinocards._core.rulebook import Event, Grouping, Rulebook, Table, Viewer
from dinocards._core.vector import Bytes
from dinocards._games.very_bad_lands import (
    encoding,
    events,
    layout,
    scalar,
    scalar_view,
    setups,
    table,
    text,
    vector,
    vector_tables,
    vector_view,
)
from dinocards._games.very_bad_lands.ruleset import (
    ASSUMED_POWERS,
    NAME,
    as_toml,
    boxes_for,
    checked,
)


class VeryBadLands(Rulebook):
    name = NAME
    version = 0
    title = "Very Bad Lands: T-Rex"
    player_counts = range(2, layout.MAX_PLAYERS + 1)
    default_max_steps = 1000
    own_options = MappingProxyType(
        {"dinosaurs": "draft (the default), deal, none, or a name per seat with commas between"}
    )
    record = layout.GAME
    score_field = "lives"
    scalar: ClassVar = scalar
    scalar_view: ClassVar = scalar_view
    vector: ClassVar = vector
    vector_tables: ClassVar = vector_tables
    vector_view: ClassVar = vector_view

    def __init__(
        self, num_players: int, ruleset: Mapping[Any, Any], dinosaurs: object = "draft"
    ) -> None:
        self.num_players = num_players
        self.ruleset = checked(ruleset)
        boxes, max_lives = boxes_for(self.ruleset, num_players), self.ruleset["max_lives"]
        self.actions, verbs, targets = zip(*encoding.actions(num_players), strict=True)
        self.fields = encoding.observation_fields(num_players, boxes, max_lives)
        self.state_fields = encoding.state_fields(num_players, boxes, max_lives)
        power = self.ruleset["iguanodon"]
        self.rules = packed(
            layout.RULES,
            players=num_players,
            boxes=boxes,
            max_lives=max_lives,
            roster=[boxes * self.ruleset["roster"].count(name) for name in table.NAMES],
            iguanodon_bonus=[
                power["bonus"] * (value in power["cards"]) for value in range(layout.VALUES + 1)
            ],
            verb=verbs,
            target=targets,
        )
        per_seat = ("hands", "lives", "dinosaurs", "moves", "shown", "robbed", "knocks", "offers")
        per_seat_at_reveal = ("last_cards", "last_values")
        extents = dict.fromkeys(per_seat + per_seat_at_reveal, (num_players,)) | {
            "deck": (layout.VALUES * boxes - num_players,)
        }
        self.arrangement = Arrangement(self.record, extents, piles=("river", "last_river"))
        self.options = {"dinosaurs": setups.checked_option(dinosaurs, self.plain_rules)}

    def groupings(self) -> dict[str, Grouping]:
        # In a draft, a Dinosaur's results would also reflect what it was preferred to.
        drawn = self.options["dinosaurs"] in ("draft", "deal")
        obstacle = "" if drawn else "it deals Dinosaurs at random; leave out the dinosaurs option"
        labels, options = ("none", *layout.DINOSAURS), {"dinosaurs": "deal"}
        return {"dinosaur": Grouping("dinosaurs", labels, ASSUMED_POWERS, options, obstacle)}

    def effective_ruleset(self) -> dict[str, Any]:
        return self.ruleset | {"boxes": self.plain_rules.boxes}

    def checked_setup(self, setup: object) -> dict[str, Any]:
        return setups.checked(setup, self.plain_rules)

    def start(self, setup: Mapping[str, Any]) -> States:
        lives, dinosaurs = self.ruleset["lives"], self.options["dinosaurs"]
        return setups.start(setup, self.num_players, lives, dinosaurs)

    def tables(self, states: States, viewer: Viewer) -> list[Table]:
        return [table.table(game, self.num_players, viewer) for game in plain(states.records)]

    def state(self, games: Columns) -> Bytes:
        return flattened(self.state_fields, encoding.state(games, self.num_players))

    def event(
        self, game: Record, viewer: Viewer, names: Sequence[str], kind: str, *details: Any
    ) -> Event | None:
        return getattr(events.Witness(game, self.actions, viewer, names), kind)(*details)

    def describe(self, table: Table, names: Sequence[str]) -> str:
        return text.describe(table, names)

    def card_texts(self) -> dict[str, str]:
        return text.card_texts(self.ruleset)

    def ruleset_toml(self) -> str:
        return as_toml(self.ruleset)
