"""What one seat knows of a state, as OpenSpiel's strings and tensors."""

import numpy as np

from dinocards._core.batch import Game, rulebook_of
from dinocards.envs._open_spiel.state import SpielState


class Observer:
    """`dict` has named views into `tensor`: the game's fields and, with recall, the history."""

    def __init__(self, game: Game, window: int, perfect_recall: bool) -> None:
        self._book, self._perfect_recall = rulebook_of(game), perfect_recall
        self._window = window if perfect_recall else 0
        size, columns = game.observation_size, len(game.event_fields)
        self.tensor = np.zeros(size + self._window * columns, np.float32)
        self._observation = self.tensor[:size]
        self._events = self.tensor[size:].reshape(self._window, columns)
        self.dict = {name: field.of(self._observation) for name, field in game.fields.items()}
        if self._window:
            self.dict["history"] = self._events

    def set_from(self, state: SpielState, player: int) -> None:
        self.tensor.fill(0)
        if state.position is None:
            return
        if state.known and player == state.position.seat:
            _, _, observation, events = state.known
            self._observation[:] = np.frombuffer(observation, np.uint8)
            self._events.ravel()[:] = np.frombuffer(events, np.int16, self._events.size)
            return
        batch = state.position.batch
        self._observation[:] = batch.observe(player)[0]
        if self._window:
            self._events[:] = batch.history(player).events[0]

    def string_from(self, state: SpielState, player: int) -> str:
        names = self._book.seat_names
        if state.position is None:
            return f"{names[player]}, before the deal"
        batch = state.position.batch
        if self._perfect_recall:
            known = state.known if player == state.position.seat else None
            key = known[1] if known else batch.history(player).key.item()
            return f"{names[player]} {key:016x}"
        return f"You are {names[player]}.\n{self._book.describe(batch.table(0, player), names)}"
