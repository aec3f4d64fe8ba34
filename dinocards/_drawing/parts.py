"""Parts of a table that every game has."""

from collections.abc import Sequence

from dinocards._drawing import lettering, scene
from dinocards._drawing.scene import Canvas
from dinocards._util.words import listed

MOST_NAMED_WINNERS = 3
_TEXT_LINES, _LINE_HEIGHT = 20, 22


def area(title: str, width: int, height: int, aside: str = "") -> Canvas:
    """A panel with a heading, for cards that belong to nobody."""
    canvas = Canvas(width, height)
    canvas.box(0, 0, width, height, scene.PAPER, 10, scene.LINE)
    room = width * 0.45 if aside else width - 24
    canvas.text(12, 18, title, 15, scene.FOREST, bold=True, room=room)
    canvas.text(width - 12, 18, aside, 14, scene.MUTED, anchor="end", room=width * 0.55 - 28)
    return canvas


def seat(
    number: int,
    names: Sequence[str],
    width: int,
    height: int,
    *,
    acting: bool,
    won: bool,
    spare: int = 0,
) -> Canvas:
    """A player's panel. `spare` is the width kept free at the right of the name."""
    canvas = Canvas(width, height, number)
    accent = scene.FOREST if acting else scene.PLUM if won else None
    canvas.box(0, 0, width, height, scene.PAPER, 10, accent or scene.LINE, 3 if accent else 1)
    if accent:
        canvas.box(0, 0, width, 32, accent, 10)
        canvas.box(0, 16, width, 16, accent, 0)
        canvas.glyph("pointer" if acting else "crown", width - spare - 16, 17, 19, scene.GOLD)
    canvas.box(8, 7, 20, 20, scene.PAPER if accent else scene.SAND, 10)
    canvas.text(18, 17, str(number), 14, anchor="middle", bold=True)
    room = width - spare - 61
    name = lettering.told_apart(tuple(names), 14, room)[number]
    canvas.text(33, 17, name, 14, scene.WHITE if accent else scene.INK, bold=True, room=room)
    state = ", to play" if acting else ", a winner" if won else ""
    words = f"Seat {number}: {names[number]}{state}"
    canvas.tip(words, 2, 2, width - spare - 4, 29, place=f"seat {number}")
    return canvas


def face(canvas: Canvas, x: float, y: float, width: int, height: int, colour: str) -> None:
    """An empty card, face up."""
    tint = scene.mixed(colour, scene.WHITE, 0.87)
    canvas.box(x, y, width, height, tint, 7 if height > 50 else 5, colour, 2 if height > 50 else 1)


def back(canvas: Canvas, x: float, y: float, width: int, height: int) -> None:
    """An empty card, face down."""
    canvas.box(x, y, width, height, scene.FOREST, 7 if height > 50 else 5)
    if height > 50:
        canvas.box(x + 3, y + 3, width - 6, height - 6, scene.FOREST, 5, scene.MOSS)


def result(winners: Sequence[int], names: Sequence[str]) -> str:
    if len(winners) > MOST_NAMED_WINNERS:
        losers = [name for seat, name in enumerate(names) if seat not in winners]
        return f"Game over: all win but {listed(losers)}" if losers else "Game over: all win"
    verb = "win" if len(winners) > 1 else "wins"
    return f"Game over: {listed([names[seat] for seat in winners])} {verb}"


def text_picture(title: str, text: str) -> scene.Picture:
    """For a game that draws nothing: as many lines as fit, with the last one as the status."""
    *lines, status = text.split("\n")
    canvas = Canvas(scene.WIDTH, (_TEXT_LINES + 1) * _LINE_HEIGHT)
    canvas.box(0, 0, canvas.width, canvas.height, scene.PAPER, 10, scene.LINE)
    for number, line in enumerate(lines[:_TEXT_LINES], 1):
        canvas.text(14, number * _LINE_HEIGHT, line, 15, room=canvas.width - 28)
    return scene.Picture(title, status.removesuffix("."), ((canvas.panel(),),))
