"""`dinocards play`."""

import io
import signal
import sys

import pexpect
import pytest

import dinocards
from dinocards import agents, replays
from dinocards._cli.play.in_terminal import moves_meant
from dinocards._core.batch import advance, engine_of
from tests.recordings import HOSTILE_NAME, command, recorded

PROMPT = r"Your move \([^)]*\) > "


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COLUMNS", "1000")


@pytest.fixture
def play(capsys, monkeypatch):
    def run(words, typed=b""):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(typed), "utf-8"))
        return command(capsys, "play", *(words.split() if isinstance(words, str) else words))

    return run


def spawn(words):
    terminal = pexpect.spawn(
        sys.executable,
        ["-m", "dinocards", "play", *words.split(), "--backend", "numpy", "--record", "a.jsonl"],
        encoding="utf-8",
        timeout=120,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    terminal.delaybeforesend = None
    return terminal


def the_record(path="a.jsonl"):
    (replay,) = replays.read(path)
    return replay


@pytest.mark.slow
def test_a_game_is_played_to_its_end_in_a_terminal(capsys, name):
    moves = 0
    with spawn(f"{name} --players 3 --seat 1 --seed 5 --agents heuristic,random") as terminal:
        while terminal.expect([PROMPT, r"You (win|lose)\."]) == 0:
            terminal.sendline("1")
            moves += 1
        verdict = terminal.match[1]
        terminal.expect("Review your moves")
        terminal.sendline("y")
        terminal.expect("with a choice, judged by expert")
        terminal.expect(r"step \d+, human")
        terminal.expect(pexpect.EOF)
    replay = the_record()
    assert (terminal.exitstatus, replay.end, replay.seed) == (0, "finished", 5)
    assert replay.players == ["heuristic", "human", "random"]
    assert (verdict == "win") == (1 in replay.winners)
    (data,) = replays.transitions("a.jsonl")
    own = data.seat == 1
    assert own.sum() == moves
    assert data.action[own].tolist() == data.action_mask[own].argmax(axis=1).tolist()


@pytest.mark.slow
@pytest.mark.parametrize("how", ["Ctrl-C", "Ctrl-D", "kill"])
def test_a_game_left_halfway_is_kept(how):
    with spawn("very-bad-lands --dinosaurs none --seed 1") as terminal:
        terminal.expect(PROMPT)
        terminal.sendline("keep")
        terminal.expect(PROMPT)
        if how == "kill":
            terminal.kill(signal.SIGKILL)
        else:
            terminal.sendcontrol(how[-1])
        terminal.expect(pexpect.EOF)
    assert terminal.exitstatus == {"Ctrl-C": 130, "Ctrl-D": 0, "kill": None}[how]
    replay = the_record()
    assert (replay.end, replay.actions[0], len(replay.actions)) == ("open", "keep", 7)
    assert replay.batch().table(0)["to_play"] == 0


def test_it_opens_with_the_goal_and_offers_the_rules(play, name):
    game = dinocards.make(name)
    opening, _, rest = " ".join(play(name, b"rules\n").out.split()).partition("Your move")
    assert game.rules_text().partition("Goal: ")[2][:60] in opening
    assert " ".join(game.rules_text().split()) in rest
    assert "Review" not in rest


def test_an_interrupt_in_the_middle_of_a_step_spoils_no_record(play, monkeypatch):
    def interrupted(batch, actions):
        advance(batch, actions)
        if batch.steps[0] > 2:
            engine_of(batch).column("lives")[0] = 0
            raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr("dinocards._cli.play.session.advance", interrupted)
        assert play("very-bad-lands --record a.jsonl", b"1\n").status == 130
    assert len(the_record().actions) == 2
    assert the_record().batch().scores.tolist() == [[3, 3, 3, 3]]


LEGAL = ["keep", "swap left", "swap river 11", "steal +2", "resolve t_rex", "hatch hot_sun"]


@pytest.mark.parametrize(
    ("line", "meant"),
    [
        ("2", ["swap left"]),
        ("2.", ["swap left"]),
        ("0", []),
        ("11", []),
        ("-2", []),
        ("", []),
        ("KEEP", ["keep"]),
        ("Swap-River  11", ["swap river 11"]),
        ("Resolve T-Rex", ["resolve t_rex"]),
        ("Hot Sun", ["hatch hot_sun"]),
        ("sw r11", ["swap river 11"]),
        ("steal 2", ["steal +2"]),
        ("swap", ["swap left", "swap river 11"]),
        ("swap river 1", []),
        ("sw r 1", []),
        ("hatch hot", []),  # itself an action, though not a legal one
    ],
)
def test_what_a_typed_line_stands_for(line, meant):
    assert moves_meant(line, LEGAL, [*LEGAL, "swap river 1", "hatch hot"]) == meant


def test_slips_are_forgiven_and_never_played_unasked(play):
    slips = b"\n99\nswap\nswap deck\n\xff\x1b[2J\nhnit\nkepe\nn\n\n" + b"9" * 5000 + b"\n"
    words = "very-bad-lands --dinosaurs none --seed 1 --record a.jsonl --force"
    result = play(words, slips + b"cards night\ncards xyz\nhelp\ntable\nhistory\nquit\n")
    assert (result.status, the_record().actions) == (0, [])
    for answer in (
        "Type a number from 1 to 3",
        "That could be swap left or swap river",
        "You cannot play swap deck now",
        "Did you mean hint?",
        "Did you mean keep?",
        "Makes it Night",
        "No card is called 'xyz'",
        "the first letters",
    ):
        assert answer in result.out
    assert (result.out.count("1. keep"), result.out.count("Round 1 is dealt")) == (2, 2)
    play(words, b"kepe\n\n")
    assert the_record().actions[0] == "keep"


def test_a_hint_is_the_agents_move(play):
    out = play("super-tooth --seed 3", b"hint\n").out
    game = dinocards.make("super_tooth")
    batch = game.batch(1)
    batch.reset(seed=[3])
    move = game.actions[agents.load("heuristic", game).act(batch.view())[0]]
    assert f"heuristic would play {move}" in out
    out = play("very-bad-lands --seed 1 --hints random", b"hint\n").out
    assert out.count("(50%)") == 2


def test_hints_can_be_turned_off(play):
    out = play("super-tooth --seed 3 --no-hints", b"help\nhint\n").out
    assert out.count("hint") == 2
    assert "No hint: hints are turned off" in out


def test_a_full_stop_in_a_name_ends_no_line(play, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    out = play(["very-bad-lands", "--seed", 1, "--name", "exp. 2"], b"1\n" * 3).out
    assert "\n    exp. 2 has " in out


TWINS = {
    "very_bad_lands": [
        {"dinosaurs": ["oviraptor", None, None], "deck": [2, 9, 3, 6, 7]},
        {"dinosaurs": ["oviraptor", None, None], "deck": [2, 10, 1, 6, 8]},
    ],
    "super_tooth": [
        {"hands": [["triceratops"], [one], [other]], "landscape": ["stegosaurus"] * 3}
        for one, other in (("apatosaurus", "ankylosaurus"), ("ankylosaurus", "apatosaurus"))
    ],
}


@pytest.mark.parametrize("adviser", ["heuristic", "search"])
def test_the_person_sees_only_their_own_seat_hints_included(play, name, adviser):
    def shown(seat):
        for seed, setup in enumerate(TWINS[name]):
            first = {"first_player" if name == "very_bad_lands" else "active": 0}
            batch = dinocards.make(name, 3).batch(1, record=True)
            batch.reset(seed=seed, setup=setup | first)
            replays.write("twin.jsonl", [batch.replay(0)], overwrite=True)
            words = f"--from twin.jsonl --seat {seat} --seed 0 --hints {adviser}"
            result = play(words, b"hint\nhistory\ntable\n")
            assert f"{adviser} would play" in result.out
            yield result.out.rpartition("The seed was")[0]

    assert len(set(shown(0))) == 1
    assert len(set(shown(1))) == 2


@pytest.fixture
def source():
    players = ["heuristic", HOSTILE_NAME, "os:abort"]
    games = recorded(dinocards.make("very_bad_lands", 3), 2, players=players).replays
    replays.write("old.jsonl", games)
    return games


def test_taking_over_a_recorded_game(play, source):
    result = play("--from old.jsonl --game 1 --at 4 --record a.jsonl", b"1\n" * 200)
    replay = the_record()
    assert (result.status, replay.end, replay.seed) == (0, "finished", source[1].seed)
    assert replay.actions[:4] == source[1].actions[:4]
    assert replay.players == ["heuristic", "human", "random"]  # nothing that a file names is loaded
    assert list(replays.read("old.jsonl")) == source


@pytest.mark.slow
def test_the_command_printed_on_quitting_goes_on_with_the_game(play):
    out = play("super-tooth --seat 2 --seed 0 --record a.jsonl", b"1\nq\n").out
    words = out.partition("To go on: dinocards play")[2]
    play(f"{words} --record b.jsonl")
    assert the_record("b.jsonl") == the_record()
    play(f"{words} --record c.jsonl", b"1\n" * 999)
    assert the_record("c.jsonl").end == "finished"


def test_names_stay_text(play):
    result = play(["very-bad-lands", "--name", HOSTILE_NAME, "--record", "a.jsonl"], b"1\n" * 200)
    assert "[2J<script>" in result.out
    assert result.out.replace("\n", "").isprintable()
    assert the_record().players[0] == HOSTILE_NAME


def test_a_game_ends_at_max_steps(play):
    result = play("super-tooth --max-steps 3 --record a.jsonl", b"1\n" * 3)
    assert "stopped after 3 decisions" in result.out
    assert the_record().end == "truncated"


def test_the_game_is_kept_when_an_agent_fails(play, tmp_path, monkeypatch):
    (tmp_path / "clumsy.py").write_text("class Agent:\n def act(self, view): return ['accept']\n")
    monkeypatch.syspath_prepend(tmp_path)
    result = play("very-bad-lands --agents clumsy:Agent --record a.jsonl", b"1\n")
    assert (result.status, len(the_record().actions)) == (2, 1)
    assert "'clumsy:Agent' chose the illegal action" in result.err


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("", "name a game"),
        ("super-tooth --seat 4", "--seat must be a whole number from 0 to 3"),
        ("super-tooth --agents random,random", "or 3, one for each"),
        ("super-tooth --hints heuristik", "did you mean 'heuristic'"),
        ("super-tooth --hints random --no-hints", "not allowed with"),
        ("super-tooth --no-browser", "needs --web"),
        ("super-tooth --web --record old.jsonl", "--force"),
        ("super-tooth --at 3", "need --from"),
        ("super-tooth --record old.jsonl", "--force"),
        ("super-tooth --record old.jsonl --force --agents nobody", "unknown agent"),
        ("super-tooth --record missing/a.jsonl", "the folder missing is missing"),
        ("super-tooth --from old.jsonl", "is very_bad_lands, not super-tooth"),
        ("--from old.jsonl --players 2", "options come from the file"),
        ("--from old.jsonl --game 2", "numbered 0 to 1"),
        ("--from old.jsonl --at {steps}", "at which the game is not over"),
        ("--from old.jsonl --record ./old.jsonl --force", "is the file being read"),
    ],
)
def test_a_refusal_comes_before_the_game_and_touches_no_file(play, source, words, message):
    result = play(words.format(steps=len(source[0].actions)))
    assert (result.status, result.out) == (2, "")
    assert message in result.err
    assert list(replays.read("old.jsonl")) == source
