"""One seat against built-in opponents, as a Gymnasium environment."""

import copy
import pickle
import tomllib
from collections import Counter
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from gymnasium.error import ResetNeeded
from gymnasium.utils.env_checker import check_env

import dinocards
from dinocards._kit.chance import next_seed
from tests.helpers import assert_fair, forfeits_expected, random_actions
from tests.learners import SPRINT, Steady, episode, make, make_vec


def test_ids_are_registered_for_every_game():
    make("super_tooth")
    ours = {each for each in gymnasium.registry if each.startswith("dinocards/")}
    assert ours == {"dinocards/SuperTooth-v0", "dinocards/VeryBadLands-v0"}


def test_the_gymnasium_that_rllib_pins_is_allowed():
    project = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text())["project"]
    assert "gymnasium>=1.2.2" in project["dependencies"]


@forfeits_expected
@pytest.mark.filterwarnings("error:.*WARN")
@pytest.mark.parametrize("opponents", ["random", ["heuristic", "random"]], ids=["one", "pool"])
def test_gymnasiums_checker_passes(name, opponents):
    check_env(make(name, opponents=opponents).unwrapped, skip_render_check=opponents != "random")


@pytest.mark.parametrize("reward", ["win_loss", "zero_sum"])
def test_the_learner_gets_exactly_its_own_turns_and_pay(name, backend, reward):
    env = make(name, num_players=3, reward=reward, backend=backend)
    steps = episode(env, seed=7)
    replay, seat = env.unwrapped.replay(), env.unwrapped.seat
    assert (replay.seed, replay.end) == (7, "finished")
    assert replay.players == ["learner" if each == seat else "random" for each in range(3)]

    batch = env.unwrapped.game.batch(1, autoreset=False)
    step, expected = batch.reset(seed=[7]), []
    for action in replay.actions:
        if step.seat[0] == seat:
            expected.append((step.observation[0].tolist(), 0.0))
        step = batch.step([action])
    expected.append((batch.observe(seat)[0].tolist(), step.reward[0, seat]))
    assert steps == expected


def test_masks_come_in_the_info_and_from_the_method(name):
    env = make(name, illegal="raise")
    env.action_space.seed(0)
    observation, info = env.reset(seed=0)
    ended = False
    while not ended:
        assert observation in env.observation_space
        assert env.unwrapped.action_masks().dtype == np.bool_
        assert np.array_equal(env.get_wrapper_attr("action_masks")(), info["action_mask"])
        observation, _, ended, _, info = env.step(env.action_space.sample(info["action_mask"]))
    assert info["action_mask"].nonzero()[0].tolist() == [0]


@pytest.mark.parametrize("opponents", ["random", ["random", "heuristic"]])
def test_a_reused_env_with_a_seed_equals_a_fresh_one(name, opponents):
    used, fresh = make(name, opponents=opponents), make(name, opponents=opponents)
    _, info = used.reset(seed=1)
    with pytest.warns(UserWarning, match="MaskableEvalCallback"):
        _, reward, terminated, truncated, _ = used.step(info["action_mask"].argmin())
    assert (reward, terminated, truncated) == (-1, True, False)
    used.unwrapped.set_opponents(opponents)
    assert [episode(used, 2), episode(used)] == [episode(fresh, 2), episode(fresh)]


def test_unseeded_envs_differ(name):
    envs = make(name), make(name)
    for env in envs:
        env.reset()
    assert envs[0].unwrapped.replay().seed != envs[1].unwrapped.replay().seed


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
def test_a_copy_plays_on_alike(name, duplicate):
    env = make(name)
    _, info = env.reset(seed=3)
    twin, action = duplicate(env), info["action_mask"].argmax()
    assert np.array_equal(env.step(action)[0], twin.step(action)[0])
    assert episode(env) == episode(twin)


def test_seats_are_even_and_follow_the_games_seed(name):
    envs, env = make_vec(name, 2000, num_players=3), make(name, num_players=3)
    envs.reset(seed=list(range(2000)))
    assert_fair(np.bincount(envs.seats))
    for seed in range(10):
        env.reset(seed=seed)
        assert env.unwrapped.seat == envs.seats[seed] == env.unwrapped.table()["to_play"]
    fixed = make_vec(name, 50, seat=2)
    fixed.reset(seed=0)
    assert {fixed.table(i)["to_play"] for i in range(50)} == {2}


class Watched(Steady):
    """Notes the slots and seats that it is asked about."""

    def __init__(self, name):
        super().__init__(name)
        self.asked = set()

    def act(self, view):
        self.asked |= set(zip(view.index.tolist(), view.seat.tolist(), strict=True))
        return super().act(view)


def test_each_seat_draws_its_opponent_by_weight_and_keeps_it():
    pool = [Watched("a"), Watched("never"), Watched("b")]
    envs = make_vec("very_bad_lands", 400, opponents=pool, opponent_weights=[1, 0, 3], record=True)
    _, info = envs.reset(seed=0)
    for _ in range(2):
        _, _, ended, _, info = envs.step(info["action_mask"].argmax(axis=1))
        assert not ended.any()
    tables = [envs.replay(i).players for i in range(400)]
    drawn = Counter(player for players in tables for player in players)
    assert_fair([drawn["a"], drawn["never"], drawn["b"]], [1, 0, 3])
    assert_fair(np.bincount([players.count("a") for players in tables]), [27, 27, 9, 1])
    for agent in pool[0], pool[2]:
        assert {tables[slot][seat] for slot, seat in agent.asked} == {agent.name}


def test_new_opponents_come_with_the_next_game():
    old, new = Watched("old"), Watched("new")
    env = make("super_tooth", opponents=old, seat=0)
    _, info = env.reset(seed=0)
    env.unwrapped.set_opponents([Watched("passing")])
    env.unwrapped.set_opponents([old, new], weights=[0, 1])
    ended = False
    while not ended:
        _, _, ended, _, info = env.step(info["action_mask"].argmax())
    assert env.unwrapped.replay().players == ["learner", "old", "old", "old"]
    assert not new.asked
    old.asked.clear()
    episode(env)
    assert (len(old.asked), len(new.asked)) == (0, 3)


def test_a_game_that_ends_before_the_learners_turn_is_dealt_again():
    env = make("super_tooth", ruleset=SPRINT, seat=3, opponents="heuristic")
    passed_over = 0
    for seed in range(20):
        env.reset(seed=seed)
        assert env.unwrapped.table()["to_play"] == 3
        later = np.array([seed], np.uint64)
        while later[0] != env.unwrapped.replay().seed:
            later, passed_over = next_seed(later), passed_over + 1
            assert passed_over < 2000
    assert passed_over


def test_a_learner_that_can_never_move_is_an_error(monkeypatch):
    monkeypatch.setattr("dinocards.envs._single_agent.MAX_DEALS", 20)
    with pytest.raises(ValueError, match="20 games in a row ended before the learner's first turn"):
        make("super_tooth", max_steps=1, seat=3).reset(seed=0, options={"setup": {"active": 0}})


def test_a_setup_holds_for_one_game_also_when_it_is_dealt_again():
    env = make("super_tooth", ruleset=SPRINT, seat=3, opponents="heuristic")
    seeds = []
    for seed in range(10):
        env.reset(seed=seed, options={"setup": {"active": 1}, "unknown": 1})
        assert env.unwrapped.replay().setup == {"active": 1}
        seeds.append(env.unwrapped.replay().seed)
    assert seeds != list(range(10))
    env.reset()
    assert env.unwrapped.replay().setup is None


def test_truncation_pays_nothing(name):
    env = make(name, max_steps=6, seat=0)
    assert episode(env, 0)[-1][1] == 0
    assert env.unwrapped.replay().end == "truncated"


class Moody(Steady):
    answer = None

    def act(self, view):
        return super().act(view) if self.answer is None else self.answer(view)


def interrupt(view):
    raise KeyboardInterrupt


@pytest.mark.parametrize(
    ("answer", "error", "message"),
    [
        (lambda view: view.action_mask.argmin(axis=1), dinocards.IllegalActionError, "'moody'"),
        (lambda view: np.zeros(len(view) + 1, int), ValueError, "'moody'.*shape"),
        (lambda view: np.full(len(view), np.nan), ValueError, "'moody'.*nan"),
        (interrupt, KeyboardInterrupt, None),
    ],
)
def test_an_opponent_that_fails_is_named_and_changes_nothing(name, answer, error, message):
    moody = Moody("moody")
    envs, twin = (make_vec(name, 16, opponents=each) for each in (moody, Steady()))
    _, info = envs.reset(seed=0)
    twin.reset(seed=0)
    actions = random_actions(info["action_mask"], np.random.default_rng(0))
    moody.answer = answer
    with pytest.raises(error, match=message):
        envs.step(actions)
    with pytest.raises(error, match=message):
        envs.reset(seed=1)
    moody.answer = None
    assert np.array_equal(envs.step(actions)[0], twin.step(actions)[0])


def test_steps_outside_a_game_are_refused():
    env = make("very_bad_lands").unwrapped
    for call in lambda: env.step(0), env.action_masks, env.table, lambda: env.seat:
        with pytest.raises(ResetNeeded, match="reset"):
            call()
    episode(env, 0)
    with pytest.raises(ResetNeeded, match="has ended"):
        env.step(0)


def test_actions_may_be_names_or_any_integer_and_nothing_else():
    env = make("super_tooth", illegal="raise").unwrapped
    legal = int(env.reset(seed=0)[1]["action_mask"].argmax())
    for bad in 1.0, float(legal), True, -1, 999, [legal], None, "fly":
        with pytest.raises(ValueError, match="action") as caught:
            env.step(bad)
        assert "is illegal" not in str(caught.value), bad  # so it was not taken for a move
    with pytest.raises(dinocards.IllegalActionError, match="is illegal"):
        env.step(env.action_masks().argmin())
    expected = env.step(legal)[0]
    for same in np.uint8(legal), np.array(legal), env.game.actions[legal]:
        env.reset(seed=0)
        assert np.array_equal(env.step(same)[0], expected)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"seat": 4}, "seat.*0 to 3"),
        ({"opponents": "heuristc"}, "did you mean 'heuristic'"),
        ({"opponents": []}, "opponents must have 1 to"),
        ({"opponents": len}, "from_function"),
        ({"opponent": "random"}, "did you mean 'opponents'"),
        ({"opponent_weights": [1, 1]}, "each of the 1 opponents"),
        *(({"opponent_weights": [bad]}, "weights") for bad in (0, -1, np.nan, np.inf, "a", None)),
    ],
)
def test_bad_options_are_explained(options, message):
    with pytest.raises(ValueError, match=message):
        make("super_tooth", **options)


def test_a_refused_pool_leaves_the_old_one():
    env = make("super_tooth", seat=0, opponents="heuristic").unwrapped
    with pytest.raises(ValueError, match="unknown agent"):
        env.set_opponents(["random", "nobody"])
    env.reset(seed=0)
    assert env.replay().players[1:] == ["heuristic"] * 3


def test_rendering_can_follow_the_learner():
    def shown(seed, render_seat):
        env = make("very_bad_lands", render_mode="ansi", render_seat=render_seat)
        env.reset(seed=seed)
        return env.unwrapped.seat, env.render()

    for seed in range(4):
        seat, text = shown(seed, "learner")
        assert text == shown(seed, seat)[1] != shown(seed, (seat + 1) % 4)[1]


def test_human_mode_prints_each_step(capsys):
    env = make("super_tooth", render_mode="human")
    _, info = env.reset(seed=0)
    assert "player_0" in capsys.readouterr().out
    env.step(info["action_mask"].argmax())
    assert "player_0" in capsys.readouterr().out


@pytest.mark.slow
def test_record_video_writes_a_film(tmp_path):
    env = make("very_bad_lands", render_mode="rgb_array", max_steps=12)
    env = gymnasium.wrappers.RecordVideo(env, str(tmp_path / "films"))
    episode(env, 0)
    env.close()
    (film,) = (tmp_path / "films").glob("*.mp4")
    assert film.stat().st_size > 1000
