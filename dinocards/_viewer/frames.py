"""A replay frame by frame, as each of some observers saw it: what the page and the GIF show."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from dinocards._core.agent import seat_names
from dinocards._core.batch import Batch, Replay, advance, rulebook_of, table_for
from dinocards._drawing import lettering
from dinocards._drawing.scene import Picture
from dinocards._kit.events import EventReplayer
from dinocards._kit.rulebook import Event, Observer, Table

_NAME_IN_A_SENTENCE = 14, 360  # its size, and its room


class Frame(NamedTuple):
    step: int  # actions played
    picture: Picture
    events: list[Event]  # since the frame before
    interlude: bool  # the picture is of its last event, not of the table after the step


def check_steps(replay: Replay, most_steps: int, medium: str) -> None:
    if len(replay.actions) > most_steps:
        raise ValueError(
            f"this game has {len(replay.actions):,} decisions, and the limit for {medium} is "
            f"{most_steps:,}; for its beginning, export replay.batch(at=k).replay(0)"
        )


class CheckedReplay:
    """A replay that has been checked to play as it was recorded."""

    def __init__(self, replay: Replay) -> None:
        self.replay = replay
        self.game = replay.make()
        self.full_names = seat_names(replay.players)
        self.names = lettering.told_apart(tuple(self.full_names), *_NAME_IN_A_SENTENCE)
        # One game is played sooner by NumPy than Numba is loaded.
        self._seed = int(replay.batch(backend="numpy").seeds[0])
        self.actions = [rulebook_of(self.game).action_number(name) for name in replay.actions]

    def positions(self, backend: str = "numpy", history: int = 0) -> Iterator[Batch]:
        """One batch, before each action and after the last."""
        batch = self.replay.batch(at=0, backend=backend, history=history)
        yield batch
        for action in self.actions:
            advance(batch, [action])
            yield batch

    def frames(self, observers: Sequence[Observer]) -> list[Iterator[Frame]]:
        tables = [
            [table_for(batch, 0, observer) for observer in observers] for batch in self.positions()
        ]
        return [
            self._frames_for(*each)
            for each in zip(observers, zip(*tables, strict=True), strict=True)
        ]

    def _frames_for(self, observer: Observer, tables: Sequence[Table]) -> Iterator[Frame]:
        book, replay, names = rulebook_of(self.game), self.replay, self.names
        by_step = defaultdict(list)
        events = EventReplayer(book, self._seed, replay.setup, observer, names).events(
            self.actions, replay.end
        )
        for event in events:
            by_step[event["step"]].append(event)
        for step, table in enumerate(tables):
            new_events: list[Event] = []
            for event in by_step[step]:
                new_events.append(event)
                if picture := book.interlude(event, tables[max(step - 1, 0)], names):
                    yield Frame(step, picture, new_events, True)
                    new_events = []
            picture = book.picture(table, names)
            if step == len(self.actions) and replay.end in ("truncated", "forfeit"):
                picture = picture._replace(status=events[-1]["text"].removesuffix("."))
            yield Frame(step, picture, new_events, False)
