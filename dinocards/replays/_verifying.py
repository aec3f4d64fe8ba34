"""Playing recorded games again in batches, and checking that they go as they went."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache, partial
from itertools import groupby
from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from dinocards._core.arguments import MAX_EVENTS
from dinocards._core.batch import Batch, Game, Replay, deal, engine_of
from dinocards._core.recording import digests_of
from dinocards._engine.interface import FORFEIT, SKIP, Engine, StepObservations
from dinocards._kit import piles
from dinocards._kit.states import END_NAMES, FORFEITED, seats_in
from dinocards._util.arrays import Indices
from dinocards._util.files import FilePath
from dinocards._util.lines import read_lines
from dinocards.replays._reading import EncodedReplay, Parser, encoded

# A file is read in chunks, which close at the first of these limits.
CHUNK_GAMES = 2048
CHUNK_DECISIONS = 2**17
CHUNK_RULESETS = 64
CHUNK_EVENTS = 2**22  # in its histories, at 16 bytes each


class DivergenceError(ValueError):
    """A recorded game that goes another way when it is played again."""

    def __init__(self, path: FilePath, index: int, fault: str) -> None:
        super().__init__(f"{path}: game {index} goes another way: {fault}")
        self.index, self.fault = index, fault

    def __reduce__(self) -> tuple[type[ValueError], tuple[str]]:
        return ValueError, (str(self),)  # out of a data loader's worker, the message is enough


@dataclass(frozen=True, eq=False)
class Verified:
    """Some games of a file, all of one `Game`, that were played again and went as recorded.

    Attributes:
        batch: The games as they ended. Read their `seeds`, `steps`, `winners` and `scores` there.
        index: Each game's number in the file, of shape (games,).
        players: The names of each game's players.
        setup: Each game's setup, or None.
        end: How each game ended, as in a `Replay`.
    """

    batch: Batch
    index: NDArray[np.int64] = field(repr=False)
    players: list[tuple[str, ...]] = field(repr=False)
    setup: list[dict[str, Any] | None] = field(repr=False)
    end: list[str] = field(repr=False)

    def __len__(self) -> int:
        return len(self.index)


def verify(path: FilePath, *, backend: str = "auto") -> Iterator[Verified]:
    """Play every game of a replay file again, and yield them in chunks of up to 2,048 games.

    Nothing is checked until you iterate over the result.

    Args:
        path: The replay file.
        backend: The backend that plays the games again: "numba", "numpy" or "auto".

    Raises:
        ValueError: At a broken line or a game that differs from its record, after the games before
            it have been yielded.
    """
    for playback in playbacks(path, backend):
        replays = playback.replays
        yield Verified(
            playback.batch,
            playback.numbers,
            players=[replay.players for replay in replays],
            setup=[replay.setup for replay in replays],
            end=[replay.end for replay in replays],
        )


def verify_one(path: FilePath, index: int, replay: Replay, backend: str) -> None:
    """`verify` for a game that has been read."""
    if faults := Playback([encoded(index, replay.make(), replay)], backend).faults:
        raise DivergenceError(path, index, faults[index])


class Capture(NamedTuple):
    """What to keep of each decision, besides its observation, mask and seat."""

    history: int  # the window, or 0
    state: bool


class Playback:
    """Replays of one Game, played side by side. Decisions are kept game by game, in order."""

    def __init__(
        self, replays: Sequence[EncodedReplay], backend: str, capture: Capture | None = None
    ) -> None:
        self.game, self.replays = replays[0].game, replays
        self.numbers = np.array([replay.number for replay in replays], np.int64)
        self.lengths = np.array([replay.steps for replay in self.replays])
        self.starts = self.lengths.cumsum() - self.lengths  # the row of each game's first decision
        self.faults: dict[int, str] = {}  # by the game's number
        actions = b"".join(replay.actions for replay in replays)
        self.actions = np.frombuffer(actions, np.int16).astype(np.int64)
        # By the name of a field of StepObservations or of a History, or "state".
        self.captured: dict[str, NDArray[Any]] = {}
        self._capture = capture
        self.batch = self._dealt(backend)
        self.engine = engine_of(self.batch)  # which is left with the games as they ended
        self._play()
        self._compare()

    def _blame(self, row: int, fault: str) -> None:
        self.faults.setdefault(int(self.numbers[row]), fault)

    def _dealt(self, backend: str) -> Batch:
        window = self._capture.history if self._capture else 0
        batch = self.game.batch(len(self.replays), backend=backend, autoreset=False, history=window)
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
        return batch

    def _play(self) -> None:
        # The longest games come first, so those that still have actions are the first so many.
        rows = np.argsort(-self.lengths)
        engine, starts = self.engine.take(rows), self.starts[rows]
        faultless = np.ones(len(rows), np.bool_)
        seen = engine.sight()
        still_playing = len(rows) - np.bincount(self.lengths).cumsum()[:-1]  # (steps,)
        for step, playing in enumerate(still_playing.tolist()):
            if 2 * playing <= len(engine):  # so that one long game stays cheap
                self.engine.put(rows[: len(engine)], engine)
                engine = engine.take(np.arange(playing))
            places = starts[:playing] + step
            if self._capture:
                self._keep(self._capture, engine, seen, places)
            actions = np.full(len(engine), SKIP)
            np.copyto(actions[:playing], self.actions[places], where=faultless[:playing])
            for slot in engine.refused(actions, actions != SKIP):
                name = self.game.actions[actions[slot]]
                self._blame(rows[slot], f"at step {step}, {name!r} is not legal")
                actions[slot], faultless[slot] = SKIP, False
            if self._capture:
                _, seen = engine.step(actions, autoreset=False)
            else:
                engine.advance(actions, autoreset=False)
        self.engine.put(rows[: len(engine)], engine)

    def _keep(
        self, capture: Capture, engine: Engine, seen: StepObservations, places: Indices
    ) -> None:
        """Note what lies before the first so many games of the engine."""
        playing, arrays = len(places), seen._asdict()
        if capture.history:
            seats = seen.seat[:playing]
            arrays |= engine.recall(np.arange(playing), seats, capture.history)._asdict()
        if capture.state:
            arrays["state"] = engine.book.state(engine.columns())
        for name, array in arrays.items():
            if name not in self.captured:
                self.captured[name] = np.empty((len(self.actions), *array.shape[1:]), array.dtype)
            if array.ndim == 2:  # a row moves faster as one item
                piles.items(self.captured[name]).put(places, piles.items(array)[:playing])
            else:
                self.captured[name][places] = array[:playing]

    def _compare(self) -> None:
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
            if steps < replay.steps:
                self._blame(row, f"it is over after {steps} of its {replay.steps} actions")
            elif END_NAMES[end] != replay.end:
                self._blame(row, f"its end is {END_NAMES[end]!r}, not {replay.end!r}")
            elif end == FORFEITED and seat != replay.offender:
                self._blame(row, f"seat {seat} is to play, so {replay.offender} cannot forfeit")
            elif (winners := winners_in(bits)) != replay.winners:
                self._blame(row, f"its winners are {winners}, not {replay.winners}")
            elif digest != replay.digest:
                self._blame(row, "its final table has another digest")


def playbacks(path: FilePath, backend: str, capture: Capture | None = None) -> Iterator[Playback]:
    """Every game of a file, up to the first that is broken or goes another way, which raises."""
    for chunk in _chunks(path, capture.history if capture else 0):
        played = [Playback(group, backend, capture) for group in _by_game(chunk)]
        faults = {number: fault for playback in played for number, fault in playback.faults.items()}
        if faults:
            first = min(faults)
            for group in _by_game([each for each in chunk if each.number < first]):
                yield Playback(group, backend, capture)
            raise DivergenceError(path, first, faults[first])
        while played:
            yield played.pop(0)


def read_encoded(path: FilePath) -> Iterator[EncodedReplay]:
    """The games that `read` gives, and then the same error."""
    from dinocards.replays._decoding import Decoder  # msgspec, which most programs do without

    parser = Parser(path)
    decoder = Decoder(parser)
    for number, (line, text) in enumerate(read_lines(path)):
        yield decoder.decode(number, text) or encoded(number, *parser.game_and_replay(line, text))


def _by_game(chunk: Sequence[EncodedReplay]) -> list[list[EncodedReplay]]:
    groups: dict[Game, list[EncodedReplay]] = {}
    for game, run in groupby(chunk, attrgetter("game")):
        groups.setdefault(game, []).extend(run)
    return list(groups.values())


def _chunks(path: FilePath, history: int) -> Iterator[list[EncodedReplay]]:
    chunk: list[EncodedReplay] = []
    games: set[int] = set()
    decisions = events = 0
    try:
        for replay in read_encoded(path):
            if history:
                events += _events(path, replay, history)
            chunk.append(replay)
            games.add(id(replay.game))
            decisions += replay.steps
            if (
                len(chunk) == CHUNK_GAMES
                or decisions >= CHUNK_DECISIONS
                or events >= CHUNK_EVENTS
                or len(games) == CHUNK_RULESETS
            ):
                yield chunk
                chunk, games, decisions, events = [], set(), 0, 0
    except ValueError:
        yield chunk  # the whole games come before the news of a broken line
        raise
    yield chunk


def _events(path: FilePath, replay: EncodedReplay, history: int) -> int:
    """In the histories of a game's decisions, and in the final one of each seat."""
    events = history * (replay.steps + len(replay.players))
    if events > MAX_EVENTS:
        raise ValueError(
            f"{path}: with history={history}, the {replay.steps:,} decisions of game "
            f"{replay.number} would keep more than {MAX_EVENTS:,} events; use a shorter window"
        )
    return events
