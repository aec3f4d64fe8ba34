"""The loop around the algorithm: budget, arena results, logs, checkpoints and interruption."""

import signal
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from dinocards._core.chance import AGENT_STREAM, derived_seed
from dinocards._core.files import FilePath
from dinocards._core.progress import progress_bar
from dinocards.agents import _checkpoints as checkpoints
from dinocards.agents import _tensor_files as tensor_files
from dinocards.agents._arena import arena
from dinocards.agents._policy import PolicyAgent
from dinocards.agents.selfplay._folder import STATE_KIND, Folder
from dinocards.agents.selfplay._ppo import Learner
from dinocards.agents.selfplay._record import Record

YARDSTICKS = ("random", "heuristic")
_BAR = "{percentage:3.0f}%|{bar}| {remaining} left, {desc}{postfix}"


class Run:
    def __init__(
        self, learner: Learner, record: Record, out: FilePath | None, progress: bool
    ) -> None:
        self.learner, self.record, self.team = learner, record, learner.team
        self.out = out if self.team.leads else None
        self.shows = progress and self.team.leads
        self.folder: Folder | None = None

    def to_the_end(self) -> None:
        record, settings = self.record, self.record.settings
        if settings.arena_games and self.team.leads:
            # The first arena on a machine compiles, which must not come out of the budget.
            arena(record.game, YARDSTICKS, games=1, one_way=True, progress=False)
        with ExitStack() as stack:
            signals = stack.enter_context(_signals_held_back())
            if self.out is not None:
                self.folder = Folder(self.out, fresh=not record.steps, steps=record.steps)
            self._save()
            self.bar = stack.enter_context(progress_bar(1, "budget", show=self.shows))
            self.bar.bar_format = _BAR
            self.bar.n = self.bar.last_print_n = self.bar.initial = record.spent

            started = time.perf_counter() - record.seconds
            saved_at, stopping = record.seconds, 0.0
            while record.spent < 1 and not stopping:
                steps, seconds = record.steps, record.seconds
                metrics = self.learner.update(remaining=1 - record.spent)
                record.steps += settings.tables * settings.rollout * self.team.size
                # Processes must agree on when to stop, or some would wait for ever.
                record.seconds, stopping = self.team.largest(
                    time.perf_counter() - started, max(signals, default=0)
                )
                speed = (record.steps - steps) / (record.seconds - seconds)
                self._log("train", metrics | {"decisions_per_second": speed})
                self.bar.set_description_str(f"{record.steps / 1e6:,.1f}M decisions", refresh=False)
                self.bar.update(min(record.spent, 1) - self.bar.n)
                due = _marks(record.steps, settings.arena_every) > _marks(
                    steps, settings.arena_every
                )
                if (due or record.spent >= 1) and not stopping:
                    self._measure()
                if record.seconds - saved_at >= settings.save_seconds:
                    self._save()
                    saved_at = record.seconds
            self._save()
            if stopping and not signals:
                signals.append(int(stopping))
        if record.spent < 1:
            raise KeyboardInterrupt  # the signal's own handler let it pass

    def _measure(self) -> None:
        record = self.record
        if not (self.team.leads and record.settings.arena_games):
            return
        # Always the same games, so that the curve shows the agent and not the cards.
        seed = derived_seed(record.seed, AGENT_STREAM, 0)
        said = []
        for name in YARDSTICKS:
            agent = PolicyAgent(self.learner.network.policy(), seed, "selfplay")
            result = _against(record, agent, name, seed)
            record.results.append({"steps": record.steps, "opponent": name} | result)
            self._log("win_rate", {name: result["win_rate"]})
            said.append(f"{result['win_rate']:.1%} against {name}")
        self.bar.set_postfix_str(f"wins {', '.join(said)}", refresh=False)
        if self.shows and self.bar.disable and record.spent < 1:  # no terminal, so no bar
            print(f"{record.steps:,} decisions: wins {', '.join(said)}", file=sys.stderr)

    def _log(self, group: str, scalars: dict[str, float]) -> None:
        if self.folder is not None:
            self.folder.logs.add(group, scalars, self.record.steps)

    def _save(self) -> None:
        if self.folder is None:
            return
        record, learner = self.record, self.learner
        record.counters = learner.counters()
        facts = record.facts(device=str(self.team.device), processes=self.team.size)
        state = tensor_files.encode(STATE_KIND, learner.arrays(), facts)
        training = [*record.earlier, record.recipe()]
        agent = checkpoints.encode(learner.network.policy(), record.game, training)
        self.folder.save(state, agent, facts)
        self.folder.draw(record.results, f"{record.game.id}, {record.game.num_players} players")


def _marks(steps: int, every: int) -> int:
    """Arena results due by now. Two come early, where the curve is steep."""
    return steps // every + (4 * steps >= every) + (16 * steps >= every)


def _against(record: Record, agent: PolicyAgent, name: str, seed: int) -> dict[str, float]:
    games = record.settings.arena_games
    result = arena(record.game, [agent, name], games, seed, one_way=True, progress=False)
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
