"""The Stable-Baselines3 VecEnv, and the single environment under Stable-Baselines3."""

from functools import partial

import gymnasium
import numpy as np
import pytest
import torch
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.evaluation import evaluate_policy as evaluate_with_masks
from sb3_contrib.common.maskable.utils import get_action_masks, is_masking_supported
from stable_baselines3.common.env_checker import check_env
from stable_baselines3.common.evaluation import evaluate_policy
from stable_baselines3.common.vec_env import DummyVecEnv, SubprocVecEnv, VecNormalize

import dinocards
from dinocards import agents
from dinocards.envs.sb3 import make_vec_env
from tests.helpers import forfeits_expected, python, random_actions
from tests.learners import Steady, make

torch.set_num_threads(1)


def small_model(env):
    settings = {"n_steps": 32, "batch_size": 32, "n_epochs": 1, "policy_kwargs": {"net_arch": [8]}}
    return MaskablePPO("MlpPolicy", env, seed=0, **settings)


@forfeits_expected
@pytest.mark.filterwarnings("error::UserWarning:stable_baselines3")
def test_sb3s_checker_passes(name):
    check_env(make(name))


@pytest.mark.slow
@pytest.mark.parametrize(
    "vectorised",
    [
        lambda name: make_vec_env(name, 2, illegal="raise"),
        lambda name: VecNormalize(make_vec_env(name, 2, illegal="raise")),
        lambda name: make(name, illegal="raise"),
        lambda name: DummyVecEnv([partial(make, name, illegal="raise")] * 2),
        lambda name: SubprocVecEnv([partial(make, name, illegal="raise")] * 2, "fork"),
    ],
    ids=["ours", "normalised", "single", "dummy", "subprocess"],
)
def test_masks_reach_maskable_ppo(name, vectorised):
    """An illegal action would raise."""
    model = small_model(vectorised(name))
    try:
        assert is_masking_supported(model.env)
        model.learn(64)
    finally:
        model.env.close()
    masks = model.rollout_buffer.action_masks
    assert masks.any(axis=-1).all()
    assert not masks.all(axis=-1).any()


@pytest.mark.slow
@pytest.mark.parametrize(("name", "max_steps"), [("very_bad_lands", 20), ("super_tooth", 100)])
def test_it_matches_dummy_vec_env(name, max_steps):
    options = {"opponents": [Steady(), "heuristic"], "max_steps": max_steps}
    ours, theirs = (
        make_vec_env(name, 6, **options),
        DummyVecEnv([lambda: make(name, **options)] * 6),
    )
    ours.seed(theirs.seed(10))
    assert np.array_equal(ours.reset(), theirs.reset())
    rng, endings = np.random.default_rng(0), set()
    for _ in range(60):
        masks = get_action_masks(ours)
        assert np.array_equal(masks, get_action_masks(theirs))
        actions = random_actions(masks, rng)
        (*got, infos), (*expected, their_infos) = ours.step(actions), theirs.step(actions)
        for one, other in zip(got, expected, strict=True):
            assert one.dtype == other.dtype
            assert np.array_equal(one, other)
        assert np.array_equal([info["action_mask"] for info in infos], ours.action_masks())
        for row, (info, theirs_too) in enumerate(zip(infos, their_infos, strict=True)):
            assert info.keys() - {"episode"} == theirs_too.keys()
            assert info["TimeLimit.truncated"] is theirs_too["TimeLimit.truncated"]
            if got[2][row]:
                endings.add(info["TimeLimit.truncated"])
                assert info["episode"]["r"] == got[1][row]
                last = "terminal_observation"
                assert np.array_equal(info[last], theirs_too[last])
    assert endings == {True, False}


def test_runs_with_neighbouring_seeds_share_no_games(name):
    def seeds(seed):
        env = make_vec_env(dinocards.make(name), 16, seed, record=True)
        env.reset()
        return [replay.seed for replay in env.env_method("replay")]

    assert seeds(0) == seeds(0)
    assert not {*seeds(0)} & {*seeds(1)}


def test_training_repeats_with_a_seed():
    first, second = (small_model(make_vec_env("super_tooth", 4)).learn(128) for _ in range(2))
    assert np.array_equal(first.rollout_buffer.observations, second.rollout_buffer.observations)
    other = small_model(make_vec_env("super_tooth", 4))
    other.env.seed(1)
    other.learn(128)
    assert not np.array_equal(first.rollout_buffer.observations, other.rollout_buffer.observations)


def test_attributes_and_methods_are_those_of_single_envs():
    env = make_vec_env("super_tooth", 3, seed=0, record=True, render_mode="ansi")
    assert env.has_attr("action_masks")
    assert not env.has_attr("nothing")
    for call in env.get_attr, env.env_method, partial(env.set_attr, value=1):
        with pytest.raises(AttributeError, match="nothing"):
            call("nothing")
    env.env_method("set_opponents", ["heuristic"])
    env.set_options([{"setup": {"tokens": [0, 1, 2, 0]}}, {}, {}])
    env.reset()
    assert env.get_attr("seat") == [table["to_play"] for table in env.env_method("table")]
    assert np.array_equal(env.env_method("action_masks", indices=-1), env.action_masks()[2:])
    replays = env.env_method("replay", indices=[0, 2])
    assert [replay.setup for replay in replays] == [{"tokens": [0, 1, 2, 0]}, None]
    assert set(replays[0].players) == {"learner", "heuristic"}
    assert env.render() == "\n\n".join(env.env_method("render"))
    with pytest.raises(ValueError, match="share one pool"):
        env.env_method("set_opponents", "random", indices=[0])


def test_past_opponents_are_let_go():
    env = make_vec_env("very_bad_lands", 8, seed=0)
    env.reset()
    for step in range(60):
        if step < 30:
            env.set_opponents([Steady()])
        env.step(env.action_masks().argmax(axis=1))
    assert len(env.unwrapped._games._opponents.agents) == 1


def test_images_are_tiled():
    env = make_vec_env("very_bad_lands", 2, seed=0, render_mode="rgb_array")
    env.reset()
    assert env.render().size == sum(image.size for image in env.get_images())


def test_evaluation_without_masks_points_to_the_callback():
    env = make_vec_env("super_tooth", 2, seed=0)
    model = small_model(env)
    with pytest.raises(dinocards.IllegalActionError, match="MaskableEvalCallback"):
        evaluate_policy(model, env, 2)
    lenient = make_vec_env("super_tooth", 2, seed=0, illegal="forfeit")
    with pytest.warns(UserWarning, match="MaskableEvalCallback"):
        _, lengths = evaluate_policy(model, lenient, 2, return_episode_rewards=True)
    _, with_masks = evaluate_with_masks(model, env, 2, return_episode_rewards=True)
    assert max(lengths) < min(with_masks)


def test_a_saved_model_is_not_loaded_as_a_checkpoint(tmp_path):
    env = make_vec_env("super_tooth")
    small_model(env).save(tmp_path / "model.zip")
    with pytest.raises(ValueError, match="from_sb3"):
        agents.load(tmp_path / "model.zip", env.game)


def test_a_game_object_takes_no_more_options():
    with pytest.raises(ValueError, match="num_players"):
        make_vec_env(dinocards.make("super_tooth"), num_players=2)


@pytest.mark.slow
def test_a_missing_extra_says_what_to_install():
    code = "import sys; sys.modules['stable_baselines3'] = None; import dinocards.envs.sb3"
    assert 'pip install ".[sb3]"' in python("-c", code).stderr


def test_each_slot_answers_what_is_asked_of_any_gymnasium_env(name):
    envs = make_vec_env(name, 2, num_players=3, seat=1, opponents="heuristic")
    envs.seed([7, 8])
    observations = envs.reset()
    spec = envs.get_attr("spec")[0]
    assert spec.id == make(name).spec.id
    assert np.array_equal(gymnasium.make(spec).reset(seed=8)[0], observations[1])
    assert [env.table() for env in envs.get_attr("unwrapped")] == envs.env_method("table")
    assert envs.env_method("get_wrapper_attr", "seat") == [1, 1]
    for member, present in ("action_masks", True), ("lives", False):
        assert envs.env_method("has_wrapper_attr", member) == [present] * 2
    with pytest.raises(AttributeError, match="cannot set 'seat'"):
        envs.env_method("set_wrapper_attr", "seat", 0)


def test_reset_infos_and_metadata_are_found_where_sb3s_own_envs_have_them():
    env = make_vec_env("very_bad_lands", 3, seed=0, max_steps=4)
    assert env.metadata == make("very_bad_lands").metadata
    for _ in range(2):
        env.reset()
        assert np.array_equal([info["action_mask"] for info in env.reset_infos], env.action_masks())
    dones = np.zeros(3, bool)
    while not dones.any():
        _, _, dones, _ = env.step(env.action_masks().argmax(axis=1))
    masks = np.array([info["action_mask"] for info in env.reset_infos])
    assert np.array_equal(masks[dones], env.action_masks()[dones])
