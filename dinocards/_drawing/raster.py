"""A scene as pixels. Pillow smooths no edges, so each shape is a mask drawn large and reduced."""

import math
import unicodedata
from functools import lru_cache

from PIL import Image, ImageDraw

from dinocards._drawing import lettering, scene
from dinocards._drawing.glyphs import glyphs
from dinocards._drawing.scene import Box, Glyph, Panel, Picture, Text

_FINE = 4  # times larger
_ANCHOR_SHARES = {"start": 0, "middle": 0.5, "end": 1}
_TEXT_PADDING = 2


def image(picture: Picture, caption: str | None = None) -> Image.Image:
    width, height, placed = scene.laid_out(picture, caption)
    whole = Image.new("RGB", (width, height), scene.SAND)
    for x, y, panel in placed:
        whole.paste(_panel(panel), (x, y))
    return whole


@lru_cache(maxsize=48)
def _panel(panel: Panel) -> Image.Image:
    pixels = Image.new("RGB", (panel.width, panel.height), scene.SAND)
    for shape in panel.shapes:
        if isinstance(shape, Box):
            mask = _box(shape.width, shape.height, shape.radius)
            pixels.paste(shape.fill, (shape.x, shape.y), mask)
        elif isinstance(shape, Glyph):
            glyph = _glyph(shape.name, shape.size, shape.fill)
            pixels.paste(glyph, (shape.x - shape.size // 2, shape.y - shape.size // 2), glyph)
        elif isinstance(shape, Text):
            mask = _text(shape.text, shape.size, shape.bold)
            shift = (mask.width - 2 * _TEXT_PADDING) * _ANCHOR_SHARES[shape.anchor]
            corner = round(shape.x - shift) - _TEXT_PADDING, shape.y - mask.height // 2
            pixels.paste(shape.fill, corner, mask)
    return pixels


@lru_cache(maxsize=128)
def _box(width: int, height: int, radius: int) -> Image.Image:
    mask = Image.new("L", (width * _FINE, height * _FINE))
    corners = (0, 0, mask.width - 1, mask.height - 1)
    ImageDraw.Draw(mask).rounded_rectangle(corners, radius * _FINE, fill=255)
    return mask.reduce(_FINE)


@lru_cache(maxsize=256)
def _glyph(name: str, size: int, fill: str) -> Image.Image:
    large = Image.new("RGBA", (size * _FINE, size * _FINE))
    pen, scale = ImageDraw.Draw(large), size * _FINE / 100
    tones = {"main": fill, "shade": scene.shade(fill), "white": scene.WHITE}
    for tone, polygon in glyphs()[name]:
        pen.polygon([(x * scale, y * scale) for x, y in polygon], fill=tones[tone])
    return large.reduce(_FINE)


@lru_cache(maxsize=1024)
def _text(text: str, size: float, bold: bool) -> Image.Image:
    face, text = lettering.font(size * _FINE), _in_font(text)
    width = math.ceil(lettering.width_of(text, size, bold)) + 2 * _TEXT_PADDING
    half_height = math.ceil(size * 0.75)
    mask = Image.new("L", (width * _FINE, 2 * half_height * _FINE))
    pen, x, y = ImageDraw.Draw(mask), float(_TEXT_PADDING), half_height + round(size * 0.35)
    weight = round(size / 9) if bold else 0
    for char in text:  # one by one, as the font has no bold and stroked letters need more room
        pen.text((round(x * _FINE), y * _FINE), char, 255, face, "ls", stroke_width=weight)
        x += lettering.width_of(char, size, bold)
    return mask.reduce(_FINE)


def _in_font(text: str) -> str:
    """Pillow's font has little beyond ASCII: accents are dropped, and other letters become "?"."""
    letters = (unicodedata.normalize("NFD", char)[0] for char in text)
    return "".join(c if c.isascii() else "?" for c in letters if not unicodedata.combining(c))
