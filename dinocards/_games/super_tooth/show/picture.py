"""Super Tooth as a picture. It gets only what one observer sees, so it cannot leak."""

from collections import Counter
from collections.abc import Mapping, Sequence
from string import ascii_uppercase
from typing import Any, NamedTuple

from dinocards._drawing import lettering, parts, scene
from dinocards._drawing.dinosaurs import SPECIES
from dinocards._drawing.scene import HALF, Canvas, Panel, Picture
from dinocards._games.super_tooth.ruleset import exchange_rates
from dinocards._kit.rulebook import Table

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
_CHIP_WIDTH, _CHIP_PITCH, _CHIPS_IN_A_ROW = 52, 29, 6
_SEAT_HEIGHT, _MOST_STACKS, _MOST_TOKENS, _KEY_PITCH = 128, 6, 5, 24


class Look(NamedTuple):
    name: str
    glyph: str
    colour: str
    group: str  # the ruleset's table that lists it
    letter: str = ""


Looks = Mapping[str, Look]


def draw(table: Table, names: Sequence[str], ruleset: Mapping[str, Any]) -> Picture:
    looks, target = _looks(ruleset), ruleset["target"][str(len(names))]
    piles = _piles(table, looks)
    seats = [_seat(table, seat, names[seat], looks, target) for seat in range(len(names))]
    if table["phase"] == "over":
        status = parts.result(table["winners"], names)
    else:
        status = f"{names[table['to_play']]} to {_TASKS[table['phase']]}"
    return Picture(
        f"Super Tooth: first to {parts.counted(target, 'token')}",
        status,
        (
            (_landscape(table, looks, piles.height), piles),
            *(tuple(seats[start : start + 2]) for start in range(0, len(seats), 2)),
            tuple(_key(group, ruleset, looks) for group in _ROLES),
        ),
    )


def _looks(ruleset: Mapping[str, Any]) -> Looks:
    looks = {
        kind: Look("T-Rex" if kind == "t_rex" else lettering.spoken(kind), *look, "events")
        for kind, look in _EVENTS.items()
    }
    letters = iter(ascii_uppercase)
    for group, hides in _HIDES.items():
        for number, kind in enumerate(ruleset[group]):
            own = kind in SPECIES and kind != "tyrannosaurus"  # which is the T-Rex's
            glyph = kind if own else _STAND_INS[group][number % len(_STAND_INS[group])]
            colour, letter = hides[number % len(hides)], "" if own else next(letters)
            looks[kind] = Look(lettering.spoken(kind), glyph, colour, group, letter)
    return looks


def _emblem(canvas: Canvas, look: Look, x: float, y: float, size: int, dark: bool = False) -> None:
    """A card's glyph, with its letter if it has one. A small one is the letter alone."""
    if not look.letter or size > 40:
        colour = scene.mixed(look.colour, scene.WHITE, 0.45) if dark else look.colour
        canvas.glyph(look.glyph, x, y, size, colour)
        x, y = x - size * 0.36, y - size * 0.24
    if look.letter:
        fill, ink = (scene.WHITE, scene.INK) if dark else (scene.shade(look.colour), scene.WHITE)
        canvas.box(x - 9, y - 9, 18, 18, fill, 9)
        canvas.text(x, y, look.letter, 12, ink, anchor="middle", bold=True)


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
    pitch = min(104, (HALF - 120) / max(len(cards) - 1, 1))
    left, y = (HALF - 99 - pitch * (len(cards) - 1)) / 2, (height - 118) // 2
    for place, kind in enumerate(cards):
        _card(canvas, left + place * pitch, y, looks[kind])
    return canvas.panel()


def _card(canvas: Canvas, x: float, y: int, look: Look) -> None:
    middle = x + 49
    sign, role = _ROLES.get(look.group, ("flag", "event"))
    parts.face(canvas, x, y, 99, 144, look.colour)
    canvas.glyph(sign, x + 15, y + 15, 14, scene.shade(look.colour))
    canvas.text(x + 26, y + 15, role, 12, scene.MUTED, room=68)
    _emblem(canvas, look, middle, y + 64, 82 if look.glyph in SPECIES else 62)
    fits = lettering.width_of(look.name, 11) <= 91
    lines = (look.name,) if fits else lettering.wrapped(look.name, 11, 91, 3)
    for row, line in enumerate(lines):
        line_y = y + 120 + 12 * (row - (len(lines) - 1) / 2)
        canvas.text(middle, line_y, line, 13 if fits else 11, anchor="middle", room=91)
    canvas.tip(f"{look.name}, {role}", x, y, 99, 144)


def _chip(canvas: Canvas, x: float, y: float, look: Look, count: int | None) -> None:
    parts.face(canvas, x, y, _CHIP_WIDTH, 26, look.colour)
    size = 30 if look.glyph in SPECIES else 21
    _emblem(canvas, look, x + (26 if count is None else 18), y + 13, size)
    if look.group == "meat_eaters" and not look.letter:  # this small, they look alike
        canvas.text(x + 3, y + 7, look.name[0], 10, bold=True)
    if count is not None:
        canvas.text(x + 42, y + 13, str(count), 14, anchor="middle", bold=True, room=17)
    canvas.tip(look.name if count is None else f"{look.name} x{count}", x, y, _CHIP_WIDTH, 26)


def _piles(table: Table, looks: Looks) -> Panel:
    """Each pile has room for every kind that it could hold, so the size never changes."""
    discard_rows = max(3, -(-len(looks) // _CHIPS_IN_A_ROW))
    banished_rows = max(2, -(-(len(looks) - len(_EVENTS)) // _CHIPS_IN_A_ROW))
    canvas = Canvas(HALF, 31 + _CHIP_PITCH * (1 + discard_rows + banished_rows))
    canvas.box(0, 0, HALF, canvas.height, scene.PAPER, 10, scene.LINE)
    tops = {"draw": 9, "discard": 17 + _CHIP_PITCH}
    tops["banished"] = tops["discard"] + 8 + _CHIP_PITCH * discard_rows
    for pile, top in tops.items():
        title = {"draw": "Draw", "discard": "Discards", "banished": "Banished"}[pile]
        canvas.text(12, top + 13, title, 15, scene.FOREST, bold=True, room=76)
        if pile == "draw":
            canvas.text(86, top + 13, str(len(table[pile])), 14, scene.MUTED, anchor="end")
            continue
        canvas.box(10, top - 6, HALF - 20, 1, scene.LINE, 0)
        canvas.text(12, top + 33, parts.counted(len(table[pile]), "card"), 14, scene.MUTED)
        counts: Counter[str] = Counter(table[pile])
        for place, (kind, count) in enumerate(counts.items()):
            row, column = divmod(place, _CHIPS_IN_A_ROW)
            _chip(canvas, 98 + 55 * column, top + _CHIP_PITCH * row, looks[kind], count)
    for column, kind in enumerate(table["draw"][: _CHIPS_IN_A_ROW - 1]):
        x = 98 + 55 * column
        if kind is None:
            parts.back(canvas, x, 9, _CHIP_WIDTH, 26)
            canvas.glyph("footprint", x + 26, 22, 16, scene.MOSS)
        else:
            _chip(canvas, x, 9, looks[kind], None)
    if any(table["draw"]):
        canvas.text(HALF - 9, 22, "top first", 13, scene.MUTED, anchor="end", room=53)
    return canvas.panel()


def _seat(table: Table, seat: int, name: str, looks: Looks, target: int) -> Panel:
    acting, won = seat == table["to_play"], seat in table["winners"]
    canvas = parts.seat(seat, name, HALF, _SEAT_HEIGHT, acting=acting, won=won, spare=200)
    hand, tokens = table["hands"][seat], table["tokens"][seat]
    ink = scene.WHITE if acting else scene.INK
    hidden = None in hand
    canvas.text(HALF - 196, 17, parts.counted(len(hand), "card"), 14, ink)
    if target <= _MOST_TOKENS:
        for place in range(target):
            x = HALF - 20 - 23 * (target - 1 - place)
            if place < tokens:
                canvas.glyph("token", x, 17, 22, scene.GOLD)
            else:
                fill = scene.FOREST if acting else scene.PAPER
                canvas.box(x - 9, 8, 18, 18, fill, 9, scene.MOSS if acting else scene.LINE, 2)
    else:
        canvas.glyph("token", HALF - 20, 17, 22, scene.GOLD)
        canvas.text(HALF - 36, 17, f"{tokens} of {target}", 14, ink, anchor="end", bold=True)
    canvas.tip(f"Tokens: {tokens} of {target}", HALF - 125, 4, 120, 26)

    known = table["remembered"]["hands"][seat] if hidden else hand
    stacks: list[tuple[Look | None, int]] = [(looks[k], n) for k, n in Counter(known).items()]
    if len(known) < len(hand):
        stacks.append((None, len(hand) - len(known)))
    if not stacks:
        canvas.text(HALF / 2, 78, "empty hand", 14, scene.MUTED, anchor="middle")
    for place, (look, count) in enumerate(stacks):
        if len(stacks) > _MOST_STACKS:
            x, y = 10 + place % 6 * 70, 37 + place // 6 * 29
            _stack(canvas, (x, y, 66, 26), look, count, hidden)
        else:
            pitch = min(100, (HALF - 16) // len(stacks))
            _stack(canvas, (10 + place * pitch, 39, pitch - 4, 80), look, count, hidden)
    return canvas.panel()


def _stack(
    canvas: Canvas, area: tuple[int, int, int, int], look: Look | None, count: int, hidden: bool
) -> None:
    """All of a hand's cards of one kind. In a hidden hand, those that were seen going in."""
    x, y, width, height = area
    ink, large = scene.WHITE if hidden else scene.INK, height > 40
    if look is None or hidden:
        parts.back(canvas, *area)
    else:
        parts.face(canvas, *area, look.colour)
    spot_x, spot_y = (x + width / 2, y + 39) if large else (x + 19, y + 13)
    if look is None:
        canvas.glyph("footprint", spot_x, spot_y, 30 if large else 16, scene.MOSS)
    else:
        _emblem(canvas, look, spot_x, spot_y, 54 if large else 30, dark=hidden)
    name = look.name if look else "unknown"
    if large:
        canvas.text(x + width / 2, y + 68, name, 12, ink, anchor="middle", room=width - 8)
        canvas.text(x + 7, y + 13, str(count), 17, ink, bold=True)
        if hidden and look:
            canvas.text(x + width - 7, y + 12, "seen", 11, ink, anchor="end")
    else:
        canvas.text(x + width - 6, y + 13, str(count), 14, ink, anchor="end", bold=True)
    canvas.tip(f"{'Face down' if hidden else 'In hand'}: {name} x{count}", *area)


def _key(group: str, ruleset: Mapping[str, Any], looks: Looks) -> Panel:
    """Each species in full, with what it is worth or what it eats."""
    plants = group == "plant_eaters"
    rows = max(len(ruleset[each]) for each in _ROLES)
    heading = ("Plant-eaters", "cards = tokens") if plants else ("Meat-eaters", "what each eats")
    canvas = parts.area(heading[0], HALF, 36 + _KEY_PITCH * rows, heading[1])
    for row, (kind, entry) in enumerate(ruleset[group].items()):
        look, y = looks[kind], 43 + _KEY_PITCH * row
        _emblem(canvas, look, 26, y, 30)
        if plants:
            rates = [f"{size}={tokens}" for size, tokens in exchange_rates(ruleset, kind).items()]
            words = ", ".join(["chases"] * ("chases" in entry) + rates)
            used = min(round(lettering.width_of(words, 13)) + 2, 150)
            canvas.text(HALF - 12, y, words, 13, scene.MUTED, anchor="end", room=used)
        else:
            used = _diet(canvas, y, [looks[plant] for plant in entry["eats"]])
        canvas.text(48, y, look.name, 14, room=HALF - 68 - used)
        canvas.tip(look.name, 8, y - 12, HALF - 16, _KEY_PITCH)
    return canvas.panel()


def _diet(canvas: Canvas, y: int, diet: Sequence[Look]) -> int:
    """Returns the width that it took."""
    most = 4
    for place, look in enumerate(reversed(diet[:most])):
        _emblem(canvas, look, HALF - 26 - 30 * (place + (len(diet) > most)), y, 28)
    if len(diet) > most:
        canvas.text(HALF - 12, y, f"+{len(diet) - most}", 13, scene.MUTED, anchor="end")
    return 30 * min(len(diet), most + 1)
