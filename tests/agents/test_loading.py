"""Which agent a name or a path gives, and in which games it may sit."""

import pickle
import shutil
import warnings

import numpy as np
import pytest

import dinocards
from dinocards import agents
from dinocards.agents._checkpoints import AGENT_FILE
from dinocards.agents._shipped import weights_file
from dinocards.agents.exploit import exploitability
from tests.helpers import played
from tests.learners import make

TOOTH = dinocards.make("super_tooth")
OTHER_PAY = dinocards.make(
    "super_tooth", ruleset={"game": "super_tooth", "exchange": {3: 1, 4: 3, 5: 4}}
)
KINDS = [
    "pretrained",
    "heuristic",
    "search",
    pytest.param(weights_file("pretrained", TOOTH), id="checkpoint"),
]


def loaded(kind, game=TOOTH, **options):
    return agents.load(kind, game, **options, **({"budget": 1} if kind == "search" else {}))


def dealt(game):
    batch = game.batch(3)
    played(batch, 4)
    return batch


def duel(reward="zero_sum", **rules):
    ruleset = {"game": "very_bad_lands", "lives": 2, **rules}
    return dinocards.make("very_bad_lands", 2, dinosaurs="none", reward=reward, ruleset=ruleset)


SEATINGS = {
    "load": agents.load,
    "act": lambda agent, game: agent.act(dealt(game).view()),
    "play_out": lambda agent, game: dealt(game).play_out(agent),
    "arena": lambda agent, game: agents.arena(game, [agent, "random"], 4),
    "env": lambda agent, game: make(game.name, opponents=agent, **game.options),
    "exploit": lambda agent, game: exploitability(game, agent, steps=1),
}


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("seating", SEATINGS)
def test_a_loaded_agent_refuses_another_game_and_names_the_difference(kind, seating):
    agent = loaded(kind)
    for game, difference in (
        (OTHER_PAY, r"another ruleset: .*exchange.*any_ruleset=True"),
        (dinocards.make("super_tooth", 3), "is for 4 players, not 3"),
        (dinocards.make("very_bad_lands"), "is for the game 'super_tooth-v0'"),
    ):
        with pytest.raises(ValueError, match=difference):
            SEATINGS[seating](agent, game)


@pytest.mark.parametrize("kind", KINDS)
def test_any_ruleset_holds_for_the_agent_that_load_returns(kind):
    strict, view = loaded(kind), dealt(OTHER_PAY).view()
    for free in loaded(kind, any_ruleset=True), agents.load(strict, OTHER_PAY, any_ruleset=True):
        assert len(agents.ask(pickle.loads(pickle.dumps(free)), view)) == 3
        with pytest.raises(ValueError, match="players"):
            agents.load(free, dinocards.make("super_tooth", 3))
    with pytest.raises(ValueError, match="ruleset"):
        strict.act(view)


@pytest.mark.parametrize("kind", KINDS)
def test_rewards_and_the_length_of_a_game_are_nothing_to_an_agent(kind):
    agent, game = loaded(kind), dinocards.make("super_tooth", reward="zero_sum", max_steps=50)
    assert agents.load(agent, game) is agent
    assert len(agents.ask(agent, dealt(game).view())) == 3


def test_agents_that_know_no_rules_play_anywhere():
    view = dealt(dinocards.make("very_bad_lands", 2)).view()
    for agent in loaded("random"), loaded("search", rollout="random"):
        assert len(agents.ask(agents.load(agent, view.game), view)) == 3


def test_a_heuristic_plays_under_numbers_that_it_does_not_heed():
    view = dealt(duel(lives=4)).view()
    theirs, own = (agents.load("heuristic", game).act(view) for game in (duel(), view.game))
    assert np.array_equal(theirs, own)


@pytest.mark.slow
def test_nash_plays_only_the_positions_that_it_has_solved():
    nash = agents.load("nash", duel())
    for game in duel(lives=1), duel(reward="win_loss"):
        assert agents.load(nash, game) is nash
    for game, difference in (duel(boxes=2), "boxes"), (duel(lives=3), "lives"), (TOOTH, "game"):
        with pytest.raises(ValueError, match=f"agent 'nash' is for .*{difference}"):
            nash.probabilities(dealt(game).view())


@pytest.mark.parametrize("name", ["random", "heuristic", "pretrained", "search"])
@pytest.mark.parametrize("game", [dinocards.make("very_bad_lands"), TOOTH], ids=lambda g: g.name)
def test_a_built_in_agent_can_be_sent_to_another_process(game, name):
    agent, view = (
        agents.load(name, game, **{"budget": 8} if name == "search" else {}),
        dealt(game).view(),
    )
    sent = pickle.loads(pickle.dumps(agent))
    assert np.array_equal(sent.act(view), agent.act(view))


def test_a_name_stands_for_a_game():
    assert len(agents.ask(agents.load("pretrained", "super-tooth"), dealt(TOOTH).view())) == 3
    with pytest.raises(ValueError, match="is for 3 players, not 4"):
        exploitability("super_tooth", loaded("heuristic", dinocards.make("super_tooth", 3)))
    for game in "super_tool", None:
        with pytest.raises(ValueError, match="unknown game"):
            agents.load("random", game)


def test_a_checkpoint_with_a_built_in_name_is_pointed_out(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "random").mkdir()
    with warnings.catch_warnings(action="error"):
        agents.load("random", TOOTH)  # a folder, but no run's
    for path in f"random/{AGENT_FILE}", "heuristic":
        shutil.copy(weights_file("pretrained", TOOTH), path)
    for name in "random", "heuristic":
        with pytest.warns(UserWarning, match=rf"write \./{name}") as said:
            assert agents.load(name, TOOTH).name == name
        assert said[0].filename == __file__
        assert agents.load(f"./{name}", TOOTH).name == f"./{name}"


def test_a_tilde_is_the_home_folder(tmp_path, monkeypatch):
    for variable in "HOME", "USERPROFILE":
        monkeypatch.setenv(variable, str(tmp_path))
    shutil.copy(weights_file("pretrained", TOOTH), tmp_path / AGENT_FILE)
    for path in "~", f"~/{AGENT_FILE}", type(tmp_path)("~"):
        assert agents.load(path, TOOTH).name == str(path)
