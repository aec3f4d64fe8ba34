"""`train`: what a run is asked to do, checked before anything is written."""

import os
from contextlib import ExitStack
from dataclasses import dataclass
from typing import Any

from dinocards._core import arguments
from dinocards._core.agent import Agent, AgentLike
from dinocards._core.game import Game, as_game
from dinocards._core.names import name_of
from dinocards._engine.threads import MAX_THREADS
from dinocards._util import checks
from dinocards._util.extras import require
from dinocards._util.files import FilePath
from dinocards.agents._fit import check_game, differences, identity
from dinocards.agents._policy import PolicyAgent
from dinocards.agents.selfplay import _folder
from dinocards.agents.selfplay._manifest import Manifest, manifest_of
from dinocards.agents.selfplay._settings import Settings


@dataclass(frozen=True)
class Result:
    """What `train` returns. Steps and seconds count the whole run, with its earlier parts."""

    agent: Agent
    steps: int
    seconds: float
    arena: list[dict[str, Any]]  # steps, opponent, games, win_rate, low, high


def train(
    game: Game | str,
    out: FilePath | None = None,
    *,
    minutes: float | None = None,
    steps: int | None = None,
    seed: int | None = None,
    settings: Settings | None = None,
    opponent: AgentLike | None = None,
    resume: bool = False,
    force: bool = False,
    device: str = "cpu",
    threads: int = 1,
    progress: bool = False,
) -> Result:
    """Train one policy for all seats, for some `minutes` or `steps` (decisions, by any seat).

    Args:
        game: A Game, or a game's name.
        out: A folder for checkpoints and logs. Without one, nothing is written.
        minutes, steps: The budget; give one of them.
        seed: 0 by default.
        settings: The algorithm's, as a `Settings`.
        opponent: The learner then has one seat, drawn for each game, at a table of this agent.
            See `Settings.opponent_share`.
        resume: Go on with the run in `out`. Whatever is left out is as the run had it, and a
            budget is the new total.
        force: Replace a run in `out`.
        device: "cpu", "cuda" or "cuda:N".
        threads: For torch.
        progress: Show a bar and the arena's results.
    """
    game = as_game(game)
    if not isinstance(settings, Settings | None):
        raise ValueError(f"settings must be a selfplay.Settings, not {checks.show(settings)}")
    if not isinstance(out, str | os.PathLike | None) or out == "":
        raise ValueError(f"out must be a folder's path, not {checks.show(out)}")
    resume, force = checks.boolean(resume, "resume"), checks.boolean(force, "force")
    if resume and (force or out is None):
        raise ValueError("resume needs the run's folder as out, and cannot go with force")
    threads = checks.integer(threads, 1, MAX_THREADS, "threads")
    require("torch", "train")
    from dinocards.agents.selfplay._ppo import Learner
    from dinocards.agents.selfplay._run import Run
    from dinocards.agents.selfplay._team import assembled

    with assembled(device, threads) as team, ExitStack() as stack:
        # Every process makes this exchange, though the others may have been given no folder.
        team.leaders(lambda: _take_folder(stack, out, must_be_free=not (resume or force)))
        if resume and out is not None:
            arrays, facts = team.leaders(lambda: _folder.saved_state(out))
            manifest = manifest_of(facts, out)
            _check_resumable(manifest, game, settings, opponent, out)
            manifest.earlier.append(manifest.recipe())
        else:
            manifest, arrays = Manifest(game, Settings(), seed=0), None
        manifest.settings = settings or manifest.settings
        manifest.seed = manifest.seed if seed is None else arguments.seed(seed)
        manifest.opponent = None if opponent is None else name_of(opponent)
        if not resume or steps is not None or minutes is not None:
            manifest.set_budget(steps, minutes)
        if manifest.spent >= 1:
            raise ValueError(
                f"the run in {out} has used up this budget, with {manifest.steps:,} steps in "
                f"{manifest.seconds / 60:.3g} minutes; to go on, give a larger total"
            )

        learner = Learner(game, manifest.settings, manifest.seed, team)
        if arrays is not None:
            learner.restore(arrays, manifest.counters)
        learner.sit_down(opponent)
        Run(learner, manifest, out, progress).to_the_end()
        agent = PolicyAgent(learner.network.policy(), manifest.seed, "selfplay")
    return Result(
        agent.made_for(identity(game)), manifest.steps, manifest.seconds, manifest.results
    )


def _take_folder(stack: ExitStack, out: FilePath | None, *, must_be_free: bool) -> None:
    if out is not None:
        stack.enter_context(_folder.reserved(out))
        if must_be_free:
            _folder.check_free(out)


def _check_resumable(
    saved: Manifest, game: Game, settings: Settings | None, opponent: object, out: FilePath
) -> None:
    run = f"the run in {out}"
    check_game(identity(saved.game), game, run)
    theirs, ours = (each.options | {"ruleset": None} for each in (saved.game, game))
    if found := differences(theirs, ours):
        raise ValueError(f"{run} has other game options: {found}")
    for name in ("width", "depth"):
        if settings and (kept := getattr(saved.settings, name)) != getattr(settings, name):
            raise ValueError(f"{run} has {name} {kept}, which cannot change")
    if saved.opponent is not None and opponent is None:
        raise ValueError(f"{run} has the opponent {checks.show(saved.opponent)}; give it again")
