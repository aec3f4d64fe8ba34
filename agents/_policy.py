"""A trained network as an agent. It needs no more than NumPy."""

from abc import abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from copy import copy
from itertools import pairwise
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from dinocards import Game, View
from dinocards._engine.policies import CompiledPolicy
from dinocards._util.arrays import Bytes, Flags, Indices
from dinocards.agents._compiled import CompiledAgent
from dinocards.agents._fingerprints import hashed

Floats = NDArray[np.float32]
ROWS_AT_ONCE = 4096  # bounds memory, and keeps the activations in cache
_WORTH_COMPILING = 256  # rows; a glance at a few positions should not wait for the compiler
# A search asks for values again and again. For more rows than this NumPy would start threads of
# its own, which keep the cores from ours long after they are done.
_FEW_VALUES = 8
_VALUE = "value"  # among the fingerprints in `_policies`: the network that gives the values


class Layer(NamedTuple):
    weight: Floats  # (inputs, outputs)
    bias: Floats  # (outputs,)


class PackedLegal(NamedTuple):
    """Each row's legal actions, without gaps. Few are legal, so a softmax over these is cheap."""

    actions: Indices  # (most legal, rows), ascending, then padding
    valid: Flags  # (most legal, rows), false for padding

    @classmethod
    def of(cls, mask: Flags) -> "PackedLegal":
        size, width = mask.shape
        flat = np.flatnonzero(mask)
        rows = flat // width
        counts = np.bincount(rows, minlength=size)
        legal_index = np.arange(len(flat)) - (counts.cumsum() - counts)[rows]
        actions = np.zeros((counts.max(initial=1), size), np.int64)
        actions.ravel()[legal_index * size + rows] = flat - rows * width
        return cls(actions, np.arange(len(actions))[:, None] < counts)

    def take(self, rows: Indices) -> "PackedLegal":
        return PackedLegal(self.actions.take(rows, axis=1), self.valid.take(rows, axis=1))

    def odds(self, logits: Floats) -> Floats:
        """(most legal, rows): proportional to the softmax of the legal logits; the largest is 1."""
        legal = logits.take(self.actions + np.arange(len(logits)) * logits.shape[1])
        legal = np.where(self.valid, legal, np.finfo(np.float32).min)
        with np.errstate(over="ignore", under="ignore"):
            return np.exp(legal - legal.max(axis=0)) * self.valid

    def action_at(self, legal_index: Indices) -> Indices:
        return self.actions[legal_index, np.arange(len(legal_index))]


def draw(odds: Floats, rng: np.random.Generator) -> Indices:
    """An index into each column, in proportion to its odds."""
    totals = odds.astype(np.float64)
    for earlier, row in pairwise(totals):  # `cumsum` would go one column at a time
        row += earlier
    return (totals < (1 - rng.random(totals.shape[1])) * totals[-1]).sum(axis=0)


class SoftmaxAgent(CompiledAgent):
    """Samples from the softmax of a network's legal outputs, or takes the likeliest."""

    reward_valued: str | None = None  # the `reward` that its value predicts in self-play

    def __init__(self, seed: int, name: str, greedy: bool) -> None:
        self.name, self.greedy = name, greedy
        self._rng = np.random.default_rng(seed)

    @abstractmethod
    def _logits(self, view: View) -> Iterator[Floats]:
        """For each of the view's `chunks`."""

    @abstractmethod
    def _values(self, view: View) -> Iterator[Floats]:
        """Likewise."""

    def _compile(self, game: Game) -> CompiledPolicy | None:
        return None

    def reseeded(self, seed: int) -> Self:
        agent = copy(self)
        agent.reseed(seed, self._policies or {})
        return agent

    def reseed(self, seed: int, compiled: Mapping[str, CompiledPolicy | None]) -> None:
        """Draw afresh. `compiled` has policies for these weights, which need not be made again."""
        self._rng = rng = np.random.default_rng(seed)
        self._policies = {
            key: policy and CompiledPolicy(policy.function, policy.data, policy.owners, rng)
            for key, policy in compiled.items()
        }

    def _act_in_numpy(self, view: View) -> Indices:
        actions = np.zeros(len(view.action_mask), np.int64)
        for rows, legal, odds in self._legal_odds(view):
            actions[rows] = legal.action_at(draw(odds, self._rng))
        return actions

    def probabilities(self, view: View) -> NDArray[np.float64]:
        """(rows, actions): the chance that `act` takes each."""
        self._check(view)
        probabilities = np.zeros(view.action_mask.shape)
        for rows, legal, odds in self._legal_odds(view):
            shares = odds / np.maximum(odds.sum(axis=0, dtype=np.float64), 1)
            _, columns = legal.valid.nonzero()
            probabilities[rows][columns, legal.actions[legal.valid]] = shares[legal.valid]
        return probabilities

    def values(self, view: View) -> NDArray[np.float64]:
        """(rows,): the acting seat's expected final reward in self-play; NaN if it is not known."""
        self._check(view)
        values = np.full(len(view), np.nan)
        if self.reward_valued == view.game.reward:
            for rows, part in zip(chunks(view), self._values(view), strict=False):
                values[rows] = part
        return values

    def _legal_odds(self, view: View) -> Iterator[tuple[slice, PackedLegal, Floats]]:
        for rows, logits in zip(chunks(view), self._logits(view), strict=True):
            legal = PackedLegal.of(view.action_mask[rows])
            odds = legal.odds(logits)
            if self.greedy:
                odds = odds * (np.arange(len(odds))[:, None] == odds.argmax(axis=0))
            yield rows, legal, odds


class PolicyAgent(SoftmaxAgent):
    """A ReLU network. It plays by the layers as they were when it was made."""

    observation_only = True
    _value: Layer | None = None  # on the last hidden layer

    def __init__(
        self,
        layers: Sequence[Layer],
        seed: int,
        name: str,
        greedy: bool = False,
        value: Layer | None = None,
    ) -> None:
        super().__init__(seed, name, greedy)
        self._layers = tuple(Layer(weight.copy(), bias.copy()) for weight, bias in layers)
        self._value = value

    @property
    def fingerprint(self) -> str:
        return hashed(self.weights(), self.greedy)

    def weights(self) -> tuple[tuple[Layer, ...], Layer | None]:
        """The policy's layers, and the value's if it has one."""
        return self._layers, self._value

    def _compile(self, game: Game) -> CompiledPolicy | None:
        from dinocards._engine.numba.network import network_policy

        width = game.observation_size
        for weight, bias in self._layers:
            if weight.shape != (width, *bias.shape) or not weight.dtype == bias.dtype == np.float32:
                return None
            width = len(bias)
            weight.flags.writeable = bias.flags.writeable = False  # the policy has a copy
        if width != len(game.actions):
            return None
        return network_policy(self._layers, self.greedy, self._rng)

    def probabilities(self, view: View) -> NDArray[np.float64]:
        """(rows, actions): the chance that `act` takes each."""
        is_compiled = _is_compiled(view)
        if is_compiled and self.greedy:  # NumPy's rounding might break a near tie another way
            actions = view.run_policy(self._policy_for)
            if actions is not None:
                return np.eye(len(view.game.actions))[actions] * view.action_mask
        elif is_compiled and len(view) >= _WORTH_COMPILING and (own := self._policy_for(view.game)):
            from dinocards._engine.numba.network import network_probabilities

            return network_probabilities(own, view.observation, view.action_mask)
        return super().probabilities(view)

    def _logits(self, view: View) -> Iterator[Floats]:
        return (self._outputs(view.observation[rows], self._layers) for rows in chunks(view))

    def _values(self, view: View) -> Iterator[Floats]:
        if self._value is None:
            return
        layers = *self._layers[:-1], self._value
        if network := self._value_network(view, layers):
            from dinocards._engine.numba.network import network_values

            yield from (network_values(network, view.observation[rows]) for rows in chunks(view))
        else:
            yield from (
                self._outputs(view.observation[rows], layers)[:, 0] for rows in chunks(view)
            )

    def _value_network(self, view: View, layers: Sequence[Layer]) -> CompiledPolicy | None:
        """None where NumPy is to work out the values."""
        if not (_is_compiled(view) and len(view) > _FEW_VALUES and self._policy_for(view.game)):
            return None
        from dinocards._engine.numba.network import network_policy

        policies = self._policies or {}
        if _VALUE not in policies:
            self._policies = policies = policies | {_VALUE: network_policy(layers, False, None)}
        return policies[_VALUE]

    def _outputs(self, observation: Bytes, layers: Sequence[Layer]) -> Floats:
        activations = observation.astype(np.float32)
        with np.errstate(all="ignore"):
            for depth, (weight, bias) in enumerate(layers):
                if depth:
                    np.maximum(activations, 0, out=activations)
                activations = activations @ weight
                activations += bias
        if not np.isfinite(activations).all():
            raise ValueError(f"the network of agent {self.name!r} overflows: its weights are huge")
        return activations


def _is_compiled(view: View) -> bool:
    return type(view) is View and view.backend == "numba"


def chunks(view: View) -> list[slice]:
    size = len(view.action_mask)
    return [slice(start, start + ROWS_AT_ONCE) for start in range(0, size, ROWS_AT_ONCE)]
