"""The native Gymnasium vector environment."""

import numpy as np
import pytest
from gymnasium.error import ResetNeeded
from gymnasium.utils.env_checker import data_equivalence
from gymnasium.vector import AutoresetMode, SyncVectorEnv
from gymnasium.wrappers.vector import NormalizeObservation, RecordEpisodeStatistics

from dinocards.envs._vector import LearnerVectorEnv
from tests.helpers import forfeits_expected, random_actions
from tests.learners import SPRINT, Steady, make, make_vec

POOL = [Steady("a"), Steady("b", salt=3)]
SEEDS = [5, 0, 2**53 - 1, 5, 11]


@pytest.mark.slow
@forfeits_expected
@pytest.mark.parametrize("mode", AutoresetMode)
@pytest.mark.parametrize(
    ("name", "options", "steps"),
    [
        ("very_bad_lands", {"opponents": POOL}, 40),
        ("very_bad_lands", {"opponents": POOL[0], "max_steps": 9, "backend": "numpy"}, 8),
        ("super_tooth", {"opponents": "heuristic", "num_players": 3}, 60),
        ("super_tooth", {"opponents": POOL, "ruleset": SPRINT, "reward": "zero_sum"}, 30),
        ("super_tooth", {"opponents": POOL, "ruleset": SPRINT, "max_episode_steps": 3}, 30),
        ("very_bad_lands", {"opponents": POOL, "max_episode_steps": 1}, 6),
    ],
    ids=["pool", "truncated", "heuristic", "dealt again", "time limit", "limit of one"],
)
def test_it_matches_sync_vector_env(name, options, steps, mode):
    ours = make_vec(name, len(SEEDS), autoreset_mode=mode, illegal="forfeit", **options)
    theirs = SyncVectorEnv([lambda: make(name, **options)] * len(SEEDS), autoreset_mode=mode)
    for space in "observation_space", "action_space", "single_observation_space":
        assert getattr(ours, space) == getattr(theirs, space)
    assert data_equivalence(ours.reset(seed=SEEDS), theirs.reset(seed=SEEDS), exact=True)
    rng, endings = np.random.default_rng(0), 0
    for step in range(steps):
        actions = random_actions(ours.action_masks(), rng)
        if step == 3:
            actions[0] = ours.action_masks()[0].argmin()  # a forfeit
        if step == steps // 2:
            ours.set_opponents(POOL, [1, 4])
            theirs.call("set_opponents", POOL, [1, 4])
        result = ours.step(actions)
        assert data_equivalence(result, theirs.step(actions), exact=True), step
        ended = result[2] | result[3]
        endings += ended.sum()
        if mode is AutoresetMode.DISABLED and ended.any():
            got, expected = (env.reset(options={"reset_mask": ended}) for env in (ours, theirs))
            assert np.array_equal(got[0], expected[0])
            assert np.array_equal(got[1]["action_mask"][ended], expected[1]["action_mask"][ended])
    assert endings >= len(SEEDS)


def test_make_vec_gives_one_batch_in_next_step_mode(name):
    other, envs = make_vec(name, 2, autoreset_mode="SameStep"), make_vec(name, 3)
    assert isinstance(envs, LearnerVectorEnv)
    assert envs.metadata["autoreset_mode"] is AutoresetMode.NEXT_STEP
    assert other.metadata["autoreset_mode"] is AutoresetMode.SAME_STEP
    with pytest.raises(ValueError, match="next_step"):
        make_vec(name, 2, autoreset_mode="never")


def test_max_episode_steps_counts_the_learner_s_steps_in_each_episode():
    envs = make_vec("super_tooth", 3, max_episode_steps=2)
    (_, info), cut = envs.reset(seed=0), []
    for _ in range(5):
        *_, truncated, info = envs.step(info["action_mask"].argmax(axis=1))
        cut.append(truncated.sum())
    assert cut == [0, 3, 0, 0, 3]
    with pytest.raises(ValueError, match="max_episode_steps must be a whole number"):
        make_vec("super_tooth", 3, max_episode_steps=0)


def test_vector_wrappers_work():
    envs = RecordEpisodeStatistics(NormalizeObservation(make_vec("very_bad_lands", 16)))
    rng, (_, info) = np.random.default_rng(0), envs.reset(seed=0)
    for _ in range(30):
        *_, info = envs.step(random_actions(info["action_mask"], rng))
        assert {key for key in info if key[0] != "_"} == {key[1:] for key in info if key[0] == "_"}
    assert set(envs.return_queue) == {-1, 1}


def test_the_action_after_an_end_is_ignored():
    envs = make_vec("super_tooth", 2, max_steps=1, seat=0, illegal="raise")
    _, info = envs.reset(seed=0, options={"setup": {"active": 0}})
    *_, truncated, info = envs.step(info["action_mask"].argmax(axis=1))
    assert truncated.all()
    assert info["action_mask"].sum(axis=1).tolist() == [1, 1]
    _, reward, terminated, truncated, _ = envs.step(np.array([0, 3]))
    assert not np.any([reward, terminated, truncated])


def test_without_autoreset_an_ended_game_must_be_reset():
    envs = make_vec("super_tooth", 3, max_steps=1, seat=0, autoreset_mode="disabled")
    with pytest.raises(ResetNeeded, match="first reset"):
        envs.reset(options={"reset_mask": np.array([True, False, True])})
    _, info = envs.reset(seed=0)
    envs.step(info["action_mask"].argmax(axis=1))
    envs.reset(options={"reset_mask": np.array([True, False, True])})
    with pytest.raises(ResetNeeded, match=r"game 1 has ended.*reset_mask"):
        envs.step(np.zeros(3, int))


def seeds_of(envs):
    return [envs.replay(i).seed for i in range(envs.num_envs)]


def test_an_integer_seed_is_hashed_and_a_list_may_skip_games(name):
    envs = make_vec(name, 32, record=True)
    envs.reset(seed=0)
    first = seeds_of(envs)
    batch = envs.game.batch(32)
    batch.reset(seed=0)
    assert first == batch.seeds.tolist()
    envs.reset()
    following = seeds_of(envs)
    envs.reset(seed=1)
    assert len({*first, *following, *seeds_of(envs)}) == 96
    envs.reset(seed=0)
    envs.reset(seed=[7, *[None] * 31])
    assert seeds_of(envs) == [7, *following[1:]]


@pytest.mark.slow
@pytest.mark.parametrize("mode", ["next_step", "same_step"])
def test_backends_agree_with_random_opponents(name, mode):
    pair = [make_vec(name, 8, backend=each, autoreset_mode=mode) for each in ("numpy", "numba")]
    assert data_equivalence(*(envs.reset(seed=0) for envs in pair), exact=True)
    rng = np.random.default_rng(0)
    for _ in range(25):
        actions = random_actions(pair[0].action_masks(), rng)
        assert data_equivalence(*(envs.step(actions) for envs in pair), exact=True)


def test_writing_to_results_harms_nothing(name):
    envs, twin = make_vec(name, 4), make_vec(name, 4)
    observations, info = envs.reset(seed=0)
    expected, _ = twin.reset(seed=0)
    for _ in range(5):
        assert np.array_equal(observations, expected)
        actions = info["action_mask"].argmax(axis=1)
        for array in observations, info["action_mask"], envs.action_masks(), envs.seats:
            array[:] = 0
        observations, *_, info = envs.step(actions)
        expected, *_ = twin.step(actions)


def test_a_refused_step_changes_no_game():
    envs = make_vec("super_tooth", 3, illegal="raise")
    _, info = envs.reset(seed=0)
    before = [envs.table(i) for i in range(3)]
    legal, illegal = info["action_mask"].argmax(axis=1), info["action_mask"].argmin(axis=1)
    for actions, message in (
        (legal[:2], r"action.*shape \(3,\)"),
        (legal.astype(float), "action.*an index"),
        ([*legal[:2], illegal[2]], "game 2: action .* is illegal"),
        ([*legal[:2], 999], "game 2: .*action.*999"),
    ):
        with pytest.raises(ValueError, match=message):
            envs.step(actions)
    assert [envs.table(i) for i in range(3)] == before


def test_setups_for_each_game_and_frames_for_each_game():
    envs = make_vec("very_bad_lands", 2, seat=0, render_mode="ansi")
    envs.reset(seed=0, options={"setup": [{"lives": [1, 2, 4, 5]}, None]})
    assert [envs.table(i)["lives"] for i in range(2)] == [[1, 2, 4, 5], [3, 3, 3, 3]]
    first, second = envs.render()
    assert first != second


def test_max_episode_steps_of_minus_one_is_no_limit_as_in_gymnasium():
    pair = make_vec("very_bad_lands", 2, max_episode_steps=-1), make_vec("very_bad_lands", 2)
    for envs in pair:
        envs.reset(seed=0)
    for _ in range(10):
        actions = pair[0].action_masks().argmax(axis=1)
        assert data_equivalence(*(envs.step(actions) for envs in pair), exact=True)


@pytest.mark.parametrize("made", [make, lambda name: make_vec(name, 3)], ids=["single", "vector"])
def test_np_random_seed_repeats_a_run_that_was_given_no_seed(made):
    env, again = made("very_bad_lands"), made("very_bad_lands")
    assert data_equivalence(env.reset(), again.reset(seed=env.np_random_seed), exact=True)
    assert data_equivalence(env.reset(), again.reset(), exact=True)
    assert env.np_random_seed == again.np_random_seed


def test_a_generator_that_was_set_outlasts_a_reset_without_a_seed():
    for env in make("very_bad_lands"), make_vec("very_bad_lands", 2):
        env.np_random = rng = np.random.default_rng(0)
        env.reset()
        assert env.np_random is rng
