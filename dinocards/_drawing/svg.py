"""A scene as SVG. Every word in it is escaped here."""

import colorsys
from collections.abc import Iterable
from functools import cache
from html import escape

from dinocards._drawing import lettering, scene
from dinocards._drawing.glyphs import glyphs
from dinocards._drawing.scene import Box, Glyph, Picture, Shape, Text, Tip

FONTS = "Helvetica, Arial, 'Liberation Sans', sans-serif"
_TONES = {"main": "", "shade": ' fill="currentColor"', "white": ' fill="#fff"'}
_TAGS = {Box: "rect", Text: "text", Glyph: "use"}
_CAPITAL_MIDDLE = 0.35  # above the baseline, in ems


def document(picture: Picture) -> str:
    width, height, placed = scene.laid_out(picture)
    panels = [
        f'<g transform="translate({x} {y})">{"".join(map(element, panel.shapes))}</g>'
        for x, y, panel in placed
    ]
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
        f'viewBox="0 0 {width} {height}" font-family="{FONTS}" role="img" '
        f'aria-label="{escape(picture.title)}. {escape(picture.status)}" '
        'style="max-width:100%;height:auto">'
        f"{definitions(shape for _, _, panel in placed for shape in panel.shapes)}"
        f'<rect width="{width}" height="{height}" rx="14" fill="{scene.SAND}"/>'
        f"{''.join(panels)}</svg>"
    )


def definitions(shapes: Iterable[Shape]) -> str:
    """The glyphs that these shapes refer to."""
    names = sorted({shape.name for shape in shapes if isinstance(shape, Glyph)})
    return f"<defs>{''.join(map(_definition, names))}</defs>"


@cache
def _definition(name: str) -> str:
    polygons = []
    for tone, polygon in glyphs()[name]:
        points = " ".join(f"{round(x - 50, 1):g},{round(y - 50, 1):g}" for x, y in polygon)
        polygons.append(f'<polygon points="{points}"{_TONES[tone]}/>')
    return f'<g id="dinocards-{name}">{"".join(polygons)}</g>'


def dark_style(shapes: Iterable[Shape]) -> str:
    """CSS that turns these shapes' light grounds dark, and their dark letters light."""
    rules = []
    for kind, fill in sorted({(_TAGS[type(s)], s.fill) for s in shapes if not isinstance(s, Tip)}):
        hue, lightness, saturation = colorsys.rgb_to_hls(
            *(b / 255 for b in bytes.fromhex(fill[1:]))
        )
        if kind == "text" and lightness < 0.6:
            lightness = 1 - 0.6 * lightness
        elif kind != "text" and lightness > 0.75:
            lightness, saturation = 0.13 + 0.8 * (1 - lightness), min(saturation, 0.6) * 0.4
        elif kind == "use" and lightness < 0.35:
            lightness += 0.2
        else:
            continue
        dark = bytes(round(255 * part) for part in colorsys.hls_to_rgb(hue, lightness, saturation))
        rules.append(f'{kind}[fill="{fill}"]{{fill:#{dark.hex()}}}')
    return "".join(rules)


def element(shape: Shape) -> str:
    if isinstance(shape, Glyph):
        return (
            f'<use href="#dinocards-{shape.name}" fill="{shape.fill}" '
            f'color="{scene.shade(shape.fill)}" '
            f'transform="translate({shape.x} {shape.y}) scale({shape.size / 100})"/>'
        )
    if isinstance(shape, Text):
        return _text(shape)
    area = f'<rect x="{shape.x}" y="{shape.y}" width="{shape.width}" height="{shape.height}"'
    if isinstance(shape, Box):
        return f'{area} rx="{shape.radius}" fill="{shape.fill}"/>'
    if shape.card:
        area += f' data-card="{escape(shape.card)}"'
    if shape.place:
        area += f' data-place="{escape(shape.place)}"'
    return f'{area} rx="6" fill-opacity="0"><title>{escape(shape.text)}</title></rect>'


def _text(shape: Text) -> str:
    style = f'font-size="{shape.size:g}" fill="{shape.fill}"'
    if shape.anchor != "start":
        style += f' text-anchor="{shape.anchor}"'
    if shape.bold:
        style += ' font-weight="bold"'
    if shape.tight:  # the reader's font may be wider than the one that was measured
        width = lettering.width_of(shape.text, shape.size, shape.bold)
        style += f' textLength="{width:.0f}" lengthAdjust="spacingAndGlyphs"'
    baseline = shape.y + shape.size * _CAPITAL_MIDDLE
    return f'<text x="{shape.x}" y="{baseline:.1f}" {style}>{escape(shape.text)}</text>'
