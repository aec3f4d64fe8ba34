"""Histories with `history_scope="round"`."""

import copy
import pickle

import numpy as np
import pytest

import dinocards
from dinocards import toolkit
from dinocards._core.batch import engine_of
from dinocards._games.very_bad_lands.cards import FLOOD
from tests import generated
from tests.helpers import assert_same_step, forfeits_expected, played, random_actions, tables
from tests.histories import assert_is_tail, assert_same_histories


def lands(players=3, **options):
    return dinocards.make("very_bad_lands", players, **options)


def setup_at_deal(table):
    """From a table at the first decision of a round. Floods came to the River first."""
    first, cards = table["first_player"], table["cards"]
    river = sorted(table["river"], key=lambda value: value != FLOOD)
    deck = cards[first:] + cards[:first] + river + table["deck"]
    return {key: table[key] for key in ("dinosaurs", "lives", "first_player")} | {"deck": deck}


def round_of(table):
    return None if table["phase"] == "draft" else table["round"]


def beside_fresh_games(batch, steps, seed=0):
    """Plays at random. Yields games that were set up at each deal, with an ordinary history."""
    game, size, rng = batch.game, len(batch), np.random.default_rng(seed)
    fresh = game.batch(size, backend="numpy", autoreset=False, history=game.longest_round)
    fresh.reset(seed=batch.seeds)
    rounds = [
        (each, round_of(table)) for each, table in zip(batch.seeds, tables(batch), strict=True)
    ]
    for _ in range(steps):
        yield fresh
        actions = random_actions(batch.view().action_mask, rng)
        batch.step(actions)
        fresh.step(actions)
        now = tables(batch)
        before, rounds = rounds, list(zip(batch.seeds, map(round_of, now), strict=True))
        moved_on = [old != new for old, new in zip(before, rounds, strict=True)]
        setups = [setup_at_deal(table) if round_of(table) is not None else None for table in now]
        fresh.reset(batch.seeds, setups, where=moved_on)


GAMES = {
    "two, no powers": lands(2, dinosaurs="none"),
    "three, the draft": lands(3),
    "some seats without a Dinosaur": lands(
        4, dinosaurs=[None, "baby_parasaurolophus", "dilophosaurus", None]
    ),
    "swaps taken back, thefts and burials": lands(
        5, dinosaurs=["injured_edmontosaurus"] * 2 + ["dimetrodon", "protoceratops", "oviraptor"]
    ),
    "lives are gained": lands(5, dinosaurs=["baby_parasaurolophus"] * 5),
    "two boxes, the draft": lands(7),
    "two boxes, ten": lands(10, dinosaurs="deal"),
}


@pytest.mark.parametrize("game", GAMES.values(), ids=GAMES)
def test_it_is_the_history_of_a_game_set_up_at_the_deal(game, backend):
    options = {"history": game.longest_round, "history_scope": "round"}
    batch = game.batch(16, backend=backend, autoreset=False, **options)
    batch.reset(seed=3)
    rounds_seen = 0
    for fresh in beside_fresh_games(batch, 1000):
        assert_same_histories(batch, fresh)
        assert_is_tail(batch.view().with_window(5, "round").history, fresh.view().history)
        rounds_seen = max(rounds_seen, batch.table(0)["round"])
        if not batch.running.any():
            break
    assert rounds_seen > 0
    assert not batch.running.any()


def scoped(game, size, steps, backend="numpy", **options):
    options = {"history": game.longest_round, "history_scope": "round"} | options
    batch = game.batch(size, backend=backend, **options)
    played(batch, steps)
    return batch


def test_it_begins_anew_when_a_slot_does(backend):
    batch = scoped(lands(2, ruleset={"game": "very_bad_lands", "lives": 1}), 16, 0, backend)
    first_seeds = batch.seeds
    for fresh in beside_fresh_games(batch, 12):
        assert_same_histories(batch, fresh)
    assert (batch.seeds != first_seeds).all()


def test_many_rows_are_read_as_a_few_are(backend):
    batch, rows = scoped(lands(), 50, 14, backend, threads=2), np.arange(5000) % 50
    assert_same_histories(batch, batch.clone(rows), rows)
    assert_same_histories(batch, batch.clone([]), rows[:0])


@forfeits_expected
def test_it_ends_with_a_truncation_or_a_forfeit(backend):
    game = lands(2, dinosaurs="none", max_steps=3)
    batch = scoped(game, 2, 2, backend, autoreset=False, illegal="forfeit")
    batch.step(["keep", "accept"])
    history = batch.history(0)
    kinds = [
        [game.event_kinds[kind] for kind in events[:length, 0]]
        for events, length in zip(history.events, history.length, strict=True)
    ]
    assert [each[:3] for each in kinds] == [["start", "start", "deal"]] * 2
    assert [each[-1] for each in kinds] == ["truncated", "forfeit"]


def played_again(guesses, row):
    """A real game with the cards, or the offers, that the seats' histories name in that guess."""
    game, table = guesses.game, guesses.table(row)
    setup = {key: table[key] for key in ("lives", "first_player")}
    histories = [guesses.history(seat) for seat in range(game.num_players)]
    cards, actions = {"hand": [], "deck": []}, []
    for place in range(histories[0].length[row]):
        seat = max(histories[0].events[row, place, 1] - 1, 0)
        kind, _, _, action, card, second, *_ = histories[seat].events[row, place].tolist()
        match game.event_kinds[kind]:
            case "hand":
                cards["hand"].append(card)
            case "deal" | "flood":
                cards["deck"].append(card)
            case "swap_deck" if game.actions[actions[-1]] == "swap deck":
                cards["deck"].append(second)
            case "action":
                actions.append(action - 1)
    if table["phase"] == "draft":
        setup["offers"] = table["offers"]
    else:
        deck = np.roll(cards["hand"], -table["first_player"]).tolist() + cards["deck"]
        setup |= {"dinosaurs": table["dinosaurs"], "deck": deck}
    real = game.batch(1, backend="numpy", autoreset=False, history=game.longest_round)
    real.reset(0, setup)
    for action in actions:
        real.step([action])
    assert real.table(0)["cards"] == table["cards"]
    return real


@pytest.mark.parametrize(
    ("game", "steps"),
    [
        (lands(4), 2),
        (lands(4), 11),
        (lands(4, dinosaurs=["injured_edmontosaurus", "oviraptor"] * 2), 9),
        (lands(3, dinosaurs=["injured_edmontosaurus"] * 3), 10),
    ],
)
def test_in_a_resample_each_seat_has_the_history_of_its_guessed_cards(game, steps, backend):
    batch = scoped(game, 12, steps, backend, history=1, history_scope="game")
    view = batch.view().with_window(game.longest_round, "round")
    guesses = view.resample(1, seed=0)
    assert_same_step(view.history, guesses.view().history)
    assert not np.array_equal(guesses.state(), batch.state())
    for row in range(len(guesses)):
        assert_same_histories(guesses, played_again(guesses, row), [row])


def test_a_resample_of_the_whole_game_does_not_depend_on_room_for_a_round(monkeypatch):
    def guesses():
        return scoped(lands(4), 20, 6, history=4, history_scope="game").resample(1, seed=0)

    roomy = guesses()
    monkeypatch.setattr("dinocards._core.batch.MAX_EVENTS", 100)
    assert engine_of(guesses()).logs.room < engine_of(roomy).logs.room
    assert_same_histories(roomy, guesses())


def test_no_round_is_longer_than_the_game_says():
    """One box leaves nine players a deck of one, so a buried Heatwave comes back."""
    game = generated.EXTREMES["one-card deck"]()
    batch, rng = scoped(game, 500, 0, history=1, autoreset=False), np.random.default_rng(0)
    while batch.running.any():
        batch.step(random_actions(batch.view().action_mask, rng))
    assert 0.6 * game.longest_round < batch.history(0).total.max() <= game.longest_round


@pytest.mark.parametrize(
    "copied", [dinocards.Batch.clone, copy.deepcopy, lambda each: pickle.loads(pickle.dumps(each))]
)
def test_a_copy_keeps_the_scope(copied):
    batch = scoped(lands(), 8, 10)
    assert copied(batch).view().scope == "round"
    assert_same_histories(batch, copied(batch))
    assert_same_step(batch.view().history, pickle.loads(pickle.dumps(batch.view())).history)


class Watcher:
    def __init__(self, window, scope=None):
        self.history_window, self.history_scope = window, scope

    def act(self, view):
        self.history = view.history
        return view.random_actions(0)


@pytest.mark.parametrize("kept", ["game", "round"])
def test_each_agent_is_shown_its_own_scope(kept):
    batch = scoped(lands(), 8, 10, history=9, history_scope=kept)
    for agent, window, scope in [
        (Watcher(4), 4, "game"),
        (Watcher(40, "round"), 40, "round"),
        (Watcher(None, "round"), 9, "round"),
        (Watcher(None, "game"), 9, "game"),
        (Watcher(None), 9, kept),
    ]:
        batch.ask(agent)
        alike = scoped(lands(), 8, 10, history=window, history_scope=scope)
        assert_same_step(agent.history, alike.view().history)
    assert [toolkit.scope_of(each) for each in (object(), Watcher(1, "round"))] == ["game", "round"]


def test_games_too_many_for_whole_rounds_play_on_and_refuse_the_scope(monkeypatch, backend):
    for module in "batch", "arguments":
        monkeypatch.setattr(f"dinocards._core.{module}.MAX_EVENTS", 100)
    with pytest.raises(ValueError, match="fewer games"):
        lands().batch(20, history=2, history_scope="round")
    options = {"backend": backend, "history": 2, "history_scope": "game"}
    few = scoped(lands(), 2, 10, **options)
    for many in scoped(lands(), 20, 10, **options), few.clone([0, 1] * 10):
        assert engine_of(many).logs.room == 2
        many.reset(where=np.arange(20) == 5)
        with pytest.raises(ValueError, match="have not kept them"):
            many.ask(Watcher(2, "round"))
    assert_same_histories(few, many.clone([0, 1]))


def test_super_tooth_refuses_it():
    game = dinocards.make("super_tooth")
    batch = game.batch(2, backend="numpy", history=4)
    batch.reset(seed=0)
    assert game.longest_round == 0
    for refused in (
        lambda: game.batch(2, history=4, history_scope="round"),
        lambda: batch.view().with_window(4, "round"),
        lambda: batch.play_out(Watcher(4, "round")),
        lambda: toolkit.ask(Watcher(4, "round"), batch.view()),
    ):
        with pytest.raises(ValueError, match='"round", but super_tooth has no rounds'):
            refused()


@pytest.mark.parametrize("scope", ["rounds", "", 1, ["round"]])
def test_an_unknown_scope_is_refused(scope):
    with pytest.raises(ValueError, match="history_scope"):
        lands().batch(1, history=4, history_scope=scope)
    with pytest.raises(ValueError, match="history_scope of agent 'Watcher'"):
        scoped(lands(), 1, 0).ask(Watcher(4, scope))
