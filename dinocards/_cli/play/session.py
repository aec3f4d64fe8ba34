"""A person's games against agents, and their record, for the terminal and the browser alike."""

import shlex
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import KW_ONLY, dataclass
from typing import NamedTuple

from dinocards._cli.terminal import opinion, say
from dinocards._core.agent import Agent, ask
from dinocards._core.batch import Batch, Replay, advance, deal
from dinocards._util import checks
from dinocards._util.files import expanded, is_stream
from dinocards.replays import write

_LEAST_CHANCE = 0.005  # rarer moves are left out of a hint


class Adviser(NamedTuple):
    name: str
    load: Callable[[], Agent]


class Hint(NamedTuple):
    words: str
    chances: dict[str, float]  # of the moves that those name


@dataclass
class Session:
    batch: Batch  # of one game, which is dealt and records
    _: KW_ONLY
    seat: int  # the person's
    players: list[str]
    agents: Mapping[int, Agent]  # by seat
    adviser: Adviser | None
    load_judge: Callable[[], Agent]
    seeds: Iterator[int]  # of the games to come
    path: str | None  # of the record

    def __post_init__(self) -> None:
        # Ctrl-C may leave the batch in the middle of a step, but never these.
        self.replays = self.batch.replays(players=self.players)
        self._saved: Replay | None = None
        # --force takes effect at the first move, or on quitting.
        self._keeps_old_file = (
            self.path is not None and expanded(self.path).is_file() and not is_stream(self.path)
        )

    @property
    def replay(self) -> Replay:
        """The present game, so far."""
        return self.replays[-1]

    @property
    def acting(self) -> int | None:
        return int(self.batch.view().seat[0]) if self.replay.end == "open" else None

    @property
    def agent_is_due(self) -> bool:
        return self.acting in self.agents

    def legal_moves(self) -> list[str]:
        """The person's, of which there are none while it is not their turn."""
        if self.acting != self.seat:
            return []
        return [self.batch.game.actions[a] for a in self.batch.view().action_mask[0].nonzero()[0]]

    def play(self, action: object) -> None:
        advance(self.batch, [action])
        (self.replays[-1],) = self.batch.replays(players=self.players)
        self._keeps_old_file = False

    def ask_agent(self) -> None:
        """Have the agent that is due make its move. If it fails, the game stays as it was."""
        view = self.batch.view()
        seat = int(view.seat[0])
        self.play(ask(self.agents[seat], view, self.players[seat])[0])

    def hint(self) -> Hint:
        if self.adviser is None:
            raise ValueError("hints are turned off")
        chances = opinion(self.adviser.load(), self.adviser.name, self.batch.view())
        likely = {name: chance for name, chance in chances.items() if chance >= _LEAST_CHANCE}
        moves = [f"{name} ({chance:.0%})" for name, chance in likely.items()]
        named = ", ".join(moves if len(moves) > 1 else likely)
        return Hint(f"{self.adviser.name} would play {named}.", likely)

    def outcome(self) -> str:
        """Of a game that has ended."""
        if self.replay.end != "finished":
            return "Nobody wins."
        return "You win." if self.seat in self.replay.winners else "You lose."

    def deal_again(self) -> None:
        deal(self.batch, [next(self.seeds)])
        self.replays += self.batch.replays(players=self.players)

    def quit(self) -> None:
        self._keeps_old_file = False

    def save(self) -> None:
        """The file is replaced whole each time, so that even a kill leaves one."""
        if self.path is not None and not is_stream(self.path):
            self._write(self.path)

    def _write(self, path: str) -> None:
        if not self._keeps_old_file and self._saved is not self.replay:
            write(path, self.replays, overwrite=True)
            self._saved = self.replay

    @contextmanager
    def recorded(self) -> Iterator[None]:
        """Save the games before and after the block, however it ends, and say where they are."""
        self.save()
        try:
            yield
        finally:
            if self.path is not None and not self._keeps_old_file:
                self._write(self.path)
                self._say_where(self.path)

    def _say_where(self, path: str) -> None:
        shown, last = checks.printable(path), len(self.replays) - 1
        say(f"The {f'{last + 1} games are' if last else 'game is'} recorded in {shown}.")
        if is_stream(path):
            return
        if self.replay.end == "open":
            game = f" --game {last}" if last else ""
            print(f"To go on: dinocards play --from {shlex.quote(shown)}{game} --seat {self.seat}")
        else:
            print(f"To see all cards: dinocards replay {shlex.quote(shown)} --game {last}")
