"""Train the networks that ship as `champion-v2`, and the beliefs that `expert` uses with them.

    python -m benchmarks.champion_training

Training goes in stages. The first starts from random weights, and each other from an earlier
stage's network, for as many players or one fewer. The files go to runs/champion, and those of the
last stages have the names that they ship with. A file that is already there is kept, so a stopped
run goes on with the stage that it had reached.
"""

import argparse
import sys
from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import NamedTuple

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


class Stage(NamedTuple):
    players: int
    start: "Stage | None"
    plan: Plan


# Exploitability is measured under `zero_sum`, with up to three players.
_TWO = Stage(2, None, Plan(15_000, _tables(3, 4, 1), "zero_sum", learning_rate=3e-3))
_THREE = Stage(3, _TWO, Plan(32_000, _tables(2, 5, 1), "zero_sum", learning_rate=2.5e-3, epochs=2))
_FOUR = Stage(4, _THREE, Plan(28_000, _tables(5, 2, 1), learning_rate=2e-3, epochs=3))


def _continued(start: Stage, players: int, steps: int, learning_rate: float) -> Stage:
    plan = replace(start.plan, steps=steps, learning_rate=learning_rate)
    return Stage(players, start, replace(plan, gradient_weight=(1.5, 3), sharpness=(7, 10)))


SHIPPED = {
    2: _continued(_TWO, 2, 14_000, 1.5e-3),
    3: _continued(_THREE, 3, 52_000, 1.5e-3),
    4: _continued(_FOUR, 4, 40_000, 1.3e-3),
}
SHIPPED[5] = _continued(SHIPPED[4], 5, 14_000, 1.5e-3)
SHIPPED[6] = _continued(SHIPPED[5], 6, 12_000, 1.5e-3)
BELIEF_STEPS = {2: 8000, 3: 8000, 4: 8000, 5: 3000, 6: 3000}


def game_of(stage: Stage) -> Game:
    return dinocards.make("very_bad_lands-v0", stage.players)


def file_for(folder: Path, stage: Stage, part: str = "") -> Path:
    name = "champion-v2" if stage in SHIPPED.values() else "early"
    return folder / f"{name}-{part}{game_of(stage).id}-{stage.players}.safetensors"


def with_one_more_seat(fewer: Game, old: Mlp, game: Game) -> Mlp:
    """A network that takes the new seat, across the table, for an average of the others."""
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


def first_network(stage: Stage, folder: Path, steps: int | None) -> Mlp:
    game, start = game_of(stage), stage.start
    if start is None:
        return Mlp.fresh(game, WIDTH, DEPTH, seed=0)
    layers, value = trained(start, folder, steps).weights()
    unsharpened = paired_trials.scaled(layers, 1 / start.plan.sharpness[1])
    old = Mlp.from_layers(game_of(start), unsharpened, value, seed=0)
    return old if start.players == stage.players else with_one_more_seat(game_of(start), old, game)


def trained(stage: Stage, folder: Path, steps: int | None) -> PolicyAgent:
    game, file = game_of(stage), file_for(folder, stage)
    if not file.exists():
        network = first_network(stage, folder, steps)
        network.compute_dtype = torch.bfloat16
        plan = replace(stage.plan, steps=steps or stage.plan.steps)
        seed = stage.players + 10 * (stage in SHIPPED.values())
        for _ in tqdm(
            paired_trials.train(game, network, plan, seed), file.stem, plan.steps, disable=None
        ):
            pass
        layers, value = paired_trials.agent_of(network, plan.sharpness[1], 0).weights()
        options = {key: each for key, each in game.options.items() if key != "ruleset"}
        recipe = {"seed": seed, "opponent": None, "options": options}
        recipe["settings"] = asdict(plan) | {"discount": 1}
        tensor_files.write(file, checkpoints.encode(layers, game, [recipe], value))
    return agents.load(file, game)


def learned_beliefs(stage: Stage, agent: PolicyAgent, steps: int) -> bytes:
    game, tables = game_of(stage), stage.plan.tables
    shares = {name: size // min(tables.values()) for name, size in tables.items()}
    games = [game.replace(dinosaurs=name) for name, share in shares.items() for _ in range(share)]
    beliefs = Beliefs.learned(games, agent, steps, seed=0)
    return tensor_files.encode("beliefs", beliefs._asdict(), {"steps": steps})


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--players", type=int, nargs="+", choices=SHIPPED, default=list(SHIPPED))
    parser.add_argument("--steps", type=int, help="gradient steps, instead of each shipped budget")
    parser.add_argument("--out", type=Path, default=Path("runs/champion"))
    args = parser.parse_args(argv)
    args.out.mkdir(parents=True, exist_ok=True)
    torch.set_num_threads(1)
    for players in args.players:
        stage = SHIPPED[players]
        agent = trained(stage, args.out, args.steps)
        if not (file := file_for(args.out, stage, "beliefs-")).exists():
            steps = args.steps or BELIEF_STEPS[players]
            tensor_files.write(file, learned_beliefs(stage, agent, steps))
    print(f"Wrote {args.out}")
    return 0


if __name__ == "__main__":
    sys.exit(main())
