"""What is no action is refused with the actions that are legal, in every form."""

import pytest

import dinocards
from dinocards import agents
from dinocards.envs import very_bad_lands_v0
from tests.learners import make, make_vec

OPTIONS = {"dinosaurs": "none"}


def aec():
    env = very_bad_lands_v0.env(**OPTIONS)
    env.reset(seed=0)
    return env.view(), env.step


def single():
    env = make("very_bad_lands", **OPTIONS).unwrapped
    env.reset(seed=0)
    return env.view(), env.step


def vector():
    envs = make_vec("very_bad_lands", 2, **OPTIONS)
    first = envs.reset(seed=0)[1]["action_mask"][0].argmax()
    return envs.view(), lambda action: envs.step([first, action])


def unlike_games():
    batch = dinocards.make("very_bad_lands").batch(2)
    batch.reset(seed=0, setup=[None, {"dinosaurs": [None] * 4}])
    return batch


def batch():
    games = unlike_games()
    return games.view(), lambda action: games.step([0, action], where=[False, True])


def asked():
    view = unlike_games().view([False, True])
    return view, lambda action: agents.ask(agents.from_function(lambda *_: [action]), view)


@pytest.mark.parametrize("form", [aec, single, vector, batch, asked])
@pytest.mark.parametrize("action", ["kepe", "zzz", 999, 1.5])
def test_the_error_ends_with_the_legal_actions(form, action):
    view, play = form()
    legal = [view.game.actions[each] for each in view.action_mask[-1].nonzero()[0]]
    with pytest.raises(ValueError, match=f"[Ll]egal: {', '.join(legal)}$") as error:
        play(action)
    assert str(action) in str(error.value)
    assert ("did you mean 'keep'?" in str(error.value)) == (action == "kepe")
