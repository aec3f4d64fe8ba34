"""A user's network plays as it was trained, or is refused before anything is written."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import dinocards
from dinocards import agents
from dinocards.agents import _tensor_files as tensor_files
from dinocards.agents.selfplay import Settings, train
from dinocards.agents.selfplay._folder import STATE_KIND, saved_state
from tests.helpers import played
from tests.recordings import command
from tests.storing_work import FOLDER, RUN_GAME

torch = pytest.importorskip("torch")

from torch import nn  # noqa: E402

from tests.networks import Assorted, Small  # noqa: E402

GAME = dinocards.make("very_bad_lands", 3)
TINY = Settings(
    tables=16, rollout=8, minibatches=2, pool_every=2, pool_after=0, pool_share=0.125, arena_games=0
)
UPDATE = TINY.tables * TINY.rollout


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="module")
def view():
    batch = GAME.batch(32)
    played(batch, 9)
    return batch.view()


def trained(network=None, out="run", updates=4, **options):
    options = {"settings": TINY, "network": network} | options
    return train(GAME, out, steps=updates * UPDATE, **options).agent


class Rotary(Small):
    def __init__(self, game):
        super().__init__(game)
        self.turn = nn.Parameter(torch.polar(torch.ones(4), torch.rand(4)))
        self.register_buffer("fixed", torch.polar(torch.ones(4), 3 * torch.rand(4)))

    def hidden(self, inputs):
        pairs = torch.view_as_complex(super().hidden(inputs).reshape(-1, 4, 2))
        return torch.view_as_real(pairs * self.turn * self.fixed).flatten(1)


class Precise(Small):
    def __init__(self, game):
        super().__init__(game)
        self.register_buffer("far", 1e9 + torch.rand(8, dtype=torch.float64))
        self.register_buffer("on", torch.rand(8) < 0.8)
        self.register_buffer("coarse", torch.rand(8, dtype=torch.bfloat16))

    def hidden(self, inputs):
        return super().hidden(inputs) * self.on * self.coarse + (self.far - 1e9).float()


class Lazy(Small):
    def __init__(self, game):
        super().__init__(game)
        self.body = nn.LazyLinear(8)


class Counting(Small):
    lessons = 0

    def hidden(self, inputs):
        self.lessons += self.training
        return super().hidden(inputs) * (1 + self.lessons)


class Extra(Counting):
    def get_extra_state(self):
        return {"lessons": self.lessons, 3: [torch.tensor(True), ("a", None, 0.5)]}

    def set_extra_state(self, state):
        assert (state[3][0].dtype, state[3][1]) == (torch.bool, ("a", None, 0.5))
        self.lessons = state["lessons"]


class Inspectable(Small):
    def hidden(self, inputs):
        self.last = super().hidden(inputs)
        return self.last


class Compiled(Small):
    def __init__(self, game):
        super().__init__(game)
        self.forward = torch.compile(self.forward, backend="eager")


@pytest.mark.parametrize(
    "network",
    [Rotary, Precise, Lazy, Extra, Inspectable, pytest.param(Compiled, marks=pytest.mark.slow)],
)
def test_snapshots_checkpoints_and_resumed_runs_play_as_trained(network, view):
    kept = []
    agent = trained(network, callback=lambda p: kept.append((p.agent, p.agent.probabilities(view))))
    (first, then), final = kept[0], agent.probabilities(view)
    assert np.abs(final - then).max() > 1e-3
    assert np.array_equal(first.probabilities(view), then)
    assert np.array_equal(agents.load("run", GAME, network=network).probabilities(view), final)

    still = replace(TINY, learning_rate=0)
    resumed = trained(network, updates=5, resume=True, settings=still).probabilities(view)
    assert np.array_equal(resumed, final) != (network is Extra)


def test_both_parts_of_a_complex_weight_learn():
    turns = []
    trained(Rotary, None, callback=lambda progress: turns.append(progress.agent.network.turn))
    assert (torch.view_as_real(turns[-1] - turns[0]).abs().sum(dim=0) > 0).all()


class Drawing(Small):
    def __init__(self, game):
        super().__init__(game)
        self.gains = torch.rand(8)

    def hidden(self, inputs):
        return super().hidden(inputs) * self.gains


class Opaque(Extra):
    def get_extra_state(self):
        return {"path": Path("somewhere")}


class Undefined(Small):
    def hidden(self, inputs):
        return self.body(inputs.observation / inputs.observation.sum(dim=0))


class Idle(Small):
    def __init__(self, game):
        super().__init__(game)
        self.spare = nn.LazyLinear(2)


SHARED = Small(GAME)


@pytest.mark.parametrize(
    ("network", "message"),
    [
        (Counting, "plays differently once it is made anew"),
        (Drawing, "plays differently once it is made anew"),
        (Opaque, "cannot be saved"),
        (Undefined, "gives NaN or infinity before any training"),
        (Idle, "lazy layer spare"),
        (lambda game: SHARED, "weights of its own each time"),
    ],
)
def test_a_network_that_could_not_be_kept_is_refused_at_the_start(network, message):
    with pytest.raises(ValueError, match=message):
        trained(network)
    assert not Path("run").exists()


def test_a_class_is_known_by_its_outputs_and_not_by_its_name(view):
    class Renamed(Small):
        pass

    changed = type("Small", (Small,), {"hidden": lambda self, x: self.body[0](x.observation)})
    final = trained(Small).probabilities(view)
    assert np.array_equal(agents.load("run", GAME, network=Renamed).probabilities(view), final)
    for use in (
        lambda: agents.load("run", GAME, network=changed),
        lambda: trained(changed, updates=6, resume=True),
        lambda: trained(changed, "other", init="run"),
    ):
        with pytest.raises(ValueError, match="gave other outputs"):
            use()


def test_a_checkpoint_without_a_probe_needs_its_class_by_name():
    with pytest.raises(ValueError, match="a subclass of it that is called 'Assorted'"):
        agents.load(FOLDER / "run-assorted", RUN_GAME, network=type("Other", (Assorted,), {}))


@pytest.mark.parametrize(
    ("mix", "known"),
    [
        ([{}, {"dinosaurs": "none"}], "win_loss"),
        ([{"reward": "zero_sum"}], "zero_sum"),
        ([{}, {"reward": "zero_sum"}], None),
    ],
)
def test_values_are_given_only_for_the_one_reward_that_was_learned(mix, known):
    agent = trained(mix=mix)
    for reward in "win_loss", "zero_sum":
        batch = dinocards.make("very_bad_lands", 3, reward=reward).batch(2)
        batch.reset(seed=0)
        for each in agent, agents.load("run", batch.game):
            assert np.isfinite(each.values(batch.view())).all() == (reward == known)


def test_a_value_of_another_reward_is_not_inherited():
    game = dinocards.make("very_bad_lands", 3, reward="zero_sum")
    batch = game.batch(500)
    batch.reset(seed=0)
    settings = replace(TINY, tables=512, rollout=32)
    agent = train(game, steps=1, settings=settings, init="champion").agent
    assert abs(agent.values(batch.view()).mean()) < 0.08  # where win_loss has 0.3

    train(game, "own", steps=1, settings=TINY, network=Small, init=trained(Small))
    assert np.isnan(agents.load("own", game, network=Small).values(batch.view())).all()


@pytest.mark.parametrize("role", ["init", "opponent"])
def test_force_never_replaces_what_the_run_starts_from(role):
    trained()
    before = Path("run/agent.safetensors").read_bytes()
    with pytest.raises(FileExistsError, match="the file being read"):
        trained(force=True, **{role: "run"})
    assert Path("run/agent.safetensors").read_bytes() == before


def test_a_resumed_run_does_not_seat_a_changed_opponent_unasked(capsys):
    trained(out="rival")
    trained(opponent="rival")
    resume = ["train", "very-bad-lands", "--out", "run", "--resume", "--steps"]
    assert command(capsys, *resume, 5 * UPDATE).status == 0
    trained(out="rival", force=True, seed=1)
    assert "give --opponent again" in command(capsys, *resume, 6 * UPDATE).err
    assert command(capsys, *resume, 6 * UPDATE, "--opponent", "rival").status == 0


def test_a_run_without_fingerprints_goes_on_against_the_first_champion(capsys):
    trained(opponent="champion")
    state = Path("run/state.safetensors")
    arrays, facts = saved_state("run")
    del facts["opponent_fingerprints"]
    tensor_files.write(state, tensor_files.encode(STATE_KIND, arrays, facts))
    resume = ["train", "very-bad-lands", "--out", "run", "--resume", "--steps", 5 * UPDATE]
    assert command(capsys, *resume).status == 0
    assert saved_state("run")[1]["opponent"] == "champion-v1"
