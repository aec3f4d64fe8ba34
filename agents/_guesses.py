"""Guesses and trials within one round of Very Bad Lands, after which nothing hidden is left."""

import numpy as np
from numpy.typing import NDArray

from dinocards import Agent, Batch, Game, Step, View
from dinocards._util.arrays import Flags, Indices
from dinocards.toolkit import rewound, scope_of, window_of

Floats = NDArray[np.float64]
# Odd numbers that hash a row of small ones. Two rows collide with a chance of about 2**-60.
_SPREADS = np.random.default_rng(0).integers(2**63, size=32, dtype=np.uint64) * 2 + 1


def has_rounds(game: Game) -> bool:
    return game.name == "very_bad_lands"


def own_view(agent: Agent, view: View) -> View:
    """With the history that the agent asks for, and none of what the search keeps besides."""
    return view.with_window(window_of(agent) or 0, scope_of(agent))


def at_once(agent: Agent) -> int:
    """How many games to play together. More would only leave the processor's cache."""
    return max(8192 // (1 + (window_of(agent) or 0) // 64), 64)


def believed_guesses(view: View, agent: Agent, counts: Indices, seed: int) -> tuple[Batch, Indices]:
    """Of so many guesses at each row, those in which the agent plays as the others did.

    It also gives the row of each. This is rejection sampling: the guesses that are left are draws
    from what the seat should believe at a table of `agent`, unless that remembers earlier rounds.
    """
    guesses, actions, played = rewound(own_view(agent, view), counts, seed)
    rows, kept = np.arange(len(view)).repeat(counts), np.arange(len(guesses))
    for step in range(actions.shape[1]):
        seen, due = actions[kept, step], step < played[kept]
        others = due & (guesses.view().seat != view.seat[rows[kept]])
        chosen = np.where(others, guesses.ask(agent, where=others), seen) if others.any() else seen
        agreed = np.flatnonzero((chosen == seen) | (seen < 0))  # a secret pick is the agent's
        guesses, kept = guesses.clone(agreed), kept[agreed]
        if not len(kept):
            break
        guesses.step(chosen[agreed], due[agreed])
    return guesses, rows[kept]


def is_at_deal(game: Game, step: Step) -> Flags:
    """For each game, whether the First Player is to make the round's first swap."""
    phase, first = (game.fields[name].slice.start for name in ("phase", "first_player"))
    return step.observation[:, phase + 1] & step.observation[:, first] > 0


def play_to_next_deal(
    trials: Batch, actions: Indices, agent: Agent | list[Agent], players: Indices | None = None
) -> NDArray[np.float32]:
    """Play these actions, and then as `play_out` would. Returns the rewards, (trials, seats)."""
    going = trials.running
    rewards = np.zeros((len(trials), trials.game.num_players), np.float32)
    while True:
        step = trials.step(actions, going)
        rewards += step.reward
        going &= ~(is_at_deal(trials.game, step) | step.terminated | step.truncated)
        if not going.any():
            return rewards
        actions = trials.ask(agent, players, going)


def grouped(*columns: Indices) -> tuple[Indices, Indices]:
    """Of the rows that these columns make, one of each kind, and each row's kind."""
    table = np.column_stack(columns).view(np.uint64)
    kinds, kind = np.unique(table @ _SPREADS[: table.shape[1]], return_inverse=True)
    examples = np.empty(len(kinds), np.int64)
    examples[kind] = np.arange(len(kind))
    return examples, kind
