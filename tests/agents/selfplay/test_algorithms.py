"""Choosing an algorithm, and changing its loss or its optimiser."""

import json
import pickle
import sys
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pytest

import dinocards
from dinocards import agents
from dinocards._cli import main
from dinocards.agents import selfplay
from dinocards.agents.selfplay import Settings, train
from dinocards.agents.selfplay._algorithms import ALGORITHMS
from dinocards.agents.selfplay._folder import saved_state
from dinocards.agents.selfplay._settings import given_in

torch = pytest.importorskip("torch")

GAME = dinocards.make("very_bad_lands", 3)
TINY = Settings(width=8, tables=16, rollout=8, epochs=1, minibatches=2, arena_games=0)
UPDATE = TINY.tables * TINY.rollout
TRAIN = "train very-bad-lands --players 3 --tables 16 --rollout 8 --arena-games 0 --out run"


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def record(out="run"):
    return json.loads(Path(out, "run.json").read_text())


def weights(result):
    return np.concatenate([layer.weight.ravel() for layer in result.agent.weights()[0]])


def own_loss(samples, outputs):
    return selfplay.ppo_loss(samples, outputs)[0], {"rows": len(samples.action)}


def momentum(parameters, lr=0.03):
    return torch.optim.SGD(parameters, lr, momentum=0.5)


@pytest.mark.slow
@pytest.mark.parametrize("algorithm", ["ppo", "mmd"])
def test_a_published_algorithm_learns(algorithm):
    settings = Settings(width=32, tables=256, rollout=16, minibatches=4, arena_games=1000)
    result = train("super_tooth", steps=150_000, algorithm=algorithm, settings=settings)
    assert result.arena[0]["low"] > 0.5  # against `random`, where par is 0.25


@pytest.mark.parametrize("algorithm", ["ppo", "mmd"])
def test_a_published_algorithm_has_none_of_the_defaults_additions(algorithm):
    train(GAME, "run", steps=1, algorithm=algorithm, settings=TINY)
    settings = record()["settings"]
    assert [settings[name] for name in ("barrier", "entropy_fade", "pool_share")] == [0, 0, 0]
    assert (settings["keep_share"], settings["kl_weight"] > 0) == (1, algorithm == "mmd")
    assert any("exp_avg_sq" in str(each) for each in saved_state("run")[1]["layout"].values())


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_a_built_in_loss_goes_through_the_same_door(algorithm):
    run = partial(train, GAME, steps=3 * UPDATE, settings=TINY, algorithm=algorithm)
    loss = getattr(selfplay, f"{algorithm}_loss")
    assert (weights(run()) == weights(run(loss=lambda *given: loss(*given)))).all()
    assert (weights(run()) != weights(run(loss=lambda *given: -loss(*given)[0]))).any()


def test_the_manual_lists_the_settings_in_which_the_algorithms_differ():
    page = (Path(__file__).parents[3] / "docs/algorithms.md").read_text(encoding="utf-8")
    for name in vars(Settings()):
        values = [f"{getattr(each.settings, name):g}" for each in ALGORITHMS.values()]
        assert (f"|`{name}`|{'|'.join(values)}|" in page) == (len(set(values)) > 1), name


def test_settings_that_are_left_out_are_the_algorithms_and_then_the_runs():
    given = replace(Settings(width=8, tables=16, arena_games=0), rollout=8, keep_share=0.35)
    given = pickle.loads(pickle.dumps(given))
    assert given_in(given).keys() == {"width", "tables", "arena_games", "rollout", "keep_share"}
    assert given.keep_share == Settings().keep_share != ALGORITHMS["ppo"].settings.keep_share
    train(GAME, "run", steps=1, algorithm="ppo", settings=given)
    expected = replace(ALGORITHMS["ppo"].settings, **given_in(given))
    assert Settings(**record()["settings"]) == expected
    train(GAME, "run", steps=2 * UPDATE, resume=True, settings=Settings(clip=0.3))
    assert Settings(**record()["settings"]) == replace(expected, clip=0.3)
    assert record()["algorithm"] == "ppo"


class Predicting(torch.nn.Module):
    def __init__(self, game):
        super().__init__()
        self.heads = torch.nn.Linear(game.observation_size, len(game.actions) + 1)
        self.guess = torch.nn.Parameter(torch.zeros(()))

    def forward(self, inputs):
        outputs = self.heads(inputs.observation.clone())
        inputs.observation.zero_()
        return outputs[:, 1:], outputs[:, 0], {"guess": self.guess}, "more"


def test_extra_outputs_reach_the_loss_and_the_agent_plays_without_them():
    def loss(samples, outputs):
        named, more = outputs.extra
        assert more == "more"
        assert samples.inputs.observation.any()
        error = (named["guess"] - 0.5) ** 2
        return selfplay.ppo_loss(samples, outputs)[0] + error, {"error": error}

    seen, settings = [], replace(TINY, learning_rate=0.1, warm_up=0)
    options = {"network": Predicting, "loss": loss, "callback": seen.append}
    train(GAME, "run", steps=4 * UPDATE, settings=settings, **options)
    assert seen[-1].metrics["error"] < 0.02 < 0.2 < seen[0].metrics["error"]
    assert {"entropy", "kl", "clip_fraction"} < seen[0].metrics.keys()
    agent = agents.load("run", GAME, network=Predicting)
    assert agents.arena(GAME, [agent, "random"], games=3, one_way=True).matchups[0].games == 3


@pytest.mark.parametrize(("given", "rate"), [({}, 0.04), ({"learning_rate": 0.006}, 0.006)])
def test_an_optimizers_groups_follow_the_schedule_in_proportion(given, rate):
    rates = []

    def optimizer(parameters):
        groups = [{"params": parameters[:1], "lr": 0.01}, {"params": parameters[1:]}]
        made = torch.optim.SGD(groups, 0.04)
        made.register_step_pre_hook(lambda *_: rates.extend(g["lr"] for g in made.param_groups))
        return made

    settings = replace(TINY, minibatches=1, warm_up=0, rate_fade=1, **given)
    train(GAME, "run", steps=2 * UPDATE, settings=settings, optimizer=optimizer)
    assert rates == pytest.approx([rate / 4, rate, rate / 8, rate / 2])
    assert record()["settings"]["learning_rate"] == rate


def test_the_gradient_is_clipped():
    settings = replace(TINY, minibatches=1, warm_up=0, gradient_clip=1e-3)
    norms = []

    def optimizer(parameters):
        made = momentum(parameters)
        made.register_step_pre_hook(lambda *_: norms.extend(p.grad.norm() for p in parameters))
        return made

    train(GAME, steps=1, settings=settings, optimizer=optimizer)
    assert torch.stack(norms).norm().item() == pytest.approx(1e-3)


@pytest.mark.parametrize("kind", ["Adam", "RMSprop", "Adafactor", "NAdam"])
def test_resuming_restores_an_optimizers_state(kind):
    states = []

    def optimizer(parameters):
        def note(*_):
            states.append(pickle.loads(pickle.dumps(made.state_dict()["state"])))

        made = getattr(torch.optim, kind)(parameters)
        made.register_step_pre_hook(note)
        made.register_step_post_hook(note)
        return made

    train(GAME, "run", steps=1, settings=TINY, optimizer=optimizer)
    train(GAME, "run", steps=2 * UPDATE, resume=True, optimizer=optimizer)
    assert states[3][0]["step"] == 2
    torch.testing.assert_close(states[4], states[3], rtol=0, atol=0)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"loss": None}, r"has the loss '.*:own_loss', and holds no code; pass it again"),
        ({"optimizer": None}, r"has the optimizer '.*:momentum', and holds no code"),
        ({"optimizer": torch.optim.Adam}, "another optimizer: class is 'SGD' there"),
        ({"optimizer": partial(momentum, lr=0.5)}, "the setting learning_rate changes its rate"),
        ({"algorithm": "mmd"}, "has the algorithm 'ppo', which cannot change"),
    ],
)
def test_a_run_is_not_resumed_as_another_algorithm(changes, message):
    own = {"loss": own_loss, "optimizer": momentum, "algorithm": "ppo"}
    train(GAME, "run", steps=1, settings=TINY, **own)
    with pytest.raises(ValueError, match=message):
        train(GAME, "run", steps=999, resume=True, **own | changes)
    assert record()["steps"] == UPDATE


def test_an_optimizer_cannot_join_a_run():
    train(GAME, "run", steps=1, settings=TINY)
    with pytest.raises(ValueError, match="leave optimizer out"):
        train(GAME, "run", steps=999, resume=True, optimizer=momentum)


def test_the_command_line_takes_names_and_never_imports_those_of_a_run(monkeypatch, capsys):
    Path("my_method.py").write_text(
        "from dinocards.agents import selfplay\n"
        "def loss(samples, outputs):\n"
        "    return selfplay.mmd_loss(samples, outputs)\n"
    )
    monkeypatch.setattr(sys, "path", [*sys.path, str(Path.cwd())])
    own = "--loss my_method:loss --optimizer torch.optim:AdamW"
    assert main(f"{TRAIN} --steps 1 --algorithm mmd {own}".split()) == 0
    assert (record()["algorithm"], record()["loss"]) == ("mmd", "my_method:loss")
    assert record()["optimizer"]["name"] == "torch.optim.adamw:AdamW"
    del sys.modules["my_method"]
    assert main(f"{TRAIN} --resume --steps 999".split()) == 2
    assert "--loss package.module:name" in capsys.readouterr().err
    assert "my_method" not in sys.modules
    assert main(f"{TRAIN} --resume --steps {2 * UPDATE} {own}".split()) == 0
    assert record()["steps"] == 2 * UPDATE
    del sys.modules["my_method"]


def test_a_value_that_a_users_loss_taught_is_not_offered():
    batch = GAME.batch(1)
    batch.reset(seed=0)
    for out, loss in ("ours", None), ("theirs", own_loss):
        train(GAME, out, steps=1, settings=TINY, algorithm="ppo", loss=loss)
        assert np.isnan(agents.load(out, GAME).values(batch.view())[0]) == (loss is not None)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"algorithm": "pop"}, "unknown algorithm 'pop'"),
        ({"algorithm": "ppo", "settings": replace(TINY, barrier=0.5)}, "does not use barrier"),
        ({"settings": replace(TINY, kl_weight=1)}, "'default' does not use kl_weight"),
        ({"loss": "ppo"}, "loss must be a function of samples and outputs"),
        ({"loss": lambda s, o: o.value}, r"scalar tensor.*not a tensor of shape \(\d+,\)"),
        ({"loss": lambda s, o: None}, "scalar tensor.*not None"),
        ({"loss": lambda s, o: (o.value.sum(), 3)}, "dict of numbers to log"),
        ({"loss": lambda s, o: s.target.sum()}, "loss has no gradient"),
        ({"loss": lambda s, o: s.mean(o.value[:, None])}, "a number for each row"),
        ({"loss": lambda s, o: (o.value.sum(), {"v": o.value})}, "single numbers by name, not 'v'"),
        ({"loss": lambda s, o: (o.value.sum(), {"v": "1"})}, "single numbers by name"),
        ({"loss": lambda s, o: (o.value.sum(), {1: 1})}, "single numbers by name"),
        ({"loss": lambda s, o: (o.value.sum(), {f"{n}": n for n in range(101)})}, "100"),
        ({"loss": lambda s, o: o.value.sum() / 0}, "NaN or infinity in a loss"),
        ({"optimizer": "adam"}, "optimizer must be a function of the parameters"),
        ({"optimizer": list}, "not a torch.optim.Optimizer"),
        ({"optimizer": lambda p: momentum([*p, torch.ones(1)])}, "only the parameters that it"),
    ],
)
def test_a_refusal_writes_nothing(arguments, message):
    with pytest.raises(ValueError, match=message):
        train(GAME, "run", **{"steps": 1, "settings": TINY} | arguments)
    assert not list(Path().iterdir())
