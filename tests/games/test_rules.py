"""Whole games against the referees: the table, the legal actions, and what each seat remembers."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import dinocards
from dinocards._games.super_tooth import cards as super_tooth
from dinocards._games.very_bad_lands import cards as very_bad_lands
from tests import generated
from tests.helpers import every_seating, legal_names, tables
from tests.referees import refereed


def follow(game, size, steps, backend="numba"):
    """Returns the phases and verbs that came up."""
    setups, met = generated.random_setups(game, size), set()
    games = refereed(game, np.arange(size), setups, steps, backend=backend)
    for number, (batch, referees) in enumerate(games):
        seat = number % game.num_players
        masks, scores, observations = batch.view().action_mask, batch.scores, batch.observe(seat)
        own_tables, guesses = tables(batch, seat), tables(batch.resample(seat, number))
        for row, referee in enumerate(referees):
            if len(referee.actions) < number:
                continue
            table = referee.table()
            assert {key: referee.claimed[key] for key in table} == table
            assert legal_names(game, masks[row]) == referee.legal
            assert scores[row].tolist() == table.get("lives", table.get("tokens"))

            expected = referee.observation(seat)
            for name, field in game.fields.items():
                assert field.of(observations)[row].tolist() == expected[name], name
            assert own_tables[row]["remembered"] == referee.memory(seat)
            assert referee.allows(seat, guesses[row])
            met |= {referee.phase, *(action.split()[0] for action in referee.actions[-1:])}
    return met


@every_seating
def test_games_follow_the_rules_and_seats_remember_what_they_saw(name, players):
    assert "over" in follow(dinocards.make(name, players), size=16, steps=60)


@pytest.mark.slow
def test_the_referees_meet_every_phase_and_verb(name, backend):
    game = dinocards.make(name)
    phases = {
        "very_bad_lands": {"draft", "swap", "lament", "over"},
        "super_tooth": {"event", "egg", "quetzalcoatlus", "volcano", "meat", "over"},
    }
    verbs = {action.split()[0] for action in game.actions}
    assert follow(game, size=48, steps=40, backend=backend) == phases[name] | verbs


@pytest.mark.slow
@pytest.mark.parametrize("extreme", generated.EXTREMES)
def test_extreme_rulesets_follow_the_rules(extreme):
    follow(generated.EXTREMES[extreme](), size=6, steps=30)


@pytest.mark.slow
@settings(max_examples=30)
@given(data=st.data())
def test_generated_rulesets_follow_the_rules(name, data):
    follow(data.draw(generated.games(name)), size=4, steps=25)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("layout", "constant"),
    [(very_bad_lands, "LOWEST_KNOCK"), (very_bad_lands, "SHAKEN_TO"), (super_tooth, "LANDSCAPE")],
)
def test_the_referees_notice_a_changed_rule(layout, constant, monkeypatch):
    game = dinocards.make(layout.__name__.split(".")[-2])
    follow(game, size=16, steps=20, backend="numpy")  # so the change alone is to blame
    wrong = getattr(layout, constant) - 1
    monkeypatch.setattr(layout, constant, wrong)
    with pytest.raises(AssertionError):
        follow(game, size=16, steps=20, backend="numpy")  # Numba would cache the wrong rule
