"""What tests/stored keeps of each released version of a game.

After adding a version or a ruleset, run `python -m tests.storing`. It only adds: what is stored is
a promise to users, so a change that breaks it needs a new version of the game.
"""

import hashlib
import json
import tomllib
import warnings
from pathlib import Path

import numpy as np

import dinocards
from dinocards import _games, envs
from tests import generated
from tests.helpers import random_actions

STORED = Path(__file__).parent / "stored"
RULESETS = sorted((STORED / "rulesets").glob("*.toml"))


def load(file):
    path = STORED / file
    return json.loads(path.read_text(encoding="utf-8")) if path.exists() else {}


def arbitrary_actions(mask, number):
    """Arbitrary legal actions that depend on no library's random numbers."""
    noise = hashlib.shake_128(str(number).encode()).digest(mask.size)
    return ((1.0 + np.frombuffer(noise, np.uint8).reshape(mask.shape)) * mask).argmax(axis=-1)


def hash_of(arrays):
    digest = hashlib.sha256()
    for array in arrays:
        digest.update(np.ascontiguousarray(array, "<f4").tobytes())
    return digest.hexdigest()[:16]


def batch_hashes(game, backend="auto"):
    batch = game.batch(48, backend=backend)
    steps, states = [batch.reset(seed=0)], []
    for number in range(100):
        steps.append(batch.step(arbitrary_actions(steps[-1].action_mask, number)))
        states += [batch.state()] if number % 10 == 0 else []
    fields = ("observation", "action_mask", "seat", "reward", "terminated")
    hashes = {field: hash_of(getattr(step, field) for step in steps) for field in fields}
    return hashes | {"state": hash_of(states)}


def env_hashes(game_id, players):
    """Of what every seat observes at every turn of a few games, also after their end."""
    env, seen = getattr(envs, game_id.replace("-", "_")).env(num_players=players), []
    for seed in (0, None, 2**53 - 1):
        env.reset(seed=seed)
        for _ in env.agent_iter():
            seen += map(env.observe, env.possible_agents)
            observation, _, terminated, truncated, _ = env.last()
            over = terminated or truncated
            env.step(None if over else arbitrary_actions(observation["action_mask"], len(seen)))
    return {key: hash_of(each[key] for each in seen) for key in ("observation", "action_mask")}


def _is_for(path, game_id):
    ruleset = tomllib.loads(path.read_text(encoding="utf-8"))
    named = next(value for key, value in ruleset.items() if key.lower() == "game")
    return _games.find(named).name == _games.find(game_id).name


def _replays(game_id, seed):
    """For each player count and each ruleset, games with every kind of end, some from setups."""
    book, rng = _games.find(game_id), np.random.default_rng(seed)
    variants = [{"num_players": players} for players in book.player_counts]
    variants += [{"ruleset": p, "reward": "zero_sum"} for p in RULESETS if _is_for(p, game_id)]
    if "dinosaurs" in book.own_options:
        fixed = ["oviraptor", None, "protoceratops", "injured_edmontosaurus"]
        variants += [{"dinosaurs": each} for each in ("deal", "none", fixed)]
    for number, options in enumerate(variants):
        for end in ("finished", ("truncated", "forfeit", "open")[number % 3]):
            game = dinocards.make(game_id, **options, max_steps=3 if end == "truncated" else None)
            batch = game.batch(1, autoreset=False, illegal="forfeit", record=True)
            setups = generated.random_setups(game, 1, rng) if rng.random() < 0.6 else None
            step = batch.reset(seed=rng.integers(2**53), setup=setups)
            for _ in range(2000 if end == "finished" else 4):
                if step.action_mask.any():
                    step = batch.step(random_actions(step.action_mask, rng))
            if end == "forfeit":
                with warnings.catch_warnings(action="ignore"):
                    batch.step(step.action_mask.argmin(axis=1))
            names = ["Zoë", "名前", 'a "quoted" name', *(f"seat {seat}" for seat in range(3, 10))]
            yield batch.replays(np.array([0]), names[: game.num_players] if seed else None)[0]


def main():
    versions, rulesets = load("versions.json"), load("rulesets.json")
    for game_id in _games.RULEBOOKS:
        for players in _games.find(game_id).player_counts:
            game = dinocards.make(game_id, players)
            versions.setdefault(game_id, {}).setdefault(
                str(players),
                {
                    "fingerprint": game.fingerprint,
                    "batch": batch_hashes(game),
                    "env": env_hashes(game_id, players),
                },
            )
        for path in RULESETS:
            if _is_for(path, game_id):
                fingerprint = dinocards.make(game_id, ruleset=path).fingerprint
                rulesets.setdefault(game_id, {}).setdefault(path.name, fingerprint)
        for seed, suffix in enumerate([".jsonl", ".jsonl.gz"]):
            if not (path := STORED / "replays" / f"{game_id}{suffix}").exists():
                dinocards.replays.write(path, _replays(game_id, seed))
    for file, data in (("versions.json", versions), ("rulesets.json", rulesets)):
        (STORED / file).write_text(json.dumps(data, indent=1) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
