"""Reading one game's cards and seats. Nothing here is a rule."""

from dinocards._games.very_bad_lands import cards as card
from dinocards._games.very_bad_lands.state import RuleParams, State
from dinocards._kit.lanes import (
    MOST_ONE_HOTS,
    NARROW,
    WIDE,
    Lanes,
    lanes,
    numbered,
    put,
    unsigned,
    where,
)
from dinocards._kit.states import Row

assert max(card.MAX_PLAYERS + 1, card.VALUES + 1) <= NARROW  # seats and the deck's top; the River
assert max(card.VALUES * card.MAX_BOXES + card.MAX_PLAYERS, card.MAX_SPECIES + 1) <= WIDE
assert card.MAX_PLAYERS * card.MAX_SPECIES <= MOST_ONE_HOTS
assert card.MAX_BOXES == 2  # see `fill_with_disasters`


def printed(held: Lanes | int) -> Lanes:
    """A card's value, without what is known of it."""
    return held & card.VALUE


def printed_values(game: State) -> Lanes:
    """Of each seat's card."""
    return unsigned(printed(lanes(game.hands)))


def seated(game: State, rules: RuleParams) -> Lanes:
    """Which lanes are seats."""
    return numbered(game.hands) < rules.players


def offers_of(game: State, rules: RuleParams, seat: int) -> Lanes:
    """A count for each Dinosaur, from the first."""
    species = numbered(rules.roster) + 1
    return (species == game.offers[seat][0]) + unsigned(species == game.offers[seat][1])


def fill_with_disasters(pile: Row, size: int) -> None:
    """Each box's values in order, and then zeros."""
    places = numbered(pile)
    put(pile, (where(places < card.VALUES, places, places - card.VALUES) + 1) * (places < size))


def card_at(game: State, rules: RuleParams, place: int) -> int:
    """The hands, then the deck from the top."""
    return game.hands[place] if place < rules.players else game.deck[place - rules.players]
