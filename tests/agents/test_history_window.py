"""An agent with a `history_window` gets that window wherever the library makes the batch."""

import io
import sys

import numpy as np
import pytest

import dinocards
from dinocards import agents, replays
from dinocards.agents import _heuristics, exploit, selfplay
from tests.readers import READERS
from tests.recordings import command, recorded


class Mindful:
    """Plays the first legal action, and checks each history that it is given."""

    def __init__(self, window):
        self.history_window, self.rows, self.rebuilt = window, 0, 0

    def act(self, view):
        return self.probabilities(view).argmax(axis=1)

    def probabilities(self, view):
        history, game, mask = view.history, view.game, view.action_mask
        assert history.events.shape[:2] == (len(view), self.history_window)
        assert np.array_equal(history.length, np.minimum(history.total, self.history_window))
        assert history.events[:, 0, 0].all()
        self.rows += len(view)
        if len(view) and history.total[0] <= self.history_window:
            rows = history.events[0, : history.length[0]].tolist()
            rebuilt = READERS[game.name](game, int(view.seat[0]), rows).observation()
            for name, field in game.fields.items():
                assert field.of(view.observation[0]).tolist() == rebuilt[name], name
            self.rebuilt += 1
        return mask & (mask.cumsum(axis=1) == 1)


def test_in_the_arena_each_agent_has_its_own_window(name):
    players = {"long": Mindful(50), "short": Mindful(3), "random": "random"}
    agents.arena(dinocards.make(name, max_steps=12), players, 8)
    assert players["long"].rebuilt
    assert players["short"].rows


def test_play_out_cuts_the_batchs_window_to_each_agents(name):
    batch = dinocards.make(name, 2, max_steps=12).batch(4, history=50)
    batch.reset(seed=0)
    batch.play_out(players := [Mindful(50), Mindful(3)])
    assert players[0].rebuilt
    assert players[1].rows


@pytest.mark.parametrize(
    ("kept", "window", "message"),
    [
        (0, 8, "history=8"),
        (4, 8, "history=8"),
        (8, 0, "history_window"),
        *((8, bad, "history_window of agent") for bad in (-1, 2.5, "8", True, 2**16 + 1)),
    ],
)
def test_a_window_that_cannot_be_given_is_an_error(kept, window, message):
    batch = dinocards.make("super_tooth").batch(2, history=kept)
    batch.reset(seed=0)
    with pytest.raises(ValueError, match=message):
        batch.play_out(Mindful(window))


def test_the_rollout_agent_of_a_search_has_its_window_in_the_guesses(name):
    game, rollout = dinocards.make(name, 2, max_steps=6), Mindful(50)
    search = agents.load("search", game, budget=8, rollout=rollout)
    agents.arena(game, [search, "random"], 2, one_way=True)
    assert rollout.rebuilt


def test_search_chooses_alike_whether_or_not_the_batch_keeps_a_history(name):
    game, chosen = dinocards.make(name, max_steps=20), []
    for window in (0, 16):
        batch = game.batch(4, history=window)
        batch.reset(seed=0)
        chosen.append(agents.load("search", game, budget=16).act(batch.view()).tolist())
    assert chosen[0] == chosen[1]


@pytest.mark.slow
def test_the_opponent_in_self_play_has_its_window(tmp_path):
    game, opponent = dinocards.make("very_bad_lands", 2), Mindful(40)
    settings = selfplay.Settings(width=8, tables=16, rollout=8, arena_games=4)
    selfplay.train(game, tmp_path / "run", steps=256, settings=settings, opponent=opponent)
    assert opponent.rebuilt


@pytest.mark.slow
def test_an_agent_with_a_window_is_exploited_by_training_and_not_from_a_table():
    game = dinocards.make("very_bad_lands", 2, dinosaurs="none", reward="zero_sum")
    agent = Mindful(40)
    result = exploit.exploitability(game, agent, steps=256, games=200)
    assert (result.exact, "history" in result.why_not_exact) == (False, True)
    assert agent.rebuilt


@pytest.mark.parametrize(
    "words",
    [
        "play super-tooth --seed 0 --seat 1 --agents heuristic",
        "play super-tooth --seed 0 --agents random --hints heuristic",
        "play --from a.jsonl --game 0 --at 2 --agents heuristic",
        "replay a.jsonl --game 0 --agent heuristic",
        "replay a.jsonl --game 0 --agent heuristic --at 3",
        "replay a.jsonl --game 0 --agent heuristic --html a.html",
        "arena super-tooth heuristic random --games 4",
        "simulate super-tooth --agents heuristic --games 4",
    ],
)
def test_the_commands_give_an_agent_its_window(words, tmp_path, monkeypatch, capsys):
    agent = Mindful(60)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(b"hint\n1\n" * 4), "utf-8"))
    monkeypatch.setattr(_heuristics, "heuristic", lambda game, seed: agent)
    replays.write("a.jsonl", recorded(dinocards.make("super_tooth"), 1, steps=6).replays)
    done = command(capsys, *words.split())
    assert done.status == 0, done.err
    assert agent.rebuilt
