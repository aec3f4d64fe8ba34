"""The engine of the Numba backend: it hands arrays to the kernels, and shares them over threads."""

from collections.abc import Callable
from functools import partial
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from dinocards._engine.interface import (
    BEGIN,
    SKIP,
    Actions,
    Autoplay,
    Engine,
    GameSpec,
    LearnerBuffers,
    Position,
    Seating,
    StepObservations,
    Stepper,
    StepResult,
    StepRewards,
)
from dinocards._engine.numba.autoplay import WORK_ROWS, AutoplayBuffers, EmptyArrays
from dinocards._engine.numba.kernels import kernels_for
from dinocards._engine.numba.llvm.pointers import address_of, entry_point_of, pinned
from dinocards._engine.numba.policies import MOST_ROWS
from dinocards._engine.numba.single import ACTING, KernelArgs
from dinocards._engine.policies import AT_RANDOM, CompiledPolicy
from dinocards._engine.threads import SMALLEST_SHARE, ThreadSplitter
from dinocards._kit.action_bits import words_for
from dinocards._kit.columns import Columns
from dinocards._kit.logs import Logs, Recalled
from dinocards._kit.rounds import ROUND_IS_LOST
from dinocards._kit.states import States, widened
from dinocards._util.arrays import Bytes, Flags, Indices, Words

_LARGEST_KEPT = 30 * 2**20  # bytes; glibc disregards blocks of 32 MiB and more
_ROUNDS_AT_ONCE = 128  # so that their logs stay in the processor's cache
_INT64 = np.dtype(np.int64)
_ALL = np.empty(0, np.int64)
_EVERYWHERE = np.empty(0, np.bool_)
_NO_DRAWS = np.empty(0)
_NO_OBSERVATIONS = np.empty((0, 0), np.uint8)
_NO_MASKS = np.empty((0, 0), np.bool_)
# For the parts of the `step` kernel that a call leaves out.
_NO_PAY = (np.empty((0, 0), np.float32), *StepRewards.blank(0, 0))
_EMPTY = EmptyArrays(_NO_PAY[0], _NO_DRAWS, _EVERYWHERE, _NO_MASKS, _NO_OBSERVATIONS, _NO_MASKS)
_NO_LOOK = (_ALL, False, _NO_OBSERVATIONS, _NO_MASKS, _ALL)


class NumbaEngine(Engine):
    name = "numba"
    runs_policies = True

    def __init__(self, spec: GameSpec, threads: int, states: States) -> None:
        super().__init__(spec, threads, states)
        self.kernels = kernels_for(self.book)
        self._splitter = ThreadSplitter(threads)
        self.games = states.games
        self.stacks = states.stacks
        words = words_for(len(self.book.actions))
        self._legal = np.empty((words, len(self.games)), np.uint64)  # a bit for each action
        self._legal_is_current = False
        self._finals: States | None = None  # room for the games that a move ends

    def __len__(self) -> int:
        return len(self.games)

    def states(self, rows: Indices | None = None) -> States:
        states = States(self.games, self.stacks, self.logs)
        return states if rows is None else states.take(rows)

    def columns(self) -> Columns:
        return Columns.of(self.states(), self.book.arrangement)

    def column(self, name: str) -> NDArray[Any]:
        return self.games[name]

    def take(self, rows: Indices) -> Self:
        return self.of(self.states(rows))

    def put(self, rows: Indices, games: Self) -> None:
        self._legal_is_current = False
        self.stacks = widened(self.stacks, games.stacks.shape[1])
        self.stacks[rows, : games.stacks.shape[1]] = games.stacks
        self.games.put(rows, games.games)
        if self.logs and games.logs:
            self.logs.put(rows, games.logs)

    def _unpaid_step(
        self, actions: Indices = _ALL, look: tuple[Any, ...] = _NO_LOOK
    ) -> Callable[[int, int], int]:
        """The kernel in step.py, with all but the range of games filled in."""
        kernel, own, finals = self.step_parts(keeps_finals=False)
        return partial(kernel, *own, actions, False, finals, *_NO_PAY, *look)

    def step_parts(self, *, keeps_finals: bool) -> tuple[Any, tuple[Any, ...], Any]:
        """The kernel, its first arguments, and `finals`."""
        if self._finals is None and keeps_finals:
            # Room for every game to end. The pages that are never written take no memory.
            blank = self.logs and Logs.blank(len(self), self.logs.room)
            self._finals = States(np.empty(len(self), self.games.dtype), self.stacks, blank)
        finals = self._finals or self
        if self.logs and finals.logs:
            kernel = self.kernels.step_with_logs
            logs = self.logs.heads, self.logs.rings, finals.logs.heads, finals.logs.rings
        else:
            kernel, logs = self.kernels.step, None
        rules, fresh = self.book.rules, self.book.default_start.games
        own = self.games, self.stacks, logs, rules, fresh, self.spec.max_steps, self._legal
        return kernel, own, finals.games

    def _blank_observations(self) -> StepObservations:
        size = len(self.games)
        return StepObservations(
            np.empty((size, self.book.observation_size), np.uint8),
            np.empty((size, len(self.book.actions)), np.bool_),
            np.empty(size, np.int64),
        )

    def _moved(self, actions: Indices, autoreset: bool, look: tuple[Any, ...]) -> StepResult:
        size = len(actions)
        outcome = StepRewards.blank(size, self.book.num_players, np.empty)
        kernel, own, finals = self.step_parts(keeps_finals=True)
        given = *own, actions, autoreset, finals, self.spec.payoffs, *outcome, *look
        if self.threads == 1 and actions.dtype is _INT64 and actions.flags.c_contiguous:
            shares = {0: entry_point_of(kernel)(*given, 0, size)}
        else:
            shares = self._splitter.share_out(partial(kernel, *given), size)
        if not any(shares.values()):
            return StepResult(outcome, None)
        stacks = self.stacks
        if stacks.shape[1]:
            stacks = stacks[outcome.terminated | outcome.truncated]
        return StepResult(outcome, partial(self._ended, shares, stacks))

    def _ended(self, shares: dict[int, int], stacks: Bytes) -> Self:
        """Gather what each share of the games left in `_finals`."""
        slots = np.concatenate([np.arange(start, start + count) for start, count in shares.items()])
        return self._from_finals(slots, stacks[: len(slots)].copy())

    def _from_finals(self, slots: Indices, stacks: Bytes) -> Self:
        assert self._finals is not None
        games, logs = self._finals.games.take(slots), self._finals.logs
        return self.of(States(games, stacks, logs and logs.take(slots)))

    def finals(self, rows: Indices) -> Self:
        return self._from_finals(rows, self.stacks[rows])

    def autoplay(self, seating: Seating, record: Actions, learners: LearnerBuffers) -> Autoplay:
        kernels, book, (policies, players) = self.kernels, self.book, seating
        self._legal_bits()
        step, own, finals = self.step_parts(keeps_finals=learners.autoreset)
        at_random = {policy.function == AT_RANDOM for policy in policies}
        kernel_addresses = (
            address_of(step),
            address_of(kernels.choose) if True in at_random else 0,
            address_of(kernels.run_policy) if False in at_random else 0,
        )
        empty = _EMPTY._replace(masks=self._bits_alone())
        paying = finals, self.spec.payoffs, record, book.observation_size, empty
        buffers = AutoplayBuffers._make(own + paying + kernel_addresses)
        assert players.flags.c_contiguous
        assert players.dtype == np.int32
        addresses = np.array([policy.address for policy in policies])
        work = np.empty_like(addresses), np.empty((WORK_ROWS, len(self)), np.int64)
        given = buffers, learners, addresses, players, *work
        return partial(entry_point_of(kernels.autoplay(given, self.logs is not None)), *given)

    def begin(self, seeds: Words) -> None:
        self._legal_is_current = False
        self.games["seed"] = seeds
        self._shared_out(self._unpaid_step(np.full(len(self), BEGIN)))

    def advance(self, actions: Indices, autoreset: bool) -> StepResult:
        was_current, self._legal_is_current = self._legal_is_current, False
        moving = actions != SKIP
        if was_current and 2 * np.count_nonzero(moving) > len(actions):
            look = _ALL, False, _NO_OBSERVATIONS, self._bits_alone(), _ALL
            moved = self._moved(actions, autoreset, look)
        else:
            moved = self._moved(actions, autoreset, _NO_LOOK)
            if was_current:  # only the games that moved have other legal actions
                self.masks(moving.nonzero()[0])
        self._legal_is_current = was_current
        return moved

    def _bits_alone(self) -> Flags:
        """As masks, this brings the legal bits up to date."""
        return np.empty((0, len(self.book.actions)), np.bool_)

    def step(self, actions: Indices, autoreset: bool) -> tuple[StepResult, StepObservations]:
        if self._finals is None:
            _keep_freed_memory(
                2 * len(self) * (self.book.observation_size + len(self.book.actions))
            )
        sight = self._blank_observations()
        moved = self._moved(actions, autoreset, (_ALL, True, *sight))
        self._legal_is_current = True
        return moved, sight

    def _shared_out(self, work: Callable[[int, int], Any], size: int | None = None) -> None:
        self._splitter.share_out(work, len(self.games) if size is None else size)

    def sight(self) -> StepObservations:
        sight = self._blank_observations()
        self._shared_out(self._unpaid_step(look=(_ALL, True, *sight)))
        self._legal_is_current = True
        return sight

    def _look(
        self, rows: Indices | None, seats: Indices, observations: Bytes, masks: Flags
    ) -> None:
        look = self._unpaid_step(
            look=(_ALL if rows is None else rows, False, observations, masks, seats)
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

    def recall(self, rows: Indices | None, seats: Indices, window: int) -> Recalled:
        assert self.logs is not None
        size, logs = len(seats), self.logs
        found = Recalled.empty(size, window)
        given = logs.heads, logs.rings, _ALL if rows is None else rows, seats, self.book.num_players
        kernel = partial(self.kernels.recall, *given, found.events.view(np.int64), *found[1:])
        self._shared_out(kernel, size)
        return found

    def recall_round(self, rows: Indices | None, seats: Indices, window: int) -> Recalled:
        assert self.logs is not None
        book, kernels, found = self.book, self.kernels, Recalled.empty(len(seats), window)
        relog, recall, parts = (
            kernels.relog,
            kernels.recall,
            (found.events.view(np.int64), *found[1:]),
        )
        given = (
            self.games,
            book.rules,
            self.logs.heads,
            self.logs.rings,
            _ALL if rows is None else rows,
        )

        def count_lost(start: int, stop: int) -> int:
            """Log each round afresh, and read that as any other log."""
            most = book.opening_events + book.round_events
            fresh, lost = Logs.blank(min(stop - start, _ROUNDS_AT_ONCE), most), 0
            kept = fresh.heads, fresh.rings
            for first in range(start, stop, _ROUNDS_AT_ONCE):
                last = min(first + _ROUNDS_AT_ONCE, stop)
                lost += relog(*given, kept, first, last)
                out = [part[first:last] for part in parts]
                recall(*kept, _ALL, seats[first:last], book.num_players, *out, 0, last - first)
            return lost

        if any(self._splitter.share_out(count_lost, len(seats)).values()):
            raise ValueError(ROUND_IS_LOST)
        return found

    def _legal_bits(self) -> NDArray[np.uint64]:
        if not self._legal_is_current:
            self.masks(None)
        return self._legal

    def refused(self, actions: Indices, where: Flags | None) -> Indices:
        rows = np.empty(len(actions), np.int64)
        asked = _EVERYWHERE if where is None else where.copy()  # contiguous and writable
        count = self.kernels.refuse(self._legal_bits(), actions, asked, rows, 0, len(actions))
        return rows[:count].copy() if count else _ALL

    def random_actions(self, rows: Indices | None, key: int) -> Indices:
        size, choose = len(self.games if rows is None else rows), self.kernels.choose
        actions = np.empty(size, np.int64)
        given = self._legal_bits(), _ALL if rows is None else rows, key, actions
        # Choosing is about a sixteenth of a step's work, too little to wake a thread for.
        if size < 32 * SMALLEST_SHARE:
            (entry_point_of(choose) if rows is None else choose)(*given, 0, size)
        else:
            self._shared_out(partial(choose, *given), size)
        return actions

    def policy_actions(self, rows: Indices | None, policy: CompiledPolicy) -> Indices:
        book, size = self.book, len(self.games if rows is None else rows)
        actions, asked = np.empty(size, np.int64), _ALL if rows is None else rows
        games = self.games, book.rules, book.observation_size, self._legal_bits(), asked
        if rows is None and size <= MOST_ROWS:  # the call itself is most of the cost
            with policy.lock:
                unchecked = entry_point_of(self.kernels.run_policy)
                unchecked(*games, policy.address, _NO_DRAWS, actions, 0, size)
        else:
            # Drawn beforehand, so that threads cannot change which game gets which.
            draws = _NO_DRAWS if policy.rng is None else policy.rng.random(size)
            run_policy = partial(self.kernels.run_policy, *games, policy.address, draws, actions)
            self._shared_out(run_policy, size)
        return actions

    def resample(self, seats: Indices, seeds: Words) -> None:
        self._legal_is_current = False
        self.stacks = np.empty((len(self), 0), np.uint8)
        self._shared_out(partial(self.kernels.resample, self.games, self.book.rules, seats, seeds))

    def stepper(self) -> Stepper:
        return _CompiledStepper(self)


class _CompiledStepper(Stepper):
    def __init__(self, engine: NumbaEngine) -> None:
        super().__init__(engine)
        step, own, _ = engine.step_parts(keeps_finals=False)
        observations = np.empty((2, len(self.observation)), np.float32)
        self.observation, self._aside = observations
        arrays = np.empty(2, np.int64), np.empty((1, len(self.observation)), np.uint8)
        self._args = KernelArgs(
            address_of(step), own, _EMPTY, *arrays, self.mask[None], observations
        )
        self._words = pinned(self._args)
        kernel = engine.kernels.step_one(self._args, engine.logs is not None)
        self._call = partial(entry_point_of(kernel), self._words.ctypes.data)
        self.step = partial(self._call, ACTING)  # type: ignore[method-assign]
        self.step.owners = self._args, self._words  # type: ignore[attr-defined]
        # A memoryview writes in half the time that an array takes.
        self._seed, self._bytes = engine.games["seed"].data, engine.games.view(np.uint8).data
        self._start = engine.book.default_start.games.tobytes()

    def restart(self, seed: int) -> Position:
        self._bytes[:] = self._start
        self._seed[0] = seed
        return self.step(BEGIN)

    def observe(self, seat: int) -> NDArray[np.float32]:
        self._call(seat, SKIP)
        return self._aside


def _keep_freed_memory(size: int) -> None:
    """glibc returns freed memory to the system once it exceeds twice the largest block yet freed.

    A step's arrays together may do so, and then faulting them in again takes longer than the step.
    """
    np.empty(min(size, _LARGEST_KEPT), np.uint8)
