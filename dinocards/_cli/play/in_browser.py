"""Playing in a browser. The games and agents stay in the main thread, as in the terminal."""

import traceback
import webbrowser
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from threading import Thread

from dinocards._cli.play.server import Command, Mailbox, serving
from dinocards._cli.play.session import Hint, Session
from dinocards._core.agent import name_of
from dinocards._core.batch import rulebook_of
from dinocards._util import commands
from dinocards._viewer.data import PageData
from dinocards._viewer.page import check_length, live_page, page
from dinocards.agents._review import verdicts


def play_in_browser(session: Session, *, open_browser: bool) -> None:
    """Until the person quits, or presses Ctrl-C."""
    check_length(session.replay)
    mailbox = Mailbox()
    host = _Host(session, mailbox)
    with session.recorded(), serving(mailbox, live_page(session.batch.game)) as address:
        print(f"Your table is at {address}\nPress Ctrl-C to stop.", flush=True)
        if open_browser:  # some return only when they are closed
            Thread(target=webbrowser.open, args=[address], daemon=True).start()
        with suppress(KeyboardInterrupt):
            host.run()


class _Host:
    """Carries out commands, and publishes the game as the person's seat may know it."""

    def __init__(self, session: Session, mailbox: Mailbox) -> None:
        self._session, self._mailbox = session, mailbox
        self._data = PageData(session.replay, seat=session.seat)
        self._hint: Hint | None = None
        self._problem = ""
        self._agent_failed = False
        self._publish()

    def run(self) -> None:
        session = self._session
        while True:
            was_open = session.replay.end == "open"
            if session.agent_is_due and not self._agent_failed:
                self._ask_agent()
            elif (command := self._mailbox.next_command()).kind == "quit":
                session.quit()
                return
            else:
                self._carry_out(command)
            with self._surviving("The record could not be saved. It is tried again at each move."):
                session.save()
            if was_open and session.replay.end != "open":
                ending = f"{session.outcome()} The seed was {session.replay.seed}."
                print(f"Game {self._number}: {ending}", flush=True)
            self._publish()

    @property
    def _number(self) -> int:
        return len(self._session.replays) - 1

    def _ask_agent(self) -> None:
        name = self._data.names[self._session.acting or 0]
        self._agent_failed = True
        with self._surviving(f"{name} failed to move. The game is kept as it was."):
            self._session.ask_agent()
            self._agent_failed = False

    def _carry_out(self, command: Command) -> None:
        session, self._problem = self._session, ""
        if command.kind == "move":
            session.play(command.move)
            self._hint = None
        elif command.kind == "hint" and self._hint is None:
            self._publish("Asking for a hint...")
            with self._surviving("There is no hint."):
                self._hint = session.hint()
        elif command.kind == "retry":
            self._agent_failed = False
        elif command.kind == "review" and self._number not in self._mailbox.reviews:
            with self._surviving("The review failed."):
                self._mailbox.reviews[self._number] = self._review()
        elif command.kind == "deal":
            session.deal_again()
            self._data = PageData(session.replay, seat=session.seat)

    def _review(self) -> str:
        replay, seat, found = self._session.replay, self._session.seat, []
        check_length(replay)
        self._publish("Reviewing your moves...")
        judge = self._session.load_judge()
        for verdict in verdicts(replay, judge, seat):
            found.append(verdict)
            self._publish(f"Reviewing your moves: {verdict.step / len(replay.actions):.0%}")
        return page(replay, seat=seat, review=found, judge_name=name_of(judge), back="../")

    @contextmanager
    def _surviving(self, problem: str) -> Iterator[None]:
        """Only the terminal gets the error itself, which may name another seat's cards."""
        try:
            yield
        except Exception as error:  # noqa: BLE001 (a user's agent may raise anything)
            self._problem = f"{problem} The terminal says why."
            if isinstance(error, ValueError | OSError | ImportError):
                commands.say("error", error)
            else:
                traceback.print_exc()

    def _publish(self, work: str = "") -> None:
        session, replay = self._session, self._session.replay
        book, moves = rulebook_of(session.batch.game), session.legal_moves()
        table, is_over = session.batch.table(0, session.seat), replay.end != "open"
        allowed = {
            "move": moves,
            "hint": moves and session.adviser,
            "retry": self._agent_failed,
            "review": is_over,
            "deal": is_over,
            "quit": True,
        }
        self._mailbox.publish(
            {
                "game": self._number,
                "step": len(replay.actions),
                "commands": [kind for kind, is_allowed in allowed.items() if is_allowed],
                "moves": moves,
                "places": [book.places(move, table) for move in moves],
                "hasHints": session.adviser is not None,
                "hint": self._hint and self._hint._asdict(),
                "work": work,
                "problem": self._problem,
                "outcome": session.outcome() if is_over else None,
                "wins": sum(session.seat in each.winners for each in session.replays),
                "reviewed": self._number in self._mailbox.reviews,
                "data": self._data.up_to(replay),
            }
        )
