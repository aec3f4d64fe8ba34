"""Super Tooth."""

from collections.abc import Mapping, Sequence
from itertools import accumulate
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, ClassVar

from dinocards._games.super_tooth import (
    cards,
    encoding,
    log,
    observe_numba,
    observe_numpy,
    rules_numba,
    rules_numpy,
    setups,
)
from dinocards._games.super_tooth.helpers_numpy import draw_order
from dinocards._games.super_tooth.ruleset import NAME, as_toml, checked, deck
from dinocards._games.super_tooth.show import (
    events,
    guide,
    rules_text,
    table,
    text,
)
from dinocards._games.super_tooth.state import STATE, Games, RuleParams, State
from dinocards._kit.columns import Arrangement
from dinocards._kit.fields import flattened
from dinocards._kit.lanes import WIDE
from dinocards._kit.rulebook import Event, Observer, Rows, Rulebook, Table
from dinocards._kit.states import States, plain
from dinocards._util.arrays import Bytes
from dinocards._util.json_columns import Column

if TYPE_CHECKING:
    from dinocards._drawing.scene import Picture


class SuperTooth(Rulebook):
    name = NAME
    version = 0
    title = "Super Tooth"
    player_counts = range(2, cards.MAX_PLAYERS + 1)
    default_max_steps = 2000
    setup_keys = setups.KEYS
    state_dtype = STATE
    score_field = "tokens"
    landmarks = MappingProxyType({"tokens": "Exchange"})
    rules_numba: ClassVar = rules_numba
    rules_numpy: ClassVar = rules_numpy
    observe_numba: ClassVar = observe_numba
    observe_numpy: ClassVar = observe_numpy
    log: ClassVar = log

    def __init__(self, num_players: int, ruleset: Mapping[Any, Any]) -> None:
        super().__init__(num_players, ruleset)
        if str(num_players) not in self.ruleset["target"]:
            raise ValueError(
                f"the ruleset's target has no entry for {num_players} players, only for: "
                f"{', '.join(self.ruleset['target']) or 'none'}"
            )
        self.deck = deck(self.ruleset)
        self.kinds = tuple(self.deck)
        self.fields, self.state_fields = encoding.fields(self.ruleset, num_players)
        groups = encoding.actions(self.ruleset, num_players)
        actions = [action for group in groups.values() for action in group]
        columns = dict(zip(encoding.Action._fields, zip(*actions, strict=True), strict=True))
        assert len(actions) + WIDE <= cards.MAX_ACTIONS  # `allow` reads WIDE at a time
        self.actions = columns.pop("name")
        plants = len(self.ruleset["plant_eaters"])
        self.rules = self.packed_params(
            RuleParams,
            kinds=len(self.kinds),
            plants=plants,
            first_meat=cards.FIRST_PLANT + plants,
            target=self.ruleset["target"][str(num_players)],
            smallest_set=min((a.amount for a in groups["exchange"]), default=cards.MAX_CARDS + 1),
            do=dict(zip(groups, accumulate(map(len, groups.values()), initial=0), strict=False)),
            **columns,
        )
        most = max(self.deck.values())
        self.event_fields = log.fields(num_players, len(actions), self.plain_rules, most)
        extents = {
            **dict.fromkeys(("tokens", "hand_sizes"), (num_players,)),
            **dict.fromkeys(setups.PILES, (len(self.kinds),)),
            **dict.fromkeys(("hands", "known"), (num_players, plants)),
        }
        self.arrangement = Arrangement(STATE, extents, (*setups.PILES, "hands", "known"))

    def checked_ruleset(self, ruleset: Mapping[Any, Any]) -> dict[str, Any]:
        return checked(ruleset, self.default_ruleset())

    def checked_setup(self, setup: object) -> dict[str, Any]:
        return setups.checked(setup, self.plain_rules, self.deck)

    def start(self, setup: Mapping[str, Any]) -> States:
        return setups.start(setup, self.plain_rules, self.deck)

    def tables(self, states: States, observer: Observer) -> list[Table]:
        games = plain(states.games)
        orders: list[list[int]] = [[]] * len(games)
        if observer is None:
            orders = draw_order(Games.of(states, self.arrangement)).T.tolist()
        return [
            table.table(game, self.num_players, self.kinds, observer, order)
            for game, order in zip(games, orders, strict=True)
        ]

    def tables_as_json(self, states: States) -> Column:
        order = draw_order(Games.of(states, self.arrangement)).T
        return table.tables_as_json(states.games, self.num_players, self.kinds, order)

    def state(self, games: Games) -> Bytes:
        deck_size = sum(self.deck.values())
        return flattened(self.state_fields, encoding.state(games, self.numpy_rules, deck_size))

    def event_keys(self, rows: Rows, game: State, names: Sequence[str]) -> Event:
        return events.keys(rows, names, self.actions, self.kinds)

    def describe(self, table: Table, names: Sequence[str]) -> str:
        return text.describe(table, names, self.plain_rules.target)

    def recited(self, row: Sequence[int], names: Sequence[str]) -> str | None:
        return events.recited(row, names, self.actions, self.kinds, self.ruleset)

    def label(self, action: str) -> str:
        return text.label(action)

    def explained(self, action: str, table: Table, names: Sequence[str]) -> str:
        return text.explained(action, table, names, self.ruleset)

    def goal(self) -> str:
        return rules_text.goal(self.plain_rules.target)

    def rules_text(self) -> str:
        return rules_text.rules_text(self.ruleset)

    def picture(self, table: Table, names: Sequence[str]) -> "Picture":
        from dinocards._games.super_tooth.show import picture  # which loads Pillow

        return picture.draw(table, names, self.ruleset)

    def places(self, action: str, table: Table) -> list[str]:
        from dinocards._games.super_tooth.show import picture

        return picture.places_of(action, table, self.ruleset)

    def card_guide(self) -> dict[str, str]:
        return guide.card_guide(self.card_texts(), self.ruleset, self.default_ruleset())

    def card_texts(self) -> dict[str, str]:
        return text.card_texts(self.ruleset)

    def ruleset_toml(self) -> str:
        return as_toml(self.ruleset, self.default_ruleset())
