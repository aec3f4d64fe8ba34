"""The actions, observation fields and state fields of Very Bad Lands."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dinocards._games.very_bad_lands import cards as card
from dinocards._games.very_bad_lands.helpers_numpy import SEEN_BY, printed
from dinocards._games.very_bad_lands.state import Games, RuleParams
from dinocards._kit.fields import Fields, Part, laid_out
from dinocards._kit.helpers_numpy import one_hot, total


def actions(players: int, dinosaurs: Sequence[str]) -> list[tuple[str, int, int]]:
    """The name, verb and target of each action, in the order that cards.py numbers them."""
    values = range(1, card.VALUES + 1)
    return [
        ("keep", card.KEEP, 0),
        ("swap left", card.SWAP_LEFT, 0),
        ("swap deck", card.SWAP_DECK, 0),
        *((f"swap river {value}", card.SWAP_RIVER, value) for value in values),
        ("show", card.SHOW, 0),
        *((f"bury {value}", card.BURY, value) for value in values),
        ("accept", card.ACCEPT, 0),
        ("take back", card.TAKE_BACK, 0),
        *((f"pick {name}", card.PICK, number) for number, name in enumerate(dinosaurs, 1)),
        *((f"steal +{distance}", card.STEAL, distance) for distance in range(1, players)),
    ]


def _public_parts(players: int, boxes: int, max_lives: int) -> list[Part]:
    seats = (players,)
    return [
        Part("phase", (card.OVER,), 1, "One-hot: draft, swap, lament. All 0 once the game is over"),
        Part("to_play", seats, 1, "One-hot: the seat that acts next"),
        Part("first_player", seats, 1, "One-hot: the First Player"),
        Part("lives", seats, max_lives, "Each seat's lives"),
        Part("river", (card.VALUES,), boxes, "How many cards of each value are in the River"),
        Part("deck_size", (), card.VALUES * boxes - players, "Cards in the deck"),
        Part(
            "moves",
            (players, card.TURN_VERBS),
            1,
            f"One-hot: each seat's move this round, if any: {', '.join(card.MOVES)}",
        ),
        Part("shown", seats, 1, "Whether each seat has shown its card and has the bonus"),
        Part("robbed", seats, 1, "Whether each seat has been stolen from this round"),
        Part("heard", (), 1, "Whether there has been a Heatwave this round"),
        Part("knocks", seats, 1, "Who knocked at the latest Heatwave"),
        Part(
            "given", (), card.VALUES, "The value just given to the River, if it may be taken back"
        ),
    ]


def observation_fields(players: int, boxes: int, max_lives: int, species: int) -> Fields:
    cards = "each seat's card, and then the deck's top card"
    return laid_out(
        [
            Part("card", (card.VALUES,), 1, "One-hot: the printed value of the observer's card"),
            Part(
                "dinosaurs",
                (players, species),
                1,
                "One-hot: each seat's Dinosaur. The draft shows only the observer's own pick",
            ),
            Part("offers", (species,), 2, "In the draft, how many of each the observer is offered"),
            *_public_parts(players, boxes, max_lives),
            Part(
                "known",
                (players, card.VALUES),
                1,
                "One-hot: each other seat's card, and then the deck's top card, if the observer "
                "has seen it",
                remembered=True,
            ),
            Part(
                "high",
                (players + 1,),
                1,
                f"For {cards}: whether a knock marked it as 6 or more",
                remembered=True,
            ),
            Part(
                "low",
                (players + 1,),
                1,
                f"For {cards}: whether the lack of a knock marked it as 5 or less",
                remembered=True,
            ),
            Part(
                "buried",
                (card.VALUES,),
                boxes,
                "How many buried cards of each value lie below the deck's top card",
                remembered=True,
            ),
        ]
    )


def state_fields(players: int, boxes: int, max_lives: int, species: int) -> Fields:
    deck = card.VALUES * boxes - players
    cards = "each seat's card, and then each card of the deck"
    return laid_out(
        [
            Part("cards", (players, card.VALUES), 1, "One-hot: each seat's printed value"),
            Part("deck", (deck,), card.VALUES, "The deck's values from the top, then zeros"),
            Part("dinosaurs", (players, species), 1, "One-hot: each seat's Dinosaur"),
            Part("offers", (players, species), 2, "In the draft, each seat's offers"),
            *_public_parts(players, boxes, max_lives),
            Part("seen", (players + deck, players), 1, f"For {cards}: who has seen it"),
            Part("high", (players + deck,), 1, f"For {cards}: whether it is marked as 6 or more"),
            Part("low", (players + deck,), 1, f"For {cards}: whether it is marked as 5 or less"),
        ]
    )


def state(games: Games, rules: RuleParams) -> dict[str, NDArray[Any]]:
    players, species = rules.players, rules.species
    places = np.concatenate([games.hands, games.deck])
    return {
        "cards": one_hot(printed(games.hands), card.VALUES, first=1),
        "deck": printed(games.deck),
        "dinosaurs": one_hot(games.dinosaurs, species, first=1),
        "offers": total(one_hot(games.offers.swapaxes(0, 1), species, first=1)),
        "phase": one_hot(games.phase, card.OVER),
        "to_play": one_hot(games.to_play, players) & (games.phase != card.OVER),
        "first_player": one_hot(games.first_player, players),
        "river": games.column("river").T[1:],
        "moves": one_hot(games.moves, card.TURN_VERBS, first=1),
        "seen": places[:, None] & SEEN_BY[:players, None] != 0,
        "high": places & card.HIGH != 0,
        "low": places & card.LOW != 0,
        **{
            name: getattr(games, name)
            for name in ("lives", "deck_size", "shown", "robbed", "heard", "knocks", "given")
        },
    }
