"""What a page and a GIF of a replay hold. test_page.py opens pages in a browser."""

import dataclasses
import html
import json

import numpy as np
import pytest
from IPython.core.formatters import DisplayFormatter
from PIL import Image, ImageSequence

from dinocards import agents
from dinocards._core.batch import events_for
from dinocards._drawing import raster
from dinocards._kit.rulebook import SPECTATOR
from dinocards._util.checks import normal
from dinocards._viewer.data import PageData
from dinocards._viewer.gif import MAX_STEPS as GIF_STEPS
from dinocards._viewer.gif import write_gif
from dinocards._viewer.page import MAX_STEPS as PAGE_STEPS
from dinocards._viewer.page import page
from tests import stories
from tests.helpers import forfeits_expected, picture_of
from tests.stories import data_in, replay_of, scripted


def twins(name):
    """Two games, of different seeds, that seat 0 cannot tell apart and seat 1 can."""
    if name == "very_bad_lands":
        offers = [["oviraptor", "dimetrodon"], ["iguanodon", "saltasaurus"]]
        return [
            scripted(
                name,
                3,
                {"offers": [*offers, ["plesiosaurus", other]], "deck": deck},
                ["pick oviraptor", "pick iguanodon", "pick plesiosaurus", "keep", "swap left"],
                seed,
            )
            for seed, other, deck in (
                (1, "spinosaurus", [1, 3, 7, 8]),
                (2, "dilophosaurus", [1, 9, 2, 8]),
            )
        ]
    hands = [["apatosaurus", "apatosaurus"], ["triceratops", "ankylosaurus"]]
    draw = ["stegosaurus"] * 4 + ["allosaurus"]
    return [
        scripted(name, 3, {"hands": [[], *held], "draw": draw}, ["collect stegosaurus 2"], seed)
        for seed, held in ((1, hands), (2, hands[::-1]))
    ]


def test_a_seats_page_is_the_same_whatever_the_hidden_cards(name):
    one, other = twins(name)
    assert page(one, seat=0, agent="random") == page(other, seat=0, agent="random")
    assert page(one, seat=1) != page(other, seat=1)


def test_a_seats_reviewed_page_is_the_same_whatever_the_hidden_cards(name):
    one, other = (
        page(replay, seat=0, review=agents.review(replay, seat=0)) for replay in twins(name)
    )
    assert one == other
    assert any("review" in entry for entry in data_in(one)["decisions"])


def test_a_seats_page_leaves_out_the_review_of_the_others():
    replay = twins("very_bad_lands")[0]
    entries = data_in(page(replay, seat=1, review=agents.review(replay)))["decisions"]
    assert [entry["seat"] for entry in entries if "review" in entry] == [1, 1]


@pytest.mark.slow
def test_a_seats_gif_is_the_same_whatever_the_hidden_cards(name, tmp_path):
    def written(replay, viewer):
        write_gif(replay, tmp_path / "game.gif", observer=viewer)
        return (tmp_path / "game.gif").read_bytes()

    one, other = twins(name)
    assert written(one, 0) == written(other, 0)
    assert written(one, 1) != written(other, 1)


def test_a_seats_page_has_no_seed_and_no_other_seats_choices(name):
    replay, asked = replay_of(name, 3, 20), []

    class Spy:
        def act(self, view):
            asked.append(view.seat[0])
            return view.action_mask.argmax(axis=1)

    text = page(replay, seat=1, agent=Spy())
    assert str(replay.seed) in page(replay)
    assert str(replay.seed) not in text
    assert replay.digest not in text
    assert set(asked) == {1}
    data = data_in(text)
    assert [each["key"] for each in data["observers"]] == [1]
    keys = {(entry["seat"] == 1, *entry) for entry in data["decisions"] if entry}
    assert keys == {(False, "seat"), (True, "seat", "legal", "meanings", "made", "choice")}


@pytest.mark.slow
def test_each_observer_is_told_every_event_that_it_saw(name):
    replay = replay_of(name, 3, 40)
    data, batch = data_in(page(replay)), replay.batch(backend="numpy")
    for seen, observer in zip(data["observers"], (None, SPECTATOR, 0, 1, 2), strict=True):
        told = [(frame[0], data["words"][text]) for frame in seen["frames"] for _, text in frame[4]]
        assert len(told) >= len(replay.actions) > 0
        events = events_for(batch, 0, observer)
        assert told == [(event["step"], event["text"].replace(". ", ".\n")) for event in events]


def test_decisions_hold_the_legal_actions_the_move_and_the_probabilities(name):
    replay = replay_of(name, 3, 6)
    entries = data_in(page(replay, agent="random"))["decisions"]
    assert len(entries) == 7
    assert entries[-1]["made"] is None
    for step, entry in enumerate(entries):
        batch = replay.batch(at=step, backend="numpy")
        legal = np.array(batch.game.actions)[batch.view().action_mask[0]].tolist()
        assert [*map(normal, entry["legal"])] == [*map(normal, legal)]
        assert entry["probabilities"] == pytest.approx([1 / len(legal)] * len(legal), abs=1e-5)
    assert [normal(entry["legal"][entry["made"]]) for entry in entries[:-1]] == [
        *map(normal, replay.actions)
    ]


@pytest.mark.parametrize(
    ("spoil", "complaint"),
    [
        (lambda chances: chances[0], "of shape"),
        (lambda chances: chances.astype(str), "numbers"),
        (lambda chances: chances * np.nan, "add up to 1"),
        (lambda chances: chances * 2, "the sum 2"),
    ],
)
def test_bad_probabilities_are_refused_naming_the_agent(spoil, complaint):
    replay = replay_of("very_bad_lands", 2, 2)
    agent = agents.load("random", replay.batch(backend="numpy").game)
    honest = agent.probabilities
    agent.probabilities = lambda view: spoil(honest(view))
    with pytest.raises(ValueError, match=f"step 0.*agent 'mine'.*{complaint}"):
        page(replay, agent=agent, agent_name="mine")


@forfeits_expected
@pytest.mark.parametrize(("action", "status"), [("keep", "is stopped"), ("show", "forfeits")])
def test_a_stopped_game_says_why(action, status):
    game = stories.batch_of("very_bad_lands", 3, dinosaurs="none", max_steps=1).game
    batch = game.batch(1, backend="numpy", autoreset=False, illegal="forfeit", record=True)
    batch.reset(seed=0)
    batch.step([action])
    data = data_in(page(batch.replay(0)))
    assert status in data["words"][data["observers"][0]["frames"][-1][2][1]]
    assert data["decisions"][-1] is None


def test_players_of_one_name_are_told_apart():
    replay = replay_of("super_tooth", 4, 0, names=["random", "mine", "random", " "])
    assert data_in(page(replay))["names"] == ["random#0", "mine", "random#2", "#3"]


def test_data_that_follows_a_game_is_that_of_its_replay(name):
    replay = replay_of(name, 3, 24)
    so_far = [replay.batch(at, backend="numpy").replay(0) for at in (0, 1, 1, 9, None)]
    data = PageData(so_far[0], seat=1)
    *_, followed = (json.loads(json.dumps(data.up_to(each))) for each in so_far)
    assert followed | {"back": None} == data_in(page(replay, seat=1))


def cards_in(name, players=4, **options):
    return dict(data_in(page(replay_of(name, players, 0, **options)))["cards"])


def test_the_cards_texts_have_the_fine_print():
    cards = cards_in("very_bad_lands")
    for card in "3 (Glaciation)", "7 (Hurricane)", "8 (Earthquake)", "11 (Night)":
        assert "from any hand, and from the River" in cards[card]
    assert "all who tie" in cards["Ties"]
    assert "robbed, the bonus is lost" in cards["Protoceratops"]
    assert "the Spinosaurus" in cards["Stand-ins"]
    assert "second box" not in cards["Stand-ins"]
    assert "second box" in cards_in("very_bad_lands", 10)["Stand-ins"]


def test_super_tooths_figures_are_called_stand_ins_until_a_ruleset_corrects_them():
    cards = cards_in("super_tooth")
    assert cards["Triceratops"].endswith("has 10. Assumed: its count and rates of exchange.")
    assert cards["Allosaurus"].endswith("has 3. Assumed: its count and diet.")
    assert "the rates of exchange" in cards["Stand-ins"]
    ruleset = {"game": "super_tooth", "exchange": {2: 1}, "events": {"egg": 5}}
    cards = cards_in("super_tooth", ruleset=ruleset)
    assert cards["Triceratops"].endswith("Assumed: its count.")
    assert cards["Egg"].endswith("The deck has 5.")
    assert "the rates of exchange" not in cards["Stand-ins"]


def test_a_notebook_shows_a_replay_in_a_sandbox():
    replay = replay_of("very_bad_lands", 3, 3, names=stories.UNRULY_PLAYERS)
    shown = DisplayFormatter().format(replay)[0]["text/html"]
    assert shown.count("<") == 2
    assert 'sandbox="allow-scripts"' in shown
    assert html.unescape(shown.split('srcdoc="')[1].split('"')[0]) == page(replay)


@pytest.mark.slow
def test_a_gif_has_a_frame_for_each_step_and_lingers_on_the_reveal(tmp_path):
    replay = stories.venomous_reveal()
    write_gif(replay, tmp_path / "game.gif")
    with Image.open(tmp_path / "game.gif") as film:
        frames = [
            (each.info["duration"], each.convert("RGB")) for each in ImageSequence.Iterator(film)
        ]
    assert [duration for duration, _ in frames] == [1400, 1400, 1400, 4000, 5000]
    batch = replay.batch(backend="numpy")
    drawn = np.array(raster.image(picture_of(batch.game, batch.table(0))), int)[:-8]
    errors = [abs(np.array(image)[: len(drawn)] - drawn).mean() for _, image in frames]
    assert errors[-1] < 2 < min(errors[:-1])


@pytest.mark.parametrize(
    ("changes", "seat", "complaint"),
    [
        ({"digest": "0" * 16}, None, "goes another way"),
        ({"actions": ["keep"] * (max(GIF_STEPS, PAGE_STEPS) + 1)}, None, "the limit"),
        ({}, 3, "seat must be a whole number from 0 to 2"),
    ],
)
def test_what_cannot_be_shown_is_refused_and_nothing_is_lost(tmp_path, changes, seat, complaint):
    replay = dataclasses.replace(stories.venomous_reveal(), **changes)
    path = tmp_path / "game.gif"
    path.write_text("kept")
    with pytest.raises(ValueError, match=complaint):
        page(replay, seat=seat)
    with pytest.raises(ValueError, match=complaint):
        write_gif(replay, path, observer=seat)
    assert [(each.name, each.read_text()) for each in tmp_path.iterdir()] == [("game.gif", "kept")]
