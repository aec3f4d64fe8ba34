"""A seat's history has all that it witnessed, in real games and in guesses."""

from collections import defaultdict

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import dinocards
from dinocards._core.batch import rulebook_of
from tests import generated
from tests.games.test_leaks import TRIALS
from tests.helpers import every_seating, forfeits_expected, played, random_actions
from tests.histories import assert_is_tail
from tests.readers import readers
from tests.referees import refereed

WHOLE = 2048  # a window that holds all of these games


def moments(game, size, steps, backend="numba", window=WHOLE):
    """One batch before each step of random games, from setups and with some forfeits."""
    rng = np.random.default_rng(0)
    options = {"autoreset": False, "illegal": "forfeit", "record": True, "history": window}
    batch = game.batch(size, backend=backend, **options)
    mask = batch.reset(seed=0, setup=generated.random_setups(game, size)).action_mask
    yield batch
    while (steps := steps - 1) >= 0 and mask.any():
        wild = rng.random(size) < 0.01
        mask = batch.step(
            np.where(wild, mask.argmin(axis=1), random_actions(mask, rng))
        ).action_mask
        yield batch


def assert_observations_are_rebuilt(batch, seat):
    found = readers(batch, seat)
    rebuilt, observations = [reader.observation() for reader in found], batch.observe(seat)
    for name, field in batch.game.fields.items():
        assert [each[name] for each in rebuilt] == field.of(observations).tolist(), name
    return found


def assert_within_bounds(batch, seat):
    history = batch.history(seat)
    for name, field in batch.game.event_fields.items():
        assert (
            0 <= field.of(history.events).min() <= field.of(history.events).max() <= field.bound
        ), name
    filled = np.arange(history.events.shape[1]) < history.length[:, None]
    assert np.array_equal(history.events[..., 0] > 0, filled)
    assert not history.events[~filled].any()


def read_along(game, size, steps, backend="numba", window=WHOLE, every=1):
    """Returns the kinds of event that came up."""
    for number, batch in enumerate(moments(game, size, steps, backend, window)):
        if number % every == 0:
            assert_observations_are_rebuilt(batch, number // every % game.num_players)
    kinds = set()
    for seat in {0, game.num_players - 1}:
        assert_within_bounds(batch, seat)
        history, found = batch.history(seat), assert_observations_are_rebuilt(batch, seat)
        assert history.unread.tolist() == [reader.unread for reader in found]
        for row, reader in enumerate(found):
            told = batch.events(row, seat)
            assert reader.told == [{k: v for k, v in each.items() if k != "text"} for each in told]
        kinds |= {game.event_kinds[kind] for kind in np.unique(history.events[..., 0])}
    return kinds


@forfeits_expected
@every_seating
def test_a_history_gives_the_whole_observation_and_all_events(name, players):
    assert "over" in read_along(dinocards.make(name, players), size=12, steps=50, every=3)


@pytest.mark.slow
@forfeits_expected
def test_the_readers_meet_every_kind_of_event(name, backend):
    game = dinocards.make(name, max_steps=20)
    kinds = read_along(game, 32, 20, backend, window=256)
    if name == "super_tooth":
        small = generated.super_tooth(2, [3, 1], {"egg": 1, "t_rex": 1, "volcano": 1, "hot_sun": 2})
        kinds |= read_along(small, 8, 20, backend)
    assert kinds == set(game.event_kinds)


@pytest.mark.slow
@forfeits_expected
@pytest.mark.parametrize("extreme", generated.EXTREMES)
def test_histories_are_complete_at_the_limits(extreme):
    steps = 1 if extreme == "no decision for many turns" else 24
    read_along(generated.EXTREMES[extreme](), 4, steps, window=2**14, every=4)


@pytest.mark.slow
@forfeits_expected
@settings(max_examples=20)
@given(data=st.data())
def test_histories_are_complete_under_generated_rulesets(name, data):
    read_along(data.draw(generated.games(name)), 4, 24, window=2**14, every=3)


@forfeits_expected
@pytest.mark.parametrize(
    ("name", "note"),
    [
        *(("very_bad_lands", note) for note in ("heatwave", "swap_hands", "flood")),
        *(("super_tooth", note) for note in ("t_rex", "snatch", "tokens")),
    ],
)
def test_the_readers_notice_a_missing_event(name, note, monkeypatch):
    game = dinocards.make(name)
    monkeypatch.setattr(rulebook_of(game).log, note, lambda *noted: None)
    with pytest.raises((AssertionError, ValueError)):  # Numba would cache the gap
        read_along(game, 32, 30, "numpy")


# Keys


@pytest.mark.slow
def test_keys_are_equal_exactly_when_the_seat_has_perceived_the_same(name):
    """Over all moments of near copies of a game, and of games from all sorts of setups."""
    rng, (copies, tables) = np.random.default_rng(1), TRIALS[name]
    alike = 0
    for table in dict(zip(map(str, tables), tables, strict=True)).values():
        players, ruleset = table if isinstance(table, tuple) else (table, None)
        game = dinocards.make(name, players, ruleset=ruleset)
        setups = [*copies(game, rng), *generated.random_setups(game, 8)]
        seeds = rng.integers(3, size=len(setups))
        seen = defaultdict(list)
        for batch, referees in refereed(
            game, seeds, setups, 20, backend="numba", alike=True, history=1
        ):
            for seat in range(players):
                for key, referee in zip(batch.history(seat).key.tolist(), referees, strict=True):
                    seen[key, (seat, referee.perceived[seat])].append(referee.claimed)
        keys, perceived = map(set, zip(*seen, strict=True))
        assert len(keys) == len(perceived) == len(seen)
        alike += sum(any(each != truths[0] for each in truths) for truths in seen.values())
    assert alike > 200


@pytest.mark.parametrize(
    ("name", "setup", "changes"),
    [
        (
            "very_bad_lands",
            {"dinosaurs": [None, "oviraptor"], "deck": [2, 2, 9], "lives": [1, 2]},
            [{"lives": [2, 1]}, {"first_player": 1}, {"dinosaurs": ["oviraptor", None]}],
        ),
        (
            "super_tooth",
            {"draw": ["stegosaurus"] * 4, "hands": [[], ["triceratops"]]},
            [
                {"tokens": [0, 1]},
                {"active": 1},
                {"hot_sun": True},
                {"hands": [[], ["apatosaurus"]]},
                {"hands": [["triceratops"], []]},
                *({pile: ["stegosaurus"]} for pile in ("landscape", "discard", "banished")),
            ],
        ),
    ],
)
def test_all_that_a_setup_shows_is_in_the_key(name, setup, changes):
    ruleset = {"game": name, "boxes": 2} if name == "very_bad_lands" else None
    setups = [setup | change for change in [{}, {}, *changes]]
    batch = dinocards.make(name, 2, ruleset=ruleset).batch(len(setups), history=1)
    batch.reset(seed=0, setup=setups)
    for seat in (0, 1):
        first, *rest = batch.history(seat).key.tolist()
        assert (first, len(set(rest))) == (rest[0], len(rest))


@pytest.mark.slow
@forfeits_expected
@pytest.mark.parametrize(("backend", "windows"), [("numba", [1, 2, 5, 16, 23]), ("numpy", [5])])
def test_a_short_window_is_the_tail_of_a_long_one_also_in_a_guess(name, backend, windows):
    game = dinocards.make(name, 3)
    whole = moments(game, 24, 24, window=256)
    runs = [moments(game, 24, 24, backend, window) for window in windows]
    for number, batches in enumerate(zip(whole, *runs, strict=True)):
        if number % 2 == 0:
            guesses = [batch.resample(number % 3, seed=number) for batch in batches]
            for long, *others in (batches, guesses):
                for seat in range(3):
                    for short in others:
                        own = short.history(seat)
                        if others[0] is guesses[1] and seat != number % 3:
                            # Another seat's key is the real one only if the window has its secrets.
                            is_cut = own.total > own.length
                            own.key[is_cut] = long.history(seat).key[is_cut]
                        assert_is_tail(own, long.history(seat))


# Guesses


def secrets_that_are_past(game, events):
    """(games, window): the secret events before the last deal."""
    kinds = np.array(game.event_kinds)[events[..., 0]]
    deals = np.isin(kinds, ["deal", "t_rex"])
    past = deals[:, ::-1].cumsum(axis=1)[:, ::-1] > 0
    picks = (kinds == "action") & (deals.cumsum(axis=1) == 0) & (game.name == "very_bad_lands")
    return past & (picks | np.isin(kinds, ["offers", "hand", "swap_deck", "swap_hands"]))


def assert_guess_is_whole(batch, seat, seed):
    """Returns the guess, and how many events of other seats are changed and how many blank."""
    game, guess = batch.game, batch.resample(seat, seed)
    assert_is_tail(guess.history(seat), batch.history(seat))
    changed = blanked = 0
    for other in set(range(game.num_players)) - {seat}:
        assert_observations_are_rebuilt(guess, other)
        true, guessed = batch.history(other), guess.history(other)
        assert np.array_equal(true.unread, guessed.unread)
        assert np.array_equal(true.events[..., :3], guessed.events[..., :3])
        shared = (true.events[..., 1:3] == 1 + (seat - other) % game.num_players).any(axis=2)
        blank = secrets_that_are_past(game, true.events) & ~shared
        assert not guessed.events[blank, 3:].any()
        differs = (true.events != guessed.events).any(axis=2)
        assert not differs[shared].any()
        changed, blanked = changed + differs[~blank].sum(), blanked + differs[blank].sum()
    return guess, changed, blanked


def guess_along(game, size, steps, backend="numba", window=512, every=2):
    rng, changed, blanked = np.random.default_rng(0), 0, 0
    for number, batch in enumerate(moments(game, size, steps, backend, window)):
        if number % every == 0:
            seat = number // every % game.num_players
            guess, *counts = assert_guess_is_whole(batch, seat, number)
            changed, blanked = changed + counts[0], blanked + counts[1]
            # A search plays on, and may guess again for whoever acts next.
            guess.step(random_actions(guess.view().action_mask, rng))
            assert_observations_are_rebuilt(guess.resample((seat + 1) % game.num_players, 0), seat)
    return changed, blanked


@pytest.mark.slow
@forfeits_expected
def test_in_a_guess_each_history_fits_its_seats_cards_and_older_secrets_are_blank(name, backend):
    ruleset = {"game": name, "powers": generated.mixed_powers(2)}
    if name == "super_tooth":
        ruleset = {"game": name, "events": {"t_rex": 4, "quetzalcoatlus": 6, "egg": 2}}
    changed, blanked = guess_along(dinocards.make(name, ruleset=ruleset), 12, 26, backend)
    assert min(changed, blanked) > 50


@pytest.mark.slow
@forfeits_expected
@settings(max_examples=10)
@given(data=st.data())
def test_guesses_fit_under_generated_rulesets(name, data):
    guess_along(data.draw(generated.games(name)), 3, 15, window=2**13, every=5)


@forfeits_expected
def test_other_seats_keys_in_guesses_are_equal_exactly_when_their_histories_are(name):
    alike = 0
    for number, batch in enumerate(moments(dinocards.make(name, 3), 6, 20, window=256)):
        history = batch.clone(np.arange(6).repeat(12)).resample(0, number).history(1)
        pairs = set(zip(history.key.tolist(), map(bytes, history.events), strict=True))
        assert len(pairs) == len({key for key, _ in pairs}) == len({rows for _, rows in pairs})
        alike += 6 < len(pairs) < 72
    assert alike > 5


@pytest.mark.parametrize(
    ("name", "options", "steps"),
    [
        ("very_bad_lands", {"dinosaurs": "none"}, 3),
        ("very_bad_lands", {}, 3),
        ("super_tooth", {}, 40),
    ],
)
def test_a_guess_that_has_all_that_a_seat_witnessed_gives_it_its_real_key(
    name, options, steps, backend
):
    game, right = dinocards.make(name, 3, **options), 0
    batch, rng = game.batch(40, backend=backend, history=256), np.random.default_rng(0)
    step = batch.reset(seed=0)
    for number in range(steps):
        copies = batch.clone(np.arange(40).repeat(30))
        for other in 1, 2:
            true, guessed = copies.history(other), copies.resample(0, number).history(other)
            same = (true.events == guessed.events).all(axis=(1, 2))
            assert np.array_equal(true.key == guessed.key, same)
            has_secrets = np.isin(
                np.array(game.event_kinds)[true.events[..., 0]], ["hand", "offers"]
            )
            right += np.count_nonzero(same & has_secrets.any(axis=1))
        step = batch.step(random_actions(step.action_mask, rng))
    assert right > 50


def test_where_nothing_is_secret_a_guess_has_the_real_keys_in_any_window():
    ruleset = {"game": "super_tooth", "events": {"t_rex": 0}}
    batch = dinocards.make("super_tooth", 2, ruleset=ruleset).batch(20, history=1)
    played(batch, 15)
    assert np.array_equal(batch.resample(0, 0).history(1).key, batch.history(1).key)
