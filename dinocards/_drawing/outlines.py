"""Outlines for glyphs, as polygons in a square of side 100, with y growing downwards."""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import Literal

Point = tuple[float, float]
Polygon = list[Point]
Tone = Literal["main", "shade", "white"]
Layers = list[tuple[Tone, Polygon]]  # back to front


def main(*polygons: Polygon) -> Layers:
    return [("main", polygon) for polygon in polygons]


def shade(*polygons: Polygon) -> Layers:
    return [("shade", polygon) for polygon in polygons]


def white(*polygons: Polygon) -> Layers:
    return [("white", polygon) for polygon in polygons]


def poly(points: str) -> Polygon:
    """Straight sides through "x,y x,y ..."."""
    return [(x, y) for x, y in _numbers(points)]


def blob(points: str) -> Polygon:
    """A polygon with its corners rounded off. A point given twice stays sharp."""
    outline = poly(points)
    for _ in range(2):
        outline = [
            (a[0] + (b[0] - a[0]) * share, a[1] + (b[1] - a[1]) * share)
            for a, b in pairwise([*outline, outline[0]])
            for share in (0.25, 0.75)
        ]
    return outline


def polar(x: float, y: float, radius: float, degrees: float) -> Point:
    angle = math.radians(degrees)
    return x + radius * math.cos(angle), y + radius * math.sin(angle)


def arc(x: float, y: float, radius: float, start: float, end: float) -> Polygon:
    steps = max(3, round(abs(end - start) / 360 * (8 + radius)))
    return [polar(x, y, radius, start + (end - start) * n / steps) for n in range(steps + 1)]


def disc(x: float, y: float, radius: float) -> Polygon:
    return arc(x, y, radius, 0, 360)[:-1]


def tube(joints: str | Sequence[Sequence[float]]) -> Polygon:
    """A smooth limb with round ends, through "x,y,radius x,y,radius ..."."""
    spine = _spline(_numbers(joints) if isinstance(joints, str) else joints)
    neighbours = zip([spine[0], *spine[:-1]], [*spine[1:], spine[-1]], strict=True)
    headings = [math.degrees(math.atan2(b[1] - a[1], b[0] - a[0])) for a, b in neighbours]
    inner = list(zip(spine, headings, strict=True))[1:-1]
    return [
        *arc(*spine[0], headings[0] + 90, headings[0] + 270),
        *(polar(*joint, heading - 90) for joint, heading in inner),
        *arc(*spine[-1], headings[-1] - 90, headings[-1] + 90),
        *(polar(*joint, heading + 90) for joint, heading in reversed(inner)),
    ]


def spike(x: float, y: float, length: float, degrees: float, half_base: float) -> Polygon:
    sides = [polar(x, y, half_base, degrees + turn) for turn in (-90, 90)]
    return [*sides, polar(x, y, length, degrees)]


def moved(polygon: Polygon, right: float, down: float, scale: float = 1) -> Polygon:
    return [(x * scale + right, y * scale + down) for x, y in polygon]


def _numbers(text: str) -> list[list[float]]:
    return [[float(number) for number in group.split(",")] for group in text.split()]


def _spline(joints: Sequence[Sequence[float]]) -> list[tuple[float, float, float]]:
    """Catmull-Rom, with four points to a span."""
    padded = [joints[0], *joints, joints[-1]]
    points = []
    for span in range(len(joints) - 1):
        for t in (0, 0.25, 0.5, 0.75):
            x, y, radius = (
                b + t / 2 * (c - a + t * (2 * a - 5 * b + 4 * c - d + t * (3 * (b - c) + d - a)))
                for a, b, c, d in zip(*padded[span : span + 4], strict=True)
            )
            points.append((x, y, radius))
    x, y, radius = joints[-1]
    return [*points, (x, y, radius)]
