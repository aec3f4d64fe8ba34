"""A game of one file, with every default of the Rulebook, works throughout the library."""

import inspect
import pickle
import re
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from pettingzoo.test import api_test

import dinocards
from dinocards import _games, agents, replays
from dinocards._kit.fields import Part, laid_out
from dinocards._kit.rulebook import SPECTATOR, Rulebook
from dinocards._viewer.page import page
from dinocards.envs import text
from dinocards.envs._aec import CardGameEnv
from dinocards.envs._gymnasium import LearnerEnv
from tests import toy_game
from tests.helpers import (
    BACKENDS,
    assert_same_games,
    assert_same_step,
    played,
    random_actions,
    tables,
)
from tests.toy_game import Dare


@pytest.fixture(autouse=True)
def registered(monkeypatch):
    for registry in "RULEBOOKS", "NAMES", "OWN_OPTIONS":
        monkeypatch.setattr(_games, registry, getattr(_games, registry).copy())
    _games.register(Dare)


def one_game(actions, backend="numpy", seed=None, **options):
    game = dinocards.make("dare", 3, **options)
    batch = game.batch(1, backend=backend, autoreset=False, record=True, history=64)
    batch.reset(seed=[seed_of_unlike_cards() if seed is None else seed])
    for action in actions:
        batch.step([action])
    return batch


def first_cards(seed=None):
    return one_game([], seed=seed).table(0)["state"]["cards"][:3]


@cache
def seed_of_unlike_cards():
    return next(seed for seed in range(100) if len(set(first_cards(seed))) == 3)


def test_registering_lists_the_game_and_its_option():
    _games.register(Dare)  # which may be repeated
    assert _games.find("Dare") is _games.find("dare-v0") is Dare
    assert _games.NAMES == ["very_bad_lands", "super_tooth", "dare"]
    assert _games.OWN_OPTIONS["best"] == "Dare: which card is best: high (the default) or low"
    assert _games.OWN_OPTIONS["dinosaurs"].startswith("Very Bad Lands: T-Rex: draft")


def test_an_option_that_two_games_share_has_the_help_of_both():
    _games.register(type("Again", (Dare,), {"name": "again", "title": "Again"}))
    assert re.fullmatch("Dare: which .*; Again: which .*", _games.OWN_OPTIONS["best"])


@pytest.mark.parametrize(
    ("base", "members", "message"),
    [
        (Rulebook, {"name": "bare"}, "lacks title, .*, score_field, begin, .*, resample"),
        (Dare, {"version": 1, "player_counts": range(2, 12)}, "at most 10 players"),
        (Dare, {}, "dare-v0 is registered already"),
        (Dare, {"version": 1, "own_options": {"reward": ""}}, "every game has reward"),
    ],
)
def test_a_rulebook_that_cannot_work_is_refused(base, members, message):
    before = _games.RULEBOOKS.copy()
    with pytest.raises((TypeError, ValueError), match=message):
        _games.register(type("Wrong", (base,), {"__module__": __name__, **members}))
    assert before == _games.RULEBOOKS


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"actions": ("hide",) * 1025}, "has 1,025 and 14"),
        ({"observation_size": 8193}, "has 2 and 8,193"),
        ({"fields": laid_out([Part("other", (), 1, "")])}, "must not depend on its options"),
    ],
)
def test_what_the_kernels_could_not_hold_is_refused(changes, message):
    book = Dare(4, {"game": "dare"})
    vars(book).update(changes)
    with pytest.raises(ValueError, match=message):
        book.packed_params(toy_game.RuleParams)


def test_the_best_card_that_dares_scores(backend):
    cards = first_cards()
    hider, loser, best = np.argsort(cards)
    batch = one_game(["hide" if seat == hider else "dare" for seat in range(3)], backend)
    assert batch.scores[0, [hider, loser, best]].tolist() == [1, 0, 3]


def test_the_game_alone_declares_its_own_option(backend, tmp_path):
    batch = one_game(["dare"] * 3, backend, best="low")
    assert batch.scores[0].tolist() == [3 * (card == min(first_cards())) for card in first_cards()]
    replays.write(tmp_path / "low.jsonl", [batch.replay(0)])
    (replay,) = replays.read(tmp_path / "low.jsonl")
    assert replay.batch(backend=backend).game == batch.game != dinocards.make("dare", 3)
    for env in CardGameEnv("dare", best="low"), LearnerEnv("dare", best="low"):
        assert env.game.options["best"] == "low"
    assert text.env("dare", best="low").game.rules_text().endswith("Here best is low.")
    with pytest.raises(ValueError, match="value of best"):
        dinocards.make("dare", best="middle")


@pytest.mark.parametrize("players", Dare.player_counts)
def test_both_backends_play_alike(players):
    game, rng = dinocards.make("dare", players, max_steps=11), np.random.default_rng(0)
    batches = [game.batch(20, backend=each, history=32) for each in BACKENDS]
    steps, ended = [batch.reset(seed=0) for batch in batches], 0
    for number in range(30):
        assert_same_step(*steps)
        ended += np.count_nonzero(steps[0].terminated | steps[0].truncated)
        actions = random_actions(steps[0].action_mask, rng)
        steps = [batch.step(actions) for batch in batches]
        for pair in batches, [batch.resample(1, number) for batch in batches]:
            assert_same_games(*pair)
            one, other = (vars(batch.history(number % players)) for batch in pair)
            assert all(np.array_equal(one[field], other[field]) for field in one)
    assert ended >= 40


def test_fields_and_the_state_are_read_by_name(backend):
    batch, cards = one_game(["dare"], backend), first_cards()
    seen = {
        name: field.of(batch.observe(2)[0]).tolist() for name, field in batch.game.fields.items()
    }
    assert seen == {
        "card": cards[2],
        "round": 0,
        "to_play": [0, 0, 1],
        "dared": [0, 1, 0],
        "points": [0, 0, 0],
    }
    assert batch.table(0, 2)["observation"] == seen
    assert batch.game.state_fields["cards"].of(batch.state()).tolist() == [[*cards, 0]]
    assert_same_games(pickle.loads(pickle.dumps(batch)), batch)


def test_events_and_histories_hold_what_a_seat_saw(backend):
    batch, cards = one_game(["dare", "hide", "hide"], backend), first_cards()
    events = batch.events(0, 1)[:7]
    assert [event["text"] for event in events] == [
        "player_0 is dealt something unseen.",
        f"player_1 is dealt {cards[1]}.",
        "player_2 is dealt something unseen.",
        "player_0 plays dare.",
        "player_1 plays hide.",
        "player_2 plays hide.",
        f"player_0 shows {cards[0]}.",
    ]
    assert [event["card"] for event in events[:3]] == [None, cards[1], None]
    assert (events[3]["seat"], events[3]["action"]) == (0, "dare")
    game, rows = batch.game, batch.history(1).events[0, 1:8]
    assert [game.event_kinds[kind] for kind in rows[:, 0]] == [event["kind"] for event in events]
    assert game.event_fields["card"].of(rows).tolist() == [0, cards[1], 0, 0, 0, 0, cards[0]]


def test_no_default_shows_a_hidden_card(backend):
    batch = dinocards.make("dare", 3).batch(30, backend=backend, history=64)
    played(batch, 4)
    guess = batch.resample(1, 0)
    assert tables(guess) != tables(batch)
    for observer in 1, SPECTATOR:
        assert tables(guess, observer) == tables(batch, observer)
    assert text.prompts(guess.view()) == text.prompts(batch.view())
    assert np.array_equal(guess.history(1).key, batch.history(1).key)


def test_it_has_no_setups_and_an_empty_ruleset():
    game = dinocards.make("dare", ruleset={"game": "dare"})
    assert game == dinocards.make("dare")
    with pytest.raises(ValueError, match="dare takes no setup"):
        game.batch(1, backend="numpy").reset(setup={"cards": [1]})
    with pytest.raises(ValueError, match="rounds"):
        dinocards.make("dare", ruleset={"game": "dare", "rounds": 4})


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_the_aec_and_gymnasium_environments_pass_their_checks(backend):
    api_test(CardGameEnv("dare", backend=backend, history=16), num_cycles=30)
    env = LearnerEnv("dare", backend=backend, opponents="random", render_mode="rgb_array")
    check_env(env)
    env.reset(seed=0)
    assert [env.step(toy_game.HIDE)[2] for _ in range(3)] == [False, False, True]
    assert len(np.unique(env.render())) > 10


def test_the_text_environment_tells_the_rules_and_reads_moves():
    env = text.env("dare", 2)
    env.reset(seed=0)
    prompt = env.get_observation()[1]
    for part in "Goal: Have the most points", "secret card", "(you) is dealt", "2. [dare]":
        assert part in prompt
    assert [env.step(f"I [{move}].")[0] for move in ["dare", "hide"] * 3] == [False] * 5 + [True]
    assert env.close()[0] == {0: 1, 1: -1}


def test_the_arena_records_replays_that_play_again(backend, tmp_path):
    class ByCard:
        def act(self, view):
            return (view.game.fields["card"].of(view.observation) > 4).astype(np.int64)

    players, path = {"by card": ByCard(), "random": "random"}, tmp_path / "games.jsonl"
    game = dinocards.make("dare", 3)
    result = agents.arena(
        game, players, 300, one_way=True, record=path, backend=backend, progress=False
    )
    assert result["by card", "random"].edge.low > 0
    games = list(replays.read(path))
    assert sum(map(len, replays.transitions(path, backend=backend, state=True))) == 9 * len(games)
    assert games[0].batch(backend=backend).events(0)[-1]["winners"] == list(games[0].winners)
    assert "Your card" in page(games[0])


def test_the_guide_quotes_the_file_as_it_is(capsys):
    guide = (Path(__file__).parents[2] / "docs/adding_a_game.md").read_text(encoding="utf-8")
    source, excerpts = inspect.getsource(toy_game), re.findall(r"```python\n(.*?)```", guide, re.S)
    usage, *quoted = excerpts
    assert len(quoted) >= 4
    assert [excerpt for excerpt in quoted if excerpt not in source] == []
    exec(usage, found := {})
    assert found["game"].name == "dare"
    assert f"```text\n{capsys.readouterr().out}```" in guide
