"""Train the networks that ship as `champion-v2`, and the beliefs that `expert` uses with them.

    python -m benchmarks.champion_training

The network for two players starts from random weights, and each later one from that for one player
fewer. The files go to runs/champion, under the names that they ship with. Those that are already
there are kept, so a stopped run goes on with the number of players that it had reached.
"""

import argparse
import sys
from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from tqdm import tqdm

import dinocards
from benchmarks import paired_trials
from benchmarks.paired_trials import Plan
from dinocards import Game, agents
from dinocards.agents import _checkpoints as checkpoints
from dinocards.agents import _tensor_files as tensor_files
from dinocards.agents._beliefs import Beliefs
from dinocards.agents._policy import PolicyAgent
from dinocards.agents.selfplay._mlp import Mlp

WIDTH, DEPTH = 192, 3


def _tables(draft: int, deal: int, none: int) -> dict[str, int]:
    return {"draft": 2048 * draft, "deal": 2048 * deal, "none": 2048 * none}


# Exploitability is measured under `zero_sum`, with up to three players.
PLANS = {
    2: Plan(15_000, _tables(3, 4, 1), "zero_sum", learning_rate=3e-3),
    3: Plan(32_000, _tables(2, 5, 1), "zero_sum", learning_rate=2.5e-3, epochs=2),
    4: Plan(28_000, _tables(5, 2, 1), learning_rate=2e-3, epochs=3),
    5: Plan(10_000, _tables(5, 2, 1), learning_rate=2.5e-3, epochs=3),
    6: Plan(8_000, _tables(5, 2, 1), learning_rate=2.5e-3, epochs=3),
}
BELIEF_STEPS = {2: 4000, 3: 4000, 4: 4000, 5: 2000, 6: 2000}


def file_for(folder: Path, game: Game, part: str = "") -> Path:
    return folder / f"champion-v2-{part}{game.id}-{game.num_players}.safetensors"


def with_one_more_seat(fewer: Game, agent: PolicyAgent, game: Game) -> Mlp:
    """A network that takes the new seat, across the table, for an average of the others."""
    layers, value = agent.weights()
    factor = 1 / PLANS[fewer.num_players].sharpness[1]
    old = Mlp.from_layers(fewer, paired_trials.scaled(layers, factor), value, seed=0)
    first, *middle, last = (matrix.detach().numpy() for matrix in old.matrices)
    new = Mlp.fresh(game, WIDTH, DEPTH, seed=0)

    raw, parts = first[:-1] * old.scale.numpy()[:, None], []
    for name, field in fewer.fields.items():
        weights = raw[field.slice].reshape(*field.shape, -1)
        if game.fields[name].shape != field.shape:
            weights = _with_new_seat(weights, fewer.num_players, has_observer=name != "known")
        parts.append(weights.reshape(-1, WIDTH))
    first = np.vstack([np.vstack(parts) / new.scale.numpy()[:, None], first[-1:]])

    steals = fewer.actions.index("steal +1")
    outputs = _with_new_seat(last.T[steals:], fewer.num_players, has_observer=False)
    last = np.vstack([last.T[:steals], outputs]).T
    return Mlp([first, *middle, np.ascontiguousarray(last)], new.mean.numpy(), new.scale.numpy())


def _with_new_seat(by_seat: NDArray[np.float32], seats: int, has_observer: bool) -> NDArray:
    others = by_seat[has_observer : has_observer + seats - 1]
    return np.insert(by_seat, has_observer + seats // 2, others.mean(axis=0), axis=0)


def trained(game: Game, plan: Plan, folder: Path) -> bytes:
    if game.num_players == min(PLANS):
        network = Mlp.fresh(game, WIDTH, DEPTH, seed=0)
    else:
        fewer = dinocards.make(game.id, game.num_players - 1)
        network = with_one_more_seat(fewer, agents.load(file_for(folder, fewer), fewer), game)
    network.compute_dtype = torch.bfloat16
    steps = paired_trials.train(game, network, plan, seed=game.num_players)
    for _ in tqdm(steps, f"{game.num_players} players", plan.steps, disable=None):
        pass
    layers, value = paired_trials.agent_of(network, plan.sharpness[1], 0).weights()
    options = {key: each for key, each in game.options.items() if key != "ruleset"}
    recipe = {"seed": game.num_players, "opponent": None, "options": options}
    settings = asdict(plan) | {"discount": 1}
    return checkpoints.encode(layers, game, [recipe | {"settings": settings}], value)


def learned_beliefs(game: Game, plan: Plan, steps: int, folder: Path) -> bytes:
    shares = {name: size // min(plan.tables.values()) for name, size in plan.tables.items()}
    games = [game.replace(dinosaurs=name) for name, share in shares.items() for _ in range(share)]
    beliefs = Beliefs.learned(games, agents.load(file_for(folder, game), game), steps, seed=0)
    return tensor_files.encode("beliefs", beliefs._asdict(), {"steps": steps})


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--players", type=int, choices=PLANS, default=max(PLANS), help="the most")
    parser.add_argument("--steps", type=int, help="gradient steps, instead of each shipped budget")
    parser.add_argument("--out", type=Path, default=Path("runs/champion"))
    args = parser.parse_args(argv)
    args.out.mkdir(parents=True, exist_ok=True)
    torch.set_num_threads(1)
    for players in range(min(PLANS), args.players + 1):
        game = dinocards.make("very_bad_lands-v0", players)
        plan = replace(PLANS[players], steps=args.steps or PLANS[players].steps)
        if not (file := file_for(args.out, game)).exists():
            tensor_files.write(file, trained(game, plan, args.out))
        if not (file := file_for(args.out, game, "beliefs-")).exists():
            steps = args.steps or BELIEF_STEPS[players]
            tensor_files.write(file, learned_beliefs(game, plan, steps, args.out))
    print(f"Wrote {args.out}")
    return 0


if __name__ == "__main__":
    sys.exit(main())
