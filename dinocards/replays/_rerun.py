"""Playing recorded games again in batches, and checking that they go as they went."""

from collections.abc import Iterator, Sequence
from itertools import chain
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from dinocards._core.errors import IllegalActionError
from dinocards._core.internals import dealer_of, rulebook_of
from dinocards._core.replay import Replay, digest_of
from dinocards._kit.arrays import Flags
from dinocards._kit.states import END_NAMES, RUNNING, seats_in
from dinocards._util.files import FilePath
from dinocards.replays._reading import Parser, lines

if TYPE_CHECKING:
    from dinocards._core.batch import Batch
    from dinocards._core.game import Game

# A file is read in windows, which close at the first of these limits.
WINDOW_GAMES = 2048
WINDOW_DECISIONS = 2**17
WINDOW_RULESETS = 64
_TABLES_AT_ONCE = 32  # few enough to be freed before the garbage collector comes for them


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


class Rerun:
    """Replays of one Game, played side by side. Decisions are kept game by game, in order."""

    def __init__(self, entries: Sequence[Entry], backend: str, *, observe: bool = False) -> None:
        self.game = game = entries[0].game
        self.numbers = np.array([entry.number for entry in entries])
        self.replays = [entry.replay for entry in entries]
        self.lengths = np.array([len(replay.actions) for replay in self.replays])
        self.faults: dict[int, str] = {}  # by the game's number
        names = chain.from_iterable(replay.actions for replay in self.replays)
        self.actions = np.fromiter(
            map(rulebook_of(game).action_numbers.__getitem__, names), np.int64
        )
        kept = len(self.actions) if observe else 0
        self.observations = np.empty((kept, game.observation_size), np.uint8)
        self.masks = np.empty((kept, len(game.actions)), np.bool_)
        self.seats = np.empty(kept, np.int64)
        self._starts = self.lengths.cumsum() - self.lengths
        self._play(self._dealt(backend), observe)

    def _blame(self, row: int, fault: str) -> None:
        self.faults.setdefault(int(self.numbers[row]), fault)

    def _dealt(self, backend: str) -> "Batch":
        batch = self.game.batch(len(self.replays), backend=backend, autoreset=False)
        seeds = [replay.seed for replay in self.replays]
        setups = [replay.setup for replay in self.replays]
        try:
            dealer_of(batch).deal(seeds, setups if any(setups) else None)
        except ValueError:
            alone = self.game.batch(1, backend=backend)
            for row, (seed, setup) in enumerate(zip(seeds, setups, strict=True)):
                try:
                    dealer_of(alone).deal([seed], setup)
                except ValueError:
                    self._blame(row, "its setup ends the game before any decision")
                    setups[row] = None
            dealer_of(batch).deal(seeds, setups)
        return batch

    def _play(self, batch: "Batch", observe: bool) -> None:
        rows, left = np.arange(len(batch)), self.lengths.copy()  # both by slot of the batch
        step = 0
        while True:
            playing = left > 0
            # Games that are through leave the batch, so that one long game stays cheap.
            if 2 * np.count_nonzero(playing) <= len(batch):
                self._judge(batch.clone(~playing), rows[~playing])
                if not playing.any():
                    return
                batch, rows, left = batch.clone(playing), rows[playing], left[playing]
                continue
            places = (self._starts[rows] + step) * playing
            if observe:
                self._observe(batch, playing, places[playing])
            actions = self.actions[places]
            try:
                dealer_of(batch).advance(actions, playing)
            except IllegalActionError:
                for slot in dealer_of(batch).engine.refused(actions, playing):
                    name = self.game.actions[actions[slot]]
                    self._blame(rows[slot], f"at step {step}, {name!r} is not legal")
                    left[slot] = 0
                continue
            left -= playing
            step += 1

    def _observe(self, batch: "Batch", playing: Flags, places: np.ndarray) -> None:
        view = batch.view(playing)
        self.observations[places] = view.observation
        self.masks[places] = view.action_mask
        self.seats[places] = view.seat

    def _judge(self, batch: "Batch", rows: np.ndarray) -> None:
        """Compare games whose actions have all been played with what was recorded."""
        engine, book = dealer_of(batch).engine, rulebook_of(self.game)
        columns = [
            each.tolist() for each in (engine.steps, engine.end, engine.winners, engine.to_play)
        ]
        tables = chain.from_iterable(
            book.tables(engine.states(np.arange(at, min(at + _TABLES_AT_ONCE, len(rows)))), None)
            for at in range(0, len(rows), _TABLES_AT_ONCE)
        )
        for row, table, steps, end, bits, seat in zip(rows.tolist(), tables, *columns, strict=True):
            replay = self.replays[row]
            # The action that forfeits is left out, so such a game stops short of its end.
            forfeited = end == RUNNING and replay.end == "forfeit"
            if steps < len(replay.actions):
                self._blame(row, f"it is over after {steps} of its {len(replay.actions)} actions")
            elif END_NAMES[end] != replay.end and not forfeited:
                self._blame(row, f"its end is {END_NAMES[end]!r}, not {replay.end!r}")
            elif forfeited and seat != replay.offender:
                self._blame(row, f"seat {seat} is to play, so {replay.offender} cannot forfeit")
            elif (winners := seats_in(bits, book.num_players)) != replay.winners:
                self._blame(row, f"its winners are {winners}, not {replay.winners}")
            elif digest_of(table) != replay.digest:
                self._blame(row, "its final table has another digest")


def reruns(path: FilePath, backend: str, *, observe: bool = False) -> Iterator[Rerun]:
    """Every game of a file, up to the first that is broken or goes another way, which raises."""
    for window in _windows(path):
        played = [Rerun(group, backend, observe=observe) for group in _by_game(window)]
        faults = {number: fault for rerun in played for number, fault in rerun.faults.items()}
        if faults:
            first = min(faults)
            for group in _by_game([entry for entry in window if entry.number < first]):
                yield Rerun(group, backend, observe=observe)
            raise DivergenceError(path, first, faults[first])
        while played:
            yield played.pop(0)


def _by_game(entries: Sequence[Entry]) -> list[list[Entry]]:
    groups: dict[Game, list[Entry]] = {}
    for entry in entries:
        groups.setdefault(entry.game, []).append(entry)
    return list(groups.values())


def _windows(path: FilePath) -> Iterator[list[Entry]]:
    parser = Parser(path)
    window: list[Entry] = []
    games: set[int] = set()
    decisions = 0
    try:
        for number, numbered_line in enumerate(lines(path)):
            game, replay = parser.game_and_replay(*numbered_line)
            window.append(Entry(number, game, replay))
            games.add(id(game))
            decisions += len(replay.actions)
            if (
                len(window) == WINDOW_GAMES
                or decisions >= WINDOW_DECISIONS
                or len(games) == WINDOW_RULESETS
            ):
                yield window
                window, games, decisions = [], set(), 0
    except ValueError:
        yield window  # the whole games come before the news of a broken line
        raise
    yield window
