"""The cards, phases and actions of Very Bad Lands as numbers."""

MAX_PLAYERS = 10
MAX_BOXES = 2
MAX_SPECIES = 24  # of Dinosaur, numbered from 1; 0 is a seat without one

# Disasters, by printed value.
VALUES = 11
METEORITE, GLACIATION, HEATWAVE, FLOOD, HURRICANE, EARTHQUAKE, NIGHT = 1, 3, 4, 5, 7, 8, 11
DISASTERS = {
    1: "Meteorite",
    3: "Glaciation",
    4: "Heatwave",
    5: "Flood",
    6: "Mudslide",
    7: "Hurricane",
    8: "Earthquake",
    11: "Night",
}
METEORITE_AT_NIGHT = 12
REVEAL_EFFECTS = (NIGHT, EARTHQUAKE, GLACIATION, HURRICANE)
LOWEST_KNOCK = 6
SHAKEN_FROM, SHAKEN_TO = 5, 7  # the values that an Earthquake protects
LOWEST_VALUE, HIGHEST_VALUE = -128, 127  # at the Reveal, with bonuses: a signed byte
MAX_DECK = VALUES * MAX_BOXES - 2  # all but the hands of two players

# A card in a hand or the deck is 16 bits, so that what is known of it moves with it.
VALUE = 0x000F  # its printed value; 0 is no card
HIGH = 0x0010  # it knocked
LOW = 0x0020  # it did not knock
SEEN = 0x0040  # shifted left by a seat: that seat has seen it
FACE_UP = 0xFFC0  # every seat has
assert VALUES <= VALUE
assert SEEN << MAX_PLAYERS - 1 < 2**16
# Added to the printed values in `last_cards`: how each seat fared at the last Reveal.
PROTECTED, LOST = 0x10, 0x20

PHASES = ("draft", "swap", "lament", "over")
DRAFT, SWAP, LAMENT, OVER = range(4)

# Verbs of actions. `moves` holds a seat's turn as one of the first eight, or 0 before it.
# The first three keep the card, and the next four swap it.
MOVES = ("keep", "show", "bury", "swap river", "swap left", "swap deck", "steal", "take back")
KEEP, SHOW, BURY, SWAP_RIVER, SWAP_LEFT, SWAP_DECK, STEAL, TAKE_BACK, ACCEPT, PICK = range(1, 11)
TURN_VERBS = len(MOVES)

# Action numbers: the first of each verb. Thefts follow the picks, of which a ruleset may add some.
DO_KEEP, DO_SWAP_LEFT, DO_SWAP_DECK, DO_SWAP_RIVER = range(4)
DO_SHOW = DO_SWAP_RIVER + VALUES
DO_BURY = DO_SHOW + 1
DO_ACCEPT = DO_BURY + VALUES
DO_TAKE_BACK = DO_ACCEPT + 1
DO_PICK = DO_TAKE_BACK + 1
MAX_ACTIONS = DO_PICK + MAX_SPECIES + MAX_PLAYERS - 1

# Random streams. A deal is indexed by round and position, so no action can change it.
DEAL_STREAM, DINOSAUR_STREAM, GUESS_STREAM = range(3)
ROUND_STRIDE = 32
assert VALUES * MAX_BOXES <= ROUND_STRIDE
