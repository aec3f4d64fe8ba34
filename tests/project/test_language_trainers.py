"""The text environments and data sets with the real TextArena, OpenEnv and TRL."""

import copy
import json
import pickle
import queue
import sys
import threading
from pathlib import Path

import pytest

from dinocards.envs import text
from tests.envs.test_text import listed_in
from tests.helpers import python

pytestmark = pytest.mark.slow
RECIPES = Path(__file__).parents[2] / "recipes"
MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"


@pytest.fixture
def textarena(monkeypatch):
    import textarena

    monkeypatch.setattr("textarena.envs.registration.ENV_REGISTRY", {})
    return textarena


@pytest.mark.parametrize(
    "wrapper",
    [
        "LLMObservationWrapper",
        "GameBoardObservationWrapper",
        "GameMessagesObservationWrapper",
        "GameMessagesAndCurrentBoardObservationWrapper",
    ],
)
def test_textarena_makes_and_wraps_the_environment(textarena, wrapper, name):
    wrappers = [getattr(textarena.wrappers, wrapper), textarena.wrappers.ActionFormattingWrapper]
    textarena.register("Dinocards-v0", "dinocards.envs.text:env", wrappers, game=name)
    env, plain, done = textarena.make("Dinocards-v0", max_steps=30), text.env(name, max_steps=30), 0
    env.reset(num_players=3, seed=2)
    plain.reset(num_players=3, seed=2)
    while not done:
        (seat, shown), (_, prompt) = env.get_observation(), plain.get_observation()
        assert env.get_observation() == (env.state.current_player_id, shown)
        assert shown.count(env.game.rules_text()) == shown.count(f"You are Player {seat}.") == 1
        assert shown.endswith(prompt[prompt.index("The position now:") :])
        assert all(f"Player {other} (you)" not in shown for other in {0, 1, 2} - {seat})
        if wrapper != "GameBoardObservationWrapper":  # which drops all other messages
            assert all(line in shown for line in prompt.splitlines())
            refusal = env.step(action="fly")[1]["error"]
            plain.step("[fly]")
            assert refusal in env.get_observation()[1]
        env, move = copy.deepcopy(env), listed_in(prompt)[-1]
        assert env.get_observation()[1].startswith(shown[:100])
        done, info = env.step(action=f"Let me see. Final answer: {move}")
        assert (done, info) == plain.step(move)
    assert env.close() == plain.close()


def test_textarena_renders_a_table_without_hidden_cards(textarena, capsys, monkeypatch):
    monkeypatch.setattr("time.sleep", lambda seconds: None)
    env = textarena.wrappers.SimpleRenderWrapper(text.env("very_bad_lands", dinosaurs="none"))
    env.reset(num_players=2, seed=0)
    env.step("[keep]")
    assert capsys.readouterr().out.count("card ?") == 2
    assert env.state.current_player_id == 1


def test_a_prompt_is_a_plain_string_without_textarena_and_in_a_pickle(textarena, monkeypatch):
    env = text.env("super_tooth")
    env.reset(seed=0)
    prompt = pickle.loads(pickle.dumps(env.get_observation()[1]))
    monkeypatch.delitem(sys.modules, "textarena")
    env.reset(seed=0)
    assert env.get_observation()[1] == prompt
    assert type(env.get_observation()[1]) is type(prompt) is str


@pytest.fixture
def address(monkeypatch):
    """Of the OpenEnv recipe, which serves from a thread."""
    import uvicorn

    from recipes import openenv_server

    started = queue.Queue()

    class Server(uvicorn.Server):
        def run(self, sockets):
            started.put((self, sockets[0].getsockname()))
            super().run(sockets)

    monkeypatch.setattr(uvicorn, "Server", Server)
    line = "recipe very_bad_lands --players 3 --opponents heuristic --port 0"
    monkeypatch.setattr(sys, "argv", line.split())
    (thread := threading.Thread(target=openenv_server.main, daemon=True)).start()
    server, (host, port) = started.get(timeout=300)
    assert host == "127.0.0.1"
    yield f"http://{host}:{port}"
    server.should_exit = True
    thread.join()


def test_openenvs_client_plays_its_own_game_and_is_sent_nothing_but_the_prompts(address):
    from openenv.core import GenericEnvClient

    own, seed = text.single_env("very_bad_lands", 3, opponents="heuristic", step_reward="regret"), 5
    with GenericEnvClient(address).sync() as env, GenericEnvClient(address).sync() as other:
        with pytest.raises(RuntimeError, match="reset"):
            env.step({"reply": "[1]"})
        result, steps = env.reset(seed=seed), 0
        assert result.observation["prompt"] == own.reset(seed=seed)[0]
        while not result.done:
            other.reset()
            result, steps = env.step({"reply": "\\boxed{2}"}), steps + 1
            prompt, reward, terminated, truncated, info = own.step("[2]")
            del info["action_mask"]
            assert result.observation == info | {"prompt": prompt, "truncated": truncated} | {
                "metadata": {}
            }
            assert (result.reward, result.done, result.metadata) == (reward, terminated, None)
            assert env.state() == {"episode_id": None, "step_count": steps}
        forfeit = other.step({"reply": "I pass."})
        assert (forfeit.done, forfeit.observation["game_reward"]) == (True, -1)


def test_trl_trains_a_real_model_on_regret(tmp_path):
    from huggingface_hub import hf_hub_download
    from safetensors import safe_open

    line = "very_bad_lands --dinosaurs none --steps 3 --positions 1 --group 2 --layers 1"
    done = python(RECIPES / "trl_grpo.py", *line.split(), "--out", tmp_path / "out")
    assert done.returncode == 0, done.stderr
    steps = json.loads((tmp_path / "out/trainer_state.json").read_text())["log_history"][:-1]
    assert [step["step"] for step in steps] == [1, 2, 3]
    assert all(-2.5 <= step["reward"] <= 0 for step in steps)
    assert any(step["reward_std"] > 0 and step["grad_norm"] > 0 for step in steps)
    files = hf_hub_download(MODEL, "model.safetensors"), tmp_path / "out/model.safetensors"
    weights = "model.layers.29.mlp.up_proj.weight"
    before, after = (safe_open(file, "pt").get_tensor(weights) for file in files)
    assert 0 < (before - after).abs().max() < 1e-3


def test_tuning_lowers_regret_and_saves_the_model_that_was_measured(tmp_path):
    import torch
    import transformers

    from recipes import tune_on_cpu as recipe

    tokenizer = transformers.AutoTokenizer.from_pretrained(MODEL)
    tokenizer.save_pretrained(tmp_path / "tiny")
    transformers.set_seed(0)
    sizes = {"hidden_size": 16, "intermediate_size": 32, "num_hidden_layers": 3}
    sizes |= {"num_attention_heads": 1, "vocab_size": len(tokenizer), "initializer_range": 0.3}
    transformers.LlamaForCausalLM(transformers.LlamaConfig(**sizes)).save_pretrained(
        tmp_path / "tiny"
    )
    rows = recipe.positions(8, "train", 0, [])
    assert not any(row in rows for row in recipe.positions(8, "train", 0, rows))
    model = recipe.SplitModel(tmp_path / "tiny", 2, torch.float32, rows[0])
    states = [model.read(row) for row in rows]
    before = recipe.regrets(model, rows, states)
    recipe.tune(model, rows, epochs=30, rate=0.03)
    assert recipe.regrets(model, rows, states).mean() < before.mean() / 2

    numbers = model.numbers(states)[-1]
    model.save(tmp_path / "tuned")
    whole = transformers.AutoModelForCausalLM.from_pretrained(tmp_path / "tuned")
    assert whole.generation_config.max_new_tokens == 1
    chat = tokenizer.apply_chat_template(
        rows[-1]["prompt"], add_generation_prompt=True, tokenize=False
    )
    logits = whole(**tokenizer(f"{chat}[", return_tensors="pt"), logits_to_keep=1).logits
    assert torch.allclose(logits[0, -1].log_softmax(dim=0)[model.digits], numbers, atol=1e-3)
