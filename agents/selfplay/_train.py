"""`train`: what a run is asked to do, checked before anything is written."""

import os
from dataclasses import dataclass
from typing import Any

from dinocards._backends.threads import MAX_THREADS
from dinocards._core import arguments, checks
from dinocards._core.agent import Agent, AgentLike, name_of
from dinocards._core.errors import require
from dinocards._core.files import FilePath
from dinocards._core.game import Game
from dinocards.agents import _checkpoints as checkpoints
from dinocards.agents._policy import PolicyAgent
from dinocards.agents.selfplay import _folder
from dinocards.agents.selfplay._record import Record, decode_state
from dinocards.agents.selfplay._settings import Settings


@dataclass(frozen=True)
class Result:
    """What `train` returns. Steps and seconds count the whole run, with its earlier parts."""

    __module__ = "dinocards.agents.selfplay"

    agent: Agent
    steps: int
    seconds: float
    arena: list[dict[str, Any]]  # steps, opponent, games, win_rate, low, high


def train(
    game: Game,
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

    `out` is a folder for checkpoints and logs. With `opponent`, the learner has one seat, drawn
    for each game, at a table of that agent; see `Settings.opponent_share`. `seed` defaults to 0.
    With `resume`, whatever is left out is as the run had it, and a budget is the new total.
    """
    if not isinstance(game, Game):
        raise ValueError(f"game must come from dinocards.make, not be {checks.show(game)}")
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

    with assembled(device, threads) as team:
        if resume and out is not None:
            state = team.leaders(_folder.saved_state(out) if team.leads else b"")
            record, arrays = decode_state(state, out)
            _check_resumable(record, game, settings, opponent, out)
            record.earlier.append(record.recipe())
        else:
            record, arrays = Record(game, Settings(), seed=0), None
            if out is not None and team.leads and not force:
                _folder.check_free(out)
        record.settings = settings or record.settings
        record.seed = record.seed if seed is None else arguments.seed(seed)
        record.opponent = None if opponent is None else name_of(opponent)
        if not resume or steps is not None or minutes is not None:
            record.set_budget(steps, minutes)
        if record.spent >= 1:
            raise ValueError(
                f"the run in {out} has used up this budget, with {record.steps:,} steps in "
                f"{record.seconds / 60:.3g} minutes; to go on, give a larger total"
            )

        learner = Learner(game, record.settings, record.seed, team)
        if arrays is not None:
            learner.restore(arrays, record.counters)
        learner.sit_down(opponent)
        Run(learner, record, out, progress).to_the_end()
        agent = PolicyAgent(learner.network.policy(), record.seed, "selfplay")
    return Result(agent, record.steps, record.seconds, record.results)


def _check_resumable(
    saved: Record, game: Game, settings: Settings | None, opponent: object, out: FilePath
) -> None:
    run = f"the run in {out}"
    checkpoints.check_game(checkpoints.identity(saved.game), game, run)
    theirs, ours = (each.options | {"ruleset": None} for each in (saved.game, game))
    if found := checkpoints.differences(theirs, ours):
        raise ValueError(f"{run} has other game options: {found}")
    for name in ("width", "depth"):
        if settings and (kept := getattr(saved.settings, name)) != getattr(settings, name):
            raise ValueError(f"{run} has {name} {kept}, which cannot change")
    if saved.opponent is not None and opponent is None:
        raise ValueError(f"{run} has the opponent {checks.show(saved.opponent)}; give it again")
