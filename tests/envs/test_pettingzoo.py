"""The AEC environments, against PettingZoo's own tests and what trainers need of them."""

import copy
import pickle

import numpy as np
import pettingzoo
import pytest
from pettingzoo.test import api_test, render_test, seed_test
from pettingzoo.test.state_test import test_state as check_state
from pettingzoo.test.state_test import test_state_space as check_state_space
from pettingzoo.utils import BaseWrapper, TerminateIllegalWrapper

import dinocards
from dinocards import envs
from tests import generated
from tests.helpers import every_seating, forfeits_expected, python, random_actions

ENDS = ["finished", "truncated", "forfeit"]


def make(name, **options):
    return getattr(envs, f"{name}_v0").env(**options)


def mask(env):
    return env.observe(env.agent_selection)["action_mask"]


def is_over(env):
    return any(env.terminations.values()) or any(env.truncations.values())


def play(env, steps=10_000, seed=0):
    rng = np.random.default_rng(seed)
    for _ in range(steps):
        if not is_over(env):
            env.step(random_actions(mask(env), rng))
    return env


def ended(name, end, **options):
    env = make(name, max_steps=5 if end == "truncated" else None, **options)
    env.reset(seed=0)
    if end == "forfeit":
        with pytest.warns(UserWarning, match="forfeited"):
            play(env, 3).step(mask(env).argmin())
    assert play(env).unwrapped.replay().end == end
    return env


@pytest.mark.filterwarnings("ignore::UserWarning")  # PettingZoo warns of every Dict observation
@every_seating
def test_pettingzoo_s_own_tests_pass(name, players):
    env = make(name, num_players=players)
    api_test(env, num_cycles=100)
    seed_test(lambda: make(name, num_players=players), num_cycles=50)
    check_state_space(env)
    check_state(env, num_cycles=10)


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_the_raw_env_and_the_numpy_backend_pass_too(name):
    api_test(getattr(envs, f"{name}_v0").raw_env(backend="numpy"), num_cycles=10)


def test_every_render_mode_passes(name, capsys):
    render_test(lambda render_mode: make(name, render_mode=render_mode))
    assert "player_3" in capsys.readouterr().out
    assert {"human", "ansi", "rgb_array"} <= set(make(name).metadata["render_modes"])


def test_render_seat_shows_more_than_a_spectator_sees():
    def shown(seat):
        env = make("very_bad_lands", dinosaurs="none", render_mode="ansi", render_seat=seat)
        env.reset(seed=0, options={"setup": {"deck": [1, 3, 7, 8, 2]}})
        return [card in env.render() for card in ("Meteorite", "Glaciation", "Hurricane")]

    assert [shown(None), shown(1), shown("all")] == [[0, 0, 0], [0, 1, 0], [1, 1, 1]]


def test_an_env_plays_the_game_of_its_seed_as_a_batch_does(name, backend):
    env, rng = make(name, num_players=3, backend=backend), np.random.default_rng(0)
    game = env.unwrapped.game
    assert game == dinocards.make(name, 3)
    assert env.possible_agents == ["player_0", "player_1", "player_2"]
    batch = game.batch(1, autoreset=False, record=True)
    setup = next(each for each in generated.random_setups(game, 9) if each)
    for seed, options in ((11, {"setup": setup}), (None, {})):
        env.reset(seed=seed, options=options)
        step = batch.reset(seed=seed and [seed], setup=options.get("setup"))
        while not is_over(env):
            assert env.agent_selection == f"player_{step.seat[0]}"
            assert np.array_equal(env.last()[0]["observation"], step.observation[0])
            assert np.array_equal(env.observe("player_2")["observation"], batch.observe(2)[0])
            assert np.array_equal(mask(env), step.action_mask[0])
            action = random_actions(mask(env), rng)
            env.step(action)
            step = batch.step([action])
            assert list(env.rewards.values()) == step.reward[0].tolist()
        assert np.array_equal(env.state(), batch.state()[0])
        assert env.unwrapped.replay() == batch.replay(0)
        for seat in (None, 1):
            assert env.unwrapped.table(seat) == batch.table(0, seat)
            assert env.unwrapped.events(seat) == batch.events(0, seat)


def test_spaces_belong_to_the_instance_and_are_the_same_on_every_call(name):
    env, other = make(name), make(name)
    for member in ("observation_space", "action_space"):
        space = getattr(env, member)("player_0")
        assert space is getattr(env, member)("player_0")
        assert space is not getattr(other, member)("player_0")


def test_unknown_keys_in_the_options_of_reset_are_let_through(name):
    env, plain = make(name), make(name)
    env.reset(seed=3, options={"options": 1}), plain.reset(seed=3)
    assert env.table() == plain.table()


@pytest.mark.skipif(not hasattr(pettingzoo, "make"), reason="this PettingZoo has no registry")
def test_the_registry_makes_both_games_and_may_pass_max_cycles(name):
    env = pettingzoo.make("aec", f"dinocards/{name}-v0", num_players=3, max_cycles=2)
    env.reset(seed=0)
    assert env.unwrapped.game.name == name
    assert len(play(env).unwrapped.replay().actions) == 6
    assert all(env.truncations.values())


def test_observations_are_fresh_float32_with_an_int8_mask_and_bounds_of_one_or_more(name):
    env = make(name)
    env.reset(seed=0)
    first = env.observe(env.agent_selection)
    kept = copy.deepcopy(first)
    assert (first["observation"].dtype, first["action_mask"].dtype) == (np.float32, np.int8)
    play(env, 3)
    assert all(np.array_equal(first[key], kept[key]) for key in kept)
    assert env.observation_space("player_0")["observation"].high.min() >= 1


def test_only_the_seat_to_act_has_a_mask(name):
    env = make(name)
    env.reset(seed=0)
    while not is_over(env):
        masked = [agent for agent in env.agents if env.observe(agent)["action_mask"].any()]
        assert masked == [env.agent_selection]
        assert env.infos == {agent: {} for agent in env.possible_agents}
        play(env, 1, seed=len(env.replay().actions))


@pytest.mark.parametrize("end", ENDS)
def test_all_seats_end_together_with_one_flag_a_mask_and_a_state(name, end):
    env = ended(name, end)
    for agent in env.possible_agents:
        assert env.terminations[agent] is (end != "truncated")
        assert env.truncations[agent] is (end == "truncated")
        assert np.flatnonzero(env.observe(agent)["action_mask"]).tolist() == [0]
        assert env.infos[agent] == {}
    for _ in env.agent_iter():
        env.step(None)
    assert env.agents == []
    assert env.state_space.contains(env.state())


@forfeits_expected
@pytest.mark.parametrize("reward", ["win_loss", "zero_sum"])
@pytest.mark.parametrize("end", ENDS)
def test_last_and_rewards_each_add_up_to_the_return(name, end, reward):
    replay = ended(name, end, reward=reward).replay()
    env = make(name, **replay.options)
    env.reset(seed=replay.seed)
    by_last, by_rewards, actions = np.zeros(4), np.zeros(4), iter(replay.actions)
    for agent in env.agent_iter():
        _, paid, terminated, truncated, _ = env.last()
        by_last[env.possible_agents.index(agent)] += paid
        env.step(None if terminated or truncated else next(actions, mask(env).argmin()))
        by_rewards += [env.rewards.get(each, 0) for each in env.possible_agents]
    expected = {
        "finished": np.where(np.isin(range(4), replay.winners), 1, -1),
        "truncated": np.zeros(4),
        "forfeit": np.where(np.arange(4) == replay.offender, -1, reward == "zero_sum"),
    }[end]
    expected = expected - expected.mean() * (reward == "zero_sum")
    assert by_last.tolist() == by_rewards.tolist() == expected.tolist()


@pytest.mark.parametrize("copied", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
def test_a_copy_keeps_the_game_in_progress(name, backend, copied):
    env = copied(make(name, backend=backend, max_steps=20))
    env.reset(seed=0)
    twin = copied(play(env, 6))
    play(env)
    assert len(twin.replay().actions) == 6
    assert play(twin).replay() == env.replay()
    assert copied(env).rewards == env.rewards


@pytest.mark.parametrize("form", [int, np.int8, np.uint8, np.int32, np.uint64, np.array])
def test_actions_come_as_integers_of_any_kind(name, form):
    env = make(name)
    env.reset(seed=0)
    action = mask(env).argmax()
    env.step(form(action))
    assert env.replay().actions == [env.game.actions[action]]


@pytest.mark.parametrize("end", ENDS)
def test_a_reused_env_with_a_seed_equals_a_fresh_one(name, end):
    used = ended(name, end)
    fresh = make(name, **used.game.options)
    for env in (used, fresh):
        env.reset(seed=4)
    assert (used.rewards, used.last()[1:]) == (fresh.rewards, fresh.last()[1:])
    assert play(used).replay() == play(fresh).replay()


def test_illegal_raise_leaves_the_game_to_be_played_on(name):
    env = make(name, illegal="raise")
    env.reset(seed=0)
    table = play(env, 5).table()
    with pytest.raises(dinocards.IllegalActionError):
        env.step(mask(env).argmin())
    assert env.table() == table
    assert play(env).replay().batch().table(0)["phase"] == "over"


@pytest.mark.parametrize("action", [None, -1, 10_000, 0.0, True, [0], "fly"], ids=repr)
def test_what_is_not_an_action_raises_and_does_not_forfeit(name, action):
    env = make(name)
    env.reset(seed=0)
    with pytest.raises(ValueError, match="action"):
        env.step(action)
    assert (env.replay().end, env.replay().actions) == ("open", [])


def test_misuse_is_explained(name):
    env = make(name)
    for call in (env.last, env.state, lambda: env.step(0), lambda: env.observe("player_0")):
        with pytest.raises((AttributeError, RuntimeError), match=r"call reset\(\) first"):
            call()
    env.reset(seed=0)
    with pytest.raises(ValueError, match=r"'player_4'; accepted: player_0, .* player_3"):
        env.observe("player_4")
    with pytest.raises(RuntimeError, match=r"call step\(\)"):
        list(env.agent_iter())
    with pytest.warns(UserWarning, match="render_mode"):
        env.render()


def last_turns(env):
    """Each agent's reward, terminated and truncated, as it leaves."""
    seen = {}
    for agent in env.agent_iter(10):
        observation, *seen[agent], _ = env.last()
        assert observation["action_mask"].any()
        env.step(None)
    assert env.agents == []
    return seen


@pytest.mark.parametrize("flags", ["terminations", "truncations"])
@pytest.mark.parametrize("everyone", [True, False])
def test_a_wrapper_can_end_the_game(name, flags, everyone):
    env = BaseWrapper(make(name))
    env.reset(seed=0)
    play(env, 2)
    stopped = list(env.agents) if everyone else [env.agent_selection]
    getattr(env.unwrapped, flags).update(dict.fromkeys(stopped, True))
    with pytest.raises(ValueError, match="the action is None"):
        env.step(mask(env).argmax())
    terminated = {agent: flags == "terminations" and agent in stopped for agent in env.agents}
    assert last_turns(env) == {agent: [0, flag, not flag] for agent, flag in terminated.items()}
    env.reset(seed=0)
    assert play(env).unwrapped.replay().end == "finished"


def test_pettingzoo_s_wrapper_for_illegal_actions_ends_the_game(name):
    env = TerminateIllegalWrapper(make(name), illegal_reward=-3)
    env.reset(seed=0)
    while env.agent_selection == "player_0":
        play(env, 1)
    offender = env.agent_selection
    env.step(mask(env).argmin())
    assert last_turns(env) == {
        agent: [-3 * (agent == offender), True, True] for agent in env.possible_agents
    }


@pytest.mark.slow
def test_the_envs_need_no_registry_in_pettingzoo():
    code = """
import pettingzoo
for name in "aec_registry", "register", "make":
    vars(pettingzoo).pop(name, None)
from dinocards.envs import super_tooth_v0
print(super_tooth_v0.env(backend="numpy").possible_agents[-1])
"""
    assert python("-c", code).stdout.strip() == "player_3"
