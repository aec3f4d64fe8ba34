"""Recorded games for the tests of pictures, pages and GIFs."""

import dataclasses
import json
import re

import dinocards
from tests.helpers import played

EXTREMES = [("very_bad_lands", 2), ("very_bad_lands", 10), ("super_tooth", 2), ("super_tooth", 4)]
UNRULY_PLAYERS = [
    "</script><script>window.ran=1</script>",
    '"><img src=x onerror="window.ran=1"><!--',
    "\x1b[31m$title &lt; \u202e\ud800",
]
UNRULY_CARD = "</text><script>window.ran=1</script>"
UNRULY_RULESET = {
    "game": "super_tooth",
    "plant_eaters": {UNRULY_CARD: {"count": 20}},
    "meat_eaters": {"\"><b>&amp;'": {"count": 3, "eats": [UNRULY_CARD]}},
}


def batch_of(name, players, **options):
    game = dinocards.make(name, players, **options)
    return game.batch(1, backend="numpy", autoreset=False, record=True)


def replay_of(name, players, steps, seed=0, names=None, setup=None, **options):
    """A random game, left open unless it ends within `steps`."""
    batch = batch_of(name, players, **options)
    played(batch, steps, seed, setup)
    replay = batch.replay(0)
    return dataclasses.replace(replay, players=names or replay.players)


def scripted(name, players, setup, actions, seed=0, **options):
    batch = batch_of(name, players, **options)
    batch.reset(seed=[seed], setup=setup)
    for action in actions:
        batch.step([action])
    return batch.replay(0)


def venomous_reveal():
    """The Earthquake protects a 6, the Dilophosaurus loses with a 2, and its venom hits the 6."""
    setup = {"dinosaurs": ["dilophosaurus", None, None], "deck": [2, 6, 9, 8]}
    return scripted("very_bad_lands", 3, setup, ["keep"] * 3)


def data_in(page):
    return json.loads(re.search(r'type="application/json">(.*?)</script>', page)[1])
