"""The recipes for language models, with a tiny model and a server of our own."""

import json
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

import dinocards
from dinocards import replays

pytestmark = pytest.mark.slow


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    def run(recipe, line):
        monkeypatch.setattr(sys, "argv", ["recipe", *line.split()])
        recipe.main()
        return capsys.readouterr().out

    monkeypatch.chdir(tmp_path)
    return run


def test_a_served_model_plays_and_goes_on_after_the_server_fails(run, monkeypatch):
    import openai

    from recipes import openai_server

    asked, refused = [], {40}

    class Server(BaseHTTPRequestHandler):
        def do_POST(self):
            asked.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            self.send_response(400 if len(asked) >= min(refused) else 200)
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            self.wfile.write(b'{"choices": [{"message": {"content": "**[1]**"}}]}')

        def log_message(self, *details):
            pass

    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    with ThreadingHTTPServer(("127.0.0.1", 0), Server) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        line = "very_bad_lands --model tiny --games 12 --calls 1 --record games.jsonl --url "
        line += f"http://127.0.0.1:{server.server_port}/v1"
        try:
            with pytest.raises(openai.BadRequestError):
                run(openai_server, line)
            assert 5 <= len([*replays.read("games.jsonl")]) < 15
            refused = {10**6}
            said = run(openai_server, line)
        finally:
            server.shutdown()
    assert len([*replays.read("games.jsonl")]) == 15
    assert "tiny: 0 of " in said
    assert {each["model"] for each in asked} == {"tiny"}
    assert "Your legal moves:" in asked[0]["messages"][0]["content"]


def test_a_local_model_plays_and_its_cache_changes_no_reply(run):
    import transformers
    from tokenizers import Tokenizer, models, pre_tokenizers

    from recipes import local_model

    words = ["?", *dict.fromkeys(dinocards.make("very_bad_lands").rules_text().split()[:150])]
    splitter = Tokenizer(models.WordLevel({word: n for n, word in enumerate(words)}, "?"))
    splitter.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
    template = "{{ messages[0].content }} "
    transformers.PreTrainedTokenizerFast(
        tokenizer_object=splitter, chat_template=template
    ).save_pretrained("tiny")
    transformers.set_seed(0)
    sizes = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 1}
    sizes |= {"num_attention_heads": 2, "vocab_size": len(words), "initializer_range": 1.0}
    transformers.LlamaForCausalLM(transformers.LlamaConfig(**sizes)).save_pretrained("tiny")

    prompts = [
        " ".join(words[start:9] + words[20:end]) for start, end in ((1, 30), (1, 25), (2, 40))
    ]
    cached = local_model.LocalModel("tiny", 4, "")(prompts * 2)
    assert cached == [local_model.LocalModel("tiny", 4, "")([each])[0] for each in prompts] * 2
    assert len(set(cached)) == 3

    line = "very_bad_lands --players 2 --model tiny --games 2 --reply-tokens 2 --record games.jsonl"
    said = run(local_model, f"{line} --opening=")
    assert "were fallbacks to a random move (100.0%)" in said
    assert run(local_model, line) == said
