"""A slip of the user's never passes for a result."""

import numpy as np
import pytest

from dinocards import IllegalActionError
from dinocards.envs import sb3, very_bad_lands_v0
from tests.helpers import forfeits_expected
from tests.learners import make, make_vec

LANDS = "very_bad_lands"


def one_illegal(masks):
    return np.append(masks[0].argmin(), masks[1:].argmax(axis=1))


def test_the_vector_envs_raise_by_default_and_say_what_to_do():
    vector, stable = make_vec(LANDS, 3), sb3.make_vec_env(LANDS, 3).unwrapped
    for env in vector, stable:
        env.reset()
        masks = env.action_masks()
        with pytest.raises(IllegalActionError, match=r"game 0.*MaskableEvalCallback"):
            env.step(one_illegal(masks))
        assert np.array_equal(env.action_masks(), masks)


@forfeits_expected
def test_a_forfeit_is_told_in_the_info():
    env = make(LANDS)
    mask = env.reset(seed=0)[1]["action_mask"]
    mask = (info := env.step(mask.argmax())[-1])["action_mask"]
    assert "forfeit" not in info
    assert env.step(mask.argmin())[-1]["forfeit"] is True

    for mode in "next_step", "same_step":
        env = make_vec(LANDS, 3, illegal="forfeit", autoreset_mode=mode)
        info = env.step(one_illegal(env.reset(seed=0)[1]["action_mask"]))[-1]
        info = info["final_info"] if mode == "same_step" else info
        assert info["forfeit"].tolist() == info["_forfeit"].tolist() == [True, False, False]

    env = sb3.make_vec_env(LANDS, 3, illegal="forfeit")
    env.reset()
    infos = env.step(one_illegal(env.unwrapped.action_masks()))[-1]
    assert [info.get("forfeit") for info in infos] == [True, None, None]


def reset_sb3(options):
    env = sb3.make_vec_env(LANDS, 2)
    env.set_options(options)
    env.reset()


@pytest.mark.parametrize(
    "reset",
    [
        lambda options: very_bad_lands_v0.env().reset(options=options),
        lambda options: make(LANDS).reset(options=options),
        lambda options: make_vec(LANDS, 2).reset(options=options),
        reset_sb3,
    ],
    ids=["aec", "gymnasium", "vector", "sb3"],
)
def test_a_near_miss_of_setup_is_refused_and_other_keys_pass(reset):
    for key in "Setup", "set_up", "setups", "stup", "setpu", "initial_setup":
        with pytest.raises(ValueError, match="did you mean 'setup'"):
            reset({key: {"deck": [2]}})
    with pytest.raises(ValueError, match=r"belongs in options\['setup'\]"):
        reset({"deck": [2]})
    reset({"options": 1, "step": 2, 3: 4})


def test_a_near_miss_of_reset_mask_is_refused():
    with pytest.raises(ValueError, match="did you mean 'reset_mask'"):
        make_vec(LANDS, 2).reset(options={"resetmask": np.ones(2, bool)})
