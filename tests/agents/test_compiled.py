"""Heuristics and networks in compiled code, against the same agents in NumPy."""

import copy
import gc
import os
import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import dinocards
from dinocards import agents
from dinocards._engine.numba import ratings
from dinocards._engine.policies import policy_of
from dinocards._util.sources import source_digest
from dinocards.agents._policy import Layer, PolicyAgent
from tests import generated
from tests.helpers import every_seating, played, python, random_actions

GAME = dinocards.make("super_tooth")
both_kinds = pytest.mark.parametrize("kind", ["heuristic", "pretrained"])


def arrays_of(view):
    """A stand-in for the view, which only NumPy can answer."""
    return SimpleNamespace(observation=view.observation, action_mask=view.action_mask)


def midgame(game=GAME, size=100, **options):
    batch = game.batch(size, **{"backend": "numba"} | options)
    played(batch, 25)
    return batch


def layers_of(game, widths, seed=0):
    rng, sizes = np.random.default_rng(seed), [game.observation_size, *widths, len(game.actions)]
    return [
        Layer(rng.normal(0, n**-0.5, (n, m)).astype("f"), rng.normal(0, 0.3, m).astype("f"))
        for n, m in pairwise(sizes)
    ]


def network(game, widths, greedy=False):
    return PolicyAgent(layers_of(game, widths), 0, "test", greedy)


def assert_same_choices(agent, game, steps, size=150):
    """Half of the moves are random, games end and stay ended, and some views leave games out."""
    assert policy_of(agent, game) is not None
    twin, rng = copy.deepcopy(agent), np.random.default_rng(0)
    batch = game.batch(size, backend="numba", autoreset=False)
    step, differing = batch.reset(seed=0), 0
    for turn in range(steps):
        asked = rng.random(size) < 0.7 if turn % 2 else None
        chosen = agent.act(batch.view(asked))
        differing += (chosen != twin.act(arrays_of(batch.view(asked)))).sum()
        actions = random_actions(step.action_mask, rng)
        step = batch.step(chosen if asked is None else actions)
        if turn % 20 == 19:
            step = batch.reset(where=~batch.running)
    if isinstance(agent, PolicyAgent):
        assert agent._rng.bit_generator.state == twin._rng.bit_generator.state
        assert differing <= 1  # rounding decides about one draw in a million
    else:
        assert differing == 0


@pytest.mark.slow
@every_seating
def test_the_heuristic_is_the_same_for_any_number_of_players(name, players):
    game = dinocards.make(name, players)
    assert_same_choices(agents.load("heuristic", game), game, 120)


@pytest.mark.slow
@settings(max_examples=20)
@given(data=st.data())
def test_both_are_the_same_under_any_ruleset(name, data):
    game = data.draw(generated.games(name))
    assert_same_choices(agents.load("heuristic", game), game, 60)
    assert_same_choices(network(game, [20]), game, 10)


@pytest.mark.parametrize("extreme", generated.EXTREMES)
def test_both_are_the_same_at_the_limits(extreme):
    game = generated.EXTREMES[extreme]()
    assert_same_choices(agents.load("heuristic", game), game, 60, size=70)
    assert_same_choices(network(game, [70]), game, 20, size=70)


@pytest.mark.parametrize(("greedy", "size"), [(False, 1), (False, 64), (False, 150), (True, 150)])
def test_the_pretrained_agent_is_the_same(name, greedy, size):
    game = dinocards.make(name)
    assert_same_choices(agents.load("pretrained", game, greedy=greedy), game, 100, size)


@pytest.mark.parametrize("widths", [[], [1], [64, 65], [200, 3, 130], [1024]], ids=str)
def test_networks_of_any_shape_are_the_same(widths):
    assert_same_choices(network(GAME, widths), GAME, 20)


@pytest.mark.parametrize(
    ("deck", "expected"), [([1, 2, 9, 10, 6], "take back"), ([10, 9, 2, 1, 6], "accept")]
)
def test_a_thief_who_may_take_back_looks_at_its_victim(backend, deck, expected):
    ruleset = {"game": "very_bad_lands", "powers": {"thief": {"steals": True, "takes_back": True}}}
    game = dinocards.make("very_bad_lands", ruleset=ruleset, dinosaurs=[None, None, "thief", None])
    batch = game.batch(1, backend=backend)
    batch.reset(seed=0, setup={"deck": deck})
    for action in "keep", "keep", "steal +3":
        batch.step([action])
    assert game.actions[agents.load("heuristic", game).act(batch.view())[0]] == expected


@both_kinds
def test_no_array_of_the_view_is_made_and_arrays_that_were_only_read_change_nothing(kind):
    view, agent = midgame().view(), agents.load(kind, GAME)
    twin, expected = copy.deepcopy(agent), agent.act(view)
    assert not {"observation", "action_mask"} & vars(view).keys()
    arrays_of(view)
    twin._act_in_numpy = None
    assert np.array_equal(twin.act(view), expected)


@both_kinds
@pytest.mark.parametrize("array", ["observation", "action_mask"])
def test_what_a_caller_writes_to_the_view_is_heeded(kind, array):
    batch = midgame()
    usual, view = agents.load(kind, GAME).act(batch.view()), batch.view()
    if array == "observation":
        view.observation[:] = view.observation[0]
    else:
        view.action_mask[np.arange(len(view)), usual] = False
    chosen = agents.load(kind, GAME).act(view)
    assert np.array_equal(chosen, agents.load(kind, GAME).act(arrays_of(view)))
    assert not np.array_equal(chosen, usual)


@both_kinds
def test_a_view_that_outlives_a_step_is_answered_as_it_was(kind):
    batch = midgame()
    view = batch.view(np.arange(100) % 3 == 0)
    expected = agents.load(kind, GAME).act(view)
    played(batch, 3, seed=1)
    assert np.array_equal(agents.load(kind, GAME).act(view), expected)


@both_kinds
@pytest.mark.parametrize("copied", [copy.deepcopy, lambda agent: pickle.loads(pickle.dumps(agent))])
def test_a_copy_goes_on_alone_from_where_the_agent_was(kind, copied):
    view, agent = midgame().view(), agents.load(kind, GAME)
    agent.act(view)
    twin = copied(agent)
    expected = [agent.act(view).tolist() for _ in range(2)]
    assert policy_of(twin, GAME).data != policy_of(agent, GAME).data
    del agent
    gc.collect()
    assert [twin.act(view).tolist() for _ in range(2)] == expected


def test_a_kernel_draws_from_the_generator_just_as_act_does():
    batch = midgame(autoreset=False, game=dinocards.make("super_tooth", max_steps=60))
    played(batch, 60)
    batch.reset(where=np.arange(100) % 4 > 0)
    agent, twin = (agents.load("pretrained", GAME) for _ in range(2))
    asked = batch.clone()
    batch.play_out(agent)
    while (running := asked.running).any():
        asked.step(asked.ask(twin), running)
    assert np.array_equal(batch.state(), asked.state())
    assert agent._rng.bit_generator.state == twin._rng.bit_generator.state


def test_weights_never_go_stale():
    view, given = midgame().view(), layers_of(GAME, [8])
    agent = PolicyAgent(given, 0, "test", greedy=True)
    first = agent.act(view)
    given[1].weight[:] *= -1
    assert np.array_equal(agent.act(view), agent.probabilities(view).argmax(axis=1))
    with pytest.raises(ValueError, match="read-only"):
        agent._layers[1].weight[:] = 0
    agent._layers = given
    assert np.array_equal(agent.act(view), agent.probabilities(view).argmax(axis=1))
    assert not np.array_equal(agent.act(view), first)


@pytest.mark.parametrize(
    ("widths", "change"),
    [
        pytest.param([1025], lambda array: array, id="too wide"),
        pytest.param([8], lambda array: array.astype(np.float64), id="double precision"),
        pytest.param([8], lambda array: array * np.float32(3e17), id="might overflow"),
    ],
)
def test_other_networks_play_in_numpy(widths, change):
    layers = [Layer(*map(change, layer)) for layer in layers_of(GAME, widths)]
    agent, view = PolicyAgent(layers, 0, "test", greedy=True), midgame().view()
    assert policy_of(agent, GAME) is None
    assert np.array_equal(agent.act(view), agent.probabilities(view).argmax(axis=1))


@pytest.mark.parametrize("number", [1e38, np.inf, np.nan])
def test_a_network_that_overflows_keeps_its_error(number):
    layers = layers_of(GAME, [8])
    layers[0].weight[:] = number
    with pytest.raises(ValueError, match="overflows"):
        PolicyAgent(layers, 0, "test").act(midgame().view())


def test_a_network_for_other_fields_is_never_compiled():
    assert policy_of(network(dinocards.make("super_tooth", 3), [8]), GAME) is None


def test_a_heuristic_under_a_ruleset_that_its_lookup_may_not_cover_plays_in_numpy():
    other = dinocards.make("super_tooth", ruleset={"game": "super_tooth", "target": {4: 9}})
    agent = agents.load("heuristic", GAME)
    with pytest.raises(ValueError, match="another ruleset"):
        agent.act(midgame(other).view())
    assert policy_of(agents.load(agent, other, any_ruleset=True), other) is None


@both_kinds
def test_no_policy_stands_in_for_another_act(kind, monkeypatch):
    patched, derived, plain = (agents.load(kind, GAME) for _ in range(3))
    assert all(policy_of(agent, GAME) for agent in (patched, derived, plain))
    patched.act = lambda view: 0
    derived.__class__ = type("Derived", (type(derived),), {"act": lambda self, view: 0})
    monkeypatch.setattr(type(plain), "act", lambda self, view: 0)
    wrapper = SimpleNamespace(compiled_policy=agents.load(kind, GAME).compiled_policy)
    assert [policy_of(agent, GAME) for agent in (patched, derived, plain, wrapper)] == [None] * 4


@both_kinds
def test_a_batch_s_threads_change_no_choice(kind):
    one, three = (midgame(size=3100, threads=threads).view() for threads in (1, 3))
    assert np.array_equal(agents.load(kind, GAME).act(one), agents.load(kind, GAME).act(three))


@pytest.mark.parametrize(("kind", "options"), [("heuristic", {}), ("pretrained", {"greedy": True})])
def test_threads_can_share_an_agent(kind, options):
    views = [midgame(size=size).view() for size in (900, 1000, 1100)]
    expected = [agents.load(kind, GAME, **options).act(view) for view in views]
    with ThreadPoolExecutor(3) as pool:
        found = list(pool.map(agents.load(kind, GAME, **options).act, views * 20))
    assert all(map(np.array_equal, found, expected * 20))


@pytest.mark.slow
def test_another_process_compiles_nothing_for_another_player_count_or_network():
    for kind in "heuristic", "pretrained":
        agents.load(kind, GAME).act(midgame().view())
    done = python(
        "-c",
        "import dinocards.agents\n"
        "batch = dinocards.make('super_tooth', 2).batch(9, backend='numba')\n"
        "batch.reset(seed=0)\n"
        "for kind in 'heuristic', 'pretrained':\n"
        "    dinocards.agents.load(kind, batch.game).act(batch.view())",
    )
    assert (done.returncode, done.stderr) == (0, "")


def test_a_heuristic_s_key_in_the_cache_covers_its_own_source(monkeypatch):
    monkeypatch.setattr(ratings, "policy_from", lambda choose, data, subject: subject)
    subject = policy_of(agents.load("heuristic", GAME), GAME)
    assert source_digest("dinocards.agents._heuristics") in subject.code_digest


# The games are played in NumPy, so that only the kernels under test are compiled.
CHECK = """
import copy, sys, numpy as np
from dinocards import agents
from dinocards._core.batch import engine_of, spec_of
from dinocards._engine.numba.engine import NumbaEngine
from dinocards._engine.policies import policy_of
from dinocards._kit.action_bits import packed
from tests import generated
from tests.agents.test_compiled import midgame, network

for game in (make() for make in generated.EXTREMES.values()):
    batch = midgame(game, backend="numpy")
    engine = NumbaEngine(spec_of(game), 1, engine_of(batch).states())
    engine._legal[:], engine._legal_is_current = packed(batch.view().action_mask).T, True
    for agent in agents.load("heuristic", game), network(game, [1024, 70]):
        expected = copy.deepcopy(agent).act(batch.view())
        assert np.array_equal(engine.policy_actions(None, policy_of(agent, game)), expected)

policy = policy_of(agents.load("heuristic", game), game)
policy.owners.words[-2] = 0  # the length of its last array
try:
    engine.policy_actions(None, policy)
except IndexError:
    print("bounds are checked")
"""


@pytest.mark.slow
def test_the_kernels_keep_within_bounds_and_are_right_on_any_processor(tmp_path):
    variables = {"NUMBA_BOUNDSCHECK": "1", "NUMBA_CPU_NAME": "generic"}
    variables |= {"NUMBA_CACHE_DIR": str(tmp_path)}
    done = subprocess.run(
        [sys.executable, "-c", CHECK],
        env=os.environ | variables,
        cwd=Path(__file__).parents[2],
        capture_output=True,
        text=True,
    )
    assert done.stdout == "bounds are checked\n", done.stderr


@pytest.mark.parametrize("greedy", [False, True])
def test_a_networks_probabilities_are_the_same(name, greedy):
    game, answers = dinocards.make(name, 3), []
    agent = agents.load("champion", game, greedy=greedy)
    for backend in "numpy", "numba":
        batch, other = (
            game.batch(600, backend=backend, autoreset=False),
            agents.load("random", game),
        )
        batch.reset(seed=0)
        for _ in range(20):
            batch.step(other.act(batch.view()))
        answers.append(agent.probabilities(batch.view()))
    assert answers[1] == pytest.approx(answers[0], abs=1e-4)
    assert answers[1].sum(axis=1) == pytest.approx(batch.running.astype(float))


def test_a_networks_values_and_an_experts_beliefs_are_the_same(name, monkeypatch):
    game, values, weights = dinocards.make(name, 3), [], []
    expert = agents.load("expert", game)
    for backend in "numpy", "numba":
        batch, other = game.batch(300, backend=backend), agents.load("random", game)
        batch.reset(seed=0)
        for _ in range(20):
            batch.step(other.act(batch.view()))
        values.append(expert.guide.values(batch.view()))
        weights.append(expert._beliefs.weights(batch))
        monkeypatch.setattr(type(expert.guide), "_outputs", None)  # NumPy's, which is not needed
    assert min(np.ptp(values[0]), np.ptp(weights[0])) > 0.1
    assert values[1] == pytest.approx(values[0], abs=1e-4)
    assert weights[1] == pytest.approx(weights[0], rel=1e-4)
