"""The loop around the algorithm: budget, arena results, logs, checkpoints and interruption."""

import sys
import time
import warnings
from collections.abc import Callable
from functools import partial
from typing import Any, get_args

import numpy as np

import dinocards.agents._tensor_files as tensor_files
from dinocards import Agent
from dinocards._util.arrays import Indices
from dinocards._util.extras import require
from dinocards._util.files import FilePath
from dinocards._util.progress import progress_bar
from dinocards._util.signals import HeldSignals, tidy_sigterm
from dinocards.agents._arena import arena
from dinocards.agents._own_network import NetworkFactory
from dinocards.agents._stored import upgraded_state
from dinocards.agents._tensor_files import Arrays
from dinocards.agents._torch_state import flatten_state, load_into, unflatten_state
from dinocards.agents.selfplay._curves import draw_arenas, draw_scores, shown_score
from dinocards.agents.selfplay._folder import STATE_KIND, Folder, holds_a_run
from dinocards.agents.selfplay._learner import Learner
from dinocards.agents.selfplay._manifest import (
    ArenaEntry,
    Baseline,
    Counters,
    CurveEntry,
    Manifest,
    Progress,
    TaskLike,
)
from dinocards.agents.selfplay._networks import as_agent, as_checkpoint, probe_facts
from dinocards.agents.selfplay._settings import Settings
from dinocards.toolkit import agent_seed

BASELINES = get_args(Baseline)
CURVE_POINTS = 8  # on a task by default, beside the two early ones
GRACE_SECONDS = 1.0  # past the budget, in which an update may still be finished
_BAR = "{percentage:3.0f}%|{bar}| {remaining} left, {desc}{postfix}"


class Run:
    """Updates a Learner until the budget is spent, a signal comes or the callback says stop."""

    def __init__(
        self,
        learner: Learner,
        factory: NetworkFactory | None,
        manifest: Manifest,
        task: TaskLike | None,
        out: FilePath | None,
        callback: Callable[[Progress], object] | None,
        progress: bool,
    ) -> None:
        self._factory, self._callback = factory, callback if learner.group.is_main else None
        self._task, self._stopped_by_callback = task, False
        self.learner, self.manifest, self.group = learner, manifest, learner.group
        self.out = out if self.group.is_main else None
        self.shows_progress = progress and self.group.is_main
        self.folder: Folder | None = None
        self._signals = HeldSignals()
        self._ended = self._truncated = 0
        self._warned = False

    def train(self) -> None:
        manifest, settings = self.manifest, self.manifest.settings
        if settings.arena_games and self.group.is_main and self._task is None:
            # The first arena on a machine compiles, which must not come out of the budget.
            arena(manifest.game, BASELINES, games=1, one_way=True, progress=False)
        if self.out is not None:
            require("matplotlib", "train")
            require("tensorboard", "train")
        with tidy_sigterm(), self._signals:
            # A slip in a new loss or optimiser shows in the first update, and must leave no run.
            if manifest.steps or not (manifest.loss or manifest.optimizer):
                self._open_folder(manifest.steps)
            with progress_bar(1, "budget", show=self.shows_progress) as self.bar:
                self.bar.bar_format = _BAR
                self.bar.n = self.bar.last_print_n = self.bar.initial = manifest.spent
                self._loop()
            self._save()
        if manifest.spent < 1 and not self._stopped_by_callback:
            raise KeyboardInterrupt  # another process had the signal, or its handler let it pass

    def agent(self, seed: int) -> Agent:
        return as_agent(self.learner.network, self._factory, self.manifest, seed)

    def _open_folder(self, first_step: int) -> None:
        """A run that `force` replaces stays until there is something in its place."""
        if self.out is None or self.folder is not None:
            return
        if self.manifest.steps or not holds_a_run(self.out):
            self.folder = Folder(self.out, first_step)
            self._save()

    def _loop(self) -> None:
        manifest, settings = self.manifest, self.manifest.settings
        self.group.sum(0)  # no clock starts while rank 0 still imports or compiles
        self._started = time.perf_counter() - manifest.seconds
        saved_at, stopping = manifest.seconds, False
        while manifest.spent < 1 and not (stopping or self._stopped_by_callback):
            steps, seconds = manifest.steps, manifest.seconds
            metrics = self.learner.update(manifest.spent, self._unless_stopping)
            decisions = sum(collector.decisions for collector in self.learner.collectors)
            manifest.steps += self.group.sum(decisions)
            stopping = self._synchronise()
            self._open_folder(steps)
            speed = (manifest.steps - steps) / (manifest.seconds - seconds)
            metrics["decisions_per_second"] = speed
            self._log("train", metrics)
            self._stopped_by_callback = self.group.sum(self._run_callback(metrics)) > 0
            self._warn_of_truncation()
            self.bar.set_description_str(f"{manifest.steps / 1e6:,.1f}M decisions", refresh=False)
            self.bar.update(min(manifest.spent, 1) - self.bar.n)
            every = settings.arena_every
            if self._task is not None and every == Settings.arena_every:
                every = -(-(manifest.budget_steps or 1) // CURVE_POINTS)
            due = _arenas_due(manifest.steps, every) > _arenas_due(steps, every)
            if (due or manifest.spent >= 1 or self._stopped_by_callback) and not stopping:
                self._measure()
                if manifest.spent < 1:  # an arena that uses up the time is the last
                    stopping = self._synchronise()
            if manifest.seconds - saved_at >= settings.save_seconds:
                self._save()
                saved_at = manifest.seconds

    def _run_callback(self, metrics: dict[str, float]) -> int:
        if self._callback is None:
            return 0
        manifest = self.manifest
        progress = Progress(manifest.steps, manifest.seconds, metrics, self.agent(manifest.seed))
        try:
            answer = self._callback(progress)
        except Exception:
            self._save()  # a slip in a report must not cost the training
            raise
        return int(answer is False or answer is np.False_)

    def _synchronise(self) -> bool:
        """Take the latest clock, and say if any process has a signal: all must stop together."""
        self.manifest.seconds, signals = self.group.max(
            time.perf_counter() - self._started, len(self._signals.received)
        )
        return signals > 0

    def _unless_stopping(self, ask_opponents: Callable[[], Indices]) -> Indices | None:
        minutes = self.manifest.budget_minutes
        if minutes and time.perf_counter() - self._started > 60 * minutes + GRACE_SECONDS:
            return None
        return self._signals.unless_signalled(ask_opponents)

    def _warn_of_truncation(self) -> None:
        manifest = self.manifest
        for collector in self.learner.collectors:
            self._ended += collector.ended
            self._truncated += collector.truncated
        enough = self._ended >= manifest.settings.tables or manifest.spent >= 1
        if enough and 2 * self._truncated > self._ended and self.group.is_main and not self._warned:
            self._warned = True
            warnings.warn(
                f"{self._truncated:,} of {self._ended:,} games in training were truncated, and "
                "so paid no reward to learn from; raise max_steps (--max-steps), now "
                f"{manifest.game.options['max_steps']:,}",
                stacklevel=1,
            )

    def _measure(self) -> None:
        manifest = self.manifest
        if not (self.group.is_main and manifest.settings.arena_games):
            return
        summary = self._play_arenas() if self._task is None else self._score(self._task)
        if summary is None:  # a signal came
            return
        self.bar.set_postfix_str(summary, refresh=False)
        # Without a terminal there is no bar.
        if self.shows_progress and self.bar.disable and manifest.spent < 1:
            print(f"{manifest.steps:,} decisions: {summary}", file=sys.stderr)

    def _score(self, task: TaskLike) -> str | None:
        manifest = self.manifest
        agent = self.agent(agent_seed(0, 0))  # it draws as the run's checkpoint would
        try:
            score = self._signals.unless_signalled(partial(task.curve_score, agent, threads=1))
        except Exception:
            self._save()  # a score that is refused must not cost the training
            raise
        if score is None:
            return None
        value, low, high = score
        manifest.curve.append(CurveEntry(steps=manifest.steps, value=value, low=low, high=high))
        self._log("score", {task.curve_measure: value})
        return f"{task.curve_measure} {shown_score(task.curve_measure, value)}"

    def _play_arenas(self) -> str | None:
        manifest = self.manifest
        # Always the same games, so that the curve shows the agent and not the cards.
        seed = agent_seed(manifest.seed, 0)
        summary = []
        for name in BASELINES:
            agent = self.agent(seed)
            result = self._signals.unless_signalled(partial(_against, manifest, agent, name, seed))
            if result is None:
                return None
            manifest.results.append(result)
            self._log("win_rate", {name: result["win_rate"]})
            summary.append(f"{result['win_rate']:.1%} against {name}")
        return f"wins {', '.join(summary)}"

    def _log(self, section: str, scalars: dict[str, float]) -> None:
        if self.folder is not None:
            self.folder.log(section, scalars, self.manifest.steps)

    def _save(self) -> None:
        if self.folder is None:
            return
        manifest, learner = self.manifest, self.learner
        manifest.counters = counters_of(learner)
        facts = manifest.facts(device=str(self.group.device), processes=self.group.size)
        probe = probe_facts(learner.network, self._factory, manifest.game)
        arrays, layout = flatten_state(state_of(learner))
        state = tensor_files.encode(STATE_KIND, arrays, facts | probe | {"layout": layout})
        self.folder.save(state, as_checkpoint(learner.network, manifest, probe), facts)
        if self._task is None:
            title = f"{manifest.game.id}, {manifest.game.num_players} players"
            self.folder.plot(len(manifest.results), partial(draw_arenas, manifest.results, title))
        else:
            self.folder.plot(len(manifest.curve), partial(draw_scores, manifest.curve, self._task))


def _arenas_due(steps: int, every: int) -> int:
    """Arena results due by now. Two come early, where the curve is steep."""
    return steps // every + (4 * steps >= every) + (16 * steps >= every)


def _against(manifest: Manifest, agent: Agent, name: Baseline, seed: int) -> ArenaEntry:
    games = manifest.settings.arena_games
    result = arena(manifest.game, [agent, name], games, seed, one_way=True, progress=False)
    (matchup,) = result.matchups
    rate, low, high = map(float, matchup.win_rate)
    return ArenaEntry(
        steps=manifest.steps,
        opponent=name,
        games=int(matchup.games),
        win_rate=rate,
        low=low,
        high=high,
    )


def counters_of(learner: Learner) -> Counters:
    return Counters(
        updates=learner.updates,
        descents=learner.optimiser.steps,
        pool=len(learner.pool),
        critic_updates=learner.critic_updates,
    )


def state_of(learner: Learner) -> dict[str, Any]:
    """With its counters, this is all that resuming needs."""
    state = learner.network.state_dict(prefix="network.")
    state |= learner.optimiser.state_dict(prefix="optimiser.")
    for number, past in enumerate(learner.pool):
        state |= past.state_dict(prefix=f"pool.{number}.")
    return state


def restore(learner: Learner, arrays: Arrays, counters: Counters, layout: object = None) -> None:
    source = "the saved run"
    state = unflatten_state(upgraded_state(arrays, counters["pool"]), layout, source)
    learner.updates, learner.optimiser.steps = counters["updates"], counters["descents"]
    learner.critic_updates = counters["critic_updates"]
    learner.pool = [learner.copy_of(learner.network) for _ in range(counters["pool"])]

    pool = {f"pool.{number}.": past for number, past in enumerate(learner.pool)}
    for prefix, network in ({"network.": learner.network} | pool).items():
        names = [name for name in state if name.startswith(prefix)]
        load_into(network, {name.removeprefix(prefix): state.pop(name) for name in names}, source)
    learner.optimiser.load_state_dict(state, "optimiser.", source)
