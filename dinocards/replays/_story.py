"""A replay told frame by frame to each of some viewers, for the page and the GIF."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from dinocards._core import checks
from dinocards._core.batch import Batch
from dinocards._core.events import events_of
from dinocards._core.replay import Replay, game_of
from dinocards._core.rulebook import Event, Table, Viewer
from dinocards._drawing import artist_of
from dinocards._drawing.scene import Picture


class Frame(NamedTuple):
    step: int  # actions played
    picture: Picture
    events: list[Event]  # since the frame before
    interlude: bool  # the picture is of its last event, not of the table after the step


class Story:
    """A replay that has been checked to play as it was recorded."""

    def __init__(self, replay: Replay, most_steps: int, medium: str) -> None:
        if len(replay.actions) > most_steps:
            raise ValueError(
                f"this game has {len(replay.actions):,} decisions, and the limit for {medium} is "
                f"{most_steps:,}; for its beginning, export replay.batch(at=k).replay(0)"
            )
        self.replay = replay
        self.game = game_of(replay.game, replay.options)
        self.names = _distinct(replay.players)
        # One game is played sooner by NumPy than Numba is loaded.
        self._seed = int(replay.batch(backend="numpy").seeds[0])
        self.actions = [self.game._action(name) for name in replay.actions]

    def positions(self, backend: str = "numpy") -> Iterator[Batch]:
        """One batch, before each action and after the last."""
        batch = self.replay.batch(at=0, backend=backend)
        yield batch
        for action in self.actions:
            batch._play([action])
            yield batch

    def frames(self, viewers: Sequence[Viewer]) -> list[Iterator[Frame]]:
        tables = [[batch._table(0, viewer) for viewer in viewers] for batch in self.positions()]
        return [self._told(*each) for each in zip(viewers, zip(*tables, strict=True), strict=True)]

    def _told(self, viewer: Viewer, tables: Sequence[Table]) -> Iterator[Frame]:
        book, replay, names = self.game._book, self.replay, self.names
        artist, by_step = artist_of(book), defaultdict(list)
        events = events_of(book, self._seed, replay.setup, self.actions, replay.end, viewer, names)
        for event in events:
            by_step[event["step"]].append(event)
        for step, table in enumerate(tables):
            untold: list[Event] = []
            for event in by_step[step]:
                untold.append(event)
                if picture := artist.interlude(
                    event, tables[max(step - 1, 0)], names, book.ruleset
                ):
                    yield Frame(step, picture, untold, True)
                    untold = []
            picture = artist.draw(table, names, book.ruleset)
            if step == len(self.actions) and replay.end in ("truncated", "forfeit"):
                picture = picture._replace(status=events[-1]["text"].removesuffix("."))
            yield Frame(step, picture, untold, False)


def _distinct(players: Sequence[str]) -> list[str]:
    """Names that tell seats apart, as several often have the same agent."""
    names = [checks.printable(name).strip() or "player" for name in players]
    return [f"{name} {seat}" if names.count(name) > 1 else name for seat, name in enumerate(names)]
