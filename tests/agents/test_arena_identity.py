"""A resumed arena knows its agents and its replies by content, and destroys nothing."""

import gzip
import json
import shutil
from pathlib import Path

import pytest

import dinocards
from dinocards import agents, replays
from dinocards.agents._fingerprints import fingerprint_of
from tests.recordings import command

GAME = dinocards.make("very_bad_lands", 2, dinosaurs="none", reward="zero_sum")


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def files(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def duel(agent, record="a.jsonl", games=8, **options):
    players = {"ours": agent, "theirs": "heuristic"}
    return agents.arena(GAME, players, games, one_way=True, record=record, **options)


def model(reply="[1]", **options):
    return agents.from_text(lambda prompts: [reply] * len(prompts), **{"name": "m"} | options)


class Own:
    def __init__(self, fingerprint=None):
        self.fingerprint = fingerprint

    def act(self, view):
        return view.action_mask.argmax(axis=1)


def loaded(name, **options):
    return agents.load(name, GAME, **options)


def test_agents_that_play_differently_have_different_fingerprints():
    def every_kind(seed):
        names = ["random", "heuristic", "pretrained", "champion", "nash", "search", "expert"]
        short = model()
        short.history_window = 8
        return [
            *(loaded(name, seed=seed) for name in names),
            loaded("champion", greedy=True),
            *(loaded(name, budget=9) for name in ("search", "expert")),
            loaded("search", rollout="random"),
            *(model(), model(name="other"), model(retries=2), short, Own("one"), Own("two")),
        ]

    first, again = ([*map(fingerprint_of, every_kind(seed))] for seed in (0, 1))
    assert first == again
    assert len(set(first) - {None}) == len(first)


def test_what_only_looks_like_one_of_our_agents_has_no_fingerprint():
    class Wrapper:
        def __getattr__(self, name):
            return getattr(loaded("champion"), name)

    class Subclass(type(loaded("random"))):
        act = Own.act

    patched = loaded("random")
    patched.act = Own().act
    for agent in Wrapper(), Subclass(GAME, 0), patched, loaded("search", rollout=Own()):
        assert fingerprint_of(agent) is None


@pytest.mark.parametrize(
    ("first", "second"),
    [("pretrained", "champion"), (model(), model(retries=0)), (Own("v1"), Own("v2"))],
)
def test_another_agent_of_the_same_name_is_refused_even_on_trust(first, second, tmp_path):
    duel(first)
    before = files(tmp_path)
    with pytest.raises(ValueError, match="other agents than those now called 'ours'"):
        duel(second, games=12, resume=True, trust_agents=True)
    assert files(tmp_path) == before
    assert duel(first, games=12, resume=True).matchups[0].games == 12


def test_where_it_cannot_tell_it_asks_for_trust(tmp_path, capsys):
    duel(Own())
    with pytest.raises(ValueError, match=r"now called 'ours'\. .*trust_agents=True"):
        duel(Own(), resume=True)
    assert str(duel(Own(), resume=True, trust_agents=True)) == str(duel(Own(), record=None))

    words = ["arena", "super-tooth", "heuristic", "--games", "9", "--record", "g.jsonl", "--resume"]
    assert command(capsys, *words).status == 0
    (tmp_path / "g.jsonl.agents.json").unlink()
    assert "--trust-agents" in command(capsys, *words).err
    assert command(capsys, *words, "--trust-agents", "--games", 12).status == 0
    assert command(capsys, *words, "--games", 14).status == 0


@pytest.mark.parametrize("is_of_the_first_release", [True, False])
@pytest.mark.parametrize(
    ("name", "options"),
    [("champion", {"greedy": True}), ("expert", {"budget": 8}), ("search", {"budget": 4})],
)
def test_an_arena_goes_on_with_the_champion_that_it_had(name, options, is_of_the_first_release):
    def with_champion(version):
        if name == "champion":
            return loaded(version, **options)
        return loaded(name, rollout=version, **options)

    def recorded():
        return json.loads(Path("a.jsonl.agents.json").read_text("ascii"))["agents"]["ours"]

    first, latest = with_champion("champion-v1"), with_champion("champion")
    duel(first)
    if is_of_the_first_release:
        Path("a.jsonl.agents.json").unlink()
    duel(latest, games=12, resume=True, trust_agents=is_of_the_first_release)
    assert recorded() == fingerprint_of(first) != fingerprint_of(latest)
    with pytest.raises(ValueError, match="other agents"):
        duel(with_champion("champion-v2"), games=16, resume=True)

    Path("a.jsonl").unlink()
    for games in 8, 12:
        duel(latest, games=games, resume=True)
        assert recorded() == fingerprint_of(latest)


def test_a_replaced_recording_does_not_keep_its_old_agents():
    duel("pretrained")
    duel("champion", overwrite=True)
    with pytest.raises(ValueError, match="other agents"):
        duel("pretrained", resume=True)


@pytest.mark.parametrize("options", [{}, {"resume": True}, {"overwrite": True}])
def test_the_replies_of_a_recording_with_another_ending_are_left_alone(options, tmp_path):
    duel(model(), prompts=True)
    before = files(tmp_path)
    with pytest.raises(FileExistsError, match=r"may hold the replies of a\.jsonl"):
        duel(model(), "a.jsonl.gz", seed=1, **options)
    assert files(tmp_path) == before


def test_replies_without_a_recording_are_not_taken_over(tmp_path):
    duel(model())
    (tmp_path / "a.jsonl").unlink()
    with pytest.raises(FileExistsError, match=r"a\.replies\.jsonl exists"):
        duel(model(), resume=True)


def edited(line, **changes):
    return json.dumps(json.loads(line) | changes) + "\n"


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda lines: [], "lacks replies"),
        (lambda lines: lines[1:], "lacks replies"),
        (lambda lines: lines[:-1], "lacks replies"),
        (lambda lines: lines[:1] + lines, "lacks replies"),
        (lambda lines: [edited(line, action="accept") for line in lines], "lacks replies"),
        (lambda lines: [*lines, edited(lines[0], seed=5)], "games that this arena does not have"),
        (lambda lines: [edited(lines[0], seed="5"), *lines], "line 1: it is no reply here"),
    ],
)
def test_replies_that_are_not_those_of_the_games_are_refused(damage, message, tmp_path):
    duel(model("no idea"))
    path = tmp_path / "a.replies.jsonl"
    path.write_text("".join(damage(path.read_text().splitlines(keepends=True))))
    before = files(tmp_path)
    with pytest.raises(ValueError, match=message):
        duel(model("no idea"), games=12, resume=True)
    assert files(tmp_path) == before


def test_replies_to_games_that_were_lost_are_set_aside_and_not_counted(tmp_path):
    whole, record = duel(model(), prompts=True), tmp_path / "a.jsonl"
    before = files(tmp_path)
    record.write_text("".join(record.read_text().splitlines(keepends=True)[:-3]))
    assert duel(model(), prompts=True, resume=True).replies == whole.replies
    after = files(tmp_path)
    aside = after.pop("a.replies.unrecorded.jsonl")
    assert after == before
    assert aside and before["a.replies.jsonl"].endswith(aside)  # noqa: PT018


@pytest.mark.parametrize("agent", [model(), "heuristic"], ids=["asked", "compiled"])
def test_an_arena_in_parts_has_the_files_of_an_unbroken_one(agent, tmp_path):
    duel(agent, "whole.jsonl", 20, batch_size=12)
    for games, size in (4, 2), (10, 100), (20, 12):
        duel(agent, "parts.jsonl", games, resume=True, batch_size=size)
    found = files(tmp_path)
    assert {name: found[name.replace("whole", "parts")] for name in found} == found


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text.replace("\n", "\r\n").encode("utf-16"),
        lambda text: text.rstrip().encode("utf-8-sig"),
        lambda text: gzip.compress(text.encode()),
    ],
)
def test_files_that_were_saved_again_resume(saved, tmp_path):
    duel(model())
    for path in tmp_path.glob("*.jsonl"):
        path.write_bytes(saved(path.read_text()))
    assert str(duel(model(), games=12, resume=True)) == str(duel(model(), "b.jsonl", 12))
    assert (tmp_path / "a.jsonl").read_text() == (tmp_path / "b.jsonl").read_text()


def test_a_game_that_goes_another_way_is_refused_before_anything_is_written(tmp_path):
    duel("heuristic")
    *others, last = (tmp_path / "a.jsonl").read_text().splitlines(keepends=True)
    (tmp_path / "a.jsonl").write_text("".join([*others[1:], edited(last, digest="0" * 16)]))
    before = files(tmp_path)
    with pytest.raises(ValueError, match="goes another way"):
        duel("heuristic", resume=True)
    assert files(tmp_path) == before


def test_an_arena_over_the_limit_of_history_is_refused_before_it_writes(tmp_path):
    (tmp_path / "a.jsonl").write_text("an earlier recording")
    agent = Own()
    agent.history_window = 2**16
    with pytest.raises(ValueError, match="fewer games or a shorter window"):
        duel(agent, games=4096, overwrite=True)
    assert files(tmp_path) == {"a.jsonl": b"an earlier recording"}


def test_python_replaces_nothing_unasked_and_an_input_never(tmp_path):
    result = duel("random")
    games = [*replays.read("a.jsonl")]
    for write in result.plot, lambda *path, **more: replays.write(*path, games, **more):
        (tmp_path / "old.png").write_text("earlier")
        with pytest.raises(FileExistsError, match="overwrite=True"):
            write("old.png")
        assert (tmp_path / "old.png").read_text() == "earlier"
        write("old.png", overwrite=True)
        assert (tmp_path / "old.png").stat().st_size > 1000

    weights = next(iter(dinocards.agents.__path__)) + "/_weights/very_bad_lands-v0-2.safetensors"
    shutil.copy(weights, "net")
    with pytest.raises(FileExistsError, match="the file being read"):
        duel("net", record=None, csv="net", overwrite=True)
