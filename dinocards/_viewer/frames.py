"""A replay frame by frame, as each of some observers saw it: what the page and the GIF show."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from dinocards._core.agent import seat_names
from dinocards._core.batch import Replay, advance, rulebook_of, table_for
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


class Playback:
    """Plays a replay again, once it has checked that it goes as recorded, and draws each step."""

    def __init__(
        self,
        replay: Replay,
        observers: Sequence[Observer],
        backend: str = "numpy",
        history: int = 0,
    ) -> None:
        self._book = rulebook_of(replay.make())
        self.names = lettering.told_apart(tuple(seat_names(replay.players)), *_NAME_IN_A_SENTENCE)
        # One game is played sooner by NumPy than Numba is loaded.
        seed = int(replay.batch(backend="numpy").seeds[0])
        self.batch = replay.batch(at=0, backend=backend, history=history)
        self._replayers = {
            observer: EventReplayer(self._book, seed, replay.setup, observer, self.names)
            for observer in observers
        }
        self._tables: dict[Observer, Table] = {}  # of the step last drawn
        self._steps_drawn = 0

    def steps(self, replay: Replay) -> Iterator[list[list[Frame]]]:
        """Each observer's frames, for each step that is not drawn yet. `batch` follows along.

        `replay` is the one first given, or a later record of the same game.
        """
        actions = [self._book.action_number(name) for name in replay.actions]
        events = defaultdict(list)
        for observer, replayer in self._replayers.items():
            for event in replayer.events(actions, replay.end):
                events[observer, event["step"]].append(event)
        for step in range(self._steps_drawn, len(actions) + 1):
            if step:
                advance(self.batch, [actions[step - 1]])
            self._steps_drawn += 1
            yield [[*self._frames(step, each, events[each, step])] for each in self._replayers]

    def _frames(self, step: int, observer: Observer, events: Sequence[Event]) -> Iterator[Frame]:
        table = table_for(self.batch, 0, observer)
        before, self._tables[observer] = self._tables.get(observer, table), table
        new_events: list[Event] = []
        for event in events:
            new_events.append(event)
            if picture := self._book.interlude(event, before, self.names):
                yield Frame(step, picture, new_events, True)
                new_events = []
        picture = self._book.picture(table, self.names)
        if events and events[-1]["kind"] in ("truncated", "forfeit"):
            picture = picture._replace(status=events[-1]["text"].removesuffix("."))
        yield Frame(step, picture, new_events, False)
