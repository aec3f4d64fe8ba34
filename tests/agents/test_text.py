"""Language models as agents, and what an arena keeps of their replies."""

import json
import zlib

import numpy as np
import pytest

import dinocards
from dinocards import agents
from dinocards.envs import text
from tests.agents.test_arena_resume import Stopping
from tests.helpers import played
from tests.learners import make
from tests.recordings import command

GAME = dinocards.make("very_bad_lands", 3)


def fickle(prompts):
    """The same reply to the same prompt, and no move in half of them."""
    return [("[2]", "\x1b pass \ud800")[zlib.crc32(each.encode()) % 2] for each in prompts]


def test_all_choices_go_out_in_one_group_and_forced_moves_do_not():
    batch, sent = dinocards.make("super_tooth").batch(40, history=128), []
    mask = played(batch, 20).action_mask
    agent = agents.from_text(lambda prompts: sent.append(prompts) or ["1."] * len(prompts))
    assert np.array_equal(agents.ask(agent, batch.view()), mask.argmax(axis=1))
    assert sent == [text.prompts(batch.view(mask.sum(axis=1) > 1))]
    assert 0 < len(sent[0]) == agent.replies < 40
    agent.act(batch.view(mask.sum(axis=1) == 1))
    assert (len(sent), agent.unreadable, agent.fallbacks) == (1, 0, 0)


def test_a_bad_reply_is_asked_again_and_then_a_random_move_is_counted():
    batch, sent = GAME.batch(200), []
    mask = played(batch, 5).action_mask
    replies = [["[1]", *[None] * 199], ["[1]", *["[fly]"] * 198], ["no"] * 198]
    agent = agents.from_text(lambda prompts: sent.append(prompts) or replies.pop(0), retries=2)
    actions = agents.ask(agent, batch.view())
    assert (agent.replies, agent.unreadable, agent.fallbacks) == (597, 595, 198)
    assert sent[2][0].startswith(sent[0][2])
    assert "'fly' is not one of your legal moves" in sent[2][0]
    first = actions == mask.argmax(axis=1)
    assert first[:2].all()
    assert first.mean() == pytest.approx((1 / mask.sum(axis=1)).mean(), abs=0.1)


def test_a_chat_model_is_sent_messages_and_the_arena_keeps_them(tmp_path):
    batch, sent = GAME.batch(2, history=128), []
    played(batch, 5)
    replies = [["[1]", "[fly]"], ["\\boxed{2}"]]
    agent = agents.from_text(lambda prompts: sent.append(prompts) or replies.pop(0), chat=True)
    second = batch.view().action_mask[1].nonzero()[0][1]
    assert agents.ask(agent, batch.view())[1] == second
    assert sent[0] == text.messages(batch.view())
    ((system, again),) = sent[1]
    assert system == sent[0][1][0]
    assert again["content"].startswith(sent[0][1][1]["content"])
    assert "'fly' is not one of" in again["content"]
    assert agent.fingerprint != agents.from_text(fickle).fingerprint

    def appending(prompts):
        return [each.append({"role": "assistant"}) or "[1]" for each in prompts]

    model = agents.from_text(appending, chat=True)
    options = {"record": tmp_path / "games.jsonl", "prompts": True, "resume": True}
    results = [agents.arena(GAME, [model, "heuristic"], 3, **options) for _ in range(2)]
    assert results[0].to_dict() == results[1].to_dict()
    for line in (tmp_path / "games.replies.jsonl").read_text().splitlines():
        assert [part["role"] for part in json.loads(line)["prompt"]] == ["system", "user"]


@pytest.mark.parametrize("answer", ["[1]", ["[1]"], [1, 2], None])
def test_a_function_that_gives_no_replies_is_named(answer):
    batch = GAME.batch(2)
    played(batch, 4)
    with pytest.raises(ValueError, match="replies of agent 'mute'"):
        agents.from_text(lambda prompts: answer, name="mute").act(batch.view())


def test_it_can_be_an_opponent_and_is_told_what_happened():
    sent = []
    model = agents.from_text(lambda prompts: sent.extend(prompts) or ["1"] * len(prompts))
    make("very_bad_lands", opponents=model, seat=1).reset(seed=0)
    assert "Player 0 (you) is offered" in sent[0]


def contest(complete=fickle, **options):
    model = agents.from_text(complete, name="model")
    return model, agents.arena(GAME, [model, "heuristic"], 9, batch_size=6, **options)


def test_the_arena_reports_fallbacks_and_keeps_prompts_beside_the_replays(tmp_path):
    model, result = contest(record=tmp_path / "games.jsonl.gz", prompts=True)
    replies, unreadable, decisions, fallbacks = result.replies["model"]
    assert (replies, unreadable, fallbacks) == (model.replies, model.unreadable, model.fallbacks)
    assert 0 < fallbacks < unreadable < decisions < replies
    assert f"{fallbacks} of {decisions} decisions were fallbacks" in str(result)
    assert result.to_dict()["replies"]["model"]["fallbacks"] == fallbacks

    games = {(r.seed, *r.players): r for r in dinocards.replays.read(tmp_path / "games.jsonl.gz")}
    lines = [*map(json.loads, (tmp_path / "games.replies.jsonl").read_text().splitlines())]
    assert len(lines) == replies
    for line in lines:
        assert [line["reply"]] == fickle([line["prompt"]])
        assert f"You are Player {line['seat']}." in line["prompt"]
        assert line["action"] in (None, games[line["seed"], *line["players"]].actions[line["step"]])


@pytest.mark.parametrize("prompts", [False, True])
def test_a_resumed_arena_counts_every_reply_once(tmp_path, prompts):
    record, beside = tmp_path / "games.jsonl", tmp_path / "games.replies.jsonl"
    whole_model, whole = contest()
    with pytest.raises(KeyboardInterrupt):
        contest(Stopping(fickle, 150), record=record, prompts=prompts)
    *kept, _ = record.read_text().splitlines(keepends=True)
    record.write_text("".join(kept))  # as if killed between a game's replies and its replay
    beside.write_text(beside.read_text() + '{"seed": 1')
    model, resumed = contest(record=record, resume=True, prompts=prompts)
    assert resumed.to_dict() == whole.to_dict()
    assert 0 < model.replies < whole_model.replies == len(beside.read_text().splitlines())
    assert ('"prompt"' in beside.read_text()) == prompts

    beside.unlink()
    with pytest.raises(ValueError, match="lacks replies"):
        contest(record=record, resume=True)


MODELS = """
from dinocards import agents

silent = agents.from_text(lambda prompts: [None] * len(prompts), name="mute")

class Wrapped:
    history_window = 4

    def act(self, view):
        return silent.act(view)
"""


@pytest.mark.parametrize(
    "line",
    [
        "simulate very-bad-lands --games 2 --agents mute_models:silent",
        "arena very-bad-lands mute_models:silent --games 2",
        "arena very-bad-lands mute_models:Wrapped --games 2",
        "train very-bad-lands --opponent mute_models:silent --steps 1 --tables 2 --out run "
        "--rollout 4 --arena-games 0",
    ],
)
def test_every_command_tells_of_fallbacks_once(line, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "mute_models.py").write_text(MODELS)
    assert command(capsys, *line.split()).out.count("fallbacks to a random move (100.0%)") == 1
    done = command(capsys, *line.replace("run", "run2").split(), "--json")
    counts = [each["fallbacks"] for each in json.loads(done.out)["replies"].values()]
    assert any(counts) != ("fallbacks to a random move" in done.err)
