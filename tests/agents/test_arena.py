"""The arena: who plays what, what is counted, and what is written."""

import csv
import json
import re
import tracemalloc

import numpy as np
import pytest

import dinocards
from dinocards import agents
from dinocards._cli import main
from dinocards.agents._arena.rows import as_text

FIRST = agents.from_function(lambda observation, mask: mask.argmax(axis=1), name="first")
LANDS = "very_bad_lands"


def of(rows, agent, against):
    chosen = (rows["agent"] == agent) & (rows["against"] == against)
    return {key: column[chosen] for key, column in rows.items()}


@pytest.mark.parametrize("players", [2, 3, 4])
def test_every_deal_is_played_in_every_seat_and_counted(name, players):
    game = dinocards.make(name, players)
    result = agents.arena(game, ["heuristic", "random"], 59, seed=3, rows=True, batch_size=48)
    assert result.deals == 60 // players
    deals = game.batch(result.deals)
    deals.reset(seed=3)
    for matchup in result.matchups:
        rows = of(result.rows, matchup.agent, matchup.against)
        expected = {(seed, seat) for seed in deals.seeds for seat in range(players)}
        assert set(zip(rows["seed"], rows["seat"], strict=True)) == expected
        assert len(rows["won"]) == matchup.games == 60
        assert matchup.win_rate.value == pytest.approx(rows["won"].mean())
        assert matchup.loss_rate.value == pytest.approx(1 - rows["won"].mean())
        alone = of(result.rows, matchup.against, matchup.against)
        assert np.array_equal(alone["seed"], deals.seeds)
        par = alone["winners"].mean() / players
        assert matchup.par_win_rate.value == pytest.approx(par)
        assert matchup.edge.value == pytest.approx(rows["won"].mean() - par)


def test_equal_agents_get_par_which_is_not_a_quarter():
    result = agents.arena(LANDS, ["heuristic", "heuristic"], 4000)
    matchup = result["heuristic", "heuristic (2)"]
    assert matchup.edge.value == pytest.approx(0)
    assert matchup.verdict == "not clear"
    assert 0.26 < matchup.par_loss_rate.low < matchup.par_loss_rate.high < 0.32


@pytest.mark.slow
def test_a_seed_fixes_the_result(name):
    def run(pair, **options):
        return agents.arena(name, pair, 40, **options).to_dict()

    assert run(["random", "heuristic"]) == run(["random", "heuristic"], backend="numpy")
    assert run([FIRST, "heuristic"]) == run([FIRST, "heuristic"], batch_size=16)
    assert run([FIRST], by="seat")["matchups"] != run([FIRST], by="seat", seed=1)["matchups"]


def test_truncated_games_are_neither_won_nor_lost():
    game = dinocards.make(LANDS, max_steps=24)
    result = agents.arena(game, ["heuristic", "random"], 200, rows=True)
    matchup, rows = result.matchups[0], of(result.rows, "heuristic", "random")
    assert 0 < matchup.truncated == rows["truncated"].sum() < 200
    ended = matchup.win_rate.value + matchup.loss_rate.value
    assert ended == pytest.approx(1 - matchup.truncated / 200)
    assert "truncated" in str(result)


@pytest.mark.parametrize("players", [["heuristic", "random"], ["random"]])
def test_truncated_games_for_par_are_counted_and_shown(players):
    game = dinocards.make(LANDS, max_steps=24)
    result = agents.arena(game, players, 200, one_way=True, rows=True, by="seat")
    matchup, cut = result.matchups[0], of(result.rows, "random", "random")["truncated"].sum()
    assert 0 < cut == matchup.par_truncated == result.to_dict()["matchups"][0]["par_truncated"]
    assert {group.par_truncated for group in matchup.groups.values()} == {cut}
    # An agent alone plays no other games for par than its own.
    shown = re.search(rf"par truncated.*\n.* 200 +{matchup.truncated} +{cut} ", str(result))
    assert bool(shown) == (len(players) == 2)
    assert "truncated" not in str(agents.arena(LANDS, players, 8))


def test_an_agent_with_state_can_rely_on_index_and_first():
    class Counting:
        def __init__(self):
            self.seats, self.games = {}, 0

        def act(self, view):
            for slot, seat, first in zip(view.index, view.seat, view.first, strict=True):
                if first:
                    self.seats[slot], self.games = seat, self.games + 1
                assert self.seats[slot] == seat
            return view.action_mask.argmax(axis=1)

    agent = Counting()
    agents.arena(LANDS, [agent, "random"], 100, one_way=True, batch_size=32)
    assert agent.games == 100


@pytest.mark.slow
def test_three_agents_get_a_cross_table_and_ratings(name):
    result = agents.arena(name, {"a": "random", "best": "heuristic", "b": "random"}, 400)
    assert len(result.matchups) == 6
    assert next(iter(result.ratings)) == "best"
    best, a, b = (result.ratings[key] for key in ("best", "a", "b"))
    assert best.low > max(a.high, b.high)
    assert max(a.low, b.low) < min(a.high, b.high)
    assert best.value + a.value + b.value == pytest.approx(0, abs=1e-6)
    assert "against itself, par" in str(result)
    assert result["a", "best"].verdict == "below par"
    with pytest.raises(KeyError, match="there are"):
        result["a", "c"]


@pytest.mark.parametrize("by", ["seat", "dinosaur"])
def test_groups_agree_with_the_rows(by):
    result = agents.arena(LANDS, ["heuristic", "random"], 600, by=by, rows=True)
    groups, rows = result.matchups[0].groups, of(result.rows, "heuristic", "random")
    assert len(groups) == {"seat": 4, "dinosaur": 12}[by]
    for label, group in groups.items():
        won = rows["won"][rows[by].astype(str) == label]
        assert (group.games, group.win_rate.value) == (len(won), pytest.approx(won.mean()))


def test_dinosaurs_are_dealt_and_assumed_powers_flagged(tmp_path):
    path = tmp_path / "games.jsonl"
    result = agents.arena(LANDS, ["heuristic"], 200, by="dinosaur", rows=True, record=path)
    assert result.game.options["dinosaurs"] == "deal"
    flagged = {label for label, group in result.matchups[0].groups.items() if group.assumed}
    assert flagged == {"iguanodon", "spinosaurus", "tyrannosaurus"}
    assert "spinosaurus*" in str(result)
    replays = list(dinocards.replays.read(path))
    for row, replay in zip(range(8), replays[:8], strict=True):
        dinosaurs = replay.batch().table(0)["dinosaurs"]
        assert dinosaurs[result.rows["seat"][row]] == result.rows["dinosaur"][row]


def test_csv_and_replays_tell_of_the_same_games(name, tmp_path):
    table, record = tmp_path / "rows.csv", tmp_path / "games.jsonl.gz"
    agents.arena(name, ["heuristic", "random"], 12, csv=table, record=record, batch_size=8)
    rows = list(csv.DictReader(table.read_text().splitlines()))
    assert len(rows) == 2 * (12 + 3)
    for row, replay in zip(rows, dinocards.replays.read(record), strict=True):
        seat = int(row["seat"])
        players = [row["agent" if each == seat else "against"] for each in range(4)]
        assert (f"'{replay.seed}", replay.players) == (row["seed"], players)
        assert int(row["won"]) == (seat in replay.winners)
        assert int(row["decisions"]) == len(replay.actions)
        assert int(row["score"]) == replay.batch().scores[0, seat]


@pytest.mark.parametrize("text", ["=1+1", "+a", "-a", "@a", " =a", "007", "1e5", "TRUE", "mar-1"])
def test_names_that_a_spreadsheet_would_convert_are_marked_as_text(text):
    assert as_text(text) == f"'{text}"


def test_names_stay_text_everywhere(tmp_path):
    names = ["=SUM(A1)", 'a,"b";\n\x1b[2J', r"$\frac$ <b>é"]
    result = agents.arena(LANDS, dict.fromkeys(names, "random"), 4, csv=tmp_path / "rows.csv")
    with (tmp_path / "rows.csv").open(encoding="utf-8-sig", newline="") as file:
        written = {row["agent"] for row in csv.DictReader(file)}
    assert written == {"'=SUM(A1)", r'a,"b";\n\x1b[2J', names[2]}
    assert "\x1b" not in str(result)
    pytest.importorskip("matplotlib")
    figure = result.plot(tmp_path / "plot.svg")
    assert names[2] in [tick.get_text() for tick in figure.axes[1].get_yticklabels()]
    assert "<b>" not in (tmp_path / "plot.svg").read_text()


@pytest.mark.parametrize(
    "answer",
    [
        pytest.param(lambda seen, mask: mask.argmin(axis=1), id="illegal"),
        pytest.param(lambda seen, mask: np.full(len(mask), 10**6), id="no such action"),
        pytest.param(lambda seen, mask: mask.argmax(axis=1)[:, None], id="wrong shape"),
        pytest.param(lambda seen, mask: mask.argmax(axis=1)[1:], id="too few"),
        pytest.param(lambda seen, mask: np.full(len(mask), np.nan), id="NaN"),
        pytest.param(lambda seen, mask: None, id="nothing"),
    ],
)
def test_a_faulty_agent_is_named_and_leaves_the_old_csv(answer, tmp_path):
    path = tmp_path / "rows.csv"
    path.write_text("old")
    pair = {"random": "random", "mine": agents.from_function(answer)}
    with pytest.raises(ValueError, match="agent 'mine'"):
        agents.arena(LANDS, pair, 8, csv=path, overwrite=True)
    assert [each.read_text() for each in tmp_path.iterdir()] == ["old"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"agents": []}, "1 to 20 entries"),
        ({"agents": ["random"] * 21}, "1 to 20 entries"),
        ({"agents": "random"}, "must be a list"),
        ({"agents": [len]}, "from_function"),
        ({"games": 0}, "games must be a whole number"),
        ({"seed": -1}, "seed must be"),
        ({"by": "seats"}, "did you mean 'seat'"),
        ({"by": "dinosaur", "game": "super_tooth"}, "accepted: seat$"),
        ({"by": "dinosaur", "game": dinocards.make(LANDS, dinosaurs="none")}, "leave out"),
        ({"backend": "cuda"}, "unknown backend"),
        ({"csv": True}, "as a path"),
    ],
)
def test_bad_arguments_are_refused_before_any_file_is_made(options, message, tmp_path):
    defaults = {"game": LANDS, "agents": ["random"], "record": tmp_path / "games.jsonl"}
    with pytest.raises(ValueError, match=message):
        agents.arena(**defaults | options)
    assert not list(tmp_path.iterdir())


def test_one_deal_gives_valid_json_and_no_verdict():
    result = agents.arena(LANDS, ["heuristic", "random", FIRST], 1, by="dinosaur")
    assert json.loads(json.dumps(result.to_dict(), allow_nan=False))["deals"] == 1
    assert {matchup.verdict for matchup in result.matchups} == {"not clear"}


def peak_bytes(game, games, **options):
    """The most that Python and NumPy held at once, beyond what they held before."""
    heuristic = agents.load("heuristic", game)
    tracemalloc.start()
    try:
        agents.arena(game, [heuristic, heuristic], games, one_way=True, **options)
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


@pytest.mark.slow
def test_memory_grows_only_with_rows():
    game = dinocards.make(LANDS)
    agents.arena(game, ["heuristic"], 4)
    _, small, large, with_rows = (
        peak_bytes(game, games, rows=rows, batch_size=2048)
        for games, rows in ((4, False), (4096, False), (40_960, False), (40_960, True))
    )
    assert large < 1.1 * small
    assert with_rows > 1.5 * small


@pytest.mark.slow
def test_the_command_gives_the_result_of_the_function(tmp_path, monkeypatch, capsys):
    pytest.importorskip("matplotlib")
    monkeypatch.chdir(tmp_path)
    words = ["arena", "super-tooth", "heuristic", "random", "random", "--players", "3"]
    words += ["--games", "30", "--seed", "5", "--by", "seat", "--one-way"]
    game, three = dinocards.make("super_tooth", 3), ["heuristic", "random", "random"]
    expected = agents.arena(game, three, 30, 5, by="seat", one_way=True)
    assert main([*words, "--json"]) == 0
    assert json.loads(capsys.readouterr().out) == expected.to_dict()
    assert main([*words, "--csv", "a.csv", "--record", "a.jsonl", "--plot", "a.png"]) == 0
    assert capsys.readouterr().out == f"{expected}\n"
    assert (tmp_path / "a.png").read_bytes().startswith(b"\x89PNG")
    assert len(list(dinocards.replays.read("a.jsonl"))) == 2 * (30 + 10)


@pytest.mark.parametrize("flag", ["--csv", "--record", "--plot"])
def test_the_command_replaces_a_file_only_when_forced(flag, tmp_path, capsys):
    pytest.importorskip("matplotlib")
    path = tmp_path / "kept.png"
    path.write_text("old")
    words = ["arena", LANDS, "random", "--games", "4", flag, str(path)]
    assert main(words) == 2
    assert "--force" in capsys.readouterr().err
    assert path.read_text() == "old"
    assert main([*words, "--force"]) == 0
    assert path.stat().st_size > 100


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--csv", "a", "--record", "./a"], "two outputs"),
        (["--csv", "a", "--plot", "missing/a.png"], "the folder missing is missing"),
        (["--csv", "a", "--plot", "a.txt"], "png, svg, pdf"),
        (["--csv", "."], "is a folder"),
    ],
)
def test_the_command_checks_outputs_before_it_plays(words, message, tmp_path, monkeypatch, capsys):
    pytest.importorskip("matplotlib")
    monkeypatch.chdir(tmp_path)
    assert main(["arena", LANDS, "random", "--games", "1e12", *words]) == 2
    assert message in capsys.readouterr().err
    assert not list(tmp_path.iterdir())


def test_a_dinosaurs_name_stays_text_in_a_spreadsheet_and_a_plot(tmp_path):
    names = ["=1+1", "$5_$10_r\u00e9x"]
    ruleset = {"game": "very_bad_lands", "powers": dict.fromkeys(names, {}), "roster": names * 6}  # noqa: RUF024
    game, file = dinocards.make("very_bad_lands", 2, ruleset=ruleset), tmp_path / "rows.csv"
    agents.arena(game, ["random"], 20, by="dinosaur", csv=file)
    assert file.read_bytes().startswith(b"\xef\xbb\xbf")  # or Excel would not read UTF-8
    rows = csv.DictReader(file.read_text("utf-8-sig").splitlines())
    assert {row["dinosaur"] for row in rows} == {f"'{name}" for name in names}

    game = dinocards.make("very_bad_lands", 2, ruleset=ruleset, dinosaurs=names)
    figure = agents.arena(game, ["random"], 4).plot(tmp_path / "plot.png")
    assert names[1] in figure.get_suptitle()
