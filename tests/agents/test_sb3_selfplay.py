"""Self-play for Stable-Baselines3, by one callback."""

import gymnasium
import pytest

import dinocards
from dinocards import agents
from tests.helpers import played

MaskablePPO = pytest.importorskip("sb3_contrib").MaskablePPO

from stable_baselines3.common.vec_env import DummyVecEnv, VecNormalize  # noqa: E402

from dinocards.agents.sb3 import SelfPlayCallback  # noqa: E402
from dinocards.envs.sb3 import make_vec_env  # noqa: E402

GAME = dinocards.make("very_bad_lands")


class Watched:
    calls = 0

    def act(self, view):
        self.calls += 1
        return view.action_mask.argmax(axis=1)


ENVS = {
    "ours": lambda first: make_vec_env(GAME, 4, opponents=first),
    "normalised": lambda first: VecNormalize(make_vec_env(GAME, 4, opponents=first)),
    "dummy": lambda first: DummyVecEnv(
        [lambda: gymnasium.make("dinocards/VeryBadLands-v0", opponents=first)] * 4
    ),
}


@pytest.mark.parametrize("form", ENVS)
def test_frozen_copies_take_the_opponents_seats(form, monkeypatch):
    model = MaskablePPO("MlpPolicy", ENVS[form](Watched()), n_steps=16, n_epochs=1, seed=0)
    batch = GAME.batch(8)
    played(batch, 10)
    untrained = agents.from_sb3(model, deterministic=False).probabilities(batch.view())
    callback = SelfPlayCallback(every=128, pool_size=3)
    model.learn(5 * 64, callback=callback)
    assert [each.name for each in callback.pool] == ["self at 0", "self at 128", "self at 256"]
    oldest, _, newest = (each.probabilities(batch.view()) for each in callback.pool)
    assert (oldest != newest).any()
    assert form == "normalised" or (oldest == untrained).all()

    asked, kind = set(), type(callback.pool[0])
    act = kind.act
    monkeypatch.setattr(kind, "act", lambda self, view: asked.add(self.name) or act(self, view))
    model.learn(64, callback=callback, reset_num_timesteps=False)
    assert [each.name for each in callback.pool] == ["self at 128", "self at 256", "self at 320"]
    assert "self at 320" in asked
    assert (callback.pool[1].probabilities(batch.view()) == newest).all()


def test_a_model_that_learned_with_it_is_saved(tmp_path):
    model = MaskablePPO("MlpPolicy", make_vec_env(GAME, 4), n_steps=16, n_epochs=1)
    model.learn(128, callback=SelfPlayCallback(every=1)).save(tmp_path / "model.zip")
    assert MaskablePPO.load(tmp_path / "model.zip").num_timesteps == 128


@pytest.mark.parametrize("wrong", [{"every": 0}, {"pool_size": 1001}, {"seed": -1}])
def test_bad_arguments(wrong):
    with pytest.raises(ValueError, match=f"{next(iter(wrong))} must be"):
        SelfPlayCallback(**wrong)
