"""The public forms of what our own agents use."""

import pickle
import pickletools
import tomllib

import numpy as np
import pytest

import dinocards
from dinocards import agents, toolkit
from tests.helpers import played

LANDS = dinocards.make("very_bad_lands", 2, dinosaurs="none")


def test_a_game_tells_its_options_and_gives_variants():
    other = LANDS.replace(max_steps=7, reward="zero_sum")
    assert (other.max_steps, other.reward, other.fingerprint) == (7, "zero_sum", LANDS.fingerprint)
    assert other.payoffs([[True, False], [False, False]]).tolist() == [[1, -1], [0, 0]]
    assert LANDS.replace(ruleset=tomllib.loads(LANDS.ruleset_text())).ruleset == LANDS.ruleset
    assert LANDS.has_spaces_of(LANDS.ruleset | {"lives": 2})
    assert not LANDS.has_spaces_of("a path is no ruleset")
    tooth = dinocards.make("super_tooth")
    assert not tooth.has_spaces_of(tooth.ruleset | {"exchange": {"2": 1}})


def test_a_batch_tells_each_seats_dinosaur_and_which_games_were_cut_short():
    game = dinocards.make("very_bad_lands", 2, dinosaurs=["oviraptor", "iguanodon"], max_steps=7)
    batch = game.batch(50)
    batch.reset(seed=0)
    labels = np.array(game.groupings()["dinosaur"].labels)
    assert labels[batch.groups("dinosaur")].tolist() == [["oviraptor", "iguanodon"]] * 50
    batch.play_out("heuristic")
    assert batch.truncated.tolist() == (batch.scores > 0).all(axis=1).tolist()
    assert 0 < batch.truncated.sum() < 50


def test_stacked_decks_are_dealt_as_setups_are():
    decks = [[2, 9, 6, 0], [7, 3, 5, 1]]
    batch = LANDS.batch(2)
    setups = [{"lives": [1, 2], "deck": [card for card in deck if card]} for deck in decks]
    expected = batch.reset(seed=[0, 1], setup=setups).observation
    assert np.array_equal(
        toolkit.stacked(LANDS, {"lives": [1, 2]}, decks).view().observation, expected
    )
    for wrong in [[2, 2, 6]], [[2, 12]], [[2, 0, 3]], [[-1]], [[0.5]]:
        with pytest.raises(ValueError, match="deck"):
            toolkit.stacked(LANDS, {}, wrong)


def test_game_seeds_are_those_of_a_batch():
    batch = LANDS.batch(9)
    batch.reset(seed=4)
    assert toolkit.game_seeds(4, [8, 2]).tolist() == batch.seeds[[8, 2]].tolist()


def test_a_view_gives_a_shorter_window_and_its_own_seats_table():
    batch = LANDS.batch(3, history=16)
    played(batch, 5)
    view = batch.view(np.array([False, True, True]))
    short = view.with_window(2)
    assert (view.window, short.window, view.with_window(99).window) == (16, 2, 16)
    table, events = batch.table(2, view.seat[1]), view.history.events[1, : view.history.length[1]]
    played(batch, 2, seed=1)
    assert short.history.events[1].tolist() == events[-2:].tolist()
    assert view.table(1) == short.table(1) == table


def test_an_agent_of_ones_own_can_refuse_a_game_or_adapt_to_it():
    class Fussy:
        def act(self, view):
            raise AssertionError("its stand-in plays")

        def for_game(self, game):
            if game.num_players != 2:
                raise ValueError("duels only")
            return agents.load("heuristic", game)

    assert agents.load(Fussy(), LANDS, any_ruleset=True).name == "heuristic"
    with pytest.raises(ValueError, match="duels only"):
        agents.arena("very_bad_lands", [Fussy()], 4)


def test_new_pickles_name_public_paths():
    batch = LANDS.batch(2, record=True, history=2)
    for kept in LANDS, played(batch, 3), batch.history(0), batch.replay(0):
        texts = [text for _, text, _ in pickletools.genops(pickle.dumps(kept)) if type(text) is str]
        assert not [text for text in texts if text.startswith("dinocards._")]
        assert type(pickle.loads(pickle.dumps(kept))) is type(kept)


def test_stacked_games_play_their_actions_and_refuse_illegal_ones():
    swap = LANDS.actions.index("swap left")
    batch = toolkit.stacked(LANDS, {}, [[2, 9, 6], [7, 3, 6]], [[swap], [-1]], history=4)
    assert [batch.table(i)["cards"] for i in (0, 1)] == [[9, 2], [7, 3]]
    assert batch.history(0).total[0] > batch.history(0).total[1]
    with pytest.raises(dinocards.IllegalActionError):
        toolkit.stacked(LANDS, {}, [[2, 9, 6]], [[LANDS.actions.index("show")]])


def test_other_scores_are_as_if_they_had_been_set_up():
    games = toolkit.stacked(LANDS, {}, [[2, 9, 6]], history=1)
    set_up = toolkit.stacked(LANDS, {"lives": [1, 4]}, [[2, 9, 6]], history=1).view()
    changed = toolkit.with_scores(games, [1, 4]).view()
    assert np.array_equal(changed.observation, set_up.observation)
    assert changed.with_window(1, "round").history.key == set_up.history.key
    assert games.scores.tolist() == [[3, 3]]
    for wrong in [0, 1], [1, 10], [1], [1.5, 2]:
        with pytest.raises(ValueError, match=r"lives|scores"):
            toolkit.with_scores(games, wrong)
