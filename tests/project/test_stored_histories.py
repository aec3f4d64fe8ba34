"""Every later release gives the same histories and keys, since users keep tables and networks.

If one of these fails, do not store it afresh: undo the change, or make it a new version.
"""

import json
import pickle

import pytest

from dinocards import _games
from tests.storing_histories import FOLDER, facts_of, going_on

every_version = pytest.mark.parametrize("game_id", _games.RULEBOOKS)


def stored(game_id):
    return json.loads((FOLDER / f"{game_id}.json").read_text(encoding="utf-8"))


@every_version
def test_seeded_games_have_the_stored_kinds_columns_histories_and_keys(game_id):
    assert facts_of(game_id) == stored(game_id)


@every_version
def test_a_pickled_batch_goes_on_with_its_histories(game_id, backend):
    opened = pickle.loads((FOLDER / f"{game_id}-batch-{backend}.pickle").read_bytes())
    for each in (pickle.loads(pickle.dumps(opened)), opened):
        assert going_on(each) == stored(game_id)["players"]["3"]
