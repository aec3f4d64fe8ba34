"""`dinocards.make` and the members of a Game."""

import copy
import pickle

import numpy as np
import pytest

import dinocards
from tests.helpers import SEATINGS, every_seating, played, python

VBL = {"game": "very_bad_lands"}
TOOTH = {"game": "super_tooth"}


def test_defaults(name):
    game = dinocards.make(name)
    assert (game.name, game.id, game.num_players) == (name, f"{name}-v0", 4)
    assert game.options["reward"] == "win_loss"
    assert game.options["max_steps"] == {"very_bad_lands": 1000, "super_tooth": 2000}[name]
    assert game.options.get("dinosaurs") == {"very_bad_lands": "draft", "super_tooth": None}[name]


def test_a_name_may_pin_the_version_and_take_hyphens(name):
    assert dinocards.make(f"{name}-v0") == dinocards.make(name.replace("_", "-"))


def test_a_game_is_immutable(name):
    ruleset = dinocards.make(name).options["ruleset"]
    game = dinocards.make(name, ruleset=ruleset)
    before = copy.deepcopy(game.options)
    for change in (
        lambda: setattr(game, "num_players", 3),
        lambda: setattr(game, "anything", 3),
        lambda: delattr(game, "actions"),
        lambda: setattr(game.fields["phase"], "bound", 3),
        lambda: game.fields.pop("phase"),
    ):
        with pytest.raises(AttributeError):
            change()
    for table in [*ruleset.values(), *game.options["ruleset"].values()]:
        if isinstance(table, dict | list):
            table.clear()
    assert game.options == dinocards.make(name).options == before


def test_a_game_survives_pickling_copying_and_its_own_options(name):
    game = dinocards.make(name, 3, reward="zero_sum", max_steps=77)
    remade = dinocards.make(game.id, **game.options)
    assert {game, remade, pickle.loads(pickle.dumps(game)), copy.deepcopy(game)} == {game}
    assert game != dinocards.make(name, 3)


@every_seating
def test_actions_are_distinct_names_and_fields_tile_their_arrays(name, players):
    game = dinocards.make(name, players)
    assert isinstance(game.actions, tuple)
    assert len(set(game.actions)) == len(game.actions)
    batch = game.batch(2)
    observation = batch.reset(seed=0).observation
    assert observation.shape[1] == game.observation_size
    for fields, array in ((game.fields, observation), (game.state_fields, batch.state())):
        covered = [i for field in fields.values() for i in range(array.shape[1])[field.slice]]
        assert covered == list(range(array.shape[1]))
        for field in fields.values():
            assert field.meaning
            assert 1 <= field.bound <= 255
            assert field.of(array).shape == (2, *field.shape)
            assert field.of(array[0]).shape == field.shape


def test_fields_mark_what_is_remembered(name):
    remembered = {key for key, field in dinocards.make(name).fields.items() if field.remembered}
    expected = {
        "very_bad_lands": {"known", "high", "low", "buried"},
        "super_tooth": {"draw", "known", "unplaced"},
    }
    assert remembered == expected[name]


def test_the_fingerprint_changes_with_the_game_the_players_and_the_ruleset():
    rulesets = [
        VBL | {"lives": 2},
        VBL | {"max_lives": 8},
        VBL | {"boxes": 2},
        VBL | {"roster": ["oviraptor"] * 8},
        VBL | {"iguanodon": {"cards": [3], "bonus": 9}},
        VBL | {"iguanodon": {"cards": [2], "bonus": 10}},
        TOOTH | {"target": {4: 4}},
        TOOTH | {"exchange": {3: 1, 4: 2, 5: 4}},
        TOOTH | {"events": {"egg": 3}},
        TOOTH | {"meat_eaters": {}},
    ]
    games = [dinocards.make(*seating) for seating in SEATINGS]
    games += [dinocards.make(ruleset["game"], ruleset=ruleset) for ruleset in rulesets]
    assert len({game.fingerprint for game in games}) == len(games)


@pytest.mark.parametrize(
    ("name", "option"),
    [
        ("very_bad_lands", {"dinosaurs": "none"}),
        ("very_bad_lands", {"dinosaurs": ["oviraptor", None, None, "iguanodon"]}),
        ("very_bad_lands", {"ruleset": VBL | {"boxes": 1}}),
        ("super_tooth", {"reward": "zero_sum"}),
        ("super_tooth", {"max_steps": 5}),
    ],
)
def test_other_options_change_neither_actions_fields_nor_fingerprint(name, option):
    one, other = dinocards.make(name), dinocards.make(name, **option)
    for member in ("actions", "fields", "state_fields", "fingerprint"):
        assert getattr(one, member) == getattr(other, member)


def backwards(value):
    if isinstance(value, dict):
        return {key: backwards(value[key]) for key in reversed(value)}
    return value[::-1] if isinstance(value, list) else value


def test_the_order_of_a_ruleset_changes_nothing(name):
    game = dinocards.make(name)
    other = dinocards.make(name, ruleset=backwards(game.options["ruleset"]))
    assert (other.fingerprint, other.actions) == (game.fingerprint, game.actions)
    assert np.array_equal(*(played(each.batch(8), 20).observation for each in (game, other)))


def test_a_ruleset_file_replaces_the_tables_that_it_gives_and_keeps_the_rest(tmp_path):
    path = tmp_path / "mine.toml"
    path.write_text('game = "super_tooth"\n[events]\negg = 1\n')
    rules = dinocards.make("super_tooth", ruleset=path).options["ruleset"]
    default = dinocards.make("super_tooth").options["ruleset"]
    assert rules == default | {"events": dict.fromkeys(default["events"], 0) | {"egg": 1}}


IMPORT_SCRIPT = """
import os, pickle, random, sys, warnings
import numpy as np

def global_state():
    return pickle.dumps([random.getstate(), np.random.get_state(), np.geterr(), dict(os.environ)])

before, filters = global_state(), list(warnings.filters)
import dinocards
from dinocards import agents
assert warnings.filters == filters
game = dinocards.make("super_tooth")
batch = game.batch(4, backend="numpy")
batch.reset()
batch.step(agents.load("random", game).act(batch.view()))
assert global_state() == before
print(sorted({"numba", "torch", "pygame", "tkinter", "matplotlib"} & set(sys.modules)))

sys.modules["numba"] = None
print(game.batch(4).backend)
try:
    game.batch(4, backend="numba")
except ImportError as error:
    print(error)
"""


@pytest.mark.slow
def test_importing_loads_neither_torch_nor_numba_and_touches_no_global_state():
    result = python("-c", IMPORT_SCRIPT)
    assert result.stderr == ""
    loaded, fallback, refusal = result.stdout.splitlines()
    assert (loaded, fallback) == ("[]", "numpy")
    assert "pip install" in refusal
