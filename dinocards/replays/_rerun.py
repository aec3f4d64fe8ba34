"""Playing recorded games again in batches, and checking that they go as they went."""

from collections.abc import Iterator, Sequence
from functools import cache, partial
from itertools import groupby
from operator import attrgetter
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from dinocards._core.arguments import MAX_EVENTS
from dinocards._core.batch import Replay, deal, engine_of
from dinocards._core.recording import digests_of
from dinocards._engine.interface import FORFEIT, SKIP, Engine, StepObservations
from dinocards._kit import piles
from dinocards._kit.states import END_NAMES, FORFEITED, seats_in
from dinocards._util.arrays import Indices
from dinocards._util.files import FilePath
from dinocards.replays._skimming import Script, script_of, scripts

if TYPE_CHECKING:
    from dinocards._core.batch import Game

# A file is read in windows, which close at the first of these limits.
WINDOW_GAMES = 2048
WINDOW_DECISIONS = 2**17
WINDOW_RULESETS = 64
WINDOW_EVENTS = 2**22  # in its histories, at 16 bytes each


class DivergenceError(ValueError):
    """A recorded game that goes another way when it is played again."""

    def __init__(self, path: FilePath, index: int, fault: str) -> None:
        super().__init__(f"{path}: game {index} goes another way: {fault}")
        self.index, self.fault = index, fault

    def __reduce__(self) -> tuple[type[ValueError], tuple[str]]:
        return ValueError, (str(self),)  # out of a data loader's worker, the message is enough


class Entry(NamedTuple):
    number: int  # of the game in its file
    game: "Game"
    replay: Replay


class Watch(NamedTuple):
    """What to keep of each decision, besides its observation, mask and seat."""

    history: int  # the window, or 0
    state: bool


class Rerun:
    """Replays of one Game, played side by side. Decisions are kept game by game, in order."""

    def __init__(
        self, entries: Sequence[Script | Entry], backend: str, watch: Watch | None = None
    ) -> None:
        self.game = entries[0].game
        self.numbers = np.array([entry.number for entry in entries])
        self.replays = [script_of(*each) if isinstance(each, Entry) else each for each in entries]
        self.lengths = np.array([len(replay.actions) for replay in self.replays])
        self.starts = self.lengths.cumsum() - self.lengths  # the row of each game's first decision
        self.faults: dict[int, str] = {}  # by the game's number
        self.actions = np.concatenate([replay.actions for replay in self.replays], dtype=np.int64)
        self.seen: dict[
            str, NDArray[Any]
        ] = {}  # by the field of a StepObservations or a History, or "state"
        self._watch = watch
        self.engine = self._dealt(backend)  # which is left with the games as they ended
        self._play()
        self._judge()

    def _blame(self, row: int, fault: str) -> None:
        self.faults.setdefault(int(self.numbers[row]), fault)

    def _dealt(self, backend: str) -> Engine:
        window = self._watch.history if self._watch else 0
        batch = self.game.batch(len(self.replays), backend=backend, history=window)
        seeds = [replay.seed for replay in self.replays]
        setups = [replay.setup for replay in self.replays]
        try:
            deal(batch, seeds, setups if any(setups) else None)
        except ValueError:
            alone = self.game.batch(1, backend=backend)
            for row, (seed, setup) in enumerate(zip(seeds, setups, strict=True)):
                try:
                    deal(alone, [seed], setup)
                except ValueError:
                    self._blame(row, "its setup ends the game before any decision")
                    setups[row] = None
            deal(batch, seeds, setups)
        return engine_of(batch)

    def _play(self) -> None:
        # The longest games come first, so those that still have actions are the first so many.
        rows = np.argsort(-self.lengths)
        engine, starts = self.engine.take(rows), self.starts[rows]
        faultless = np.ones(len(rows), np.bool_)
        sight = engine.sight()
        still_playing = len(rows) - np.bincount(self.lengths).cumsum()[:-1]  # (steps,)
        for step, playing in enumerate(still_playing.tolist()):
            if 2 * playing <= len(engine):  # so that one long game stays cheap
                self.engine.put(rows[: len(engine)], engine)
                engine = engine.take(np.arange(playing))
            places = starts[:playing] + step
            if self._watch:
                self._keep(self._watch, engine, sight, places)
            actions = np.full(len(engine), SKIP)
            np.copyto(actions[:playing], self.actions[places], where=faultless[:playing])
            for slot in engine.refused(actions, actions != SKIP):
                name = self.game.actions[actions[slot]]
                self._blame(rows[slot], f"at step {step}, {name!r} is not legal")
                actions[slot], faultless[slot] = SKIP, False
            if self._watch:
                _, sight = engine.step(actions, autoreset=False)
            else:
                engine.advance(actions, autoreset=False)
        self.engine.put(rows[: len(engine)], engine)

    def _keep(self, watch: Watch, engine: Engine, sight: StepObservations, places: Indices) -> None:
        """Note what lies before the first so many games of the engine."""
        playing, arrays = len(places), sight._asdict()
        if watch.history:
            seats = sight.seat[:playing]
            arrays |= engine.recall(np.arange(playing), seats, watch.history)._asdict()
        if watch.state:
            arrays["state"] = engine.book.state(engine.columns())
        for name, array in arrays.items():
            if name not in self.seen:
                self.seen[name] = np.empty((len(self.actions), *array.shape[1:]), array.dtype)
            if array.ndim == 2:  # a row moves faster as one item
                piles.items(self.seen[name]).put(places, piles.items(array)[:playing])
            else:
                self.seen[name][places] = array[:playing]

    def _judge(self) -> None:
        """Compare the games, whose actions have all been played, with what was recorded."""
        engine = self.engine
        # The action that forfeits is left out, so such a game has stopped short of its end.
        forfeits = np.array([replay.end == "forfeit" for replay in self.replays])
        if forfeits.any():
            engine.advance(np.where(forfeits, FORFEIT, SKIP), autoreset=False)
        winners_in = cache(partial(seats_in, num_players=self.game.num_players))
        found = zip(
            self.replays,
            *(each.tolist() for each in (engine.steps, engine.end, engine.winners, engine.to_play)),
            digests_of(engine.book, engine.states()),
            strict=True,
        )
        for row, (replay, steps, end, bits, seat, digest) in enumerate(found):
            if steps < len(replay.actions):
                self._blame(row, f"it is over after {steps} of its {len(replay.actions)} actions")
            elif END_NAMES[end] != replay.end:
                self._blame(row, f"its end is {END_NAMES[end]!r}, not {replay.end!r}")
            elif end == FORFEITED and seat != replay.offender:
                self._blame(row, f"seat {seat} is to play, so {replay.offender} cannot forfeit")
            elif (winners := winners_in(bits)) != replay.winners:
                self._blame(row, f"its winners are {winners}, not {replay.winners}")
            elif digest != replay.digest:
                self._blame(row, "its final table has another digest")


def reruns(path: FilePath, backend: str, watch: Watch | None = None) -> Iterator[Rerun]:
    """Every game of a file, up to the first that is broken or goes another way, which raises."""
    for window in _windows(path, watch.history if watch else 0):
        played = [Rerun(group, backend, watch) for group in _by_game(window)]
        faults = {number: fault for rerun in played for number, fault in rerun.faults.items()}
        if faults:
            first = min(faults)
            for group in _by_game([entry for entry in window if entry.number < first]):
                yield Rerun(group, backend, watch)
            raise DivergenceError(path, first, faults[first])
        while played:
            yield played.pop(0)


def _by_game(window: Sequence[Script]) -> list[list[Script]]:
    groups: dict[Game, list[Script]] = {}
    for game, run in groupby(window, attrgetter("game")):
        groups.setdefault(game, []).extend(run)
    return list(groups.values())


def _windows(path: FilePath, history: int) -> Iterator[list[Script]]:
    window: list[Script] = []
    games: set[int] = set()
    decisions = events = 0
    try:
        for script in scripts(path):
            if history:
                events += _events(path, script, history)
            window.append(script)
            games.add(id(script.game))
            decisions += len(script.actions)
            if (
                len(window) == WINDOW_GAMES
                or decisions >= WINDOW_DECISIONS
                or events >= WINDOW_EVENTS
                or len(games) == WINDOW_RULESETS
            ):
                yield window
                window, games, decisions, events = [], set(), 0, 0
    except ValueError:
        yield window  # the whole games come before the news of a broken line
        raise
    yield window


def _events(path: FilePath, script: Script, history: int) -> int:
    """In the histories of a game's decisions, and in the final one of each seat."""
    events = history * (len(script.actions) + len(script.players))
    if events > MAX_EVENTS:
        raise ValueError(
            f"{path}: with history={history}, the {len(script.actions):,} decisions of game "
            f"{script.number} would keep more than {MAX_EVENTS:,} events; use a shorter window"
        )
    return events
