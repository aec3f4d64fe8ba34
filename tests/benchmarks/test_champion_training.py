import json
from dataclasses import asdict, replace

import numpy as np
import pytest

pytest.importorskip("torch")
import torch

import dinocards
from benchmarks import champion_training, paired_trials
from benchmarks.champion_training import SHIPPED
from dinocards import agents
from dinocards.agents import _tensor_files as tensor_files
from dinocards.agents._policy import PackedLegal
from dinocards.agents._shipped import weights_file
from dinocards.agents.exploit import exploitability
from dinocards.agents.selfplay._mlp import Mlp


def lands(players, **options):
    return dinocards.make("very_bad_lands", players, **options)


@pytest.mark.parametrize("players", SHIPPED)
def test_the_script_has_the_plan_of_each_shipped_network(players):
    _, facts = tensor_files.read("agent", weights_file("champion-v2", lands(players)), 2**24)
    (recipe,) = facts["training"]
    plan = json.loads(json.dumps(asdict(SHIPPED[players].plan)))
    assert recipe["settings"] == plan | {"discount": 1}


def test_the_script_repeats_itself_and_keeps_what_it_has_trained(tmp_path, monkeypatch):
    monkeypatch.setattr(paired_trials, "_FIRST_PLAYS", 4)
    monkeypatch.setattr(torch, "set_num_threads", lambda _: None)

    def files(folder, players):
        champion_training.main(f"--players {players} --steps 2 --out {tmp_path / folder}".split())
        return {each.name: each.read_bytes() for each in (tmp_path / folder).iterdir()}

    first = files("stopped", 2)
    assert len(first) == 3
    assert files("stopped", "2 3") == files("whole", "3 2")
    assert {name for name in files("whole", "3 2") if not name.startswith("early")} == {
        weights_file("champion-v2", lands(players), part).name
        for players in (2, 3)
        for part in ("", "beliefs-")
    }


def test_a_little_training_is_far_harder_to_exploit_than_the_heuristic(monkeypatch):
    monkeypatch.setattr(paired_trials, "_FIRST_PLAYS", 30)
    monkeypatch.setattr(paired_trials, "_WARM_UP", 10)
    plan = replace(
        SHIPPED[2].start.plan, steps=200, tables={"none": 1024}, minibatch=512, learning_rate=0.01
    )
    game = lands(2, dinosaurs="none")
    network = Mlp.fresh(game, 64, 2, seed=0)
    assert len(list(paired_trials.train(game, network, plan, seed=0))) == 200
    agent, duel = paired_trials.agent_of(network, 10, 0), game.replace(reward="zero_sum")
    assert exploitability(duel, agent).gain < exploitability(duel, "heuristic").gain / 2


@pytest.mark.parametrize("players", [3, 6])
def test_a_network_plays_well_at_once_with_one_more_seat(players):
    fewer, game = lands(players), lands(players + 1)
    old = Mlp.from_layers(fewer, *agents.load("champion-v2", fewer).weights(), seed=0)
    agent = paired_trials.agent_of(champion_training.with_one_more_seat(fewer, old, game), 1, 0)
    assert agents.arena(game, [agent, "heuristic"], 8000, one_way=True).matchups[0].edge.low > 0


def test_decisions_are_drawn_by_the_size_of_their_real_gradients():
    rng = np.random.default_rng(0)
    mask = rng.random((50, 6)) < 0.6
    mask[:, 0] = True
    logits, leads = rng.normal(size=mask.shape), rng.random(mask.shape) * mask
    legal, rows = PackedLegal.of(mask), np.arange(len(mask))
    choices = paired_trials.Choices(legal, np.where(legal.valid, logits[rows, legal.actions], -1e4))
    found = paired_trials._gradient_norms(
        choices, leads[rows, legal.actions] * legal.valid, SHIPPED[4].plan, 0.5
    )
    given = torch.tensor(logits, requires_grad=True)
    losses = paired_trials.policy_losses(
        given, *map(torch.tensor, (mask, leads)), SHIPPED[4].plan, 0.5
    )
    (gradient,) = torch.autograd.grad(losses.sum(), given)
    assert found == pytest.approx(gradient.norm(dim=1).numpy(), abs=1e-6)
