"""The members of a Batch and of a Step, on both backends."""

import copy
import dataclasses
import json
import pickle

import numpy as np
import pytest

import dinocards
from dinocards._kit import chance
from tests import generated
from tests.helpers import (
    assert_same_games,
    assert_same_step,
    forfeits_expected,
    played,
    random_actions,
)

# When all keep, seat 1 loses its last life.
LAST_ROUND = {"deck": [9, 2, 10, 6], "lives": [3, 1, 3]}


@pytest.fixture
def batch_of(name, backend):
    def make(size, max_steps=None, reward="win_loss", **options):
        game = dinocards.make(name, max_steps=max_steps, reward=reward)
        return game.batch(size, backend=backend, **options)

    return make


def first_legal(step):
    return step.action_mask.argmax(axis=1)


def nothing_reported(step, rows=slice(None)):
    return not any(
        a[rows].any() for a in (step.reward, step.terminated, step.truncated, step.winners)
    )


def ending(backend, reward="win_loss", max_steps=None, **options):
    """Two games of three seats, of which the second ends with the returned step."""
    game = dinocards.make("very_bad_lands", 3, dinosaurs="none", reward=reward, max_steps=max_steps)
    batch = game.batch(2, backend=backend, record=True, **options)
    batch.reset(seed=[5, 6], setup=[None, LAST_ROUND])
    return batch, [batch.step(["keep", "keep"]) for _ in range(3)][-1]


def test_auto_takes_numba(name):
    assert dinocards.make(name).batch(1).backend == "numba"


def test_a_step_is_frozen_with_the_documented_shapes_and_types(batch_of):
    batch = batch_of(5)
    game, step = batch.game, played(batch, 1)
    assert len(batch) == 5
    assert {key: (array.shape, array.dtype) for key, array in vars(step).items()} == {
        "observation": ((5, game.observation_size), np.uint8),
        "action_mask": ((5, len(game.actions)), np.bool_),
        "seat": ((5,), np.int64),
        "reward": ((5, 4), np.float32),
        "terminated": ((5,), np.bool_),
        "truncated": ((5,), np.bool_),
        "winners": ((5, 4), np.bool_),
    }
    with pytest.raises(dataclasses.FrozenInstanceError):
        step.seat = None


def test_every_array_is_fresh(batch_of):
    batch, twin = batch_of(5, max_steps=3), batch_of(5, max_steps=3)
    step, expected = batch.reset(seed=0), twin.reset(seed=0)
    for _ in range(5):
        actions, kept = first_legal(step), copy.deepcopy(step)
        for array in (batch.scores, batch.seeds, batch.state(), batch.observe(0)):
            array[...] = 1
        following = batch.step(actions)
        assert_same_step(step, kept)
        expected, step = twin.step(actions), copy.deepcopy(following)
        assert_same_step(step, expected)
        for array in vars(following).values():
            array[...] = 0


@pytest.mark.parametrize(
    "form",
    [
        lambda game, actions: actions.tolist(),
        lambda game, actions: actions.astype(np.uint8),
        lambda game, actions: actions.astype(">i4"),
        lambda game, actions: actions.repeat(2)[::2],
        lambda game, actions: np.broadcast_to(actions, actions.shape),
        lambda game, actions: np.array(game.actions)[actions],
        lambda game, actions: (game.actions[actions[0]], *actions[1:]),
    ],
    ids=["list", "bytes", "big-endian", "strided", "read-only", "names", "mixed"],
)
def test_actions_come_as_indices_or_names(batch_of, form):
    batch = batch_of(4)
    actions = first_legal(played(batch, 5))
    assert_same_step(batch.clone().step(form(batch.game, actions)), batch.step(actions))


@pytest.mark.parametrize(
    ("reward", "paid"), [("win_loss", [1, -1, 1]), ("zero_sum", [2 / 3, -4 / 3, 2 / 3])]
)
def test_the_end_pays_by_absolute_seat(backend, reward, paid):
    _, step = ending(backend, reward)
    assert step.reward[1] == pytest.approx(paid)
    assert step.winners[1].tolist() == [True, False, True]
    assert (step.terminated[1], step.truncated[1]) == (True, False)
    assert nothing_reported(step, 0)


@pytest.mark.parametrize(("reward", "paid"), [("win_loss", -1), ("zero_sum", 0)])
def test_everyone_can_lose(backend, reward, paid):
    game = dinocards.make("very_bad_lands", 2, dinosaurs="none", reward=reward)
    batch = game.batch(1, backend=backend)
    batch.reset(setup={"deck": [2, 9, 7], "lives": [1, 1]})
    step = [batch.step(["keep"]) for _ in range(2)][-1]
    assert (step.terminated[0], step.winners.any(), step.reward.tolist()) == (1, 0, [[paid] * 2])


def test_truncation_comes_after_max_steps_and_pays_nothing(batch_of):
    batch = batch_of(6, max_steps=3)
    assert nothing_reported(played(batch, 2))
    step = played(batch, 3)
    assert step.truncated.all()
    assert not any(array.any() for array in (step.terminated, step.reward, step.winners))


def test_a_game_that_finishes_on_its_last_allowed_step_is_not_truncated(backend):
    _, step = ending(backend, max_steps=3)
    assert (step.terminated.tolist(), step.truncated.tolist()) == ([False, True], [True, False])


def test_autoreset_shows_the_next_game_which_has_no_setup(backend):
    batch, step = ending(backend)
    fresh = batch.game.batch(2, backend=backend)
    fresh.reset(seed=[5, 6])
    expected = fresh.reset()
    for field in ("observation", "action_mask", "seat"):
        assert np.array_equal(getattr(step, field)[1], getattr(expected, field)[1])
    assert batch.seeds.tolist() == [5, fresh.seeds[1]]
    assert (batch.replay(1).setup, batch.replay(1).actions) == (None, [])


def test_without_autoreset_a_game_stands_still(backend):
    batch, step = ending(backend, autoreset=False)
    table = batch.table(1)
    assert not step.action_mask[1].any()
    for ignored in ("keep", "take back", None):
        assert nothing_reported(batch.step(["keep", ignored]), 1)
    assert (batch.table(1), len(batch.replay(1).actions), len(batch.final())) == (table, 3, 0)
    batch.reset(where=[False, True])
    assert batch.table(1)["phase"] == "swap"


def test_final_holds_the_ended_games_as_they_stood(backend):
    batch, _ = ending(backend)
    final, standing = batch.final(), ending(backend, autoreset=False)[0]
    assert_same_games(final, standing.clone([1]))
    assert final.scores.tolist() == [[3, 0, 3]]
    assert (final.replay(0), final.events(0)) == (standing.replay(1), standing.events(1))
    final.step(["keep"])
    assert final.table(0)["phase"] == "over"
    assert_same_games(pickle.loads(pickle.dumps(batch)).final(), final)


def test_final_is_in_index_order_and_may_be_empty(batch_of):
    batch = batch_of(9, max_steps=1)
    step, where = batch.reset(seed=range(10, 19)), np.arange(9) % 3 > 0
    empty = batch.final()
    assert (len(empty), len(empty.state()), len(empty.observe(0)), len(empty.seeds)) == (0,) * 4
    assert len(empty.view().action_mask) == len(empty.resample(0, 0)) == 0
    batch.step(first_legal(step), where)
    assert batch.final().seeds.tolist() == [11, 12, 14, 15, 17, 18]


def test_where_touches_only_some_games(batch_of):
    batch = batch_of(6, max_steps=4, record=True)
    step, where = played(batch, 3), np.array([True, False] * 3)
    before, everywhere = batch.clone(), batch.clone()
    everywhere.step(first_legal(step))
    illegal = step.action_mask.argmin(axis=1)
    stepped = batch.step(np.where(where, first_legal(step), illegal), where=where)
    assert np.array_equal(stepped.truncated, where)
    assert_same_games(batch.clone(where), everywhere.clone(where))
    assert nothing_reported(batch.reset(seed=range(6), where=where))
    assert batch.seeds[where].tolist() == [0, 2, 4]
    assert_same_games(batch.clone(~where), before.clone(~where))
    assert batch.replay(1) == before.replay(1)


def test_setups_come_one_for_all_or_one_each(batch_of):
    batch = batch_of(12)
    setups = generated.random_setups(batch.game, 12)
    batch.reset(seed=range(12), setup=setups)
    for row, setup in enumerate(setups):
        other = batch_of(12)
        other.reset(seed=range(12), setup=setup)
        assert other.table(row) == batch.table(row)
    other.reset(seed=range(12))
    assert not np.array_equal(other.state(), batch.state())


def test_integer_seeds_share_no_games_and_stay_below_two_to_the_53(batch_of):
    batch, seeds = batch_of(500), []
    for seed in (0, None, None, 1, None, 2**53 - 1):
        batch.reset(seed=seed)
        seeds += batch.seeds.tolist()
    assert len(set(seeds)) == len(seeds)
    assert 0 <= min(seeds) < max(seeds) < 2**53


def test_a_slot_gets_the_same_seed_in_a_batch_of_any_size(batch_of):
    small, large = batch_of(3), batch_of(50)
    assert_same_step(large.reset(seed=7), small.reset(seed=np.int32(7)), slice(3))


def test_no_seed_takes_entropy_the_first_time(batch_of):
    one, other = batch_of(2), batch_of(2)
    one.reset(), other.reset()
    assert not set(one.seeds) & set(other.seeds)


def test_the_step_between_seeds_has_full_period():
    """By the Hull-Dobell theorem, given that the step is linear."""
    seeds = np.array([0, 1, 2**53 - 1, 123_456_789_012], np.uint64)
    following = chance.next_seed(seeds).tolist()
    increment, multiplier = following[0], following[1] - following[0]
    assert following == [(multiplier * seed + increment) % 2**53 for seed in seeds.tolist()]
    assert (increment % 2, multiplier % 4) == (1, 1)


@forfeits_expected
def test_a_reused_batch_equals_a_fresh_one(batch_of):
    used = batch_of(8, illegal="forfeit", record=True)
    step = played(used, 20, seed=1, setup=generated.random_setups(used.game, 8))
    used.step(step.action_mask.argmin(axis=1))
    fresh = batch_of(8, record=True)
    assert_same_step(played(used, 20), played(fresh, 20))
    assert used.replay(3) == fresh.replay(3)


@pytest.mark.parametrize(
    ("reward", "offender", "others"), [("win_loss", -1, 0), ("zero_sum", -1.5, 0.5)]
)
def test_a_forfeit(batch_of, reward, offender, others):
    batch = batch_of(2, reward=reward, illegal="forfeit", record=True)
    step = played(batch, 5)
    actions, seat = [first_legal(step)[0], step.action_mask[1].argmin()], step.seat[1]
    with pytest.warns(UserWarning, match="game 1: .* is illegal .*legal: .*MaskableEvalCallback"):
        step = batch.step(actions)
    assert step.reward[1].tolist() == [offender if each == seat else others for each in range(4)]
    assert (step.terminated[1], step.truncated[1], step.winners.any()) == (True, False, False)
    assert nothing_reported(step, 0)
    replay = batch.final().replay(0)
    assert (replay.end, replay.offender, replay.winners) == ("forfeit", seat, [])
    assert (len(replay.actions), len(batch.replay(0).actions)) == (5, 6)


def test_looking_has_no_side_effects(batch_of):
    batch, twin = batch_of(4, record=True), batch_of(4)
    step = played(batch, 7)
    played(twin, 7)
    assert np.array_equal(batch.observe(step.seat), step.observation)
    by_seat = np.stack([batch.observe(seat) for seat in range(4)])
    assert np.array_equal(batch.observe([3, 0, 2, 2]), by_seat[[3, 0, 2, 2], range(4)])
    batch.state(), batch.table(0), batch.events(0), batch.resample(1), batch.view().text(0)
    assert_same_step(batch.step(first_legal(step)), twin.step(first_legal(step)))
    assert_same_games(batch, twin)


def test_tables_and_events_are_plain_json(batch_of):
    batch = batch_of(6, record=True, autoreset=False)
    played(batch, 30)
    for row, seat in enumerate([None, None, 0, 1, 2, 3]):
        for data in (batch.table(row, seat), batch.events(row, seat)):
            assert json.loads(json.dumps(data)) == data
        events = batch.events(row, seat)
        assert events
        assert all({"step", "kind", "text"} <= set(event) for event in events)


def test_a_seat_s_table_has_none_for_each_hidden_card(backend):
    game = dinocards.make("very_bad_lands", 3, dinosaurs=["protoceratops", None, None])
    batch = game.batch(1, backend=backend)
    batch.reset(setup={"deck": [9, 2, 10, 6]})
    batch.step(["show"]), batch.step(["swap left"])
    table = batch.table(0, 1)
    assert (table["cards"], table["deck"]) == ([9, 10, None], [None] * 7)
    assert table["remembered"]["cards"] == [9, 10, 2]

    batch = dinocards.make("super_tooth", 2).batch(1, backend=backend)
    hands = [["stegosaurus"], ["apatosaurus", "triceratops"]]
    batch.reset(setup={"hands": hands, "landscape": ["triceratops"] * 3})
    table = batch.table(0, 0)
    assert (table["hands"], table["draw"]) == ([hands[0], [None, None]], [None] * 66)


def test_a_seat_s_events_hold_what_it_saw():
    batch = dinocards.make("very_bad_lands", 3, dinosaurs="none").batch(1, record=True)
    batch.reset(setup={"deck": [9, 2, 10, 5, 4]})
    batch.step(["swap left"])
    for seat, swapped in enumerate([(9, 2), (9, 2), (None, None)]):
        deal, flood, heatwave, action, swap = batch.events(0, seat)
        assert deal["cards"] == [card if s == seat else None for s, card in enumerate([9, 2, 10])]
        assert (flood["card"], heatwave["knocks"]) == (4, [True, False, True])
        assert (action["step"], action["seat"], action["action"]) == (1, 0, "swap left")
        assert (swap["given"], swap["taken"]) == swapped


def test_the_state_is_the_whole_truth(batch_of):
    batch = batch_of(8)
    played(batch, 9)
    for row, state in enumerate(batch.state()):
        table, fields = batch.table(row), batch.game.state_fields
        if batch.game.name == "very_bad_lands":
            assert (fields["cards"].of(state).argmax(axis=1) + 1).tolist() == table["cards"]
            assert np.trim_zeros(fields["deck"].of(state)).tolist() == table["deck"]
        else:
            kinds = [action[5:] for action in batch.game.actions if action.startswith("burn ")]
            assert [kinds[k - 1] for k in fields["order"].of(state) if k] == table["draw"]
            hands = [[hand.count(plant) for plant in kinds[6:11]] for hand in table["hands"]]
            assert fields["hands"].of(state).tolist() == hands


@pytest.mark.parametrize(
    "copied",
    [lambda batch: batch.clone(range(6)), copy.deepcopy, lambda b: pickle.loads(pickle.dumps(b))],
    ids=["clone", "deepcopy", "pickle"],
)
def test_a_copy_plays_on_alike_and_apart(batch_of, copied):
    batch, rng = batch_of(6, max_steps=10, record=True), np.random.default_rng(0)
    step = played(batch, 2, setup=generated.random_setups(batch.game, 6))
    twin, history = copied(batch), []
    for _ in range(20):
        actions = random_actions(step.action_mask, rng)
        step = batch.step(actions)
        history.append((actions, step))
    for actions, step in history:
        assert_same_step(twin.step(actions), step)
    assert (twin.backend, twin.replay(5)) == (batch.backend, batch.replay(5))


def test_a_batch_can_be_pickled_before_its_first_reset(batch_of):
    assert_same_step(pickle.loads(pickle.dumps(batch_of(2))).reset(0), batch_of(2).reset(0))


def test_clone_takes_repeats(batch_of):
    batch = batch_of(4, record=True)
    played(batch, 6)
    clone = batch.clone([3, 0, 3])
    assert [clone.replay(i) for i in range(3)] == [batch.replay(i) for i in (3, 0, 3)]


def test_a_resample_looks_the_same_to_its_seat_with_fresh_seeds_and_no_record(batch_of):
    batch = batch_of(8, max_steps=7, record=True)
    step = played(batch, 6)
    guess = batch.resample(step.seat, seed=0)
    assert np.array_equal(guess.view().observation, step.observation)
    assert np.array_equal(guess.view().action_mask, step.action_mask)
    assert not set(guess.seeds) & set(batch.seeds)
    assert_same_games(guess, batch.resample(step.seat, seed=0))
    assert not np.array_equal(guess.state(), batch.resample(step.seat, seed=1).state())
    with pytest.raises(ValueError, match="keeps no record"):
        guess.replay(0)
    assert not guess.step(first_legal(step)).action_mask.any()  # truncated, and not reset


def test_a_replay_leads_to_any_point_of_its_game(batch_of):
    batch, earlier = batch_of(1, record=True, autoreset=False), batch_of(1)
    played(batch, 9), played(earlier, 4)
    replay = batch.replay(0)
    assert (replay.end, replay.seed) == ("open", batch.seeds[0])
    assert_same_games(replay.batch(), batch)
    assert_same_games(replay.batch(at=4), earlier)
