"""The fast ways to write, digest and read many games give what the plain ways give."""

import dataclasses
import json
import random

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import dinocards
from dinocards import replays
from dinocards._core.batch import engine_of, rulebook_of
from dinocards._kit.rulebook import Rulebook
from dinocards._kit.states import joined
from dinocards._util import json_columns
from dinocards._util.lines import read_lines
from dinocards.replays import _reading, _verifying, _writing
from tests import generated
from tests.helpers import random_actions
from tests.recordings import command, recorded

ODD_NAMES = {
    "game": "super_tooth",
    "plant_eaters": {name: {"count": 9} for name in ("é", "seed", "zz", "\N{SAUROPOD}" * 9)},
    "meat_eaters": {"a": {"count": 3, "eats": ["zz"]}},
}


def phases_with_the_same_json(game, count, steps, seed=0):
    """Compare the tables of some games at every step, and give the phases that were met."""
    batch, rng = game.batch(count, autoreset=False), np.random.default_rng(seed)
    step = batch.reset(seed=seed, setup=generated.random_setups(game, count, seed))
    moments = []
    for _ in range(steps):
        moments.append(engine_of(batch).states(np.arange(count)))
        step = batch.step(random_actions(step.action_mask, rng))
    book, everything, phases = rulebook_of(game), joined(moments), set()
    for states in (everything, moments[0], moments[-1], moments[-1].take(np.arange(1))):
        tables = book.tables(states, None)
        expected = [json.dumps(each, sort_keys=True, separators=(",", ":")) for each in tables]
        assert json_columns.lines(book.tables_as_json(states), len(tables)).split("\n") == [
            *expected,
            "",
        ]
        phases |= {table["phase"] for table in tables}
    return phases


def test_tables_as_json_are_the_tables_in_every_phase(name):
    phases = phases_with_the_same_json(dinocards.make(name), 24, 100)
    assert len(phases) == {"very_bad_lands": 4, "super_tooth": 8}[name]


@pytest.mark.parametrize("extreme", [*generated.EXTREMES, "odd names"])
def test_tables_as_json_are_the_tables_at_the_limits(extreme):
    make = generated.EXTREMES.get(extreme, lambda: dinocards.make("super_tooth", ruleset=ODD_NAMES))
    assert phases_with_the_same_json(make(), 6, 40)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["very_bad_lands", "super_tooth"])
@settings(max_examples=30)
@given(data=st.data(), seed=st.integers(0, 999))
def test_tables_as_json_are_the_tables_under_any_ruleset(name, data, seed):
    assert phases_with_the_same_json(data.draw(generated.games(name)), 6, 30, seed)


def test_a_game_need_not_have_its_own_way_to_json(name):
    batch = dinocards.make(name).batch(3)
    batch.reset(seed=0)
    book, states = rulebook_of(batch.game), engine_of(batch).states()
    own, plain = book.tables_as_json(states), Rulebook.tables_as_json(book, states)
    assert json_columns.lines(plain, 3) == json_columns.lines(own, 3)


@pytest.mark.parametrize(
    "flags",
    [
        "very-bad-lands --players 10 --max-steps 40",
        "very-bad-lands --backend numpy --reward zero_sum",
        "super-tooth --max-steps 90",
        "super-tooth --max-steps 30 --ruleset odd.json",
    ],
)
def test_simulate_writes_what_write_would(capsys, tmp_path, monkeypatch, flags):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(_writing, "BUFFERED_GAMES", 20)
    (tmp_path / "odd.json").write_text(json.dumps(ODD_NAMES))
    line = f"simulate {flags} --games 45 --batch 16 --record a.jsonl"
    assert command(capsys, *line.split()).status == 0
    games = list(replays.read("a.jsonl"))
    assert replays.write("b.jsonl", games) == 45
    assert (tmp_path / "a.jsonl").read_bytes() == (tmp_path / "b.jsonl").read_bytes()
    for replay in games[::9]:  # which also compares the digest with that of the plain table
        assert dataclasses.replace(replay.batch().replay(0), players=replay.players) == replay


@pytest.fixture(scope="module")
def usual_lines():
    lands = dinocards.make("very_bad_lands", 3, max_steps=12)
    games = [
        *recorded(lands, 2, players=["Zoë", "seed:", "["]).replays,
        *recorded(lands, 1, steps=3, forfeit=True).replays,
        *recorded(dinocards.make("very_bad_lands", 2, dinosaurs="none"), 2).replays,
        *recorded(dinocards.make("super_tooth", 2), 1, steps=4).replays,
    ]
    return list(map(replays.dumps, games))


def outcome(games):
    found = []
    try:
        found.extend(games)
    except ValueError as error:
        found.append(str(error))
    return found


def assert_decoded_as_parsed(path):
    parser = _reading.Parser(path)
    parsed = outcome(
        _reading.encoded(number, *parser.game_and_replay(*line))
        for number, line in enumerate(read_lines(path))
    )
    assert outcome(_verifying.read_encoded(path)) == parsed
    return parsed


def test_usual_lines_are_not_parsed_one_by_one(tmp_path, usual_lines, monkeypatch):
    (path := tmp_path / "a.jsonl").write_text("".join(usual_lines * 3))
    expected = assert_decoded_as_parsed(path)
    monkeypatch.delattr(_verifying, "encoded")
    assert outcome(_verifying.read_encoded(path)) == expected
    assert len(expected) == 3 * len(usual_lines)


@pytest.mark.parametrize(
    ("old", "new", "is_sound"),
    [
        ('"seed":', '"seed":0', False),
        ('"seed":', '"seed":9007199254740992,"x":', False),
        ('"seed":', '"seed":1,"seed":', False),
        ('"seed":', '"seed":-', False),
        ('"end":', '"end" : "open","end":', False),
        ('"end":', '"game":"super_tooth-v0","end":', False),
        ('"end":', '"offender":null,"end":', True),
        ('"format":1', '"format":1,"end":"open"', False),
        ('"player_0"', f'"{"x" * 200}"', True),
        ('"player_0"', f'"{"x" * 201}"', False),
        ('"finished"', '"forfeit","offender":2', False),
        ('"seed":', '"sede":1,"seed":', False),
        ('"format":1', '"format":1.0', True),
        ('"max_steps":', '"max_steps":5,"max_steps":', False),
        ('"setup":null,', "", True),
        ('"digest":"', '"digest":"0', False),
        ('"}\n', '\\n"}\n', True),
        ('"winners":[', '"winners":[-1,', False),
        ('"format":1', '"format":2', False),
        ('"max_steps":1000', '"max_steps":2', False),
        ('"actions":["', '"actions":["fly","', False),
        ('"actions":["', '"actions":[,"', False),
        ('"actions":["', '"actions":[],"actions":["', False),
        ('"actions":["', '"actions":["Keep","', True),
        ('"actions":["', '"actions":["\\u006beep","', True),
        ('"winners":[', '"winners":[2,', False),
        ('"winners":[', '"winners":[0', False),
        ('"winners":[', '"winners":[1,1,', False),  # more than there are seats
        ('"winners":[', '"winners":[ ', True),
        ('"finished"', '"finished","offender":0', False),
        ('"finished"', '"forfeit"', False),
        ('"players":[', '"players":["more",', False),
        ('"player_0"', '"]"', True),
        ('"player_0"', '",\\"seed\\":"', True),
    ],
)
def test_a_changed_line_is_decoded_as_it_is_parsed(tmp_path, usual_lines, old, new, is_sound):
    line = usual_lines[3]
    assert old in line
    (path := tmp_path / "a.jsonl").write_text(line + line.replace(old, new) + line)
    assert len(assert_decoded_as_parsed(path)) == (3 if is_sound else 2)


@pytest.mark.parametrize(("seed", "is_sound"), [(2**53 - 1, True), (2**53, False)])
def test_a_decoded_seed_has_its_limit(tmp_path, usual_lines, seed, is_sound):
    line = json_columns.compact(json.loads(usual_lines[0]) | {"seed": seed}) + "\n"
    (path := tmp_path / "a.jsonl").write_text(line)
    assert isinstance(assert_decoded_as_parsed(path)[0], str) != is_sound


@pytest.mark.slow
def test_a_damaged_line_is_decoded_as_it_is_parsed(tmp_path, usual_lines):
    rng, path, refused = random.Random(0), tmp_path / "a.jsonl", 0
    for _ in range(1000):
        line = rng.choice(usual_lines)
        at = rng.randrange(line.index(',"seed":') - 3, len(line))
        put = rng.choice(["", *'019af,"[]{}\\ \0é', line[at : at + 9]])
        path.write_text(line + line[:at] + put + line[at + rng.randrange(3) :], "utf-8")
        refused += isinstance(assert_decoded_as_parsed(path)[-1], str)
    assert 500 < refused < 950
