"""Rulesets and setups from the smallest to the stated limits."""

import numpy as np
from hypothesis import reject
from hypothesis import strategies as st

import dinocards
from tests.referees.super_tooth import EVENTS
from tests.referees.very_bad_lands import DINOSAURS, FIRST_BOX, powers_in


def _number(low, usual, limit):
    return st.one_of(st.integers(low, usual), st.integers(low, limit), st.just(limit))


_BONUS = st.integers(-5, 5) | st.integers(-38, 38)  # three of them fit a value
_POWERS = st.fixed_dictionaries(
    {},
    optional={
        **dict.fromkeys(("venom", "buries", "takes_back", "steals"), st.just(True)),
        **dict.fromkeys(("silences_card", "refuses_swaps"), st.booleans()),
        **dict.fromkeys(("show_bonus", "day_bonus", "night_bonus"), _BONUS),
        "card_bonus": st.dictionaries(st.integers(1, 11), _BONUS, max_size=11),
        "gains_life_with": st.lists(st.integers(1, 11), max_size=11),
        "protected_by_river": _number(0, 20, 154),
    },
)


@st.composite
def _very_bad_lands(draw):
    players, boxes = draw(st.integers(2, 10)), draw(st.integers(1, 2))
    new = [f"new_{number}" for number in range(draw(_number(0, 2, 12)))]
    changed = draw(st.lists(st.sampled_from(DINOSAURS), max_size=4))
    powers = {name: draw(_POWERS) for name in [*new, *changed]}
    dinosaur = st.sampled_from(DINOSAURS) | st.sampled_from(list(powers) or DINOSAURS)
    size = draw(_number(0, 24, 100))
    rosters = (draw(st.lists(dinosaur, min_size=1, max_size=24)) * size for _ in range(2))
    roster, second_roster = (each[:size] for each in rosters)
    modes = [m for m, each in (("draft", 2), ("deal", 1)) if each * players <= size * boxes]
    fixed = st.lists(dinosaur | st.none(), min_size=players, max_size=players)
    max_lives = draw(_number(1, 4, 250))
    ruleset = {
        "game": "very_bad_lands",
        "lives": draw(_number(1, min(3, max_lives), max_lives)),
        "max_lives": max_lives,
        "boxes": boxes,
        "roster": roster,
        "second_roster": draw(st.sampled_from([None, second_roster])),
        "powers": powers,
    }
    if "iguanodon" not in powers:
        cards = draw(st.lists(st.integers(1, 11), max_size=11))
        ruleset["iguanodon"] = {"cards": cards, "bonus": draw(_number(-100, 12, 100))}
    dinosaurs = draw(st.sampled_from([*modes, "none"]) | fixed)
    return {"num_players": players, "ruleset": ruleset, "dinosaurs": dinosaurs}


@st.composite
def _super_tooth(draw):
    players = draw(st.integers(2, 4))
    plants = [f"plant{number}" for number in range(draw(_number(1, 3, 16)))]
    meats = [f"meat{number}" for number in range(draw(_number(0, 2, 26 - len(plants))))]
    most, room, count = draw(st.sampled_from([1, 2, 5, 12, 255])), 255, {}
    for kind in [plants[0], *draw(st.permutations([*plants[1:], *meats, *EVENTS]))]:
        count[kind] = draw(st.integers(int(kind == plants[0]), min(most, room)))
        room -= count[kind]
    exchange = st.dictionaries(_number(1, 4, 255), _number(1, 2, 250), max_size=16)
    herd = {name: {"count": count[name]} for name in plants}
    for name in draw(st.lists(st.sampled_from(plants), max_size=1)):
        herd[name]["chases"] = True
    for name in draw(st.lists(st.sampled_from(plants), max_size=2)):
        herd[name]["exchange"] = draw(exchange)
    diet = st.lists(st.sampled_from(plants), max_size=4) | st.just(plants)
    ruleset = {
        "game": "super_tooth",
        "target": {players: draw(_number(1, 3, 250))},
        "exchange": draw(exchange),
        "plant_eaters": herd,
        "meat_eaters": {name: {"count": count[name], "eats": draw(diet)} for name in meats},
        "events": {name: count[name] for name in EVENTS},
    }
    return {"num_players": players, "ruleset": ruleset}


@st.composite
def games(draw, name, **options):
    own = draw({"very_bad_lands": _very_bad_lands, "super_tooth": _super_tooth}[name]())
    try:
        return dinocards.make(name, **own, **options)
    except ValueError as error:
        if "before any decision" not in str(error):
            raise
        reject()


def super_tooth(players, plants, events, meats=(), **rest):
    """A game from lists of counts. The first plant-eater chases, and meat-eaters eat them all."""
    herd = {f"plant{number}": {"count": count} for number, count in enumerate(plants)}
    herd["plant0"]["chases"] = True
    pack = {f"meat{n}": {"count": count, "eats": list(herd)} for n, count in enumerate(meats)}
    ruleset = {"game": "super_tooth", "plant_eaters": herd, "meat_eaters": pack, "events": events}
    return dinocards.make("super_tooth", players, ruleset=ruleset | rest)


def _very_bad_lands_at_the_limits(bonus):
    ruleset = {
        "game": "very_bad_lands",
        "lives": 250,
        "max_lives": 250,
        "roster": [*DINOSAURS * 8, "iguanodon", "iguanodon", "iguanodon", "iguanodon"],
        "iguanodon": {"cards": [*range(1, 12)], "bonus": bonus},
    }
    return dinocards.make("very_bad_lands", 10, ruleset=ruleset)


def mixed_powers(seed, count=12):
    """The `powers` of some new Dinosaurs, each with about half of those of the first box."""
    rng = np.random.default_rng(seed)
    return {
        f"mixed_{number}": {
            kind: value
            for entry in FIRST_BOX.values()
            if rng.random() < 0.5
            for kind, value in entry.items()
        }
        for number in range(count)
    }


def _very_bad_lands_with(players, powers, **options):
    ruleset = {
        "game": "very_bad_lands",
        "powers": powers,
        "roster": [*powers] * (12 // len(powers)),
    }
    return dinocards.make("very_bad_lands", players, ruleset=ruleset, **options)


_ALL_POWERS = {kind: value for entry in FIRST_BOX.values() for kind, value in entry.items()}
_HIGHEST = {"card_bonus": {11: 100}, "show_bonus": 8, "day_bonus": 8, "night_bonus": 8}
_LOWEST = {"card_bonus": {1: -100}, "show_bonus": -20, "day_bonus": -9, "night_bonus": -20}


def _very_bad_lands_in_one_box(players, dinosaurs):
    ruleset = {"game": "very_bad_lands", "boxes": 1}
    dinosaurs = (dinosaurs * players)[:players]
    return dinocards.make("very_bad_lands", players, ruleset=ruleset, dinosaurs=dinosaurs)


EXTREMES = {
    "largest bonus": lambda: _very_bad_lands_at_the_limits(100),
    "smallest bonus": lambda: _very_bad_lands_at_the_limits(-100),
    "24 Dinosaurs": lambda: _very_bad_lands_with(10, mixed_powers(0)),
    "every power at once": lambda: _very_bad_lands_with(5, {"all": _ALL_POWERS}),
    "highest and lowest values": lambda: _very_bad_lands_with(2, {"hi": _HIGHEST, "lo": _LOWEST}),
    "empty deck": lambda: _very_bad_lands_in_one_box(10, ["dimetrodon", "injured_edmontosaurus"]),
    "one-card deck": lambda: _very_bad_lands_in_one_box(
        9, ["protoceratops", "dimetrodon", "oviraptor", "injured_edmontosaurus"]
    ),
    "most actions": lambda: super_tooth(
        4,
        [11] * 15 + [12],
        dict.fromkeys(EVENTS, 8),
        [3] * 10,
        exchange={size: 15 * size for size in range(1, 17)},
        target={4: 250},
    ),
    "most meat-eaters": lambda: super_tooth(3, [120], dict.fromkeys(EVENTS, 10), [3] * 25),
    "one species": lambda: super_tooth(2, [255], {}, exchange={120: 250, 255: 1}),
    "one card": lambda: super_tooth(4, [1], {}, exchange={1: 1}),
    "nearly all events": lambda: super_tooth(2, [3], dict.fromkeys(EVENTS, 42), exchange={1: 1}),
    "often over at once": lambda: super_tooth(3, [3], {"asteroid": 1}, exchange={1: 1}),
    "no decision for many turns": lambda: super_tooth(4, [1], {"t_rex": 254}, exchange={1: 1}),
}


def random_setups(game, count, seed=0):
    """Setups with a random choice of keys, and some None. Each leaves a decision to make."""
    rng = np.random.default_rng(seed)
    make = {"very_bad_lands": _very_bad_lands_setup, "super_tooth": _super_tooth_setup}[game.name]
    return [make(game, rng) if rng.random() < 0.8 else None for _ in range(count)]


def _very_bad_lands_setup(game, rng):
    players, rules = game.num_players, game.options["ruleset"]
    names = list(powers_in(rules))
    boxes = rules.get("boxes", 1 if players <= 6 else 2)
    deck = rng.permutation([*range(1, 12)] * boxes).tolist()
    setup = {
        "dinosaurs": rng.choice([*names, None], players).tolist(),
        "lives": rng.integers(1, min(rules["max_lives"], 3) + 1, players).tolist(),
        "first_player": int(rng.integers(players)),
        "deck": deck[: rng.integers(len(deck) + 1)],
    }
    if rng.random() < 0.3 and len(rules["roster"]) * boxes >= 2 * players:
        setup["offers"] = rng.choice(names, (players, 2)).tolist()
        del setup["dinosaurs"]
    return {key: value for key, value in setup.items() if rng.random() < 0.8}


def _super_tooth_setup(game, rng):
    players, rules = game.num_players, game.options["ruleset"]
    species = rules["plant_eaters"] | rules["meat_eaters"]
    deck = rules["events"] | {name: entry["count"] for name, entry in species.items()}
    cards = rng.permutation([name for name in deck for _ in range(deck[name])]).tolist()

    def take(most, kinds, least=0):
        taken = [card for card in cards if card in kinds][: rng.integers(least, most + 1)]
        for card in taken:
            cards.remove(card)
        return taken

    # A full Landscape with no Asteroid or Hot Sun cannot be cleared before a decision. Nor can
    # one that is short only because no other card is left.
    landscape = take(1, rules["plant_eaters"], 1)
    landscape += take(3, set(deck) - {"asteroid", "hot_sun"}, 2)
    if len(landscape) < 3:
        return None
    return {
        "landscape": landscape,
        "hot_sun": len(landscape) == 4 and bool(take(1, ["hot_sun"])),
        "active": int(rng.integers(players)),
        "tokens": rng.integers(rules["target"][str(players)], size=players).tolist(),
        "hands": [take(8, rules["plant_eaters"]) for _ in range(players)],
        "banished": take(len(cards) // 2, species),
        "discard": take(len(cards), deck),
        "draw": take(len(cards), deck),
    }
