"""One dealt game, which is cheap both to copy and to step, as a tree search needs."""

from functools import cached_property
from typing import Any, NoReturn

from dinocards._core.batch import Batch
from dinocards._core.errors import IllegalActionError
from dinocards._core.internals import dealer_of
from dinocards._engine.interface import SKIP, Stepper
from dinocards._kit.states import RUNNING
from dinocards._util import checks


class Position:
    def __init__(self, batch: Batch) -> None:
        # To be read and not stepped: legal actions go past its dealer, to a `Stepper`.
        self.batch = batch
        engine = dealer_of(batch).engine
        self.seat, self.end = engine.to_play.item(), engine.end.item()
        self._legal: list[int] | None = None

    @cached_property
    def _stepper(self) -> Stepper:
        """Made on first use, as many copies are never played."""
        stepper = dealer_of(self.batch).engine.stepper()
        stepper.step(SKIP)
        return stepper

    @property
    def legal(self) -> list[int]:
        """In rising order. Callers must not change it."""
        if self._legal is None:
            self._legal = self._stepper.mask.nonzero()[0].tolist()
        return self._legal

    @property
    def winners(self) -> int:
        """A bit for each seat."""
        return dealer_of(self.batch).engine.winners.item()

    def step(self, action: int) -> None:
        if action not in self.legal:
            self._refuse(action)
        self.seat, self.end = self._stepper.step(action)
        self._legal = None

    def _refuse(self, action: int) -> NoReturn:
        if self.end != RUNNING:
            raise IllegalActionError(f"action {action} is illegal, as the game is over")
        names = self.batch.game.actions
        label = f" ({names[action]})" if 0 <= action < len(names) else ""
        legal = ", ".join(f"{each} ({names[each]})" for each in self.legal)
        problem = f"action {action}{label} is illegal for seat {self.seat}"
        raise IllegalActionError(checks.with_list(problem, "legal", legal))

    def __deepcopy__(self, memo: object) -> "Position":
        return Position(self.batch.clone())

    def __reduce__(self) -> tuple[Any, ...]:
        """Serialised states name this class."""
        return Position, (self.batch,)
