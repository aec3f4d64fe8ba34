"""The actions, observation fields and state fields of Super Tooth."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from dinocards._games.super_tooth import cards as card
from dinocards._games.super_tooth.helpers_numpy import draw_order
from dinocards._games.super_tooth.ruleset import deck, exchange_rates
from dinocards._games.super_tooth.state import Games, RuleParams
from dinocards._kit.fields import Fields, Part, laid_out
from dinocards._kit.helpers_numpy import one_hot


class Action(NamedTuple):
    """The numbers are rows of `RuleParams`."""

    name: str
    verb: int
    kind: int = 0
    plant: int = 0
    amount: int = 0
    payment: int = 0


def actions(ruleset: Mapping[str, Any], players: int) -> dict[str, list[Action]]:
    """All actions in order, in the groups of `ActionStarts`."""
    kinds = list(enumerate(deck(ruleset)))
    plants = list(enumerate(ruleset["plant_eaters"]))
    return {
        "resolve": [Action(f"resolve {n}", card.RESOLVE, k) for k, n in kinds[: card.FIRST_PLANT]],
        "hatch": [
            *(Action(f"hatch {name}", card.HATCH, kind) for kind, name in kinds[card.EGG + 1 :]),
            Action("hatch draw", card.HATCH_DRAW),
        ],
        "snatch": [
            *(Action(f"snatch +{left}", card.SNATCH, amount=left) for left in range(players)),
            Action("snatch draw", card.SNATCH_DRAW),
        ],
        "burn": [Action(f"burn {name}", card.BURN, kind) for kind, name in kinds],
        "feed": [
            Action(f"{meal} {source}", verb, kind, plant, amount=1)
            for kind, meat in kinds[card.FIRST_PLANT + len(plants) :]
            for plant, name in plants
            if (meal := _meal(ruleset, meat, name))
            for source, verb in (("landscape", card.FEED_LANDSCAPE), ("hand", card.FEED_HAND))
        ],
        "ignore": [Action("ignore", card.IGNORE)],
        "collect": [
            Action(f"collect {name} {amount}", card.COLLECT, plant=plant, amount=amount)
            for plant, name in plants
            for amount in range(1, card.MAX_LANDSCAPE + 1)
        ],
        "exchange": [
            Action(f"exchange {name} {size}", card.EXCHANGE, 0, plant, size, tokens)
            for plant, name in plants
            for size, tokens in exchange_rates(ruleset, name).items()
        ],
        "done": [Action("done", card.DONE)],
    }


def _meal(ruleset: Mapping[str, Any], meat: str, plant: str) -> str | None:
    if "chases" in ruleset["plant_eaters"][plant]:
        return f"chase {meat}"
    return f"feed {meat} {plant}" if plant in ruleset["meat_eaters"][meat]["eats"] else None


def fields(ruleset: Mapping[str, Any], players: int) -> tuple[Fields, Fields]:
    """Those of an observation, and those of a state."""
    counts = list(deck(ruleset).values())
    herd = [entry["count"] for entry in ruleset["plant_eaters"].values()]
    seats, kinds, plants, most = (players,), (len(counts),), (len(herd),), max(counts)
    dinosaurs = counts[card.FIRST_PLANT :]
    shared = [
        Part("phase", (card.OVER,), 1, f"One-hot: {', '.join(card.PHASES[:-1])}. All 0 when over"),
        Part("active", seats, 1, "One-hot: the seat whose turn it is"),
        Part("tokens", seats, ruleset["target"][str(players)], "Each seat's tokens"),
        Part("hand_sizes", seats, sum(herd), "Cards in each hand"),
        Part("landscape", kinds, card.MAX_LANDSCAPE, "The Landscape, a count for each kind"),
        Part("discard", kinds, most, "The discard pile, a count for each kind"),
        Part(
            "banished",
            (len(dinosaurs),),
            max(dinosaurs),
            "Cards that Asteroids have removed, a count for each species",
        ),
        Part("hot_sun", (), 1, "Whether Hot Sun is in play"),
        Part("erupted", (), 1, "Whether a Volcano has acted this turn"),
        Part("struck", (), 1, "Whether an Asteroid has acted this turn"),
        Part("draw", kinds, most, "The draw pile, a count for each kind", remembered=True),
        Part(
            "known",
            (*seats, *plants),
            max(herd),
            "How many cards of each plant-eater everyone knows to be in each hand",
            remembered=True,
        ),
    ]
    observation = [
        Part("hand", plants, max(herd), "The observer's hand, a count for each plant-eater"),
        *shared,
        Part(
            "unplaced",
            plants,
            max(herd),
            "The other players' cards that are not in `known`, a count for each plant-eater",
            True,
        ),
    ]
    state = [
        Part("hands", (*seats, *plants), max(herd), "Each hand, a count for each plant-eater"),
        *(part._replace(remembered=False) for part in shared),
        Part(
            "order",
            (sum(counts),),
            *kinds,
            "The draw pile from the top, with kinds numbered from 1, then zeros",
        ),
    ]
    return laid_out(observation), laid_out(state)


def state(games: Games, rules: RuleParams, cards: int) -> dict[str, NDArray[Any]]:
    order = draw_order(games)
    return {
        **{
            name: np.moveaxis(games.column(name), 0, -1)
            for name in ("hands", "known", "landscape", "discard", "draw")
        },
        **{
            name: getattr(games, name)
            for name in ("tokens", "hand_sizes", "hot_sun", "erupted", "struck")
        },
        "banished": games.column("banished").T[card.FIRST_PLANT :],
        "phase": one_hot(games.phase, card.OVER),
        "active": one_hot(games.active, rules.players),
        "order": np.concatenate([order, np.zeros((cards - len(order), len(games)), np.uint8)]),
    }
