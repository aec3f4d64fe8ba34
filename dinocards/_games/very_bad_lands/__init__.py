"""Very Bad Lands: T-Rex."""

from collections.abc import Mapping, Sequence
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, ClassVar

from dinocards._games.very_bad_lands import (
    cards,
    encoding,
    lookups_numpy,
    observe_numba,
    observe_numpy,
    rules_numba,
    rules_numpy,
    setups,
)
from dinocards._games.very_bad_lands.ruleset import (
    ASSUMED_POWERS,
    NAME,
    as_toml,
    boxes_for,
    checked,
)
from dinocards._games.very_bad_lands.show import events, table, text
from dinocards._games.very_bad_lands.state import RULES, STATE, Games, State
from dinocards._kit.arrays import Bytes
from dinocards._kit.columns import Arrangement
from dinocards._kit.fields import flattened
from dinocards._kit.rulebook import Event, Grouping, Observer, Rulebook, Table
from dinocards._kit.states import States, packed, plain, with_arrays

if TYPE_CHECKING:
    from dinocards._drawing.scene import Picture


class VeryBadLands(Rulebook):
    name = NAME
    version = 0
    title = "Very Bad Lands: T-Rex"
    player_counts = range(2, cards.MAX_PLAYERS + 1)
    default_max_steps = 1000
    own_options = MappingProxyType(
        {"dinosaurs": "draft (the default), deal, none, or a name per seat with commas between"}
    )
    plainest_options = MappingProxyType({"dinosaurs": "none"})
    state_dtype = STATE
    score_field = "lives"
    rules_numba: ClassVar = rules_numba
    rules_numpy: ClassVar = rules_numpy
    observe_numba: ClassVar = observe_numba
    observe_numpy: ClassVar = observe_numpy

    def __init__(
        self, num_players: int, ruleset: Mapping[Any, Any], dinosaurs: object = "draft"
    ) -> None:
        self.num_players = num_players
        self.ruleset = checked(ruleset, self.default_ruleset())
        boxes, max_lives = boxes_for(self.ruleset, num_players), self.ruleset["max_lives"]
        self.actions, verbs, targets = zip(*encoding.actions(num_players), strict=True)
        self.fields = encoding.observation_fields(num_players, boxes, max_lives)
        self.state_fields = encoding.state_fields(num_players, boxes, max_lives)
        power = self.ruleset["iguanodon"]
        self.rules = packed(
            RULES,
            players=num_players,
            boxes=boxes,
            max_lives=max_lives,
            roster=[boxes * self.ruleset["roster"].count(name) for name in table.NAMES],
            iguanodon_bonus=[
                power["bonus"] * (value in power["cards"]) for value in range(cards.VALUES + 1)
            ],
            verb=verbs,
            target=targets,
        )
        per_seat = ("hands", "lives", "dinosaurs", "moves", "shown", "robbed", "knocks", "offers")
        per_seat_at_reveal = ("last_cards", "last_values")
        extents = dict.fromkeys(per_seat + per_seat_at_reveal, (num_players,)) | {
            "deck": (cards.VALUES * boxes - num_players,)
        }
        self.numpy_rules = rules = with_arrays(self.rules)
        vars(rules).update(lookups_numpy.lookups(rules))
        self.arrangement = Arrangement(STATE, extents, piles=("river", "last_river"))
        self.options = {"dinosaurs": setups.checked_option(dinosaurs, self.plain_rules)}

    def groupings(self) -> dict[str, Grouping]:
        # In a draft, a Dinosaur's results would also reflect what it was preferred to.
        drawn = self.options["dinosaurs"] in ("draft", "deal")
        obstacle = "" if drawn else "it deals Dinosaurs at random; leave out the dinosaurs option"
        labels, options = ("none", *cards.DINOSAURS), {"dinosaurs": "deal"}
        return {"dinosaur": Grouping("dinosaurs", labels, ASSUMED_POWERS, options, obstacle)}

    def effective_ruleset(self) -> dict[str, Any]:
        return self.ruleset | {"boxes": self.plain_rules.boxes}

    def checked_setup(self, setup: object) -> dict[str, Any]:
        return setups.checked(setup, self.plain_rules)

    def start(self, setup: Mapping[str, Any]) -> States:
        lives, dinosaurs = self.ruleset["lives"], self.options["dinosaurs"]
        return setups.start(setup, self.num_players, lives, dinosaurs)

    def tables(self, states: States, observer: Observer) -> list[Table]:
        return [table.table(game, self.num_players, observer) for game in plain(states.games)]

    def state(self, games: Games) -> Bytes:
        return flattened(self.state_fields, encoding.state(games, self.num_players))

    def event(
        self, game: State, observer: Observer, names: Sequence[str], kind: str, *details: Any
    ) -> Event | None:
        return getattr(events.Witness(game, self.actions, observer, names), kind)(*details)

    def describe(self, table: Table, names: Sequence[str]) -> str:
        return text.describe(table, names)

    def picture(self, table: Table, names: Sequence[str]) -> "Picture":
        from dinocards._games.very_bad_lands.show import picture  # which loads Pillow

        return picture.draw(table, names, self.ruleset)

    def interlude(self, event: Event, before: Table, names: Sequence[str]) -> "Picture | None":
        from dinocards._games.very_bad_lands.show import picture

        return picture.reveal(event, before, names) if event["kind"] == "reveal" else None

    def card_texts(self) -> dict[str, str]:
        return text.card_texts(self.ruleset)

    def ruleset_toml(self) -> str:
        return as_toml(self.ruleset, self.default_ruleset())
