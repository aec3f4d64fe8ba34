"""The Numba backend: the scalar rules, compiled, over an array of records."""

from collections.abc import Callable
from functools import partial
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from dinocards._backends.engine import Endings, Engine, Position, Seeds, Sight, Stepper
from dinocards._backends.numba_kernels import WORD, kernels_for
from dinocards._backends.threads import shared_out
from dinocards._core.records import BEGIN, SKIP, Indices, States, widened
from dinocards._core.rulebook import Rulebook
from dinocards._core.vector import Bytes, Columns, Flags

_ALL = np.empty(0, np.int64)
_EVERYWHERE = np.empty(0, np.bool_)
_NO_OBSERVATIONS = np.empty((0, 0), np.uint8)
_NO_MASKS = np.empty((0, 0), np.bool_)


class NumbaEngine(Engine):
    name = "numba"

    def __init__(self, book: Rulebook, max_steps: int, threads: int, states: States) -> None:
        super().__init__(book, max_steps, threads, states)
        self.kernels = kernels_for(book)
        self.games = states.records
        self.stacks = states.stacks
        words = -(-len(book.actions) // WORD)
        self._legal = np.empty((len(self.games), words), np.uint64)  # a bit for each action
        self._legal_is_current = False
        self._scratch: tuple[Indices, NDArray[np.void]] | None = None

    def __len__(self) -> int:
        return len(self.games)

    def states(self, rows: Indices | None = None) -> States:
        states = States(self.games, self.stacks)
        return states if rows is None else states.take(rows)

    def columns(self) -> Columns:
        return Columns.of(self.states(), self.book.extents)

    def column(self, name: str) -> NDArray[Any]:
        return self.games[name]

    def _of(self, states: States) -> Self:
        return type(self)(self.book, self.max_steps, self.threads, states)

    def take(self, rows: Indices) -> Self:
        return self._of(self.states(rows))

    def put(self, rows: Indices, games: Self) -> None:
        self._legal_is_current = False
        self.stacks = widened(self.stacks, games.stacks.shape[1])
        self.stacks[rows, : games.stacks.shape[1]] = games.stacks
        self.games.put(rows, games.games)

    def _rows_and_finals(self) -> tuple[NDArray[Any], NDArray[Any]]:
        """Room for every game to end. The pages that are never written take no memory."""
        if self._scratch is None:
            self._scratch = np.empty(len(self), np.int64), np.empty(len(self), self.games.dtype)
        return self._scratch

    def _advancer(self, actions: Indices, autoreset: bool) -> Callable[[int, int], int]:
        self._legal_is_current = False
        return partial(
            self.kernels.advance,
            *(self.games, self.stacks, self.book.rules, self.book.default_start.records),
            *(actions, self.max_steps, autoreset, *self._rows_and_finals()),
        )

    def _looker(self, sight: Sight, acting: bool = True) -> Callable[[int, int], None]:
        return partial(
            self.kernels.look,
            *(self.games, self.book.rules, _ALL, sight.seat, acting),
            *(sight.observation, sight.action_mask, self._legal),
        )

    def _blank_sight(self) -> Sight:
        size = len(self.games)
        return Sight(
            np.empty((size, self.book.observation_size), np.uint8),
            np.empty((size, len(self.book.actions)), np.bool_),
            np.empty(size, np.int64),
        )

    def _endings(self, shares: list[tuple[int, int]]) -> Endings | None:
        """Gather what each share of the games left in the scratch arrays."""
        spans = [slice(start, start + count) for start, count in shares if count]
        if not spans:
            return None
        all_rows, all_finals = self._rows_and_finals()
        # As plain bytes: NumPy copies records a field at a time.
        raw = all_finals.view(np.uint8).reshape(len(all_rows), -1)
        rows = np.concatenate([all_rows[span] for span in spans])
        finals = np.ndarray(len(rows), self.games.dtype, np.concatenate([raw[s] for s in spans]))
        return Endings(rows, self._of(States(finals, self.stacks.take(rows, axis=0))))

    def begin(self, seeds: Seeds) -> None:
        self.games["seed"] = seeds
        self.advance(np.full(len(self), BEGIN), autoreset=False)

    def advance(self, actions: Indices, autoreset: bool) -> Endings | None:
        was_current = self._legal_is_current
        advance = self._advancer(actions, autoreset)
        endings = self._endings(self._shared_out(lambda start, stop: (start, advance(start, stop))))
        if was_current:  # only the games that moved have other legal actions
            self.masks((actions != SKIP).nonzero()[0])
            self._legal_is_current = True
        return endings

    def step(self, actions: Indices, autoreset: bool) -> tuple[Endings | None, Sight]:
        sight = self._blank_sight()
        advance, look = self._advancer(actions, autoreset), self._looker(sight)

        def work(start: int, stop: int) -> tuple[int, int]:
            count = advance(start, stop)
            look(start, stop)
            return start, count

        shares = self._shared_out(work)
        self._legal_is_current = True
        return self._endings(shares), sight

    def _shared_out(self, work: Callable[[int, int], Any], size: int | None = None) -> list[Any]:
        return shared_out(work, len(self.games) if size is None else size, self.threads)

    def sight(self) -> Sight:
        sight = self._blank_sight()
        self._shared_out(self._looker(sight))
        self._legal_is_current = True
        return sight

    def _look(
        self, rows: Indices | None, seats: Indices, observations: Bytes, masks: Flags
    ) -> None:
        look = partial(
            self.kernels.look,
            *(self.games, self.book.rules, _ALL if rows is None else rows, seats, False),
            *(observations, masks, self._legal),
        )
        self._shared_out(look, max(len(observations), len(masks)))

    def observations(self, rows: Indices | None, seats: Indices) -> Bytes:
        observations = np.empty((len(seats), self.book.observation_size), np.uint8)
        self._look(rows, seats, observations, _NO_MASKS)
        return observations

    def masks(self, rows: Indices | None) -> Flags:
        masks = np.empty((len(self if rows is None else rows), len(self.book.actions)), np.bool_)
        self._look(rows, _ALL, _NO_OBSERVATIONS, masks)
        self._legal_is_current |= rows is None
        return masks

    def _legal_bits(self) -> NDArray[np.uint64]:
        if not self._legal_is_current:
            self.masks(None)
        return self._legal

    def refused(self, actions: Indices, where: Flags | None) -> Indices:
        rows = self._rows_and_finals()[0]
        asked = _EVERYWHERE if where is None else where.copy()  # contiguous and writable
        count = self.kernels.refuse(self._legal_bits(), actions, asked, rows, 0, len(actions))
        return rows[:count].copy() if count else _ALL

    def random_actions(self, rows: Indices | None, key: int) -> Indices:
        actions = np.empty(len(self if rows is None else rows), np.int64)
        rows = _ALL if rows is None else rows
        choose = partial(self.kernels.choose, self._legal_bits(), rows, key, actions)
        self._shared_out(choose, len(actions))
        return actions

    def resample(self, seats: Indices, seeds: Seeds) -> None:
        self._legal_is_current = False
        self.stacks = np.empty((len(self), 0), np.uint8)
        self._shared_out(partial(self.kernels.resample, self.games, self.book.rules, seats, seeds))

    def stepper(self) -> Stepper:
        return _CompiledStepper(self)


class _CompiledStepper(Stepper):
    """Calls the kernels on arrays of its own, past Numba's check of their types on every call."""

    def __init__(self, engine: NumbaEngine) -> None:
        super().__init__(engine)
        self._actions, sight, aside = np.full(1, SKIP), engine._blank_sight(), engine._blank_sight()
        self._advance = _unchecked(engine._advancer(self._actions, False))
        self._look = _unchecked(engine._looker(sight))
        self._look_aside = _unchecked(
            engine._looker(aside._replace(action_mask=_NO_MASKS), acting=False)
        )
        self._arrays = sight.observation[0], sight.action_mask[0]
        self._seat, self._end = sight.seat.item, engine.games["end"].item
        self._aside_seat, self._aside_observation = aside.seat, aside.observation[0]
        self._seed, self._bytes = engine.games["seed"], engine.games.view(np.uint8)
        self._start = engine.book.default_start.records.view(np.uint8)

    def step(self, action: int) -> Position:
        self._actions[0] = action
        self._advance()
        self._look()
        return (*self._arrays, self._seat(), self._end())

    def restart(self, seed: int) -> Position:
        self._bytes[:] = self._start
        self._seed[0] = seed
        return self.step(BEGIN)

    def observe(self, seat: int) -> Bytes:
        self._aside_seat[0] = seat
        self._look_aside()
        return self._aside_observation


def _unchecked(kernel: Any) -> Callable[[], Any]:
    """For the one game of an engine. The types are checked here, once."""
    kernel(0, 0)
    (code,) = kernel.func.overloads.values()
    return partial(code.entry_point, *kernel.args, 0, 1)
