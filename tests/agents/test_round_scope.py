"""Agents with `history_scope = "round"`, of every kind."""

import numpy as np
import pytest
from open_spiel.python import policy
from sb3_contrib import MaskablePPO

import dinocards
from dinocards import agents, toolkit
from dinocards.agents import selfplay
from dinocards.agents._expert import ExpertAgent, _champions_beliefs
from dinocards.envs import open_spiel, sb3
from recipes.history_network import Attentive
from tests.agents.selfplay.test_own_network import TINY, UPDATE
from tests.helpers import played
from tests.networks import Recurrent

GAME = dinocards.make("very_bad_lands", 3, dinosaurs="none")
REVEAL = GAME.event_kinds.index("reveal")
NO_ROUNDS = '"round", but super_tooth has no rounds'


def later_rounds(history=1):
    batch = GAME.batch(8, history=history)
    played(batch, 7)
    return batch


def assert_goes_by_the_round(agent):
    """Its policy is the one that it has in games set up at these deals."""
    batch = GAME.batch(8, history=64)
    played(batch, 6)
    setups = []
    for table in map(batch.table, range(8)):
        first, river = table["first_player"], sorted(table["river"], key=lambda card: card != 5)
        deck = np.roll(table["cards"], -first).tolist() + river
        setups.append({"lives": table["lives"], "first_player": first, "deck": deck})
    fresh = GAME.batch(8, history=64)
    fresh.reset(0, setups)
    assert toolkit.scope_of(agent) == "round"
    assert np.array_equal(agent.probabilities(batch.view()), agent.probabilities(fresh.view()))


class OneRound:
    """Plays evenly, and checks that it is never shown a Reveal."""

    history_window, history_scope, rows = 40, "round", 0

    def act(self, view):
        return self.probabilities(view).argmax(axis=1)

    def probabilities(self, view):
        self.values(view)
        return view.action_mask / np.maximum(view.action_mask.sum(axis=1, keepdims=True), 1)

    def values(self, view):
        assert view.history.events.shape[1] == self.history_window
        assert REVEAL not in view.history.events[view.action_mask.any(axis=1), :, 0]
        self.rows += len(view)
        return np.zeros(len(view))


def test_it_plays_in_the_arena():
    agents.arena(GAME, [agent := OneRound(), "random"], 6)
    assert agent.rows > 50


def test_it_plays_out_the_guesses_of_a_search_or_an_expert():
    rollout, guide = OneRound(), OneRound()
    search = agents.load("search", GAME, budget=8, rollout=rollout)
    expert = ExpertAgent(guide, _champions_beliefs(GAME, "champion"), 8, 0, guide.history_window)
    for agent in search, expert:
        later_rounds().ask(agent)
    assert min(rollout.rows, guide.rows) > 50


def test_super_tooth_refuses_to_seat_it():
    for refused in (
        lambda: agents.load(OneRound(), "super_tooth"),
        lambda: agents.load("search", "super_tooth", rollout=OneRound()),
        lambda: agents.arena("super_tooth", [OneRound(), "random"], 4),
        lambda: selfplay.train("super_tooth", steps=UPDATE, network=OfARound, settings=TINY),
    ):
        with pytest.raises(ValueError, match=NO_ROUNDS):
            refused()


class OfARound(Recurrent):
    history_window, history_scope = 20, "round"

    def hidden(self, inputs):
        assert (inputs.history.total <= GAME.longest_round).all()
        return super().hidden(inputs)


class OfTheGame(Recurrent):
    history_window = 20


def test_a_network_keeps_it_through_training_resuming_and_files(tmp_path):
    game, options = GAME.replace(max_steps=12), {"network": OfARound, "settings": TINY}

    def stop(progress):
        return False

    selfplay.train(game, tmp_path / "run", steps=3 * UPDATE, callback=stop, **options)
    with pytest.raises(ValueError, match="trained with the history_scope 'round'"):
        selfplay.train(game, tmp_path / "run", resume=True, network=OfTheGame)
    result = selfplay.train(game, tmp_path / "run", resume=True, network=OfARound)
    loaded = agents.load(tmp_path / "run", GAME, network=OfARound)
    for agent in result.agent, loaded:
        assert_goes_by_the_round(agent)
    with pytest.raises(ValueError, match="trained with the history_scope 'round'"):
        agents.load(tmp_path / "run", GAME, network=OfTheGame)
    loaded.history_scope = "game"
    assert loaded.fingerprint != result.agent.fingerprint


def test_the_recipes_network_takes_it_but_opens_its_older_checkpoints_without():
    assert Attentive(GAME, scope="round").history_scope == "round"
    assert Attentive(GAME).history_scope == "game"


def test_a_saved_sb3_model_remembers_it(tmp_path):
    def env(scope):
        return sb3.make_vec_env(GAME, history=20, history_scope=scope)

    MaskablePPO("MultiInputPolicy", env("round"), seed=0).save(tmp_path / "model")
    model = MaskablePPO.load(tmp_path / "model.zip")
    agent = agents.from_sb3(model, deterministic=False)
    assert_goes_by_the_round(agent)
    told = agents.from_sb3(model, deterministic=False, history_scope="game")
    assert told.fingerprint != agent.fingerprint
    with pytest.raises(ValueError, match="history_scope"):
        agents.from_sb3(model, history_scope="turn")
    model.set_env(env("game"))
    with pytest.raises(ValueError, match="another history_scope than its env"):
        agents.from_sb3(model)


def test_a_language_model_is_told_only_this_round():
    sent = {}
    for scope in "game", "round":
        agent = agents.from_text(lambda prompts: sent.update({scope: prompts}) or ["1"] * 8)  # noqa: B023
        before, agent.history_scope = agent.fingerprint, scope
        later_rounds(128).ask(agent)
        assert (agent.fingerprint == before) == (scope == "game")
    stories = {
        scope: prompts[0].partition("What has happened")[2].partition("The position now")[0]
        for scope, prompts in sent.items()
    }
    assert "Reveal" in stories["game"]
    assert "Reveal" not in stories["round"] != ""


class ByItsString(policy.Policy):
    def action_probabilities(self, state, player_id=None):
        legal, key = state.legal_actions(), int(state.information_state_string()[-16:], 16)
        return {legal[key % len(legal)]: 1.0}


def test_an_open_spiel_policy_takes_it_from_its_game():
    game = open_spiel.game(GAME, history=0, history_scope="round")
    agent = agents.from_open_spiel(ByItsString(game, [0, 1, 2]))
    assert_goes_by_the_round(agent)
    view = later_rounds().view().with_window(1, "round")
    chosen = [
        mask.nonzero()[0][key % int(mask.sum())]
        for mask, key in zip(view.action_mask, view.history.key.tolist(), strict=True)
    ]
    assert agent.act(view).tolist() == chosen
