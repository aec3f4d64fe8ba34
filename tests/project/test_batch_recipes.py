"""The recipes that learn straight from a Batch."""

import re
from collections import Counter
from itertools import permutations

import numpy as np
import pytest

from dinocards.agents.exploit import exploitability
from recipes import regret_table, run
from tests.helpers import python
from tests.project.test_recipes import figures

pytestmark = pytest.mark.slow


def branched(batch):
    """Every legal action of every game, played: the new batch, its parents, actions and rewards."""
    games, actions = batch.view().action_mask.nonzero()
    branches = batch.clone(games)
    return branches, games, actions, branches.step(actions).reward


def best_by_key(keys, actions, earned):
    """The most that one action for each key can earn in all."""
    _, lines = np.unique(keys, return_inverse=True)
    sums, legal = np.zeros((2, lines.max() + 1, actions.max() + 1))
    np.add.at(sums, (lines, actions), earned)
    legal[lines, actions] = 1
    return np.where(legal, sums, -np.inf).max(axis=1).sum()


def best_responses(*tables):
    """What one earns against each table, by seat, over all deals."""
    # A round uses four cards, or five if the Flood is among those dealt.
    decks = Counter(deck if 5 in deck[:3] else deck[:4] for deck in permutations(range(1, 12), 5))
    chances = np.array([*decks.values()]) / decks.total()
    deals = regret_table.GAME.batch(len(decks), autoreset=False, history=1)
    deals.reset(seed=0, setup=[{"deck": deck} for deck in decks])
    led, deal, lead, _ = branched(deals)
    _, after, reply, rewards = branched(led)
    rewards = rewards * chances[deal][after, None]
    for table in tables:
        leads = table.probabilities(deals.view())[deal, lead][after]
        replies = table.probabilities(led.view())[after, reply]
        first = best_by_key(deals.history(0).key[deal][after], lead[after], replies * rewards[:, 0])
        second = best_by_key(led.history(1).key[after], reply, leads * rewards[:, 1])
        yield first, second


def test_the_table_of_regrets_nears_an_equilibrium():
    empty, trained = regret_table.RegretTable(0), regret_table.RegretTable(0)
    trained.train(60)
    of_empty, of_trained = best_responses(empty, trained)
    # The library finds it another way, without keys.
    assert of_empty == pytest.approx(exploitability(regret_table.GAME, "random").by_seat, abs=1e-9)
    assert of_trained == pytest.approx(exploitability(regret_table.GAME, trained).by_seat, abs=1e-9)
    assert 0 < np.mean(of_trained) < 0.02 < 0.3 < np.mean(of_empty)


def test_the_table_of_regrets_prints_its_result():
    done = python(run.HERE / "regret_table.py", "--iterations", 10, "--games", 2000)
    assert done.returncode == 0, done.stderr
    row = r"^table +random +2,000 .*?([\d.]+)% +([\d.]+) to ([\d.]+) +([\d.]+)%"
    won, low, high, par = map(float, re.search(row, done.stdout, re.M).groups())
    assert par + 10 < low < won < high, done.stdout


def test_cfr_on_the_tree_nears_an_equilibrium():
    words = "--dinosaurs", "oviraptor", "injured_edmontosaurus", "--iterations", 60
    done = python(run.HERE / "round_cfr.py", *words)
    assert done.returncode == 0, done.stderr
    gains = [float(gain) for gain in re.findall(r"gains ([\d.]+)", done.stdout)]
    assert 0 < gains[-1] < 0.001 < 0.01 < gains[0]


def test_the_jax_loop_learns_to_beat_random_play():
    done = python(run.HERE / "jax_loop.py", "--updates", 10, "--games", 2000)
    assert done.returncode == 0, done.stderr
    name, games, won, low, high, par = figures(done.stdout)
    assert (name, games) == ("jax", 2000)
    assert par + 8 < low < won < high, done.stdout
