"""A game in progress as an OpenSpiel state.

All chance is a hash of the seed, so the seed's bytes are the only chance nodes, and come first.
OpenSpiel clones a state by deep copies of its attributes, and serialises it by pickling them.
"""

from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any, NoReturn

import pyspiel

from dinocards._core.arguments import IllegalActionError
from dinocards._core.batch import Batch, rulebook_of
from dinocards._core.single import SingleGame
from dinocards._kit.chance import SEED_LIMIT
from dinocards._kit.states import FINISHED, RUNNING
from dinocards._util import checks

BYTE_VALUES = 256
SEED_BYTES = 7
_VALUES = (SEED_LIMIT // BYTE_VALUES ** (SEED_BYTES - 1), *[BYTE_VALUES] * (SEED_BYTES - 1))
_OUTCOMES = [[(byte, 1 / values) for byte in range(values)] for values in _VALUES]
_DRAWN_AT_ONCE = 64
_CHANCE, _TERMINAL = int(pyspiel.PlayerId.CHANCE), int(pyspiel.PlayerId.TERMINAL)


class SpielState(pyspiel.State):
    # The acting seat's legal actions, key, observation and events, if they were read beforehand.
    # They are plain data, as a serialised state may name no class.
    known: tuple[tuple[int, ...], int, bytes, bytes] | None = None

    def __init__(self, game: Any, position: SingleGame | None = None) -> None:
        super().__init__(game)
        self.position = position  # None until the seed is whole
        self.drawn = b""  # of the seed until then, highest byte first

    def current_player(self) -> int:
        if (position := self.position) is None:
            return _CHANCE
        return position.seat if position.end == RUNNING else _TERMINAL

    def is_terminal(self) -> bool:
        return self.position is not None and self.position.end != RUNNING

    # OpenSpiel's own versions of the next two call back into Python several times each.

    def is_chance_node(self) -> bool:
        return self.position is None

    def legal_actions(self, player: int | None = None) -> list[int]:
        if self.position is None or player is not None:
            return super().legal_actions(self.current_player() if player is None else player)
        return list(self.known[0]) if self.known else self.position.legal()

    def _legal_actions(self, player: int) -> list[int]:
        return self.legal_actions()

    def chance_outcomes(self) -> list[tuple[int, float]]:
        if self.position is not None:
            raise ValueError(f"only the first {SEED_BYTES} nodes of a game are chance nodes")
        return _OUTCOMES[len(self.drawn)].copy()

    def _apply_action(self, action: int) -> None:
        if (position := self.position) is not None:
            if self.known:
                self.known = None
            if position.end == RUNNING:
                with suppress(ValueError):
                    return position.step(action)
            self._refuse(position, action)
        if not 0 <= action < (values := _VALUES[len(self.drawn)]):
            raise IllegalActionError(f"chance has the outcomes 0 to {values - 1}, not {action}")
        drawn = self.drawn + bytes([action])
        if len(drawn) == SEED_BYTES:
            batch = batch_for(self.get_game())
            batch.reset(seed=[int.from_bytes(drawn)])
            self.position, drawn = SingleGame(batch), b""
        self.drawn = drawn

    def _refuse(self, position: SingleGame, action: int) -> NoReturn:
        if position.end != RUNNING:
            raise IllegalActionError(f"action {action} is illegal, as the game is over")
        names = position.batch.game.actions
        label = f" ({names[action]})" if 0 <= action < len(names) else ""
        legal = ", ".join(f"{each} ({names[each]})" for each in position.legal())
        problem = f"action {action}{label} is illegal for seat {position.seat}"
        raise IllegalActionError(checks.with_list(problem, "legal", legal))

    def _action_to_string(self, player: int, action: int) -> str:
        if player == _CHANCE:
            return f"seed byte {action}"
        names = self.get_game().played.actions
        return names[checks.integer(action, 0, len(names) - 1, "action")]

    def returns(self) -> list[float]:
        if self.position is None or self.position.end != FINISHED:
            return [0.0] * self.num_players()
        return self.get_game().payoffs[self.position.winners()].tolist()

    def resample_from_infostate(self, player: int, sampler: Callable[[], float]) -> "SpielState":
        """A state that the player cannot tell from this one, drawn by `sampler` alone.

        Its `history()` starts afresh, since the true one has the seed and others' secret picks.
        """
        player = checks.integer(player, 0, self.num_players() - 1, "player")
        if self.position is not None:
            guess = self.position.batch.resample(player, _below(SEED_LIMIT, sampler))
            return SpielState(self.get_game(), SingleGame(guess))
        state = SpielState(self.get_game())
        for values in _VALUES[: len(self.drawn)]:
            state.apply_action(_below(values, sampler))
        return state

    def resamples(self, sampler: Callable[[], float]) -> Iterator["SpielState"]:
        """Such states for the acting seat, without end. Many cost little more to draw than one."""
        assert self.position is not None
        copies, seat = self.position.batch.clone([0] * _DRAWN_AT_ONCE), self.position.seat
        while True:
            guesses = copies.resample(seat, _below(SEED_LIMIT, sampler))
            for row in range(_DRAWN_AT_ONCE):
                yield SpielState(self.get_game(), SingleGame(guesses.clone([row])))

    def __str__(self) -> str:
        """The whole truth."""
        if self.position is None:
            return f"Seed so far: {list(self.drawn)}"
        book = rulebook_of(self.position.batch.game)
        return book.describe(self.position.batch.table(0), book.seat_names)

    def __deepcopy__(self, memo: object = None) -> "SpielState":
        return self.clone()

    __copy__ = __deepcopy__

    def __reduce__(self) -> tuple[Any, ...]:
        return _deserialized, (pyspiel.serialize_game_and_state(self.get_game(), self),)


def batch_for(game: Any, backend: str = "auto") -> Batch:
    """For one state. Even without a window there must be a history, for its key."""
    history = {"history": max(game.window, 1), "history_scope": game.scope}
    return game.played.batch(1, backend=backend, autoreset=False, **history)


def _deserialized(text: str) -> SpielState:
    """Pickles name this function."""
    return pyspiel.deserialize_game_and_state(text)[1]


def _below(bound: int, sampler: Callable[[], float]) -> int:
    return min(int(checks.number(sampler(), 0, 1, "what the sampler gives") * bound), bound - 1)
