"""Games of Very Bad Lands taken back to this round's deal, or to the start of the draft."""

from collections.abc import Sequence

import numpy as np

from dinocards._games.very_bad_lands import cards as card
from dinocards._games.very_bad_lands import log
from dinocards._games.very_bad_lands.state import RuleParams
from dinocards._kit.logs import PLAYS
from dinocards._kit.states import States
from dinocards._util.arrays import Indices


def rewound(
    guesses: States,
    counts: Indices,
    histories: Sequence[Sequence[Sequence[int]]],
    rules: RuleParams,
) -> States:
    """Starts from which a round's actions lead to these guesses. Their arrays are reused.

    Each history of a round is the acting seat's, and stands for so many guesses in a row.
    """
    games, players = guesses.games, rules.players
    firsts = games[counts.cumsum() - counts]
    orders = np.array(
        [
            _deal(history, int(game["to_play"]), int(game["deck_size"]), rules)
            for history, game in zip(histories, firsts, strict=True)
        ]
    )
    # The places that `_deal` names: each printed value, then the hands, then the deck.
    places = np.empty((len(games), card.VALUES + 1 + players + card.MAX_DECK), np.uint8)
    places[:, : card.VALUES + 1] = np.arange(card.VALUES + 1)
    places[:, card.VALUES + 1 : -card.MAX_DECK] = games["hands"][:, :players] & card.VALUE
    places[:, -card.MAX_DECK :] = games["deck"] & card.VALUE
    stacks = np.concatenate(
        [
            own[:, order]
            for own, order in zip(np.split(places, counts.cumsum()[:-1]), orders, strict=True)
        ]
    )
    drafting = games["phase"] == card.DRAFT
    games["dinosaurs"][drafting] = 0
    games["phase"] = np.where(drafting, card.DRAFT, card.SWAP)
    games["stacked"] = np.where(drafting, 0, stacks.shape[1])
    games["given"] = games["stole_from"] = 0
    return States(games, np.ascontiguousarray(stacks))


def _deal(
    history: Sequence[Sequence[int]], observer: int, deck_size: int, rules: RuleParams
) -> list[int]:
    """For each card in the order of the deal, its place now, or its value if the River has it."""
    players, first_hand = rules.players, card.VALUES + 1
    hands = [first_hand + (observer + left) % players for left in range(players)]
    deck = [first_hand + players + position for position in range(deck_size)]
    for kind, number, other_number, action, value, *_ in reversed(history):
        seat, other = number - 1, other_number - 1  # counted from the observer, as `hands` is
        if kind == log.SWAP_HANDS:
            hands[seat], hands[other] = hands[other], hands[seat]
        elif kind == log.SWAP_DECK:
            hands[seat], deck[0] = deck[0], hands[seat]
        elif kind == log.SWAP_RIVER:
            hands[seat] = value
        elif kind == log.FLOOD:
            deck.insert(0, value)
        elif kind == PLAYS and action and rules.verb[action - 1] == card.BURY:
            deck.pop()
        elif kind == log.DEAL:
            return [*hands[seat:], *hands[:seat], value, *deck]
    return [0] * card.VALUES * rules.boxes  # the draft
