"""The cards of Super Tooth as numbers, and the records that both backends play on.

A pile is a count for each kind of card. So is the draw pile: the card on top is a function of the
seed and of the number of cards drawn so far, which fixes its order without a shuffle.
"""

import numpy as np

from dinocards._core.records import HEADER

MAX_PLAYERS = 4
MAX_CARDS = 255
MAX_KINDS = 32
MAX_PLANTS = 16
MAX_SET_SIZES = 16  # rows in one exchange table
MAX_ACTIONS = 768  # more than the limits above allow

# Kinds of card: the events, then the plant-eaters by name, then the meat-eaters by name.
EVENTS = ("egg", "quetzalcoatlus", "t_rex", "hot_sun", "volcano", "asteroid")
EGG, QUETZALCOATLUS, T_REX, HOT_SUN, VOLCANO, ASTEROID, FIRST_PLANT = range(7)

LANDSCAPE = 3  # cards revealed; one more under Hot Sun
MAX_LANDSCAPE = LANDSCAPE + 1

PHASES = ("event", "egg", "quetzalcoatlus", "volcano", "meat", "collect", "exchange", "over")
CHOOSING, HATCHING, SNATCHING, BURNING, FEEDING, COLLECTING, EXCHANGING, OVER = range(8)
# Stages that play themselves, and are never seen from outside. RESOLVING is added to an event.
REVEALING, FILLING, SURVEYING, ENDING, RESOLVING = range(8, 13)

# Verbs of actions. To chase is to feed a meat-eater the plant-eater that chases.
RESOLVE, HATCH, HATCH_DRAW, SNATCH, SNATCH_DRAW, BURN = range(1, 7)
FEED_LANDSCAPE, FEED_HAND, IGNORE, COLLECT, EXCHANGE, DONE = range(7, 13)

# Random streams: the draw pile, cards picked blind from hands, and resampling.
DRAW_STREAM, PICK_STREAM, GUESS_STREAM = range(3)

GAME = np.dtype(
    [
        *HEADER,
        ("active", "u1"),
        ("hot_sun", "u1"),
        ("erupted", "u1"),  # a Volcano was resolved this turn
        ("struck", "u1"),  # an Asteroid was
        ("draws", "u8"),  # numbers used from DRAW_STREAM
        ("picks", "u8"),  # and from PICK_STREAM
        ("tokens", "u1", (MAX_PLAYERS,)),
        ("hand_sizes", "u1", (MAX_PLAYERS,)),
        ("landscape", "u1", (MAX_KINDS,)),
        ("draw", "u1", (MAX_KINDS,)),
        ("discard", "u1", (MAX_KINDS,)),
        ("banished", "u1", (MAX_KINDS,)),
        ("hands", "u1", (MAX_PLAYERS, MAX_PLANTS)),  # by kind, less FIRST_PLANT
        ("known", "u1", (MAX_PLAYERS, MAX_PLANTS)),  # the part of each hand that all can be sure of
    ],
    align=True,
)

OBSERVED = (
    *("hand", "phase", "active", "tokens", "hand_sizes", "landscape", "discard", "banished"),
    *("hot_sun", "erupted", "struck", "draw", "known", "unplaced"),
)
ACTION_GROUPS = (
    *("resolve", "hatch", "snatch", "burn", "feed", "ignore", "collect", "exchange", "done"),
)
# Narrow unsigned numbers tell the compiler that no index is negative.
RULES = np.dtype(
    [
        ("players", "u2"),
        ("kinds", "u2"),
        ("plants", "u2"),
        ("first_meat", "u2"),
        ("target", "u2"),
        ("smallest_set", "u2"),
        ("at", [(name, "u2") for name in OBSERVED]),  # where each field of an observation starts
        ("do", [(name, "u2") for name in ACTION_GROUPS]),  # where each group of actions starts
        ("verb", "u1", (MAX_ACTIONS,)),
        ("kind", "u1", (MAX_ACTIONS,)),  # the event, the meat-eater, or the card hatched or burnt
        ("plant", "u1", (MAX_ACTIONS,)),  # the plant-eater, less FIRST_PLANT
        ("amount", "u1", (MAX_ACTIONS,)),  # cards, or seats to the left
        ("payment", "u1", (MAX_ACTIONS,)),  # tokens
    ],
    align=True,
)
