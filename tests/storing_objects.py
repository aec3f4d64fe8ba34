"""What tests/stored keeps besides games: pickles, Gymnasium specs, a stopped run, seeded traces.

`python -m tests.storing_objects` adds what is missing, and changes nothing that is there.
"""

import json
import os
import pickle
import signal
from contextlib import suppress

import gymnasium

import dinocards
from dinocards import agents
from dinocards.agents import selfplay
from tests import learners
from tests.storing import STORED, arbitrary_actions, hash_of, load

NAMES = ("very_bad_lands", "super_tooth")
FORMS = ("single", "next_step", "same_step", "sb3")
PICKLES, SPECS, RUN = STORED / "pickles", STORED / "specs", STORED / "stopped-run"

_OPTIONS = {
    "very_bad_lands": {
        "dinosaurs": "deal",
        "ruleset": {"game": "very_bad_lands", "lives": 2, "iguanodon": {"bonus": 7}},
    },
    "super_tooth": {"ruleset": {"game": "super_tooth", "target": {3: 1}}},
}
_SETUPS = {
    "very_bad_lands": {
        "dinosaurs": ["injured_edmontosaurus", "oviraptor", "protoceratops"],
        "deck": [4, 9, 2],
    },
    "super_tooth": {"draw": ["triceratops"] * 9 + ["stegosaurus"] * 9 + ["apatosaurus"] * 9},
}


def _mid_game(name, backend):
    """A recording batch whose last step ended some games, and that step."""
    game = dinocards.make(name, 3, reward="zero_sum", max_steps=300, **_OPTIONS[name])
    batch = game.batch(12, backend=backend, record=True, illegal="forfeit")
    step, number = batch.reset(seed=5, setup=[None, _SETUPS[name], None] * 4), 0
    while number < 6 or not step.terminated.any():
        step, number = batch.step(arbitrary_actions(step.action_mask, number)), number + 1
    return batch, step


def going_on(batch):
    """Hashes and digests of what a batch holds, and of how it plays on."""
    final = batch.final()
    facts = {
        "final": [final.replay(i).digest for i in range(len(final))],
        "replays": [[batch.replay(i).digest, batch.replay(i).actions] for i in range(3)],
        "events": [len(batch.events(i, 1)) for i in range(len(batch))],
    }
    seen = [batch.state()]
    for number in range(80):
        seen += vars(batch.step(arbitrary_actions(batch.view().action_mask, number))).values()
    return facts | {"steps": hash_of(seen), "last": batch.replay(1).digest}


def _pickles(name):
    batch, step = _mid_game(name, "numba")
    return {
        "game": batch.game,
        "batch-numba": batch,
        "batch-numpy": _mid_game(name, "numpy")[0],
        "batch-undealt": batch.game.batch(12, record=True),
        "step": step,
        "replay": batch.final().replay(0),
    }


def facts_of(kept):
    if isinstance(kept, dinocards.Game):
        return {"id": kept.id, "fingerprint": kept.fingerprint, "options": kept.options}
    if isinstance(kept, dinocards.Step):
        return {name: [str(part.dtype), hash_of([part])] for name, part in vars(kept).items()}
    if isinstance(kept, dinocards.Batch):
        if not _is_dealt(kept):
            kept.reset(seed=1)
        return going_on(kept)
    return vars(kept) | {"table": kept.batch().table(0)}


def _is_dealt(batch):
    try:
        return batch.seeds is not None
    except RuntimeError:
        return False


def trace(env, steps=60):
    """Of all that a Gymnasium env or vector env returns, under arbitrary legal actions."""
    observation, info = env.reset(seed=3)
    seen = [observation]
    for number in range(steps):
        observation, reward, *flags, info = env.step(arbitrary_actions(info["action_mask"], number))
        seen += [observation, reward, *flags, info["action_mask"]]
        if isinstance(env, gymnasium.Env) and any(flags):
            observation, info = env.reset()
            seen.append(observation)
    return hash_of(seen)


def learner_trace(name, form, backend="auto"):
    options = {"opponents": "heuristic", "backend": backend}
    if form == "single":
        return trace(learners.make(name, **options), 120)
    if form != "sb3":
        return trace(learners.make_vec(name, 16, autoreset_mode=form, **options))
    from dinocards.envs.sb3 import make_vec_env

    env = make_vec_env(name, 16, seed=3, **options)
    seen = [env.reset()]
    for number in range(60):
        *arrays, infos = env.step(arbitrary_actions(env.unwrapped.action_masks(), number))
        seen += [*arrays, *(info.get("terminal_observation", 0) for info in infos)]
    return hash_of(seen)


def _envs(name):
    options = {"num_players": 3, "opponents": ["heuristic", "random"], "seat": 1, **_OPTIONS[name]}
    wrapped = gymnasium.wrappers.RecordEpisodeStatistics(learners.make(name, **options))
    return {"plain": learners.make(name), "wrapped": wrapped}


def env_of(file):
    """The environment whose spec that file holds."""
    name, _, kind = file.removesuffix(".json").split("-")
    return _envs(name)[kind]


class _Interrupting:
    """Plays as `heuristic`, and sends Ctrl-C in the middle of the run."""

    name = "heuristic"

    def __init__(self, game):
        self._agent, self._calls = agents.load("heuristic", game), 0

    def act(self, view):
        self._calls += 1
        if self._calls == 40:
            os.kill(os.getpid(), signal.SIGINT)
        return self._agent.act(view)


def _stopped_run():
    game = dinocards.make("very_bad_lands", 2, **_OPTIONS["very_bad_lands"])
    settings = selfplay.Settings(
        width=8,
        tables=16,
        rollout=8,
        pool_every=2,
        pool_share=0.125,
        arena_games=20,
        arena_every=512,
        opponent_share=0.5,
    )
    with suppress(KeyboardInterrupt):
        opponent = _Interrupting(game)
        selfplay.train(game, RUN, steps=2048, seed=7, settings=settings, opponent=opponent)


def main():
    kept = load("objects.json")
    for folder in (PICKLES, SPECS):
        folder.mkdir(exist_ok=True)
    for name in NAMES:
        for kind, each in _pickles(name).items():
            if not (path := PICKLES / f"{name}-v0-{kind}.pickle").exists():
                path.write_bytes(pickle.dumps(each))
                kept[path.name] = facts_of(each)
        for kind, env in _envs(name).items():
            if not (path := SPECS / f"{name}-v0-{kind}.json").exists():
                path.write_text(env.spec.to_json(), encoding="utf-8")
                kept[path.name] = None
        for form in FORMS:
            kept.setdefault(f"{name}-v0 {form} heuristic", learner_trace(name, form))
    if not RUN.exists():
        _stopped_run()
    lines = ",\n".join(f"{json.dumps(key)}: {json.dumps(value)}" for key, value in kept.items())
    (STORED / "objects.json").write_text(f"{{\n{lines}\n}}\n", encoding="utf-8")


if __name__ == "__main__":
    main()
