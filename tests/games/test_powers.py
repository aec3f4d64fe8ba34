"""The Dinosaurs' powers as ruleset data."""

import re
from importlib import resources

import numpy as np
import pytest

import dinocards
from dinocards import agents
from dinocards._core.batch import rulebook_of
from dinocards._drawing.scene import Glyph, Text
from dinocards._games.very_bad_lands.powers import KINDS
from dinocards._games.very_bad_lands.state import Powers
from dinocards._kit.states import dtype_of
from tests import generated
from tests.helpers import legal_names, picture_of, random_actions, tables
from tests.recordings import command
from tests.referees.very_bad_lands import DINOSAURS, FIRST_BOX


def make(players=4, dinosaurs=None, **rules):
    ruleset = {"game": "very_bad_lands", **rules}
    return dinocards.make("very_bad_lands", players, ruleset=ruleset, dinosaurs=dinosaurs)


def dealt(powers, deck, backend="auto"):
    """A game in which seat k is the k-th of these Dinosaurs."""
    batch = make(len(powers), list(powers), powers=powers).batch(1, backend=backend, record=True)
    batch.reset(seed=0, setup={"deck": deck})
    return batch


def play(batch, *actions):
    for action in actions:
        batch.step([action])
    return batch.table(0)


def legal(batch):
    return legal_names(batch.game, batch.view().action_mask[0])


@pytest.mark.parametrize("original", DINOSAURS)
def test_a_renamed_copy_plays_exactly_as_the_original(original, backend):
    others = ["oviraptor", "tyrannosaurus", "plesiosaurus", "protoceratops"]
    usual = make(5, [*others[:2], original, *others[2:]])
    # With all twelve places taken, the copy is the 24th.
    powers = {f"filler_{number}": {} for number in range(11)} | {"twin": FIRST_BOX[original]}
    renamed = make(5, [*others[:2], "twin", *others[2:]], powers=powers)
    first, second = (game.batch(32, backend=backend) for game in (usual, renamed))
    heuristics = [agents.load("heuristic", game) for game in (usual, renamed)]
    step, _, rng = first.reset(seed=0), second.reset(seed=0), np.random.default_rng(0)
    for _ in range(30):
        masks = second.view().action_mask
        assert [legal_names(renamed, row) for row in masks] == [
            legal_names(usual, row) for row in step.action_mask
        ]
        chosen = [
            np.array(batch.game.actions)[agent.act(batch.view())].tolist()
            for agent, batch in zip(heuristics, (first, second), strict=True)
        ]
        assert chosen[0] == chosen[1]
        names = [usual.actions[action] for action in random_actions(step.action_mask, rng)]
        step, other = first.step(names), second.step(names)
        assert np.array_equal(step.reward, other.reward)
    assert str(tables(first)) == str(tables(second)).replace("twin", original)


def test_the_heuristic_drafts_a_copy_as_it_does_the_original():
    copies = {f"copy_of_{name}": entry for name, entry in FIRST_BOX.items()}
    game = make(2, powers=copies)
    pairs = [[first, second] for first in DINOSAURS for second in DINOSAURS]
    picks = []
    for prefix in ("", "copy_of_"):
        batch = game.batch(len(pairs))
        batch.reset(setup=[{"offers": [[prefix + name for name in pair]] * 2} for pair in pairs])
        actions = agents.load("heuristic", game).act(batch.view())
        picks.append([game.actions[action].replace(prefix, "") for action in actions])
    assert picks[0] == picks[1]


@pytest.mark.parametrize(
    "rules",
    [
        {"powers": FIRST_BOX},
        {"powers": {"Oviraptor": {"Steals": True, "venom": False, "card_bonus": {2: 0}}}},
        {"powers": {"iguanodon": {"card_bonus": {"Glaciation": 10}}}, "iguanodon": {"bonus": 10}},
        {"second_roster": DINOSAURS[::-1]},
        {"powers": {}},
    ],
)
def test_spelling_out_a_default_changes_neither_fingerprint_nor_options(rules):
    assert (make(8, **rules).fingerprint, make(8, **rules).options) == (
        make(8).fingerprint,
        make(8).options,
    )


def test_both_forms_of_the_iguanodons_bonus_give_one_game():
    short = make(iguanodon={"cards": [2, 3], "bonus": 7})
    assert make(powers={"iguanodon": {"card_bonus": {3: 7, 2: 7}}}) == short != make()


def test_new_dinosaurs_follow_the_first_twelve_by_name():
    game = make(2, powers={"Zuniceratops": {}, "brachiosaurus": {"venom": True}})
    assert game.actions[-3:] == ("pick brachiosaurus", "pick zuniceratops", "steal +1")
    step = game.batch(1).reset(setup={"offers": [["zuniceratops", "tyrannosaurus"]] * 2})
    assert game.fields["offers"].of(step.observation)[0].nonzero()[0].tolist() == [11, 13]
    assert game == dinocards.make(game.id, **game.options)


def test_the_second_box_has_its_own_roster():
    rules = {"roster": ["oviraptor"] * 10, "second_roster": ["new"] * 4, "powers": {"new": {}}}
    batch = make(7, **rules).batch(1)
    batch.reset(seed=0)
    offered = [name for pair in batch.table(0)["offers"] for name in pair]
    assert sorted(offered) == ["new"] * 4 + ["oviraptor"] * 10
    with pytest.raises(ValueError, match="needs 16 Dinosaurs, but the roster gives 14"):
        make(8, **rules)


def test_bonuses_add_up_and_count_by_day_or_at_night(backend):
    own = {"card_bonus": {2: 30}, "show_bonus": -5, "day_bonus": 1, "night_bonus": 7}
    for river, value in (6, 2 + 30 - 5 + 1), (11, 2 + 30 - 5 + 7):
        batch = dealt({"a": own, "b": {}}, [2, 9, river], backend)
        assert play(batch, "show", "keep")["last_reveal"]["values"] == [value, 9]


def test_a_thief_ignores_a_refusal(backend):
    for powers, allowed in ({}, False), ({"steals": True}, True):
        batch = dealt({"a": powers, "b": {"refuses_swaps": True}}, [2, 9, 6], backend)
        assert ("swap left" in legal(batch)) == allowed


def test_a_theft_is_taken_back_but_its_victim_stays_robbed(backend):
    powers = {"a": {"show_bonus": 9}, "b": {}, "c": {"steals": True, "takes_back": True}, "d": {}}
    batch = dealt(powers, [2, 6, 9, 10, 1], backend)
    assert play(batch, "show", "keep", "steal +2")["cards"] == [9, 6, 2, 10]
    assert legal(batch) == {"accept", "take back"}
    assert (
        batch.game.actions[agents.load("heuristic", batch.game).act(batch.view())[0]] == "take back"
    )
    table = play(batch, "take back")
    assert (table["cards"], table["robbed"][0], table["shown"][0]) == ([2, 6, 9, 10], True, False)
    assert play(batch, "keep")["last_reveal"]["values"][0] == 2


def test_venom_acts_only_on_a_loss_as_the_lowest(backend):
    swimmer = {"protected_by_river": 6}
    for deck, lost in ([2, 9, 10, 6], [1, 1, 0]), ([9, 10, 2, 6], [0, 0, 1]):
        batch = dealt(
            {"a": {"venom": True}, "b": swimmer | {"venom": True}, "c": {}}, deck, backend
        )
        assert play(batch, "keep", "keep", "keep")["last_reveal"]["lost"] == lost


def test_words_and_pictures_follow_the_powers():
    powers = {
        "sea_cow": {"protected_by_river": 6, "show_bonus": -3},
        "viper": {"venom": True, "gains_life_with": [2, 11]},
    }
    batch = dealt(powers, [9, 10, 6])
    table = play(batch, "show")
    assert "shown for -3" in batch.view().text(0)
    shapes = [s for row in picture_of(batch.game, table).rows for each in row for s in each.shapes]
    assert {"Sea Cow", "shown -3"} <= {shape.text for shape in shapes if isinstance(shape, Text)}
    assert "plain_figure" in {shape.name for shape in shapes if isinstance(shape, Glyph)}
    play(batch, "keep")
    (reveal,) = (event for event in batch.events(0) if event["kind"] == "reveal")
    assert reveal["protected_by"] == ["sea_cow", None]
    assert "a River of 6 or more and loses a life to the Viper's venom" in reveal["text"]
    texts = rulebook_of(batch.game).card_texts()
    assert texts["Sea Cow"] == (
        "Can spend its turn showing its card, which then counts 3 less. "
        "Is protected when the River adds up to 6 or more."
    )
    assert texts["Viper"].endswith("unharmed with the 2 or the Night.")
    assert "Sea Cow" in batch.replay(0)._repr_html_()


def test_the_volcano_says_which_piles_it_shuffles():
    text = rulebook_of(dinocards.make("super_tooth")).card_texts()["Volcano"]
    assert "the Landscape and the discards are shuffled into the draw pile" in text


def test_every_kind_of_power_has_a_field_and_words():
    assert dtype_of(Powers).names == tuple(KINDS)
    for entry in FIRST_BOX.values():
        for kind, value in entry.items():
            assert (
                rulebook_of(make(powers={"new": {kind: value}})).card_texts()["New"] != "No power."
            )
    assert {kind for entry in FIRST_BOX.values() for kind in entry} == set(KINDS)


@pytest.mark.parametrize(
    "rules",
    [
        {},
        {"powers": generated.mixed_powers(2, 11) | {"iguanodon": {}, 'é "x"': {}}},
        {"iguanodon": {"cards": [], "bonus": 5}, "second_roster": ["oviraptor"], "boxes": 2},
    ],
)
def test_printed_rules_read_back_as_the_same_game(rules, tmp_path):
    (tmp_path / "a.toml").write_text(rulebook_of(make(**rules)).ruleset_toml(), encoding="utf-8")
    assert dinocards.make("very_bad_lands", ruleset=tmp_path / "a.toml") == make(**rules)


def test_the_printed_rules_mark_a_guess_until_it_is_corrected(capsys, tmp_path):
    def guesses(text):
        return re.findall(r"^(\w+) = \{.*# ASSUMED", text, re.M)

    printed = command(capsys, "rules", "very-bad-lands").out
    assert printed == (resources.files("dinocards._games.very_bad_lands") / "v0.toml").read_text()
    assert guesses(printed) == ["iguanodon", "spinosaurus", "tyrannosaurus"]
    mine = printed.replace("spinosaurus = {}", "spinosaurus = { venom = true }") + "slip = {}\n"
    (tmp_path / "mine.toml").write_text(mine)
    again = command(capsys, "rules", "very-bad-lands", "--ruleset", tmp_path / "mine.toml").out
    assert guesses(again) == ["iguanodon", "tyrannosaurus"]
    assert "slip = {}  # in no roster" in again


@pytest.mark.parametrize(
    ("rules", "message"),
    [
        (
            {"powers": {"a": {"vennom": True}}},
            r"unknown powers\.a key 'vennom'; did you mean 'venom'",
        ),
        ({"powers": {"a": {"venom": 1}}}, r"powers\.a\.venom must be true or false"),
        ({"powers": {"a": {"day_bonus": 1.5}}}, "day_bonus must be a whole number"),
        ({"powers": {"a": {"protected_by_river": -1}}}, "from 0 to 154"),
        ({"powers": {"a": {"gains_life_with": [12]}}}, "from 1 to 11, not 12"),
        ({"powers": {"a": {"gains_life_with": 1}}}, "must be a list"),
        ({"powers": {"a": {"card_bonus": {"Nigt": 1}}}}, "did you mean 'night'"),
        ({"powers": {"a": {"card_bonus": {11: 1, "night": 2}}}}, "the card 11 twice"),
        ({"powers": {"a": {"night_bonus": -100, "show_bonus": -31}}}, "add up to a value of -129"),
        ({"powers": {"a": True}}, r"powers\.a must be a table"),
        ({"powers": {"A b": {}, "a_b": {}}}, "'a_b' in powers is taken"),
        ({"powers": {"None": {}}}, "'none' in powers is taken"),
        ({"powers": {"lives": 2}}, r"'lives' is inside \[powers\]; move it above"),
        ({"powers": {"\x1b[2J": {}}}, "printable"),
        ({"powers": {"iguanodon": {}}, "iguanodon": {"bonus": 3}}, "differ; keep one"),
        ({"second_roster": ["brachiosaurus"]}, "unknown Dinosaur 'brachiosaurus'"),
    ],
)
def test_a_mistake_is_named(rules, message):
    with pytest.raises(ValueError, match=message):
        make(**rules)
