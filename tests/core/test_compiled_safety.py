"""Compiled code does as plain code would: with lent memory, under Ctrl-C, and after a play-out."""

import pickle
import sys

import numpy as np
import pytest

import dinocards
from dinocards import agents
from dinocards.envs import sb3, very_bad_lands_v0
from tests import learners
from tests.helpers import played, python

GAME = dinocards.make("very_bad_lands")


def from_lent_memory(original):
    """A copy whose arrays arrive read-only, and a check that those stay as they were."""
    buffers = []
    data = pickle.dumps(original, 5, buffer_callback=buffers.append)
    lent = [bytes(each.raw()) for each in buffers]
    kept = [bytearray(each) for each in lent]
    return pickle.loads(data, buffers=lent), lambda: lent == kept


def first_legal(masks):
    return np.asarray(masks).argmax(axis=-1)


def in_gymnasium(env):
    seen = []
    for _ in range(30):
        observation, _, ended, *_ = env.step(first_legal(env.unwrapped.action_masks()))
        seen.append(env.reset()[0] if ended is True else observation)
    return seen


def in_aec(env):
    seen = []
    for _ in range(6):
        seen.append(env.last()[0]["observation"])
        env.step(first_legal(env.last()[0]["action_mask"]))
    return seen


def in_a_batch(batch):
    return [batch.step(first_legal(batch.view().action_mask)).observation for _ in range(30)]


POOL = {"opponents": ["random", "heuristic", "champion"], "record": True}
FORMS = {
    "gymnasium": (lambda: learners.make(GAME.name, **POOL), in_gymnasium),
    "vector": (lambda: learners.make_vec(GAME.name, 4, max_episode_steps=3, **POOL), in_gymnasium),
    "aec": (very_bad_lands_v0.env, in_aec),
    "batch": (lambda: GAME.batch(4, record=True, history=4), in_a_batch),
    "sb3": (
        lambda: sb3.make_vec_env(GAME, 4, seed=0, **POOL).venv,
        lambda env: [env.step(first_legal(env.action_masks()))[0] for _ in range(30)],
    ),
}


@pytest.mark.parametrize("form", FORMS)
def test_a_copy_from_read_only_memory_plays_on_and_leaves_that_alone(form):
    make, play = FORMS[form]
    original = make()
    original.reset() if form == "sb3" else original.reset(seed=0)
    if form != "aec":
        play(original)
    twin, is_untouched = from_lent_memory(original)
    assert np.array_equal(play(twin), play(original))
    assert is_untouched()


@pytest.mark.parametrize("kind", ["random", "heuristic", "champion", "search"])
def test_agents_and_views_from_read_only_memory_choose_alike(kind):
    batch = GAME.batch(4)
    played(batch, 5)
    agent, view = agents.load(kind, GAME), batch.view(np.arange(4) > 0)
    (twin, twins_view), is_untouched = from_lent_memory((agent, view))
    assert np.array_equal(agents.ask(twin, twins_view), agents.ask(agent, view))
    assert is_untouched()


ENDLESS = """
import resource, signal, time
import dinocards
from dinocards import agents

rules = {"game": "very_bad_lands", "powers": {"swimmer": {"protected_by_river": 1}}}
options = {"ruleset": rules, "dinosaurs": ["swimmer"] * 2, "max_steps": 100_000}
game = dinocards.make("very_bad_lands", 2, **options)
small = dinocards.make("very_bad_lands").batch(1)
small.reset(seed=0)
agents.load("search", small.game, budget=1, rollout="random").act(small.view())  # compiles
batch = game.batch(4096)
batch.reset(seed=0)
search = agents.load("search", game, budget=8192, rollout="random")
resource.setrlimit(resource.RLIMIT_CPU, (int(time.process_time()) + 10,) * 2)
signal.signal(signal.SIGALRM, signal.default_int_handler)
for work in lambda: batch.play_out("random"), lambda: search.act(batch.view()):
    try:
        signal.setitimer(signal.ITIMER_REAL, 0.3)
        work()
    except KeyboardInterrupt:
        print("heard", batch.running.all())
"""


@pytest.mark.slow
@pytest.mark.skipif(sys.platform == "win32", reason="needs an alarm")
def test_ctrl_c_is_heard_in_games_that_would_take_minutes():
    assert python("-c", ENDLESS).stdout.splitlines() == ["heard True"] * 2


@pytest.mark.parametrize("record", [False, True])
def test_no_games_are_final_after_a_play_out(backend, record):
    batch = GAME.batch(20, backend=backend, record=record)
    played(batch, 17)
    batch.play_out("heuristic")
    assert len(batch.final()) == 0


def test_an_agent_by_name_draws_afresh_and_a_loaded_one_by_its_seed():
    batch = GAME.batch(30)
    batch.reset(seed=0)

    def outcomes(agent):
        return len({batch.clone().play_out(agent()).tobytes() for _ in range(5)})

    assert outcomes(lambda: "random") == outcomes(lambda: ["champion"] * 4) == 5
    assert outcomes(lambda: agents.load("random", GAME)) == 1
