"""OpenSpiel's players at our tables."""

import random
from pathlib import Path

import numpy as np
import pyspiel
import pytest
from open_spiel.python import policy
from open_spiel.python.algorithms import ismcts, mcts, outcome_sampling_mccfr
from open_spiel.python.bots.policy import PolicyBot
from open_spiel.python.bots.uniform_random import UniformRandomBot

import dinocards
from dinocards import agents
from dinocards.envs import open_spiel
from tests import learners
from tests.envs.test_open_spiel import SHORT, along, known_to, serialised
from tests.helpers import assert_fair, played, python
from tests.project.test_recipes import ROW

RECIPE = Path(__file__).parents[2] / "recipes" / "open_spiel_players.py"


class Spy(pyspiel.Bot):
    """Keeps the states that it is shown."""

    def __init__(self, game=None):
        super().__init__()
        self.game, self.shown = game, []

    def step(self, state):
        self.shown.append(state)
        return state.legal_actions()[-1]


class Given(policy.Policy):
    """Its probabilities are a function of the legal actions."""

    def __init__(self, game, function):
        super().__init__(game, list(range(game.num_players())))
        self._function = function

    def action_probabilities(self, state, player_id=None):
        return self._function(state.legal_actions())


def rising(legal):
    return {
        action: 2 * rank / len(legal) / (len(legal) + 1) for rank, action in enumerate(legal, 1)
    }


def searcher(game, simulations=6):
    rollouts = mcts.RandomRolloutEvaluator(random_state=random.Random(0))
    return ismcts.ISMCTSBot(game, rollouts, 1.5, simulations, random_state=np.random.RandomState(0))


def under_way(game, size=12, steps=5, history=64, **options):
    batch = game.batch(size, history=history, **options)
    played(batch, steps)
    return batch


@pytest.mark.parametrize("window", [0, 4])
def test_a_bot_is_shown_the_true_information_state_and_only_a_guess(name, backend, window):
    ours = dinocards.make(name, 3, max_steps=20)
    game = open_spiel.game(ours, history=window)
    spy = Spy(game)
    agent = agents.from_open_spiel(spy)
    assert (agent.name, agent.history_window) == ("Spy", max(window, 1))
    batch = ours.batch(1, backend=backend, autoreset=False, history=9)  # more than it reads
    batch.reset(seed=[8])
    guessed = 0
    for number, state in enumerate(along(game, 8)):
        if number:
            batch.step(state.history()[-1:])
        legal = state.legal_actions()
        assert agents.ask(agent, batch.view()).tolist() == (legal[-1:] or [0])
        assert len(spy.shown) == (len(legal) > 1)
        if spy.shown:
            shown, seat = spy.shown.pop(), state.current_player()
            assert known_to(shown, seat) == known_to(state, seat)
            assert shown.history() == []
            guessed += str(shown) != str(state)
    assert guessed > 5


def test_twins_are_shown_as_the_same_state(name):
    batch = under_way(dinocards.make(name))
    twin, shown = batch.view().resample(1, seed=1), []
    assert not np.array_equal(batch.state(), twin.state())
    for each in batch, twin:
        agents.from_open_spiel(spy := Spy()).act(each.view())
        shown.append([serialised(state) for state in spy.shown])
    assert shown[0] == shown[1] != []


def test_the_seed_fixes_what_is_mcts_plays_and_the_bot_is_left_as_it_was(name):
    ours = dinocards.make(name, ruleset=SHORT[name])
    view, game = under_way(ours, 24).view(), open_spiel.game(ours)
    bots = [searcher(game) for _ in range(3)]
    first, again, other = (
        agents.ask(agents.from_open_spiel(bot, seed=seed), view).tolist()
        for bot, seed in zip(bots, (0, 0, 1), strict=True)
    )
    assert first == again != other
    assert bots[0]._resampler_cb is None


def test_a_bots_own_resampler_is_used():
    ours, asked = dinocards.make("very_bad_lands", 2, max_steps=9), []
    bot = searcher(open_spiel.game(ours))
    bot.set_resampler(lambda state, seat: asked.append(seat) or state.clone())
    agents.from_open_spiel(bot).act(under_way(ours, 1, steps=0).view())
    assert len(asked) == 6


def test_a_policy_gives_probabilities_and_is_sampled_by_the_seed():
    ours = dinocards.make("very_bad_lands", dinosaurs="none")
    given = Given(open_spiel.game(ours), rising)
    view = under_way(ours, 1, steps=0).clone([0] * 600).view()
    legal = np.flatnonzero(view.action_mask[0]).tolist()
    expected = [rising(legal).get(action, 0) for action in range(len(ours.actions))]
    assert np.allclose(agents.from_open_spiel(given).probabilities(view), expected)
    first, again, other = (agents.from_open_spiel(given, seed=s).act(view) for s in (0, 0, 1))
    assert first.tolist() == again.tolist() != other.tolist()
    assert_fair(np.bincount(first, minlength=len(expected)), expected)
    assert not hasattr(agents.from_open_spiel(Spy()), "probabilities")


def test_a_table_from_mccfr_is_looked_up_by_the_true_information_state():
    ours = dinocards.make("very_bad_lands", 2, ruleset=SHORT["very_bad_lands"], dinosaurs="none")
    game = open_spiel.game(ours)
    solver, generator = outcome_sampling_mccfr.OutcomeSamplingSolver(game), np.random.get_state()
    np.random.seed(0)
    for _ in range(100):
        solver.iteration()
    np.random.set_state(generator)
    batch, average = under_way(ours, 20, steps=0), solver.average_policy()
    chances = agents.from_open_spiel(average).probabilities(batch.view())
    for seed, row in zip(batch.seeds.tolist(), chances, strict=True):
        own = average.action_probabilities(next(along(game, seed)))
        assert row[list(own)] == pytest.approx(list(own.values()))
    assert len(np.unique(chances, axis=0)) > 5


def test_players_sit_in_the_arena_and_in_play_out(name):
    ours = dinocards.make(name, 2, ruleset=SHORT[name])
    game = open_spiel.game(ours, history=3)
    uniform = policy.UniformRandomPolicy(game)
    for player in (
        uniform,
        pyspiel.UniformPolicy(),
        [pyspiel.make_uniform_random_bot(seat, 0) for seat in range(2)],
        [UniformRandomBot(seat, np.random.RandomState(0)) for seat in range(2)],
    ):
        agent = agents.from_open_spiel(player, game=game, name="theirs")
        result = agents.arena(ours, [agent, "random"], games=2, one_way=True)
        assert result.agents == ("theirs", "random")
        batch = under_way(ours, 2, steps=0, history=agent.history_window)
        assert (abs(batch.play_out(agent)) == 1).all()
        assert agents.ask(agent, batch.view()).tolist() == [0, 0]  # in games that have ended
        assert not len(agents.ask(agent, batch.view(batch.running)))


def test_a_player_is_an_opponent_in_an_env(name):
    ours = dinocards.make(name, 2, ruleset=SHORT[name])
    spy = Spy(open_spiel.game(ours, history=3))
    env = learners.make(name, **ours.options, opponents=agents.from_open_spiel(spy), seat=0)
    assert abs(learners.episode(env, seed=0)[-1][1]) == 1
    assert {state.current_player() for state in spy.shown} == {1}


def test_a_game_that_does_not_fit_is_refused():
    game = open_spiel.game("very_bad_lands", 2)
    one_life = dinocards.make("very_bad_lands", 2, ruleset=SHORT["very_bad_lands"])
    for player in searcher(game), [PolicyBot(s, None, Given(game, rising)) for s in range(2)]:
        agent = agents.from_open_spiel(player)
        for other, cause in (
            (dinocards.make("super_tooth", 2), "is for the game 'very_bad_lands-v0'"),
            (dinocards.make("very_bad_lands", 3), "is for 2 players, not 3"),
            (one_life, "lives is 3 there and 1 here"),
        ):
            with pytest.raises(ValueError, match=cause):
                agents.load(agent, other)
            with pytest.raises(ValueError, match=cause):
                agent.act(under_way(other).view())


def test_a_bot_is_shown_the_game_that_is_played():
    spy = Spy(open_spiel.game("very_bad_lands", 2, history=2))
    other = dinocards.make("very_bad_lands", 2, ruleset=SHORT["very_bad_lands"], reward="zero_sum")
    agents.load(agents.from_open_spiel(spy), other, any_ruleset=True).act(under_way(other).view())
    assert spy.shown[0].get_game() == open_spiel.game(other, history=2)


def test_what_cannot_be_seated_is_refused_with_the_cause():
    game = open_spiel.game("super_tooth", 2)
    compiled = pyspiel.ISMCTSBot(0, pyspiel.RandomRolloutEvaluator(1, 0), 1.5, 10)
    for player, cause in (
        ("random", "takes a bot or a policy"),
        (policy.UniformRandomPolicy, "takes a bot or a policy"),
        (outcome_sampling_mccfr.OutcomeSamplingSolver(game), r"average_policy\(\)"),
        (compiled, "cannot search a game written in Python"),
        (pyspiel.make_uniform_random_bot(0, 0), "a list with one for each"),
        ([], "a bot for each seat"),
        ([Spy(), Given(game, rising)], "a bot for each seat"),
        ([Spy(game)] * 3, "a list of 3, but the game has 2 seats"),
        ([Spy(game), Spy(open_spiel.game("super_tooth", 3))], "different games"),
        (Spy(pyspiel.load_game("kuhn_poker")), "kuhn_poker.*not from dinocards"),
    ):
        with pytest.raises(ValueError, match=cause):
            agents.from_open_spiel(player)


def test_mistakes_at_the_table_name_their_cause():
    ours = dinocards.make("very_bad_lands", 2)
    game, view = open_spiel.game(ours), under_way(ours, 30).view()
    one_seat = Given(game, rising)
    one_seat.player_ids = [0]
    for player, shown, cause in (
        (Spy(game), under_way(ours, history=0).view(), "history="),
        (Spy(game), under_way(ours, history=8).view(), "keep 8 events.* history=64"),
        (UniformRandomBot(0, np.random.RandomState(0)), view, "another seat than 1"),
        (one_seat, view, "another seat than 1"),
        (Given(game, lambda legal: {99: 1.0}), view, "add up to 1"),
        (Given(game, lambda legal: dict.fromkeys(legal, np.nan)), view, "add up to 1"),
        (Given(game, lambda legal: {legal[0]: 2, legal[1]: -1}), view, "add up to 1"),
    ):
        with pytest.raises(ValueError, match=cause):
            agents.from_open_spiel(player).act(shown)


@pytest.mark.slow
def test_the_recipe_reports_three_players_with_intervals():
    done = python(RECIPE, "--simulations", 4, "--iterations", 20, "--episodes", 60, "--games", 20)
    assert done.returncode == 0, done.stderr
    rows = {name: [*map(float, numbers)] for name, *numbers in ROW.findall(done.stdout)}
    assert list(rows) == ["ismcts", "mccfr", "a2c"]
    assert all(games == 20 and low < won < high for games, won, low, high, _ in rows.values())


def test_the_legal_share_of_a_softmax_over_all_actions_is_scaled_up():
    game = dinocards.make("very_bad_lands", 2)
    weights = np.linspace(1, 3, len(game.actions)) / (2 * len(game.actions))

    class AsDeepCfr:
        def action_probabilities(self, state, player_id=None):
            return {action: weights[action] for action in state.legal_actions()}

    batch = game.batch(4, history=64)
    wanted = weights * batch.reset(seed=0).action_mask
    given = agents.from_open_spiel(AsDeepCfr()).probabilities(batch.view())
    assert given == pytest.approx(wanted / wanted.sum(axis=1, keepdims=True))
