"""from_function, from_sb3, and agents named as package.module:name."""

import json
import sys

import numpy as np
import pytest
from gymnasium.spaces import Box, Dict
from gymnasium.wrappers import FrameStackObservation, TransformObservation

import dinocards
from dinocards import agents
from dinocards._cli import main
from tests.helpers import assert_fair, played, python
from tests.learners import make


@pytest.fixture
def batch():
    batch = dinocards.make("super_tooth").batch(64)
    played(batch, 20)
    return batch


def test_a_function_gets_what_an_environment_gives(batch):
    def last_legal(observation, action_mask):
        assert observation.dtype == np.float32
        assert np.array_equal(observation, batch.view().observation)
        return (action_mask * np.arange(action_mask.shape[1])).argmax(axis=1)

    whole = agents.from_function(last_legal)
    single = agents.from_function(lambda seen, mask: np.flatnonzero(mask)[-1], batched=False)
    assert whole.name == "last_legal"
    assert whole.act(batch.view()).tolist() == single.act(batch.view())


@pytest.mark.parametrize("adapter", [agents.from_function, agents.from_sb3])
def test_adapters_refuse_other_things(adapter):
    with pytest.raises(ValueError, match=r"from_\w+ takes a .* not 'model.zip'"):
        adapter("model.zip")


@pytest.mark.slow
def test_importing_agents_loads_nothing_heavy():
    heavy = "{'torch', 'numba', 'matplotlib'}"
    code = f"import sys; from dinocards import agents; print({heavy} & set(sys.modules))"
    assert python("-c", code).stdout.strip() == "set()"


def sb3_model(algorithm, normalize=False):
    library = pytest.importorskip(
        "sb3_contrib" if algorithm == "MaskablePPO" else "stable_baselines3"
    )
    from stable_baselines3.common.vec_env import VecNormalize

    from dinocards.envs.sb3 import make_vec_env

    env = make_vec_env("super_tooth", n_envs=8, seed=0)
    if normalize:
        env = VecNormalize(env)
        env.reset()
    options = {"buffer_size": 10} if algorithm == "DQN" else {}
    return getattr(library, algorithm)("MlpPolicy", env, seed=0, device="cpu", **options)


@pytest.mark.parametrize("normalize", [False, True])
def test_maskable_ppo_plays_as_it_predicts(batch, normalize):
    model, view = sb3_model("MaskablePPO", normalize), batch.view()
    seen = view.observation.astype(np.float32)
    seen = model.get_env().normalize_obs(seen) if normalize else seen
    expected = model.predict(seen, action_masks=view.action_mask, deterministic=True)[0]
    agent = agents.from_sb3(model)
    assert np.array_equal(agent.act(view), expected)
    assert np.array_equal(agent.probabilities(view), np.eye(len(batch.game.actions))[expected])
    assert agent.act(batch.view(np.zeros(64, bool))).shape == (0,)


@pytest.mark.slow
@pytest.mark.parametrize("algorithm", ["PPO", "A2C", "DQN"])
def test_models_without_masks_play_legally(algorithm):
    result = agents.arena("super_tooth", [agents.from_sb3(sb3_model(algorithm)), "random"], 8)
    assert result[algorithm, "random"].games == 8


def test_sampling_follows_the_probabilities_and_the_seed(batch):
    model = sb3_model("MaskablePPO")
    model.policy.action_net.weight.data *= 50
    widest = batch.view().action_mask.sum(axis=1).argmax()
    view = batch.clone([widest] * 4000).view()
    agent = agents.from_sb3(model, deterministic=False, seed=3)
    actions, chances = agent.act(view), agent.probabilities(view)[0]
    assert chances.sum() == pytest.approx(1)
    assert_fair(np.bincount(actions, minlength=len(chances)), chances)
    assert np.array_equal(actions, agents.from_sb3(model, deterministic=False, seed=3).act(view))


def test_a_reloaded_model_takes_its_statistics_back(batch, tmp_path):
    model = sb3_model("MaskablePPO", normalize=True).learn(1)
    statistics = model.get_vec_normalize_env()
    model.save(tmp_path / "model.zip")
    statistics.save(tmp_path / "statistics.pkl")
    reloaded = type(model).load(tmp_path / "model.zip", device="cpu")
    statistics = type(statistics).load(tmp_path / "statistics.pkl", statistics.venv)

    def chances(model, **options):
        return agents.from_sb3(model, deterministic=False, **options).probabilities(batch.view())

    assert np.array_equal(chances(reloaded, vec_normalize=statistics), chances(model))
    plain = statistics.venv
    for env in None, plain, type(statistics)(plain), type(statistics)(plain, training=False):
        lost = type(model).load(tmp_path / "model.zip", env=env, device="cpu")
        with pytest.raises(ValueError, match=r"scaled as it did in training.*VecNormalize\.load"):
            chances(lost)
    with_its_own = type(model).load(tmp_path / "model.zip", env=statistics, device="cpu")
    assert np.array_equal(chances(with_its_own), chances(model))
    with pytest.raises(ValueError, match=r"VecNormalize\.load"):
        chances(reloaded, vec_normalize=tmp_path / "statistics.pkl")
    with pytest.raises(ValueError, match="other observations"):
        chances(reloaded, vec_normalize=type(statistics)(sb3_env("very_bad_lands")))


@pytest.mark.parametrize("rewards_only", [False, True])
def test_a_reloaded_model_of_plain_observations_gives_no_warning(rewards_only, tmp_path, recwarn):
    env = sb3_env("super_tooth")
    if rewards_only:
        env = pytest.importorskip("stable_baselines3.common.vec_env").VecNormalize(
            env, norm_obs=False
        )
    model = model_of(env).learn(0)
    model.save(tmp_path / "model.zip")
    agents.from_sb3(type(model).load(tmp_path / "model.zip"))
    assert not [each for each in recwarn if "scaled" in str(each.message)]


def sb3_env(name):
    return pytest.importorskip("dinocards.envs.sb3").make_vec_env(name, 2)


def model_of(env, policy="MlpPolicy"):
    return pytest.importorskip("sb3_contrib").MaskablePPO(policy, env, seed=0, device="cpu")


def dict_model(**sizes):
    space = Dict({key: Box(0, 255, (size,)) for key, size in sizes.items()})
    return model_of(TransformObservation(make("super_tooth"), dict, space), "MultiInputPolicy")


@pytest.mark.parametrize("keys", [["observation", "action_mask"], ["observation"]])
def test_a_model_of_pettingzoo_s_entries_plays_as_it_predicts(batch, keys):
    view = batch.view()
    seen = {key: getattr(view, key).astype(np.float32) for key in keys}
    model = dict_model(**{key: each.shape[1] for key, each in seen.items()})
    expected = model.predict(seen, action_masks=view.action_mask, deterministic=True)[0]
    assert np.array_equal(agents.from_sb3(model).act(view), expected)


def test_a_model_of_other_entries_is_refused_for_them(batch):
    model = dict_model(observation=batch.game.observation_size, clock=1)
    with pytest.raises(ValueError, match=r"Dict of .*'clock'"):
        agents.from_sb3(model).act(batch.view())


def test_a_model_of_stacked_frames_is_refused_for_that(batch):
    stacked = pytest.importorskip("stable_baselines3.common.vec_env").VecFrameStack
    for env in stacked(sb3_env("super_tooth"), 3), FrameStackObservation(make("super_tooth"), 3):
        with pytest.raises(ValueError, match="a stack of 3 observations"):
            agents.from_sb3(model_of(env)).act(batch.view())


def test_a_model_for_another_game_is_named():
    agent = agents.from_sb3(sb3_model("MaskablePPO"), name="mine")
    with pytest.raises(ValueError, match="agent 'mine' was trained for"):
        agents.arena("very_bad_lands", [agent, "random"], 4)


@pytest.mark.parametrize("algorithm", ["MaskablePPO", "PPO", "DQN"])
def test_a_diverged_model_is_named(batch, algorithm):
    model = sb3_model(algorithm)
    for parameter in model.policy.parameters():
        parameter.data.fill_(np.nan)
    with pytest.raises(ValueError, match=f"agent '{algorithm}' gave NaN"):
        agents.from_sb3(model).act(batch.view())


BOTS = """
from dinocards import agents

def function(observation, mask):
    return mask.argmax(axis=1)

class Plain:
    def act(self, view):
        return view.action_mask.argmax(axis=1)

class ForGame(Plain):
    def __init__(self, game):
        assert game.name == "very_bad_lands"

instance = agents.from_function(function)
factory = lambda game: ForGame(game)
number = 7
"""


@pytest.fixture
def bots(tmp_path, monkeypatch):
    (tmp_path / "lab").mkdir()
    (tmp_path / "lab" / "bots.py").write_text(BOTS)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    yield
    for module in "lab", "lab.bots":
        sys.modules.pop(module, None)


@pytest.mark.parametrize("member", ["instance", "Plain", "ForGame", "factory"])
def test_the_command_line_imports_an_agent(bots, member, capsys):
    word = f"lab.bots:{member}"
    assert main(["arena", "very-bad-lands", word, "heuristic", "--games", "40", "--json"]) == 0
    found = json.loads(capsys.readouterr().out)["matchups"][0]
    first = agents.from_function(lambda observation, mask: mask.argmax(axis=1), name=word)
    assert (
        found == agents.arena("very_bad_lands", [first, "heuristic"], 40).to_dict()["matchups"][0]
    )


@pytest.mark.parametrize(
    ("word", "message"),
    [
        ("lab.bots:function", "agents.from_function"),
        ("lab.bots:number", "has no act(view)"),
        ("lab.bots:absent", "cannot load the agent lab.bots:absent"),
        ("lab.absent:bot", "cannot load the agent lab.absent:bot"),
    ],
)
def test_the_command_line_explains_what_is_no_agent(bots, word, message, capsys):
    assert main(["arena", "very-bad-lands", word, "random"]) == 2
    assert message in capsys.readouterr().err
