"""Counterfactual regret minimisation on a Batch, with a table keyed by `history.key`.

The game is one round of two-player Very Bad Lands, as a table needs each key to come up often.
"""

import argparse

import numpy as np

import dinocards
from dinocards import agents
from dinocards.agents import exploit

ONE_LIFE = {"game": "very_bad_lands", "lives": 1}
GAME = dinocards.make(
    "very_bad_lands", 2, ruleset=ONE_LIFE, dinosaurs="none", reward="zero_sum", max_steps=2
)
DEALS = 2048  # in each iteration


def in_proportion(weights: np.ndarray, mask: np.ndarray) -> np.ndarray:
    """Evenly among the legal actions where all weights are 0."""
    weights = np.where(weights.any(axis=1, keepdims=True), weights, mask)
    return weights / weights.sum(axis=1, keepdims=True)


class RegretTable:
    name = "table"
    history_window, history_scope = 1, "round"  # a key covers the whole round, whatever the window

    def __init__(self, seed: int) -> None:
        self.rng = np.random.default_rng(seed)
        self.lines: dict[int, int] = {}  # by key
        self.regrets, self.played = np.zeros((2, 0, len(GAME.actions)))  # (lines, actions)

    def lines_of(self, view: dinocards.View) -> np.ndarray:
        lines = [self.lines.setdefault(key, len(self.lines)) for key in view.history.key.tolist()]
        new = [(0, len(self.lines) - len(self.regrets)), (0, 0)]
        self.regrets, self.played = np.pad(self.regrets, new), np.pad(self.played, new)
        return np.array(lines)

    def walk(self, batch: dinocards.Batch, reach: np.ndarray) -> np.ndarray:
        """Try every action in each game. `reach` and the values returned are (games, seats)."""
        view = batch.view().with_window(self.history_window, self.history_scope)
        lines, (games, actions) = self.lines_of(view), view.action_mask.nonzero()
        chance = in_proportion(self.regrets[lines], view.action_mask)[games, actions]
        branches, seat = batch.clone(games), view.seat[games]
        mover = np.arange(len(games)), seat
        reach = reach[games]
        reach[mover] *= chance
        after = branches.step(actions).reward.astype(float)  # (branches, seats)
        if len(going := branches.running.nonzero()[0]):
            after[going] += self.walk(branches.clone(going), reach[going])
        values = np.zeros((len(batch), 2))
        np.add.at(values, games, chance[:, None] * after)
        regret = (after - values[games])[mover] * reach[:, ::-1][mover]
        np.add.at(self.regrets, (lines[games], actions), regret)
        np.add.at(self.played, (lines[games], actions), reach[mover])
        return values

    def train(self, iterations: int) -> None:
        batch = GAME.batch(DEALS, autoreset=False, history=self.history_window)
        for iteration in range(1, iterations + 1):
            batch.reset(seed=self.rng.integers(2**53))
            self.walk(batch, np.ones((DEALS, 2)))
            self.regrets = self.regrets.clip(min=0)  # as in CFR+
            self.played *= (iteration / (iteration + 1)) ** 2  # early play counts less

    def probabilities(self, view: dinocards.View) -> np.ndarray:
        """The average strategy, which is the one that nears an equilibrium."""
        lines = self.lines_of(view)
        return in_proportion(self.played[lines], view.action_mask)

    def act(self, view: dinocards.View) -> np.ndarray:
        reached = self.probabilities(view).cumsum(axis=1)
        return (reached > self.rng.random((len(view), 1)) * reached[:, -1:]).argmax(axis=1)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--iterations", type=int, default=300, help="default: 300")
    parser.add_argument("--games", type=int, default=40_000, help="to test (default: 40,000)")
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    table = RegretTable(args.seed)
    table.train(args.iterations)
    print(f"The table has {len(table.lines):,} keys.\n")
    print(exploit.exploitability(GAME, table), end="\n\n")
    players = {"table": table, "random": "random", "nash": "nash"}
    print(agents.arena(GAME, players, args.games, args.seed, one_way=True))
