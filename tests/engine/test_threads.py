"""Every path gives the same results on any number of threads, and the threads do share its work."""

import json
import time
from concurrent.futures import ThreadPoolExecutor

import gymnasium
import numba
import numpy as np
import pytest
from gymnasium.utils.env_checker import data_equivalence

import dinocards
from dinocards import agents
from dinocards._cli import main
from dinocards._engine.numba import threads as teams
from dinocards._engine.numba.cache import Subject, compiled
from dinocards._engine.numba.llvm.pointers import add_to_word, watch_word
from dinocards._util import cores
from tests.sharing import threads_of_shared_calls

SUBJECT = Subject("tests", "a test")


def launcher_of(function, *signature):
    kernel = compiled(function, (*signature, numba.int64, numba.int64), SUBJECT)
    return teams.launcher(kernel, SUBJECT)


@pytest.fixture(scope="module")
def launchers(tmp_path_factory):
    """The cache's key does not cover this file, so its kernels must not be kept."""
    made = {}

    def tally(counts, start, stop):
        for row in range(start, stop):
            counts[row] += 1
        return stop - start

    def meet(word, wanted, start, stop):
        add_to_word(word, 0, 1)
        for _ in range(10**10):
            if watch_word(word, 0) >= wanted:
                return 1
        return 0

    teams.team_kernels()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(numba.config, "CACHE_DIR", str(tmp_path_factory.mktemp("cache")))
        made["tally"] = launcher_of(tally, numba.int64[::1])
        made["meet"] = launcher_of(meet, numba.int64, numba.int64)
    return made


@pytest.mark.parametrize("shares", [2, 3, 16])
def test_pieces_cover_every_game_once_for_several_callers_at_a_time(launchers, shares):
    def call_often(size):
        counts = np.zeros(size, np.int64)
        for _ in range(300):
            sizes = teams.share_out(launchers["tally"], (counts,), size, shares, 16)
            assert np.array_equal(teams.slots_of(sizes, size), np.arange(size))
        return set(counts.tolist())

    with ThreadPoolExecutor(3) as pool:
        assert [*pool.map(call_often, [257, 1000, 5003])] == [{300}] * 3


@pytest.mark.parametrize("shares", [2, 3])
def test_helpers_work_at_the_same_time_go_to_sleep_and_wake_again(launchers, shares):
    """Each piece waits until all have begun, which one thread could never bring about."""
    for _ in range(2):
        word = np.zeros(1, np.int64)
        met = teams.share_out(launchers["meet"], (word.ctypes.data, shares), shares, shares, 1)
        assert met == [1] * shares
        awake = np.asarray(teams._free_teams[-1].words)[
            teams._AWAKE : teams._RESULTS : teams._APART
        ]
        end = time.monotonic() + 60
        while awake.any() and time.monotonic() < end:
            time.sleep(0.01)
        assert not awake.any()


def on_one_and_more(work, threads=3):
    alone = work(1)
    with threads_of_shared_calls() as counts:
        shared = work(threads)
    assert threads in counts
    return alone, shared


@pytest.mark.parametrize("history", [0, 8])
@pytest.mark.parametrize(
    "names", [["random"], ["pretrained"], ["random", "pretrained", "heuristic", "random"]]
)
def test_play_out_is_the_same(name, names, history):
    game, size = dinocards.make(name, max_steps=60), 701
    players = np.random.default_rng(0).integers(len(names), size=(size, 4))
    players[: size // 2] %= 2  # so that some threads have no games for some agents

    def work(threads):
        batch = game.batch(size, threads=threads, record=True, history=history)
        batch.reset(seed=0)
        seated = [agents.load(each, game, seed) for seed, each in enumerate(names)]
        batch.play_out(seated, players)
        replays = batch.replays()
        batch.reset(seed=1)
        keys = batch.history(0).key.tolist() if history else None
        return replays, keys, [each.act(batch.view()).tolist() for each in seated]

    alone, shared = on_one_and_more(work)
    assert alone == shared


@pytest.mark.parametrize("mode", ["next_step", "same_step"])
def test_a_vector_env_is_the_same(name, mode):
    env_id = f"dinocards.envs:dinocards/{name.title().replace('_', '')}-v0"

    def work(threads):
        pool = ["random", "pretrained", "heuristic"]
        env = gymnasium.make_vec(
            env_id, 301, opponents=pool, threads=threads, max_steps=40, autoreset_mode=mode
        )
        seen = [env.reset(seed=0)]
        for _ in range(25):
            seen.append(env.step(seen[-1][-1]["action_mask"].argmax(axis=1)))
        assert any(step[2].any() or step[3].any() for step in seen[1:])
        return seen, env.unwrapped.seats

    alone, shared = on_one_and_more(work)
    assert data_equivalence((tuple(alone[0]), alone[1]), (tuple(shared[0]), shared[1]), exact=True)


def test_a_learner_who_never_gets_a_turn_is_noticed_by_any_thread():
    rules = {"game": "super_tooth", "meat_eaters": {}, "events": {}}
    options = {"ruleset": rules, "seat": 3, "max_steps": 1, "threads": 2}
    env = gymnasium.make_vec("dinocards.envs:dinocards/SuperTooth-v0", 256, **options)
    env.reset(seed=0, options={"setup": {"active": 3}})
    with pytest.raises(ValueError, match="before the learner's first turn"):
        env.reset(options={"reset_mask": np.arange(256) == 255})


def test_histories_of_a_round_are_the_same():
    def work(threads):
        batch = dinocards.make("very_bad_lands").batch(
            1000, threads=threads, history=40, history_scope="round"
        )
        batch.reset(seed=0)
        for key in range(15):
            batch.step(batch.view().random_actions(key))
        history = batch.view(np.arange(1000) % 9 > 0).history
        return history.events.tolist(), history.key.tolist()

    alone, shared = on_one_and_more(work)
    assert alone == shared


def test_every_refused_action_is_found():
    batch = dinocards.make("super_tooth").batch(9000, threads=3, illegal="forfeit")
    mask = batch.reset(seed=0).action_mask
    is_wrong = np.arange(9000) % 1013 == 5
    with pytest.warns(UserWarning, match="game 5:"), threads_of_shared_calls() as counts:
        step = batch.step(np.where(is_wrong, mask.argmin(axis=1), mask.argmax(axis=1)))
    assert counts == [3, 3]
    assert np.array_equal(step.terminated, is_wrong)


@pytest.mark.parametrize("searcher", ["search", "expert"])
def test_a_search_takes_the_threads_of_its_games_and_finds_the_same(name, searcher):
    game = dinocards.make(name, max_steps=60)

    def work(threads):
        batch = game.batch(2, threads=threads)
        batch.reset(seed=0)
        return agents.load(searcher, game, 0).action_values(batch.view())

    assert np.array_equal(*on_one_and_more(work), equal_nan=True)


def test_an_arena_is_the_same():
    def work(threads):
        players = ["pretrained", "random"]
        return agents.arena("very_bad_lands", players, 800, threads=threads).to_dict()

    alone, shared = on_one_and_more(work)
    assert alone == shared


def test_training_learns_the_same_with_every_core_for_its_games(monkeypatch):
    pytest.importorskip("torch")
    from dinocards.agents import selfplay

    monkeypatch.setattr(cores, "usable_cores", lambda: 3)

    def work(threads):
        settings = selfplay.Settings(tables=800, rollout=4, width=16)
        threads = None if threads > 1 else 1
        result = selfplay.train(
            "super_tooth", steps=6000, seed=0, settings=settings, threads=threads
        )
        return result.agent.weights()[0][0].weight

    assert np.array_equal(*on_one_and_more(work))


@pytest.mark.parametrize(
    "line",
    [
        "simulate super-tooth --games 900 --max-steps 30",
        "arena super-tooth heuristic random --games 400 --max-steps 30",
        "review games.jsonl --agent search",
    ],
)
def test_commands_use_every_core_unless_told(line, monkeypatch, capsys, tmp_path):
    monkeypatch.setattr(cores, "usable_cores", lambda: 3)
    monkeypatch.chdir(tmp_path)
    main(["simulate", "very-bad-lands", "--games=1", "--max-steps=6", "--record=games.jsonl"])

    def work(threads):
        capsys.readouterr()
        assert main([*line.split(), "--json", *["--threads=1"] * (threads == 1)]) == 0
        report = json.loads(capsys.readouterr().out)
        return {key: each for key, each in report.items() if "second" not in key}

    with threads_of_shared_calls() as counts:
        work(1)
    assert counts == []
    alone, shared = on_one_and_more(work)
    assert alone == shared
