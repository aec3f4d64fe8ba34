"""`Batch.play_out`, `Batch.running` and `agents.ask`: what a search of one's own is made from."""

import numpy as np
import pytest

import dinocards
from dinocards import agents
from tests.helpers import assert_same_games, played
from tests.learners import Steady


def by_hand(batch, players):
    rewards = 0
    while batch.running.any():
        actions, seats = np.zeros(len(batch), np.int64), batch.view().seat
        for seat, player in enumerate(players):
            due = batch.running & (seats == seat)
            actions[due] = player.act(batch.view(due))
        rewards += batch.step(actions).reward
    return rewards


@pytest.mark.parametrize("salts", [[1, 1, 1], [1, 2, 3]])
def test_it_is_the_same_as_stepping_to_the_end(name, backend, salts):
    game = dinocards.make(name, 3, reward="zero_sum", max_steps=90)
    batch = game.batch(24, backend=backend, autoreset=False, record=True)
    played(batch, 12)
    twin, players = batch.clone(), [Steady(salt=salt) for salt in salts]
    rewards = batch.play_out(players if len(set(salts)) > 1 else players[0])
    assert (rewards.dtype, rewards.shape) == (np.float32, (24, 3))
    assert rewards.any()
    assert rewards.tolist() == by_hand(twin, players).tolist()
    assert_same_games(batch, twin)
    assert [batch.replay(i) for i in range(24)] == [twin.replay(i) for i in range(24)]


def test_no_new_game_starts_and_an_ended_one_is_not_paid_again(name, backend):
    batch = dinocards.make(name).batch(8, backend=backend)
    batch.reset(seed=0)
    seeds, before = batch.seeds, batch.view()
    assert batch.running.tolist() == [True] * 8
    assert (np.abs(batch.play_out("heuristic")) == 1).all()
    assert (batch.running.any(), batch.seeds.tolist()) == (False, seeds.tolist())
    assert before.first.all()
    batch.reset(where=np.arange(8) == 5)
    paid = batch.play_out(["random", "heuristic"] * 2).any(axis=1)
    assert paid.tolist() == (np.arange(8) == 5).tolist()


def test_an_agent_is_told_the_true_slots_and_the_game():
    class Watching(Steady):
        def act(self, view):
            assert view.game is batch.game
            assert view.index.tolist() == np.flatnonzero(batch.running).tolist()
            sizes.append(len(view))
            return super().act(view)

    batch, sizes = dinocards.make("very_bad_lands").batch(32), []
    batch.reset(seed=0)
    batch.play_out(Watching())
    assert sizes[0] == 32 > sizes[-1]


def test_an_illegal_choice_names_the_agent_and_is_not_played():
    batch = dinocards.make("super_tooth").batch(4)
    batch.reset(seed=0)
    before = batch.clone()
    clumsy = agents.from_function(lambda _, mask: mask.argmin(axis=1), name="clumsy")
    with pytest.raises(dinocards.IllegalActionError, match="'clumsy' chose the illegal action"):
        batch.play_out(clumsy)
    with pytest.raises(ValueError, match="one per seat"):
        batch.play_out(["random"] * 3)
    assert_same_games(batch, before)


def test_ask_gives_indices_for_names():
    batch = dinocards.make("very_bad_lands", dinosaurs="none").batch(2)
    batch.reset(seed=0)
    chooser = agents.from_function(lambda *_: ["Swap Left", "keep"])
    assert agents.ask(chooser, batch.view()).tolist() == [1, 0]


def test_each_game_can_have_its_own_agents_and_a_callback_hears_of_each_end_once(backend):
    game = dinocards.make("very_bad_lands", 2)
    batch, ended = game.batch(40, backend=backend, record=True), []
    batch.reset(seed=0)
    first = agents.from_function(lambda observation, mask: mask.argmax(axis=1))
    halves = np.arange(40) < 15, np.arange(40) >= 15
    expected = [batch.clone(halves[0]), batch.clone(halves[1])]
    expected[0].play_out("heuristic")
    expected[1].play_out([first, "heuristic"])

    def note(rows):
        assert not batch.running[rows].any()
        ended.extend(rows.tolist())

    players = np.where(halves[0][:, None], [0, 0], [1, 0])
    asked = batch.ask(["heuristic", first], players, halves[1])
    assert asked.tolist() == [-1] * 15 + agents.ask(first, batch.view(halves[1])).tolist()
    paid = batch.play_out({"rules": "heuristic", "first": first}, players, note)
    assert sorted(ended) == [*range(40)]
    assert batch.replays() == expected[0].replays() + expected[1].replays()
    assert np.array_equal(paid, game.payoffs(batch.winners))
    assert batch.steps.tolist() == [len(each.actions) for each in batch.replays()]
    for wrong in players + 1, players[1:], players * 1.0:
        with pytest.raises(ValueError, match=r"players must be \(40, 2\) indices"):
            batch.play_out(["heuristic", first], wrong)
