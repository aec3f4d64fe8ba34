"""`reduce_variance`: the same edge from fewer games, with nothing more asked of the agent."""

import json
import shutil
from itertools import product

import gymnasium
import numpy as np
import pytest

import dinocards
from dinocards import agents
from dinocards.agents._arena import playouts, reduction
from dinocards.agents._arena.statistics import blended, mean_edge
from tests.recordings import command
from tests.storing import STORED

LANDS = dinocards.make("very_bad_lands", 2, dinosaurs="none")
FIRST = agents.from_function(lambda observation, mask: mask.argmax(axis=1), name="first")
REDUCED = {"reduce_variance": True, "one_way": True}


@pytest.fixture
def few_playouts(monkeypatch):
    """Fewer add noise, and must add no bias."""
    monkeypatch.setattr(playouts, "_BUDGET_OF_GUESSES", 64)
    monkeypatch.setattr(playouts, "_BUDGET_OF_PLAYOUTS", 24)
    monkeypatch.setattr(playouts, "_BASELINE_GAMES", 16)
    monkeypatch.setattr(reduction, "_DEALS_AT_ONCE", 2048)


class Model:
    def __init__(self):
        self.prompts = 0
        self.agent = agents.from_text(self.complete, name="model")

    def complete(self, prompts):
        self.prompts += len(prompts)
        return ["[1]"] * len(prompts)


class Own:
    def __init__(self, **attributes):
        vars(self).update(attributes, calls=0)

    def act(self, view):
        self.calls += 1
        return view.action_mask.argmax(axis=1)


class Remembering(Own):
    def act(self, view):
        self.seen = view.index
        return super().act(view)


class ByHistory:
    """Keeps its card or not by all that it has witnessed."""

    fast, history_window = True, 4

    def __init__(self, scope):
        self.history_scope = scope

    def act(self, view):
        mask, is_odd = view.action_mask, view.history.key % 2 == 1
        return np.where(is_odd, mask.argmax(axis=1), mask.cumsum(axis=1).argmax(axis=1))


def error_of(estimate):
    return (estimate.high - estimate.low) / 4


def agree(first, second):
    return abs(first.value - second.value) < 3.5 * np.hypot(error_of(first), error_of(second))


@pytest.mark.parametrize(
    ("game", "options", "agent", "table"),
    [
        pytest.param("very_bad_lands", {}, FIRST, "heuristic", id="a draft"),
        pytest.param("very_bad_lands", {"max_steps": 14}, "heuristic", "random", id="truncation"),
        pytest.param("super_tooth", {"max_steps": 45}, "heuristic", "random", id="Super Tooth"),
        pytest.param("very_bad_lands", {"reward": "zero_sum"}, "heuristic", FIRST, id="zero sum"),
        pytest.param("very_bad_lands", {}, "heuristic", ByHistory("game"), id="a history"),
        pytest.param("very_bad_lands", {}, "heuristic", ByHistory("round"), id="a round's"),
    ],
)
def test_each_baseline_gives_the_edge_of_a_large_plain_arena(
    game, options, agent, table, few_playouts, monkeypatch
):
    game, found = dinocards.make(game, 3, **options), []
    monkeypatch.setattr(reduction, "blended", lambda each: found.append(each) or blended(each))
    (matchup,) = agents.arena(game, [agent, table], 1200, **REDUCED).matchups
    (truth,) = agents.arena(game, [agent, table], 30_000, seed=1, one_way=True).matchups
    assert bool(matchup.truncated) == ("max_steps" in options)
    assert abs(truth.edge.value) > 5 * error_of(matchup.edge)
    assert agree(matchup.edge, truth.edge)
    assert found[0].shape[2] > 1
    for edges in found[0].transpose(2, 0, 1):
        assert agree(mean_edge(edges), truth.edge)


@pytest.mark.parametrize("by", ["seat", "dinosaur"])
def test_a_group_has_its_own_edge(by, few_playouts):
    game, players = dinocards.make("very_bad_lands", 2), ["heuristic", FIRST]
    (matchup,) = agents.arena(game, players, 2400, by=by, **REDUCED).matchups
    (truth,) = agents.arena(game, players, 40_000, seed=1, by=by, one_way=True).matchups
    assert matchup.groups.keys() == truth.groups.keys()
    for label, group in matchup.groups.items():
        assert group.edge != group.plain_edge
        assert agree(group.edge, truth.groups[label].edge)
    total = sum(group.edge.value * group.games for group in matchup.groups.values())
    assert total / matchup.games == pytest.approx(matchup.edge.value)


def test_the_edge_needs_under_a_quarter_of_the_games_and_all_else_is_as_it_was(name):
    game, players = dinocards.make(name), ["pretrained", "heuristic"]
    plain = agents.arena(game, players, 32, one_way=True).to_dict()
    reduced = agents.arena(game, players, 32, **REDUCED).to_dict()
    (matchup,) = reduced["matchups"]
    widths = [matchup[key]["high"] - matchup[key]["low"] for key in ("plain_edge", "edge")]
    assert matchup.pop("efficiency") == pytest.approx((widths[0] / widths[1]) ** 2)
    assert widths[1] < widths[0] / 2
    matchup.update(edge=matchup.pop("plain_edge"), verdict=plain["matchups"][0]["verdict"])
    assert reduced == plain


def test_ratings_come_from_the_games_alone(few_playouts):
    players = ["heuristic", "random", FIRST]
    result = agents.arena(LANDS, players, 40, reduce_variance=True)
    assert all(each.plain_edge for each in result.matchups)
    assert result.ratings == agents.arena(LANDS, players, 40).ratings


def test_the_seed_fixes_the_result_whatever_the_batch_size(few_playouts):
    def edge(seed, batch_size):
        options = {"batch_size": batch_size, **REDUCED}
        return agents.arena(LANDS, [FIRST, "heuristic"], 40, seed, **options).matchups[0].edge

    assert edge(1, 4096) == edge(1, 6) != edge(2, 4096)


@pytest.mark.parametrize("cut", [0, 9])
def test_a_recording_is_reduced_without_asking_for_its_games_again(cut, tmp_path, few_playouts):
    model, path = Model(), tmp_path / "games.jsonl"
    players = [model.agent, "heuristic"]
    fresh = agents.arena(LANDS, players, 8, reduce_variance=True)
    agents.arena(LANDS, players, 8, record=path)
    whole, asked = path.read_bytes(), model.prompts
    path.write_bytes(whole[: len(whole) - cut])
    resumed = agents.arena(LANDS, players, 8, record=path, resume=True, reduce_variance=True)
    assert resumed.to_dict() == fresh.to_dict()
    assert path.read_bytes() == whole
    assert (model.prompts > asked) == bool(cut)


def test_a_recording_of_an_earlier_release_is_reduced(tmp_path, few_playouts):
    for path in (STORED / "work").glob("model.*"):
        shutil.copy(path, tmp_path)
    model, files = Model(), {"record": tmp_path / "model.jsonl", "resume": True}
    players = [model.agent, "heuristic"]
    result = agents.arena(LANDS, players, 8, seed=4, trust_agents=True, **files, **REDUCED)
    assert result.matchups[0].edge != result.matchups[0].plain_edge
    assert result.replies["model"].replies > 0
    assert model.prompts == 0


def test_a_matchup_at_a_slow_table_keeps_its_plain_edge_and_says_why(few_playouts):
    own, twin = Own(), Own()
    result = agents.arena(LANDS, {"own": own, "random": "random"}, 20, reduce_variance=True)
    plain = agents.arena(LANDS, {"own": twin, "random": "random"}, 20)
    assert own.calls == twin.calls
    assert result["own", "random"].plain_edge == plain["own", "random"].edge
    assert result["random", "own"].edge == plain["random", "own"].edge
    assert result["random", "own"].efficiency is None
    assert "fast = True" in result.to_dict()["matchups"][1]["why_not_reduced"]
    assert "not reduced" in str(result)
    assert "Not reduced at a table of own: it is not known to be fast" in str(result)


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        (Model().agent, "language model"),
        ("search", "it searches"),
        (Own(), "fast = True"),
        (Own(observation_only=True, fast=False), "fast = True"),
        (agents.from_function(lambda observation, mask: 0, batched=False), "fast = True"),
        (Remembering(fast=True), "memory of its own"),
    ],
)
def test_an_arena_with_nothing_to_reduce_is_refused_before_any_game(table, cause, tmp_path):
    lone = Own()
    with pytest.raises(ValueError, match=cause):
        agents.arena(LANDS, [lone, table], record=tmp_path / "games.jsonl", **REDUCED)
    assert not lone.calls
    assert not [*tmp_path.iterdir()]


def test_one_agent_and_a_wrong_type_are_refused():
    with pytest.raises(ValueError, match="two agents or more"):
        agents.arena(LANDS, ["random"], reduce_variance=True)
    with pytest.raises(ValueError, match="reduce_variance"):
        agents.arena(LANDS, ["random", "heuristic"], reduce_variance="no")


def test_an_agent_that_plays_as_the_table_does_is_left_the_doubt_of_one_game():
    (matchup,) = agents.arena(LANDS, ["heuristic", "heuristic"], 20, **REDUCED).matchups
    assert matchup.edge == pytest.approx((0, -2.262 / 20, 2.262 / 20), abs=1e-4)


def test_one_deal_bounds_nothing(few_playouts):
    (matchup,) = agents.arena(LANDS, ["random", "heuristic"], 1, **REDUCED).matchups
    assert matchup.edge.low <= -1 < 1 <= matchup.edge.high


def test_a_blend_is_unbiased_where_weights_fitted_to_all_deals_would_not_be():
    # Both estimates have the mean 0. The first is mostly 1, which makes it look steady.
    deals = np.array([[[1, 0.5]], [[1, -1.0]], [[1, 0.0]], [[-3, 0.5]]])
    means = [blended(deals[list(draw)]).mean() for draw in product(range(4), repeat=4)]
    assert np.mean(means) == pytest.approx(0)


def test_a_blend_finds_the_steadiest_mean():
    noise = np.random.default_rng(0).normal(size=(50, 2, 2))
    estimates = np.stack([noise[..., 0], -4 * noise[..., 0], noise[..., 1]], axis=2) + 0.25
    assert blended(estimates) == pytest.approx(0.25)


def test_the_command_says_that_the_edge_was_reduced_and_by_how_much(capsys, few_playouts):
    words = "arena", "super-tooth", "random", "heuristic", "--games", 8, "--reduce-variance"
    text = command(capsys, *words).out
    assert "variance is reduced" in text
    for matchup in json.loads(command(capsys, *words, "--json").out)["matchups"]:
        assert f"{matchup['edge']['high'] * 100:+.1f})" in text
        assert f" {matchup['efficiency']:.1f} " in text


@pytest.mark.slow
def test_playouts_leave_the_draws_of_a_stable_baselines_model_alone(tmp_path, few_playouts):
    ppo = pytest.importorskip("sb3_contrib").MaskablePPO
    env = gymnasium.make("dinocards.envs:dinocards/VeryBadLands-v0", num_players=2)
    model = ppo("MlpPolicy", env, seed=0, device="cpu")

    def matchup(**options):
        players = ["heuristic", agents.from_sb3(model, deterministic=False, seed=0)]
        options |= {"record": tmp_path / "games.jsonl", "one_way": True}
        return agents.arena(LANDS, players, 20, **options).matchups[0]

    plain = matchup()
    resumed = matchup(resume=True, reduce_variance=True)
    assert resumed.plain_edge == plain.edge
    assert matchup(overwrite=True, reduce_variance=True) == resumed
