"""One game at a time, at a fraction of the cost per step of a batch of one."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from dinocards._core import arguments
from dinocards._core.batch import Batch
from dinocards._core.dealer import Dealer
from dinocards._core.game import Game
from dinocards._core.internals import dealer_of
from dinocards._core.recording import Recording
from dinocards._engine.interface import SKIP, Engine, Stepper
from dinocards._kit.chance import seed_after
from dinocards._kit.events import EventCache
from dinocards._kit.states import FINISHED, FORFEITED

_ONLY = np.zeros(1, np.int64)


class Solo:
    """A recorded game. `observation` and `mask` are the acting seat's, and are reused."""

    def __init__(self, game: Game, backend: str, illegal: str, history: int) -> None:
        # To be read and not stepped: legal actions go past its dealer, to a `Stepper`.
        self.batch = game.batch(
            1, backend=backend, autoreset=False, illegal=illegal, history=history
        )
        self._stepper: Stepper | None = None
        self._seed: int | None = None
        self._setup: Any = None
        self._actions: list[int] = []
        self._tellers = EventCache()
        self._num_actions = len(game.actions)

    @property
    def _dealer(self) -> Dealer:
        return dealer_of(self.batch)

    @property
    def engine(self) -> Engine:
        return self._dealer.engine

    def reset(self, seed: int | None, setup: Any, *, afresh: bool) -> None:
        """With `afresh`, nothing is trusted of the last game but its seed."""
        if seed is None and self._seed is not None:
            seed = seed_after(self._seed)
        else:
            seed = arguments.seed(seed)
        if setup is not None:
            setup = self._dealer.book.checked_setup(setup) or None
        if setup is None and self._stepper is not None and not afresh:
            while (position := self._stepper.restart(seed))[-1]:  # over before any decision
                seed = seed_after(seed)
            self._seed, (self.seat, self.end) = seed, position
        else:
            self._dealer.deal([seed], setup)
            self._look()
        self._setup, self._actions = setup, []

    def _look(self) -> None:
        self._seed = self.batch.seeds.item()
        self._stepper = self.engine.stepper()
        self._step = self._stepper.step
        self.observation, self.mask = self._stepper.observation, self._stepper.mask.view(np.int8)
        self._legal = self.mask.data
        self.seat, self.end = self._step(SKIP)

    def step(self, action: Any) -> None:
        """A ValueError, or a warning that is raised, comes before any change."""
        if type(action) is not int:
            plain = type(action) is np.int64  # as from argmax or a space's sample
            action = int(action) if plain else self._dealer.action_number(action, 0)
        if 0 <= action < self._num_actions and self._legal[action]:
            step = self._step  # a call straight from the attribute would look for a method first
            self.seat, self.end = step(action)
            self._actions.append(action)
        else:
            self._dealer.advance([action])  # raises, or forfeits
            self._look()

    def observe(self, seat: int) -> NDArray[np.float32]:
        # Without a stepper nothing has been dealt, which the dealer reports.
        return (self._stepper or self.engine.stepper()).observe(seat)

    def scores(self) -> list[int]:
        book = self._dealer.book
        return self.engine.column(book.score_field)[0, : book.num_players].tolist()

    def rewards(self) -> list[float]:
        """What the end of the game pays each seat; nothing before that."""
        spec = self._dealer.spec
        if self.end == FINISHED:
            return spec.win_payoffs[self.engine.winners.item()].tolist()
        if self.end == FORFEITED:
            return spec.forfeit_payoffs[self.seat].tolist()
        return [0.0] * spec.book.num_players

    def recorded(self) -> Batch:
        """A copy of the game as it stands, with its actions."""
        recording = Recording(
            np.array([self._setup]), np.array([self._actions], np.int16), self._tellers
        )
        return Batch(self._dealer.without_autoreset(self.engine.take(_ONLY), recording))

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | dict.fromkeys(("_stepper", "_step", "_legal"))

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        if "seat" in state:
            self._look()
