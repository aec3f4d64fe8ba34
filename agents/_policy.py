"""A trained network as an agent. It needs no more than NumPy."""

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from copy import copy
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from dinocards._core.batch import Game, View, spec_of
from dinocards._engine.policies import CompiledPolicy
from dinocards._kit.arrays import Bytes, Flags, Indices
from dinocards._kit.helpers_numpy import running_total
from dinocards.agents._compiled import CompiledAgent
from dinocards.agents._fingerprints import hashed

Floats = NDArray[np.float32]
ROWS_AT_ONCE = 4096  # bounds memory, and keeps the activations in cache


class Layer(NamedTuple):
    weight: Floats  # (inputs, outputs)
    bias: Floats  # (outputs,)


class Menu(NamedTuple):
    """Each row's legal actions, packed. Few are legal, so a softmax over these is cheap."""

    actions: Indices  # (places, rows), ascending, then padding
    offered: Flags  # (places, rows), false for padding

    @classmethod
    def of(cls, mask: Flags) -> "Menu":
        size, width = mask.shape
        flat = np.flatnonzero(mask)
        rows = flat // width
        counts = np.bincount(rows, minlength=size)
        places = np.arange(len(flat)) - (counts.cumsum() - counts)[rows]
        actions = np.zeros((counts.max(initial=1), size), np.int64)
        actions.ravel()[places * size + rows] = flat - rows * width
        return cls(actions, np.arange(len(actions))[:, None] < counts)

    def weights(self, logits: Floats) -> Floats:
        """(places, rows): proportional to the softmax of the legal logits; the largest is 1."""
        lowest = np.finfo(np.float32).min
        own = logits.take(self.actions + np.arange(len(logits)) * logits.shape[1])
        own = np.where(self.offered, own, lowest)
        with np.errstate(over="ignore", under="ignore"):
            return np.exp(own - own.max(axis=0)) * self.offered

    def at(self, places: Indices) -> Indices:
        return self.actions[places, np.arange(len(places))]


def draw(weights: Floats, rng: np.random.Generator) -> Indices:
    """A place for each column, in proportion to its weights."""
    totals = running_total(weights.astype(np.float64))
    return (totals < (1 - rng.random(totals.shape[1])) * totals[-1]).sum(axis=0)


class SoftmaxAgent(CompiledAgent):
    """Samples from the softmax of a network's legal outputs, or takes the likeliest."""

    reward_valued: str | None = None  # the `reward` that its value foretells in self-play

    def __init__(self, seed: int, name: str, greedy: bool) -> None:
        self.name = name
        self._greedy = greedy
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
        agent, rng = copy(self), np.random.default_rng(seed)
        policies = {
            key: policy and CompiledPolicy(policy.function, policy.data, policy.owners, rng)
            for key, policy in (self._policies or {}).items()
        }
        vars(agent).update(_rng=rng, _policies=policies)
        return agent

    def _act_in_numpy(self, view: View) -> Indices:
        actions = np.zeros(len(view.action_mask), np.int64)
        for rows, menu, weights in self._weighed(view):
            actions[rows] = menu.at(draw(weights, self._rng))
        return actions

    def probabilities(self, view: View) -> NDArray[np.float64]:
        """(rows, actions): the chance that `act` takes each."""
        self._check(view)
        chances = np.zeros(view.action_mask.shape)
        for rows, menu, weights in self._weighed(view):
            shares = weights / np.maximum(weights.sum(axis=0, dtype=np.float64), 1)
            _, columns = menu.offered.nonzero()
            chances[rows][columns, menu.actions[menu.offered]] = shares[menu.offered]
        return chances

    def values(self, view: View) -> NDArray[np.float64]:
        """(rows,): the acting seat's expected final reward in self-play; NaN if it is not known."""
        self._check(view)
        values = np.full(len(view), np.nan)
        if self.reward_valued == spec_of(view.game).reward:
            for rows, part in zip(chunks(view), self._values(view), strict=False):
                values[rows] = part
        return values

    def _weighed(self, view: View) -> Iterator[tuple[slice, Menu, Floats]]:
        for rows, logits in zip(chunks(view), self._logits(view), strict=True):
            menu = Menu.of(view.action_mask[rows])
            weights = menu.weights(logits)
            if self._greedy:
                weights = weights * (np.arange(len(weights))[:, None] == weights.argmax(axis=0))
            yield rows, menu, weights


class PolicyAgent(SoftmaxAgent):
    """A ReLU network. It plays by the layers as they were when it was made."""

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
        return hashed(self.weights(), self._greedy)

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
        return network_policy(self._layers, self._greedy, self._rng)

    def _logits(self, view: View) -> Iterator[Floats]:
        return (self._outputs(view.observation[rows], self._layers) for rows in chunks(view))

    def _values(self, view: View) -> Iterator[Floats]:
        if self._value is not None:
            layers = *self._layers[:-1], self._value
            yield from (
                self._outputs(view.observation[rows], layers)[:, 0] for rows in chunks(view)
            )

    def _outputs(self, observation: Bytes, layers: Sequence[Layer]) -> Floats:
        signal = observation.astype(np.float32)
        with np.errstate(all="ignore"):
            for depth, (weight, bias) in enumerate(layers):
                if depth:
                    np.maximum(signal, 0, out=signal)
                signal = signal @ weight
                signal += bias
        if not np.isfinite(signal).all():
            raise ValueError(f"the network of agent {self.name!r} overflows: its weights are huge")
        return signal


def chunks(view: View) -> list[slice]:
    size = len(view.action_mask)
    return [slice(start, start + ROWS_AT_ONCE) for start in range(0, size, ROWS_AT_ONCE)]
