"""The text environment for one seat, and its reward for every decision."""

import copy

import numpy as np
import pytest
from gymnasium.error import ResetNeeded
from gymnasium.utils.env_checker import check_env

import dinocards
from dinocards import agents
from dinocards.envs import text
from tests import learners
from tests.envs.test_text import listed_in

PLAIN = {"num_players": 3, "dinosaurs": "none", "opponents": "heuristic"}
ONE_LIFE = {"game": "very_bad_lands", "lives": 1}


def episode(env, seed, **options):
    """What each step of a game of seeded, random play returns, after the first prompt."""
    rng, (prompt, _) = np.random.default_rng(0), env.reset(seed=seed, **options)
    steps = [(prompt, 0.0, False, False, {})]
    while not any(steps[-1][2:4]):
        *step, info = env.step(f"[{rng.choice(listed_in(steps[-1][0]))}]")
        steps.append((*step, info | {"action_mask": info["action_mask"].tolist()}))
    return steps


def test_it_plays_the_games_of_the_gymnasium_environment(name, backend):
    options = {"opponents": ["heuristic", "random"], "shaping": 0.25, "backend": backend}
    env, plain = text.single_env(name, **options), learners.make(name, **options)
    for seed in range(3):
        first, *later = episode(env, seed)
        assert first[0].startswith(env.game.rules_text())
        assert f"You are Player {env.seat}." in first[0]
        assert all(len(listed_in(prompt)) > 1 for prompt, *_ in [first, *later[:-1]])
        assert not any(env.game.rules_text() in prompt for prompt, *_ in later)
        assert "The game is over: " in later[-1][0]
        _, info = plain.reset(seed=seed)
        moves, total, ended = [step[4]["action"] for step in later], 0.0, False
        while not ended:
            legal = info["action_mask"].nonzero()[0]
            _, reward, ended, _, info = plain.step(moves.pop(0) if len(legal) > 1 else legal[0])
            total += reward
        assert env.replay() == plain.unwrapped.replay()
        assert sum(step[1] for step in later) == total
        assert all(step[1] == step[4]["game_reward"] for step in later)
    with pytest.raises(ResetNeeded):
        env.step("[1]")


def test_each_event_is_told_once():
    env = text.single_env("very_bad_lands", **PLAIN)
    told = "\n".join(step[0] for step in episode(env, 1))
    kinds = [event["kind"] for event in env.events()]
    assert told.count("Reveal, with") == told.count("A round is dealt") == kinds.count("reveal") > 2


@pytest.mark.filterwarnings("ignore:.*Not able to test alternative render modes")
def test_gymnasiums_checker_passes():
    check_env(text.single_env("very_bad_lands", **PLAIN))


def test_a_seed_repeats_the_deal_the_opponents_and_the_rewards(name):
    first, second = (text.single_env(name, 2, step_reward="regret") for _ in range(2))
    first.reset(seed=7)
    first.step("no move")
    steps = episode(first, 3)
    assert steps == episode(second, 3)
    assert max(step[1] for step in steps) == 0 > min(step[1] for step in steps)
    assert [abs(step[4]["game_reward"]) for step in steps[-2:]] == [0, 1]


def rewards_of(env, replies):
    return [copy.deepcopy(env).step(reply)[1] for reply in replies]


def test_regret_is_what_a_review_finds():
    env = text.single_env("very_bad_lands", **PLAIN, step_reward="regret")
    regrets, losses = [], []
    for seed in range(4):
        regrets += [-step[1] for step in episode(env, seed)[1:]]
        losses += [verdict.loss for verdict in agents.review(env.replay(), seat=env.seat)]
    assert max(losses) > 0.3
    assert regrets == pytest.approx(losses, abs=0.12)
    assert np.mean(regrets) == pytest.approx(np.mean(losses), abs=0.02)


def test_regret_goes_by_what_the_seat_knows_and_not_by_how_the_cards_fall():
    env = text.single_env("very_bad_lands", **PLAIN, ruleset=ONE_LIFE, seat=0, step_reward="regret")
    found = []
    for seed, hidden in enumerate(([9, 10], [1, 6])):
        prompt, _ = env.reset(seed=seed, options={"setup": {"deck": [2, *hidden, 11]}})
        found.append((prompt, rewards_of(env, ["[keep]", "[swap left]", "[swap river 11]"])))
    assert found[0] == found[1]
    keep, left, river = found[0][1]
    assert max(keep, left) < -1 < river == 0


@pytest.mark.parametrize("reward", ["win_loss", "zero_sum"])
@pytest.mark.parametrize("retries", [0, 1])
def test_no_move_never_earns_more_than_the_worst_one(name, reward, retries):
    env = text.single_env(name, 2, reward=reward, step_reward="regret", retries=retries)
    for seed in range(2):
        prompt, _ = env.reset(seed=seed)
        legal = rewards_of(env, [f"[{move}]" for move in listed_in(prompt)])
        assert max(legal) == 0
        assert env.step("[fly]")[1] <= min(legal)


def test_a_forfeit_is_charged_for_the_whole_game_so_that_stopping_early_does_not_pay():
    env = text.single_env("very_bad_lands", **PLAIN, seat=0, step_reward="regret")
    env.reset(seed=0, options={"setup": {"lives": [3, 1, 1]}})  # almost won, whatever it plays
    assert min(rewards_of(env, ["[1]", "[2]", "[3]"])) > -0.5
    prompt, reward, terminated, truncated, info = env.step(None)
    assert reward < -1.5
    assert (terminated, truncated, info["game_reward"], info["forfeit"]) == (True, False, -1, True)
    assert prompt.endswith("You forfeit the game.")
    assert (env.replay().end, env.replay().offender) == ("forfeit", 0)


def test_a_bad_reply_is_asked_again_or_raises_and_the_game_stays():
    env = text.single_env("very_bad_lands", **PLAIN, retries=1, illegal="raise")
    first, _ = env.reset(seed=0)
    before = env.replay()
    again, reward, terminated, _, info = env.step("[fly]")
    assert (reward, terminated, info["action"], listed_in(again)) == (0, 0, None, listed_in(first))
    assert again.startswith(info["error"])
    with pytest.raises(dinocards.IllegalActionError, match="'fly'"):
        env.step("[fly]")
    with pytest.raises(ValueError, match="must be text"):
        env.step(0)
    assert env.replay() == before
    assert env.step("[keep]")[4]["action"] == "keep"
    assert env.step("hm")[4]["error"]  # each decision has its own tries


def test_the_last_prompt_of_a_stopped_game_shows_no_card_of_the_seat_that_was_to_act():
    env = text.single_env("very_bad_lands", **PLAIN, seat=0, max_steps=1)
    found = []
    for hidden in [9, 10], [1, 6]:
        env.reset(seed=0, options={"setup": {"deck": [2, *hidden, 11]}})
        found.append(env.step("[keep]")[:4])
    assert found[0] == found[1]
    assert found[0][1:] == (0, False, True)
    assert "stopped" in found[0][0]


def test_a_game_in_which_the_model_has_no_choice_is_dealt_again():
    env = text.single_env("super_tooth", 2, ruleset=learners.SPRINT, opponents="heuristic")
    assert all(len(listed_in(env.reset(seed=seed)[0])) > 1 for seed in range(60))


def test_a_step_in_which_an_opponent_fails_is_undone_with_its_forced_moves():
    class Failing(learners.Steady):
        left = 10**6

        def act(self, view):
            self.left -= 1
            if self.left < 0:
                raise OSError
            return super().act(view)

    opponent = Failing()
    env = text.single_env("super_tooth", 2, opponents=opponent, backend="numpy")
    whole = episode(env, 0)
    env.reset(seed=0)
    for step in whole[1:]:
        before = env.replay()
        for opponent.left in range(1000):
            try:
                assert env.step(step[4]["action"])[:4] == step[:4]
                break
            except OSError:
                assert env.replay() == before


@pytest.mark.parametrize("options", [{"history": 0}, {"history": 8, "history_scope": "round"}])
def test_a_shorter_history_changes_the_prompts_and_not_the_rewards(options):
    make = {"step_reward": "regret", "ruleset": ONE_LIFE | {"lives": 2}, **PLAIN}
    short, whole = (
        episode(text.single_env("very_bad_lands", **make, **o), 0) for o in (options, {})
    )
    assert [step[1:] for step in short] == [step[1:] for step in whole]
    assert "Reveal, with" in whole[1][0]
    assert "Reveal, with" not in short[1][0]


def test_a_judge_of_ones_own_is_shown_the_history_that_it_asks_for():
    class Judge(learners.Steady):
        history_window = 200

        def action_values(self, view):
            assert view.history.events.shape[1] == 200
            return np.where(view.action_mask, -np.arange(view.action_mask.shape[1]), np.nan)

    env = text.single_env("very_bad_lands", **PLAIN, seat=0, step_reward="regret", judge=Judge())
    env.reset(seed=0)
    assert rewards_of(env, ["[keep]", "[swap left]"]) == [0, -1]


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"step_reward": "regrets"}, "did you mean 'regret'"),
        ({"judge": "expert"}, "only with step_reward"),
        ({"step_reward": "regret", "judge": "nobody"}, "unknown agent"),
        ({"memory": False}, "memory must be True"),
        ({"retries": -1}, "retries"),
        ({"oponents": "random"}, "did you mean 'opponents'"),
    ],
)
def test_bad_options_are_refused(options, words):
    with pytest.raises(ValueError, match=words):
        text.single_env("super_tooth", **options)
