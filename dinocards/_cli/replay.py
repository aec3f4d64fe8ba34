"""`dinocards replay`: list, check, step through or export recorded games."""

import argparse
import json
import sys
import time
from collections import defaultdict
from collections.abc import Iterable
from itertools import starmap
from typing import Any

from dinocards._cli.options import add_backend, add_seed
from dinocards._cli.replay_files import (
    COUNT,
    FILTERS,
    ChosenGames,
    add_filters,
    game_number,
    losers,
    refuse,
    verified,
    write_page,
)
from dinocards._cli.terminal import (
    LONGEST_NAME,
    QUIT,
    listen,
    opinion,
    prompt,
    say,
    say_cards,
    say_columns,
    say_events,
    short,
)
from dinocards._core.agent import Agent, history_for, name_of, seat_names
from dinocards._core.batch import Replay, advance, events_for, rulebook_of, table_for
from dinocards._kit.rulebook import Event, Observer
from dinocards._util import checks, commands
from dinocards._util.commands import add_json, writing
from dinocards._util.files import replacing
from dinocards._util.progress import progress_bar
from dinocards.agents import _flags as flags
from dinocards.replays._verifying import DivergenceError, verify

DIVERGED = 1
_FOR_ONE_GAME = ("at", "seat", "agent", "html", "gif")
_HELP = [
    ("Enter, n", "the next step"),
    ("b", "a step back"),
    ("12, end", "go to that step"),
    ("seat 2, all", "what one seat saw, or all cards"),
    ("history", "all that has happened so far"),
    ("cards [NAME]", "what the cards do"),
    ("q", "quit"),
]


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="a replay file; alone, its games are listed")
    parser.add_argument(
        "--verify",
        action="store_true",
        help="play every game again; exit with 1 at the first that goes another way",
    )
    add_backend(parser)
    add_json(parser)

    add_filters(parser)
    group = parser.add_argument_group("one game")
    group.add_argument(
        "--game", type=game_number, metavar="K", help="step through game K, from 0, or `last`"
    )
    group.add_argument("--at", type=COUNT, metavar="STEP", help="start after this many actions")
    group.add_argument("--seat", type=int, help="show only what this seat saw (default: all cards)")
    group.add_argument("--agent", help=f"show its probabilities: {flags.AGENT_HELP}")
    flags.add_agent_options(group)
    group.add_argument("--html", metavar="OUT", help="export a page that works offline")
    group.add_argument("--gif", metavar="OUT", help="export an animation")
    group.add_argument("--force", action="store_true", help="replace output files that exist")
    add_seed(group)


def run(args: argparse.Namespace) -> int:
    if args.game is None:
        refuse(args, _FOR_ONE_GAME, "needs --game K; games count from 0")
    if args.verify:
        refuse(args, FILTERS + _FOR_ONE_GAME, "does not go with --verify")
        return _verify(args)
    if args.game is None:
        _list(args)
    else:
        refuse(args, FILTERS, "filters the list, and does not go with --game")
        _one_game(args)
    return 0


def _list(args: argparse.Namespace) -> None:
    games = ChosenGames(args)
    if args.json:
        _print_json(starmap(_summary, games))
        return
    for game in starmap(_summary, games):
        if games.kept == 1:
            print(_row("game", "rules", "steps", "end", "players, by seat (+ won, - lost)"))
        marks = dict.fromkeys(game["winners"], "+") | dict.fromkeys(game["losers"], "-")
        players = [marks.get(seat, " ") + short(name) for seat, name in enumerate(game["players"])]
        print(_row(game["index"], game["game"], game["decisions"], game["end"], " ".join(players)))
    read_so_far = "the first " * (games.kept == args.limit)
    print(f"{games.kept:,} of {read_so_far}{games.read:,} games. See one with --game K.")


def _row(number: object, game: str, steps: object, end: str, players: str) -> str:
    return f"{number:>6}  {game:<17}  {steps:>5}  {end:<9}  {players}"


def _print_json(games: Iterable[dict[str, Any]]) -> None:
    """An array, which is closed even if a broken line ends it early."""
    print(end="[")
    try:
        for count, game in enumerate(games):
            print("," * bool(count), json.dumps(game), sep="\n", end="")
    finally:
        print("\n]")


def _summary(number: int, replay: Replay) -> dict[str, Any]:
    return {
        "index": number,
        "game": replay.game,
        "seed": replay.seed,
        "players": replay.players,
        "decisions": len(replay.actions),
        "end": replay.end,
        "winners": replay.winners,
        "losers": losers(replay),
    }


def _verify(args: argparse.Namespace) -> int:
    games = decisions = 0
    failure = None
    started = time.perf_counter()
    try:
        if args.game is not None:
            _, replay = verified(args.file, args.game, args.backend)
            games, decisions = 1, len(replay.actions)
        else:
            with progress_bar(None, "games") as bar:
                for chunk in verify(args.file, backend=args.backend):
                    games += len(chunk)
                    decisions += int(chunk.batch.steps.sum())
                    bar.update(len(chunk))
    except DivergenceError as error:
        failure = error
        commands.say("error", error)
    seconds = time.perf_counter() - started
    if args.json:
        diverged = failure and {"index": failure.index, "fault": failure.fault}
        report = {"games": games, "decisions": decisions, "seconds": seconds, "diverged": diverged}
        print(json.dumps(report, indent=2))
    elif failure is None:
        count = f"{games:,} games go" if games != 1 else "1 game goes"
        print(f"{count} as recorded: {decisions:,} decisions in {seconds:.2f} s")
    return 0 if failure is None else DIVERGED


def _one_game(args: argparse.Namespace) -> None:
    outputs = [path for path in (args.html, args.gif) if path is not None]
    if outputs:
        refuse(args, ("at",), "does not go with an export, which holds every step")
    if args.json and outputs:
        raise ValueError("--json does not go with an export")
    if args.json or (outputs and args.html is None):
        refuse(args, ("agent",), "is shown in the terminal and with --html only")
    # One game is not worth loading a compiler for, unless an agent is to search.
    backend = "numpy" if args.backend == "auto" and args.agent is None else args.backend
    number, replay = verified(args.file, args.game, backend)
    game = replay.make()
    if args.seat is not None:
        checks.integer(args.seat, 0, game.num_players - 1, "--seat")
    if args.at is not None:
        checks.integer(args.at, 0, len(replay.actions), "--at")
    agent = None if args.agent is None else flags.agent_from(args.agent, game, args.seed, args=args)
    agent_name = name_of(args.agent or "")
    if outputs:
        with writing(*outputs, force=args.force, sources=flags.files_read([args.agent], args.file)):
            _export(args, replay, agent, agent_name)
        return
    stepper = _Stepper(number, replay, args.seat, agent, agent_name, backend)
    if args.json:
        print(json.dumps(stepper.as_data(args.at), indent=2))
    elif sys.stdin and sys.stdin.isatty() and sys.stdout.isatty():
        stepper.interact(args.at or 0)
    else:
        stepper.print_steps(args.at)


def _export(args: argparse.Namespace, replay: Replay, agent: Agent | None, agent_name: str) -> None:
    from dinocards._viewer.gif import write_gif

    if args.html is not None:
        write_page(args, replay, agent=agent, agent_name=agent_name)
        print(f"Wrote {checks.printable(args.html)}")
    if args.gif is not None:
        with replacing(args.gif, overwrite=args.force) as scratch:
            write_gif(replay, scratch, observer=args.seat)
        print(f"Wrote {checks.printable(args.gif)}")


class _Stepper:
    """Step k is the table after k actions, with the events that led there and the move made."""

    def __init__(
        self,
        number: int,
        replay: Replay,
        observer: Observer,
        agent: Agent | None,
        agent_name: str,
        backend: str,
    ) -> None:
        self._number, self._game, self._replay = number, replay.make(), replay
        self._agent, self._agent_name = agent, agent_name
        self._names = seat_names(self._replay.players, LONGEST_NAME)
        self._last = len(self._replay.actions)
        self._whole = self._replay.batch(backend=backend)
        self._start = self._replay.batch(0, backend=backend, history=history_for([agent]))
        self._step, self._batch = 0, self._start.clone()
        self._set_observer(observer)

    def _set_observer(self, observer: Observer) -> None:
        self._observer = observer
        self._events: dict[int, list[Event]] = defaultdict(list)
        for event in events_for(self._whole, 0, observer, self._names):
            self._events[event["step"]].append(event)

    def _history(self) -> list[Event]:
        return [event for step in range(self._step + 1) for event in self._events[step]]

    def _go_to(self, step: int) -> None:
        if step < self._step:
            self._step, self._batch = 0, self._start.clone()
        for action in self._replay.actions[self._step : step]:
            advance(self._batch, [action])
        self._step = step

    def as_data(self, step: int | None) -> dict[str, Any]:
        self._go_to(self._last if step is None else step)
        data = _summary(self._number, self._replay)
        if self._observer is not None:
            data["seed"] = None  # it gives every card away
        table = table_for(self._batch, 0, self._observer)
        return data | {"step": self._step, "table": table, "events": self._history()}

    def print_steps(self, only: int | None) -> None:
        """Without a keyboard: every step, or one."""
        self._introduce()
        for step in range(self._last + 1) if only is None else [only]:
            self._show(step)

    def interact(self, start: int) -> None:
        listen()
        self._introduce()
        self._show(start)
        while True:
            line = prompt(f"[{self._step}/{self._last}] Enter: next, ?: help, q: quit > ")
            word, _, rest = line.lower().partition(" ")
            if word in QUIT:
                return
            try:
                self._run_command(word, rest.strip())
            except ValueError as error:
                say(checks.printable(str(error)))

    def _run_command(self, word: str, rest: str) -> None:
        if word in ("", "n", "next"):
            if self._step == self._last:
                raise ValueError("That was the last step.")
            self._show(self._step + 1)
        elif word in ("b", "back"):
            self._show(max(self._step - 1, 0))
        elif word.isdecimal() or word == "end":
            self._show(self._last if word == "end" else _number(word, self._last, "A step"))
        elif word == "all" or word in ("s", "seat"):
            everything = "all" in (word, rest)
            self._set_observer(
                None if everything else _number(rest, len(self._names) - 1, "A seat")
            )
            self._show(self._step)
        elif word in ("history", "log"):
            say_events(self._history(), self._names)
        elif word in ("c", "card", "cards"):
            say_cards(self._game, rest)
        else:
            say_columns(_HELP)

    def _introduce(self) -> None:
        seats = ", ".join(f"{seat}: {name}" for seat, name in enumerate(self._names))
        say(f"Game {self._number}, {self._game.id}, {self._last} steps. Seats: {seats}")

    def _show(self, step: int) -> None:
        self._go_to(step)
        eyes = "all cards" if self._observer is None else f"as {self._names[self._observer]} saw it"
        print(f"\n--- Step {step} of {self._last}, {eyes} ---")
        say_events(self._events[step], self._names)
        print()
        say(
            rulebook_of(self._game).describe(table_for(self._batch, 0, self._observer), self._names)
        )
        if step < self._last:
            self._show_decision(self._replay.actions[step])
        elif self._replay.offender is not None:
            say(f"{self._names[self._replay.offender]} forfeits with an illegal action.")
        elif self._replay.end != "finished":
            say("The record stops here, with the game unfinished.")

    def _show_decision(self, played: str) -> None:
        view = self._batch.view()
        if self._observer not in (None, view.seat[0]):
            return  # another seat's legal actions would give its cards away
        legal = [self._game.actions[action] for action in view.action_mask[0].nonzero()[0]]
        notes = dict.fromkeys(legal, "")
        if self._agent is not None:
            chances = opinion(self._agent, self._agent_name, view)
            notes = {name: f"{chances[name]:>6.1%}  " for name in legal}
        whose = "" if self._agent is None else f", with the probabilities of {self._agent_name}"
        say(f"Legal actions{whose}:")
        label = rulebook_of(self._game).label
        say_columns([(label(name), notes[name] + "<- played" * (name == played)) for name in legal])


def _number(text: str, most: int, what: str) -> int:
    return checks.integer(int(text) if text.isdecimal() and len(text) < 20 else text, 0, most, what)
