"""The text environment, its prompts, and the rules in words."""

import re
from itertools import permutations

import numpy as np
import pytest

import dinocards
from dinocards import agents
from dinocards._core import prompts
from dinocards._core.replies import UnreadableReplyError, move_in
from dinocards.envs import text
from tests import generated
from tests.helpers import played

MOVES = ["keep", "swap left", "swap river 1", "swap river 10", "pick Baby Parasaurolophus"]
LONGEST_PROMPT = 9000  # as docs/language_models.md says


@pytest.mark.parametrize(
    ("reply", "move"),
    [
        ("[keep]", "keep"),
        ("I could [keep] it, but it is low.\n\nSo: [Swap Left].", "swap left"),
        ("**[SWAP RIVER 1]**", "swap river 1"),
        ("[**swap river 10**]", "swap river 10"),
        ("\\[pick baby\\_parasaurolophus\\]", "pick Baby Parasaurolophus"),
        ("```\n[[ keep. ]]\n```", "keep"),
        ("\uff3bkeep\uff3d", "keep"),
        ("[swap river 1 (Meteorite)]", "swap river 1"),
        ("[pick]", "pick Baby Parasaurolophus"),
        ("[2]", "swap left"),
        ("[3. swap river 1]", "swap river 1"),
        ("[keep] or [1]", "keep"),
        ("Keep.", "keep"),
        ("`swap left`", "swap left"),
        (" 4.\n", "swap river 10"),
        ("The 2 is low.\n\n**Answer:** swap left", "swap left"),
        ("<think>[keep] is bad</think>\nswap left", "swap left"),
        ("\x1b[31m{0} %s \ud800 [keep]", "keep"),
        ("[" * 100_000 + "keep]", "keep"),
        ("[keep] would cost me a life.\n\nFinal answer: swap left", "swap left"),
        ("My move is [keep]. The card is high.", "keep"),
        ("**[keep]**\n\nThe card is high (an 11).", "keep"),
        ("[1] <think>Or was [2] better?</think>", "keep"),
        ("[2] is bad.</think>[1]", "keep"),
        ("[THINK][2][/THINK]<reasoning>[3]</reasoning> keep", "keep"),
        ("<|channel|>analysis<|message|>[2]<|channel|>final<|message|>[1]<|return|>", "keep"),
        ("<answer>[keep]</answer>", "keep"),
        ("So the answer is $\\boxed{swap left}$.", "swap left"),
        ("[keep] is weak.\n\\[ \\boxed{\\text{Swap River 10}} \\]", "swap river 10"),
        ("\\boxed{\\textbf{[swap\\ left]}}", "swap left"),
        ("It goes in \\boxed{}, so \\boxed{2}", "swap left"),
        ("\\boxed{keep}\n\nThe card is high.", "keep"),
        ("<think>\\boxed{2}</think><answer>\nkeep\n</answer>", "keep"),
        ("It goes in <answer> tags: <ANSWER>\\boxed{keep}</ANSWER>", "keep"),
        ("<answer>I choose [swap left].</answer>", "swap left"),
        ("Final answer: keep\nNo, the 2 is low.\n**Final Answer:** swap left", "swap left"),
        ("Final answer: [keep]. Wait. Final answer: [swap left]", "swap left"),
        ("My final answer is keep.\nThe card is high.", "keep"),
        ("Final answer: \\boxed{keep}", "keep"),
        ('{"move": "swap left"}', "swap left"),
        (
            '```json\n{"why": "[keep] is bad,\nso }", "Action": "[swap river 1]"}\n```',
            "swap river 1",
        ),
        ('{"move": 4, "rejected": {"move": "keep"}}', "swap river 10"),
        ('Lives are {"me": 1}, so [keep]', "keep"),
        ('{"move": "keep"}\n\\boxed{1} <answer>keep</answer>\nFinal answer: keep\n[keep]', "keep"),
        ("[The card is low. Final answer: swap left]", "swap left"),  # TextArena adds brackets
        ('[{"move": "keep"}]', "keep"),
        ("a" + "\u0301\u0316" * 200_000 + " [1]", "keep"),
    ],
    ids=lambda value: ascii(value[:30]),
)
def test_a_reply_is_read_as_models_write_it(reply, move):
    assert MOVES[move_in(reply, MOVES)] == move


@pytest.mark.parametrize(
    ("reply", "reason"),
    [
        ("[swap]", r"several moves: \[swap left\], \[swap river 1\] and \[swap river 10\]"),
        ("[swap river]", "several moves"),
        ("[keep] or [swap left]", "several moves"),
        ("[1. swap left]", "several moves"),
        ("[keep] would be safe, but [swap deck]", "'swap deck' is not one of your legal moves"),
        ("[keep or swap left]", "not one of"),
        *((f"[{number}]", "not one of") for number in (0, 6, -1, 1.5, "9" * 5000, "")),
        ("I would not keep", "no move"),
        ("1. keep\n2. swap left", "no move"),
        ("<think>perhaps [keep]", "no move"),
        ("", "no move"),
        *(
            (reply, "no move")
            for reply in (
                "[keep] is too risky here, so my move is [swap le",
                "[keep] is too risky here, so my move is",
                "[keep] would cost me a life, so I swap left.",
                "I considered [keep]. That is too risky.",
                "I choose [keep]. No, wait, that loses.",
                "My move is [keep]. Swapping is better.",
                "My move is [keep]. Let me check whether",
                "What about [keep]?",
                "[keep],",
                "Final answer: pick Baby",
                "[THINK]One idea is [keep]",
                "<thinking>[keep]",
                "<|begin_of_thought|>[keep]",
                "[keep] <think>or rather",
                "<reasoning>[keep]</reasoning>",
            )
        ),
        *(
            (reply, "does not say which")
            for reply in (
                "I will not play [keep].",
                "[swap left] is better than [keep]",
                "I would never play $\\boxed{keep}$",
            )
        ),
        *(
            (reply, "no move")
            for reply in (
                "[keep] \\boxed{swap le",
                "\\boxed{\\text{keep}",
                "\\boxed{keep}, although let me che",
                "\\boxed{keep}. Wait, that loses.",
                "\\boxed{keep}\nFinal answer: swap le",
                "<answer>swap river 1",
                "<answer>[keep]",
                '{"move": "[keep]"',
                '{"move": "keep", "why": "it is hi',
                '{"move": ["keep", "swap left"]}',
                '{"move": true}',
                '{"rejected": {"move": "keep"}}',
                '{"a":' * 100_000,
                "\\boxed{keep}" * 101,
                "\\boxed{" * 100_000,
                "<answer>" * 100_000,
            )
        ),
        *((reply, "not one of") for reply in ("\\boxed{fly}", '{"move": ""} [keep]')),
    ],
    ids=lambda value: ascii(value[:30]),
)
def test_a_reply_that_could_mean_more_or_less_than_one_move_is_refused(reply, reason):
    with pytest.raises(UnreadableReplyError, match=reason) as refusal:
        move_in(reply, MOVES)
    assert len(str(refusal.value)) < 200


FORMS = ["\\boxed{%s}", "<answer>%s</answer>", '{"move": "%s"}', "Final answer: %s", "[%s]"]


@pytest.mark.parametrize(("first", "second"), [*permutations([*FORMS, "My move is [%s]."], 2)])
def test_two_ways_of_stating_a_move_must_agree(first, second):
    assert text.read_move(f"{first % 'keep'}\n{second % 'keep'}", MOVES) == "keep"
    corrected = {first, second} == {"[%s]", "My move is [%s]."}  # of brackets, the last counts
    found = text.read_move(f"{first % 'keep'}\n{second % 'swap left'}", MOVES)
    assert found == ("swap left" if corrected else None)


def test_read_move_gives_an_action_of_that_row_or_none(name):
    batch = dinocards.make(name).batch(30, backend="numpy", history=16)
    played(batch, 9)
    view = batch.view()
    for row, prompt in enumerate(text.prompts(view)):
        legal = [view.game.actions[action] for action in view.action_mask[row].nonzero()[0]]
        for moves in view, legal:
            assert [text.read_move(f"[{each}]", moves, row) for each in listed_in(prompt)] == legal
            assert text.read_move(f"[{len(legal)}]", moves, row) == legal[-1]
            for reply in f"[{len(legal) + 1}]", "Hm.", None:
                assert text.read_move(reply, moves, row) is None


def test_read_move_refuses_what_is_no_reply_and_no_view():
    batch = dinocards.make("super_tooth").batch(2, backend="numpy")
    batch.reset(seed=0)
    for given, words in (
        (([{"content": "[1]"}], MOVES), "must be text"),
        (("[1]", batch.view(), 2), "row of a view"),
        (("[1]", batch), "unless it is a View"),
        (("[1]", [0, 1]), "names of actions"),
    ):
        with pytest.raises(ValueError, match=words):
            text.read_move(*given)


@pytest.mark.parametrize("odd", ["Rex [1]", "Rex]", "<think>", "A*", "Answer: Keep"])
def test_a_listed_move_is_read_whatever_signs_its_name_has(odd):
    moves = ["keep", "pick A", f"pick {odd}"]
    assert [move_in(f"So: [{move}]", moves) for move in moves] == [0, 1, 2]


def test_a_silent_model_is_asked_again():
    env = text.env("very_bad_lands")
    env.reset(seed=0)
    done, info = env.step(None)
    assert (done, info["action"]) == (False, None)


def listed_in(prompt):
    return re.findall(r"^\d+\. \[(.*?)\] \S", prompt.rpartition("Your legal moves:")[2], re.M)


def test_a_game_is_played_in_words_and_goes_as_in_a_batch(name):
    env, rng = text.env(name), np.random.default_rng(0)
    env.reset(num_players=3, seed=5)
    rules, greeted, done = env.game.rules_text(), set(), False
    while not done:
        seat, prompt = env.get_observation()
        assert env.get_observation() == (seat, prompt)
        assert (rules in prompt) == (seat not in greeted)
        assert ("Since your last prompt" in prompt) == (seat in greeted)
        greeted.add(seat)
        legal = env.unwrapped.view().action_mask[0].nonzero()[0]
        assert len(listed_in(prompt)) == len(legal) > 1
        place = rng.integers(len(legal))
        done, info = env.step(f"Let me think. [{listed_in(prompt)[place]}]")
        assert info == {"action": env.game.actions[legal[place]], "error": None}
    rewards, info = env.close()
    replay = env.replay()
    assert (replay.seed, replay.end, len(replay.players)) == (5, "finished", 3)
    assert rewards == {seat: 1 if seat in replay.winners else -1 for seat in range(3)}
    assert [seat for seat in info if info[seat]["won"]] == replay.winners
    assert np.array_equal(replay.batch(backend="numpy").scores[0], env.scores)
    with pytest.raises(RuntimeError, match="game is over"):
        env.step("[keep]")


def test_a_later_prompt_tells_just_what_is_new():
    env = text.env("very_bad_lands", 2, dinosaurs="none")
    env.reset(seed=0)
    for _ in range(2):
        env.step("keep")
    seat, prompt = env.get_observation()
    assert seat == 1
    assert re.search(r"prompt:\nPlayer 1 \(you\) keeps their card.\nReveal, ", prompt)
    assert (prompt.count("is dealt"), prompt.count("loses a life")) == (1, 1)


def test_a_bad_reply_gets_the_reason_and_then_forfeits():
    env = text.env("very_bad_lands", 3, dinosaurs="none")
    env.reset(seed=0)
    _, first = env.get_observation()
    done, info = env.step("[fly]")
    seat, again = env.get_observation()
    assert (done, seat, listed_in(again)) == (False, 0, listed_in(first))
    assert again.startswith(info["error"])
    assert "'fly'" in again
    env.step("[keep]")
    assert not env.step("hm")[0]  # each decision has its own tries
    with pytest.raises(ValueError, match="must be text"):
        env.step(0)
    assert env.step("hm")[0]
    rewards, info = env.close()
    assert rewards == {0: 0, 1: -1, 2: 0}
    assert info[1] == {"end": "forfeit", "won": False, "forfeited": True} | {
        "replies": 2,
        "unreadable": 2,
    }


def test_a_refused_reset_changes_nothing():
    env = text.env("super_tooth", 2)
    with pytest.raises(RuntimeError, match="reset"):
        env.get_observation()
    env.reset(seed=1)
    before = env.get_observation()
    for wrong in {"num_players": 5}, {"num_players": 3, "seed": -1}:
        with pytest.raises(ValueError, match="whole number"):
            env.reset(**wrong)
    assert env.get_observation() == before


@pytest.mark.parametrize(("name", "players"), [("very_bad_lands", 10), ("super_tooth", 4)])
def test_prompts_use_printed_names_and_stay_short_in_a_long_game(name, players):
    game = dinocards.make(name, players)
    batch, agent = game.batch(6, backend="numpy", history=512), agents.load("random", game)
    batch.reset(seed=0)
    words = {word for action in game.actions for word in action.split()[1:] if len(word) > 9}
    code_name = re.compile("|".join(["_", "None", "(?i:assum|stand-in)", r"Player \d \d", *words]))
    for _ in range(100):
        view = batch.view()
        for prompt, mask in zip(text.prompts(view), view.action_mask, strict=True):
            assert len(prompt) <= LONGEST_PROMPT
            assert not code_name.search(prompt)
            labels = listed_in(prompt)
            assert [move_in(f"[{game.actions[a]}]", labels) for a in mask.nonzero()[0]] == [
                *range(mask.sum())
            ]
        batch.step(agent.act(view))
    assert any(re.search(r"\(\d+ earlier events are left out\)", p) for p in text.prompts(view))


def test_a_history_is_told_as_the_events_are(monkeypatch):
    monkeypatch.setattr(prompts, "MAX_STORY", 10**6)
    game = dinocards.make("very_bad_lands", 3, dinosaurs="deal")
    batch, agent = game.batch(20, history=128, record=True), agents.load("random", game)
    batch.reset(seed=0)
    for _ in range(7):
        batch.step(agent.act(batch.view()))
    for row, prompt in enumerate(text.prompts(batch.view())):
        told = prompt.replace(" (you)", "").replace("Player ", "player_")
        story = told.partition("What has happened:")[2]
        for event in batch.events(row, batch.view().seat[row]):
            if event["kind"].startswith(("swap", "show", "flood")):
                assert event["text"] in story
            if event["kind"] == "reveal":
                assert event["text"].partition(". ")[0] in story
        reveals = [e for e in batch.events(row) if e["kind"] == "reveal"]
        assert story.count("loses a life") == sum(sum(e["lost"]) for e in reveals)
        assert story.count("and is protected") + story.count(", is protected") == sum(
            sum(e["protected"]) for e in reveals
        )


def test_a_reveal_names_the_venom_that_costs_a_protected_player_a_life():
    env = text.env("very_bad_lands", 3, dinosaurs=[None, "dilophosaurus", None])
    batch = env.game.batch(1, backend="numpy", history=64)
    batch.reset(seed=0, setup={"deck": [2, 3, 9, 10]})
    for _ in range(3):
        batch.step(["keep"])
    (prompt,) = text.prompts(batch.view())
    assert "protected by the Glaciation and loses a life to the Dilophosaurus's venom." in prompt
    assert "Player 1 (you) has 3 (Glaciation) and loses a life." in prompt


def test_a_position_tells_the_turns_and_what_the_seat_knows():
    game = dinocards.make(
        "very_bad_lands", 4, dinosaurs=["protoceratops", "dimetrodon", None, None]
    )
    batch = game.batch(1, backend="numpy")
    batch.reset(seed=0, setup={"deck": [9, 2, 10, 6, 4]})
    for action in "show", "bury 4", "swap left":
        batch.step([action])
    assert text.messages(batch.view())[0][1]["content"].split("\n\n")[1].splitlines()[1:] == [
        "Round 1. The River has no card. The deck has 7 cards. "
        "From its top, card 7 is 4 (Heatwave).",
        "The players, in the order of their turns:",
        "- Player 0, the Protoceratops, has 3 lives, knocked, showed their card and holds 9 "
        "with a bonus of +4.",
        "- Player 1, the Dimetrodon, has 3 lives, buried a card and holds a hidden 5 or less.",
        "- Player 2 has 3 lives, knocked, swapped left and holds 6 (Mudslide).",
        "- Player 3 (you) has 3 lives, knocked, holds 10 and is to play.",
    ]


def test_messages_share_the_rules_and_tell_only_recent_events(name):
    batch = dinocards.make(name).batch(40, backend="numpy", history=128)
    played(batch, 18)
    view, lengths = batch.view(), []
    for (system, user), prompt in zip(text.messages(view), text.prompts(view), strict=True):
        assert system == {"role": "system", "content": view.game.rules_text()}
        assert user["role"] == "user"
        you, story, now = user["content"].split("\n\n", 2)
        heading, first, *_ = story.splitlines()
        assert prompt.endswith(f"{story.removeprefix(heading)}\n\n{now}")
        assert you in prompt
        if name == "very_bad_lands":
            assert ("is offered" if "drafted" in now else "A round is dealt") in first
            assert "Reveal" not in story
        else:
            moves = re.findall(r"^.*\(you\) (?!begins|is dealt|has \d)", story, re.M)
            assert len(moves) == first.startswith(tuple(moves))
        lengths.append(len(user["content"]) / len(prompt.removeprefix(system["content"])))
    assert np.mean(lengths) < 0.8


def test_a_prompt_does_not_depend_on_recording_and_says_if_there_is_no_history(name):
    game, found = dinocards.make(name), []
    for options in {"history": 128}, {"history": 500, "record": True}, {"record": True}:
        batch = game.batch(2, backend="numpy", **options)
        batch.reset(seed=0)
        for _ in range(9):
            batch.step(batch.view().action_mask.argmax(axis=1))
        found.append(text.prompts(batch.view()))
    assert found[0] == found[1] != found[2]
    assert "Earlier events are left out." in found[2][0]


def test_the_rules_follow_the_ruleset_and_the_options():
    powers = {"moa": {"steals": True, "night_bonus": -7}, "spinosaurus": {"show_bonus": 6}}
    ruleset = {"game": "very_bad_lands", "lives": 5, "powers": powers}
    own = dinocards.make("very_bad_lands", 2, ruleset=ruleset, dinosaurs=["moa", "spinosaurus"])
    for words in "5 lives", "Player 0 is the Moa", "7 less at Night", "6 more", "To steal":
        assert words in own.rules_text()
    assert not re.search("Dimetrodon|draft|enom", own.rules_text())
    plain = dinocards.make("very_bad_lands", 7, dinosaurs="none", reward="zero_sum", max_steps=77)
    assert re.search("7 players.*less the mean.*77 decisions.*twice", plain.rules_text(), re.S)
    assert "Dinosaur" not in plain.rules_text()

    ruleset = {"game": "super_tooth", "target": {2: 9}, "events": {"egg": 1}, "exchange": {2: 4}}
    ruleset |= {"plant_eaters": {"sea cow": {"count": 30}}, "meat_eaters": {}}
    rules = dinocards.make("super_tooth", 2, ruleset=ruleset).rules_text()
    for words in "9 tokens", "31 cards", "Sea Cow (30 cards)", "2 for 4 tokens", "Egg (1 card)":
        assert words in rules
    assert not re.search("Volcano|chase|Triceratops", rules)


def test_every_mixture_of_powers_has_its_words():
    ruleset = {"game": "very_bad_lands", "powers": generated.mixed_powers(1)}
    env, rng = text.env("very_bad_lands", ruleset=ruleset), np.random.default_rng(0)
    for seed in range(3):
        env.reset(seed=seed)
        while not env.done:
            _, info = env.step(f"[{rng.choice(listed_in(env.get_observation()[1]))}]")
            assert info["error"] is None
