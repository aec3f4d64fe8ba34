"""A user's network, through training, files, resuming and the command line."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import dinocards
from dinocards import agents
from dinocards._cli import main
from dinocards.agents import _tensor_files as tensor_files
from dinocards.agents.selfplay import Settings, train
from dinocards.agents.selfplay._folder import saved_state
from tests.helpers import played

torch = pytest.importorskip("torch")

from tests.networks import Assorted, CentralCritic, Recurrent, Small  # noqa: E402

STORED = Path(__file__).parents[2] / "stored"
GAME = dinocards.make("very_bad_lands", 3)
TINY = Settings(
    tables=16, rollout=8, minibatches=2, pool_every=2, pool_after=0, pool_share=0.125, arena_games=0
)
UPDATE = TINY.tables * TINY.rollout
TRAIN = "train very-bad-lands --players 3 --tables 16 --rollout 8 --arena-games 0 --out run"
TRAIN += " --pool-after 0 --pool-share 0.125"


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def probabilities(agent, history=6):
    batch = GAME.batch(8, history=history)
    played(batch, 20)
    return agent.probabilities(batch.view())


@pytest.mark.slow
def test_it_learns():
    settings = Settings(tables=256, rollout=16, minibatches=4, arena_games=1000)
    options = {"network": Small, "network_options": {"width": 32}, "settings": settings}
    result = train("very_bad_lands", steps=200_000, **options)
    assert result.arena[0]["opponent"] == "random"
    assert result.arena[0]["low"] > 0.8


@pytest.mark.parametrize("network", [Small, Assorted, Recurrent, CentralCritic])
def test_it_is_saved_loaded_and_resumed(network):
    state = torch.get_rng_state()
    first, again = (
        train(GAME, out, steps=3 * UPDATE, settings=TINY, network=network) for out in "ab"
    )
    before = probabilities(first.agent)
    assert (before == probabilities(again.agent)).all()
    assert (before == probabilities(agents.load("a", GAME, network=network))).all()

    frozen = replace(TINY, learning_rate=0)
    trained = dict(agents.load("a", GAME, network=network).network.named_parameters())
    kept = train(GAME, "a", steps=5 * UPDATE, settings=frozen, network=network, resume=True)
    torch.testing.assert_close(dict(kept.agent.network.named_parameters()), trained)
    assert saved_state("a")[1]["counters"]["pool"] == 3
    moved = train(GAME, "b", steps=5 * UPDATE, network=network, resume=True)
    assert np.abs(probabilities(moved.agent) - before).max() > 1e-4
    assert (torch.get_rng_state() == state).all()


def test_only_what_may_learn_does():
    start, end = (
        train(GAME, steps=UPDATE, settings=replace(TINY, learning_rate=rate), network=Assorted)
        for rate in (0, 0.01)
    )
    before = dict(start.agent.network.named_parameters())
    same = [n for n, p in end.agent.network.named_parameters() if torch.equal(p, before[n])]
    assert same == ["body.0.bias", "unused.weight", "unused.bias"]


def test_it_is_shown_the_history_and_state_of_the_deciding_seat(monkeypatch):
    shown, truth, step = [], [], dinocards.Batch.step

    class Spy(Recurrent):
        uses_state = True

        def forward(self, inputs):
            if inputs.state is not None and self.training:
                parts = inputs.observation, inputs.history.events, inputs.state, inputs.seat
                shown.extend(zip(*(part.tolist() for part in parts), strict=True))
            return super().forward(inputs)

    def watched(batch, actions):
        if len(batch) == TINY.tables:
            view = batch.view()
            parts = view.observation, view.history.events, batch.state(), view.seat
            truth.extend(zip(*(part.tolist() for part in parts), strict=True))
        return step(batch, actions)

    monkeypatch.setattr(dinocards.Batch, "step", watched)
    train(GAME, steps=3 * UPDATE, settings=TINY, network=Spy)
    assert len(shown) > 50
    assert all(row in truth for row in shown)


def test_a_history_is_cut_to_its_window_and_it_plays_wherever_agents_do():
    settings = replace(TINY, arena_games=3)
    run = train(GAME, "run", steps=1, settings=settings, network=Recurrent)
    assert len(run.arena) == 2
    assert (probabilities(run.agent, history=6) == probabilities(run.agent, history=40)).all()
    search = agents.load("search", GAME, rollout="run", network=Recurrent, budget=2)
    assert agents.arena(GAME, [search, "random"], games=3, one_way=True).matchups[0].games == 3


class Cheat(CentralCritic):
    def __init__(self, game):
        super().__init__(game)
        self.peek = torch.nn.Parameter(torch.zeros(game.state_size, len(game.actions)))

    def forward(self, inputs):
        logits, value = super().forward(inputs)
        return logits if inputs.state is None else logits + inputs.state @ self.peek, value


class Helpless(CentralCritic):
    def forward(self, inputs):
        return super().forward(inputs)[0], self.critic(inputs.state)[:, 0]


class Column(Small):
    def forward(self, inputs):
        logits, value = super().forward(inputs)
        return logits, value[:, None]


class Greedy(Recurrent):
    history_window = 4096


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"network": Cheat}, "logits change with the state"),
        ({"network": Helpless}, "fails without the state"),
        ({"network": Column}, r"value of shape \(32,\), not \(32, \d+\) and \(32, 1\)"),
        ({"network": Small(GAME)}, "must be a torch.nn.Module's class"),
        ({"network": lambda game: 3}, "gave 3, not a torch.nn.Module"),
        ({"network": lambda game: Small(game).requires_grad_(False)}, "no parameters to train"),
        ({"network": Small, "network_options": {"hight": 3}}, "hight"),
        ({"network": Small, "network_options": {"width": {3}}}, "saved as JSON"),
        ({"network_options": {"width": 3}}, "network_options needs network"),
        ({"network": Small, "init": "pretrained"}, "holds the built-in network"),
        ({"network": Greedy, "settings": Settings(rollout=4096)}, "inputs in a rollout would take"),
    ],
)
def test_a_refusal_writes_nothing(arguments, message):
    with pytest.raises(ValueError, match=message):
        train(GAME, "run", **{"steps": 1, "settings": TINY} | arguments)
    assert not list(Path().iterdir())


def test_a_file_names_its_class_and_never_imports_it():
    train(GAME, "run", steps=1, settings=TINY, network=Small, network_options={"width": 5})
    asks = r"network 'tests.networks:Small', and no code; pass that class as network="
    with pytest.raises(ValueError, match=asks):
        agents.load("run", GAME)
    with pytest.raises(ValueError, match=asks):
        train(GAME, "run", steps=999, resume=True)
    with pytest.raises(ValueError, match="other network_options"):
        train(GAME, "run", steps=999, resume=True, network=Small, network_options={"width": 6})
    with pytest.raises(ValueError, match=r"does not fit this network: 'body.0.bias' is \(5,\)"):
        agents.load("run", GAME, network=lambda game, width: Small(game, width + 1))

    file = Path("run/agent.safetensors")
    arrays, facts = tensor_files.read("agent", file, 2**20)
    for junk in ["x", {}, {"name": 1, "options": {}}, {"name": "a", "options": []}]:
        file.write_bytes(tensor_files.encode("agent", arrays, facts | {"network": junk}))
        with pytest.raises(ValueError, match="is damaged"):
            agents.load("run", GAME, network=Small)


def test_a_warm_start_takes_its_weights_and_options():
    old = train(GAME, "old", steps=1, settings=TINY, network=Small, network_options={"width": 5})
    frozen = replace(TINY, learning_rate=0)
    train(GAME, "new", steps=1, settings=frozen, network=Small, init="old", seed=4)
    assert (
        probabilities(agents.load("new", GAME, network=Small)) == probabilities(old.agent)
    ).all()


def test_the_command_line(capsys):
    own = ["--network", "tests.networks:Small"]
    assert main([*TRAIN.split(), *own, "--network-options", '{"width": 5}', "--steps=1"]) == 0
    assert "--network tests.networks:Small" in capsys.readouterr().out
    assert main([*TRAIN.split(), *own, "--resume", f"--steps={2 * UPDATE}"]) == 0
    record = json.loads(Path("run/run.json").read_text())
    assert record["network"] == {"name": "tests.networks:Small", "options": {"width": 5}}
    arena = ["arena", "very-bad-lands", "run", "random", "--players=3", "--games=3"]
    assert main([*arena, *own]) == 0
    capsys.readouterr()
    for words, message in [
        (arena, "--network package.module:name"),
        ([*arena, "--network", "Small"], "--network takes package.module:name"),
        ([*arena, "--network", "tests.networks:Big"], "cannot load the network"),
        ([*TRAIN.split(), *own, "--force", "--steps=1", "--network-options={"], "is not JSON"),
    ]:
        assert main(words) == 2
        assert message in capsys.readouterr().err


@pytest.mark.parametrize("title", ["built-in", "own"])
def test_format_2_opens_for_ever(title):
    agent = agents.load(STORED / f"checkpoint-format-2-{title}.safetensors", GAME, network=Small)
    stored = json.loads((STORED / "checkpoint-format-2.json").read_text())[title]
    for row, chances in zip(probabilities(agent), stored, strict=True):
        assert row == pytest.approx([chances.get(name, 0) for name in GAME.actions], abs=1e-5)
