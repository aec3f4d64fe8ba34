"""How likely a guess at the hidden cards is, given how the others have played.

`resample` deals all that a seat cannot see evenly. But a player who kept a card probably liked it.
A deal's true chance is the even one times, for each other seat, the chance that it would have
played as it did, and that depends only on what the seat knew. So a small network scores each other
seat's observation in a guess, and the scores add up to the log of the guess's weight.

It learns to tell the real deal from guesses at it, in games that the guide plays against itself.
"""

from collections.abc import Iterator, Sequence
from itertools import cycle
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from dinocards import Agent, Batch, Game
from dinocards.toolkit import ask

Floats = NDArray[np.float32]
Bytes = NDArray[np.uint8]
WIDTH = 64
_TABLES, _GUESSES = 256, 3  # a gradient step shows so many real deals, each among so many guesses
_LEARNING_RATE, _MOMENTUM_DECAY, _SQUARE_DECAY = 0.015, 0.9, 0.99


class Beliefs(NamedTuple):
    weight: Floats  # (features, WIDTH)
    bias: Floats  # (WIDTH,)
    score: Floats  # (WIDTH,)

    def weights(self, guesses: Batch) -> NDArray[np.float64]:
        """For guesses by the acting seat. Only the ratios between those at one game matter."""
        scores = self._scores(_others_sights(guesses), guesses.backend)
        return np.exp(scores.sum(axis=0, dtype=np.float64).clip(-100, 100))

    def _scores(self, sights: Bytes, backend: str) -> Floats:
        if backend == "numba" and sights.shape[2] == len(self.weight):  # kernels check no bounds
            from dinocards._engine.numba.network import network_policy, network_values

            layers = (self.weight, self.bias), (self.score[:, None], np.zeros(1, np.float32))
            if network := network_policy(layers, False, None):
                return network_values(network, np.concatenate(sights)).reshape(sights.shape[:2])
        return self._hidden(sights.astype(np.float32)) @ self.score

    @classmethod
    def learned(cls, games: Sequence[Game], guide: Agent, steps: int, seed: int) -> Self:
        """From each of some games in turn, which have the same fields."""
        game, rng = games[0], np.random.default_rng(seed)
        sources = cycle([_lineups(each, guide, rng) for each in games])
        weight = rng.normal(0, 0.1, (game.observation_size, WIDTH)).astype(np.float32)
        beliefs = cls(weight, np.zeros(WIDTH, np.float32), np.zeros(WIDTH, np.float32))
        momenta, squares = ([np.zeros_like(part) for part in beliefs] for _ in range(2))
        bounds = np.concatenate(
            [np.full(int(np.prod(f.shape)), f.bound, np.float32) for f in game.fields.values()]
        )
        scales = 1 / bounds[:, None], 1, 1  # or large counts would drown the flags
        weight *= scales[0]
        for step in range(1, steps + 1):
            lineups = next(next(sources))
            rate = _LEARNING_RATE * (1 - step / (steps + 1)) * (1 - _SQUARE_DECAY**step) ** 0.5
            adam = zip(beliefs, beliefs._gradients(lineups), momenta, squares, scales, strict=True)
            for part, gradient, momentum, square, scale in adam:
                momentum += (1 - _MOMENTUM_DECAY) * (gradient - momentum)
                square += (1 - _SQUARE_DECAY) * (gradient**2 - square)
                part -= rate * scale * momentum / (np.sqrt(square) + 1e-3)
        return beliefs

    def _hidden(self, sights: Floats) -> Floats:
        sums = sights.reshape(-1, sights.shape[-1]) @ self.weight
        sums += self.bias
        return np.maximum(sums, 0, out=sums).reshape(*sights.shape[:-1], len(self.bias))

    def _gradients(self, lineups: Bytes) -> tuple[Floats, Floats, Floats]:
        """Of the surprise at the real deal, in the softmax of its line-up's scores."""
        # A seat that sees the same all through a line-up adds the same to each score.
        seats, tables = (lineups != lineups[:, :, :1]).any(axis=(2, 3)).nonzero()
        sights = lineups[seats, tables].astype(np.float32)  # (sights, deals, features)
        hidden = self._hidden(sights)
        scores = np.zeros(lineups.shape[1:3], np.float32)  # (tables, deals)
        np.add.at(scores, tables, hidden @ self.score)
        errors = np.exp(scores - scores.max(axis=1, keepdims=True))
        errors /= errors.sum(axis=1, keepdims=True)
        errors[:, 0] -= 1
        errors, hidden = errors[tables].reshape(-1, 1), hidden.reshape(-1, len(self.bias))
        inner = errors * self.score * (hidden > 0)
        return (
            sights.reshape(-1, len(self.weight)).T @ inner,
            inner.sum(axis=0),
            errors[:, 0] @ hidden,
        )


def _others_sights(games: Batch) -> Bytes:
    """(other seats, games, features): the observations of all but the acting seat."""
    seat, players = games.view().seat, games.game.num_players
    return np.stack([games.observe((seat + left) % players) for left in range(1, players)])


def _lineups(game: Game, guide: Agent, rng: np.random.Generator) -> Iterator[Bytes]:
    """(other seats, tables, deals, features) at each step of play. The real deal comes first."""
    batch = game.batch(_TABLES, history=getattr(guide, "history_window", None) or 0)
    batch.reset(seed=int(rng.integers(2**32)))
    while True:
        real = _others_sights(batch)[:, :, None]
        guessed = _others_sights(batch.view().resample(_GUESSES, int(rng.integers(2**32))))
        yield np.concatenate([real, guessed.reshape(len(real), _TABLES, _GUESSES, -1)], axis=2)
        batch.step(ask(guide, batch.view()))
