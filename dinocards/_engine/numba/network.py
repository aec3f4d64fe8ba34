"""A ReLU network as a compiled policy.

Most inputs to each layer are 0, so only the weights of the others are added up. Of the outputs,
only those of legal actions are worked out.
"""

import math
from collections.abc import Sequence
from functools import cache
from typing import Any, NamedTuple

import numba
import numpy as np
from numba import types
from numba.core.registry import cpu_target
from numpy.typing import NDArray

from dinocards._engine.numba.cache import Subject, compiled
from dinocards._engine.numba.llvm.intrinsics import has_feature, inline, lowest_bit
from dinocards._engine.numba.llvm.pointers import Pinned, entry_point_of, on_stack, part
from dinocards._engine.numba.llvm.vectors import (
    load,
    plus_product,
    positive_bits,
    rectified,
    store,
    sum_of,
    zeros,
)
from dinocards._engine.numba.policies import MOST_ROWS, policy_from
from dinocards._engine.policies import CompiledPolicy
from dinocards._kit.action_bits import WORD
from dinocards._kit.rulebook import MOST_ACTIONS
from dinocards._util.arrays import Bytes, Flags

Floats = NDArray[np.float32]
TILE = 64  # numbers: they fit the registers, and a square of weights fits the first-level cache
WIDEST = 1024  # beyond this, NumPy's matrix products do as well
_LAYER_SIZE = 8192  # for one layer's signals, as (tiles, rows, TILE)
_BITS_SIZE = _LAYER_SIZE // TILE
_TWO_LAYERS, _TWO_OF_BITS = 2 * _LAYER_SIZE, 2 * _BITS_SIZE
_SQUARE = TILE * TILE
# With one, each product waits for the last. Two need the registers of AVX-512.
_TILES_AT_ONCE = 2 if has_feature(cpu_target.target_context, "avx512f") else 1
_ONE = np.uint64(1)
_SUBJECT = Subject("network", "the network")


class Network(NamedTuple):
    """Each width is padded with zeros to whole tiles."""

    depth: int  # the number of hidden layers
    tiles: NDArray[np.int64]  # (depth + 1,): the width of the input, then of each hidden layer
    weights: Floats  # each hidden layer's, as (tiles out, tiles in, TILE in, TILE out)
    biases: Floats  # each hidden layer's, as (tiles out, TILE)
    last_weights: Floats  # (actions, tiles in, TILE)
    last_biases: Floats  # (actions,)
    rows_at_once: int
    greedy: int


def network_policy(
    layers: Sequence[tuple[Floats, Floats]], greedy: bool, rng: np.random.Generator | None
) -> CompiledPolicy | None:
    """For layers of (weight, bias) that fit the game, unless they are too wide or may overflow."""
    tiles = np.array([-(-len(weight) // TILE) for weight, _ in layers])
    if tiles.max() * TILE > WIDEST or _may_overflow(layers):
        return None
    *hidden, (last_weight, last_bias) = layers
    none = np.empty(0, np.float32)
    network = Network(
        len(hidden),
        tiles,
        np.concatenate([none, *(_squares(weight) for weight, _ in hidden)]),
        np.concatenate([none, *(_padded(bias) for _, bias in hidden)]),
        _padded(last_weight).T[: len(last_bias)],
        last_bias,
        min(MOST_ROWS, _LAYER_SIZE // (int(tiles.max()) * TILE)),
        greedy,
    )
    return policy_from(_choose, network, _SUBJECT, rng)


def _may_overflow(layers: Sequence[tuple[Floats, Floats]]) -> bool:
    """For any bytes as input, with room for rounding and for the difference of two logits."""
    most = np.full(len(layers[0][0]), 255.0)
    for weight, bias in layers:
        with np.errstate(all="ignore"):
            most = np.einsum("i,io", most, np.abs(weight)) + np.abs(bias)  # `@` may start threads
        if not (most < np.finfo(np.float32).max / 4).all():
            return True
    return False


def _padded(array: Floats) -> Floats:
    return np.pad(array, [(0, -length % TILE) for length in array.shape])


def _squares(weight: Floats) -> Floats:
    padded = _padded(weight)
    return padded.reshape(len(padded) // TILE, TILE, -1, TILE).transpose(2, 0, 1, 3).ravel()


def _choose(
    data: Any,
    observations: Any,
    stride: int,
    legal: Any,
    words: int,
    draws: Any,
    count: int,
    actions: Any,
) -> None:
    network = data[0]
    layers, active = on_stack(np.float32, _TWO_LAYERS), on_stack(np.uint64, _TWO_OF_BITS)
    legal_actions, logits = on_stack(np.int16, MOST_ACTIONS), on_stack(np.float32, MOST_ACTIONS)
    for first in range(0, count, network.rows_at_once):
        rows = min(network.rows_at_once, count - first)
        _feed_forward(network, observations, stride, first, rows, layers, active)
        for row in range(rows):
            choices = 0
            for word in range(words):
                bits = legal[word * MOST_ROWS + first + row]
                while bits:
                    action = word * WORD + np.int64(lowest_bit(bits))
                    bits &= bits - _ONE
                    legal_actions[choices] = action
                    logits[choices] = _logit(network, layers, rows, row, action)
                    choices += 1
            actions[first + row] = legal_actions[
                _drawn(logits, choices, network.greedy, draws[first + row])
            ]


def network_probabilities(
    policy: CompiledPolicy, observation: Bytes, mask: Flags
) -> NDArray[np.float64]:
    """(rows, actions): the softmax of the legal logits of a `network_policy`."""
    chances = np.zeros(mask.shape)
    _on_rows(_softmax, policy, observation, np.flatnonzero(mask), chances)
    return chances


def network_values(policy: CompiledPolicy, observation: Bytes) -> Floats:
    """(rows,): the output of a `network_policy` that has only one."""
    values = np.empty(len(observation), np.float32)
    _on_rows(_only_output, policy, observation, values)
    return values


def _on_rows(function: Any, policy: CompiledPolicy, observation: Bytes, *arrays: Any) -> None:
    kept: Any = policy.owners
    padded = np.zeros((len(observation), -(-observation.shape[1] // TILE) * TILE), np.uint8)
    padded[:, : observation.shape[1]] = observation
    kernel = _kernel(function, kept.kind, *map(numba.typeof, arrays))
    entry_point_of(kernel)(policy.data, padded.ravel(), padded.shape[1], *arrays)


@cache
def _kernel(function: Any, kind: Any, *arrays: Any) -> Any:
    signature = Pinned(kind.dtype), types.uint8[::1], types.int64, *arrays
    return compiled(function, signature, _SUBJECT)


def _only_output(data: Any, observations: Any, stride: int, values: Any) -> None:
    network = data[0]
    layers, active = on_stack(np.float32, _TWO_LAYERS), on_stack(np.uint64, _TWO_OF_BITS)
    for first in range(0, len(values), network.rows_at_once):
        rows = min(network.rows_at_once, len(values) - first)
        _feed_forward(network, observations, stride, first, rows, layers, active)
        for row in range(rows):
            values[first + row] = _logit(network, layers, rows, row, 0)


def _softmax(data: Any, observations: Any, stride: int, legal: Any, chances: Any) -> None:
    """`legal` has the place of each legal action in the flattened `chances`."""
    network, (count, width) = data[0], chances.shape
    layers, active = on_stack(np.float32, _TWO_LAYERS), on_stack(np.uint64, _TWO_OF_BITS)
    logits = on_stack(np.float32, MOST_ACTIONS)
    passed = 0  # of `legal`
    for first in range(0, count, network.rows_at_once):
        rows = min(network.rows_at_once, count - first)
        _feed_forward(network, observations, stride, first, rows, layers, active)
        for row in range(rows):
            start, choices, highest = (first + row) * width, 0, np.float32(-np.inf)
            while passed + choices < len(legal) and legal[passed + choices] < start + width:
                action = legal[passed + choices] - start
                logits[choices] = _logit(network, layers, rows, row, action)
                highest = max(highest, logits[choices])
                choices += 1
            total = 0.0
            for place in range(choices):
                logits[place] = math.exp(logits[place] - highest)
                total += logits[place]
            for place in range(choices):
                chances[first + row, legal[passed + place] - start] = logits[place] / total
            passed += choices


@inline
def _feed_forward(
    network: Any, observations: Any, stride: int, first: int, rows: int, layers: Any, bits: Any
) -> None:
    """Work out the hidden layers of these rows, as (tiles, rows, TILE).

    They take turns in the two halves of `layers`. `bits` tells which of their signals are above 0.
    """
    signals, sums = part(layers, 0, _LAYER_SIZE), part(layers, _LAYER_SIZE, _LAYER_SIZE)
    active, activated = part(bits, 0, _BITS_SIZE), part(bits, _BITS_SIZE, _BITS_SIZE)
    for tile in range(network.tiles[0]):
        for row in range(rows):
            seen = load(observations, (first + row) * stride + tile * TILE, TILE)
            store(signals, (tile * rows + row) * TILE, seen)
            active[tile * rows + row] = positive_bits(seen)

    squares = biases = 0  # passed so far
    for layer in range(network.depth):
        tiles_in, tiles_out = network.tiles[layer], network.tiles[layer + 1]
        for out in range(0, tiles_out, _TILES_AT_ONCE):
            for tile in range(tiles_in):
                arrays = signals, active, sums, activated
                at = rows, tile, tiles_in, out, squares + out * tiles_in + tile, biases + out
                if _TILES_AT_ONCE == 2 and out + 1 < tiles_out:
                    _add_tile(network, arrays, at, 1)
                else:
                    _add_tile(network, arrays, at, 0)
        squares, biases = squares + tiles_in * tiles_out, biases + tiles_out
        signals, sums, active, activated = sums, signals, activated, active


@inline
def _add_tile(network: Any, arrays: Any, at: Any, more: int) -> None:
    """Add a tile of signals to one of sums, and to the next if `more` is 1. The last rectifies."""
    signals, active, sums, activated = arrays
    rows, tile, tiles_in, out, square, bias = at
    weights = part(network.weights, square * _SQUARE, _SQUARE)
    next_weights = part(network.weights, (square + more * tiles_in) * _SQUARE, _SQUARE)
    for row in range(rows):
        source, target = tile * rows + row, out * rows + row
        before, start, apart = (sums, target, rows) if tile else (network.biases, bias, 1)
        total = load(before, start * TILE, TILE)
        next_total = load(before, (start + more * apart) * TILE, TILE)
        inputs, bits = part(signals, source * TILE, TILE), active[source]
        while bits:
            entry = np.int64(lowest_bit(bits))
            bits &= bits - _ONE
            total = plus_product(total, load(weights, entry * TILE, TILE), inputs[entry])
            next_total = plus_product(
                next_total, load(next_weights, entry * TILE, TILE), inputs[entry]
            )
        _keep(sums, activated, target, total, tile + 1 == tiles_in)
        if more:
            _keep(sums, activated, target + rows, next_total, tile + 1 == tiles_in)


@inline
def _keep(sums: Any, activated: Any, target: int, total: Any, is_whole: bool) -> None:
    if is_whole:
        activated[target], total = positive_bits(total), rectified(total)
    store(sums, target * TILE, total)


@inline
def _logit(network: Any, layers: Any, rows: int, row: int, action: int) -> float:
    signals = part(layers, network.depth % 2 * _LAYER_SIZE, _LAYER_SIZE)
    tiles_in, total = network.tiles[network.depth], zeros(np.float32, TILE)
    for tile in range(tiles_in):
        weights = load(network.last_weights, (action * tiles_in + tile) * TILE, TILE)
        total = plus_product(total, weights, load(signals, (tile * rows + row) * TILE, TILE))
    return sum_of(total) + network.last_biases[action]


@inline
def _drawn(logits: Any, choices: int, greedy: int, draw: float) -> int:
    """A place by the softmax of the logits, as the network agent draws it in NumPy."""
    best = 0
    for place in range(1, choices):
        best = place if logits[place] > logits[best] else best
    if greedy:
        return best
    highest, total = logits[best], 0.0
    for place in range(choices):
        logits[place] = math.exp(logits[place] - highest)
        total += logits[place]
    passed, so_far = 0, 0.0
    for place in range(choices - 1):
        so_far += logits[place]
        passed += so_far < (1 - draw) * total
    return passed
