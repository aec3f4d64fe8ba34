"""The options `history`, `memory` and `shaping`, in every form of environment."""

import copy

import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from pettingzoo.test import api_test

import dinocards
from dinocards import agents, envs
from tests.helpers import forfeits_expected, random_actions
from tests.learners import Steady, make, make_vec

WINDOW = 12
MODES = ["next_step", "same_step"]


def aec(name, **options):
    return getattr(envs, f"{name}_v0").env(**options)


def assert_shows(observation, replay, seat):
    batch = replay.batch(backend="numpy", history=WINDOW)
    history = batch.history(seat)
    assert np.array_equal(observation["observation"], batch.observe(seat)[0])
    assert np.array_equal(observation["history"], history.events[0])
    assert observation["history_length"] == history.length[0] > 0


class Remembering(Steady):
    def __init__(self, window):
        super().__init__(f"remembers {window}")
        self.history_window, self.seen = window, []

    def act(self, view):
        self.seen.append(view.history)
        return super().act(view)


@pytest.mark.slow
def test_each_seat_of_an_aec_env_is_shown_its_history(name, backend):
    env, rng = aec(name, history=WINDOW, backend=backend), np.random.default_rng(0)
    for seed in 0, None:
        env.reset(seed=seed)
        for _ in range(9):
            env.step(random_actions(env.last()[0]["action_mask"], rng))
        for seat, agent in enumerate(env.agents):
            assert env.observation_space(agent).contains(env.observe(agent))
            assert_shows(env.observe(agent), env.replay(), seat)
    assert np.array_equal(env.view().history.events[0], env.last()[0]["history"])


@pytest.mark.slow
def test_the_learner_is_shown_its_history_to_the_end(name, backend):
    env = make(name, history=WINDOW, backend=backend, max_steps=25)
    rng = np.random.default_rng(0)
    for seed in 0, None:
        (observation, info), ended = env.reset(seed=seed), False
        while not ended:
            observation, _, *flags, info = env.step(random_actions(info["action_mask"], rng))
            ended = any(flags)
        assert env.observation_space.contains(observation)
        assert_shows(observation, env.unwrapped.replay(), env.unwrapped.seat)


@pytest.mark.slow
@pytest.mark.parametrize("limit", [None, 2])
def test_a_final_observation_has_the_history_of_the_game_that_ended(name, backend, limit):
    options = {"history": WINDOW, "opponents": "heuristic", "max_steps": 14, "backend": backend}
    one, other = (
        make_vec(name, 3, autoreset_mode=mode, max_episode_steps=limit, **options) for mode in MODES
    )
    for env in one, other:
        env.reset(seed=0)
    ended = np.zeros(3, bool)
    while not ended.any():
        actions = one.action_masks().argmax(axis=1)
        stood, _, terminated, truncated, _ = one.step(actions)
        fresh, *_, info = other.step(actions)
        ended = terminated | truncated
    assert other.observation_space.contains(fresh)
    for row in ended.nonzero()[0]:
        assert info["final_obs"][row].keys() == stood.keys()
        for key, part in stood.items():
            assert np.array_equal(info["final_obs"][row][key], part[row])
        assert not np.array_equal(fresh["history"][row], stood["history"][row])


@pytest.mark.slow
@forfeits_expected
@pytest.mark.filterwarnings("ignore::UserWarning")
def test_the_ecosystems_checks_pass(name):
    options = {"history": WINDOW, "memory": False, "shaping": 0.25, "backend": "numpy"}
    api_test(aec(name, **options), num_cycles=60)
    check_env(make(name, **options).unwrapped, skip_render_check=True)


def test_without_memory_only_the_learner_loses_the_remembered_fields(name):
    game = dinocards.make(name)
    kept = {key: field for key, field in game.fields.items() if not field.remembered}
    columns = np.r_[tuple(field.slice for field in kept.values())]
    whole, blind = (
        make_vec(name, 4, opponents=Steady(), memory=memory, backend="numpy")
        for memory in (True, False)
    )
    assert (dict(whole.fields), dict(blind.fields)) == (dict(game.fields), kept)
    seen = [env.reset(seed=0)[0] for env in (whole, blind)]
    for _ in range(4):
        assert np.array_equal(seen[0][:, columns], seen[1])
        for field in kept.values():
            assert np.array_equal(field.of(seen[0]), field.of(seen[1]))
        seen = [env.step(env.action_masks().argmax(axis=1))[0] for env in (whole, blind)]
    assert blind.observation_space.contains(seen[1])
    env = aec(name, memory=False, backend="numpy")
    env.reset(seed=0)
    assert dict(env.fields) == kept
    assert np.array_equal(env.last()[0]["observation"], env.view().observation[0, columns])


@pytest.mark.slow
@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("opponents", ["heuristic", Steady()], ids=["built in", "Python"])
def test_shaping_pays_the_learner_for_each_change_of_its_score(name, mode, opponents):
    game = dinocards.make(name, 2)
    plain, shaped, standing = (
        make_vec(name, 8, num_players=2, opponents=opponents, autoreset_mode=how, shaping=shaping)
        for how, shaping in ((mode, 0), (mode, 0.25), ("disabled", 0))
    )
    for env in plain, shaped, standing:
        env.reset(seed=0)
    learner, rows, changes = agents.load("heuristic", game), np.arange(8), set()
    while True:
        actions, before = learner.act(plain.view()), standing.scores[rows, standing.seats]
        (_, usual, ended, *_), (_, paid, *_) = plain.step(actions), shaped.step(actions)
        standing.step(actions)
        change = standing.scores[rows, standing.seats] - before
        assert np.array_equal(paid, usual + 0.25 * change)
        changes.update(change.tolist())
        if ended.any():
            break
    assert len(changes) > 1


def test_shaped_rewards_of_an_aec_env_add_up_both_ways(name):
    env = aec(name, shaping=0.25, num_players=2, backend="numpy")
    player = agents.load("heuristic", env.game)
    env.reset(seed=1)
    start, told, paid = env.scores, np.zeros(2), np.zeros(2)
    for agent in env.agent_iter():
        _, reward, terminated, _, _ = env.last()
        told[env.possible_agents.index(agent)] += reward
        env.step(None if terminated else player.act(env.view())[0])
        paid += [env.rewards.get(each, 0) for each in env.possible_agents]
    won = np.isin([0, 1], env.replay().winners)
    assert (env.scores != start).any()
    assert told.tolist() == paid.tolist() == (2 * won - 1 + 0.25 * (env.scores - start)).tolist()


def test_each_opponent_gets_its_own_window_and_the_learner_none(name):
    short, long = Remembering(3), Remembering(40)
    env = make_vec(name, 4, opponents=short, backend="numpy", max_steps=12, record=True)
    assert isinstance(env.reset(seed=0)[0], np.ndarray)
    env.set_opponents(long)
    for _ in range(8):
        env.step(env.action_masks().argmax(axis=1))
    for agent in short, long:
        assert {each.events.shape[1] for each in agent.seen} == {agent.history_window}
        for history in agent.seen:
            assert np.array_equal((history.events[..., 0] > 0).sum(axis=1), history.length)
    assert max(each.length.max() for each in long.seen) > 8
    with pytest.raises(ValueError, match="history="):
        _ = env.view().history


def test_a_copy_of_an_env_goes_on_with_the_history(name):
    env = make(name, history=WINDOW, backend="numpy")
    _, info = env.reset(seed=0)
    one, other = (each.step(info["action_mask"].argmax())[0] for each in (copy.deepcopy(env), env))
    assert np.array_equal(one["history"], other["history"])


@pytest.mark.parametrize("build", [aec, make])
@pytest.mark.parametrize(
    ("option", "value"),
    [("history", -1), ("history", 2.5), ("history", 10**9), ("memory", "no"), ("shaping", np.nan)],
)
def test_a_bad_value_is_refused_by_name(build, option, value):
    with pytest.raises(ValueError, match=option):
        build("super_tooth", backend="numpy", **{option: value})


@pytest.mark.slow
@pytest.mark.parametrize(
    "options", [{"history": WINDOW}, {"memory": False}, {"history": WINDOW, "memory": False}]
)
def test_from_sb3_plays_a_model_as_it_plays_in_its_env(options):
    from sb3_contrib import MaskablePPO

    from dinocards.envs.sb3 import make_vec_env

    env = make_vec_env("very_bad_lands", 8, seed=0, backend="numpy", shaping=0.1, **options)
    policy = "MultiInputPolicy" if "history" in options else "MlpPolicy"
    model = MaskablePPO(policy, env, n_steps=8, batch_size=64, n_epochs=1, seed=0).learn(64)
    assert env.get_attr("fields")[0].keys() == env.unwrapped.fields.keys()
    agent, observation = agents.from_sb3(model), env.reset()
    for _ in range(6):
        masks = env.unwrapped.action_masks()
        actions, _ = model.predict(observation, action_masks=masks, deterministic=True)
        assert np.array_equal(agent.act(env.unwrapped.view()), actions)
        observation, *_ = env.step(actions)
    game = env.unwrapped.game
    result = agents.arena(game, [agent, "random"], games=8, backend="numpy", progress=False)
    assert result.agents == ("MaskablePPO", "random")
