"""A network's outputs on a few positions, by which a copy or another class is known to be it."""

from functools import lru_cache
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import nn

from dinocards._core.agent import window_of
from dinocards._core.batch import Batch, Game
from dinocards.agents._inputs import Positions, outputs_of, shown
from dinocards.agents._loading import load
from dinocards.agents._tensor_files import Facts

_TRIAL_GAMES, _TRIAL_STEPS = 32, 12
_KEPT_IN_A_FILE = 8  # positions
_ROUNDING, _COARSE_ROUNDING = 1e-3, 5e-2  # with room for another processor's order of sums


def trial_positions(network: nn.Module, game: Game) -> Positions:
    """Some games in mid-play, as the network would see them in training."""
    batch = _trial_games(game, window_of(network) or 0)
    view = batch.view()
    return shown(network, batch, view.seat, view.observation, view.action_mask)


@lru_cache(8)
def _trial_games(game: Game, window: int) -> Batch:
    batch, agent = game.batch(_TRIAL_GAMES, backend="numpy", history=window), load("random", game)
    batch.reset(seed=0)
    for _ in range(_TRIAL_STEPS):
        batch.step(agent.act(batch.view()))
    return batch


@torch.no_grad()
def answers(network: nn.Module, positions: Positions) -> NDArray[np.float32]:
    """The legal actions' logits and the values, in one row, as outside training."""
    inputs = Positions({name: part for name, part in positions.items() if name != "state"})
    device = next(network.parameters(), torch.empty(0)).device
    with torch.random.fork_rng(devices=[]):  # a network may draw noise even as it plays
        torch.default_generator.manual_seed(0)
        logits, value = outputs_of(network, inputs.inputs(device))
    return np.append(logits.cpu().numpy()[positions["action_mask"]], value.cpu().numpy())


def are_alike(first: NDArray[np.float32], second: NDArray[np.float32], on_a_gpu: bool) -> bool:
    has_16_bits = not (first.view(np.uint32) & 0x1FFF).any()
    rounding = _COARSE_ROUNDING if on_a_gpu or has_16_bits else _ROUNDING
    room = rounding * np.abs(first[np.isfinite(first)]).max(initial=1)
    return first.shape == second.shape and np.allclose(first, second, 0, room, equal_nan=True)


def probe_of(network: nn.Module, game: Game) -> Facts:
    """For a checkpoint. It holds the positions themselves, so that it suits any game options."""
    positions = trial_positions(network, game).take(np.arange(_KEPT_IN_A_FILE))
    kept = {name: part for name, part in positions.items() if name != "state"}
    if "events" in kept:
        kept["events"] = kept["events"][:, : kept["length"].max()]
    return {
        "positions": {name: part.tolist() for name, part in kept.items()},
        "window": window_of(network) or 0,
        "answers": answers(network, positions).tolist(),
    }


def passes(network: nn.Module, probe: Any) -> bool:
    """Whether the network answers as the one did that the probe was taken from."""
    try:
        if probe["window"] != (window := window_of(network) or 0):
            return False
        types = {"key": np.uint64, "action_mask": np.bool_}
        positions = Positions(
            {n: np.array(part, types.get(n, np.int64)) for n, part in probe["positions"].items()}
        )
        if window:
            padding = window - positions["events"].shape[1]
            positions["events"] = np.pad(positions["events"], [(0, 0), (0, padding), (0, 0)])
        expected = np.array(probe["answers"], np.float32).ravel()
        return are_alike(expected, answers(network, positions), on_a_gpu=False)
    except (TypeError, ValueError, LookupError, AttributeError, OverflowError, RuntimeError):
        return False  # it cannot even take those positions
