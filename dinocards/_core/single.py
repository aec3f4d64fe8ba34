"""One game at a time, at a fraction of the cost per step of a batch of one."""

from copy import copy
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dinocards._core import arguments
from dinocards._core.batch import (
    Batch,
    action_number,
    advance,
    apply,
    deal,
    engine_of,
    is_dealt,
    spec_of,
    with_recording,
)
from dinocards._core.recording import Recording
from dinocards._engine.interface import FORFEIT, SKIP, Stepper
from dinocards._kit.chance import seed_after
from dinocards._kit.events import EventCache
from dinocards._kit.states import FINISHED, FORFEITED


class SingleGame:
    """The game under the AEC, OpenSpiel and text environments.

    `observation` and `mask` are the acting seat's once it has been `reset` or asked for `legal`,
    and each step overwrites them.
    """

    def __init__(self, batch: Batch) -> None:
        """It takes over a batch of one that does not reset itself."""
        self.batch = batch  # to be read and not stepped: legal actions go past it, to a Stepper
        self._setup: Any = None
        self._actions: list[int] = []
        self._stepper: Stepper | None = None  # made on first use, as many copies are never played
        self._fast_actions = 0  # none, until there is a stepper
        self._seed: int | None = None
        self._event_cache: EventCache | None = None
        if is_dealt(batch):
            engine = engine_of(batch)
            self.seat, self.end = engine.to_play.item(), engine.end.item()

    def reset(self, seed: int | None, setup: Any = None, *, afresh: bool = False) -> None:
        """With `afresh`, nothing is trusted of the last game but its seed."""
        seed = self.next_seed() if seed is None else arguments.seed(seed)
        if setup is not None:
            setup = spec_of(self.batch.game).book.checked_setup(setup) or None
        if setup is None and self._stepper is not None and not afresh:
            while (position := self._stepper.restart(seed))[-1]:  # over before any decision
                seed = seed_after(seed)
            self._seed, (self.seat, self.end) = seed, position
        else:
            deal(self.batch, [seed], setup)
            self._look()
        self._setup, self._actions = setup, []

    def next_seed(self) -> int:
        return arguments.seed(None) if self._seed is None else seed_after(self._seed)

    def _look(self) -> Stepper:
        engine = engine_of(self.batch)
        self._seed, stepper = engine.seed.item(), engine.stepper()
        self.seat, self.end = stepper.step(SKIP)
        self.observation, self.mask = stepper.observation, stepper.mask.view(np.int8)
        self._is_legal = self.mask.data
        # Last, so that a first look that Ctrl-C cuts short is made again.
        self._stepper, self._step, self._fast_actions = stepper, stepper.step, len(self.mask)
        return stepper

    def legal(self) -> list[int]:
        """In rising order."""
        return (self._stepper or self._look()).mask.nonzero()[0].tolist()

    def step(self, action: Any) -> None:
        """A ValueError, or a warning that is raised, comes before any change."""
        if type(action) is not int:
            plain = type(action) is np.int64  # as from argmax or a space's sample
            action = int(action) if plain else action_number(self.batch, action, 0)
        if 0 <= action < self._fast_actions and self._is_legal[action]:
            step = self._step  # a call straight from the attribute would look for a method first
            self.seat, self.end = step(action)
            self._actions.append(action)
        elif self._stepper is None:
            self._look()
            self.step(action)
        else:
            advance(self.batch, [action])  # raises, or forfeits
            self._look()

    def forfeit(self) -> None:
        apply(self.batch, np.array([FORFEIT]), False)
        self._look()

    def observe(self, seat: int) -> NDArray[np.float32]:
        return (self._stepper or self._look()).observe(seat)

    def scores(self) -> list[int]:
        engine = engine_of(self.batch)
        return engine.column(engine.book.score_field)[0, : engine.book.num_players].tolist()

    def winners(self) -> int:
        """A bit for each seat."""
        return engine_of(self.batch).winners.item()

    def rewards(self) -> list[float]:
        """What the end of the game pays each seat; nothing before that."""
        spec = spec_of(self.batch.game)
        if self.end == FINISHED:
            return spec.win_payoffs[self.winners()].tolist()
        if self.end == FORFEITED:
            return spec.forfeit_payoffs[self.seat].tolist()
        return [0.0] * spec.book.num_players

    def recorded(self) -> Batch:
        """A copy of the game as it stands, with its actions."""
        actions = np.array([self._actions], np.int16)
        self._event_cache = self._event_cache or EventCache()
        return with_recording(
            self.batch, Recording(np.array([self._setup]), actions, self._event_cache)
        )

    def __reduce__(self) -> tuple[Any, ...]:
        return SingleGame, (self.batch,), (self._setup, self._actions)

    def __setstate__(self, state: tuple[Any, list[int]]) -> None:
        self._setup, self._actions = state
        if is_dealt(self.batch):
            self._look()

    def __deepcopy__(self, memo: object) -> "SingleGame":
        """Without a stepper, as a tree search needs."""
        twin = SingleGame(self.batch.clone() if is_dealt(self.batch) else copy(self.batch))
        twin._setup, twin._actions, twin._seed = self._setup, self._actions.copy(), self._seed
        return twin
