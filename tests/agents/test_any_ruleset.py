"""Trained agents under a corrected ruleset."""

import pytest

import dinocards
from dinocards import agents
from dinocards.agents._shipped import weights_file
from tests.recordings import command

CORRECTED = {
    "very_bad_lands": {"lives": 2, "max_lives": 12, "iguanodon": {"bonus": 5}},
    "super_tooth": {"exchange": {3: 1, 4: 3, 5: 4}, "events": {"egg": 9, "t_rex": 1}},
}


def corrected(name, **options):
    return dinocards.make(name, ruleset={"game": name, **CORRECTED[name]}, **options)


@pytest.mark.parametrize("by_path", [False, True])
def test_the_refusal_names_the_option_with_which_it_plays_and_beats_random(name, by_path):
    game = corrected(name)
    agent = weights_file("pretrained", game) if by_path else "pretrained"
    with pytest.raises(ValueError, match="--any-ruleset, or any_ruleset=True"):
        agents.load(agent, game)
    players = [agents.load(agent, game, any_ruleset=True), "random"]
    assert agents.arena(game, players, 400, one_way=True).matchups[0].verdict == "above par"


@pytest.mark.parametrize("by_path", [False, True])
@pytest.mark.parametrize("any_ruleset", [False, True])
def test_other_actions_are_refused_even_if_there_are_as_many(by_path, any_ruleset):
    ruleset = {"game": "super_tooth", "exchange": {2: 1, 4: 2, 5: 3}}
    game = dinocards.make("super_tooth", ruleset=ruleset)
    assert len(game.actions) == len(dinocards.make("super_tooth").actions)
    with pytest.raises(ValueError, match="ruleset") as refusal:
        agents.load(
            weights_file("pretrained", game) if by_path else "pretrained",
            game,
            any_ruleset=any_ruleset,
        )
    assert "any_ruleset" not in str(refusal.value)


def test_search_passes_it_on_to_its_rollout_agent():
    game = corrected("super_tooth")
    batch = game.batch(1)
    mask = batch.reset(seed=0).action_mask
    search = agents.load("search", game, budget=4, rollout="pretrained", any_ruleset=True)
    assert mask[0, search.act(batch.view())].all()


@pytest.mark.parametrize(
    "words",
    [
        "simulate very-bad-lands --games 4 --agents pretrained,random,heuristic,pretrained",
        "arena very-bad-lands pretrained random --games 4",
        pytest.param(
            "train very-bad-lands --opponent pretrained --steps 1 --arena-games 0 --out r",
            marks=pytest.mark.slow,
        ),
    ],
)
def test_the_commands_take_it_as_a_flag(words, capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "mine.toml").write_text('game = "very_bad_lands"\nlives = 1\n')
    line = [*words.split(), "--ruleset", "mine.toml"]
    refused = command(capsys, *line)
    assert (refused.status, "--any-ruleset" in refused.err) == (2, True)
    done = command(capsys, *line, "--any-ruleset")
    assert (done.status, "very_bad_lands-v0" in done.out) == (0, True), done.err
