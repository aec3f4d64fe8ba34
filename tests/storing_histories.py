"""What tests/stored/histories keeps: the histories and keys of seeded games, and pickled batches.

`python -m tests.storing_histories` adds what is missing, and changes nothing that is there.
"""

import hashlib
import json
import pickle
import warnings

import numpy as np

import dinocards
from dinocards import _games
from tests.storing import STORED, arbitrary_actions

FOLDER = STORED / "histories"
SETUPS = {
    "very_bad_lands": {"deck": [4, 9, 2, 5], "first_player": 1},
    "super_tooth": {
        "hot_sun": True,
        "landscape": ["egg", "stegosaurus"],
        "discard": ["volcano"],
        "banished": ["allosaurus"],
    },
}


def hash_of(arrays):
    """Of every bit: a key does not fit a float."""
    digest = hashlib.sha256()
    for array in arrays:
        digest.update(np.ascontiguousarray(array, array.dtype.newbyteorder("<")).tobytes())
    return digest.hexdigest()[:16]


def under_way(game_id, players, backend="auto"):
    """A batch with a setup, whose last step forfeited a game."""
    game = dinocards.make(game_id, players, max_steps=36)
    setup = SETUPS[game.name]
    if game.name == "super_tooth":
        setup = setup | {"hands": [["triceratops", "apatosaurus"]] * players}
    batch = game.batch(16, backend=backend, illegal="forfeit", history=40)
    step = batch.reset(seed=0, setup=[None, setup] * 8)
    for number in range(4):
        step = batch.step(arbitrary_actions(step.action_mask, number))
    with warnings.catch_warnings(action="ignore"):
        batch.step(step.action_mask.argmin(axis=1), np.arange(16) == 0)
    return batch


def going_on(batch):
    """Hashes of a batch's histories, and of those of its ended games, as it plays on."""
    seen, players = [], batch.game.num_players
    for number in range(40):
        seen += [batch.view().history, batch.final().history(number % players)]
        batch.step(arbitrary_actions(batch.view().action_mask, number))
    hashes = {field: hash_of(getattr(each, field) for each in seen) for field in vars(seen[0])}
    return hashes | {"first key": int(seen[0].key[0])}


def facts_of(game_id):
    game, counts = dinocards.make(game_id), _games.find(game_id).player_counts
    return {
        "kinds": list(game.event_kinds),
        "columns": {name: field.bound for name, field in game.event_fields.items()},
        "players": {str(players): going_on(under_way(game_id, players)) for players in counts},
    }


def main():
    FOLDER.mkdir(exist_ok=True)
    for game_id in _games.RULEBOOKS:
        if not (path := FOLDER / f"{game_id}.json").exists():
            path.write_text(json.dumps(facts_of(game_id), indent=1) + "\n", encoding="utf-8")
        for backend in ("numba", "numpy"):
            if not (path := FOLDER / f"{game_id}-batch-{backend}.pickle").exists():
                path.write_bytes(pickle.dumps(under_way(game_id, 3, backend)))


if __name__ == "__main__":
    main()
