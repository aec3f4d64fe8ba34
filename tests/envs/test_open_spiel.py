"""Both games as OpenSpiel's tests and algorithms meet them."""

import base64
import copy
import pickle
import random
from itertools import islice

import numpy as np
import pyspiel
import pytest
from numpy.lib.recfunctions import repack_fields
from open_spiel.python import observation
from open_spiel.python.algorithms import generate_playthrough, ismcts, mcts

import dinocards
from dinocards.envs import open_spiel
from dinocards.envs._open_spiel import parameters
from tests import generated
from tests.helpers import assert_fair, every_seating, python

# Shorter games than the default ones, with the same actions and fields.
SHORT = {
    "very_bad_lands": {"game": "very_bad_lands", "lives": 1},
    "super_tooth": {"game": "super_tooth", "target": {2: 1, 3: 1, 4: 1}},
}
BIG_SETS = {"game": "super_tooth", "exchange": {4: 1, 6: 3}, "events": {"egg": 5}}
CUSTOM = [
    ("super_tooth", {"num_players": 3, "ruleset": BIG_SETS, "reward": "zero_sum", "history": 5}),
    (
        "very_bad_lands",
        {
            "num_players": 3,
            "ruleset": {"game": "very_bad_lands", "powers": generated.mixed_powers(1)},
            "dinosaurs": ["oviraptor", None, "iguanodon"],
            "max_steps": 77,
        },
    ),
]


def dealt(game, seed):
    state = game.new_initial_state()
    for byte in seed.to_bytes(7):
        state.apply_action(byte)
    return state


def along(game, seed):
    """One state, as it stands at each decision of a random game, and at its end."""
    state, rng = dealt(game, seed), random.Random(seed)
    while not state.is_terminal():
        yield state
        state.apply_action(rng.choice(state.legal_actions()))
    yield state


def after(game, seed, steps):
    return next(state for step, state in enumerate(along(game, seed)) if step == steps)


def known_to(state, seat):
    return (
        state.information_state_string(seat),
        state.information_state_tensor(seat),
        state.observation_string(seat),
        state.observation_tensor(seat),
        state.current_player(),
        state.legal_actions(seat),
        state.returns(),
    )


def future(state):
    """All that each seat knows after some more play, which shows the cards to come."""
    state, rng = state.clone(), random.Random(0)
    for _ in range(12):
        if not state.is_terminal():
            state.apply_action(rng.choice(state.legal_actions()))
    return str(state), state.history(), [known_to(state, s) for s in range(state.num_players())]


def serialised(state):
    """All that its text holds, but for the padding of records, which NumPy does not set."""
    header, _, attributes = state.serialize().partition("__dict__=")
    position, *plain = pickle.loads(base64.b64decode(attributes)).values()
    saved = position.batch.__getstate__()
    arrays = [repack_fields(array).tobytes() for array in saved.pop("games")]
    return header, *plain, repr(saved), *arrays


def sampler(seed):
    return pyspiel.UniformProbabilitySampler(seed, 0.0, 1.0)


@pytest.mark.slow
@every_seating
def test_open_spiels_own_test_passes_with_serialisation(name, players):
    reward = ("win_loss", "zero_sum")[players % 2]
    game = open_spiel.game(name, players, ruleset=SHORT[name], reward=reward, history=8)
    pyspiel.random_sim_test(game, num_sims=2, serialize=True, verbose=False)


@pytest.mark.slow
def test_the_default_games_load_by_name_and_pass_it_too(name):
    game = pyspiel.load_game(f"dinocards_{name}_v0")
    assert game == open_spiel.game(name) == open_spiel.game(dinocards.make(name))
    assert "ruleset" not in str(game)
    pyspiel.random_sim_test(game, num_sims=1, serialize=True, verbose=False)


def test_open_spiel_can_write_a_playthrough(name):
    game = open_spiel.game(name, 2, max_steps=3, history=2)
    text = generate_playthrough.playthrough(str(game), None, seed=0)
    assert "IsTerminal() = True" in text
    assert "InformationStateTensor(1).history" in text


@pytest.mark.parametrize("reward", ["win_loss", "zero_sum"])
def test_a_seed_gives_the_game_that_it_gives_in_a_batch(name, reward):
    played, seed = dinocards.make(name, 3, ruleset=SHORT[name], reward=reward), 2**53 - 12345
    batch = played.batch(1, backend="numpy", autoreset=False, history=6)
    step = batch.reset(seed=[seed])
    for number, state in enumerate(along(open_spiel.game(played, history=6), seed)):
        if number:
            assert state.action_to_string(0, state.history()[-1]) in played.actions
            step = batch.step(state.history()[-1:])
        assert state.legal_actions() == np.flatnonzero(step.action_mask).tolist()
        assert state.is_terminal() or state.current_player() == step.seat[0]
        assert state.returns() == pytest.approx(step.reward[0], abs=1e-6)
        for seat in range(3):
            seen, history = batch.observe(seat)[0].tolist(), batch.history(seat)
            assert state.observation_tensor(seat) == seen
            assert state.information_state_tensor(seat) == seen + history.events.ravel().tolist()
            assert state.information_state_string(seat) == f"player_{seat} {history.key[0]:016x}"
    assert step.terminated[0]
    assert step.reward.any()


def test_every_seed_is_as_likely_as_any_other():
    state, chance = open_spiel.game("super_tooth").new_initial_state(), 1.0
    while state.is_chance_node():
        outcomes, chances = zip(*state.chance_outcomes(), strict=True)
        assert state.legal_actions() == list(outcomes)
        assert set(chances) == {1 / len(outcomes)}
        chance *= chances[0]
        state.apply_action(outcomes[-1])
    assert chance == 2.0**-53
    assert int.from_bytes(state.history()) == 2**53 - 1
    assert len(state.history()) == state.get_game().max_chance_nodes_in_history()


@pytest.mark.parametrize(
    ("reward", "utility", "low", "high", "total"),
    [("win_loss", "GENERAL_SUM", -1, 1, None), ("zero_sum", "ZERO_SUM", -1.5, 1.5, 0)],
)
def test_utilities_follow_the_reward_and_truncation_pays_nothing(reward, utility, low, high, total):
    game = open_spiel.game("very_bad_lands", reward=reward, max_steps=5)
    assert game.get_type().utility.name == utility
    assert (game.min_utility(), game.max_utility(), game.utility_sum()) == (low, high, total)
    *_, state = along(game, 0)
    assert len(state.history()) - 7 == game.max_game_length() == 5
    assert state.returns() == [0, 0, 0, 0]


def test_the_string_has_perfect_recall_whatever_the_window(name):
    games = [open_spiel.game(name, 2, history=window) for window in (0, 64)]
    strings = [
        [state.information_state_string() for state in along(game, 1) if not state.is_terminal()]
        for game in games
    ]
    assert strings[0] == strings[1]
    assert len(set(strings[0])) == len(strings[0]) >= 10
    assert games[0].information_state_tensor_size() == games[0].observation_tensor_size()


def test_an_observer_has_named_views_of_its_tensor(name):
    played, game = dinocards.make(name), open_spiel.game(name, history=3)
    state = after(game, 0, 9)
    plain = observation.make_observation(game)
    recalling = observation.make_observation(game, observation.INFO_STATE_OBS_TYPE)
    assert list(plain.dict) == list(played.fields)
    assert recalling.dict["history"].shape == (3, len(played.event_fields))
    for observer, (text, tensor) in (
        (recalling, known_to(state, 1)[:2]),
        (plain, known_to(state, 1)[2:4]),
    ):
        observer.set_from(state, 1)
        assert observer.tensor.tolist() == tensor
        assert np.concatenate([part.ravel() for part in observer.dict.values()]).tolist() == tensor
        assert observer.string_from(state, 1) == text
    assert game.make_observer({}) is not None
    with pytest.raises(ValueError, match="no parameters"):
        observation.make_observation(game, params={"colour": 1})
    for private in pyspiel.PrivateInfoType.NONE, pyspiel.PrivateInfoType.ALL_PLAYERS:
        kind = pyspiel.IIGObservationType(perfect_recall=False, private_info=private)
        assert observation.make_observation(game, kind) is None


@pytest.mark.parametrize("copied", [pyspiel.State.clone, copy.copy, copy.deepcopy])
def test_a_copy_plays_on_alike_and_apart(name, copied):
    state = after(open_spiel.game(name), 2, 5)
    before, other = future(state), copied(state)
    assert future(other) == before
    other.apply_action(other.legal_actions().pop())
    state.legal_actions().clear()
    assert future(state) == before != future(other)


# Serialisation


@pytest.mark.parametrize(("name", "options"), CUSTOM)
def test_games_and_states_survive_serialisation(name, options):
    game = open_spiel.game(name, **options)
    for loaded in pyspiel.load_game(str(game)), pickle.loads(pickle.dumps(game)):
        assert loaded == game
        assert future(dealt(loaded, 3)) == future(dealt(game, 3))
    state, half_dealt = after(game, 3, 2), game.new_initial_state().child(17)
    for each in half_dealt, state, state.resample_from_infostate(1, sampler(0)):
        text = pyspiel.serialize_game_and_state(game, each)
        assert future(pyspiel.deserialize_game_and_state(text)[1]) == future(each)
        assert future(pickle.loads(pickle.dumps(each))) == future(each)


def test_names_may_hold_the_characters_that_open_spiel_splits_on():
    value = {"a,b=(c);%3B\n": ["é", None]}
    written = parameters._written(value)
    assert not set(written) & set(",=()\n")
    assert parameters._read("ruleset", written) == value


FRESH = """
import pickle, sys
states = pickle.load(open(sys.argv[1], "rb"))  # this alone must register the games
import pyspiel
states += [pyspiel.deserialize_game_and_state(text)[1] for text in sys.argv[2:]]
for state in states:
    state.apply_action(state.legal_actions()[0])
    print(state.get_game(), state.information_state_string(0), state, sep="\\n")
"""


@pytest.mark.slow
def test_states_play_on_in_a_fresh_process_which_exits_cleanly(tmp_path):
    states = [after(open_spiel.game(name, **options), 3, 2) for name, options in CUSTOM]
    states += [state.resample_from_infostate(0, sampler(0)) for state in states]
    (tmp_path / "states").write_bytes(pickle.dumps(states))
    texts = [pyspiel.serialize_game_and_state(state.get_game(), state) for state in states]
    done = python("-c", FRESH, tmp_path / "states", *texts)
    assert done.returncode == 0, done.stderr
    children = [state.child(state.legal_actions()[0]) for state in states]
    lines = [f"{s.get_game()}\n{s.information_state_string(0)}\n{s}\n" for s in children]
    assert done.stdout == "".join(lines) * 2


# Hidden information


def test_a_resample_keeps_what_the_seat_knows_and_draws_the_rest_by_the_sampler(name):
    changed = 0
    for step, state in enumerate(along(open_spiel.game(name, 3, ruleset=SHORT[name]), 4)):
        seat = step % 3
        guess, again, other = (state.resample_from_infostate(seat, sampler(s)) for s in (1, 1, 2))
        assert known_to(guess, seat) == known_to(state, seat)
        assert guess.history() == []
        assert str(guess) == str(again)
        changed += len({str(state), str(guess), str(other)}) == 3
    assert changed > step / 2


def test_a_resample_before_the_deal_draws_the_seed_afresh():
    state = open_spiel.game("super_tooth").new_initial_state().child(31).child(200)
    draw = sampler(0)
    guesses = [state.resample_from_infostate(0, draw) for _ in range(400)]
    assert known_to(guesses[0], 0) == known_to(state, 0)
    first, second = np.array([guess.history() for guess in guesses]).T
    assert_fair(np.bincount(first, minlength=32))
    assert_fair(np.bincount(second // 8, minlength=32))


def test_many_resamples_at_once_are_each_a_guess_of_their_own(name):
    state = after(open_spiel.game(name), 0, 9)
    seat, guesses = state.current_player(), list(islice(state.resamples(sampler(0)), 70))
    assert all(known_to(guess, seat) == known_to(state, seat) for guess in guesses)
    assert len({*map(serialised, [state, *guesses])}) == 71


def test_is_mcts_searches_a_state_as_it_comes(name):
    game = open_spiel.game(name, ruleset=SHORT[name])
    state = next(each for each in along(game, 0) if len(each.legal_actions()) > 1)
    rollouts = mcts.RandomRolloutEvaluator(random_state=np.random.RandomState(0))
    bot = ismcts.ISMCTSBot(game, rollouts, 1.5, 12, random_state=np.random.RandomState(0))
    draw = sampler(0)
    bot.set_resampler(lambda root, seat: root.resample_from_infostate(seat, draw))
    assert sorted(dict(bot.get_policy(state))) == state.legal_actions()
    assert bot.lookup_node(state).total_visits == 11


def first_decisions(name, count):
    """Lists of states with other seeds, which their acting seat cannot tell apart."""
    played = dinocards.make(name, 2)
    batch, game = played.batch(count, history=1), open_spiel.game(played)
    batch.reset(seed=0)
    view, alike = batch.view(), {}
    for seed, *known in zip(batch.seeds.tolist(), view.seat, view.history.key, strict=True):
        alike.setdefault(tuple(known), []).append(seed)
    return [[dealt(game, s) for s in seeds[:2]] for seeds in alike.values() if seeds[1:]][:10]


def test_twins_give_the_same_resample_down_to_its_serialisation(name):
    pairs = first_decisions(name, 2000)
    assert len(pairs) == 10
    for pair in pairs:
        seat = pair[0].current_player()
        assert serialised(pair[0]) != serialised(pair[1])
        assert known_to(pair[0], seat) == known_to(pair[1], seat)
        one, other = (state.resample_from_infostate(seat, sampler(5)) for state in pair)
        assert serialised(one) == serialised(other)


def test_a_resample_of_a_resample_has_nothing_of_either_in_any_phase(name):
    """A guess is a twin of the truth, at any point of a game."""
    for step, state in enumerate(along(open_spiel.game(name, 3, ruleset=SHORT[name]), 6)):
        seat = step % 3
        twin = state.resample_from_infostate(seat, sampler(step + 1))
        one, other = (each.resample_from_infostate(seat, sampler(0)) for each in (state, twin))
        assert serialised(one) == serialised(other)


def test_a_secret_pick_shows_in_nothing_that_another_seat_is_given():
    state = dealt(open_spiel.game("very_bad_lands", 3), 0)
    picker, children = state.current_player(), [*map(state.child, state.legal_actions())]
    for seat in range(3):
        one, other = (known_to(child, seat) for child in children)
        guesses = {serialised(c.resample_from_infostate(seat, sampler(0))) for c in children}
        assert (one == other) == (len(guesses) == 1) == (seat != picker)


# Mistakes


def test_an_illegal_action_is_refused_and_changes_nothing(name):
    played = dinocards.make(name, max_steps=4)
    state = after(open_spiel.game(played), 0, 3)
    before, legal = future(state), state.legal_actions()
    illegal = state.legal_actions_mask().index(0)
    for action, label in (illegal, f" ({played.actions[illegal]})"), (999, ""), (-2, ""):
        with pytest.raises(dinocards.IllegalActionError) as refusal:
            state.apply_action(action)
        assert str(refusal.value).startswith(
            f"action {action}{label} is illegal for seat {state.current_player()}; "
            f"legal: {legal[0]} ({played.actions[legal[0]]})"
        )
    assert future(state) == before
    with pytest.raises(dinocards.IllegalActionError, match="the game is over"):
        state.child(legal[0]).apply_action(legal[0])


def test_other_mistakes_name_their_cause():
    game = open_spiel.game("super_tooth")
    state = dealt(game, 0)
    for mistake, cause in (
        (lambda: game.new_initial_state().apply_action(32), "outcomes 0 to 31, not 32"),
        (state.chance_outcomes, "only the first 7 nodes"),
        (lambda: state.action_to_string(0, -2), "action must be .* 0 to 97"),
        (lambda: state.resample_from_infostate(4, sampler(0)), "player must be .* 0 to 3"),
        (lambda: state.resample_from_infostate(0, lambda: 7.0), "sampler gives must be .* 0 to 1"),
        (lambda: open_spiel.game("super_tooth", history=-1), "history .* must be"),
        (lambda: open_spiel.game("super_tooth", players=2), "did you mean 'num_players'"),
        (lambda: pyspiel.load_game("dinocards_super_tooth_v0(players=5)"), "from 2 to 4"),
        (lambda: pyspiel.load_game("dinocards_super_tooth_v0(ruleset=a.toml)"), "for a file, use"),
        (lambda: pyspiel.load_game("dinocards_super_tooth_v0(ruleset={a)"), "not JSON"),
    ):
        with pytest.raises(ValueError, match=cause):
            mistake()


WITHOUT = """
import sys
sys.modules["pyspiel"] = None
from dinocards import agents
for use in "from dinocards.envs import open_spiel", "agents.from_open_spiel(None)":
    try:
        exec(use)
    except ImportError as error:
        print(error)
"""


@pytest.mark.slow
def test_without_open_spiel_the_error_names_the_extra():
    assert python("-c", WITHOUT).stdout.count('pip install ".[open-spiel]"') == 2
