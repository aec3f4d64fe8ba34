"""Serialised OpenSpiel states are read as data."""

import base64
import os
import pickle

import pytest

from dinocards.envs import open_spiel
from tests.storing_work import FOLDER, spiel_facts

GAME = open_spiel.game("very_bad_lands", 3, history=8)


def stored(kind):
    return (FOLDER / f"very_bad_lands-v0-{kind}.state").read_text()


def with_pickle(text, data):
    return f"{text.partition('__dict__=')[0]}__dict__={base64.b64encode(data).decode()}"


def test_a_pickle_that_calls_a_function_calls_nothing(tmp_path):
    class Calling:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    data = pickle.dumps({"position": Calling()})
    with pytest.raises(ValueError, match=r"it would call '\w+\.mkdir'"):
        GAME.deserialize_state(with_pickle(stored("resample"), data))
    played_again = GAME.deserialize_state(with_pickle(stored("playing"), data))
    assert str(played_again) == str(GAME.deserialize_state(stored("playing")))
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("protocol", [4, 5])
def test_a_resample_that_has_played_on_keeps_its_actions(protocol):
    state = GAME.deserialize_state(stored("playing")).resample_from_infostate(0, lambda: 0.5)
    state.apply_action(state.legal_actions()[0])
    text = with_pickle(state.serialize(), pickle.dumps(vars(state), protocol))
    assert spiel_facts(GAME.deserialize_state(text)) == spiel_facts(state)
    assert GAME.deserialize_state(GAME.new_initial_state().serialize()).is_chance_node()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "must have the lines"),
        (stored("playing").replace("-1:5,", "-1:500,"), "outcomes 0 to 255"),
        (stored("resample")[:-40], "no serialised state"),
        (with_pickle(stored("resample"), pickle.dumps(7)), "no serialised state"),
        (with_pickle(stored("resample"), b"\x80\x04Nr\xff\xff\xff\x7f."), "any amount of memory"),
        ((FOLDER / "super_tooth-v0-resample.state").read_text(), "of another game"),
        (" " * 2**23, "over the limit"),
    ],
    ids=range(7),
)
def test_other_text_is_refused_with_the_reason(text, message):
    with pytest.raises(ValueError, match=message):
        GAME.deserialize_state(text)
