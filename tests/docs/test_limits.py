"""docs/limits.md against the code, and what happens at the limits and beyond."""

import dataclasses
import json
import re
import sys
from pathlib import Path
from pkgutil import resolve_name

import pytest

import dinocards
from dinocards import replays
from tests.helpers import python
from tests.recordings import recorded

ROOT = Path(__file__).parents[2]
ROWS = re.findall(r"^\| (.+?) \| ([0-9,]+) \|", (ROOT / "docs/limits.md").read_text("utf-8"), re.M)
STATED = {what: int(number.replace(",", "")) for what, number in ROWS}
CONSTANTS = {
    "Players, Very Bad Lands": "_games.very_bad_lands.cards:MAX_PLAYERS",
    "Players, Super Tooth": "_games.super_tooth.cards:MAX_PLAYERS",
    "`max_steps`": "_core.options:MAX_STEPS_LIMIT",
    "A seed": "_kit.chance:SEED_LIMIT",
    "Games in a batch, a resample or a vector env": "_core.arguments:MAX_SIZE",
    "Events in a window of history": "_core.arguments:MAX_WINDOW",
    "Events in all windows of a batch": "_core.arguments:MAX_EVENTS",
    "`shaping`, up or down": "envs._options:MAX_SHAPING",
    "`threads`": "_util.cores:MAX_THREADS",
    "Opponents in a pool": "envs._single_agent:MAX_POOL",
    "Characters in a ruleset file": "_kit.rulesets:MAX_FILE_CHARACTERS",
    "Dots in one line of TOML": "_kit.rulesets:MAX_LINE_DOTS",
    "Lives and `max_lives`": "_games.very_bad_lands.ruleset:MAX_LIVES",
    "Boxes": "_games.very_bad_lands.cards:MAX_BOXES",
    "Dinosaurs in a roster": "_games.very_bad_lands.ruleset:MAX_ROSTER",
    "Kinds of Dinosaur": "_games.very_bad_lands.cards:MAX_SPECIES",
    "A Dinosaur's value at the Reveal": "_games.very_bad_lands.cards:HIGHEST_VALUE",
    "`protected_by_river`": "_games.very_bad_lands.powers:MAX_RIVER",
    "A bonus, up or down": "_games.very_bad_lands.powers:MAX_BONUS",
    "Cards in a Super Tooth deck": "_games.super_tooth.cards:MAX_CARDS",
    "Species": "_games.super_tooth.ruleset:MAX_SPECIES",
    "Species of plant-eater": "_games.super_tooth.cards:MAX_PLANTS",
    "Characters in a card's name": "_kit.rulesets:MAX_NAME_LENGTH",
    "Rows in an exchange table": "_games.super_tooth.cards:MAX_SET_SIZES",
    "Tokens, as a target or a payment": "_games.super_tooth.ruleset:MAX_TOKENS",
    "Characters in a line": "_util.lines:MAX_LINE",
    "Values in a line": "replays._reading:MAX_VALUES",
    "Characters in a game's options": "replays._reading:MAX_HEAD",
    "Characters of blank lines in a row": "_util.lines:MAX_BLANK",
    "Characters in a player's name": "_core.agent:MAX_PLAYER_NAME",
    "Expansion of a gzipped file, as a factor": "_util.lines:MAX_EXPANSION",
    "Characters that may expand by any factor": "_util.lines:EXPANSION_GRACE",
    "Steps in an HTML export": "_viewer.page:MAX_STEPS",
    "Steps in a GIF export": "_viewer.gif:MAX_STEPS",
    "Bytes in a request to `play --web`": "_cli.play.server:MAX_REQUEST_BYTES",
    "Bytes in a checkpoint": "agents._checkpoints:MAX_BYTES",
    "Layers in a checkpoint": "agents._checkpoints:MAX_LAYERS",
    "Units in a checkpoint's layer": "agents._checkpoints:MAX_WIDTH",
    "Bytes in a training run's saved state": "agents.selfplay._folder:MAX_STATE_BYTES",
    "Decisions in a training rollout": "agents.selfplay._settings:MAX_ROLLOUT",
    "Bytes of a network's inputs in a rollout": "agents.selfplay._settings:MAX_ROLLOUT_BYTES",
    "Opponents in training": "agents.selfplay._train:MAX_OPPONENTS",
    "Numbers that a loss logs": "agents.selfplay._minibatch:MAX_LOGGED",
    "Entries in a training `mix`": "agents.selfplay._manifest:MAX_MIX",
    "`retries` of a reply": "_core.replies:MAX_RETRIES",
    "Marked answers in a reply": "_core.reply_marks:MAX_MARKS",
    "Positions in one call of `text.dataset`": "envs._text.dataset:MAX_POSITIONS",
    "The budget of `search` and `expert`": "agents._search:MAX_BUDGET",
    "Agents in an arena": "agents._arena:MAX_AGENTS",
    "Characters in a serialised OpenSpiel state": "envs._open_spiel.reading:MAX_STATE",
    "Games in an arena": "agents._arena:MAX_GAMES",
    "Agents in one evaluation of a task": "agents.tasks._task:MAX_AGENTS",
    "Runs of one method in a plot": "agents.tasks._plot:MAX_RUNS",
    "Games to score a response": "agents.exploit._measure:MAX_GAMES",
    "Players": "agents.exploit._sizes:MOST_PLAYERS",
    "Leaves of a round": "agents.exploit._sizes:MOST_LEAVES",
    "States of lives": "agents.exploit._sizes:MOST_STATES",
    "Leaves times states of lives, over all of a game's trees": "agents.exploit._sizes:MOST_WORK",
    "The same, for `solve`": "agents.exploit._sizes:MOST_TO_SOLVE",
    "Iterations of `solve`": "agents.exploit._solution:MAX_ITERATIONS",
    "Sampled line-ups": "agents.exploit._measure:MAX_LINE_UPS",
}


@pytest.mark.parametrize("what", CONSTANTS | STATED)
def test_the_stated_limit_is_the_one_in_the_code(what):
    if ".selfplay." in CONSTANTS[what]:
        pytest.importorskip("torch")
    assert STATED[what] == resolve_name(f"dinocards.{CONSTANTS[what]}") - (what == "A seed")


def lands(**rules):
    return dinocards.make("very_bad_lands", ruleset={"game": "very_bad_lands", **rules})


def tooth(plants, meats=0, count=1, **rules):
    rules["plant_eaters"] = {name: {"count": count} for name in plants}
    rules["meat_eaters"] = {f"m{n}": {"count": 1, "eats": [*plants]} for n in range(meats)}
    return dinocards.make("super_tooth", ruleset={"game": "super_tooth", **rules})


def numbered(count):
    return [f"p{n}" for n in range(count)]


OF_SIZE = {
    "Players, Very Bad Lands": lambda n: dinocards.make("very_bad_lands", n),
    "Players, Super Tooth": lambda n: dinocards.make("super_tooth", n),
    "`max_steps`": lambda n: dinocards.make("super_tooth", max_steps=n),
    "Lives and `max_lives`": lambda n: lands(lives=n, max_lives=n),
    "Boxes": lambda n: lands(boxes=n),
    "Dinosaurs in a roster": lambda n: lands(roster=["oviraptor"] * n, boxes=2),
    "Kinds of Dinosaur": lambda n: lands(powers={name: {} for name in numbered(n - 12)}),
    "A Dinosaur's value at the Reveal": lambda n: lands(
        powers={"oviraptor": {"day_bonus": 100, "card_bonus": {11: n - 111}}}
    ),
    "`protected_by_river`": lambda n: lands(powers={"oviraptor": {"protected_by_river": n}}),
    "A bonus, up or down": lambda n: lands(iguanodon={"bonus": -n}),
    "Cards in a Super Tooth deck": lambda n: tooth(["a"], count=n - 5, events={"t_rex": 5}),
    "Species": lambda n: tooth(numbered(13), n - 13),
    "Species of plant-eater": lambda n: tooth(numbered(n), 5),
    "Characters in a card's name": lambda n: tooth(["é" * n], count=9),
    "Rows in an exchange table": lambda n: tooth(
        numbered(16), 10, exchange=dict.fromkeys(range(1, n + 1), 1)
    ),
    "Tokens, as a target or a payment": lambda n: tooth(
        ["a"], count=50, target={4: n}, exchange={1: 249, 2: n}
    ),
}


@pytest.mark.parametrize("what", OF_SIZE)
def test_a_game_at_a_limit_is_played_and_stored_and_one_more_is_refused(tmp_path, what):
    games = recorded(OF_SIZE[what](STATED[what]), 4, steps=40)
    replays.write(tmp_path / "a.jsonl", games.replays)
    (data,) = replays.transitions(tmp_path / "a.jsonl")
    assert len(data) == sum(map(len, games.decisions))
    with pytest.raises(ValueError, match=rf"(to|limits? (is|are)|at most|and) {STATED[what]:,}\b"):
        OF_SIZE[what](STATED[what] + 1)


def test_a_game_too_long_to_be_read_is_not_written(tmp_path):
    name = "\N{SAUROPOD}" * 40
    rules = tooth([name], count=9).options["ruleset"]
    game = dinocards.make("super_tooth", ruleset=rules, max_steps=100_000)
    (replay,) = recorded(game, 1, steps=0).replays
    long = dataclasses.replace(replay, actions=[f"collect {name} 1"] * 40_000)
    with pytest.raises(ValueError, match="16,777,216 characters"):
        replays.write(tmp_path / "a.jsonl", [long])
    assert not list(tmp_path.iterdir())


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="caps the address space")
def test_oversized_input_is_refused_under_a_cap_on_memory_and_time(tmp_path, monkeypatch):
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "1")  # each would reserve address space
    done = python("-m", "tests.oversized", tmp_path, cwd=ROOT)
    assert done.returncode == 0, done.stdout + done.stderr
    refusals = [json.loads(line) for line in done.stdout.splitlines()]
    assert len(refusals) > 20
    for words, message in refusals:
        assert words in str(message)
        assert len(message) < 1000
