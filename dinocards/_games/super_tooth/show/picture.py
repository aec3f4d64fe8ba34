"""Super Tooth as a picture. It gets only what one observer sees, so it cannot leak."""

import json
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from string import ascii_uppercase
from typing import Any, NamedTuple

from dinocards._drawing import lettering, parts, scene
from dinocards._drawing.dinosaurs import SPECIES
from dinocards._drawing.scene import HALF, Canvas, Panel, Picture
from dinocards._games.super_tooth.ruleset import deck, exchange_rates
from dinocards._games.super_tooth.show.text import chaser_in, printed
from dinocards._kit.rulebook import Table
from dinocards._util.words import counted, listed

_EVENTS = {
    "egg": ("egg", "#b08d4f"),
    "quetzalcoatlus": ("quetzalcoatlus", "#7a6bb5"),
    "t_rex": ("tyrannosaurus", "#6c6f78"),
    "hot_sun": ("sun", "#dd9410"),
    "volcano": ("volcano", "#d9572b"),
    "asteroid": ("meteor", "#8a5a9e"),
}
# Species without a glyph of their own borrow these, and are told apart by a letter.
_STAND_INS = {
    "plant_eaters": ("iguanodon", "saltasaurus", "protoceratops", "pachycephalosaurus"),
    "meat_eaters": ("spinosaurus", "dilophosaurus", "dimetrodon"),
}
_HIDES = {
    "plant_eaters": ("#9a8437", "#3f86c6", "#2c9a8d", "#5f9e4a", "#7d72c4"),
    "meat_eaters": ("#d9772e", "#c9453a", "#a8456e", "#b5683c"),
}
_ROLES = {"plant_eaters": ("leaf", "plant-eater"), "meat_eaters": ("tooth", "meat-eater")}
_TASKS = {
    "event": "choose the next event",
    "egg": "hatch the Egg",
    "quetzalcoatlus": "send the Quetzalcoatlus",
    "volcano": "choose what the Volcano burns",
    "meat": "face the meat-eaters",
    "collect": "collect",
    "exchange": "exchange sets, or stop",
}
_CARD_WIDTH, _CHIP_PITCH, _STACK_PITCH, _KEY_PITCH = 133, 23, 30, 24
_MOST_TOKENS, _MOST_DRAWN = 5, 3


class Look(NamedTuple):
    name: str
    glyph: str
    colour: str
    group: str  # the ruleset's table that lists it
    letter: str = ""


Looks = Mapping[str, Look]


def draw(table: Table, names: Sequence[str], ruleset: Mapping[str, Any]) -> Picture:
    (looks, keys), target = _constants(json.dumps(ruleset)), ruleset["target"][str(len(names))]
    piles = _piles(table, looks, deck(ruleset))
    seats = [_seat(table, seat, names, looks, target) for seat in range(len(names))]
    if table["phase"] == "over":
        status = parts.result(table["winners"], names)
    else:
        status = f"{names[table['to_play']]} to {_TASKS[table['phase']]}"
    return Picture(
        f"Super Tooth: first to {counted(target, 'token')}",
        status,
        (
            (_landscape(table, looks, piles.height), piles),
            *(tuple(seats[start : start + 2]) for start in range(0, len(seats), 2)),
            keys,
        ),
    )


def places_of(action: str, table: Table, ruleset: Mapping[str, Any]) -> list[str]:
    """The cards that a move is about."""
    sources = {"landscape": "landscape", "hand": f"hand {table['to_play']}"}
    match action.split():
        case ["hatch" | "snatch", "draw"]:
            return ["draw"]
        case ["hatch", kind]:
            return [f"discard {printed(kind)}"]
        case ["snatch", distance]:
            return [f"seat {(table['active'] + int(distance)) % len(table['hands'])}"]
        case ["resolve" | "burn" | "collect", kind, *_]:
            return [f"landscape {printed(kind)}"]
        case ["feed", meat, plant, source]:
            return [f"landscape {printed(meat)}", f"{sources[source]} {printed(plant)}"]
        case ["chase", meat, source]:
            chaser = printed(chaser_in(ruleset))
            return [f"landscape {printed(meat)}", f"{sources[source]} {chaser}"]
        case ["exchange", plant, _]:
            return [f"{sources['hand']} {printed(plant)}"]
    return []


@lru_cache(maxsize=8)
def _constants(ruleset_text: str) -> tuple[Looks, tuple[Panel, ...]]:
    """What is the same in every picture under a ruleset."""
    ruleset = json.loads(ruleset_text)
    looks = _looks(ruleset)
    return looks, tuple(_key(group, ruleset, looks) for group in _ROLES)


def _looks(ruleset: Mapping[str, Any]) -> Looks:
    looks = {kind: Look(printed(kind), *look, "events") for kind, look in _EVENTS.items()}
    letters = iter(ascii_uppercase)
    for group, hides in _HIDES.items():
        for number, kind in enumerate(ruleset[group]):
            own = kind in SPECIES and kind != "tyrannosaurus"  # which is the T-Rex's
            glyph = kind if own else _STAND_INS[group][number % len(_STAND_INS[group])]
            colour, letter = hides[number % len(hides)], "" if own else next(letters)
            looks[kind] = Look(printed(kind), glyph, colour, group, letter)
    return looks


def _emblem(canvas: Canvas, look: Look, x: float, y: float, size: int, dark: bool = False) -> None:
    """A card's glyph, with its letter if it has one. A small one is the letter alone."""
    if not look.letter or size > 40:
        colour = scene.mixed(look.colour, scene.WHITE, 0.3) if dark else look.colour
        canvas.glyph(look.glyph, x, y, size, colour)
        x, y = x - size * 0.36, y - size * 0.24
    if look.letter:
        fill, ink = (scene.WHITE, scene.INK) if dark else (scene.shade(look.colour), scene.WHITE)
        canvas.box(x - 9, y - 9, 18, 18, fill, 9)
        canvas.text(x, y, look.letter, 13, ink, anchor="middle", bold=True)


def _landscape(table: Table, looks: Looks, height: int) -> Panel:
    marks = {"hot_sun": "Hot Sun", "erupted": "after a Volcano", "struck": "after an Asteroid"}
    aside = ", ".join(words for key, words in marks.items() if table[key])
    canvas, cards = parts.area("Landscape", HALF, height, aside), table["landscape"]
    sky, ground = ("#fdeec6", "#ecd9a0") if table["hot_sun"] else ("#e6f1f0", "#d3e4bf")
    canvas.box(6, 32, HALF - 12, height - 38, sky, 7)
    for x, size in ((70, 110), (150, 60), (355, 130)):
        canvas.glyph("hills", x, height - 61 - size * 0.3, size, scene.mixed(sky, ground, 0.8))
    canvas.box(6, height - 62, HALF - 12, 56, ground, 7)
    if table["hot_sun"]:
        canvas.glyph("sun", 112, 17, 22, _EVENTS["hot_sun"][1])
    rows = 1 if len(cards) <= 3 else 2
    columns, tall = -(-len(cards) // rows), min((height - 44) // rows - 4, 170)
    pitch = min(_CARD_WIDTH + 5, (HALF - 24 - _CARD_WIDTH) / max(columns - 1, 1))
    left, top = (
        (HALF - _CARD_WIDTH - pitch * (columns - 1)) / 2,
        (height + 30 - rows * (tall + 4)) // 2,
    )
    for place, kind in enumerate(cards):
        row, column = divmod(place, columns)
        _card(canvas, left + column * pitch, top + row * (tall + 4), tall, looks[kind])
    return canvas.panel()


def _card(canvas: Canvas, x: float, y: int, height: int, look: Look) -> None:
    middle, room = x + _CARD_WIDTH / 2, _CARD_WIDTH - 10
    sign, role = _ROLES.get(look.group, ("flag", "event"))
    parts.face(canvas, x, y, _CARD_WIDTH, height, look.colour)
    canvas.glyph(sign, x + 15, y + 15, 14, scene.shade(look.colour))
    canvas.text(x + 26, y + 15, role, 14, scene.MUTED)
    size = min(height - 36, 104)
    _emblem(
        canvas, look, middle, y + height / 2 - 2, size if look.glyph in SPECIES else size * 2 // 3
    )
    lines = lettering.wrapped(look.name, 15, room, 3)
    for row, line in enumerate(lines):
        line_y = y + height - 14 - 15 * (len(lines) - 1 - row)
        canvas.text(middle, line_y, line, 15, anchor="middle", room=room)
    place = f"landscape {look.name}"
    canvas.tip(f"{look.name}, {role}", x, y, _CARD_WIDTH, height, look.name, place)


def _flowed(labels: Sequence[str]) -> Iterator[tuple[int, int, int]]:
    """The left, row and width of each label, set like words in a paragraph."""
    x, row = 8, 0
    for label in labels:
        width = min(round(lettering.width_of(label, 14)) + 10, HALF - 16)
        if x + width > HALF - 8:
            x, row = 8, row + 1
        yield x, row, width
        x += width + 3


def _piles(table: Table, looks: Looks, counts: Mapping[str, int]) -> Panel:
    """Each pile has room for every kind that it could hold, so the size never changes."""
    widest = {kind: f"{'0' * len(str(n))} {looks[kind].name}" for kind, n in counts.items() if n}
    dinosaurs = [kind for kind in widest if looks[kind].group != "events"]
    rows = [
        1 + max((row for _, row, _ in _flowed([widest[kind] for kind in sorted(some)])), default=0)
        for some in (widest, dinosaurs)
    ]
    canvas = Canvas(HALF, max(16 + _CHIP_PITCH * (4 + sum(rows)), 240))
    canvas.box(0, 0, HALF, canvas.height, scene.PAPER, 10, scene.LINE)
    tops = 6, 8 + 2 * _CHIP_PITCH, 10 + (3 + rows[0]) * _CHIP_PITCH
    titles = {"draw": "Draw pile", "discard": "Discards", "banished": "Banished"}
    for (pile, title), top in zip(titles.items(), tops, strict=True):
        size = counted(len(table[pile]), "card")
        kinds: Counter[str] = Counter(filter(None, table[pile]))
        chips = [(looks[kind], f"{n} {looks[kind].name}") for kind, n in kinds.items()]
        if pile == "draw" and table[pile]:
            size += ", top first" if chips else ", face down"
            chips = [(looks[k], looks[k].name) for k in table[pile][:_MOST_DRAWN] if k]
        canvas.text(12, top + 12, title, 15, scene.FOREST, bold=True)
        canvas.text(HALF - 12, top + 12, size, 14, scene.MUTED, anchor="end")
        places = _flowed([label for _, label in chips])
        for (look, label), (x, row, width) in zip(chips, places, strict=True):
            if pile != "draw" or not row:
                y = top + _CHIP_PITCH * (1 + row)
                parts.face(canvas, x, y, width, _CHIP_PITCH - 2, look.colour)
                canvas.text(x + 5, y + 10, label, 14, room=width - 9)
                area = x, y, width, _CHIP_PITCH - 2
                canvas.tip(f"{title}: {label}", *area, look.name, f"{pile} {look.name}")
    canvas.tip(titles["draw"], 6, 6, HALF - 12, _CHIP_PITCH - 1, place="draw")
    return canvas.panel(aside=True)


def _seat(table: Table, seat: int, names: Sequence[str], looks: Looks, target: int) -> Panel:
    acting, won = seat == table["to_play"], seat in table["winners"]
    plants = sum(look.group == "plant_eaters" for look in looks.values())
    height = 42 + _STACK_PITCH * (plants // 2 + 1)  # two stacks a row, and one is of unknown cards
    canvas = parts.seat(seat, names, HALF, height, acting=acting, won=won, spare=215)
    hand, tokens = table["hands"][seat], table["tokens"][seat]
    ink, coins = scene.WHITE if acting or won else scene.INK, min(target, _MOST_TOKENS)
    for place in range(coins if target == coins else 0):
        x = HALF - 18 - 21 * (coins - 1 - place)
        if place < tokens:
            canvas.glyph("token", x, 17, 20, scene.GOLD)
        else:
            canvas.box(x - 3, 14, 6, 6, scene.MOSS, 3)
    right = HALF - 12 - 21 * coins * (target == coins)
    canvas.text(right, 17, f"{tokens} of {counted(target, 'token')}", 14, ink, anchor="end")

    hidden = None in hand
    known = table["remembered"]["hands"][seat] if hidden else hand
    stacks: list[tuple[Look | None, int]] = [(looks[k], n) for k, n in Counter(known).items()]
    if len(known) < len(hand):
        stacks.append((None, len(hand) - len(known)))
    if not stacks:
        canvas.text(HALF / 2, 16 + height / 2, "empty hand", 14, scene.MUTED, anchor="middle")
    for place, (look, count) in enumerate(stacks):
        x, y = 8 + place % 2 * 211, 37 + place // 2 * _STACK_PITCH
        _stack(canvas, x, y, look, count, seat, hidden)
    return canvas.panel()


def _stack(
    canvas: Canvas, x: int, y: int, look: Look | None, count: int, seat: int, hidden: bool
) -> None:
    """All of a hand's cards of one kind. In a hidden hand, those that were seen going in."""
    area, ink = (x, y, 208, _STACK_PITCH - 3), scene.WHITE if hidden else scene.INK
    if look is None or hidden:
        parts.back(canvas, *area)
    else:
        parts.face(canvas, *area, look.colour)
    if look is None:
        canvas.glyph("footprint", x + 19, y + 13, 16, scene.MOSS)
    else:
        _emblem(canvas, look, x + 19, y + 13, 30, dark=hidden)
    words, seen = f"{count} {look.name if look else 'unknown'}", bool(hidden and look)
    canvas.text(x + 38, y + 13, words, 15, ink, room=132 if seen else 165)
    canvas.text(x + 204, y + 13, "seen" * seen, 13, ink, anchor="end")
    name, where = look.name if look else "", "Face down" if hidden else "In hand"
    canvas.tip(f"{where}: {words}", *area, name, f"hand {seat} {name}")


def _key(group: str, ruleset: Mapping[str, Any], looks: Looks) -> Panel:
    """Each species in full, with what it is worth or what it eats."""
    plants = ruleset["plant_eaters"]
    if group == "plant_eaters":
        heading = "Plant-eaters", "so many cards for so many tokens"
        rates = {kind: exchange_rates(ruleset, kind).items() for kind in plants}
        lines = [(k, ", ".join(f"{n} for {paid}" for n, paid in rates[k])) for k in plants]
    else:
        heading = "Meat-eaters", "what each eats"
        lines = [
            (kind, listed([looks[plant].name for plant in entry["eats"]], "nothing"))
            for kind, entry in ruleset[group].items()
        ]
        lines += [(kind, "chases any of them off") for kind in plants if "chases" in plants[kind]]
    rows = max(len(plants), len(ruleset["meat_eaters"]) + 1)
    canvas = parts.area(heading[0], HALF, 36 + _KEY_PITCH * rows, heading[1])
    for row, (kind, words) in enumerate(lines):
        look, y = looks[kind], 43 + _KEY_PITCH * row
        _emblem(canvas, look, 26, y, 30)
        used = min(round(lettering.width_of(words, 14)) + 2, 235)
        canvas.text(HALF - 12, y, words, 14, scene.MUTED, anchor="end", room=used)
        canvas.text(48, y, look.name, 14, room=HALF - 68 - used)
        canvas.tip(f"{look.name}: {words}", 8, y - 12, HALF - 16, _KEY_PITCH, look.name)
    return canvas.panel(aside=True)
