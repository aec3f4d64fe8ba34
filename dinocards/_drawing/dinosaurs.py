"""Dinosaurs in profile, facing right. Each differs in outline, so colour is never needed."""

from dinocards._drawing.outlines import (
    Layers,
    Polygon,
    blob,
    disc,
    main,
    moved,
    poly,
    shade,
    spike,
    tube,
    white,
)


def _eye(x: float, y: float) -> Layers:
    return white(disc(x, y, 2.3)) + shade(disc(x + 0.5, y, 1.1))


def _biped(bulk: float = 1, arm: float = 1) -> Layers:
    """All but the head, which belongs at about (76, 27)."""
    spine = [(2, 41, 0.8), (15, 47, 4), (31, 49, 9), (46, 49, 13), (60, 44, 10), (69, 35, 6.5)]
    body = tube([*((x, y, radius * bulk) for x, y, radius in spine), (74, 28, 5.5 * bulk)])
    leg = [tube(f"46,53,{9 * bulk} 51,65,{5.4 * bulk} 47,75,3.2 47,83,2.8")]
    leg.append(tube("47,83.5,2.6 57,84.3,1.8"))
    hand = tube([(62, 48, 3), (62 + 7 * arm, 48 + 8 * arm, 2), (62 + 13 * arm, 48 + 7 * arm, 1.5)])
    return shade(*(moved(part, -11, 0) for part in leg)) + main(body, *leg, hand)


def _quadruped(body: Polygon, hind: float, fore: float, top: float = 62) -> Layers:
    legs = [blob(f"-8,{top - 8} 8,{top - 8} 5,76 6,83 5,84 -5,84 -5,82 -5,74")]
    near = [moved(leg, x, 0) for leg in legs for x in (hind, fore)]
    return shade(*(moved(leg, 8, -0.5) for leg in near)) + main(body, *near)


def _jaws() -> Layers:
    skull = blob("66,24 72,15 86,16 99,19 99,29 97,29 80,30 80,30 96,36 94,41 78,40 67,36")
    teeth = [spike(x, 29.2, 4, 90, 1.8) for x in (86, 90.5, 95)]
    return shade(*teeth) + main(skull) + _eye(79, 22)


def _snout(length: float = 92) -> Layers:
    return main(tube(f"75,27,6.8 82,28,5.6 {length},31,3.6")) + _eye(79, 26)


def _ridge(*points: tuple[float, float, float]) -> Layers:
    return shade(*(spike(x, y, 8, degrees, 4) for x, y, degrees in points))


def _parasaurolophus() -> Layers:
    return shade(tube("81,24,3.5 70,16,3.6 57,15,3")) + _biped(1.05) + _snout()


def _baby() -> Layers:
    shell = blob("22,56 22,56 33,65 33,65 42,56 42,56 52,65 52,65 62,56 62,56 70,64 70,64 78,56")
    shell = [*shell[:-3], *poly("78,56 77,68 71,79 61,86 50,88 39,86 29,79 23,68")]
    return (
        shade(tube("58,26,5 44,16,4.6 30,17,3.6"))
        + main(tube("48,68,15 49,50,10 53,36,10"), tube("54,33,13 66,36,10 77,40,6"))
        + shade(shell)
        + white(disc(60, 31, 3.8))
        + shade(disc(61, 31, 2))
    )


def _triceratops() -> Layers:
    body = tube("2,62,0.8 13,60,5 28,55,14 44,53,17 60,56,13 72,58,9")
    return (
        _quadruped(body, 28, 54)
        + shade(blob("55,26 69,25 80,44 76,66 62,62 54,44"))
        + shade(spike(80, 49, 24, -52, 3.2), spike(91, 57, 12, -65, 3))
        + main(blob("66,45 82,45 92,54 99,64 99,64 90,69 68,66"), spike(75, 49, 27, -58, 3.4))
        + _eye(81, 54)
    )


def _stegosaurus() -> Layers:
    plates = [(24, 50, 14, -125), (34, 44, 20, -112), (47, 41, 24, -92), (60, 45, 21, -68)]
    plates.append((70, 53, 15, -52))
    body = tube("3,51,1 16,57,4.5 31,56,12 47,55,16 63,60,11 77,66,5.5 88,67,5.4 95,69,3.4")
    tail = [spike(6, 53, 13, -105, 2), spike(11, 55, 14, -85, 2)]
    return (
        shade(*(spike(*plate, 8) for plate in plates), *tail)
        + _quadruped(body, 36, 59, 66)
        + _eye(89, 65.5)
    )


def _ankylosaurus() -> Layers:
    body = tube("8,50,2 18,60,3.6 32,63,9 50,61,13 68,63,10 82,65,6 93,67,5")
    spikes = [(33, 53, -130), (41, 47, -115), (52, 45, -92), (63, 47, -68), (72, 53, -50)]
    return (
        _quadruped(body, 38, 63, 70)
        + shade(blob("24,65 31,47 52,40 73,47 80,65 52,66"), disc(8, 48, 7))
        + shade(*(spike(x, y, 10, turn, 4.5) for x, y, turn in spikes), spike(85, 62, 9, -115, 3))
        + main(*(disc(x, y, 2.6) for x, y in ((38, 57), (47, 53), (57, 53), (66, 57))))
        + _eye(90, 65)
    )


def _apatosaurus() -> Layers:
    body = tube("1,66,0.7 14,66,3.4 29,60,10 44,57,14 59,55,11 72,43,5.6 78,28,4.2 81,18,4")
    return _quadruped(body, 34, 55) + main(tube("82,16,5 92,18,3.6")) + _eye(85, 15.5)


def _dimetrodon() -> Layers:
    sail = blob("24,66 26,38 48,18 70,36 74,66")
    ribs = [tube(f"{49 + x * 0.55},60,1 {49 + x},{y},0.8") for x, y in _SAIL_RIBS]
    body = tube("1,72,0.7 14,72,3.4 30,68,7.5 50,66,9 70,65,7 84,63,7.5 94,66,4.6")
    legs = [tube(f"{x},70,4.5 {x - 4},78,3 {x + 3},83,2.2") for x in (34, 68)]
    far = [moved(leg, 9, 0) for leg in legs]
    return shade(sail, *far) + main(*ribs, body, *legs) + _eye(86, 61)


_SAIL_RIBS = ((-18, 42), (-10, 31), (-1, 26), (8, 30), (17, 41))


def _plesiosaurus() -> Layers:
    body = tube("3,66,0.8 16,65,5 34,63,12 52,62,10 67,53,5 73,38,3.8 78,26,3.8")
    flippers = [tube(f"{x},68,4 {x - 5},76,4.4 {x - 15},83,1") for x in (31, 55)]
    far = [moved(flipper, 10, -2) for flipper in flippers]
    return shade(*far) + main(body, *flippers, tube("80,23,5.2 93,26,2.8")) + _eye(83, 22.5)


def _protoceratops() -> Layers:
    body = tube("4,56,1 16,59,6 32,60,12 48,61,13 62,61,9 72,60,7")
    return (
        _quadruped(body, 32, 54, 68)
        + shade(blob("56,34 70,32 80,50 74,64 60,58"))
        + main(blob("66,48 82,46 93,55 96,68 96,68 88,66 84,71 68,67"))
        + _eye(81, 55)
    )


def _edmontosaurus() -> Layers:
    bandage = [tube("24,43,2 22,53,2"), tube("30,42,2 28,55,2")]
    return _biped(1.1) + _snout() + shade(tube("88,31,3.6 96,33,2.8")) + white(*bandage)


def _velociraptor() -> Layers:
    plumes = [spike(x, y, 11, turn, 3) for x, y, turn in ((73, 25, -160), (74, 23, -135))]
    plumes += [spike(x, y, 12, 125, 3) for x, y in ((67, 55), (72, 57), (77, 56))]
    return shade(*plumes, spike(53, 83, 8, -65, 2)) + _biped(0.72, 1.25) + _snout(95)


def _quetzalcoatlus() -> Layers:
    wing = poly("52,54 38,24 2,22 17,36 22,50 34,60")
    far = poly("50,56 68,66 84,88 62,80 42,66")
    head = [tube("38,64,4 50,56,7 60,44,3.6 66,34,4.6"), poly("66,28 99,44 64,39")]
    crest = spike(66, 32, 15, -125, 4.5)
    return shade(far, crest, tube("38,64,2 24,75,1.4")) + main(wing, *head) + _eye(68, 34)


def _plain_neck() -> Layers:
    return main(tube("2,62,1 20,56,8"), tube("64,50,9 78,36,6 88,33,6")) + _eye(86, 31)


def _species() -> dict[str, Layers]:
    armour = [disc(x, y, 2.3) for x, y in ((28, 57), (36, 51), (45, 49), (54, 50), (41, 58))]
    stripes = [spike(x, y, 11, 95, 2.6) for x, y in ((30, 41), (38, 38), (46, 36.5), (54, 36.5))]
    sail = blob("20,46 24,26 42,14 60,22 66,42")
    twin_crests = [disc(77, 19, 6), disc(85, 21, 5)]
    horns = [spike(77, 19, 13, -110, 3.5), spike(84, 18, 11, -75, 3)]
    spines = _ridge((22, 44, -110), (31, 41, -110), (40, 38, -100), (50, 36, -100), (59, 35, -120))
    fan = [spike(16, 47, 17, degrees, 4) for degrees in (-130, -160, 170)]
    beak = main(tube("76,27,7 84,29,5")) + shade(spike(87, 29, 9, 35, 4.4)) + _eye(80, 26)
    dome = shade(disc(77, 21, 9), spike(70, 24, 8, 190, 3)) + _biped() + _snout(89)
    thumb = shade(spike(77, 56, 12, -70, 3))
    return {
        "allosaurus": _biped(0.9) + shade(spike(82, 18, 7, -80, 4), *stripes) + _jaws(),
        "ankylosaurus": _ankylosaurus(),
        "apatosaurus": _apatosaurus(),
        "baby_parasaurolophus": _baby(),
        "carnotaurus": shade(*horns) + _biped(1, 0.6) + _jaws(),
        "dilophosaurus": shade(*twin_crests) + _biped(0.82) + _snout(94),
        "dimetrodon": _dimetrodon(),
        "giganotosaurus": spines + _biped(1.1, 0.8) + _jaws(),
        "iguanodon": thumb + _biped(1.18, 1.25) + _snout(90),
        "injured_edmontosaurus": _edmontosaurus(),
        "oviraptor": shade(blob("72,24 74,9 85,11 86,26"), *fan) + _biped(0.75) + beak,
        "pachycephalosaurus": dome,
        "parasaurolophus": _parasaurolophus(),
        "plesiosaurus": _plesiosaurus(),
        "protoceratops": _protoceratops(),
        "quetzalcoatlus": _quetzalcoatlus(),
        "saltasaurus": _apatosaurus() + shade(*armour),
        "spinosaurus": shade(sail) + _biped(0.92) + _snout(96),
        "stegosaurus": _stegosaurus(),
        "triceratops": _triceratops(),
        "tyrannosaurus": _biped(1.2, 0.7) + _jaws(),
        "velociraptor": _velociraptor(),
    }


SPECIES = _species()
PLAIN = {"plain_figure": _quadruped(blob("16,62 26,40 50,34 70,44 72,64"), 32, 60) + _plain_neck()}


def figure_of(name: str) -> str:
    """The glyph for a species: its own if it has one, else a plain figure."""
    return name if name in SPECIES else "plain_figure"
