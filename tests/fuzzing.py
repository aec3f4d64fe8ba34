"""Seeded fuzzing of the readers of rulesets, setups and replays.

Input must be refused with a ValueError, or else be playable. For a longer run than the tests':

    NUMBA_BOUNDSCHECK=1 python -m tests.fuzzing SEED ROUNDS
"""

import copy
import gzip
import json
import random
import sys
import tempfile
from collections import Counter
from pathlib import Path

import numba
import numpy as np

import dinocards
from dinocards import replays
from dinocards._core.batch import engine_of, rulebook_of
from tests.helpers import BACKENDS, PLAYER_COUNTS, assert_same_step, random_actions
from tests.recordings import recorded

NUMBERS = [0, 0, 1, 1, 2, 3, 4, 5, 11, 12, 16, 17, 100, 127, 128, 200, 250, 255, 256, -1, -100]
ODDITIES = [None, True, 1.5, float("nan"), 2**31, 2**64, "", "draw", "\x1b\x00", "\ud800", [], {}]
SPLINTERS = [b"[", b"]", b"{", b"}", b'"', b"\\", b"\n", b"=", b",", b"\xff", b"\x00", b"9", b"-"]
STEPS = 25


def places(data):
    """Every (container, key) in nested lists and dicts."""
    if isinstance(data, dict | list):
        for key in data if isinstance(data, dict) else range(len(data)):
            yield data, key
            yield from places(data[key])


def mutated(data, rng):
    """Mostly with values of the right type, so that much of it gets past the first check."""
    data = copy.deepcopy(data)
    for _ in range(rng.choice([1, 1, 2, 3])):
        if not (spots := list(places(data))):
            break
        holder, key = rng.choice(spots)
        value, roll = holder[key], rng.random()
        kin = [other[k] for other, k in spots if type(other[k]) is type(value)]
        if roll < 0.1:
            holder[key] = copy.deepcopy(rng.choice(ODDITIES))
        elif roll < 0.25:
            del holder[key]
        elif roll < 0.4 and isinstance(holder, dict):
            holder[rng.choice([str(rng.choice(NUMBERS)), f"{key}é"])] = copy.deepcopy(value)
        elif roll < 0.6 and isinstance(value, list):
            holder[key] = copy.deepcopy(value) * rng.choice([0, 2, 4, 8])
        elif type(value) is int:
            holder[key] = rng.choice(NUMBERS)
        else:
            holder[key] = copy.deepcopy(rng.choice(kin))
    return data


def damaged(content, rng):
    at = rng.randrange(len(content))
    splinter = rng.choice([b"", *SPLINTERS]) * rng.choice([1, 1, 1, 2000])
    return content[:at] + splinter + content[at + rng.choice([0, 1, 1, 20, 10**6]) :]


def a_setup(game, rng):
    """A setup that is right for the shipped ruleset, from a position that was reached."""
    table = (
        recorded(game, 1, rng.randrange(999), steps=rng.randrange(30)).replays[0].batch().table(0)
    )
    keys = ["active", "hands", "tokens", "landscape", "discard", "banished", "hot_sun", "draw"]
    keys += ["lives", "first_player", "deck", "offers" if table.get("offers") else "dinosaurs"]
    if "draw" in table:
        del table["draw"][rng.choice([0, 3, 10, 99]) :]  # cards to spare for a mutation
    return {key: table[key] for key in keys if key in table and rng.random() < 0.8}


def play(game, setup, seed, scratch):
    """Both backends agree, every number keeps its bound, and the games can be told and stored."""
    batches = [game.batch(8, backend=backend, record=True) for backend in BACKENDS]
    steps = [batch.reset(seed=seed, setup=setup) for batch in batches]
    rng = np.random.default_rng(seed)
    for _ in range(STEPS):
        assert_same_step(*steps)
        assert steps[0].action_mask.any(axis=1).all()
        actions = random_actions(steps[0].action_mask, rng)
        steps = [batch.step(actions) for batch in batches]
    compiled = batches[-1]
    for _ in range(10 * STEPS):  # further than the slower backend has time for
        observation = compiled.step(compiled.view().random_actions(seed)).observation
        seed += 1
    for name, field in game.fields.items():
        assert field.of(observation).max(initial=0) <= field.bound, name
    assert np.array_equal(compiled.resample(0, seed).observe(0), compiled.observe(0))
    assert compiled.view().text(0).replace("\n", "").isprintable()
    replays.write(scratch, compiled.replays(np.arange(2)), overwrite=True)
    assert (
        sum(map(len, replays.transitions(scratch))) == engine_of(compiled).column("steps")[:2].sum()
    )


def accepts(read):
    """What was read, or None after a refusal fit to be shown."""
    try:
        return read()
    except ValueError as error:
        message = str(error)
    assert message.isprintable(), message
    assert 10 < len(message) < 3000, message
    return None


def fuzz_ruleset(base, rng, scratch):
    ruleset = mutated(base.options["ruleset"], rng)
    if rng.random() < 0.3:
        scratch.write_bytes(damaged(rulebook_of(base).ruleset_toml().encode(), rng))
        ruleset = scratch
    game = accepts(lambda: dinocards.make(base.name, base.num_players, ruleset=ruleset))
    if game is not None:
        scratch.write_text(rulebook_of(game).ruleset_toml(), encoding="utf-8")
        assert dinocards.make(base.name, base.num_players, ruleset=scratch) == game
        play(game, None, rng.randrange(999), scratch)
    return game


def fuzz_setup(base, rng, scratch):
    setup, seed = mutated(a_setup(base, rng), rng), rng.randrange(999)
    step = accepts(lambda: base.batch(8).reset(seed=seed, setup=setup))
    if step is not None:
        play(base, setup, seed, scratch)
    return step


def fuzz_replay(base, rng, scratch):
    replay = recorded(base, 1, rng.randrange(999), steps=rng.randrange(30)).replays[0]
    line = vars(replay) | {"setup": a_setup(base, rng) if rng.random() < 0.3 else None}
    part = {key: line.pop(key) for key in rng.sample(list(line), rng.choice([1, 2, len(line)]))}
    content = json.dumps(line | mutated(part, rng)).encode()
    if rng.random() < 0.3:
        replays.write(scratch, [replay] * 2, overwrite=True)
        content = damaged(rng.choice([gzip.compress, bytes])(scratch.read_bytes()), rng)
    scratch.write_bytes(content)
    found = accepts(lambda: list(replays.read(scratch)))
    in_batches = accepts(lambda: list(replays.transitions(scratch)))
    alone = accepts(lambda: [each.batch().events(0) for each in found or []])
    assert in_batches is None or None not in (found, alone)
    return found


def bounds_are_checked():
    if not numba.config.BOUNDSCHECK:
        return False
    batch = dinocards.make("super_tooth").batch(1, backend="numba")
    batch.reset(seed=0)
    try:
        engine_of(batch).observations(np.array([1]), np.array([0]))  # one game past the last
    except IndexError:
        return True
    return False


def main(seed, rounds):
    counts = Counter()
    with tempfile.TemporaryDirectory() as folder:
        for number in range(rounds):
            for name, players in PLAYER_COUNTS.items():
                for fuzz in (fuzz_ruleset, fuzz_setup, fuzz_replay):
                    case = f"{seed} {number} {name} {fuzz.__name__}"
                    rng = random.Random(case)
                    try:
                        game = dinocards.make(name, rng.choice(players))
                        accepted = fuzz(game, rng, Path(folder, "input")) is not None
                    except BaseException as error:
                        error.add_note(f"in the case {case!r}")
                        raise
                    counts[f"{name} {fuzz.__name__} {'accepted' if accepted else 'refused'}"] += 1
    print(json.dumps({"bounds_checked": bounds_are_checked(), "counts": counts}, sort_keys=True))


if __name__ == "__main__":
    main(int(sys.argv[1]), int(sys.argv[2]))
