"""Search that a trained policy guides, one decision deep."""

import copy
from collections.abc import Callable
from importlib import resources
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from dinocards import Agent, Batch, Game, View
from dinocards._util import checks
from dinocards.agents import _tensor_files as tensor_files
from dinocards.agents._beliefs import Beliefs
from dinocards.agents._checkpoints import MAX_BYTES
from dinocards.agents._fingerprints import fingerprint_of, hashed
from dinocards.agents._loading import built_in_name, load
from dinocards.agents._search import MAX_BUDGET
from dinocards.agents._shipped import CHAMPIONS, weights_file
from dinocards.toolkit import AgentLike, agent_seed, ask, history_for, name_of, shown_to, window_of

Actions = NDArray[np.int64]
Flags = NDArray[np.bool_]
Floats = NDArray[np.float64]
DEFAULT_BUDGET = 4096
LEARNING_STEPS = 1000  # of the beliefs, for a guide that does not come with any
BETA = 0.005  # the sure gain in reward that makes an action e times likelier
TYPICAL_GAIN = 0.03  # a gain with this standard error is half believed
LEAST_CHANCE = 1e-3  # evidence can outweigh a guide that is certain
HOPE = 2.0  # standard errors within which an action is worth more trials
# The beliefs' own error, as a share of what they change in an estimate. It was chosen with
# `python -m benchmarks.intervals reviews`.
BELIEF_DOUBT = 1 / 2
FIRST_GUESSES = 32  # each later pass doubles the guesses so far
_TRIALS_AT_ONCE = 16384  # more would only leave the processor's cache


class Evidence:
    """Weighted sums over guesses of what each action gained on the guide's likeliest one."""

    def __init__(self, usual: Actions, actions: int) -> None:
        self.usual = usual
        self._usual_total = np.zeros(len(usual))
        self._sums = np.zeros((5, len(usual), actions))

    def add(self, rows: Actions, tried: Flags, weights: Floats, rewards: Floats) -> None:
        """`weights` is (rows, guesses), and `rewards` (rows, guesses, actions)."""
        usual = rewards[np.arange(len(rows)), :, self.usual[rows]]
        self._usual_total[rows] += (weights * usual).sum(axis=1)
        gains, weights = rewards - usual[:, :, None], weights[:, :, None]
        terms = weights, weights * gains, weights**2, weights**2 * gains, (weights * gains) ** 2
        for total, term in zip(self._sums, terms, strict=True):
            total[rows] += term.sum(axis=1) * tried

    def gains(self) -> tuple[Floats, Floats]:
        """(rows, actions) each: the means and their variances. Both are 0 without a trial."""
        weight, gain, weight2, gain2, square = self._sums
        weight = np.where(weight > 0, weight, 1)
        mean = gain / weight
        return mean, np.maximum(square - 2 * mean * gain2 + mean**2 * weight2, 0) / weight**2

    def values(self) -> Floats:
        weight = self._sums[0, np.arange(len(self.usual)), self.usual]
        return self.gains()[0] + (self._usual_total / np.where(weight > 0, weight, 1))[:, None]


class ExpertAgent:
    """Tries actions in guesses at the hidden cards, and tilts the guide's policy by the results.

    `budget` is the most trials for a decision. `guide` has `probabilities`, and plays every seat
    in a trial. If it has `values` too, these end a trial early.
    """

    name = "expert"

    def __init__(
        self, guide: Any, beliefs: Beliefs, budget: int, seed: int, history_window: int | None
    ) -> None:
        self.guide, self.budget, self.history_window = guide, budget, history_window
        self._beliefs, self._rng = beliefs, np.random.default_rng(seed)

    @property
    def fingerprint(self) -> str | None:
        guide = fingerprint_of(self.guide)  # its beliefs are learned from that
        return guide and hashed("expert", guide, self.budget)

    def for_game(self, game: Game, any_ruleset: bool = False) -> Self:
        """It fits wherever its guide fits."""
        if (guide := load(self.guide, game, any_ruleset=any_ruleset)) is self.guide:
            return self
        agent = copy.copy(self)
        agent.guide = guide
        return agent

    def act(self, view: View) -> Actions:
        if not len(view):
            return np.empty(0, np.int64)
        # From here on there is only a guess, so nothing below could use the truth.
        games = view.resample(1, self._seed())
        mask, prior = self._prior(games)
        evidence = Evidence(prior.argmax(axis=1), mask.shape[1])
        rows, tried, left = np.arange(len(games)), mask, np.full(len(games), self.budget)
        guesses = FIRST_GUESSES
        while len(open_rows := np.flatnonzero((tried.sum(axis=1) > 1) & (left > 0))):
            counts = np.clip(left // np.maximum(tried.sum(axis=1), 1), 1, guesses)
            self._gather(evidence, games, open_rows, tried, counts)
            left = np.where(counts < guesses, 0, left - counts * tried.sum(axis=1))
            gain, variance = evidence.gains()
            hoped = prior + (gain + HOPE * np.sqrt(variance)) / BETA
            tried = tried & (hoped >= (prior + gain / BETA).max(axis=1, keepdims=True) - 1)
            tried[rows, evidence.usual] |= tried.any(axis=1)
            guesses *= 2
        gain, variance = evidence.gains()
        believed = gain * TYPICAL_GAIN**2 / (TYPICAL_GAIN**2 + variance)
        return (prior + believed / BETA + self._rng.gumbel(size=mask.shape)).argmax(axis=1)

    def action_values(self, view: View) -> Floats:
        """(rows, actions): the acting seat's expected final reward after each; NaN if illegal."""
        if not len(view):
            return np.empty(view.action_mask.shape)
        games = view.resample(1, self._seed())
        mask, prior = self._prior(games)
        evidence = Evidence(prior.argmax(axis=1), mask.shape[1])
        counts = np.maximum(self.budget // np.maximum(mask.sum(axis=1), 1), 1)
        self._gather(evidence, games, np.flatnonzero(mask.any(axis=1)), mask, counts)
        return np.where(mask, evidence.values(), np.nan)

    def leads(self, view: View, firsts: Actions, seconds: Actions, rounds: int) -> Floats:
        """(2, rows): what each first action earns over the second, and the standard error of that.

        Both are played to the end of the game in `rounds` times `budget` guesses, so that any bias
        of the guide's values stays out.
        """
        games, count = view.resample(1, self._seed()), rounds * self.budget
        found = np.zeros((2, len(view)))
        for row, pair in enumerate(zip(firsts, seconds, strict=True)):
            weights, leads = [], []
            for first in range(0, count, _TRIALS_AT_ONCE // 2):
                size = min(count - first, _TRIALS_AT_ONCE // 2)
                guesses = games.clone([row]).view().resample(size, self._seed())
                trials = guesses.clone(np.arange(size).repeat(2))
                rewards = played_out(trials, np.tile(pair, size), self.guide)
                weights.append(self._beliefs.weights(guesses))
                leads.append(rewards[::2] - rewards[1::2])
            shares, lead = np.concatenate(weights), np.concatenate(leads)
            shares /= shares.sum()
            mean = shares @ lead
            # As if one more guess had gone the other way: guesses that all agree are no proof.
            variance = shares**2 @ (lead - mean) ** 2 + (2 * shares @ shares) ** 2
            variance += (BELIEF_DOUBT * (mean - lead.mean())) ** 2
            found[:, row] = mean, variance**0.5
        return found

    def _seed(self) -> int:
        return int(self._rng.integers(2**53))

    def _shown(self, games: Batch, where: Flags | None = None) -> View:
        return shown_to(self.guide, games.view(where))

    def _prior(self, games: Batch) -> tuple[Flags, Floats]:
        """The legal actions, and the log of the guide's chance of each."""
        mask, chances = games.view().action_mask, self.guide.probabilities(self._shown(games))
        return mask, np.where(mask, np.log(np.maximum(chances, LEAST_CHANCE)), -np.inf)

    def _gather(
        self, evidence: Evidence, games: Batch, rows: Actions, tried: Flags, counts: Actions
    ) -> None:
        """Try the actions `tried` in `counts` more guesses at each of these games."""
        for count in np.unique(counts[rows]).tolist():
            alike = rows[counts[rows] == count]
            parts = np.cumsum(tried[alike].sum(axis=1) * count) // _TRIALS_AT_ONCE
            for some in np.split(alike, np.flatnonzero(np.diff(parts)) + 1):
                guesses = games.clone(some).view().resample(count, self._seed())
                weights = self._beliefs.weights(guesses).reshape(len(some), count)
                # Every action meets the same guesses, cards to come included, so luck cancels out.
                guess, action = tried[some].repeat(count, axis=0).nonzero()
                rewards = np.zeros((len(guesses), tried.shape[1]))
                rewards[guess, action] = self._outcomes(guesses.clone(guess), action)
                evidence.add(some, tried[some], weights, rewards.reshape(len(some), count, -1))

    def _outcomes(self, trials: Batch, actions: Actions) -> Floats:
        """What the acting seat can expect of each trial, after it plays these actions."""
        values = getattr(self.guide, "values", None)
        if (
            values is None
            or np.isnan(values(self._shown(trials, np.arange(len(trials)) == 0))).any()
        ):
            return played_out(trials, actions, self.guide)
        return bootstrapped(trials, actions, self.guide, values)


def played_out(trials: Batch, actions: Actions, player: Agent) -> Floats:
    """The acting seat's final reward in each trial, after it plays these actions."""
    rows, seats = np.arange(len(trials)), trials.view().seat
    step = trials.step(actions)
    return (step.reward + trials.play_out(player))[rows, seats].astype(np.float64)


def bootstrapped(
    trials: Batch, actions: Actions, player: Agent, values: Callable[[View], Floats]
) -> Floats:
    """`played_out`, but a trial ends at the seat's next choice, with its value there."""
    rows, seats = np.arange(len(trials)), trials.view().seat
    outcomes, going = np.zeros(len(trials)), trials.running
    while going.any():
        step = trials.step(actions, going)
        outcomes += step.reward[rows, seats]
        # A network learns the values only of positions in which it has a choice.
        waits = going & (step.seat == seats)
        waits[waits] = step.action_mask[waits].sum(axis=1) > 1
        going &= trials.running & ~waits
        actions = np.zeros(len(trials), np.int64)
        actions[going] = ask(player, trials.view(going))
    outcomes[trials.running] += values(shown_to(player, trials.view(trials.running)))
    return outcomes


def expert(
    game: Game,
    seed: int,
    *,
    budget: int = DEFAULT_BUDGET,
    rollout: AgentLike | None = None,
    network: Callable[..., Any] | None = None,
    any_ruleset: bool = False,
) -> ExpertAgent:
    budget = checks.integer(budget, 1, MAX_BUDGET, "budget (trials for a decision)")
    own_seed = agent_seed(seed, 0)
    rollout = "champion" if rollout is None else rollout
    if (name := built_in_name(rollout)) in CHAMPIONS:
        guide = load(name, game, own_seed, any_ruleset=any_ruleset)
        beliefs = _champions_beliefs(game, name)
    else:
        guide = load(rollout, game, own_seed, network=network, any_ruleset=any_ruleset)
        if not hasattr(guide, "probabilities"):
            raise ValueError(f"the guide {name_of(rollout)!r} must offer probabilities(view)")
        beliefs = Beliefs.learned([game], guide, LEARNING_STEPS, seed)
    window = window_of(guide) if guide is rollout else history_for([guide])
    return ExpertAgent(guide, beliefs, budget, seed, window)


def _champions_beliefs(game: Game, name: str) -> Beliefs:
    """Learned beforehand, and for longer."""
    with resources.as_file(weights_file(name, game, "beliefs-")) as path:
        return Beliefs(**tensor_files.read("beliefs", path, MAX_BYTES)[0])
