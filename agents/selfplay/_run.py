"""The loop around the algorithm: budget, arena results, logs, checkpoints and interruption."""

import signal
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from dinocards._kit.chance import AGENT_STREAM, derived_seed
from dinocards._util.files import FilePath
from dinocards._util.progress import progress_bar
from dinocards.agents import _checkpoints as checkpoints
from dinocards.agents import _tensor_files as tensor_files
from dinocards.agents._arena import arena
from dinocards.agents._policy import PolicyAgent
from dinocards.agents.selfplay._folder import STATE_KIND, Folder
from dinocards.agents.selfplay._manifest import Manifest
from dinocards.agents.selfplay._ppo import Learner

BASELINES = ("random", "heuristic")
_BAR = "{percentage:3.0f}%|{bar}| {remaining} left, {desc}{postfix}"


class Run:
    def __init__(
        self, learner: Learner, manifest: Manifest, out: FilePath | None, progress: bool
    ) -> None:
        self.learner, self.manifest, self.team = learner, manifest, learner.team
        self.out = out if self.team.leads else None
        self.shows = progress and self.team.leads
        self.folder: Folder | None = None

    def to_the_end(self) -> None:
        manifest, settings = self.manifest, self.manifest.settings
        if settings.arena_games and self.team.leads:
            # The first arena on a machine compiles, which must not come out of the budget.
            arena(manifest.game, BASELINES, games=1, one_way=True, progress=False)
        with ExitStack() as stack:
            signals = stack.enter_context(_signals_held_back())
            if self.out is not None:
                self.folder = Folder(self.out, fresh=not manifest.steps, steps=manifest.steps)
                stack.callback(self.folder.close)
            self._save()
            self.bar = stack.enter_context(progress_bar(1, "budget", show=self.shows))
            self.bar.bar_format = _BAR
            self.bar.n = self.bar.last_print_n = self.bar.initial = manifest.spent

            started = time.perf_counter() - manifest.seconds
            saved_at, stopping = manifest.seconds, 0.0
            while manifest.spent < 1 and not stopping:
                steps, seconds = manifest.steps, manifest.seconds
                metrics = self.learner.update(remaining=1 - manifest.spent)
                manifest.steps += settings.tables * settings.rollout * self.team.size
                # Processes must agree on when to stop, or some would wait for ever.
                manifest.seconds, stopping = self.team.largest(
                    time.perf_counter() - started, max(signals, default=0)
                )
                speed = (manifest.steps - steps) / (manifest.seconds - seconds)
                self._log("train", metrics | {"decisions_per_second": speed})
                self.bar.set_description_str(
                    f"{manifest.steps / 1e6:,.1f}M decisions", refresh=False
                )
                self.bar.update(min(manifest.spent, 1) - self.bar.n)
                due = _marks(manifest.steps, settings.arena_every) > _marks(
                    steps, settings.arena_every
                )
                if (due or manifest.spent >= 1) and not stopping:
                    self._measure()
                if manifest.seconds - saved_at >= settings.save_seconds:
                    self._save()
                    saved_at = manifest.seconds
            self._save()
            if stopping and not signals:
                signals.append(int(stopping))
        if manifest.spent < 1:
            raise KeyboardInterrupt  # the signal's own handler let it pass

    def _measure(self) -> None:
        manifest = self.manifest
        if not (self.team.leads and manifest.settings.arena_games):
            return
        # Always the same games, so that the curve shows the agent and not the cards.
        seed = derived_seed(manifest.seed, AGENT_STREAM, 0)
        said = []
        for name in BASELINES:
            agent = PolicyAgent(self.learner.network.policy(), seed, "selfplay")
            result = _against(manifest, agent, name, seed)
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
        manifest.counters = learner.counters()
        facts = manifest.facts(device=str(self.team.device), processes=self.team.size)
        state = tensor_files.encode(STATE_KIND, learner.arrays(), facts)
        training = [*manifest.earlier, manifest.recipe()]
        agent = checkpoints.encode(learner.network.policy(), manifest.game, training)
        self.folder.save(state, agent, facts)
        self.folder.draw(
            manifest.results, f"{manifest.game.id}, {manifest.game.num_players} players"
        )


def _marks(steps: int, every: int) -> int:
    """Arena results due by now. Two come early, where the curve is steep."""
    return steps // every + (4 * steps >= every) + (16 * steps >= every)


def _against(manifest: Manifest, agent: PolicyAgent, name: str, seed: int) -> dict[str, float]:
    games = manifest.settings.arena_games
    result = arena(manifest.game, [agent, name], games, seed, one_way=True, progress=False)
    (matchup,) = result.matchups
    rate, low, high = map(float, matchup.win_rate)
    return {"games": int(matchup.games), "win_rate": rate, "low": low, "high": high}


@contextmanager
def _signals_held_back() -> Iterator[list[int]]:
    """Ctrl-C and SIGTERM wait for the end of the block. A second Ctrl-C does not."""
    received: list[int] = []

    def hold(number: int, frame: object) -> None:
        if number == signal.SIGINT and number in received:
            raise KeyboardInterrupt
        received.append(number)

    in_charge = threading.current_thread() is threading.main_thread()
    before = {
        number: signal.signal(number, hold)
        for number in (signal.SIGINT, signal.SIGTERM)
        if in_charge and signal.getsignal(number) not in (None, signal.SIG_IGN)
    }
    try:
        yield received
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
    if received:
        signal.raise_signal(received[0])
