"""The option `history_scope`, in every form of environment."""

import pickle

import gymnasium
import numpy as np
import pyspiel
import pytest

from dinocards.envs import open_spiel, sb3
from tests.envs.test_history import Remembering, aec
from tests.envs.test_open_spiel import after, along, known_to
from tests.helpers import random_actions
from tests.learners import make, make_vec

NAME, WINDOW = "very_bad_lands", 30
OPTIONS = {"num_players": 3, "history": WINDOW, "history_scope": "round"}


def history_of(replay, seat):
    return replay.batch(backend="numpy", history=WINDOW, history_scope="round").history(seat)


def assert_shows(events, length, replay, seat):
    history = history_of(replay, seat)
    assert len(replay.actions) > 8  # so the round is not the first
    assert np.array_equal(events, history.events[0])
    assert length == history.length[0]


def test_in_an_aec_env(backend):
    env, rng = aec(NAME, backend=backend, **OPTIONS), np.random.default_rng(0)
    env.reset(seed=0)
    for _ in range(10):
        env.step(random_actions(env.last()[0]["action_mask"], rng))
    env = pickle.loads(pickle.dumps(env))
    for seat, agent in enumerate(env.agents):
        seen = env.observe(agent)
        assert env.observation_space(agent).contains(seen)
        assert_shows(seen["history"], seen["history_length"], env.replay(), seat)
    assert np.array_equal(env.view().history.events[0], env.last()[0]["history"])


def test_in_a_gymnasium_env_from_its_spec_to_the_end_of_the_game(backend):
    spec = make(NAME, backend=backend, **OPTIONS).spec
    env, rng = gymnasium.make(type(spec).from_json(spec.to_json())), np.random.default_rng(0)
    (seen, info), ended = env.reset(seed=0), False
    while not ended:
        seen, _, ended, _, info = env.step(random_actions(info["action_mask"], rng))
    own = env.unwrapped
    assert_shows(seen["history"], seen["history_length"], own.replay(), own.seat)


def test_in_vector_envs_and_their_final_observations(backend):
    options = OPTIONS | {"backend": backend, "record": True}
    ending = make_vec(NAME, 1, **options)
    dealing = make_vec(NAME, 1, autoreset_mode="same_step", **options)
    theirs = sb3.make_vec_env(NAME, 1, seed=0, **options)
    ending.reset(seed=0), dealing.reset(seed=0), theirs.reset()
    rng, ended = np.random.default_rng(0), [False]
    while not ended[0]:
        actions = random_actions(ending.action_masks(), rng)
        seen, _, ended, *_ = ending.step(actions)
        finals = dealing.step(actions)[-1].get("final_obs"), theirs.step(actions)[-1]
    first = {key: part[0] for key, part in seen.items()}
    for last in first, finals[0][0], finals[1][0]["terminal_observation"]:
        assert_shows(last["history"], last["history_length"], ending.replay(0), ending.seats[0])


def test_opponents_have_their_own_scope_even_if_they_come_later(backend):
    of_a_round, of_the_game = Remembering(64), Remembering(64)
    of_a_round.history_scope = "round"
    env, rng = make_vec(NAME, 8, num_players=3, backend=backend), np.random.default_rng(0)
    env.reset(seed=0)
    env.set_opponents([of_a_round, of_the_game])
    for _ in range(30):
        env.step(random_actions(env.action_masks(), rng))
    totals = [max(seen.total.max() for seen in each.seen) for each in (of_a_round, of_the_game)]
    assert totals[0] <= env.game.longest_round < totals[1]


def test_in_open_spiel():
    game = open_spiel.game(NAME, **OPTIONS)
    assert "history_scope=round" in str(game)
    assert "history_scope" not in str(open_spiel.game(NAME, 3, history_scope="game"))
    batch = game.played.batch(1, autoreset=False, history=WINDOW, history_scope="round")
    batch.reset(seed=[4])
    for number, state in enumerate(along(pickle.loads(pickle.dumps(game)), 4)):
        if number:
            batch.step(state.history()[-1:])
        for seat in range(3):
            history, tensor = batch.history(seat), state.information_state_tensor(seat)
            assert state.information_state_string(seat) == f"player_{seat} {history.key[0]:016x}"
            assert tensor[game.played.observation_size :] == history.events.ravel().tolist()


@pytest.mark.parametrize("window", [0, 64])
def test_a_resampled_open_spiel_state_is_serialised_with_its_round(window):
    game = open_spiel.game(NAME, 3, history=window, history_scope="round")
    state = after(game, 4, 10).resample_from_infostate(0, lambda: 0.5)
    for twin in game.deserialize_state(state.serialize()), pickle.loads(pickle.dumps(state)):
        assert [known_to(twin, seat) for seat in range(3)] == [
            known_to(state, seat) for seat in range(3)
        ]


@pytest.mark.parametrize("scope", ["game", "round"])
def test_open_spiel_states_that_are_read_together_are_like_any_other(scope):
    game = open_spiel.game(NAME, 3, history=6, history_scope=scope)
    batch = after(game, 4, 10).position.batch
    (together,), alone = game.states_of(batch, [0]), game.state_of(batch.clone())
    for _ in range(2):
        for seat in range(3):
            assert known_to(together, seat) == known_to(alone, seat)
        action = alone.legal_actions()[-1]
        together, alone = together.child(action), alone.child(action)


def test_super_tooth_refuses_it_when_the_env_is_made():
    opponent = Remembering(4)
    opponent.history_scope = "round"
    for refused in (
        lambda: aec("super_tooth", **OPTIONS),
        lambda: make("super_tooth", **OPTIONS),
        lambda: make("super_tooth", opponents=opponent),
        lambda: make_vec("super_tooth", 2, **OPTIONS),
        lambda: sb3.make_vec_env("super_tooth", **OPTIONS),
        lambda: open_spiel.game("super_tooth", **OPTIONS),
        lambda: pyspiel.load_game("dinocards_super_tooth_v0(history_scope=round)"),
    ):
        with pytest.raises(ValueError, match='"round", but super_tooth has no rounds'):
            refused()
