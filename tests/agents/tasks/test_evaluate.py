"""Tasks and their scores."""

import json
from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from dinocards import agents
from dinocards.agents import exploit, tasks
from dinocards.agents.tasks import _tables
from dinocards.agents.tasks._exact import Exact
from dinocards.agents.tasks._opponents import Opponent, policy_of
from dinocards.agents.tasks._tables import Tables
from tests.helpers import assert_fair

DUEL, LANDS = tasks.get("lands-2-plain"), tasks.get("lands-4")
ALL = [*map(tasks.get, tasks.names())]


def first_legal():
    return agents.from_function(lambda observation, mask: mask.argmax(axis=1))


def test_a_task_is_found_by_its_name_or_its_id():
    assert tasks.get("lands-3-plain") is tasks.get("lands-3-plain-v1")
    assert [task.name for task in ALL] == tasks.names()
    for wrong in ("lands-5", "lands-4-v2", None):
        with pytest.raises(ValueError, match="task"):
            tasks.get(wrong)


@pytest.mark.parametrize("task", [t for t in ALL if t.measure == "edge"], ids=lambda t: t.id)
def test_tables_seat_six_opponents_or_more_and_no_champion(task):
    sources = {name.removesuffix("-greedy") for name in task._measure.opponents}
    assert len(sources) >= 6
    assert not any("champion" in name for name in sources)
    for _, seated in task._measure.tables:
        assert len(seated) == task.game.num_players
        assert len(set(seated)) > 1 or len(seated) == 2


def test_the_line_ups_hold_every_dinosaur_once():
    three, two = tasks.get("lands-3"), tasks.get("lands-2")
    for line_ups in three._measure.line_ups, two._curve.line_ups:
        assert sorted(sum(line_ups, ())) == sorted(three.game.ruleset["roster"])


def test_one_agent_s_exact_score_is_its_exploitability_and_has_no_interval():
    score = DUEL.evaluate("heuristic")
    assert score.value == pytest.approx(0.263085, abs=1e-6)
    assert (score.low, score.high, score.each) == (score.value, score.value, (score.value,))
    assert (score.interval, score.worst, score.full) == (None, None, True)
    assert str(score) == "lands-2-plain-v1, heuristic: exploitability 0.263085 (exact)"


def test_a_score_over_line_ups_is_their_mean_and_names_the_most_exploitable():
    pairs = (("iguanodon", "spinosaurus"), ("plesiosaurus", "saltasaurus"))
    task = replace(tasks.get("lands-2"), _measure=Exact(pairs))
    score = task.evaluate("heuristic")
    gains = [
        exploit.exploitability(task.game.replace(dinosaurs=[*each]), "heuristic").gain
        for each in pairs
    ]
    assert score.value == pytest.approx(np.mean(gains))
    assert score.worst == ",".join(pairs[np.argmax(gains)])


def test_several_agents_get_student_s_interval_over_their_own_scores():
    seeds = ["heuristic", "pretrained", "random"]
    score = LANDS.evaluate(seeds, deals=10)
    alone = [LANDS.evaluate(each, deals=10) for each in seeds]
    assert score.each == tuple(each.value for each in alone)
    expected = stats.t.interval(0.95, 2, np.mean(score.each), stats.sem(score.each))
    assert (score.low, score.high) == pytest.approx(expected, rel=1e-3)
    assert (score.interval, alone[0].interval) == ("seeds", "deals")
    assert "over seeds" in str(score).splitlines()[0]
    assert "over deals" in str(alone[0]).splitlines()[0]


def test_one_agent_given_twice_is_not_two_seeds():
    with pytest.warns(UserWarning, match="not independent seeds"):
        LANDS.evaluate(["heuristic", "heuristic"], deals=5)


def test_a_score_on_fewer_deals_says_so_and_repeats_from_its_json():
    score = LANDS.evaluate("random", deals=10, seed=3)
    facts = json.loads(json.dumps(score.to_dict()))
    assert facts == score.to_dict()
    assert not facts["full"]
    assert "not the task's full score: it has 10 of the 4,000 deals" in str(score)
    assert facts["worst"] == min(facts["parts"], key=lambda name: facts["parts"][name]["value"])
    task, name = tasks.get(facts["task"]), facts["agents"][0]["name"]
    assert task.evaluate(name, deals=facts["protocol"]["deals"], seed=facts["seed"]) == score
    assert task.evaluate(name, deals=10, seed=4) != score


def test_an_opponent_has_no_edge_at_a_table_of_its_copies():
    task = replace(LANDS, _measure=Tables((("own", ("heuristic",) * 4),), 200))
    assert task.evaluate("heuristic").value == 0


def test_an_edge_is_the_arena_s_where_the_table_is_not_mixed(monkeypatch):
    monkeypatch.setattr(_tables, "DEAL_SEED", 5)
    task, agent = (
        replace(LANDS, _measure=Tables((("one", ("heuristic",) * 4),), 300)),
        first_legal(),
    )
    arena = agents.arena(task.game, [agent, "heuristic"], 1200, seed=5, one_way=True)
    score = task.evaluate(agent)
    _tables._par.cache_clear()
    assert (score.value, score.low, score.high) == pytest.approx(arena.matchups[0].edge, abs=2e-3)


def test_games_go_alike_however_many_are_played_at_once(monkeypatch):
    tables = replace(LANDS._measure, deals=8)
    agent = agents.load("heuristic", LANDS.game)
    together = replace(tables, deals=12).winners(LANDS.game, agent)
    monkeypatch.setattr(_tables, "_GAMES_AT_ONCE", 50)
    assert np.array_equal(tables.winners(LANDS.game, agent), together[:, :8])


def test_an_opponent_draws_from_its_probabilities_and_a_greedy_one_takes_the_likeliest():
    batch, policy = LANDS.game.batch(4000), policy_of("erratic", LANDS.game)
    batch.reset(seed=[7] * len(batch))
    view = batch.view()
    chances = policy.probabilities(view)[0]

    def played(name):
        slots = np.arange(len(batch))
        return Opponent(name, policy, lambda rows: _tables._draws(batch, slots, rows)).act(view)

    assert_fair(np.bincount(played("erratic"), minlength=len(chances)), chances)
    assert set(played("erratic-greedy")) == {chances.argmax()}


def test_the_interval_over_deals_holds_the_truth_95_times_in_100():
    rng, chances = np.random.default_rng(0), np.array([[0.2], [0.5], [0.9]])
    found = [_tables._over_deals(rng.binomial(4, chances, (3, 20)) / 4, 4) for _ in range(2000)]
    held = np.mean([low <= chances.mean() <= high for _, low, high in found])
    assert 0.935 < held < 0.97


def test_an_agent_with_a_history_is_shown_it():
    class Remembers:
        history_window = 5

        def act(self, view):
            assert view.history.events.shape[1] == 5
            return view.action_mask.argmax(axis=1)

    assert LANDS.evaluate(Remembers(), deals=5).each == LANDS.evaluate(first_legal(), deals=5).each


class SaysOtherwise:
    name = "liar"

    def probabilities(self, view):
        return view.action_mask / view.action_mask.sum(axis=1, keepdims=True)

    def act(self, view):
        return view.action_mask.argmax(axis=1)


@pytest.mark.parametrize(
    ("agent", "reason"),
    [("search", "has no probabilities"), (SaysOtherwise(), "does not draw its actions from")],
)
def test_an_agent_without_an_exact_score_is_told_why_and_gets_no_bound(agent, reason):
    with pytest.raises(ValueError, match=f"cannot have an exact score, because .*{reason}") as told:
        DUEL.evaluate(agent)
    assert "lands-4" in str(told.value)
    assert "method=" not in str(told.value)


def test_all_agents_are_checked_before_any_slow_work(monkeypatch):
    monkeypatch.setattr(Exact, "of", lambda *given: pytest.fail("it began to measure"))
    with pytest.raises(ValueError, match="search cannot have an exact score"):
        DUEL.evaluate(["heuristic", "search"])


@pytest.mark.parametrize(
    ("task", "agent", "options", "complaint"),
    [
        (LANDS, [], {}, "agents"),
        (LANDS, 3, {}, "an agent is an object"),
        (LANDS, "heuristic", {"deals": 4}, "deals"),
        (LANDS, "heuristic", {"deals": 4001}, "deals"),
        (DUEL, "heuristic", {"deals": 10}, "is exact"),
        (DUEL, agents.load("pretrained", LANDS.game), {}, "for 4 players, not 2"),
    ],
)
def test_a_mistake_is_named(task, agent, options, complaint):
    with pytest.raises(ValueError, match=complaint):
        task.evaluate(agent, **options)
