"""Recorded games, and the command line, for the tests of replays and play."""

import json
import warnings
from typing import NamedTuple

import numpy as np

from dinocards._cli import main
from tests.helpers import random_actions

HOSTILE_NAME = "\x1b[2J<script>\x07\u202e"


class Recorded(NamedTuple):
    replays: list
    decisions: list  # for each game: (observation, mask, action, seat) as it was played
    rewards: np.ndarray  # (games, seats)


def recorded(game, count, seed=0, *, setup=None, steps=None, forfeit=False, players=None):
    """Random games: to their ends, or for `steps` decisions and then perhaps an illegal one."""
    batch = game.batch(count, autoreset=False, record=True, illegal="forfeit")
    rng = np.random.default_rng(seed)
    step = batch.reset(seed=seed, setup=setup)
    decisions = [[] for _ in range(count)]
    rewards = np.zeros((count, game.num_players), np.float32)
    for _ in range(game.options["max_steps"] if steps is None else steps):
        running = step.action_mask.any(axis=1).nonzero()[0]
        if not len(running):
            break
        actions = random_actions(step.action_mask, rng)
        for i in running:
            decisions[i].append(
                (step.observation[i], step.action_mask[i], actions[i], step.seat[i])
            )
        step = batch.step(actions)
        rewards += step.reward
    if forfeit:
        with warnings.catch_warnings(action="ignore"):
            rewards += batch.step(step.action_mask.argmin(axis=1)).reward
    return Recorded(batch.replays(np.arange(count), players), decisions, rewards)


def edit(path, number, **changes):
    """Change keys of one line of a replay file, as `write` would not allow."""
    lines = path.read_text().splitlines()
    lines[number] = json.dumps(json.loads(lines[number]) | changes, separators=(",", ":"))
    path.write_text("\n".join(lines) + "\n")


class Result(NamedTuple):
    status: int
    out: str
    err: str


def command(capsys, *words):
    capsys.readouterr()
    try:
        status = main([str(word) for word in words])
    except SystemExit as exit:
        status = exit.code
    return Result(status, *capsys.readouterr())
