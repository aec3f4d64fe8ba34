"""Every glyph by name: disasters and signs here, and the dinosaurs."""

import math
from functools import cache

from dinocards._drawing.dinosaurs import PLAIN, SPECIES
from dinocards._drawing.outlines import (
    Layers,
    arc,
    blob,
    disc,
    main,
    moved,
    polar,
    poly,
    shade,
    spike,
    tube,
    white,
)


@cache
def glyphs() -> dict[str, Layers]:
    return SPECIES | PLAIN | _disasters() | _signs()


def _snowflake() -> Layers:
    arms = []
    for degrees in range(30, 390, 60):
        arms.append(tube([(50, 50, 4), (*polar(50, 50, 43, degrees), 3.4)]))
        fork = polar(50, 50, 25, degrees)
        arms += [tube([(*fork, 3), (*polar(*fork, 14, degrees + turn), 2.6)]) for turn in (-50, 50)]
    return main(*arms) + shade(disc(50, 50, 8))


def _sun() -> Layers:
    rays = [spike(*polar(50, 50, 30, turn), 18, turn, 6.5) for turn in range(0, 360, 36)]
    return shade(*rays) + main(disc(50, 50, 25))


def _waves() -> Layers:
    def wave(y: float) -> list[tuple[float, float]]:
        return tube([(10 + 10 * n, y + 6 * math.cos(n * math.pi / 2), 5.5) for n in range(9)])

    return main(wave(26)) + shade(wave(50)) + main(wave(74))


def _hurricane() -> Layers:
    arms = [
        tube([(*polar(50, 50, 15 + 5.6 * n, start + 27 * n), 9 - 1.35 * n) for n in range(7)])
        for start in (150, 330)
    ]
    return main(*arms, disc(50, 50, 24)) + shade(disc(50, 50, 14)) + white(disc(50, 50, 8))


def _disasters() -> dict[str, Layers]:
    fire = poly("17,47 62,10 56,28 92,8 72,44 90,38 53,83")
    craters = [disc(27, 60, 5), disc(43, 73, 4), disc(42, 56, 2.8)]
    star = [polar(72, 32, 5 if n % 2 else 16, 45 * n) for n in range(8)]
    moon = arc(48, 52, 40, 18, 262) + arc(66, 36, 33, 224, 53)
    slope = blob("6,88 6,88 6,18 6,18 26,24 38,54 62,62 72,78 94,80 94,88 94,88")
    rocks = [disc(50, 34, 10), disc(72, 50, 8), disc(87, 66, 5.5)]
    cone = poly("4,90 24,70 38,40 62,40 76,70 96,90")
    lava = poly("38,40 62,40 69,56 59,52 53,66 46,52 32,55")
    bursts = [tube(f"{50 + x * 0.3},31,2 {50 + x},{y},5") for x, y in ((-24, 17), (0, 9), (24, 17))]
    spots = [disc(42, 36, 5), disc(61, 54, 7), disc(39, 69, 6)]
    tremors = [tube("22,14,2 28,26,3"), tube("50,8,2 50,22,3"), tube("78,12,2 72,24,3")]
    return {
        "badlands": shade(poly("44,84 58,46 62,44 82,44 86,58 97,84"))
        + main(poly("3,84 16,56 21,24 46,24 50,52 66,84")),
        "earthquake": main(poly("6,44 46,36 36,54 50,64 40,88 6,88"), *tremors)
        + shade(poly("58,38 94,48 94,88 51,88 63,62 49,53")),
        "egg": main(blob("50,2 74,22 86,64 70,92 30,92 14,64 26,22")) + white(*spots),
        "hills": main(blob("0,84 0,84 34,22 56,62 72,44 100,84 100,84")),
        "hurricane": _hurricane(),
        "meteor": main(fire) + shade(disc(35, 65, 25)) + main(*craters),
        "moon": main(moon) + shade(star),
        "mudslide": main(slope) + shade(*rocks),
        "snowflake": _snowflake(),
        "sun": _sun(),
        "volcano": shade(cone) + main(lava, *bursts),
        "waves": _waves(),
    }


def _signs() -> dict[str, Layers]:
    heart = [(50, 92), *arc(29, 35, 25, 138, 327), *arc(71, 35, 25, 213, 402)]
    crack = poly("52,18 38,42 52,54 42,84 50,92 66,52 52,40 60,14")
    shield = blob("50,4 50,4 70,15 90,16 90,16 90,64 50,97 50,97 10,64 10,16 10,16 30,15")
    toes = [tube([(50, 76, 12), (*polar(50, 76, 44, turn), 9.5)]) for turn in _TOES]
    claws = [spike(*polar(50, 76, 49, turn), 19, turn, 8) for turn in _TOES]
    tooth = blob("22,10 78,10 76,50 58,80 36,96 36,96 40,62 24,38")
    return {
        "broken_heart": main(heart) + white(crack),
        "crown": main(poly("4,24 29,48 50,12 71,48 96,24 84,84 16,84")),
        "flag": main(tube("20,8,5 20,92,5"), poly("20,8 92,32 20,58")),
        "footprint": main(*toes, *claws, disc(50, 76, 17)),
        "heart": main(heart),
        "leaf": main(blob("92,8 92,8 36,12 10,46 20,80 54,90 88,64"))
        + shade(tube("6,94,4 36,62,4 66,34,2")),
        "pointer": main(poly("10,50 86,8 86,92")),
        "shield": main(shield) + white(poly("27,49 36,40 46,51 66,28 75,37 46,70")),
        "token": shade(disc(50, 50, 48))
        + main(disc(50, 50, 41))
        + shade(moved(tooth, 21, 21, 0.58)),
        "tooth": main(tooth),
    }


_TOES = (-132, -90, -48)
