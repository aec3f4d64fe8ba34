"""What a picture is made of: rows of panels, each a list of shapes in its own coordinates."""

from collections.abc import Iterator
from functools import lru_cache
from typing import Literal, NamedTuple

from dinocards._drawing import lettering

WIDTH = 880  # of a row of panels
GAP = 10
HALF = (WIDTH - GAP) // 2
MARGIN = 8
HEADER_HEIGHT = 44
CAPTION_LINES = 3
SMALLEST_TEXT = 13  # a phone shows a panel at nine tenths of its size

WHITE, PAPER, SAND, LINE = "#ffffff", "#fffdf8", "#efe6d5", "#d9ccb4"
INK, MUTED, FOREST, MOSS = "#27251f", "#6b6353", "#21453d", "#4d7a6c"
GOLD, RED, BLUE, GREEN, PLUM = "#f0b43c", "#bf3a2b", "#2a6aa5", "#3d7d3a", "#5b3a78"

Anchor = Literal["start", "middle", "end"]


class Box(NamedTuple):
    x: int
    y: int
    width: int
    height: int
    fill: str
    radius: int


class Text(NamedTuple):
    x: int
    y: int  # of the middle of a capital
    text: str
    size: float
    fill: str
    anchor: Anchor
    bold: bool
    tight: bool  # a wider font than the one measured would overflow


class Glyph(NamedTuple):
    name: str
    x: int  # of the centre
    y: int
    size: int
    fill: str


class Tip(NamedTuple):
    """Words for an area, for a pointer or a screen reader."""

    text: str
    x: int
    y: int
    width: int
    height: int
    card: str = ""  # the printed name of the card that lies there
    place: str = ""  # as `Rulebook.places` calls it


Shape = Box | Text | Glyph | Tip


class Panel(NamedTuple):
    width: int
    height: int
    shapes: tuple[Shape, ...]
    seat: int | None = None  # whose it is
    aside: bool = False  # on a narrow screen, it follows the seats


class Picture(NamedTuple):
    title: str
    status: str
    rows: tuple[tuple[Panel, ...], ...]


@lru_cache(maxsize=512)
def mixed(colour: str, other: str, share: float) -> str:
    """`colour` with a share of `other` in it."""
    pairs = zip(bytes.fromhex(colour[1:]), bytes.fromhex(other[1:]), strict=True)
    return "#" + bytes(round(a + (b - a) * share) for a, b in pairs).hex()


def shade(colour: str) -> str:
    """The second tone of a glyph."""
    return mixed(colour, "#1b1410", 0.36)


class Canvas:
    """Collects the shapes of one panel."""

    def __init__(self, width: int, height: int, seat: int | None = None) -> None:
        self.width, self.height, self._seat = width, height, seat
        self._shapes: list[Shape] = []

    def panel(self, *, aside: bool = False) -> Panel:
        return Panel(self.width, self.height, tuple(self._shapes), self._seat, aside)

    def box(
        self,
        x: float,
        y: float,
        width: int,
        height: int,
        fill: str,
        radius: int = 6,
        edge: str | None = None,
        thickness: int = 1,
    ) -> None:
        if edge:
            self.box(x, y, width, height, edge, radius)
            x, y, radius = round(x) + thickness, round(y) + thickness, max(radius - thickness, 0)
            width, height = width - 2 * thickness, height - 2 * thickness
        self._shapes.append(Box(round(x), round(y), width, height, fill, radius))

    def text(
        self,
        x: float,
        y: float,
        text: str,
        size: float = 14,
        fill: str = INK,
        *,
        anchor: Anchor = "start",
        bold: bool = False,
        room: float = WIDTH,
    ) -> None:
        """One line, made a little smaller and then shorter until it fits its room."""
        width = lettering.width_of(text, size, bold)
        if width > room:
            size = max(int(2 * size * room / width) / 2, SMALLEST_TEXT, round(size * 0.8))
            text = lettering.shortened(text, size, room, bold)
        if text:
            tight = width > 0.75 * room
            self._shapes.append(Text(round(x), round(y), text, size, fill, anchor, bold, tight))

    def paragraph(
        self, x: float, y: float, text: str, size: int, room: int, lines: int, fill: str = INK
    ) -> None:
        for number, line in enumerate(lettering.wrapped(text, size, room, lines)):
            self.text(x, y + number * round(size * 1.3), line, size, fill, room=room)

    def glyph(self, name: str, x: float, y: float, size: int, fill: str) -> None:
        self._shapes.append(Glyph(name, round(x), round(y), size, fill))

    def tip(
        self,
        text: str,
        x: float,
        y: float,
        width: int,
        height: int,
        card: str = "",
        place: str = "",
    ) -> None:
        self._shapes.append(Tip(text, round(x), round(y), width, height, card, place))


def laid_out(
    picture: Picture, caption: str | None = None
) -> tuple[int, int, list[tuple[int, int, Panel]]]:
    """The width and height of the whole picture, and each panel with its place."""
    rows = [(_header(picture),), *picture.rows]
    if caption is not None:
        rows.append((_caption(caption),))
    placed, y = [], MARGIN
    for row in rows:
        placed += [(x, y, panel) for x, panel in _centred(row)]
        y += max(panel.height for panel in row) + GAP
    height = y - GAP + MARGIN
    return WIDTH + 2 * MARGIN, height + height % 2, placed  # video codecs need even sizes


def _centred(row: tuple[Panel, ...]) -> Iterator[tuple[int, Panel]]:
    x = MARGIN + (WIDTH + GAP - sum(panel.width + GAP for panel in row)) // 2
    for panel in row:
        yield x, panel
        x += panel.width + GAP


def _header(picture: Picture) -> Panel:
    canvas, middle = Canvas(WIDTH, HEADER_HEIGHT), HEADER_HEIGHT // 2
    canvas.box(0, 0, WIDTH, HEADER_HEIGHT, FOREST, 10)
    canvas.glyph("footprint", 26, middle, 26, GOLD)
    canvas.text(48, middle, picture.title, 18, WHITE, bold=True, room=310)
    canvas.text(WIDTH - 16, middle, picture.status, 16, WHITE, anchor="end", room=WIDTH - 390)
    return canvas.panel()


def _caption(text: str) -> Panel:
    canvas = Canvas(WIDTH, 18 + 20 * CAPTION_LINES)
    canvas.box(0, 0, WIDTH, canvas.height, PAPER, 10, LINE)
    canvas.paragraph(14, 19, text, 15, WIDTH - 28, CAPTION_LINES)
    return canvas.panel()
