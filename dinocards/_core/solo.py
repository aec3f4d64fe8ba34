"""One game at a time, at a fraction of the cost per step of a batch of one."""

from typing import Any

import numpy as np

from dinocards._backends.engine import Stepper
from dinocards._core import arguments
from dinocards._core.batch import Batch
from dinocards._core.chance import seed_after
from dinocards._core.game import Game
from dinocards._core.history import History
from dinocards._core.records import FINISHED, FORFEITED, SKIP
from dinocards._core.vector import Bytes


class Solo:
    """A recorded game. `observation` and `mask` are the acting seat's, and are reused."""

    def __init__(self, game: Game, backend: str, illegal: str) -> None:
        self._batch = game.batch(1, backend=backend, autoreset=False, illegal=illegal)
        self._stepper: Stepper | None = None
        self._seed = 0
        self._setup: Any = None
        self._actions: list[int] = []
        self._num_actions = len(game.actions)

    def reset(self, seed: int | None, setup: Any) -> None:
        seed = None if seed is None else arguments.seed(seed)
        if setup is not None:
            setup = self._batch.game._book.checked_setup(setup) or None
        if setup is None and self._stepper is not None:
            self._seed = seed_after(self._seed) if seed is None else seed
            while (position := self._stepper.restart(self._seed))[-1]:  # over before any decision
                self._seed = seed_after(self._seed)
            self.seat, self.end = position
        else:
            self._batch._deal(None if seed is None else [seed], setup)
            self._look()
        self._setup, self._actions = setup, []

    def _look(self) -> None:
        self._seed = self._batch.seeds.item()
        self._stepper = self._new_stepper()
        self._step = self._stepper.step
        self.observation, self.mask = self._stepper.observation, self._stepper.mask.view(np.int8)
        self._legal = self.mask.data
        self.seat, self.end = self._step(SKIP)

    def _new_stepper(self) -> Stepper:
        return self._batch._engine.stepper(self._batch.game._all_payoffs)

    def step(self, action: Any) -> None:
        if type(action) is not int:
            action = arguments.action(action, self._batch.game._action)
        if 0 <= action < self._num_actions and self._legal[action]:
            self.seat, self.end = self._step(action)
            self._actions.append(action)
        else:
            self._batch._play([action])  # raises, or forfeits
            self._look()

    def observe(self, seat: int) -> Bytes:
        # Without a stepper nothing has been dealt, which the batch reports.
        return (self._stepper or self._new_stepper()).observe(seat)

    def rewards(self) -> list[float]:
        """What the end of the game pays each seat."""
        game = self._batch.game
        if self.end == FINISHED:
            return game._payoffs[self._batch._engine.column("winners")[0]].tolist()
        if self.end == FORFEITED:
            return game._forfeit_payoffs[self.seat].tolist()
        return [0.0] * game.num_players

    @property
    def batch(self) -> Batch:
        """The game itself, to be read and not stepped."""
        return self._batch

    def recorded(self) -> Batch:
        """`batch`, with its history."""
        history = History(np.array([self._setup]), np.array([self._actions], np.int16))
        return self._batch._like(self._batch._engine, history, autoreset=False)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | dict.fromkeys(("_stepper", "_step", "_legal"))

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        if "seat" in state:
            self._look()
