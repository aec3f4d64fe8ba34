"""The pages on the games and on batches describe the code as it is."""

import dataclasses
import re
from itertools import compress

import numpy as np
import pytest
from PIL import Image

import dinocards
from docs import generate
from tests import generated
from tests.helpers import forfeits_expected, played


def section(page, heading):
    text = (generate.FOLDER / f"{page}.md").read_text(encoding="utf-8")
    return text.split(f"\n## {heading}\n")[1].split("\n## ")[0]


def rows(page, heading):
    """For each name in the first column of the section's tables, the names in the second."""
    cells = re.findall(r"^\| ?(`.*?)\|(.*?)\|", section(page, heading), re.MULTILINE)
    return {
        name: set(re.findall(r"`(\w+)", second))
        for first, second in cells
        for name in re.findall(r"`(\w+)", first)
    }


def test_the_generated_tables_are_current(name):
    page = (generate.FOLDER / f"{name}.md").read_text(encoding="utf-8")
    assert page == generate.current(name), "run: python docs/generate.py"


def test_every_key_of_a_table_a_setup_and_a_ruleset_is_listed(name):
    batch = dinocards.make(name).batch(1)
    batch.reset(seed=0)
    assert set(rows(name, "Table")) == set(batch.table(0, seat=0))
    for heading, wrong in (
        ("Setup", lambda: batch.reset(setup={"?": 0})),
        ("Ruleset", lambda: dinocards.make(name, ruleset={"game": name, "?": 0})),
    ):
        with pytest.raises(ValueError, match="accepted: ") as refusal:
            wrong()
        assert set(rows(name, heading)) == set(str(refusal.value).split(": ")[-1].split(", "))


@forfeits_expected
def test_every_kind_of_event_is_listed_with_its_keys(name):
    games, found = [dinocards.make(name, max_steps=50), dinocards.make(name, max_steps=9)], {}
    if name == "super_tooth":
        games.append(generated.super_tooth(2, [4], {"egg": 1, "t_rex": 1}))
    for game in games:
        batch = game.batch(40, autoreset=False, illegal="forfeit", record=True)
        for steps in (50, 1):
            batch.step(played(batch, steps).action_mask.argmin(axis=1), np.arange(40) == 0)
            for event in (event for row in range(40) for event in batch.events(row)):
                found[event["kind"]] = set(event) - {"kind", "step", "text"}
    assert rows(name, "Events") == found


def test_each_kind_of_row_fills_the_columns_that_its_page_names_and_no_others(name):
    games, used = [dinocards.make(name, max_steps=50), dinocards.make(name, max_steps=9)], {}
    if name == "super_tooth":
        games.append(generated.super_tooth(2, [4], {"egg": 1, "t_rex": 1}))
    for game in games:
        batch = game.batch(80, autoreset=False, illegal="forfeit", history=512)
        step = played(batch, 1, setup=generated.random_setups(game, 80))
        with pytest.warns(UserWarning, match="forfeited"):
            step = batch.step(step.action_mask.argmin(axis=1), np.arange(80) < 4)
        batch.play_out("random")
        for row in np.unique(batch.history(0).events.reshape(-1, len(game.event_fields)), axis=0):
            filled = compress(list(game.event_fields)[1:], row[1:])
            used.setdefault(game.event_kinds[row[0]], set()).update(filled)
    meanings = re.findall(r"^\|`(\w+)`\|\d+\|([^|]*)\|$", section(name, "History"), re.MULTILINE)
    assert used == {
        kind: set(re.findall(r"`(\w+)`", meaning)) & set(game.event_fields)
        for kind, meaning in meanings
    }


@pytest.mark.parametrize("pictured", generate.PICTURED)
def test_the_picture_is_current(pictured):
    with Image.open(generate.FOLDER / "images" / f"{pictured}.png") as stored:
        shown, drawn = np.array(stored, int), np.array(generate.picture(pictured), int)
    assert shown.shape == drawn.shape, "run: python docs/generate.py"
    # Releases of Pillow may smooth letters differently.
    assert (abs(shown - drawn) > 64).mean() < 0.005, "run: python docs/generate.py"


def test_every_field_of_a_step_is_explained():
    fields = {field.name for field in dataclasses.fields(dinocards.Step)}
    assert set(rows("batches", "Stepping")) == fields
