"""The engine of the Numba backend: it hands arrays to the kernels, and shares them over threads."""

from functools import partial
from types import MethodType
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
from dinocards._engine.numba.autoplay import EMPTY, AutoplayArgs, Work
from dinocards._engine.numba.kernels import kernels_for
from dinocards._engine.numba.llvm.pointers import MOST_PINNED, address_of, entry_point_of, pinned
from dinocards._engine.numba.single import OBSERVE, KernelArgs
from dinocards._engine.numba.threads import ALONE, share_out, shares_for, slots_of, with_team
from dinocards._engine.policies import AT_RANDOM, CompiledPolicy
from dinocards._kit.action_bits import words_for
from dinocards._kit.columns import Columns
from dinocards._kit.logs import Logs, Recalled
from dinocards._kit.rounds import ROUND_IS_LOST
from dinocards._kit.states import States, widened
from dinocards._util.arrays import Bytes, Flags, Indices, Words

_LARGEST_KEPT = 30 * 2**20  # bytes; glibc disregards blocks of 32 MiB and more
_ROUNDS_AT_ONCE = 128  # so that their logs stay in the processor's cache
# The fewest games that repay a thread: for most kernels, for those that take a nanosecond or two
# for a game, and where a policy plays.
_LEAST, _LEAST_IF_QUICK, _LEAST_FOR_POLICIES = 256, 2048, 64
_ALL, _EVERYWHERE, _NO_DRAWS = EMPTY.rows, EMPTY.flag, np.empty(0)
# For the parts of the `step` kernel that a call leaves out.
_NO_OBSERVATIONS, _NO_MASKS = EMPTY.observations, EMPTY.masks
_NO_PAY = (EMPTY.floats, *StepRewards.blank(0, 0))
_NO_LOOK = (_ALL, False, _NO_OBSERVATIONS, _NO_MASKS, _ALL)


class NumbaEngine(Engine):
    name = "numba"
    runs_policies = True

    def __init__(self, spec: GameSpec, threads: int, states: States) -> None:
        super().__init__(spec, threads, states)
        self.kernels = kernels_for(self.book)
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

    def _run(
        self, kernel: Any, given: tuple[Any, ...], size: int, least: int = _LEAST
    ) -> list[int]:
        """What the kernel gives for each piece of the games. Nothing checks the arrays' types."""
        if self.threads == 1 or (shares := shares_for(self.threads, size, least)) == 1:
            return [entry_point_of(kernel)(*given, 0, size)]
        return share_out(self.kernels.launcher(kernel), given, size, shares, least)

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
        return kernel, (*own, address_of(self.kernels.look)), finals.games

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
        given = *own, _indices(actions), autoreset, finals, self.spec.payoffs, *outcome, *look
        if not any(counts := self._run(kernel, given, size)):
            return StepResult(outcome, None)
        stacks = self.stacks
        if stacks.shape[1]:
            stacks = stacks[outcome.terminated | outcome.truncated]
        return StepResult(outcome, partial(self._ended, counts, stacks))

    def _ended(self, counts: list[int], stacks: Bytes) -> Self:
        """Gather what each piece of the games left in `_finals`."""
        slots = slots_of(counts, len(self))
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
        assert players.flags.c_contiguous
        assert players.dtype == np.int32
        shares = shares_for(self.threads, len(self), _LEAST_FOR_POLICIES)
        args = AutoplayArgs._make(
            (
                *own,
                *(finals, self.spec.payoffs, record, book.observation_size),
                *(EMPTY._replace(masks=self._bits_alone()), learners),
                *(np.array([policy.address for policy in policies]), players),
                Work.blank(len(self), shares, len(policies)),
                address_of(step),
                address_of(kernels.choose) if True in at_random else 0,
                address_of(kernels.run_policy) if False in at_random else 0,
            )
        )
        pin, autoplay, play_pass = (
            getattr(kernels, name if self.logs is None else f"{name}_with_logs")
            for name in ("pin_autoplay", "autoplay", "play_pass")
        )
        words = np.empty(MOST_PINNED, np.int64)
        given = entry_point_of(pin)(args, words), address_of(play_pass)
        play = partial(entry_point_of(autoplay), *given, *[ALONE] * (shares == 1))
        play.owners = args, words  # type: ignore[attr-defined]
        if shares == 1:
            return play
        return lambda most, out: with_team(shares, lambda team: play(team.address, most, out))

    def begin(self, seeds: Words) -> None:
        self._legal_is_current = False
        self.games["seed"] = seeds
        kernel, own, finals = self.step_parts(keeps_finals=False)
        given = *own, np.full(len(self), BEGIN), False, finals, *_NO_PAY, *_NO_LOOK
        self._run(kernel, given, len(self))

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

    def sight(self) -> StepObservations:
        sight = self._blank_observations()
        self._look(None, *sight, acting=True)
        self._legal_is_current = True
        return sight

    def _look(
        self,
        rows: Indices | None,
        observations: Bytes,
        masks: Flags,
        seats: Indices,
        acting: bool = False,
    ) -> None:
        look = _indices(rows), acting, observations, masks, _indices(seats), 0
        size = max(len(observations), len(masks))
        self._run(self.kernels.look, (self.games, self.book.rules, self._legal, *look), size)

    def observations(self, rows: Indices | None, seats: Indices) -> Bytes:
        observations = np.empty((len(seats), self.book.observation_size), np.uint8)
        self._look(rows, observations, _NO_MASKS, seats)
        return observations

    def masks(self, rows: Indices | None) -> Flags:
        masks = np.empty((len(self if rows is None else rows), len(self.book.actions)), np.bool_)
        self._look(rows, _NO_OBSERVATIONS, masks, _ALL)
        self._legal_is_current |= rows is None
        return masks

    def recall(self, rows: Indices | None, seats: Indices, window: int) -> Recalled:
        assert self.logs is not None
        found = Recalled.empty(len(seats), window)
        self._recall(self.logs, rows, seats, found)
        return found

    def _recall(self, logs: Logs, rows: Indices | None, seats: Indices, found: Recalled) -> None:
        asked = _indices(rows), _indices(seats), self.book.num_players
        given = logs.heads, logs.rings, *asked, found.events.view(np.int64), *found[1:]
        self._run(self.kernels.recall, given, len(seats), _ROUNDS_AT_ONCE)

    def recall_round(self, rows: Indices | None, seats: Indices, window: int) -> Recalled:
        """Each round is logged afresh, and that is read as any other log."""
        assert self.logs is not None
        book, size, found = self.book, len(seats), Recalled.empty(len(seats), window)
        rows, at_once = np.arange(size) if rows is None else rows, _ROUNDS_AT_ONCE * self.threads
        fresh = Logs.blank(min(size, at_once), book.opening_events + book.round_events)
        own = self.games, book.rules, self.logs.heads, self.logs.rings
        for first in range(0, size, at_once):
            some = slice(first, first + at_once)
            given = *own, _indices(rows[some]), (fresh.heads, fresh.rings)
            if any(self._run(self.kernels.relog, given, len(rows[some]), _ROUNDS_AT_ONCE)):
                raise ValueError(ROUND_IS_LOST)
            self._recall(fresh, None, seats[some], Recalled._make(part[some] for part in found))
        return found

    def _legal_bits(self) -> NDArray[np.uint64]:
        if not self._legal_is_current:
            self.masks(None)
        return self._legal

    def refused(self, actions: Indices, where: Flags | None) -> Indices:
        rows = np.empty(len(actions), np.int64)
        asked = _EVERYWHERE if where is None else where.copy()  # contiguous and writable
        given = self._legal_bits(), _indices(actions), asked, rows
        counts = self._run(self.kernels.refuse, given, len(rows), _LEAST_IF_QUICK)
        return rows[slots_of(counts, len(rows))] if any(counts) else _ALL

    def random_actions(self, rows: Indices | None, key: int) -> Indices:
        actions = np.empty(len(self.games if rows is None else rows), np.int64)
        given = self._legal_bits(), _indices(rows), key, 0, actions
        self._run(self.kernels.choose, given, len(actions), _LEAST_IF_QUICK)
        return actions

    def policy_actions(self, rows: Indices | None, policy: CompiledPolicy) -> Indices:
        book, size = self.book, len(self.games if rows is None else rows)
        actions = np.empty(size, np.int64)
        draws = _NO_DRAWS if policy.rng is None else policy.rng.random(size)
        games = self.games, book.rules, book.observation_size, self._legal_bits(), _indices(rows)
        given = *games, policy.address, draws, actions
        self._run(self.kernels.run_policy, given, size, _LEAST_FOR_POLICIES)
        return actions

    def resample(self, seats: Indices, seeds: Words) -> None:
        self._legal_is_current = False
        self.stacks = np.empty((len(self), 0), np.uint8)
        given = self.games, self.book.rules, _indices(seats), np.ascontiguousarray(seeds, np.uint64)
        self._run(self.kernels.resample, given, len(self))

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
            address_of(step), own, EMPTY, *arrays, self.mask[None], observations
        )
        self._words = pinned(self._args)
        kernel = engine.kernels.step_one_with_logs if engine.logs else engine.kernels.step_one
        self._call, self._address = entry_point_of(kernel), self._words.ctypes.data
        # Faster to call than a partial. Whoever keeps it must keep the stepper and its memory.
        self.step = MethodType(self._call, self._address)  # type: ignore[method-assign]
        # A memoryview writes in half the time that an array takes.
        self._seed, self._bytes = engine.games["seed"].data, engine.games.view(np.uint8).data
        self._start = engine.book.default_start.games.tobytes()

    def restart(self, seed: int) -> Position:
        self._bytes[:] = self._start
        self._seed[0] = seed
        return self.step(BEGIN)

    def observe(self, seat: int) -> NDArray[np.float32]:
        self._call(self._address, OBSERVE - seat)
        return self._aside


def _indices(given: Indices | None) -> Indices:
    """As kernels take them, for whom no rows means all."""
    return _ALL if given is None else np.ascontiguousarray(given, np.int64)


def _keep_freed_memory(size: int) -> None:
    """glibc returns freed memory to the system once it exceeds twice the largest block yet freed.

    A step's arrays together may do so, and then faulting them in again takes longer than the step.
    """
    np.empty(min(size, _LARGEST_KEPT), np.uint8)
