"""Very Bad Lands as a picture. It gets only what one observer sees, so it cannot leak."""

from collections.abc import Mapping, Sequence
from functools import lru_cache

from dinocards._drawing import parts, scene
from dinocards._drawing.dinosaurs import figure_of
from dinocards._drawing.scene import HALF, Canvas, Panel, Picture
from dinocards._games.very_bad_lands.cards import DISASTERS
from dinocards._games.very_bad_lands.powers import Entry
from dinocards._games.very_bad_lands.show.rules_text import disaster
from dinocards._kit.rulebook import Event, Table
from dinocards._util.words import counted, listed, spoken

_MIDDLE_HEIGHT, _SEAT_HEIGHT, _WIDEST_SEAT, _SEATS_IN_A_ROW = 144, 232, 212, 5
_CARD_WIDTH, _CARD_HEIGHT = 80, 98
_MOST_HEARTS = 4
_SHORT_TEXT = 90  # characters
_LOOKS = {
    1: ("meteor", "#d9572b"),
    3: ("snowflake", "#3592b8"),
    4: ("sun", "#dd9410"),
    5: ("waves", "#2f6fc0"),
    6: ("mudslide", "#96683c"),
    7: ("hurricane", "#2c8f83"),
    8: ("earthquake", "#a8556e"),
    11: ("moon", "#5a4fa8"),
}
_PLAIN = ("badlands", "#8d8672")
_HIDES = ("#5f9e4a", "#2c9a8d", "#d9772e", "#7f9433", "#b9794a", "#c75b8c", "#8a6cc0", "#3f86c6")
_TASKS = {"draft": "pick a Dinosaur", "swap": "play", "lament": "accept or take back the swap"}
_MOVES = {
    "keep": "Kept the card",
    "show": "Showed the card",
    "bury": "Buried a River card",
    "swap river": "Took a River card",
    "swap left": "Swapped to the left",
    "swap deck": "Took the deck's card",
    "steal": "Stole a card",
    "take back": "Took a swap back",
}
_HINTS = {"high": "6 or more", "low": "5 or less"}
_SHIELDS = {"earthquake": "Earthquake", "glaciation": "Glaciation"}
_LOSSES = {"lowest": "lowest", "hurricane": "Hurricane", "venom": "venom"}
_EFFECTS = {
    "night": (11, "the Meteorite counts 12"),
    "earthquake": (8, "protects values 5, 6 and 7"),
    "glaciation": (3, "protects the lowest value"),
    "hurricane": (7, "the two lowest values lose"),
}

Powers = Mapping[str, Entry]
Mark = tuple[str, str, str]  # a glyph, words and their colour


def draw(table: Table, names: Sequence[str], powers: Powers, texts: Mapping[str, str]) -> Picture:
    if table["phase"] == "draft":
        title, offers = "the draft", table["offers"][table["to_play"]]
        middle = tuple(_offer(name, powers, texts) for name in offers)
    else:
        remembered = table.get("remembered", table)["deck"]
        title = f"round {table['round'] + 1}"
        middle = _river(*table["river"]), _deck(tuple(table["deck"]), tuple(remembered))
    if table["phase"] == "over":
        status = parts.result(table["winners"], names)
    else:
        status = f"{names[table['to_play']]} to {_TASKS[table['phase']]}"
    seats = [_seat(table, seat, names, powers) for seat in range(len(names))]
    return Picture(f"Very Bad Lands: {title}", status, (middle, *_in_rows(seats)))


def reveal(event: Event, before: Table, names: Sequence[str], powers: Powers) -> Picture:
    """The Reveal, which is played in the same step as the next deal."""
    losers = [name for name, lost in zip(names, event["lost"], strict=True) if lost]
    seats = [_revealed_seat(event, before, seat, names, powers) for seat in range(len(names))]
    return Picture(
        "Very Bad Lands: the Reveal",
        f"{listed(losers)} {'lose' if len(losers) > 1 else 'loses'} a life",
        ((_river(*event["river"]), _effects(event["effects"])), *_in_rows(seats)),
    )


def place_of(action: str, table: Table) -> str:
    """The card that a move is about."""
    distance = 0
    match action.split():
        case ["pick", dinosaur]:
            return f"offer {dinosaur}"
        case ["swap", "river", value] | ["bury", value]:
            return f"river {value}"
        case ["swap", "deck"]:
            return "deck 0"
        case ["swap", "left"]:
            distance = 1
        case ["steal", seats]:
            distance = int(seats)
    return f"card {(table['to_play'] + distance) % len(table['cards'])}"


def _columns(players: int) -> int:
    return players if players <= _SEATS_IN_A_ROW else -(-players // 2)


def _in_rows(seats: list[Panel]) -> list[tuple[Panel, ...]]:
    columns = _columns(len(seats))
    return [tuple(seats[start : start + columns]) for start in range(0, len(seats), columns)]


def _hide(dinosaur: str, powers: Powers) -> str:
    return _HIDES[list(powers).index(dinosaur) % len(_HIDES)]


def _card(canvas: Canvas, x: float, y: float, value: int, place: str) -> None:
    glyph, colour = _LOOKS.get(value, _PLAIN)
    middle = x + _CARD_WIDTH / 2
    parts.face(canvas, x, y, _CARD_WIDTH, _CARD_HEIGHT, colour)
    canvas.text(x + 7, y + 17, str(value), 22, bold=True)
    canvas.glyph(glyph, middle, y + 53, 44, colour)
    canvas.text(middle, y + 85, DISASTERS.get(value, ""), 14, anchor="middle", room=75)
    name = disaster(value)
    canvas.tip(f"Card: {name}", x, y, _CARD_WIDTH, _CARD_HEIGHT, name, place)


def _hidden_card(
    canvas: Canvas, x: int, y: int, remembered: int | None, hint: str | None, place: str
) -> None:
    middle = x + _CARD_WIDTH / 2
    parts.back(canvas, x, y, _CARD_WIDTH, _CARD_HEIGHT)
    if remembered:
        words, known = "seen", f", seen to be {disaster(remembered)}"
        canvas.text(middle, y + 43, str(remembered), 30, scene.WHITE, anchor="middle", bold=True)
    else:
        words, known = (_HINTS[hint], f", {_HINTS[hint]}") if hint else ("", "")
        canvas.glyph("footprint", middle, y + (42 if hint else 49), 36, scene.MOSS)
    canvas.text(middle, y + 78, words, 14, scene.WHITE, anchor="middle", room=70)
    name = disaster(remembered) if remembered else ""
    canvas.tip(f"Card: face down{known}", x, y, _CARD_WIDTH, _CARD_HEIGHT, name, place)


@lru_cache(maxsize=64)
def _river(*values: int) -> Panel:
    canvas = parts.area("River", HALF, _MIDDLE_HEIGHT, "" if values else "empty")
    canvas.box(1, 58, HALF - 2, 52, "#dcecf3", 0)
    for x, y in ((34, 74), (96, 96), (170, 76), (262, 94), (338, 74), (400, 94)):
        canvas.box(x - 16, y, 32, 3, "#b9d7e6", 1)
    pitch = min(_CARD_WIDTH + 8, (HALF - 24 - _CARD_WIDTH) / max(len(values) - 1, 1))
    left = (HALF - _CARD_WIDTH - pitch * (len(values) - 1)) / 2
    for place, value in enumerate(values):
        _card(canvas, left + place * pitch, 35, value, f"river {value}")
    return canvas.panel()


@lru_cache(maxsize=64)
def _deck(values: tuple[int | None, ...], remembered: tuple[int | None, ...]) -> Panel:
    aside = f"{counted(len(values), 'card')}, top first" if values else "empty"
    canvas = parts.area("Deck", HALF, _MIDDLE_HEIGHT, aside)
    top = 35 if len(values) > 11 else 60
    for place, (value, seen) in enumerate(zip(values, remembered, strict=True)):
        x, y = 11 + place % 11 * 38, top + place // 11 * 51
        if value:
            glyph, colour = _LOOKS.get(value, _PLAIN)
            parts.face(canvas, x, y, 34, 47, colour)
            canvas.text(x + 17, y + 13, str(value), 16, anchor="middle", bold=True)
            canvas.glyph(glyph, x + 17, y + 33, 20, colour)
        elif seen:
            parts.back(canvas, x, y, 34, 47)
            canvas.text(x + 17, y + 18, str(seen), 16, scene.WHITE, anchor="middle", bold=True)
            canvas.text(x + 17, y + 35, "seen", 13, scene.WHITE, anchor="middle")
        else:
            parts.back(canvas, x, y, 34, 47)
            canvas.glyph("footprint", x + 17, y + 23, 20, scene.MOSS)
        name = disaster(value or seen) if value or seen else ""
        canvas.tip(f"In the deck: {name or 'face down'}", x, y, 34, 47, name, f"deck {place}")
    return canvas.panel(aside=True)


def _offer(dinosaur: str | None, powers: Powers, texts: Mapping[str, str]) -> Panel:
    canvas = parts.area("On offer", HALF, _MIDDLE_HEIGHT)
    if dinosaur is None:
        parts.back(canvas, 14, 35, 124, 98)
        canvas.glyph("footprint", 76, 84, 44, scene.MOSS)
        canvas.text(154, 84, "Only this player sees it.", 15, scene.MUTED)
    else:
        parts.face(canvas, 14, 35, 124, 98, _hide(dinosaur, powers))
        canvas.glyph(figure_of(dinosaur), 76, 84, 104, _hide(dinosaur, powers))
        canvas.text(154, 50, spoken(dinosaur), 18, bold=True, room=HALF - 166)
        if len(text := texts[spoken(dinosaur)]) <= _SHORT_TEXT:
            canvas.paragraph(154, 78, text, 15, HALF - 166, 3)
        else:  # several powers, which may be cut short even so
            canvas.paragraph(154, 70, text, 13, HALF - 166, 4)
            canvas.tip(text, 154, 62, HALF - 166, 76, spoken(dinosaur))
        name = spoken(dinosaur)
        canvas.tip(f"On offer: {name}", 14, 35, 124, 98, name, f"offer {dinosaur}")
    return canvas.panel()


def _effects(effects: Sequence[str]) -> Panel:
    canvas = parts.area("In play at the Reveal", HALF, _MIDDLE_HEIGHT)
    if not effects:
        canvas.text(12, 48, "No card's effect: the lowest unprotected value loses.", 15, room=410)
    for row, effect in enumerate(effects):
        value, words = _EFFECTS[effect]
        y = 46 + 26 * row
        canvas.glyph(_LOOKS[value][0], 25, y, 24, _LOOKS[value][1])
        canvas.text(46, y, DISASTERS[value], 15, bold=True)
        canvas.text(146, y, words, 15)
    return canvas.panel()


def _player(
    table: Table, seat: int, names: Sequence[str], powers: Powers, lives: int, acting: bool
) -> Canvas:
    """A seat's panel with its name, Dinosaur and lives."""
    columns = _columns(len(names))
    width = min(_WIDEST_SEAT, (scene.WIDTH + scene.GAP) // columns - scene.GAP)
    won = seat in table["winners"]
    canvas = parts.seat(seat, names, width, _SEAT_HEIGHT, acting=acting, won=won)
    middle, dinosaur = (width + 88) / 2, table["dinosaurs"][seat]
    if dinosaur:
        canvas.glyph(figure_of(dinosaur), middle, 74, min(width - 100, 88), _hide(dinosaur, powers))
        canvas.text(10, 150, spoken(dinosaur), 14, bold=True, room=width - 20)
        name = spoken(dinosaur)
        canvas.tip(f"Dinosaur: {name}", 92, 39, width - 98, 72, name)
    else:
        canvas.glyph("egg", middle, 74, 46, scene.LINE)
        canvas.text(10, 150, "" if table["offers"] else "No Dinosaur", 14, scene.MUTED)
    if 0 < lives <= _MOST_HEARTS:
        for heart in range(lives):
            canvas.glyph("heart", middle + 18 * (heart - (lives - 1) / 2), 123, 18, scene.RED)
    else:
        canvas.glyph("heart" if lives else "broken_heart", middle - 16, 123, 18, scene.RED)
        canvas.text(middle - 3, 123, str(lives or "out"), 16, bold=True)
    canvas.tip(f"Lives: {lives}", 92, 112, width - 98, 22)
    return canvas


def _seat(table: Table, seat: int, names: Sequence[str], powers: Powers) -> Panel:
    canvas = _player(table, seat, names, powers, table["lives"][seat], seat == table["to_play"])
    room, value = canvas.width - 20, table["cards"][seat]
    if table["phase"] == "draft":
        _offers_held(canvas, table["offers"][seat], powers)
        return canvas.panel()
    if value is None:
        remembered = table["remembered"]["cards"][seat]
        _hidden_card(canvas, 10, 39, remembered, table["hints"][seat], f"card {seat}")
    else:
        _card(canvas, 10, 39, value, f"card {seat}")
    if table["shown"][seat]:
        _bonus(canvas, f"shown {powers[table['dinosaurs'][seat]]['show_bonus']:+}")
    facts = ["goes first"] * (seat == table["first_player"])
    facts += ["knocked"] * bool(table["knocks"] and table["knocks"][seat])
    facts += ["robbed"] * table["robbed"][seat]
    words = ", ".join(facts).replace("goes first,", "first,").capitalize()
    canvas.text(10, 170, _MOVES.get(table["moves"][seat], ""), 14, room=room)
    canvas.text(10, 189, words, 14, scene.MUTED, room=room)
    if last := table["last_reveal"]:
        canvas.box(10, 202, room, 1, scene.LINE, 0)
        words = f"Last Reveal: {last['values'][seat]}"
        if last["lost"][seat]:
            _mark(canvas, 216, ("broken_heart", f"{words}, lost", scene.RED))
        elif last["protected"][seat]:
            _mark(canvas, 216, ("shield", f"{words}, safe", scene.BLUE))
        else:
            canvas.text(10, 216, words, 14, scene.MUTED, room=room)
    return canvas.panel()


def _offers_held(canvas: Canvas, offers: Sequence[str | None], powers: Powers) -> None:
    for place, dinosaur in enumerate(offers):
        y = 39 + 51 * place
        if dinosaur is None:
            parts.back(canvas, 10, y, _CARD_WIDTH, 47)
            canvas.glyph("footprint", 50, y + 23, 24, scene.MOSS)
        else:
            parts.face(canvas, 10, y, _CARD_WIDTH, 47, _hide(dinosaur, powers))
            canvas.glyph(figure_of(dinosaur), 50, y + 23, 54, _hide(dinosaur, powers))
            words = spoken(dinosaur)
            canvas.text(10, 176 + 20 * place, words, 14, scene.MUTED, room=canvas.width - 20)
            canvas.tip(f"On offer: {words}", 10, y, _CARD_WIDTH, 47, words)


def _revealed_seat(
    reveal: Event, before: Table, seat: int, names: Sequence[str], powers: Powers
) -> Panel:
    canvas = _player(before, seat, names, powers, reveal["lives"][seat], acting=False)
    printed, value = reveal["cards"][seat], reveal["values"][seat]
    _card(canvas, 10, 39, printed, f"card {seat}")
    if value != printed:
        _bonus(canvas, f"worth {value}")
    marks: list[Mark] = []
    if shield := reveal["protected_by"][seat]:
        marks.append(("shield", f"Protected: {_SHIELDS.get(shield, 'deep River')}", scene.BLUE))
    if cause := reveal["lost_to"][seat]:
        marks.append(("broken_heart", f"Loses a life: {_LOSSES[cause]}", scene.RED))
    if reveal["gained"][seat]:
        marks.append(("heart", "Gains a life", scene.GREEN))
    if not marks:
        canvas.text(10, 195, "Unharmed", 14, scene.MUTED)
        return canvas.panel()
    tint = scene.mixed(marks[-1][2], scene.WHITE, 0.86)
    canvas.box(5, 162, canvas.width - 10, 65, tint, 7, marks[-1][2])
    for row, mark in enumerate(marks):
        _mark(canvas, 195 + 21 * (row - (len(marks) - 1) / 2), mark)
    return canvas.panel()


def _bonus(canvas: Canvas, words: str) -> None:
    """A band across a seat's card."""
    canvas.box(6, 94, _CARD_WIDTH + 8, 20, scene.FOREST, 10)
    canvas.text(10 + _CARD_WIDTH / 2, 104, words, 14, scene.WHITE, anchor="middle", room=80)


def _mark(canvas: Canvas, y: float, mark: Mark) -> None:
    glyph, words, colour = mark
    canvas.glyph(glyph, 18, y, 16, colour)
    canvas.text(28, y, words, 14, colour, room=canvas.width - 34)
