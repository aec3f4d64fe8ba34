"""The cards of Very Bad Lands for a person to look up, with all that bears on each."""

from collections.abc import Mapping

from dinocards._games.very_bad_lands import cards as card
from dinocards._games.very_bad_lands.powers import Entry
from dinocards._games.very_bad_lands.show.rules_text import disaster, the
from dinocards._util.words import listed, spoken

_ANYWHERE = "It acts from any hand, and from the River."
_ON_DISASTERS = {
    card.METEORITE: "Otherwise it is the lowest card.",
    card.GLACIATION: f"All who tie for that value are protected. {_ANYWHERE}",
    card.HEATWAVE: "That includes the deal. A knock goes by the printed value, after the swap.",
    card.FLOOD: "That includes the deal.",
    card.HURRICANE: f"So does everyone who ties with either. {_ANYWHERE}",
    card.EARTHQUAKE: f"Those are values with their bonuses. {_ANYWHERE}",
    card.NIGHT: _ANYWHERE,
}
_ON_POWERS = {
    "show_bonus": "If it is then robbed, the bonus is lost, and the thief does not get it.",
    "steals": "A player who has shown their card loses the bonus for that when robbed.",
    "takes_back": "That undoes no knock and no Flood, and does not count as keeping.",
    "protected_by_river": "At Night, a Meteorite there counts 12.",
    "venom": "Nobody loses more than one life in a round.",
}
_ON_ALL = {
    "Effects": "The Glaciation, Hurricane, Earthquake and Night act at the Reveal from any "
    "player's hand, and from the River. Two copies of a card act as one.",
    "Ties": "The lowest unprotected value loses a life, and so do all who tie with it. In a "
    "Hurricane, two players of 2, 2, 5 lose, and all three of 2, 5, 5.",
}


def card_guide(
    texts: Mapping[str, str], powers: Mapping[str, Entry], guesses: Mapping[str, str], boxes: int
) -> dict[str, str]:
    guide = dict(texts)
    for value, note in _ON_DISASTERS.items():
        guide[disaster(value)] += f" {note}"
    for name, entry in powers.items():
        guide[spoken(name)] += "".join(f" {_ON_POWERS[k]}" for k in entry if k in _ON_POWERS)
    assumed = ["that a box has one Disaster of each value"]
    if boxes > 1:
        assumed.append("that the second box has the same Disasters")
    if guesses:
        assumed.append(f"the powers of {listed([*map(the, guesses)])}")
    stand_ins = f"The rulebook does not list all cards. These are assumed: {'; '.join(assumed)}."
    return _ON_ALL | {"Stand-ins": stand_ins} | guide
