"""A game is fixed by its options, seed and actions, whatever the backend, batch or threads."""

import pickle

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import dinocards
from benchmarks import agreement
from dinocards import agents
from dinocards._core.batch import engine_of, rulebook_of
from dinocards._engine import numpy as numpy_engine
from dinocards._engine.numpy import NumpyEngine
from tests import generated
from tests.helpers import (
    BACKENDS,
    assert_same_games,
    assert_same_step,
    every_seating,
    forfeits_expected,
    python,
    random_actions,
    tables,
)
from tests.sharing import threads_of_shared_calls


def compare_backends(game, size, steps, autoreset=True):
    """Drive both with setups, `where`, partial resets and illegal actions. Returns the ends met."""
    rng = np.random.default_rng(0)
    options = {"autoreset": autoreset, "illegal": "forfeit", "record": True}
    both = [game.batch(size, backend=backend, **options) for backend in BACKENDS]
    randoms = [agents.load("random", game, seed=1) for _ in both]
    setups, ends = generated.random_setups(game, size), set()
    results = [batch.reset(seed=3, setup=setups) for batch in both]
    for number in range(steps):
        assert_same_step(*results)
        where = rng.random(size) < 0.9
        if number % 23 == 22:
            seed = None if number % 2 else number
            results = [batch.reset(seed, setups[::-1], ~where) for batch in both]
            continue
        chosen = [agent.act(batch.view()) for agent, batch in zip(randoms, both, strict=True)]
        assert np.array_equal(*chosen)
        wild = rng.random(size) < 0.005
        actions = np.where(wild, rng.integers(len(game.actions), size=size), chosen[0])
        results = [batch.step(actions, where if number % 2 else None) for batch in both]

        finals = [batch.final() for batch in both]
        if len(finals[0]):
            assert_same_games(*finals)
            replay = finals[0].replay(0)
            assert replay == finals[1].replay(0)
            assert_events_retrace_the_game(finals[0], 0)
            ends.add(replay.end)
        if number % 9 == 0:
            compare_everything_else(both, rng)
    return ends


def compare_everything_else(both, rng):
    size, players = len(both[0]), both[0].game.num_players
    seats, where = rng.integers(players, size=size), rng.random(size) < 0.5
    assert_same_games(*both)
    assert tables(both[0], int(seats[0])) == tables(both[1], int(seats[0]))
    assert np.array_equal(*(batch.observe(seats) for batch in both))
    for member in ("observation", "action_mask", "seat", "index", "first"):
        assert np.array_equal(*(getattr(batch.view(where), member) for batch in both)), member
    guesses = [batch.resample(seats, seed=9) for batch in both]
    assert_same_games(*guesses)
    actions = random_actions(guesses[0].view().action_mask, rng)
    assert_same_step(*(guess.step(actions) for guess in guesses))


def assert_events_retrace_the_game(batch, row):
    """Events come from the scalar rules run as plain Python, a third way to play a game."""
    replay, book = batch.replay(row), rulebook_of(batch.game)
    game = book.begun(book.start(replay.setup or {}), replay.seed, lambda *noted: None)
    for action in replay.actions:
        book.rules_numba.play(game, book.plain_rules, game.stack, batch.game.actions.index(action))
    record = engine_of(batch).states().games[row]
    for field in set(record.dtype.names) - {"steps", "acted", "end"}:  # which the engines keep
        assert getattr(game, field) == record[field].tolist(), field
    last = batch.events(row)[-1]
    assert last["kind"] == {"finished": "over"}.get(replay.end, replay.end)
    assert last["step"] == len(replay.actions)


@pytest.mark.slow
@forfeits_expected
@every_seating
def test_backends_agree_for_every_player_count(name, players):
    longest = {"very_bad_lands": 4 * players, "super_tooth": 30}[name]
    game = dinocards.make(name, players, max_steps=longest, reward="zero_sum")
    assert compare_backends(game, 96, 50) == {"finished", "truncated", "forfeit"}


@pytest.mark.slow
@forfeits_expected
def test_backends_agree_without_autoreset(name):
    assert "finished" in compare_backends(dinocards.make(name), 96, 60, autoreset=False)


@pytest.mark.slow
@forfeits_expected
@pytest.mark.parametrize("extreme", generated.EXTREMES)
def test_backends_agree_at_the_limits(extreme):
    steps = 2 if extreme == "no decision for many turns" else 24
    compare_backends(generated.EXTREMES[extreme](), 12, steps)


@pytest.mark.slow
@forfeits_expected
@settings(max_examples=16)
@given(data=st.data())
def test_backends_agree_on_generated_rulesets(name, data):
    compare_backends(data.draw(generated.games(name, max_steps=20)), 12, 28)


def compare_with_a_part(game, size, rows, steps, *, backend, threads=1):
    """`rows` of a batch go as they do in a batch of their own, on one thread of Numba."""
    rng = np.random.default_rng(0)
    seeds = rng.integers(2**53, size=size)
    setups = np.resize(generated.random_setups(game, 7), size)
    whole = game.batch(size, backend=backend, threads=threads)
    part = game.batch(len(rows), backend="numba" if size > 100 else backend)
    step, random = whole.reset(seeds, setups), agents.load("random", game)
    assert_same_step(step, part.reset(seeds[rows], setups[rows]), rows)
    for _ in range(steps):
        actions = random.act(whole.view())
        step = whole.step(actions)
        assert_same_step(step, part.step(actions[rows]), rows)
        kept = np.isin(np.flatnonzero(step.terminated | step.truncated), rows)
        assert np.array_equal(whole.final().seeds[kept], part.final().seeds)
    guesses = whole.resample(1, seeds).clone(rows), part.resample(1, seeds[rows])
    assert np.array_equal(*(guess.state() for guess in guesses))


@pytest.mark.parametrize("row", [0, 20, 32])
def test_a_game_is_the_same_alone_as_in_a_batch(name, backend, row):
    compare_with_a_part(dinocards.make(name, max_steps=30), 33, [row], 45, backend=backend)


@pytest.mark.slow
def test_a_game_is_the_same_in_a_numpy_batch_of_several_blocks(name, monkeypatch):
    monkeypatch.setattr(numpy_engine, "BLOCK", 2048)
    rows = np.arange(2 * 2048 + 100)
    compare_with_a_part(dinocards.make(name, max_steps=12), len(rows), rows, 15, backend="numpy")


@pytest.mark.parametrize("threads", [2, 3, 16])
def test_a_game_is_the_same_on_any_number_of_threads(name, threads):
    game, rows = dinocards.make(name, max_steps=20), np.arange(5003)
    with threads_of_shared_calls() as shares:
        compare_with_a_part(game, len(rows), rows, 25, backend="numba", threads=threads)
    assert len(shares) >= 25


@pytest.mark.parametrize(("threads", "used"), [(1, 1), (2, 2), (3, 3), (16, 4)])
def test_other_threads_take_their_shares_of_a_batch_and_its_copies(threads, used):
    """1,200 games are enough for four threads."""
    batch = dinocards.make("super_tooth").batch(1200, backend="numba", threads=threads)
    with threads_of_shared_calls() as shares:
        actions = batch.reset(seed=0).action_mask.argmax(axis=1)
    assert max(shares, default=1) == used
    for each in batch.clone(), pickle.loads(pickle.dumps(batch)), batch:
        assert each.view().action_mask.any()  # or the step of a copy would work them out first
        with threads_of_shared_calls() as shares:
            each.step(actions)
        assert shares == [used] * (used > 1)


def test_the_random_agent_is_the_same_on_any_number_of_threads(name):
    game, chosen = dinocards.make(name), []
    size = 10_003
    for threads in (1, 4):
        batch = game.batch(size, threads=threads)
        batch.reset(seed=0)
        agent, view = agents.load("random", game), batch.view(np.arange(size) % 7 > 0)
        with threads_of_shared_calls() as shares:
            chosen.append(agent.act(view))
        assert shares == [threads] * (threads > 1)
    assert np.array_equal(*chosen)


THREADED_SCRIPT = """
import hashlib, multiprocessing, threading
import dinocards

def play():
    batch = dinocards.make("super_tooth").batch(4096, backend="numba", threads=3)
    step = batch.reset(seed=0)
    for _ in range(5):
        step = batch.step(step.action_mask.argmax(axis=1))
    # The pool starts a thread only when it is given work, and a child inherits none.
    assert any(thread.name.startswith("dinocards") for thread in threading.enumerate())
    return hashlib.sha256(step.observation).hexdigest()

if __name__ == "__main__":
    first = play()
    for method in {"fork", "spawn"} & set(multiprocessing.get_all_start_methods()):
        with multiprocessing.get_context(method).Pool(1) as pool:
            assert pool.apply_async(play).get(timeout=300) == first, method
    assert play() == first
"""


@pytest.mark.slow
def test_threads_work_in_forked_and_spawned_children(tmp_path):
    (tmp_path / "threaded.py").write_text(THREADED_SCRIPT)
    result = python(tmp_path / "threaded.py")
    assert result.returncode == 0, result.stderr


def test_threads_leave_the_thread_count_of_torch_alone():
    torch = pytest.importorskip("torch")
    before = torch.get_num_threads()
    batch = dinocards.make("super_tooth").batch(8192, backend="numba", threads=before + 2)
    with threads_of_shared_calls() as shares:
        batch.reset(seed=0)
    assert shares
    assert torch.get_num_threads() == before


def test_the_agreement_script_counts_what_it_compares(capsys, monkeypatch):
    played, step = [], NumpyEngine.step

    def counted(engine, actions, autoreset):
        played.append(len(actions))
        return step(engine, actions, autoreset)

    monkeypatch.setattr(NumpyEngine, "step", counted)
    assert agreement.main(["--decisions", "3000", "--batch", "64"]) == 0
    lines = capsys.readouterr().out.splitlines()
    totals = [line for line in lines if "agree" in line]
    assert [line.split(":")[0] for line in totals] == ["very_bad_lands", "super_tooth"]
    counts = [int(line.split()[1].replace(",", "")) for line in totals]
    assert (min(counts) >= 3000, sum(counts)) == (True, sum(played))


def test_the_agreement_script_finds_one_wrong_bit(capsys, monkeypatch):
    true = NumpyEngine.observations

    def flipped(*arguments):
        observations = true(*arguments)
        observations[-1, -1] ^= 1
        return observations

    monkeypatch.setattr(NumpyEngine, "observations", flipped)
    assert agreement.main(["--decisions", "100", "--batch", "8"]) == 1
    assert "observation" in capsys.readouterr().out


def test_a_ruleset_starts_on_a_cache_line(name):
    books = [rulebook_of(dinocards.make(name)) for _ in range(10)]
    assert {book.rules.ctypes.data % 64 for book in books} == {0}
