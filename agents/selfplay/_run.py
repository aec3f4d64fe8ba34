"""The loop around the algorithm: budget, arena results, logs, checkpoints and interruption."""

import sys
import time
import warnings
from collections.abc import Callable
from functools import partial

import numpy as np

from dinocards._core.agent import Agent
from dinocards._kit.arrays import Indices
from dinocards._kit.chance import AGENT_STREAM, derived_seed
from dinocards._util.extras import require
from dinocards._util.files import FilePath
from dinocards._util.progress import progress_bar
from dinocards._util.signals import HeldSignals, tidy_sigterm
from dinocards.agents import _tensor_files as tensor_files
from dinocards.agents._arena import arena
from dinocards.agents._own_network import Blueprint
from dinocards.agents.selfplay import _networks, _state
from dinocards.agents.selfplay._folder import STATE_KIND, Folder, holds_a_run
from dinocards.agents.selfplay._manifest import Manifest
from dinocards.agents.selfplay._ppo import Learner
from dinocards.agents.selfplay._results import Progress

BASELINES = ("random", "heuristic")
GRACE_SECONDS = 1.0  # past the budget, in which an update may still be finished
_BAR = "{percentage:3.0f}%|{bar}| {remaining} left, {desc}{postfix}"


class Run:
    def __init__(
        self,
        learner: Learner,
        blueprint: Blueprint | None,
        manifest: Manifest,
        out: FilePath | None,
        callback: Callable[[Progress], object] | None,
        progress: bool,
    ) -> None:
        self._blueprint, self._callback = blueprint, callback if learner.team.leads else None
        self._called_off = False
        self.learner, self.manifest, self.team = learner, manifest, learner.team
        self.out = out if self.team.leads else None
        self.shows = progress and self.team.leads
        self.folder: Folder | None = None
        self._signals = HeldSignals()
        self._ended = self._truncated = 0
        self._warned = False

    def to_the_end(self) -> None:
        manifest, settings = self.manifest, self.manifest.settings
        if settings.arena_games and self.team.leads:
            # The first arena on a machine compiles, which must not come out of the budget.
            arena(manifest.game, BASELINES, games=1, one_way=True, progress=False)
        if self.out is not None:
            require("matplotlib", "train")
            require("tensorboard", "train")
        with tidy_sigterm(), self._signals:
            self._move_in(manifest.steps)
            with progress_bar(1, "budget", show=self.shows) as self.bar:
                self.bar.bar_format = _BAR
                self.bar.n = self.bar.last_print_n = self.bar.initial = manifest.spent
                self._until_spent_or_signalled()
            self._save()
        if manifest.spent < 1 and not self._called_off:
            raise KeyboardInterrupt  # another process had the signal, or its handler let it pass

    def agent(self, seed: int) -> Agent:
        return _networks.as_agent(self.learner.network, self._blueprint, self.manifest, seed)

    def _move_in(self, first_step: int) -> None:
        """A run that `force` replaces stays until there is something in its place."""
        if self.out is None or self.folder is not None:
            return
        if self.manifest.steps or not holds_a_run(self.out):
            self.folder = Folder(self.out, first_step)
            self._save()

    def _until_spent_or_signalled(self) -> None:
        manifest, settings = self.manifest, self.manifest.settings
        self.team.total(0)  # no clock starts while the leader still imports or compiles
        self._started = time.perf_counter() - manifest.seconds
        saved_at, stopping = manifest.seconds, False
        while manifest.spent < 1 and not (stopping or self._called_off):
            steps, seconds = manifest.steps, manifest.seconds
            metrics = self.learner.update(1 - manifest.spent, self._in_time)
            manifest.steps += self.team.total(sum(each.decisions for each in self.learner.rooms))
            stopping = self._compare_clocks()
            self._move_in(steps)
            speed = (manifest.steps - steps) / (manifest.seconds - seconds)
            metrics["decisions_per_second"] = speed
            self._log("train", metrics)
            self._called_off = self.team.total(self._asks_to_stop(metrics)) > 0
            self._watch_truncation()
            self.bar.set_description_str(f"{manifest.steps / 1e6:,.1f}M decisions", refresh=False)
            self.bar.update(min(manifest.spent, 1) - self.bar.n)
            due = _marks(manifest.steps, settings.arena_every) > _marks(steps, settings.arena_every)
            if (due or manifest.spent >= 1 or self._called_off) and not stopping:
                self._measure()
                if manifest.spent < 1:  # an arena that uses up the time is the last
                    stopping = self._compare_clocks()
            if manifest.seconds - saved_at >= settings.save_seconds:
                self._save()
                saved_at = manifest.seconds

    def _asks_to_stop(self, metrics: dict[str, float]) -> int:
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

    def _compare_clocks(self) -> bool:
        """Whether any process has a signal. All must stop together, or some would wait for ever."""
        self.manifest.seconds, signals = self.team.largest(
            time.perf_counter() - self._started, len(self._signals.received)
        )
        return signals > 0

    def _in_time(self, ask_opponent: Callable[[], Indices]) -> Indices | None:
        minutes = self.manifest.budget_minutes
        if minutes and time.perf_counter() - self._started > 60 * minutes + GRACE_SECONDS:
            return None
        return self._signals.unless_signalled(ask_opponent)

    def _watch_truncation(self) -> None:
        manifest = self.manifest
        for tables in self.learner.rooms:
            self._ended += tables.ended
            self._truncated += tables.truncated
        enough = self._ended >= manifest.settings.tables or manifest.spent >= 1
        if enough and 2 * self._truncated > self._ended and self.team.leads and not self._warned:
            self._warned = True
            warnings.warn(
                f"{self._truncated:,} of {self._ended:,} games in training were truncated, and "
                "so paid no reward to learn from; raise max_steps (--max-steps), now "
                f"{manifest.game.options['max_steps']:,}",
                stacklevel=1,
            )

    def _measure(self) -> None:
        manifest = self.manifest
        if not (self.team.leads and manifest.settings.arena_games):
            return
        # Always the same games, so that the curve shows the agent and not the cards.
        seed = derived_seed(manifest.seed, AGENT_STREAM, 0)
        said = []
        for name in BASELINES:
            agent = self.agent(seed)
            result = self._signals.unless_signalled(partial(_against, manifest, agent, name, seed))
            if result is None:
                return
            manifest.results.append({"steps": manifest.steps, "opponent": name} | result)
            self._log("win_rate", {name: result["win_rate"]})
            said.append(f"{result['win_rate']:.1%} against {name}")
        self.bar.set_postfix_str(f"wins {', '.join(said)}", refresh=False)
        if self.shows and self.bar.disable and manifest.spent < 1:  # no terminal, so no bar
            print(f"{manifest.steps:,} decisions: wins {', '.join(said)}", file=sys.stderr)

    def _log(self, group: str, scalars: dict[str, float]) -> None:
        if self.folder is not None:
            self.folder.log(group, scalars, self.manifest.steps)

    def _save(self) -> None:
        if self.folder is None:
            return
        manifest, learner = self.manifest, self.learner
        manifest.counters = _state.counters(learner)
        facts = manifest.facts(device=str(self.team.device), processes=self.team.size)
        probe = _networks.probed(learner.network, self._blueprint, manifest.game)
        arrays, layout = _state.saved(learner)
        state = tensor_files.encode(STATE_KIND, arrays, facts | probe | {"layout": layout})
        self.folder.save(state, _networks.as_checkpoint(learner.network, manifest, probe), facts)
        self.folder.draw(
            manifest.results, f"{manifest.game.id}, {manifest.game.num_players} players"
        )


def _marks(steps: int, every: int) -> int:
    """Arena results due by now. Two come early, where the curve is steep."""
    return steps // every + (4 * steps >= every) + (16 * steps >= every)


def _against(manifest: Manifest, agent: Agent, name: str, seed: int) -> dict[str, float]:
    games = manifest.settings.arena_games
    result = arena(manifest.game, [agent, name], games, seed, one_way=True, progress=False)
    (matchup,) = result.matchups
    rate, low, high = map(float, matchup.win_rate)
    return {"games": int(matchup.games), "win_rate": rate, "low": low, "high": high}
