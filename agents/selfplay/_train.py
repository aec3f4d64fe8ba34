"""`train`: what a run is asked to do, checked before anything is written."""

import os
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from copy import deepcopy
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from typing import Any

from dinocards import Game, __version__
from dinocards._util import checks
from dinocards._util.extras import require
from dinocards._util.files import FilePath
from dinocards.agents._checkpoints import needs_its_class
from dinocards.agents._fingerprints import fingerprint_of
from dinocards.agents._fit import check_game, differences, identity
from dinocards.agents._loading import files_of
from dinocards.agents._tensor_files import Facts
from dinocards.agents.selfplay._folder import (
    check_free,
    check_sources_are_kept,
    reserved,
    saved_state,
)
from dinocards.agents.selfplay._manifest import Manifest, Progress, Result, TaskLike, manifest_of
from dinocards.agents.selfplay._settings import Settings
from dinocards.toolkit import AgentLike, as_game, checked_seed, name_of

MAX_OPPONENTS = 64
MAX_THREADS = 256  # torch's


def train(
    game: Game | str | TaskLike,
    out: FilePath | None = None,
    *,
    minutes: float | None = None,
    steps: int | None = None,
    seed: int | None = None,
    settings: Settings | None = None,
    opponent: AgentLike | Sequence[AgentLike] | None = None,
    mix: Sequence[Mapping[str, Any]] | None = None,
    network: Callable[..., Any] | None = None,
    network_options: Mapping[str, Any] | None = None,
    init: AgentLike | None = None,
    callback: Callable[[Progress], object] | None = None,
    resume: bool = False,
    force: bool = False,
    device: str = "cpu",
    threads: int = 1,
    progress: bool = False,
) -> Result:
    """Train one policy that plays every seat, by self-play. This needs the `train` extra.

    Args:
        game: A Game, a game's name, or a task from `tasks.get`. A task brings its game and its
            budget, and its score is the learning curve.
        out: A folder for checkpoints and logs. Without one, nothing is written.
        minutes: How long to train. Give either this or `steps`.
        steps: How many decisions to train for, counted over all seats. On a task, the default is
            the task's budget.
        seed: The seed of the run. By default it is 0, or the resumed run's.
        settings: The hyperparameters.
        opponent: An agent to train against. The learner then has one seat, drawn for each game, and
            this agent has the others. Several agents share the games evenly.
            `Settings.opponent_share` leaves some games to self-play.
        mix: A list of changes to the game's options, such as `[{}, {"dinosaurs": "none"}]`, so that
            one network learns to play under each. The entries share the games evenly, and may
            repeat.
        network: The class of your own `torch.nn.Module`, which is called as `network(game,
            **network_options)`. Its `forward` takes `Inputs`, and returns logits of shape (rows,
            actions) and a value of shape (rows,).
        network_options: Keywords for that class. They are saved as JSON.
        init: The weights to start from: a checkpoint, a run's folder, "champion" or a trained
            agent. The network's size or options come from there too.
        callback: A function that is called with a `Progress` after each update. If it returns
            False, the run ends.
        resume: Whether to go on with the run in `out`. Arguments that you leave out keep that run's
            values, and `minutes` or `steps` is the new total.
        force: Whether to replace a run that is already in `out`.
        device: "cpu", "cuda" or "cuda:N".
        threads: The number of threads that torch uses.
        progress: Whether to show a progress bar and the win rates along the way.
    """
    task, game = (game, game.game) if isinstance(game, TaskLike) else (None, as_game(game))
    if task is not None:
        _check_protocol(task, minutes, init)
        steps = task.steps if steps is None and not resume else steps
    if not isinstance(settings, Settings | None):
        raise ValueError(f"settings must be a selfplay.Settings, not {checks.show(settings)}")
    if not isinstance(out, str | os.PathLike | None) or out == "":
        raise ValueError(f"out must be a folder's path, not {checks.show(out)}")
    resume, force = checks.boolean(resume, "resume"), checks.boolean(force, "force")
    if resume and (force or out is None):
        raise ValueError("resume needs the run's folder as out, and cannot go with force")
    threads = checks.integer(threads, 1, MAX_THREADS, "threads")
    opponents = _listed(opponent)
    if network is None and network_options is not None:
        raise ValueError("network_options needs network; ours takes width and depth from settings")
    if not (callback is None or callable(callback)):
        raise ValueError(f"callback must be a function of a Progress, not {checks.show(callback)}")
    require("torch", "train")
    import dinocards.agents.selfplay._networks as networks
    from dinocards.agents._own_network import NetworkFactory
    from dinocards.agents.selfplay._distributed import process_group
    from dinocards.agents.selfplay._ppo import Learner
    from dinocards.agents.selfplay._run import Run, restore

    factory = None if network is None else NetworkFactory.of(network, network_options)
    with process_group(device, threads) as group, ExitStack() as stack:
        group.check_same(
            {"version": __version__, "resume": resume, "game": game.id, **game.options}
        )
        # Every process makes this exchange, though the others may have been given no folder.
        sources = [file for each in (init, *opponents) for file in files_of(each)]
        group.run_on_main(lambda: _reserve_folder(stack, out, resume, force, sources))
        if resume and out is not None:
            arrays, facts = group.run_on_main(lambda: saved_state(out))
            manifest = manifest_of(facts, out)
            _check_resumable(manifest, game, opponents, init, out)
            _check_same_task(manifest, task, out)
            settings = settings and _of_the_same_size(settings, manifest, out)
            options = _saved_options(manifest, factory and factory.options, out)
            factory = factory and NetworkFactory.of(network, options)
            manifest.earlier.append(manifest.recipe())
        else:
            manifest, arrays = Manifest(game, Settings(), seed=0), None
        manifest.task = None if task is None else task.id
        manifest.settings = settings or manifest.settings
        manifest.seed = manifest.seed if seed is None else checked_seed(seed)
        manifest.opponent = _opponent_names(opponents, manifest.settings)
        if mix is not None:
            manifest.set_mix(mix)
        _check_mix(manifest)
        if not resume or steps is not None or minutes is not None:
            manifest.set_budget(steps, minutes)
        group.check_same(_plan(manifest, len(opponents), init is not None and not resume))
        if manifest.spent >= 1:
            raise ValueError(
                f"the run in {out} has used up this budget, with {manifest.steps:,} steps in "
                f"{manifest.seconds / 60:.3g} minutes; to go on, give a larger total"
            )

        if init is None or arrays is not None:
            module = networks.new_network(manifest, factory)
        else:
            module, factory = networks.warm_start(manifest, init, factory)
            manifest.init = name_of(init)
        if factory is not None:
            manifest.network = factory.facts()
            networks.check_own_network(module, factory, game, manifest.settings)
        group.check_same({"network": networks.architecture(module, factory)})
        networks.set_precision(module, manifest.settings, group.device)
        copy_of = deepcopy if factory is None else partial(factory.copy_of, game=game)
        learner = Learner(module, manifest.settings, group, copy_of)
        if arrays is not None:
            restore(learner, arrays, manifest.counters, facts.get("layout"))
            if factory is not None:
                factory.check_class(copy_of(module).cpu(), facts, f"the run in {out}")
        games = [game.replace(**each) for each in manifest.mix] or [game]
        learner.reset(games, manifest.seed, opponents, network)
        manifest.opponent_fingerprints = [*map(fingerprint_of, learner.opponents)]
        group.check_same({"opponent": manifest.opponent_fingerprints})
        run = Run(learner, factory, manifest, task, out, callback, progress)
        if task is not None:
            task.check_training(run.agent(manifest.seed), learner.opponents)
        run.train()
    arena = [dict(entry) for entry in manifest.results]
    curve = [dict(entry) for entry in manifest.curve]
    agent = run.agent(manifest.seed)
    return Result(agent, manifest.steps, manifest.seconds, arena, manifest.task, curve)


def _check_protocol(task: TaskLike, minutes: object, init: object) -> None:
    if minutes is not None:
        raise ValueError(f"the budget of {task.id} is in decisions, so give steps and not minutes")
    if init is not None:
        raise ValueError(
            f"the budget of {task.id} counts from random weights; to start from init, train on its "
            "game instead"
        )


def _check_same_task(saved: Manifest, task: TaskLike | None, out: FilePath) -> None:
    if saved.task is None and task is not None:
        raise ValueError(f"the run in {out} is not on a task; give its game to resume it")
    if saved.task != (task and task.id):
        raise ValueError(f"the run in {out} is on the task {saved.task}; give that to resume it")


def _listed(opponent: Any) -> list[AgentLike]:
    if isinstance(opponent, list | tuple):
        return checks.items(opponent, "opponent", MAX_OPPONENTS, 1)
    return [] if opponent is None else [opponent]


def _opponent_names(opponents: list[AgentLike], settings: Settings) -> str | list[str] | None:
    names = list(map(name_of, opponents))
    if len(names) < 2:
        return names[0] if names else None
    if (tables := round(settings.tables * settings.opponent_share)) < len(names):
        raise ValueError(
            f"{len(names)} opponents need a table each, but tables times opponent_share is {tables}"
        )
    return names


def _check_mix(manifest: Manifest) -> None:
    if manifest.mix and manifest.opponent:
        raise ValueError("mix is for self-play, and cannot go with opponent")
    if (entries := len(manifest.mix)) > manifest.settings.tables:
        raise ValueError(f"mix has {entries} entries, so tables must be at least that")


def _plan(manifest: Manifest, opponents: int, is_warm: bool) -> Facts:
    """What the processes of a run must share. Seeds and paths may differ."""
    budget = {"steps": manifest.budget_steps, "minutes": manifest.budget_minutes}
    rest = {"mix": manifest.mix, "the number of opponents": opponents, "init": is_warm or None}
    return asdict(manifest.settings) | budget | rest | {"task": manifest.task}


def _reserve_folder(
    stack: ExitStack, out: FilePath | None, resume: bool, force: bool, sources: list[Path]
) -> None:
    if out is not None:
        stack.enter_context(reserved(out))
        if force:
            check_sources_are_kept(out, sources)
        elif not resume:
            check_free(out)


def _check_resumable(
    saved: Manifest, game: Game, opponents: list[AgentLike], init: object, out: FilePath
) -> None:
    run = f"the run in {out}"
    check_game(identity(saved.game), game, run)
    theirs, ours = (each.options | {"ruleset": None} for each in (saved.game, game))
    if found := differences(theirs, ours):
        raise ValueError(f"{run} has other game options: {found}")
    if saved.opponent is not None and not opponents:
        raise ValueError(f"{run} has the opponent {checks.show(saved.opponent)}; give it again")
    if init is not None and name_of(init) != saved.init:
        raise ValueError(f"{run} did not start from {name_of(init)!r}; leave init out to resume it")


def _of_the_same_size(settings: Settings, saved: Manifest, out: FilePath) -> Settings:
    size = {name: getattr(saved.settings, name) for name in ("width", "depth")}
    for name, kept in size.items():
        if kept != getattr(settings, name) and not (saved.init or saved.network):
            raise ValueError(f"the run in {out} has {name} {kept}, which cannot change")
    return replace(settings, **size)


def _saved_options(saved: Manifest, given: Facts | None, out: FilePath) -> Facts | None:
    """Those of the run's own network. `given` is None if no class was given."""
    run = f"the run in {out}"
    if saved.network is None:
        if given is not None:
            raise ValueError(f"{run} has the built-in network; leave network out to resume it")
        return None
    if given is None:
        raise needs_its_class(saved.network, run)
    if given and (found := differences(saved.network["options"], given)):
        raise ValueError(f"{run} has other network_options: {found}")
    return saved.network["options"]
