"""The server of `dinocards play --web`. tests/viewer/test_live.py plays at it in a browser."""

import json
import re
import signal
import sys
import threading
import types

import pexpect
import pytest

from dinocards import replays
from dinocards._cli.play import server
from tests.hosting import Client, hosted
from tests.recordings import command
from tests.stories import scripted

PLAIN = "very-bad-lands --dinosaurs none --seed 1 --record a.jsonl"


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COLUMNS", "1000")


@pytest.fixture
def own_agent(monkeypatch):
    """Makes a function of a view the agent `mine:agent`."""

    def install(act):
        module = types.ModuleType("mine")
        module.agent = types.SimpleNamespace(act=act)
        monkeypatch.setitem(sys.modules, "mine", module)

    return install


def first_legal(view):
    return view.action_mask.argmax(axis=1)


def recorded_games():
    return list(replays.read("a.jsonl"))


@pytest.mark.slow
@pytest.mark.parametrize("how", ["Ctrl-C", "SIGTERM", "kill"])
def test_it_prints_its_address_and_keeps_the_game_however_it_is_stopped(how):
    words = ["-m", "dinocards", "play", *PLAIN.split(), "--backend", "numpy"]
    with pexpect.spawn(
        sys.executable,
        [*words, "--web", "--no-browser"],
        encoding="utf-8",
        timeout=120,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as terminal:
        terminal.expect(r"(http://127\.0\.0\.1:\d+/[\w-]{32}/)\s")
        Client(terminal.match[1]).send("move", "keep")
        terminal.kill({"Ctrl-C": signal.SIGINT, "SIGTERM": signal.SIGTERM}.get(how, signal.SIGKILL))
        terminal.expect(pexpect.EOF)
    assert terminal.exitstatus == (0 if how == "Ctrl-C" else None)
    assert ("To go on: dinocards play" in terminal.before) == (how != "kill")
    (replay,) = recorded_games()
    assert (replay.end, replay.actions[0], len(replay.actions)) == ("open", "keep", 7)


def test_the_browser_plays_the_same_game_as_the_terminal(capsys, monkeypatch, name):
    words = f"{name} --players 3 --seat 1 --seed 5 --agents heuristic,random --max-steps 40"
    with hosted(capsys, f"{words} --record a.jsonl") as client:
        client.play_out()
    monkeypatch.setattr("builtins.input", lambda prompt: "1")
    assert command(capsys, "play", *words.split(), "--record", "b.jsonl").status == 0
    assert recorded_games() == list(replays.read("b.jsonl"))
    assert recorded_games()[0].end != "open"


def test_strangers_are_refused_and_change_nothing(capsys):
    with hosted(capsys, PLAIN) as client:
        port, path, state = client.url.port, client.url.path, client.state()
        move = json.dumps({"kind": "move", "game": 0, "step": 0, "move": "keep"})
        for target, body in ("", None), ("state", None), ("review/0", None), ("command", move):
            for start in "/", "/%C3%A9%FF/", f"{path[:-2]}/", f"{path[:-1]}x/", path.swapcase():
                assert client.request(start + target, body)[0] == 403
            for header in (
                {"Host": f"other.invalid:{port}"},
                {"Host": f"localhost:{port}"},
                {"Host": "127.0.0.1"},
                {"Origin": "http://other.invalid"},
                {"Origin": f"http://127.0.0.1:{port + 1}"},
                {"Origin": "null"},
            ):
                status, text = client.request(target, body, **header)
                assert (status, path.strip("/").encode() in text) == (403, False)
        assert client.request("state", Origin=f"http://127.0.0.1:{port}")[0] == 200
        assert client.state() == state
    assert recorded_games()[0].actions == []


def test_it_listens_on_loopback_alone_with_a_new_secret_each_time(capsys, monkeypatch):
    bound, make_server = [], server.make_server

    def spy(*arguments, **options):
        made = make_server(*arguments, **options)
        bound.append(made.socket.getsockname()[0])
        return made

    monkeypatch.setattr(server, "make_server", spy)
    paths = set()
    for _ in range(2):
        with hosted(capsys, "super-tooth --seed 0") as client:
            paths.add(client.url.path)
        assert client.address in client.result.out
    assert (bound, len(paths)) == (["127.0.0.1"] * 2, 2)


def test_a_bad_command_gets_a_message_and_the_game_is_kept(capsys):
    with hosted(capsys, PLAIN) as client:
        state = client.state()
        assert client.post(state, "move", "swap deck") == (422, b"You cannot play 'swap deck' now.")
        for kind in "review", "deal", "retry":
            assert client.post(state, kind)[0] == 422
        for body in b"", b"\xff", b"[]", b"[" * 4000, b'{"kind":"undo","game":0,"step":0}':
            assert client.request("command", body)[0] == 400
        assert client.request("command", b" " * (server.MAX_REQUEST_BYTES + 1))[0] == 413
        assert client.request("review/0")[0] == 404
        assert client.state() == state
        assert client.send("move", "keep")["step"] == 7
    assert (client.result.status, client.result.err) == (0, "")


def test_twin_and_late_requests_play_a_move_once(capsys, own_agent):
    asked, may_answer = threading.Event(), threading.Event()

    def slowly(view):
        asked.set()
        may_answer.wait()
        return first_legal(view)

    own_agent(slowly)
    with hosted(capsys, f"{PLAIN} --hints mine:agent") as client:
        try:
            # While the hint is being made, all of these get in line.
            first = client.state()
            client.post(first, "hint")
            asked.wait()
            assert [client.post(first, "move", "keep")[0] for _ in range(3)] == [202] * 3
        finally:
            may_answer.set()
        while (state := client.state())["step"] == 0:
            pass
        assert "keep" in state["moves"]
        assert client.post(first, "move", "keep")[0] == 409
        assert client.send("hint")["step"] == state["step"] == 7
    assert len(recorded_games()[0].actions) == 7


@pytest.mark.parametrize(
    ("fault", "cause"),
    [(lambda view: ["accept"], "legal: keep"), (lambda view: 1 / 0, "ZeroDivisionError")],
)
def test_a_failing_agent_can_be_asked_again_and_only_the_terminal_learns_why(
    capsys, own_agent, fault, cause
):
    answers = [fault]
    own_agent(lambda view: answers[0](view))
    with hosted(capsys, f"{PLAIN} --players 2 --agents mine:agent --hints mine:agent") as client:
        assert client.send("hint")["problem"] == "There is no hint. The terminal says why."
        state = client.send("move", "keep")
        assert state["problem"].startswith("mine:agent failed to move.")
        assert cause not in json.dumps(state)
        assert recorded_games()[0].actions == ["keep"]
        assert client.send("retry")["problem"] == state["problem"]
        answers[0] = first_legal
        state = client.send("retry")
        assert (state["problem"], state["step"]) == ("", 3)
    assert cause in client.result.err


def test_a_record_that_cannot_be_saved_stops_no_game(capsys, monkeypatch):
    def full(*arguments, **options):
        raise OSError("the disk is full")

    with hosted(capsys, PLAIN) as client, monkeypatch.context() as patch:
        patch.setattr("dinocards._cli.play.session.write", full)
        assert "could not be saved" in client.send("move", "keep")["problem"]
    assert len(recorded_games()[0].actions) == 7


def test_no_hints_means_none(capsys):
    with hosted(capsys, f"{PLAIN} --no-hints") as client:
        state = client.state()
        assert (state["hasHints"], client.post(state, "hint")[0]) == (False, 422)


@pytest.mark.parametrize("seed", ["--seed 987654321", ""])
def test_all_games_go_in_one_file_and_no_seed_goes_to_the_browser(capsys, seed):
    def session():
        words = f"very-bad-lands --players 2 --max-steps 6 {seed} --record a.jsonl --force"
        with hosted(capsys, words) as client:
            sent = [client.play_out(), client.send("deal"), client.play_out(), client.send("deal")]
            assert client.post(sent[0], "deal")[0] == 409
        assert "--from a.jsonl --game 2 --seat 0" in client.result.out
        games = recorded_games()
        assert [game.end for game in games] == ["truncated", "truncated", "open"]
        assert not [g for g in games if re.search(f"{g.seed}|{g.digest}", json.dumps(sent))]
        return {game.seed for game in games}

    assert len(session() | session()) == (3 if seed else 6)
    assert sum(map(len, replays.verify("a.jsonl"))) == 3


def twin_setups(name):
    """Seat 0 cannot tell them apart for some moves of `first_legal` by all, and seat 1 can."""
    if name == "very_bad_lands":
        offers = [["dimetrodon", "oviraptor"], ["iguanodon", "saltasaurus"]]
        return [
            {"offers": [*offers, ["plesiosaurus", other]], "deck": deck}
            for other, deck in (("spinosaurus", [1, 3, 7, 8]), ("tyrannosaurus", [1, 9, 2, 8]))
        ]
    hands = [["apatosaurus", "apatosaurus"], ["triceratops", "ankylosaurus"]]
    return [{"hands": [[], *held], "draw": ["stegosaurus"] * 9} for held in (hands, hands[::-1])]


def test_twin_games_that_differ_in_hidden_cards_send_the_same_bytes(
    capsys, monkeypatch, own_agent, name
):
    """Every state that is published counts, whether or not a browser would have caught it."""
    own_agent(first_legal)
    sent, publish = [], server.Mailbox.publish

    def spy(mailbox, state):
        publish(mailbox, state)
        sent.append(mailbox.state_after(0).encode())

    monkeypatch.setattr(server.Mailbox, "publish", spy)

    def bytes_sent(seat):
        for seed, setup in enumerate(twin_setups(name)):
            sent.clear()
            twin = scripted(name, 3, setup, [], seed, max_steps=5)
            replays.write("twin.jsonl", [twin], overwrite=True)
            words = f"--from twin.jsonl --seat {seat} --seed 0 --agents mine:agent --hints search"
            with hosted(capsys, words) as client:
                assert "search would play" in client.send("hint")["hint"]["words"]
                assert client.play_out()["step"] == 5
                assert client.send("review")["reviewed"]
                answers = [client.request(path) for path in ("", "state", "review/0")]
            assert [status for status, _ in answers] == [200] * 3
            assert len(sent) > 8
            yield (*sent, *answers)

    assert len(set(bytes_sent(0))) == 1
    assert len(set(bytes_sent(1))) == 2


def test_without_flask_it_says_what_to_install(capsys, monkeypatch, tmp_path):
    monkeypatch.setitem(sys.modules, "flask", None)
    result = command(capsys, "play", *PLAIN.split(), "--web")
    assert (result.status, list(tmp_path.iterdir())) == (2, [])
    assert 'pip install ".[web]"' in result.err
