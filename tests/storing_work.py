"""What tests/stored/work keeps: runs and arenas to resume, OpenSpiel states, and more pickles.

`python -m tests.storing_work` adds what is missing, and changes nothing that is there.
"""

import json
import os
import pickle
import signal
import zlib
from contextlib import suppress

import dinocards
from dinocards import agents
from dinocards.agents import selfplay
from tests import networks
from tests.storing import STORED, arbitrary_actions
from tests.storing_histories import going_on, hash_of

FOLDER = STORED / "work"
NAMES = ("very_bad_lands", "super_tooth")
RUN_GAME = dinocards.make("very_bad_lands", 2)
NETWORKS = {"built-in": None, "assorted": networks.Assorted, "recurrent": networks.Recurrent}
ARENA_GAMES = 24


def _under_way(name):
    batch = dinocards.make(name, 3, max_steps=60).batch(6, record=True, history=24)
    step, number = batch.reset(seed=11), 0
    while number < 8 or not (step.terminated | step.truncated).any():
        step, number = batch.step(arbitrary_actions(step.action_mask, number)), number + 1
    return batch


def _pickles(name):
    batch = _under_way(name)
    return {
        "replay": batch.final().replay(0),
        "history": batch.history(1),
        "fields": dict(batch.game.fields),
        "batch": batch,
        "resample": batch.view().resample(2, seed=3),
    }


def facts_of(kept):
    if isinstance(kept, dinocards.History):
        return {name: [str(part.dtype), hash_of([part])] for name, part in vars(kept).items()}
    if isinstance(kept, dinocards.Batch):
        return going_on(kept) | {"state": hash_of([kept.state()])}
    if isinstance(kept, dict):
        return {name: [f.slice.start, f.slice.stop, f.shape, f.bound] for name, f in kept.items()}
    return vars(kept) | {"table": kept.batch().table(0)}


def _stopped_run(folder, network):
    def interrupt(progress):
        if progress.steps == 5 * 128:
            os.kill(os.getpid(), signal.SIGINT)

    sizes = {"width": 8, "tables": 16, "rollout": 8, "pool_size": 2, "pool_every": 2}
    settings = selfplay.Settings(**sizes, pool_after=0, pool_share=0.125, arena_games=0)
    with suppress(KeyboardInterrupt):
        selfplay.train(
            RUN_GAME, folder, steps=1024, settings=settings, network=network, callback=interrupt
        )


def chances_of(folder, network):
    batch = RUN_GAME.batch(3, history=8)
    step = batch.reset(seed=2)
    for number in range(5):
        step = batch.step(arbitrary_actions(step.action_mask, number))
    agent, view = agents.load(folder, RUN_GAME, network=network), batch.view()
    return [*agent.probabilities(view)[view.action_mask].tolist(), *agent.values(view).tolist()]


def _reply_to(prompt):
    """By the first prompt alone, which is every time either answered or not."""
    menu = prompt.partition("You have replied once")[0].rpartition("Your legal moves:")[2]
    return "I cannot tell." if zlib.crc32(menu.encode()) % 4 == 0 else "The second. [2]"


def arena(record, games, **options):
    model = agents.from_text(lambda prompts: [*map(_reply_to, prompts)], name="model")
    game = dinocards.make("very_bad_lands", 2, dinosaurs="none")
    return agents.arena(
        game, [model, "heuristic"], games, seed=4, one_way=True, record=record, **options
    )


def compiled_arena(record, games, **options):
    return agents.arena("super_tooth", ["heuristic", "heuristic"], games, record=record, **options)


def outcome_of(result):
    return {key: result.to_dict()[key] for key in ("deals", "matchups", "replies")}


def _spiel_states(name):
    from dinocards.envs import open_spiel

    state, states = open_spiel.game(name, 3, history=8).new_initial_state(), {}
    for number in range(7 + 9):
        if number == 3:
            states["chance"] = state.clone()
        legal = state.legal_actions()
        state.apply_action(legal[5 * number % len(legal)])
    return states | {"playing": state, "resample": state.resample_from_infostate(1, lambda: 0.25)}


def spiel_facts(state):
    """What it holds, and how it plays on."""
    state, facts = state.clone(), {"history": state.history(), "text": str(state)}
    while state.is_chance_node():
        state.apply_action(1)
    facts["keys"] = [state.information_state_string(seat) for seat in range(3)]
    facts["tensor"] = sum(at * entry for at, entry in enumerate(state.information_state_tensor(1)))
    while not state.is_terminal():
        legal = state.legal_actions()
        state.apply_action(legal[state.move_number() % len(legal)])
    return facts | {"moves": state.move_number(), "returns": state.returns()}


def main():
    import pyspiel

    FOLDER.mkdir(exist_ok=True)
    listing = FOLDER / "facts.json"
    kept = json.loads(listing.read_text(encoding="utf-8")) if listing.exists() else {}
    for name in NAMES:
        for kind, each in _pickles(name).items():
            if not (path := FOLDER / f"{name}-v0-{kind}.pickle").exists():
                path.write_bytes(pickle.dumps(each))
                kept[path.name] = facts_of(each)
        for kind, state in _spiel_states(name).items():
            if not (path := FOLDER / f"{name}-v0-{kind}.state").exists():
                path.write_text(state.serialize(), encoding="ascii")
                both = pyspiel.serialize_game_and_state(state.get_game(), state)
                path.with_suffix(".game-and-state").write_text(both, encoding="ascii")
                path.with_suffix(".state-pickle").write_bytes(pickle.dumps(state))
                kept[path.name] = spiel_facts(state)
    for kind, network in NETWORKS.items():
        if not (path := FOLDER / f"run-{kind}").exists():
            _stopped_run(path, network)
            kept[path.name] = chances_of(path, network)
    for file, play, options in (
        ("model.jsonl", arena, {"prompts": True}),
        ("zipped.jsonl.gz", arena, {}),
        ("compiled.jsonl.gz", compiled_arena, {}),
    ):
        if not (path := FOLDER / file).exists():
            play(path, ARENA_GAMES // 3, **options)
            kept[path.name] = outcome_of(play(None, ARENA_GAMES))
    lines = ",\n".join(f"{json.dumps(key)}: {json.dumps(value)}" for key, value in kept.items())
    listing.write_text(f"{{\n{lines}\n}}\n", encoding="utf-8")


if __name__ == "__main__":
    main()
