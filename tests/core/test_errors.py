"""A wrong option, ruleset, setup or action is named, along with what would be accepted."""

from contextlib import contextmanager

import numpy as np
import pytest

import dinocards
from dinocards.envs import super_tooth_v0
from tests.helpers import assert_same_games, legal_names, played

VBL, TOOTH = "very_bad_lands", "super_tooth"


@contextmanager
def refused(words):
    """`words` has `|` between the things that the message must say."""
    with pytest.raises(ValueError) as caught:  # noqa: PT011
        yield
    message = str(caught.value)
    assert "\n" not in message
    assert [word for word in words.split("|") if word not in message] == [], message


@pytest.mark.parametrize(
    ("name", "options", "words"),
    [
        ("super_toth", {}, "'super_toth'|did you mean 'super_tooth'|very_bad_lands"),
        (None, {}, "None|super_tooth"),
        ("super_tooth-v9", {}, "v9|v0|upgrade"),
        (VBL, {"num_players": 11}, "num_players|2 to 10|11"),
        (TOOTH, {"num_players": 5}, "num_players|2 to 4|5"),
        (TOOTH, {"num_players": 3.0}, "num_players|whole number|3.0"),
        (TOOTH, {"players": 3}, "'players'|did you mean 'num_players'"),
        (TOOTH, {"dinosaurs": "none"}, "super_tooth option 'dinosaurs'|max_steps"),
        (TOOTH, {"reward": "dense"}, "reward 'dense'|win_loss, zero_sum"),
        (TOOTH, {"max_steps": 0}, "max_steps|from 1|not 0"),
        (TOOTH, {"ruleset": 3}, "ruleset|TOML file or a mapping|3"),
        (TOOTH, {"ruleset": {}}, 'game = "super_tooth"'),
        (TOOTH, {"ruleset": {"game": VBL}}, "for very_bad_lands, not super_tooth"),
        (VBL, {"dinosaurs": "all"}, "'all'|draft, deal, none"),
        (VBL, {"dinosaurs": False}, "False|draft, deal, none|a name per seat"),
        (VBL, {"dinosaurs": ["oviraptor"]}, "one per seat|4 entries|not 1"),
        (VBL, {"dinosaurs": ["oviraptr"] * 4}, "'oviraptr'|did you mean 'oviraptor'"),
    ],
)
def test_a_wrong_option(name, options, words):
    with refused(words):
        dinocards.make(name, **options)


def herd(**entries):
    return {"plant_eaters": entries, "meat_eaters": {}}


CHASER = {"count": 5, "chases": True}


@pytest.mark.parametrize(
    ("name", "ruleset", "words"),
    [
        (VBL, {"live": 2}, "'live'|did you mean 'lives'"),
        (VBL, {"lives": 10}, "lives|max_lives|1 to 9|10"),
        (VBL, {"boxes": 3}, "boxes|1 to 2|3"),
        (VBL, {"roster": ["oviraptor"] * 5}, 'needs 8|gives 5|boxes = 2|dinosaurs="deal"'),
        (VBL, {"iguanodon": {"cards": [12]}}, "iguanodon.cards|1 to 11|12"),
        (TOOTH, {"target": {2: 5}}, "target|4 players|only for: 2"),
        (TOOTH, {"exchange": {3: 0}}, "exchange.3|from 1|not 0"),
        (TOOTH, {"events": {"eggs": 1}}, "'eggs'|did you mean 'egg'"),
        (TOOTH, herd(), "at least one card"),
        (TOOTH, herd(draw={"count": 5}), "'draw' is taken"),
        (TOOTH, herd(fern={"count": -1}), "plant_eaters.fern.count|from 0|-1"),
        (TOOTH, herd(one=CHASER, two=CHASER), "at most one|one and two"),
        (TOOTH, {"plant_eaters": {"fern": CHASER}}, "allosaurus.eats|'apatosaurus'|fern"),
    ],
)
def test_a_wrong_ruleset(name, ruleset, words):
    with refused(words):
        dinocards.make(name, ruleset={"game": name} | ruleset)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"size": 0}, "size|from 1|not 0"),
        ({"backend": "jax"}, "backend 'jax'|auto, numba, numpy"),
        ({"threads": 0}, "threads|from 1|not 0"),
        ({"autoreset": "no"}, "autoreset|true or false|'no'"),
        ({"illegal": "ignore"}, "illegal 'ignore'|raise, forfeit"),
        ({"record": "games.jsonl"}, "record|true or false"),
    ],
)
def test_a_wrong_option_of_a_batch(options, words):
    with refused(words):
        dinocards.make(TOOTH).batch(**{"size": 2} | options)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"render_mode": "svg"}, "render_mode 'svg'|ansi"),
        ({"render_seat": 4}, 'render_seat|"all"|0 to 3|4'),
        ({"num_player": 3}, "did you mean 'num_players'"),
        ({"max_steps": 4, "max_cycles": 4}, "max_steps or max_cycles"),
    ],
)
def test_a_wrong_option_of_an_environment(options, words):
    with refused(words):
        super_tooth_v0.env(**options)


PLANTS = ["ankylosaurus", "apatosaurus", "parasaurolophus", "stegosaurus", "triceratops"]


@pytest.mark.parametrize(
    ("name", "setup", "words"),
    [
        (VBL, {"decks": []}, "'decks'|did you mean 'deck'"),
        (VBL, {"deck": [12]}, "deck|1 to 11|12"),
        (VBL, {"deck": [3, 3]}, "the 3 2 times|has 1"),
        (VBL, {"lives": [1, 0]}, "lives|1 to 9|not 0"),
        (VBL, {"lives": [1]}, "one per seat|2 entries"),
        (VBL, {"first_player": 2}, "first_player|0 to 1|2"),
        (VBL, {"offers": [["oviraptor"]] * 2}, "offers|2 entries|not 1"),
        (VBL, {"offers": [], "dinosaurs": []}, "dinosaurs|offers|not both"),
        (VBL, [None, {"lives": 3}], "game 1|lives|list"),
        (VBL, [None] * 3, "setup|2 entries|not 3"),
        (TOOTH, {"hands": [["egg"], []]}, "hand 'egg'|triceratops"),
        (TOOTH, {"tokens": [5, 0]}, "below the target|0 to 4|5"),
        (TOOTH, {"landscape": PLANTS}, "landscape|0 to 4|5"),
        (TOOTH, {"discard": ["t_rex"], "draw": ["t_rex"]}, "2 of t_rex|has 1"),
        (TOOTH, {"hot_sun": True, "draw": ["hot_sun"]}, "2 of hot_sun|has 1"),
        (TOOTH, [None, {"banished": PLANTS * 10}], "game 1|before any decision"),
    ],
)
def test_a_wrong_setup_changes_no_game(name, setup, words, backend):
    batch = dinocards.make(name, 2).batch(2, backend=backend)
    played(batch, 3)
    before = batch.clone()
    with refused(words):
        batch.reset(seed=1, setup=setup)
    assert_same_games(batch, before)


@pytest.mark.parametrize("illegal", ["raise", "forfeit"])
@pytest.mark.parametrize(
    ("actions", "words"),
    [
        ([0, 999], "game 1|999|from 0 to"),
        ([0, -1], "game 1|-1|from 0 to"),
        ([0, -2], "game 1|-2|from 0 to"),
        (np.array([0, 2**64 - 1], np.uint64), "game 1|from 0 to"),
        ([0, 2**70], "game 1|an index"),
        ([0, 0.0], "game 1|0.0|an index|name"),
        (np.zeros(2), "0.0|an index|name"),
        ([0, True], "game 1|True"),
        ([0, None], "game 1|None"),
        (["keep", "kep"], "game 1|'kep'|did you mean 'keep'"),
        ([0], "shape (2,)|(1,)"),
        (0, "shape (2,)"),
        ([[0], [0]], "shape (2,)|(2, 1)"),
    ],
)
def test_what_is_not_an_action_always_raises(actions, words, illegal, backend):
    batch = dinocards.make(VBL, dinosaurs="none").batch(2, backend=backend, illegal=illegal)
    batch.reset(seed=0)
    before = batch.clone()
    with refused(words):
        batch.step(actions)
    assert_same_games(batch, before)


def test_an_illegal_action_names_the_game_the_action_and_the_legal_ones(name, backend):
    batch = dinocards.make(name).batch(3, backend=backend)
    mask = played(batch, 5).action_mask
    actions = [*mask.argmax(axis=1)[:2], mask[2].argmin()]
    words = ["game 2", batch.game.actions[actions[2]], *legal_names(batch.game, mask[2])]
    with refused("|".join(words)):
        batch.step(actions)
    assert issubclass(dinocards.IllegalActionError, ValueError)


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda batch: batch.reset(seed=-1), "seed|from 0|-1"),
        (lambda batch: batch.reset(seed=[0, 2**53]), "seeds|9007199254740992"),
        (lambda batch: batch.reset(seed=[1]), "seeds|shape (2,)"),
        (lambda batch: batch.reset(seed=0.5), "seed|whole number|0.5"),
        (lambda batch: batch.reset(where=[0, 1]), "where|boolean"),
        (lambda batch: batch.view(where=[True]), "where|shape (2,)"),
        (lambda batch: batch.observe(4), "seat|0 to 3|4"),
        (lambda batch: batch.resample([0, -1]), "seats|0 to 3|-1"),
        (lambda batch: batch.table(2), "index|0 to 1|2"),
        (lambda batch: batch.table(0, -1), "seat|0 to 3|-1"),
        (lambda batch: batch.clone([2]), "indices|0 to 1|2"),
        (lambda batch: batch.replay(0), "record=True"),
        (lambda batch: batch.events(0), "record=True"),
        (lambda batch: batch.view().text(2), "row|0 to 1|2"),
        (lambda batch: batch.view().resample(0), "draws|from 1|not 0"),
        (lambda batch: batch.game.batch(2).reset(where=[True, False]), "first reset|every game"),
    ],
)
def test_a_wrong_argument(call, words):
    batch = dinocards.make(TOOTH).batch(2)
    batch.reset(seed=0)
    with refused(words):
        call(batch)


def test_a_batch_asks_to_be_reset_first():
    batch = dinocards.make(TOOTH).batch(1)
    for call in (lambda: batch.step([0]), batch.view, batch.state, batch.final, batch.clone):
        with pytest.raises(RuntimeError, match=r"call reset\(\) first"):
            call()
