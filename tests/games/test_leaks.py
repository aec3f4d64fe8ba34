"""Nothing that a seat is given may tell apart two games that it cannot tell apart.

Many near copies of a game are played alike. The referees, which know nothing of the library's own
bookkeeping, say which of them a seat has perceived identically: its twins.
"""

import pickle
from collections import defaultdict
from functools import cache
from typing import NamedTuple

import numpy as np
import pytest
from numpy.lib.recfunctions import repack_fields

import dinocards
from dinocards import envs
from dinocards._core.batch import engine_of, rulebook_of
from dinocards._engine.interface import Engine
from dinocards._engine.numpy import NumpyEngine
from dinocards._games.super_tooth.helpers_numpy import hand_of
from dinocards._kit import logs
from dinocards._kit.states import plain
from tests import generated
from tests.helpers import tables
from tests.referees import refereed
from tests.referees.referee import SPECTATOR
from tests.referees.super_tooth import EVENTS, PHASES
from tests.referees.very_bad_lands import DINOSAURS

COPIES = 40
WINDOW, SHORT_WINDOW = 200, 3
ALL_PHASES = {
    "very_bad_lands": {"draft", "swap", "lament", "over"},
    "super_tooth": {*PHASES, "over"},
}


def very_bad_lands_copies(game, rng):
    """Setups that differ in two cards of the shuffle, or in one seat's offers."""
    players = game.num_players
    deck = rng.permutation([*range(1, 12)] * (1 if players <= 6 else 2))
    names = list(game.options["ruleset"].get("powers", DINOSAURS))
    offers = rng.choice(names, (players, 2)).astype(object)
    offers[rng.integers(players - 1)] = "injured_edmontosaurus"
    offers[-1, 0] = str(rng.choice(["oviraptor", "injured_edmontosaurus"]))
    lives = [1 + players % 2] * players
    for _ in range(COPIES):
        own_deck, own_offers = deck.copy(), offers.copy()
        if rng.random() < 0.7:
            two = rng.choice(len(deck), 2, replace=False)
            own_deck[two] = deck[two[::-1]]
        if rng.random() < 0.4:
            own_offers[rng.integers(players), rng.integers(2)] = str(rng.choice(names))
        yield {"deck": own_deck.tolist(), "offers": own_offers.tolist(), "lives": lives}


def super_tooth_copies(game, rng):
    """Setups that differ in who holds two cards, and in the draw pile below its top."""
    players, rules = game.num_players, game.options["ruleset"]
    herd = rng.permutation([*rules["plant_eaters"]] * 8)
    held, spare = herd[: 4 * players], herd[4 * players :]
    top = rng.permutation([*spare[:8], *rules["meat_eaters"], *EVENTS, "egg"]).tolist()
    tokens = [rules["target"][str(players)] - 1] * players
    for _ in range(COPIES):
        own, two = held.copy(), rng.choice(len(held), 2, replace=False)
        own[two] = held[two[::-1]]
        yield {"hands": own.reshape(players, 4).tolist(), "draw": top, "tokens": tokens}


MIXED = {"game": "very_bad_lands", "powers": generated.mixed_powers(1)}
TRIALS = {
    "very_bad_lands": (very_bad_lands_copies, [2, 3, 4, 4, 5, 7, (4, MIXED), (6, MIXED)]),
    "super_tooth": (super_tooth_copies, [2, 3, 3, 4, 4, 4]),
}


class Twins(NamedTuple):
    batch: dinocards.Batch
    rows: list[int]
    observer: int | str


@cache
def twins(name, backend):
    """Shuffled lists by phase and by the observer's role. The two games of each differ in truth."""
    found, rng = defaultdict(list), np.random.default_rng(0)
    copies, player_counts = TRIALS[name]
    for trial, table in enumerate(player_counts):
        players, ruleset = table if isinstance(table, tuple) else (table, None)
        game = dinocards.make(name, players, ruleset=ruleset)
        seeds = rng.integers(2**53, size=COPIES)
        seeds[::2] = seeds[0]  # these stay twins through later shuffles
        setups = list(copies(game, rng))
        games = refereed(
            game, seeds, setups, 30, backend=backend, alike=True, seed=trial, history=WINDOW
        )
        for number, (batch, referees) in enumerate(games):
            for observer in [*range(players), SPECTATOR]:
                latest = {}
                for row, referee in enumerate(referees):
                    other = latest.get(referee.perceived[observer], row)
                    latest[referee.perceived[observer]] = row
                    differs = referee.claimed != referees[other].claimed
                    if differs and len(referee.actions) == number:
                        role = "actor" if observer == referee.to_play else "other"
                        role = "spectator" if observer == SPECTATOR else role
                        found[referee.phase, role].append(Twins(batch, [other, row], observer))
    return {key: [each[i] for i in rng.permutation(len(each))] for key, each in found.items()}


@cache
def _env(game, observer, mode):
    seat = None if observer == SPECTATOR else observer
    return getattr(envs, f"{game.name}_v0").env(**game.options, render_mode=mode, render_seat=seat)


def as_env(batch, observer, mode=None):
    env, replay = _env(batch.game, observer, mode), batch.replay(0)
    env.reset(seed=replay.seed, options={"setup": replay.setup})
    for action in replay.actions:
        env.step(action)
    return env


def view(batch, seat):
    view = batch.view()
    return [a.tolist() for a in (view.observation, view.action_mask, view.seat, view.first)]


def env_observation(batch, seat):
    env = as_env(batch, seat)
    arrays = env.observe(f"player_{seat}").values()
    return [array.tolist() for array in arrays], env.agent_selection, env.infos, env.rewards


def arrays(history):
    return {field: array.tobytes() for field, array in vars(history).items()}


def replayed(batch, window):
    return batch.replay(0).batch(backend=batch.backend, history=window)


def pickled(guess):
    """But for the padding between a record's fields, which NumPy leaves to chance."""
    saved = guess.__getstate__()
    packed = [repack_fields(array).tobytes() for array in saved["games"]]
    return pickle.dumps(saved | {"games": packed})


def every_history(guess):
    return [arrays(guess.history(seat)) for seat in range(guess.game.num_players)]


def resampled(guess, look=every_history):
    """All that it shows, all that a pickle of it would hold, and what comes of playing it on."""
    kept = engine_of(guess).states()
    found = [tables(guess), guess.state().tolist(), plain(kept.games), kept.stacks.tolist()]
    found += [look(guess), pickled(guess)]
    for _ in range(6):
        guess.step(guess.view().action_mask.argmax(axis=1))
    return [*found, guess.state().tolist(), look(guess)]


def resampled_by_an_agent(batch, seat):
    """Whose `history_window` is shorter than the batch's, or 0."""
    short, none = (batch.view().with_window(each).resample(2, 5) for each in (SHORT_WINDOW, 0))
    return resampled(short), resampled(none, len)


SEATS, ALL = ("actor", "other"), ("actor", "other", "spectator")
# What is given from a batch of one game; who is given it; twins for each phase and role.
CHANNELS = {
    "observation": (lambda batch, seat: batch.observe(seat).tolist(), SEATS, 30),
    "view": (view, ["actor"], 20),
    "env_observation": (env_observation, SEATS, 4),
    "table": (lambda batch, seat: batch.table(0, seat), SEATS, 30),
    "events": (lambda batch, seat: batch.events(0, seat), SEATS, 20),
    "text": (lambda batch, seat: batch.view().text(0), ["actor"], 10),
    "prompt": (lambda batch, seat: envs.text.prompts(batch.view()), ["actor"], 20),
    "messages": (lambda batch, seat: envs.text.messages(batch.view()), ["actor"], 5),
    "ansi": (lambda batch, observer: as_env(batch, observer, "ansi").render(), ALL, 4),
    "rgb_array": (lambda b, observer: as_env(b, observer, "rgb_array").render().tobytes(), ALL, 1),
    "resample": (lambda batch, seat: resampled(batch.resample(seat, 5)), SEATS, 3),
    "view_resample": (lambda batch, seat: resampled(batch.view().resample(2, 5)), ["actor"], 2),
    "history": (lambda batch, seat: arrays(batch.history(seat)), SEATS, 30),
    "view_history": (lambda batch, seat: arrays(batch.view().history), ["actor"], 20),
    "guessed_histories": (lambda batch, seat: every_history(batch.resample(seat, 5)), SEATS, 6),
    "guessed_pickle": (lambda batch, seat: pickled(batch.resample(seat, 5)), SEATS, 3),
    "agent_resample": (resampled_by_an_agent, ["actor"], 2),
    "short_resample": (
        lambda b, seat: resampled(replayed(b, SHORT_WINDOW).resample(seat, 5)),
        SEATS,
        2,
    ),
}
WRITTEN_TWICE = ["observation", "view", "resample", "view_resample", "history", "view_history"]


def leaks(name, backend, channel):
    """The phase and role of each pair of twins that the channel tells apart."""
    look, roles, most = CHANNELS[channel]
    for (phase, role), pairs in twins(name, backend).items():
        for batch, rows, observer in pairs[:most] if role in roles else []:
            if look(batch.clone(rows[:1]), observer) != look(batch.clone(rows[1:]), observer):
                yield phase, role


@pytest.mark.slow
def test_there_are_twins_in_every_phase_for_every_role(name, backend):
    wanted = {(phase, role) for phase in ALL_PHASES[name] for role in ALL} - {("over", "actor")}
    assert set(twins(name, backend)) == wanted
    rulesets = [
        pair.batch.game.options["ruleset"]
        for each in twins(name, backend).values()
        for pair in each[:20]
    ]
    assert any("powers" in ruleset for ruleset in rulesets) == (name == "very_bad_lands")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("channel", "backend"),
    [*((each, "numba") for each in CHANNELS), *((each, "numpy") for each in WRITTEN_TWICE)],
)
def test_twins_cannot_be_told_apart(name, channel, backend):
    assert list(leaks(name, backend, channel)) == []


def observe_a_neighbour(patch, book):
    true = NumpyEngine.observations
    patch.setattr(
        NumpyEngine,
        "observations",
        lambda self, rows, seats: true(self, rows, (seats + 1) % self.book.num_players),
    )


def show_the_whole_table(patch, book):
    true = book.tables
    patch.setattr(book, "tables", lambda self, states, observer: true(self, states, None))


def tell_every_event(patch, book):
    true = book.event
    patch.setattr(book, "event", lambda self, game, observer, *rest: true(self, game, None, *rest))


def keep_the_hidden_hands(patch, book):
    patch.setattr(book.observe_numpy, "resample", lambda games, *rest: games.stacked.fill(0))


def give_everyone_the_mask(patch, book):
    env = type(envs.super_tooth_v0.env())
    true = env.observe
    patch.setattr(
        env,
        "observe",
        lambda self, agent: (
            true(self, agent) | {"action_mask": true(self, self.agent_selection)["action_mask"]}
        ),
    )


def recall_a_neighbour(patch, book):
    true = logs.Logs.recall
    patch.setattr(
        logs.Logs,
        "recall",
        lambda self, rows, seats, players, window: true(
            self, rows, (seats + 1) % players, players, window
        ),
    )


def keep_the_true_logs(patch, book):
    patch.setattr(Engine, "resample_logs", lambda self, seats, window: None)


def keep_the_true_secrets(patch, book):
    patch.setattr("dinocards._engine.interface.kept_from", lambda events, seats: events[..., 0] < 0)


def keep_the_true_keys(patch, book):
    true = Engine.resample_logs

    def resample_logs(self, seats, window):
        heads = self.logs.heads.copy()
        true(self, seats, window)
        self.logs.heads[:] = heads

    patch.setattr(Engine, "resample_logs", resample_logs)


def keep_the_truth_where_no_history_shows_it(patch, book):
    """The ring has room for more events than the window."""
    true = Engine.resample_logs

    def resample_logs(self, seats, window):
        before = self.logs.rings.copy()
        true(self, seats, window)
        self.logs.rings[:, WINDOW:] = before[:, : self.logs.room - WINDOW]

    patch.setattr(Engine, "resample_logs", resample_logs)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("plant", "channel"),
    [
        (observe_a_neighbour, "observation"),
        (observe_a_neighbour, "view"),
        (give_everyone_the_mask, "env_observation"),
        (show_the_whole_table, "table"),
        (show_the_whole_table, "text"),
        (show_the_whole_table, "prompt"),
        (recall_a_neighbour, "prompt"),
        (show_the_whole_table, "ansi"),
        (show_the_whole_table, "rgb_array"),
        (tell_every_event, "events"),
        (tell_every_event, "text"),
        (keep_the_hidden_hands, "resample"),
        (keep_the_hidden_hands, "view_resample"),
        (recall_a_neighbour, "history"),
        (recall_a_neighbour, "view_history"),
        (keep_the_true_logs, "agent_resample"),
        (keep_the_true_logs, "short_resample"),
        (keep_the_true_secrets, "guessed_histories"),
        (keep_the_true_keys, "guessed_histories"),
        (keep_the_truth_where_no_history_shows_it, "guessed_pickle"),
    ],
)
def test_a_planted_leak_is_found(name, plant, channel, monkeypatch):
    twins(name, "numpy")  # found before the rulebook is tampered with
    look, roles, _ = CHANNELS[channel]
    monkeypatch.setitem(CHANNELS, channel, (look, roles, 30))
    plant(monkeypatch, type(rulebook_of(dinocards.make(name))))
    assert any(leaks(name, "numpy", channel))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "secret", "truth"),
    [
        ("very_bad_lands", "has_seen", lambda held, seats: held > 0),
        ("very_bad_lands", "known_dinosaurs", lambda games, seats: games.dinosaurs),
        ("super_tooth", "known_hand", lambda games, owners: hand_of(games.hands, None, owners)),
    ],
)
def test_a_secret_that_is_not_kept_is_found(name, secret, truth, monkeypatch):
    twins(name, "numpy")
    monkeypatch.setattr(rulebook_of(dinocards.make(name)).observe_numpy, secret, truth)
    assert any(leaks(name, "numpy", "observation"))


def mark_nothing_secret(patch, book):
    patch.setattr(book.log, "SECRET", 0)


def hash_secrets_in_public(patch, book):
    patch.setattr("dinocards._engine.numpy.public_stamp", logs.stamp)


def add_rows_by_a_hidden_card(patch, book):
    """The rows are all alike, so only their number tells."""
    true = book.log.action

    def action(game, seat, number):
        true(game, seat, number)
        held = game.hands[0]
        logs.log_event(
            game,
            book.log.event(logs.START),
            (held if isinstance(held, np.ndarray) else held[0]) % 2,
        )

    patch.setattr(book.log, "action", action)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("plant", "field"),
    [
        (mark_nothing_secret, "events"),
        (hash_secrets_in_public, "key"),
        *((add_rows_by_a_hidden_card, field) for field in ("length", "total", "unread")),
    ],
)
def test_a_leak_that_is_written_into_the_log_is_found(name, plant, field, monkeypatch):
    def look(batch, seat):
        return arrays(replayed(batch, WINDOW).history(seat))[field]

    def first_leak():
        for pairs in twins(name, "numpy").values():
            for batch, rows, seat in pairs[:30]:
                if seat != SPECTATOR:
                    pair = [batch.clone([row]) for row in rows]
                    if look(pair[0], seat) != look(pair[1], seat):
                        return pair, seat
        pytest.fail("the leak was not found")

    twins(name, "numpy")
    with monkeypatch.context() as patch:
        plant(patch, type(rulebook_of(dinocards.make(name))))
        (one, other), seat = first_leak()
    assert look(one, seat) == look(other, seat)  # so the plant alone is to blame
