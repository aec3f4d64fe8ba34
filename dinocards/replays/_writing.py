"""Writing replay files: all at once, or as games finish."""

from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from typing import Self

import numpy as np
from numpy.typing import NDArray

from dinocards._core.batch import REPLAY_FORMAT as FORMAT
from dinocards._core.batch import Batch, Game, Replay, engine_of, recording_of, rulebook_of
from dinocards._core.recording import digests_of
from dinocards._kit.states import END_NAMES, States, joined
from dinocards._util import checks
from dinocards._util.arrays import Indices
from dinocards._util.files import FilePath, replacing
from dinocards._util.json_columns import (
    NULL,
    Column,
    Vocabulary,
    compact,
    integers,
    lines,
    objects,
    set_bits,
    verbatim,
)
from dinocards._util.lines import LineWriter
from dinocards.replays._reading import Parser

_KEYS_OF_A_FORFEIT = (
    *("format", "game", "options", "seed", "setup", "players", "actions", "end", "offender"),
    *("winners", "digest"),
)
_KEYS = tuple(key for key in _KEYS_OF_A_FORFEIT if key != "offender")
_GAMES_PER_WRITE = 256
BUFFERED_GAMES = 2048  # that a BatchWriter encodes at once
BUFFERED_STEPS = 64  # pauses in play, after which it writes however few it has
_ENDS = Vocabulary(END_NAMES)


def write(path: FilePath, replays: Iterable[Replay], *, overwrite: bool = False) -> int:
    """Write replays to a file, and return their number. The file is written whole or not at all.

    Args:
        path: The replay file.
        replays: The games.
        overwrite: Whether to replace the file if it exists.
    """
    overwrite = checks.boolean(overwrite, "overwrite")
    with replacing(path, overwrite=overwrite) as scratch, Writer(scratch, overwrite=True) as writer:
        return writer.write(replays)


class Writer:
    """A replay file to which you add games as they finish. Use it in a `with` block.

    If the run is interrupted, the file holds whole games.

    Args:
        path: The replay file.
        overwrite: Whether to replace the file if it exists. The old file stays if the block fails
            before it writes its first game.
    """

    def __init__(self, path: FilePath, *, overwrite: bool = False) -> None:
        self._parser = Parser(path)
        self._lines = LineWriter(path, overwrite=checks.boolean(overwrite, "overwrite"))

    def write(self, replays: Replay | Iterable[Replay]) -> int:
        """Add one game or many to the file at once, and return their number."""
        before = self._lines.count
        remaining = map(self._checked, [replays] if isinstance(replays, Replay) else replays)
        while some := list(islice(remaining, _GAMES_PER_WRITE)):
            self._lines.write("".join(map(dumps, some)), len(some))
        return self._lines.count - before

    def _checked(self, replay: object) -> Replay:
        """What is written can be read back."""
        if not isinstance(replay, Replay):
            raise ValueError(f"only Replay objects can be written, not {checks.show(replay)}")
        try:
            return self._parser.checked(vars(replay))
        except TypeError as error:
            raise ValueError(f"a replay's options must be plain data: {error}") from None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._lines.__exit__(*error)


def dumps(replay: Replay) -> str:
    """Return the replay as a line of a replay file, with its line end. Nothing is checked."""
    keys = _KEYS if replay.offender is None else _KEYS_OF_A_FORFEIT
    return compact({key: getattr(replay, key) for key in keys}) + "\n"


class BatchWriter:
    """Writes the games that a batch ends. They wait a little, as many are encoded faster than few.

    They have the same players, and no setups or forfeits. Leaving the block writes the rest.
    """

    def __init__(self, file: LineWriter, game: Game, players: Sequence[str], threads: int) -> None:
        self._file, self._book = file, rulebook_of(game)
        head = {"format": FORMAT, "game": game.id, "options": game.options}
        self._head: dict[str, Column] = {key: [compact(value)] for key, value in head.items()}
        self._players, self._action_names = compact(players), Vocabulary(game.actions)
        self._waiting: list[tuple[States, NDArray[np.int16]]] = []  # with actions, game by game
        self._games = self._steps = 0
        self._encoders = ThreadPoolExecutor(threads)

    def add(self, batch: Batch, ended: Indices) -> None:
        """Call it at each pause in play, with the rows that have ended since the last."""
        engine, recording = engine_of(batch), recording_of(batch)
        assert recording is not None
        if len(ended):
            # In the order in which they ended, so that the pauses leave no trace in the file.
            ended = ended[engine.steps[ended].argsort(kind="stable")]
            actions = recording.take(ended).played(engine.steps[ended])
            self._waiting.append((engine.states(ended), actions))
            self._games += len(ended)
        self._steps += bool(self._waiting)
        is_over = not engine.running.any()  # unlike a pause, that never depends on the clock
        if (is_over and self._games >= BUFFERED_GAMES) or self._steps >= BUFFERED_STEPS:
            self.flush()

    def flush(self) -> None:
        # Emptied first, so that no game is written twice after Ctrl-C.
        waiting, count = self._waiting, self._games
        self._waiting, self._games, self._steps = [], 0, 0
        if not waiting:
            return
        states = joined([each for each, _ in waiting])
        actions = np.concatenate([each for _, each in waiting])
        starts = np.append(0, states.games["steps"].cumsum(dtype=np.int64))

        def encoded(rows: Indices) -> bytes:
            own = actions[starts[rows[0]] : starts[rows[-1] + 1]]
            return self._file.encoded(lines(self._replays(states.take(rows), own), len(rows)))

        parts = np.array_split(np.arange(count), -(-count // BUFFERED_GAMES))
        for rows, data in zip(parts, self._encoders.map(encoded, parts), strict=True):
            self._file.write_encoded(data, len(rows))

    def _replays(self, states: States, actions: NDArray[np.int16]) -> Column:
        """What `dumps` gives for their replays."""
        games = states.games
        return objects(
            {
                **self._head,
                "seed": integers(games["seed"]),
                "setup": NULL,
                "players": [self._players],
                "actions": self._action_names.runs(actions, games["steps"]),
                "end": _ENDS.each(games["end"]),
                "winners": set_bits(games["winners"], self._book.num_players),
                "digest": ['"', *verbatim(digests_of(self._book, states)), '"'],
            }
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        with self._encoders:
            self.flush()
