"""Super Tooth."""

from collections.abc import Mapping, Sequence
from itertools import accumulate
from typing import Any, ClassVar

from dinocards._core.columns import Arrangement, Columns
from dinocards._core.fields import flattened, offsets
from dinocards._core.records import Record, States, packed, plain
from dinocards._core.rulebook import Event, Rulebook, Table, Viewer
from dinocards._core.vector import Bytes
from dinocards._games.super_tooth import (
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
from dinocards._games.super_tooth.ruleset import NAME, as_toml, checked, deck


class SuperTooth(Rulebook):
    name = NAME
    version = 0
    title = "Super Tooth"
    player_counts = range(2, layout.MAX_PLAYERS + 1)
    default_max_steps = 2000
    record = layout.GAME
    score_field = "tokens"
    scalar: ClassVar = scalar
    scalar_view: ClassVar = scalar_view
    vector: ClassVar = vector
    vector_tables: ClassVar = vector_tables
    vector_view: ClassVar = vector_view

    def __init__(self, num_players: int, ruleset: Mapping[Any, Any]) -> None:
        self.num_players = num_players
        self.ruleset = checked(ruleset)
        self.options = {}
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
        self.actions = columns.pop("name")
        plants = len(self.ruleset["plant_eaters"])
        self.rules = packed(
            layout.RULES,
            players=num_players,
            kinds=len(self.kinds),
            plants=plants,
            first_meat=layout.FIRST_PLANT + plants,
            target=self.ruleset["target"][str(num_players)],
            smallest_set=min((a.amount for a in groups["exchange"]), default=layout.MAX_CARDS + 1),
            at=offsets(self.fields),
            do=dict(zip(groups, accumulate(map(len, groups.values()), initial=0), strict=False)),
            **columns,
        )
        extents = {
            **dict.fromkeys(("tokens", "hand_sizes"), (num_players,)),
            **dict.fromkeys(setups.PILES, (len(self.kinds),)),
            **dict.fromkeys(("hands", "known"), (num_players, plants)),
        }
        self.arrangement = Arrangement(self.record, extents, (*setups.PILES, "hands", "known"))

    def checked_setup(self, setup: object) -> dict[str, Any]:
        return setups.checked(setup, self.plain_rules, self.deck)

    def start(self, setup: Mapping[str, Any]) -> States:
        return setups.start(setup, self.plain_rules, self.deck)

    def tables(self, states: States, viewer: Viewer) -> list[Table]:
        games = plain(states.records)
        orders: list[list[int]] = [[]] * len(games)
        if viewer is None:
            orders = vector_view.draw_order(Columns.of(states, self.arrangement)).T.tolist()
        return [
            table.table(game, self.num_players, self.kinds, viewer, order)
            for game, order in zip(games, orders, strict=True)
        ]

    def state(self, games: Columns) -> Bytes:
        cards = sum(self.deck.values())
        return flattened(self.state_fields, encoding.state(games, self.vector_rules, cards))

    def event(
        self, game: Record, viewer: Viewer, names: Sequence[str], kind: str, *details: Any
    ) -> Event | None:
        witness = events.Witness(game, self.actions, self.kinds, viewer, names)
        return getattr(witness, kind)(*details)

    def describe(self, table: Table, names: Sequence[str]) -> str:
        return text.describe(table, names, self.plain_rules.target)

    def card_texts(self) -> dict[str, str]:
        return text.card_texts(self.ruleset)

    def ruleset_toml(self) -> str:
        return as_toml(self.ruleset)
