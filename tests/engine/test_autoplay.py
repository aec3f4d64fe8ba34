"""Built-in agents that play in one compiled call give the games that they give when asked."""

import copy
import pickle
from functools import partial

import numpy as np
import pytest
from gymnasium.error import ResetNeeded

import dinocards
from dinocards import agents
from dinocards._core import autoplay
from dinocards.envs import _single_agent
from tests import learners
from tests.helpers import assert_same_games, forfeits_expected, played
from tests.interrupting import interrupted
from tests.learners import SPRINT, make
from tests.storing import arbitrary_actions

BUILT_IN = ("random", "heuristic", "pretrained")
SETUPS = {"very_bad_lands": {"first_player": 2}, "super_tooth": {"draw": ["triceratops"] * 9}}


make_vec = partial(learners.make_vec, illegal="forfeit")  # the traces include forfeits


class Asked:
    """The same agent, as one that is written in Python."""

    def __init__(self, agent):
        self.name, self.act = agent.name, agent.act


def both_ways(game, kinds=BUILT_IN):
    """Twin lists of agents."""
    own, asked = ([agents.load(kind, game, seed=3) for kind in kinds] for _ in range(2))
    return own, [*map(Asked, asked)]


def plain(value):
    if isinstance(value, dict):
        return {key: plain(each) for key, each in value.items()}
    if isinstance(value, tuple | list) or getattr(value, "dtype", None) == np.dtype(object):
        return [*map(plain, value)]
    return (value.dtype, value.tolist()) if isinstance(value, np.ndarray) else value


def vector_trace(env, steps, options=None, meddle=lambda env, number: None):
    seen = [env.reset(seed=1, options=options)]
    for number in range(steps):
        actions = arbitrary_actions(env.action_masks(), number)
        if number % 9 == 4:
            actions[0] = env.action_masks()[0].argmin()  # a forfeit
        seen.append(env.step(actions))
        ended = seen[-1][2] | seen[-1][3]
        seen.append([env.seats, [env.replay(i) for i in range(3)]])
        if env.autoreset_mode.name == "DISABLED" and ended.any():
            seen.append(env.reset(options={"reset_mask": ended}))
        meddle(env, number)
    return plain(seen)


@forfeits_expected
@pytest.mark.parametrize("mode", ["next_step", "same_step", "disabled"])
@pytest.mark.parametrize(
    "options",
    [{}, {"seat": 1, "shaping": 0.5, "max_episode_steps": 5}, {"history": 7, "max_steps": 18}],
    ids=["plain", "limited", "history"],
)
def test_a_vector_env_is_the_same(name, mode, options):
    compiled, asked = (
        make_vec(name, 70, opponents=pool, autoreset_mode=mode, record=True, **options)
        for pool in both_ways(dinocards.make(name))
    )
    start = {"setup": SETUPS[name]}
    assert vector_trace(compiled, 24, start) == vector_trace(asked, 24, start)


@forfeits_expected
def test_games_that_the_learner_misses_are_passed_over_alike():
    game = dinocards.make("super_tooth", ruleset=SPRINT)
    compiled, asked = (
        make_vec("super_tooth", 40, opponents=pool, record=True, ruleset=SPRINT, seat=3)
        for pool in both_ways(game, BUILT_IN[:2])
    )
    assert vector_trace(compiled, 20) == vector_trace(asked, 20)


@forfeits_expected
def test_a_pool_can_change_between_compiled_and_asked_agents():
    def trace(first, second, third):
        changes = {3: second, 14: third}
        env = make_vec("very_bad_lands", 20, opponents=first, record=True)
        return vector_trace(
            env, 30, None, lambda _, n: n in changes and env.set_opponents(changes[n])
        )

    game = dinocards.make("very_bad_lands")
    (first, _, third), (_, second, _) = both_ways(game)
    assert trace(first, second, third) == trace(*both_ways(game)[1])


@pytest.mark.parametrize("kind", BUILT_IN)
def test_a_single_env_is_the_same_without_a_view_or_a_clone(name, kind, monkeypatch):
    def trace(env):
        seen = []
        for number in range(90):
            action = arbitrary_actions(env.unwrapped.action_masks(), number)
            seen.append(env.step(action))
            if any(seen[-1][2:4]):
                seen += [env.unwrapped.replay(), env.reset()]
        return plain(seen)

    compiled, asked = (make(name, opponents=pool) for pool in both_ways(name, [kind]))
    for env in compiled, asked:
        env.reset(seed=2)
    expected = trace(asked)
    monkeypatch.setattr(dinocards.Batch, "view", None)
    monkeypatch.setattr(dinocards.Batch, "clone", None)
    assert trace(compiled) == expected


@pytest.mark.parametrize("kind", BUILT_IN)
def test_a_reseeded_agent_plays_as_a_new_one_and_leaves_the_old_as_it_was(name, kind, backend):
    def choices(agent):
        return [agent.act(batch.view()).tolist() for _ in range(2)]

    batch = dinocards.make(name).batch(200, backend=backend)
    played(batch, 9)
    used, twin = (agents.load(kind, name, seed=1) for _ in range(2))
    assert choices(used) == choices(twin)
    assert choices(used.reseeded(7)) == choices(agents.load(kind, name, seed=7))
    assert choices(used) == choices(twin)


@pytest.mark.parametrize("copied", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
def test_a_copy_of_an_env_plays_on_alike_and_apart(copied):
    def steps(env):
        return [plain(env.step(env.action_masks().argmax(axis=1))) for _ in range(12)]

    env = make_vec("very_bad_lands", 5, opponents=BUILT_IN)
    env.reset(seed=0)
    steps(env)
    twin, view = copied(env), env.view()
    seen = twin.view().observation
    assert steps(env) == steps(twin)
    assert np.array_equal(view.observation, seen)


def test_after_too_many_games_without_a_turn_the_env_asks_for_a_reset():
    rules = {"game": "super_tooth", "meat_eaters": {}, "events": {}}
    env = make("super_tooth", ruleset=rules, seat=3, max_steps=1, record=False).unwrapped
    env.reset(seed=0, options={"setup": {"active": 3}})
    with pytest.raises(ValueError, match="before the learner's first turn"):
        env.reset()
    with pytest.raises(ResetNeeded):
        env.step(0)
    env.reset(seed=0, options={"setup": {"active": 3}})
    assert env.seat == env.view().seat[0] == 3


@pytest.mark.slow
@pytest.mark.parametrize("mode", ["next_step", "same_step"])
def test_an_interrupted_step_is_whole_or_undone(mode):
    start = make_vec("very_bad_lands", 8, opponents=BUILT_IN, record=True, autoreset_mode=mode)
    start.reset(seed=0)

    def step(env):
        return env.step(env.action_masks().argmax(axis=1))

    def facts(env):
        return plain([[env.replay(i) for i in range(8)], env.seats, step(env)])

    def prepared():
        env = copy.deepcopy(start)
        return env, lambda: step(env)

    while not step(start)[2].any():
        pass
    whole, run = prepared()
    run()
    allowed = [facts(prepared()[0]), facts(whole)]
    assert {allowed.index(facts(env)) for env in interrupted(prepared)} == {0, 1}


@pytest.mark.parametrize("options", [{}, {"record": True}, {"history": 5}])
def test_a_play_out_is_the_same(name, options, monkeypatch):
    monkeypatch.setattr(autoplay, "_FIRST_CALL", 500)
    monkeypatch.setattr(autoplay, "_GROWTH", 1)
    game = dinocards.make(name, 3, max_steps=90)
    batch = game.batch(100, autoreset=False, **options)
    played(batch, 12)
    twin, (compiled, asked) = batch.clone(), both_ways(game)
    expected = twin.play_out(asked)
    monkeypatch.setattr(dinocards.Batch, "view", None)
    assert batch.play_out(compiled).tolist() == expected.tolist()
    assert_same_games(batch, twin)
    if "record" in options:
        assert [batch.replay(i) for i in range(100)] == [twin.replay(i) for i in range(100)]
    if "history" in options:
        assert plain(vars(batch.history(1))) == plain(vars(twin.history(1)))


def test_an_arena_is_the_same(name):
    compiled, asked = (
        agents.arena(name, players, 48, seed=1, rows=True).rows for players in both_ways(name)
    )
    assert plain(dict(compiled)) == plain(dict(asked))


@forfeits_expected
def test_a_recording_too_large_to_make_room_for_is_played_by_asking(monkeypatch):
    def trace():
        return vector_trace(make_vec("super_tooth", 4, opponents=BUILT_IN, record=True), 12)

    expected = trace()
    monkeypatch.setattr(_single_agent, "_MOST_RECORDED", 100)
    monkeypatch.setattr(_single_agent.SingleAgentBatch, "_run", None)
    assert trace() == expected
