"""The cards of Super Tooth as numbers."""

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
