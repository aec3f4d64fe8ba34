"""Pictures of tables: as arrays, and in notebooks."""

import copy
import itertools
import json
import pickle
from collections import Counter
from functools import partial
from xml.etree import ElementTree

import numpy as np
import pytest
from IPython.core.formatters import DisplayFormatter

import dinocards
from dinocards._core.batch import rulebook_of
from dinocards._drawing import lettering, raster, scene, svg
from dinocards._drawing.glyphs import glyphs
from dinocards._drawing.scene import Box, Glyph, Text, Tip
from dinocards._kit.rulebook import SPECTATOR
from dinocards._util.words import spoken
from dinocards.envs import super_tooth_v0, very_bad_lands_v0
from tests import stories
from tests.generated import EXTREMES
from tests.helpers import forfeits_expected, picture_of, played, python, random_actions, tables

ENVS = {"very_bad_lands": very_bad_lands_v0.env, "super_tooth": super_tooth_v0.env}
PLANTS = [f"plant_eater_with_a_very_long_name_no_{n:03}" for n in range(16)]
CROWDED = {
    "game": "super_tooth",
    "target": {4: 250},
    "exchange": dict.fromkeys(range(20, 36), 100),
    "plant_eaters": {name: {"count": 14} for name in PLANTS},
    "meat_eaters": {f"{'w' * 39}{n}": {"count": 1, "eats": PLANTS[: 2 * n]} for n in range(10)},
}
GAMES = {
    **{
        f"{n} for {players}": partial(dinocards.make, n, players) for n, players in stories.EXTREMES
    },
    "long names": partial(dinocards.make, "super_tooth", 4, ruleset=CROWDED),
    **{
        key: EXTREMES[key]
        for key in ("smallest bonus", "empty deck", "most meat-eaters", "one species")
    },
}


def shapes_of(picture, kind):
    panels = [panel for row in picture.rows for panel in row]
    return [shape for panel in panels for shape in panel.shapes if isinstance(shape, kind)]


def extent(shape):
    """Left, top, right and bottom."""
    if isinstance(shape, Text):
        width = lettering.width_of(shape.text, shape.size, shape.bold)
        left = shape.x - width * {"start": 0, "middle": 0.5, "end": 1}[shape.anchor]
        return left, shape.y - 0.4 * shape.size, left + width, shape.y + 0.4 * shape.size
    if isinstance(shape, Glyph):
        half = shape.size / 2
        return shape.x - half, shape.y - half, shape.x + half, shape.y + half
    return shape.x, shape.y, shape.x + shape.width, shape.y + shape.height


@pytest.mark.slow
@pytest.mark.parametrize("case", GAMES)
def test_the_size_is_constant_and_all_words_are_legible(case):
    game = GAMES[case]()
    batch, rng = game.batch(3, backend="numpy", autoreset=False), np.random.default_rng(0)
    step, sizes, panels = batch.reset(seed=1), set(), set()
    names = ["W" * 200, *rulebook_of(game).seat_names[1:]]
    for count in range(150):
        for observer in (None, 0, SPECTATOR) if count % 13 == 0 else ():
            for table in tables(batch, observer):
                *size, placed = scene.laid_out(rulebook_of(game).picture(table, names))
                sizes.add(tuple(size))
                panels.update(panel for _, _, panel in placed)
        step = batch.step(random_actions(step.action_mask, rng))
    ((width, height),) = sizes
    assert width % 2 == height % 2 == 0
    for panel in panels:
        for shape in panel.shapes:
            left, top, right, bottom = extent(shape)
            assert 0 <= left < right <= panel.width, shape
            assert 0 <= top < bottom <= panel.height, shape
            assert not isinstance(shape, Glyph) or shape.name in glyphs()
        texts = [shape for shape in panel.shapes if isinstance(shape, Text)]
        assert min(text.size for text in texts) >= 13
        for one, other in itertools.combinations(texts, 2):
            a, b = extent(one), extent(other)
            assert min(a[2], b[2]) <= max(a[0], b[0]) or min(a[3], b[3]) <= max(a[1], b[1]), one


def test_the_largest_hand_shows_every_kind_and_the_key_every_name():
    batch = stories.batch_of("super_tooth", 4, ruleset=CROWDED)
    batch.reset(seed=0, setup={"hands": [PLANTS * 13, [], [], []]})
    picture = picture_of(batch.game, batch.table(0, 0))
    hand = [tip for tip in shapes_of(picture, Tip) if tip.text.startswith("In hand")]
    assert [tip.text for tip in hand] == [f"In hand: 13 {spoken(n)}" for n in PLANTS]
    assert len({(tip.x, tip.y) for tip in hand}) == len(PLANTS)
    written = Counter(text.text for text in shapes_of(picture, Text))
    assert all(written[letter] >= 2 for letter in "ABCDEFGHIJKLMNOP")  # in the hand and the key
    key = {shape.text for shape in picture.rows[-1][0].shapes if isinstance(shape, Text)}
    assert sum(text.startswith("Plant Eater") and text[-3] == "0" for text in key) == 16


def test_the_default_cards_are_named_in_full_wherever_they_lie():
    batch = stories.batch_of("super_tooth", 2)
    kinds = rulebook_of(batch.game).kinds
    dinosaurs = kinds[6:]
    batch.reset(seed=0)
    table = batch.table(0) | {"discard": sorted(kinds * 10), "banished": sorted(dinosaurs * 10)}
    table |= {"hands": [dinosaurs[:5] * 10, []], "landscape": ["parasaurolophus"] * 4}
    written = Counter(text.text for text in shapes_of(picture_of(batch.game, table), Text))
    assert [written[f"10 {spoken(kind)}"] for kind in dinosaurs] == [3] * 5 + [2] * 4
    assert written["10 T-Rex"] == written["10 Quetzalcoatlus"] == 1
    assert not [text for text in written if "..." in text]


@pytest.mark.parametrize(
    "names",
    [
        [f"runs/experiment_alpha_lr0.001_seed{n}_final_checkpoint/agent" for n in (1, 2, 12)],
        ["W" * 90 + middle + "W" * 90 for middle in ("a", "b", "W")],
        ["x" * length for length in (80, 81, 82)],
    ],
)
def test_long_similar_names_can_be_told_apart(name, names):
    batch = stories.batch_of(name, 3)
    batch.reset(seed=0)
    picture = rulebook_of(batch.game).picture(batch.table(0), names)
    seats = [panel for row in picture.rows for panel in row if panel.seat is not None]
    shown = [[s.text for s in panel.shapes if isinstance(s, Text)][1] for panel in seats]
    assert len(set(shown)) == 3
    assert "runs" not in names[0] or all("seed" in each for each in shown)


def test_every_move_that_is_about_a_card_has_its_place_in_the_picture(name):
    game = dinocards.make(name, 4)
    book, rng = rulebook_of(game), np.random.default_rng(0)
    batch, tried = game.batch(16, backend="numpy"), set()
    step = batch.reset(seed=0)
    for _ in range(60):
        for row, number in zip(*step.action_mask.nonzero(), strict=True):
            if (action := game.actions[number]) not in tried:
                tried.add(action)
                table = batch.table(row, step.seat[row])
                tips = {tip.place: tip for tip in shapes_of(picture_of(game, table), Tip)}
                places = book.places(action, table)
                assert bool(places) == (action not in ("ignore", "done"))
                assert set(places) <= set(tips), action
                cards = {tips[place].card for place in places} - {""}
                assert cards <= set(book.card_guide())
        step = batch.step(random_actions(step.action_mask, rng))
    assert {each.split()[0] for each in tried} == {each.split()[0] for each in game.actions}


def test_a_winners_tokens_stand_out():
    replay = stories.replay_of("super_tooth", 2, 2000)
    picture = picture_of(dinocards.make("super_tooth", 2), replay.batch(backend="numpy").table(0))
    assert [glyph.fill for glyph in shapes_of(picture, Glyph) if glyph.name == "crown"]
    assert scene.GOLD not in {box.fill for box in shapes_of(picture, Box)}


def test_no_two_glyphs_need_colour_to_differ():
    drawn = {name: np.array(raster._glyph(name, 64, "#888888"), int) for name in glyphs()}
    for (one, first), (other, second) in itertools.combinations(drawn.items(), 2):
        assert np.count_nonzero(abs(first - second).max(axis=2) > 20) > 30, (one, other)


@pytest.mark.parametrize(("name", "players"), stories.EXTREMES)
def test_rgb_array_follows_the_game_in_frames_of_one_size(name, players):
    env = ENVS[name](num_players=players, backend="numpy", render_mode="rgb_array")
    env.reset(seed=0)
    frames, rng = [env.render()], np.random.default_rng(0)
    for _ in range(6):
        env.step(random_actions(env.last()[0]["action_mask"], rng))
        frames.append(env.render())
    assert {(frame.shape, frame.dtype.name) for frame in frames} == {(frames[0].shape, "uint8")}
    assert frames[0].shape[1:] == (896, 3)
    assert all((one != other).any() for one, other in itertools.pairwise(frames))
    kept = frames[-1].copy()
    frames[-1][:] = 0
    assert np.array_equal(env.render(), kept)


@pytest.mark.parametrize(("seat", "alike"), [(None, True), (0, True), (1, False), ("all", False)])
def test_rgb_array_shows_only_what_render_seat_sees(seat, alike):
    def rendered(deck):
        env = very_bad_lands_v0.env(
            num_players=3,
            dinosaurs="none",
            backend="numpy",
            render_mode="rgb_array",
            render_seat=seat,
        )
        env.reset(seed=deck[1], options={"setup": {"deck": deck}})
        return env.render()

    assert np.array_equal(rendered([1, 3, 7, 8]), rendered([1, 9, 2, 8])) == alike


@forfeits_expected
@pytest.mark.parametrize(
    ("action", "ending"),
    [("keep", "The game is stopped after 1 decisions."), ("show", "player_0 forfeits with an")],
)
def test_a_stopped_game_is_not_rendered_as_waiting(action, ending):
    env = very_bad_lands_v0.env(dinosaurs="none", max_steps=1, backend="numpy", render_mode="ansi")
    env.reset(seed=0)
    env.step(action)
    assert env.render().splitlines()[-1].startswith(ending)
    assert "to play" not in env.render()


def test_a_table_shows_the_last_reveal():
    batch = stories.venomous_reveal().batch(backend="numpy")
    texts = [text.text for text in shapes_of(picture_of(batch.game, batch.table(0)), Text)]
    assert [text for text in texts if text.startswith("Last Reveal")] == [
        "Last Reveal: 2, lost",
        "Last Reveal: 6, lost",
        "Last Reveal: 9",
    ]


def test_a_table_is_plain_data_that_a_notebook_draws(name):
    batch = stories.batch_of(name, 3)
    played(batch, 10)
    table = batch.table(0, seat=1)
    assert table == json.loads(json.dumps(table))
    for copied in (copy.copy(table), copy.deepcopy(table), pickle.loads(pickle.dumps(table))):
        assert (type(copied), copied) == (dict, table)
    shown = DisplayFormatter().format(table)[0]
    assert "'phase'" in shown["text/plain"]
    assert "player_2" in "".join(ElementTree.fromstring(shown["image/svg+xml"]).itertext())
    del table["phase"]
    assert set(DisplayFormatter().format(table)[0]) == {"text/plain"}


def test_a_seats_table_holds_nothing_but_its_entries_and_the_rules(name):
    batch = stories.batch_of(name, 3)
    played(batch, 10)
    table, twin = batch.table(0, seat=1), batch.resample(1, seed=5).table(0, seat=1)
    assert not hasattr(table, "__dict__")
    assert [getattr(table, slot) for slot in type(table).__slots__] == [rulebook_of(batch.game)]
    assert table._repr_svg_() == twin._repr_svg_() != batch.table(0)._repr_svg_()


def test_names_stay_text_in_svg_and_can_be_drawn():
    batch = stories.batch_of("super_tooth", 3, ruleset=stories.UNRULY_RULESET)
    played(batch, 6)
    names = [*stories.UNRULY_PLAYERS[:2], "Zo\u00eb \u6050\u7adc"]
    picture = rulebook_of(batch.game).picture(batch.table(0), names)
    root = ElementTree.fromstring(svg.document(picture))
    tags = {node.tag.partition("}")[2] for node in root.iter()}
    assert tags == {"svg", "defs", "g", "polygon", "rect", "text", "title", "use"}
    assert all(text in "".join(root.itertext()) for text in [*names, stories.UNRULY_CARD])
    folded = rulebook_of(batch.game).picture(batch.table(0), [*names[:2], "Zoe ??"])
    assert raster.image(picture).tobytes() == raster.image(folded).tobytes()


def test_pixels_and_svg_put_a_shape_in_the_same_place():
    box = Box(10, 20, 30, 40, "#ff0000", 0)
    pixels = np.array(raster._panel(scene.Panel(60, 80, (box,))))
    rows, columns = (pixels == (255, 0, 0)).all(axis=2).nonzero()
    assert (columns.min(), rows.min(), columns.max() + 1, rows.max() + 1) == extent(box)
    assert 'x="10" y="20" width="30" height="40"' in svg.element(box)


@pytest.mark.slow
def test_a_table_that_is_not_drawn_loads_no_pillow():
    code = (
        "import sys, dinocards; batch = dinocards.make('super_tooth').batch(1, backend='numpy');"
        "batch.reset(seed=0); batch.table(0); print('PIL' in sys.modules)"
    )
    assert python("-c", code).stdout == "False\n"
