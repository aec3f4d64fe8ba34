"""`champion`, and the search that it guides."""

import hashlib
import json
import pickle
import shutil
import warnings
from pathlib import Path

import numpy as np
import pytest

import dinocards
from dinocards import agents
from dinocards._cli import main
from dinocards.agents import _expert
from dinocards.agents._expert import Evidence
from dinocards.agents._shipped import WEIGHTS, weights_file
from dinocards.agents.exploit import exploitability
from tests.helpers import played

STORED = Path(__file__).parents[1] / "stored"
GAME = dinocards.make("very_bad_lands")


def expert(game=GAME, seed=0, **options):
    return agents.load("expert", game, seed, **{"budget": 64} | options)


@pytest.mark.parametrize(("champion", "networks"), [("champion-v1", 12), ("champion-v2", 5)])
def test_a_numbered_champion_keeps_its_weights(champion, networks):
    stored = json.loads((STORED / f"{champion}.json").read_text("utf-8"))
    files = {each.name: each.read_bytes() for each in WEIGHTS.glob(f"{champion}-*")}
    assert {name: hashlib.sha256(files[name]).hexdigest() for name in stored} == stored
    assert len(stored) == networks


def test_all_shipped_weights_fit_in_15_mb():
    assert sum(each.stat().st_size for each in WEIGHTS.parent.rglob("*.safetensors")) < 15_000_000


@pytest.mark.parametrize(
    ("name", "players"),
    [*(("very_bad_lands", n) for n in range(2, 11)), *(("super_tooth", n) for n in (2, 3, 4))],
)
def test_they_play_at_every_table_and_learned_from_no_other_agent(name, players):
    game = dinocards.make(name, players)
    batch = game.batch(4)
    played(batch, 2 * players)
    old, pinned, latest = (
        agents.load(each, game) for each in ("champion-v1", "Champion V2", "champion")
    )
    assert (pinned.name, latest.name) == ("champion-v2", "champion")
    assert pinned.fingerprint == latest.fingerprint
    assert (old.fingerprint == latest.fingerprint) == (name == "super_tooth" or players > 6)
    assert (np.abs(latest.values(batch.view())) < 1.5).all()  # which only self-play gives
    assert len(agents.ask(expert(game), batch.view())) == 4


def test_champion_is_hard_to_exploit():
    duel = dinocards.make("very_bad_lands", 2, dinosaurs="none", reward="zero_sum")
    assert exploitability(duel, "champion").value < 0.01


@pytest.mark.parametrize("name", ["champion", "champion-v1", "champion-v2", "expert"])
def test_a_run_never_stands_in_for_the_built_in_agent_of_its_name(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path(name).mkdir()
    batch = GAME.batch(8)
    played(batch, 5)
    with warnings.catch_warnings(action="error"):
        built_in = agents.load(name, GAME)  # a folder, but no run's
    shutil.copy(weights_file("pretrained", GAME), f"{name}/agent.safetensors")
    with pytest.warns(UserWarning, match=rf"write \./{name}"):
        assert agents.load(name, GAME).fingerprint == built_in.fingerprint
    own, copied = agents.load(f"./{name}", GAME), agents.load("pretrained", GAME)
    assert np.array_equal(own.probabilities(batch.view()), copied.probabilities(batch.view()))
    overwriting = f"arena very-bad-lands ./{name} --force --record {name}/agent.safetensors"
    assert main(overwriting.split()) == 2


def test_values_are_known_only_for_the_reward_that_was_learned():
    batch = dinocards.make("very_bad_lands", reward="zero_sum").batch(3)
    played(batch, 5)
    for name in "champion", "pretrained":
        assert np.isnan(agents.load(name, GAME).values(batch.view())).all()
    values = expert(batch.game, budget=2000).action_values(batch.view())
    assert np.abs(np.nanmean(values)) < 0.3  # under win_loss it would be about 0.45


def test_hidden_cards_change_nothing(name):
    game = dinocards.make(name)
    batch = game.batch(24)
    twins, before = batch.resample(played(batch, 25).seat, seed=5), batch.state()
    assert not np.array_equal(before, twins.state())
    assert np.array_equal(*(agents.ask(expert(game), each.view()) for each in (batch, twins)))
    np.testing.assert_equal(*(expert(game).action_values(each.view()) for each in (batch, twins)))
    assert np.array_equal(before, batch.state())
    sent = pickle.loads(pickle.dumps(expert(game)))
    assert np.array_equal(sent.act(batch.view()), expert(game).act(batch.view()))


class KeepsHighCards:
    """It keeps an 8 or more, and else takes the River's first card."""

    def probabilities(self, view):
        mask = view.action_mask.copy()
        keeps = view.game.fields["card"].of(view.observation).argmax(axis=1) >= 7
        mask[:, 0], mask[:, 1:3] = keeps, False
        return np.eye(mask.shape[1])[mask.argmax(axis=1)]

    def act(self, view):
        return self.probabilities(view).argmax(axis=1)


def test_guesses_take_account_of_how_the_others_played(monkeypatch):
    monkeypatch.setattr(_expert, "LEARNING_STEPS", 200)
    ruleset = {"game": "very_bad_lands", "lives": 1}
    game = dinocards.make("very_bad_lands", 2, dinosaurs="none", ruleset=ruleset)
    batch = game.batch(1)
    batch.reset(seed=0, setup={"deck": [9, 4, 2]})
    batch.step(["keep"])

    def value_of_keeping(name):
        agent = agents.load(name, game, budget=6000, rollout=KeepsHighCards())
        return agent.action_values(batch.view())[0, 0]

    # Against the 8, 9, 10 and 11 that it must have, the 4 loses. Against a 1 it would not.
    assert value_of_keeping("expert") < -0.95 < -0.85 < value_of_keeping("search")


@pytest.mark.parametrize("guide", ["champion", "champion-v1"])
def test_champions_beliefs_know_the_real_deal_from_a_guess(guide, monkeypatch):
    monkeypatch.delattr(_expert.Beliefs, "learned")  # they ship
    batch, champion = GAME.batch(3000), agents.load(guide, GAME)
    batch.reset(seed=0)
    for _ in range(11):
        batch.step(champion.act(batch.view()))
    beliefs = expert(rollout=guide)._beliefs
    real, guessed = (beliefs.weights(each) for each in (batch, batch.view().resample(1, 0)))
    assert (real > guessed).sum() > 2 * (real < guessed).sum()


def test_evidence_has_the_weighted_mean_and_its_variance():
    rng, evidence = np.random.default_rng(0), Evidence(np.zeros(4000, int), 2)
    for guesses in 30, 70:
        weights, luck = rng.exponential(size=(4000, guesses)), rng.normal(size=(4000, guesses, 1))
        rewards = luck + rng.normal([0.5, 0.75], 0.1, (4000, guesses, 2))
        evidence.add(np.arange(4000), np.ones((4000, 2), bool), weights, rewards)
    gain, variance = evidence.gains()
    assert evidence.values().mean(axis=0) == pytest.approx([0.5, 0.75], abs=0.01)
    assert variance[:, 1].mean() == pytest.approx(gain[:, 1].var(), rel=0.1)


def test_it_leaves_its_guide_only_as_far_as_the_evidence_warrants(monkeypatch):
    monkeypatch.setattr(_expert, "LEARNING_STEPS", 1)
    game = dinocards.make("super_tooth")
    setup = {"hands": [["stegosaurus"] * 4, [], [], []], "tokens": [0, 2, 2, 2]}
    batch = game.batch(20)
    batch.reset(seed=0, setup=setup | {"landscape": ["stegosaurus", "apatosaurus", "ankylosaurus"]})
    guide = agents.load("champion", game)
    usual = guide.probabilities(batch.view()).argmax(axis=1)
    assert np.array_equal(expert(game, budget=12).act(batch.view()), usual)

    class Timid:
        """It never exchanges."""

        values = guide.values

        def probabilities(self, view):
            mask = view.action_mask
            return np.eye(mask.shape[1])[mask.shape[1] - 1 - mask[:, ::-1].argmax(axis=1)]

        act = guide.act

    batch.step(["collect stegosaurus 1"] * 20)
    assert (
        batch.step(expert(game, budget=600, rollout=Timid()).act(batch.view())).winners[:, 0].all()
    )


def test_forced_moves_finished_games_and_truncation(name):
    game = dinocards.make(name, max_steps=12)
    agent, batch = expert(game, budget=1), game.batch(6, autoreset=False)
    batch.reset(seed=0)
    nothing = batch.view(np.zeros(6, bool))
    assert (agent.act(nothing).shape, len(agent.action_values(nothing))) == ((0,), 0)
    for _ in range(12):
        view = batch.view()
        assert np.array_equal(np.isnan(agent.action_values(view)), ~view.action_mask)
        batch.step(agent.act(view))
    assert agent.act(batch.view()).shape == (6,)
    assert np.isnan(agent.action_values(batch.view())).all()


def test_a_guide_must_fit_and_have_probabilities():
    other = dinocards.make("very_bad_lands", ruleset={"game": "very_bad_lands", "lives": 2})
    for load in lambda: expert(other), lambda: agents.load(expert(), other):
        with pytest.raises(ValueError, match="any_ruleset=True"):
            load()
    assert expert(other, any_ruleset=True).name == "expert"
    with pytest.raises(ValueError, match="'search' must offer probabilities"):
        expert(rollout="search")
