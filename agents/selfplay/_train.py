"""`train`: what a run is asked to do, checked before anything is written."""

import os
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from copy import deepcopy
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from typing import Any

import dinocards.agents.selfplay._resuming as resuming
from dinocards import Game, __version__
from dinocards._util import checks
from dinocards._util.cores import checked_threads
from dinocards._util.extras import require
from dinocards._util.files import FilePath
from dinocards.agents._fingerprints import fingerprint_of
from dinocards.agents._loading import files_of
from dinocards.agents._tensor_files import Facts
from dinocards.agents.selfplay._algorithms import ALGORITHMS, MakeOptimizer
from dinocards.agents.selfplay._folder import (
    check_free,
    check_sources_are_kept,
    reserved,
    saved_state,
)
from dinocards.agents.selfplay._losses import Loss
from dinocards.agents.selfplay._manifest import (
    MAX_WEIGHT,
    MIN_WEIGHT,
    Manifest,
    OwnOptimizer,
    Progress,
    Result,
    TaskLike,
    manifest_of,
)
from dinocards.agents.selfplay._settings import Settings, given_in, opponent_tables, overridden
from dinocards.toolkit import AgentLike, as_game, checked_seed, name_of

MAX_OPPONENTS = 64


def train(
    game: Game | str | TaskLike,
    out: FilePath | None = None,
    *,
    minutes: float | None = None,
    steps: int | None = None,
    seed: int | None = None,
    algorithm: str | None = None,
    settings: Settings | None = None,
    loss: Loss | None = None,
    optimizer: MakeOptimizer | None = None,
    opponent: AgentLike | Sequence[AgentLike] | None = None,
    opponent_weights: Sequence[float] | None = None,
    mix: Sequence[Mapping[str, Any]] | None = None,
    network: Callable[..., Any] | None = None,
    network_options: Mapping[str, Any] | None = None,
    init: AgentLike | None = None,
    callback: Callable[[Progress], object] | None = None,
    resume: bool = False,
    force: bool = False,
    device: str = "cpu",
    threads: int | None = 1,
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
        algorithm: "default", "ppo" or "mmd". It supplies a loss, an optimiser and settings, and the
            next three arguments override those.
        settings: The hyperparameters. Those that you leave out are the algorithm's.
        loss: A function of `Samples` and `Outputs` that returns a scalar tensor to minimise, or one
            and a dict of numbers to log.
        optimizer: A function from a list of parameters to a `torch.optim.Optimizer`. Its own
            learning rate stands in for `Settings.learning_rate` unless you set that, and warms up
            and decays in the same way.
        opponent: An agent to train against. The learner then has one seat, drawn for each game, and
            this agent has the others. Several agents share the games.
            `Settings.opponent_share` leaves some games to self-play.
        opponent_weights: A positive number for each opponent, in proportion to which they share the
            games. By default they share them evenly.
        mix: A list of changes to the game's options, such as `[{}, {"dinosaurs": "none"}]`, so that
            one network learns to play under each. The entries share the games evenly, and may
            repeat.
        network: The class of your own `torch.nn.Module`, which is called as `network(game,
            **network_options)`. Its `forward` takes `Inputs`, and returns logits of shape (rows,
            actions) and a value of shape (rows,). Anything after those is passed on to `loss`.
        network_options: Keywords for that class. They are saved as JSON.
        init: The weights to start from: a checkpoint, a run's folder, "champion" or a trained
            agent. The network's size or options come from there too.
        callback: A function that is called with a `Progress` after each update. If it returns
            False, the run ends.
        resume: Whether to go on with the run in `out`. Arguments that you leave out keep that run's
            values, and `minutes` or `steps` is the new total.
        force: Whether to replace a run that is already in `out`.
        device: "cpu", "cuda" or "cuda:N".
        threads: The number of threads, for the games and for torch, whose rounding depends on it.
            None gives the games every core and torch one thread, and learns the same as 1.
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
    threads = None if threads is None else checked_threads(threads)
    opponents = _listed(opponent)
    if network is None and network_options is not None:
        raise ValueError("network_options needs network; ours takes width and depth from settings")
    for name, function, takes in (
        ("callback", callback, "a Progress"),
        ("loss", loss, "samples and outputs"),
        ("optimizer", optimizer, "the parameters"),
    ):
        if not (function is None or callable(function)):
            raise ValueError(f"{name} must be a function of {takes}, not {checks.show(function)}")
    algorithm = None if algorithm is None else checks.choice(algorithm, ALGORITHMS, "algorithm")
    given = given_in(settings or Settings())
    require("torch", "train")
    import dinocards.agents.selfplay._networks as networks
    from dinocards.agents._own_network import NetworkFactory
    from dinocards.agents.selfplay._distributed import process_group
    from dinocards.agents.selfplay._learner import Learner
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
            resuming.check_resumable(manifest, game, opponents, init, out)
            resuming.check_same_task(manifest, task, out)
            resuming.check_same_algorithm(manifest, algorithm, loss, optimizer, out)
            given = resuming.without_size(given, manifest, out)
            options = resuming.saved_options(manifest, factory and factory.options, out)
            factory = factory and NetworkFactory.of(network, options)
            manifest.earlier.append(manifest.recipe())
        else:
            algorithm, arrays = algorithm or "default", None
            manifest = Manifest(game, ALGORITHMS[algorithm].settings, seed=0, algorithm=algorithm)
        manifest.task = None if task is None else task.id
        manifest.settings = overridden(manifest.settings, given)
        manifest.loss = None if loss is None else _name(loss)
        _check_terms(manifest)
        manifest.seed = manifest.seed if seed is None else checked_seed(seed)
        _set_opponents(manifest, opponents, opponent_weights)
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
        group.broadcast_state(module.to(group.device))  # processes may have seeds of their own
        optimiser = _optimiser(module, optimizer, manifest, resume or "learning_rate" in given, out)
        group.check_same({"optimizer": manifest.optimizer, "rate": manifest.settings.learning_rate})
        loss = ALGORITHMS[manifest.algorithm].loss if loss is None else loss
        learner = Learner(module, loss, optimiser, manifest.settings, group, copy_of)
        if arrays is not None:
            restore(learner, arrays, manifest.counters, facts.get("layout"))
            if factory is not None:
                factory.check_class(copy_of(module).cpu(), facts, f"the run in {out}")
        games = [game.replace(**each) for each in manifest.mix] or [game]
        learner.reset(games, manifest.seed, opponents, manifest.opponent_weights, network)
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


def _listed(opponent: Any) -> list[AgentLike]:
    if isinstance(opponent, list | tuple):
        return checks.items(opponent, "opponent", MAX_OPPONENTS, 1)
    return [] if opponent is None else [opponent]


def _set_opponents(manifest: Manifest, opponents: list[AgentLike], weights: object) -> None:
    """A resumed run keeps its weights, if it keeps its opponents."""
    names = list(map(name_of, opponents))
    before, manifest.opponent = manifest.opponent, names[0] if len(names) == 1 else names or None
    if weights is not None:
        manifest.opponent_weights = [
            checks.number(each, MIN_WEIGHT, MAX_WEIGHT, "each of opponent_weights")
            for each in checks.items(weights, "opponent_weights", MAX_OPPONENTS, 1)
        ]
    elif manifest.opponent_weights and manifest.opponent != before:
        raise ValueError(
            f"the run's opponent_weights were for {checks.show(before)}; give new ones for these "
            "opponents"
        )
    shares = manifest.opponent_weights or [1] * len(names)
    if len(shares) != len(names):
        raise ValueError(
            f"opponent_weights needs a number for each of the {len(names)} opponents, "
            f"not {len(shares)}"
        )
    if len(names) > 1 and 0 in (tables := opponent_tables(manifest.settings, shares)):
        raise ValueError(
            f"{len(names)} opponents need a table each, but tables times opponent_share is "
            f"{sum(tables)}, of which {checks.show(names[tables.index(0)])} would get none"
        )


def _check_terms(manifest: Manifest) -> None:
    """A weight for a term that the loss lacks would be ignored in silence."""
    for name in () if manifest.loss else ALGORITHMS[manifest.algorithm].unread:
        if getattr(manifest.settings, name):
            raise ValueError(
                f"the loss of the algorithm {manifest.algorithm!r} does not use {name}; "
                "leave it at 0"
            )


def _optimiser(
    network: Any, make: MakeOptimizer | None, manifest: Manifest, has_rate: bool, out: object
) -> Any:
    """The manifest records a user's own, and takes its learning rate unless it `has_rate`."""
    from dinocards.agents.selfplay._optimiser import Soap, TorchOptimiser

    parameters = [each for each in network.parameters() if each.requires_grad]
    if make is None:
        built_in = ALGORITHMS[manifest.algorithm].optimizer
        return Soap(parameters) if built_in is None else TorchOptimiser(built_in, parameters)
    optimiser = TorchOptimiser(make, parameters)
    if manifest.optimizer is not None:
        resuming.check_same_optimizer(manifest.optimizer["options"], optimiser.options, out)
    manifest.optimizer = OwnOptimizer(name=_name(make), options=optimiser.options)
    if not has_rate:
        manifest.settings = replace(manifest.settings, learning_rate=optimiser.own_rate)
    return optimiser


def _name(function: Any) -> str:
    from dinocards.agents._own_network import qualified_name

    return qualified_name(function.func if isinstance(function, partial) else function)


def _check_mix(manifest: Manifest) -> None:
    if manifest.mix and manifest.opponent:
        raise ValueError("mix is for self-play, and cannot go with opponent")
    if (entries := len(manifest.mix)) > manifest.settings.tables:
        raise ValueError(f"mix has {entries} entries, so tables must be at least that")


def _plan(manifest: Manifest, opponents: int, is_warm: bool) -> Facts:
    """What the processes of a run must share. Seeds and paths may differ."""
    budget = {"steps": manifest.budget_steps, "minutes": manifest.budget_minutes}
    rest = {"mix": manifest.mix, "the number of opponents": opponents, "init": is_warm or None}
    named = {name: getattr(manifest, name) for name in ("task", "loss", "opponent_weights")}
    return {"algorithm": manifest.algorithm} | asdict(manifest.settings) | budget | rest | named


def _reserve_folder(
    stack: ExitStack, out: FilePath | None, resume: bool, force: bool, sources: list[Path]
) -> None:
    if out is not None:
        stack.enter_context(reserved(out))
        if force:
            check_sources_are_kept(out, sources)
        elif not resume:
            check_free(out)
