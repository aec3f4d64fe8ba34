"""`dinocards play`: a person against agents."""

import argparse
import difflib
import re
import shlex
from collections.abc import Callable, Sequence
from functools import cache

import numpy as np

from dinocards import _games
from dinocards._cli.options import add_backend, add_record, add_seed
from dinocards._cli.replay_files import COUNT, game_number, verified
from dinocards._cli.review import say_costliest, with_progress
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
)
from dinocards._core import arguments
from dinocards._core.agent import (
    MAX_PLAYER_NAME,
    Agent,
    ask,
    history_for,
    name_of,
    player_name,
    seat_names,
)
from dinocards._core.batch import Batch, advance, deal, events_for, rulebook_of, table_for
from dinocards._util import checks
from dinocards._util.commands import writing
from dinocards._util.files import expanded, is_stream
from dinocards.agents import _flags as flags
from dinocards.agents._loading import built_in_name
from dinocards.agents._review import judge_for
from dinocards.replays import write

DEFAULT_HINTS = "heuristic"
_HELP = [
    ("2", "play the move with that number"),
    ("a move's name", "play it; the first letters of its words are enough"),
    ("hint", "what an agent would play in your place"),
    ("rules", "the goal and the rules"),
    ("cards [NAME]", "what the cards do"),
    ("table", "the table and your moves again"),
    ("history", "all that you have seen happen"),
    ("quit", "stop; with --record the game is kept"),
]
_COMMANDS = {
    **dict.fromkeys(QUIT, "quit"),
    **dict.fromkeys(("?", "help"), "help"),
    **dict.fromkeys(("h", "hint"), "hint"),
    "rules": "rules",
    **dict.fromkeys(("c", "card", "cards"), "cards"),
    **dict.fromkeys(("t", "table"), "table"),
    **dict.fromkeys(("log", "history"), "history"),
}
_LONGEST_LINE = 200
_LEAST_CHANCE = 0.005  # rarer moves are left out of a hint


def configure(parser: argparse.ArgumentParser) -> None:
    flags.add_game(parser, optional=True)
    flags.add_agent_options(parser)
    parser.add_argument(
        "--agents",
        metavar="A,B,..",
        help=f"one for all other seats, or one each: {flags.AGENT_HELP} (default: random)",
    )
    parser.add_argument(
        "--seat", type=int, help="yours, from 0 (default: 0, or with --from whoever is to play)"
    )
    parser.add_argument("--name", default="human", help="yours (default: human)")
    parser.add_argument(
        "--hints", metavar="AGENT", help=f"who answers `hint` (default: {DEFAULT_HINTS})"
    )
    add_record(parser)
    add_seed(parser, None)
    add_backend(parser)
    group = parser.add_argument_group("taking over a recorded game")
    group.add_argument("--from", dest="source", metavar="FILE", help="a replay file")
    group.add_argument(
        "--game", dest="number", type=game_number, metavar="K", help="from 0 (default), or `last`"
    )
    group.add_argument(
        "--at",
        type=COUNT,
        metavar="STEP",
        help="after this many actions (default: where an open game stopped, else 0)",
    )


def run(args: argparse.Namespace) -> None:
    if not 0 < len(args.name) <= MAX_PLAYER_NAME:
        raise ValueError(f"--name must have 1 to {MAX_PLAYER_NAME} characters")
    seed = arguments.seed(args.seed)
    batch, usual_seat, usual_agents = _dealt(args, seed) if args.source is None else _resumed(args)
    game = batch.game
    seat = usual_seat if args.seat is None else args.seat
    checks.integer(seat, 0, game.num_players - 1, "--seat")
    words = _opponents(args.agents, usual_agents, seat)
    agents = {
        other: flags.agent_from(word, game, seed, other, args=args) for other, word in words.items()
    }
    players = [player_name(word) for word in words.values()]
    players.insert(seat, args.name)
    adviser = cache(
        lambda: flags.agent_from(args.hints or DEFAULT_HINTS, game, seed, seat, args=args)
    )
    # A wrong name for --hints is better refused now than in mid-game.
    if window := history_for([*agents.values(), None if args.hints is None else adviser()]):
        batch = batch.replay(0).batch(backend=args.backend, history=window)
    person = _Person(batch, seat, players, adviser, name_of(args.hints or DEFAULT_HINTS))

    sources = flags.files_read([args.hints, *words.values()], args.source, args.ruleset)
    with writing(args.record, force=args.force, sources=sources):
        saved = _SavedGame(args.record, batch, players)
        try:
            person.welcome()
            while saved.replay.end == "open":
                acting = int(batch.view().seat[0])
                if acting != seat:
                    saved.play(ask(agents[acting], batch.view(), players[acting])[0])
                    continue
                saved.save()
                if (action := person.decide()) is None:
                    break
                saved.play(action)
                saved.save()
            saved.keeps_old_file = False
            person.farewell()
        finally:
            saved.close(seat)
    if saved.replay.end != "open" and person.wants_a_review():
        judge = judge_for(game, None, seed, any_ruleset=args.any_ruleset)
        say_costliest(saved.replay, with_progress(saved.replay, judge, seat), name_of(judge))


class _SavedGame:
    """The game so far. Its file is replaced whole each time, so that even a kill leaves one."""

    def __init__(self, path: str | None, batch: Batch, players: list[str]) -> None:
        self._path, self._batch, self._players = path, batch, players
        self._note()
        # --force takes effect at the first move, or on quitting.
        self.keeps_old_file = path is not None and expanded(path).is_file() and not is_stream(path)
        self.save()

    def _note(self) -> None:
        (self.replay,) = self._batch.replays(np.arange(1), self._players)

    def play(self, action: object) -> None:
        """Ctrl-C may leave the batch in the middle of a step, but never `replay`."""
        advance(self._batch, [action])
        self._note()
        self.keeps_old_file = False

    def save(self) -> None:
        if self._path is not None and not self.keeps_old_file and not is_stream(self._path):
            write(self._path, [self.replay], overwrite=True)

    def close(self, seat: int) -> None:
        if self._path is None or self.keeps_old_file:
            return
        write(self._path, [self.replay], overwrite=True)
        shown = checks.printable(self._path)
        say(f"The game is recorded in {shown}.")
        if is_stream(self._path):
            return
        if self.replay.end == "open":
            print(f"To go on: dinocards play --from {shlex.quote(shown)} --seat {seat}")
        else:
            print(f"To see all cards: dinocards replay {shlex.quote(shown)} --game 0")


def _dealt(args: argparse.Namespace, seed: int) -> tuple[Batch, int, list[str]]:
    """A new game, with the seat and the agents that it has unless others are asked for."""
    if args.number is not None or args.at is not None:
        raise ValueError("--game and --at need --from FILE")
    if args.game is None:
        raise ValueError(f"name a game ({', '.join(_games.NAMES)}), or use --from FILE")
    game = flags.game_from(args)
    batch = game.batch(1, backend=args.backend, autoreset=False, record=True)
    deal(batch, [seed])
    return batch, 0, ["random"] * game.num_players


def _resumed(args: argparse.Namespace) -> tuple[Batch, int, list[str]]:
    if flags.game_options(args):
        raise ValueError("with --from, the game's options come from the file; leave them out")
    number, replay = verified(args.source, args.number or 0, args.backend)
    game = replay.make()
    if args.game is not None and _games.find(args.game).name != game.name:
        raise ValueError(f"game {number} of {args.source} is {game.name}, not {args.game}")
    count = len(replay.actions)
    at = (count if replay.end == "open" else 0) if args.at is None else args.at
    playable = count - (replay.end in ("finished", "truncated"))
    checks.integer(at, 0, playable, "--at (a step at which the game is not over)")
    batch = replay.batch(at, backend=args.backend)
    # A file may name our own agents, but never a path or a module to load.
    agents = [name if built_in_name(name) == name else "random" for name in replay.players]
    return batch, int(batch.view().seat[0]), agents


def _opponents(given: str | None, usual: list[str], seat: int) -> dict[int, str]:
    others = [other for other in range(len(usual)) if other != seat]
    if given is None:
        return {other: usual[other] for other in others}
    words = flags.agent_words("--agents", given, len(others))
    return dict(zip(others, words * (len(others) // len(words)), strict=True))


class _Person:
    """The human's seat. All that it prints is as that seat may know it."""

    def __init__(
        self,
        batch: Batch,
        seat: int,
        players: Sequence[str],
        adviser: Callable[[], Agent],
        adviser_name: str,
    ) -> None:
        self._batch, self._game, self._seat = batch, batch.game, seat
        self._book = rulebook_of(batch.game)
        self._names = seat_names(players, LONGEST_NAME)
        self._adviser, self._adviser_name = adviser, adviser_name
        self._events_shown = 0  # events

    def welcome(self) -> None:
        listen()
        others = ", ".join(name for seat, name in enumerate(self._names) if seat != self._seat)
        you = f"You are {self._names[self._seat]}, in seat {self._seat}"
        say(f"{self._book.title}. {you}, against {others}.")
        say(self._book.goal(), hang=0)
        say("Type a move's number or name, or: rules, hint, cards, table, history, help, quit.")

    def farewell(self) -> None:
        ending = self._batch.replay(0)
        if ending.end != "open":
            self._show_new_events()
            self._show_table()
        if ending.end == "finished":
            say("You win." if self._seat in ending.winners else "You lose.")
        say(f"The seed was {ending.seed}.")

    def wants_a_review(self) -> bool:
        return prompt("Review your moves? (y/N) > ").lower() in ("y", "yes", "review")

    def decide(self) -> str | None:
        """A legal action, or None to quit."""
        mask = self._batch.view().action_mask[0]
        legal = [self._game.actions[action] for action in mask.nonzero()[0]]
        self._show_new_events()
        self._show_table()
        self._show_moves(legal)
        offered = None  # a guess, which is played only once the person agrees
        while True:
            default = offered or (legal[0] if len(legal) == 1 else None)
            choices = f"Enter: {default}" if default else f"1-{len(legal)}"
            line = prompt(f"Your move ({choices}) > ")[:_LONGEST_LINE]
            word, _, rest = line.lower().partition(" ")
            command, offered = _COMMANDS.get(word), None
            if default and line.lower() in ("", "y", "yes"):
                return default
            if command == "quit" and not rest:
                return None
            # With more words, `c steg 2` is a move, and `cards steg` is not.
            if command and (not rest or word in ("card", "cards")):
                self._run_command(command, rest, legal)
            elif len(found := moves_meant(line, legal, self._game.actions)) == 1:
                return found[0]
            else:
                offered = self._explain_refusal(line, found, legal)

    def _run_command(self, command: str, rest: str, legal: Sequence[str]) -> None:
        if command == "hint":
            say(self._hint())
        elif command == "rules":
            say(self._game.rules_text(), hang=2)
        elif command == "cards":
            say_cards(self._game, rest)
        elif command == "table":
            self._show_table()
            self._show_moves(legal)
        elif command == "history":
            say_events(events_for(self._batch, 0, self._seat, self._names))
        else:
            say_columns(_HELP)

    def _explain_refusal(self, line: str, found: Sequence[str], legal: Sequence[str]) -> str | None:
        """Say why a line is no move, and return the move that it may have been a slip for."""
        typed = checks.normal(line)
        spellings = {checks.normal(name): name for name in legal}
        commands = [word for word in _COMMANDS if len(word) > 1]
        nearest = difflib.get_close_matches(typed, [*spellings, *commands], n=1)
        if found:
            say(f"That could be {' or '.join(found)}.")
        elif typed in self._book.action_numbers:
            say(f"You cannot play {self._game.actions[self._book.action_number(typed)]} now.")
        elif nearest and not typed.isdecimal():
            say(f"Did you mean {spellings.get(nearest[0], nearest[0])}?")
            return spellings.get(nearest[0])
        else:
            say(f"Type a number from 1 to {len(legal)}, a move's name, or help.")
        return None

    def _hint(self) -> str:
        try:
            chances = opinion(self._adviser(), self._adviser_name, self._batch.view())
        except (ValueError, ImportError, OSError) as error:  # no reason to lose the game
            return f"No hint: {checks.printable(str(error))}"
        likely = {name: chance for name, chance in chances.items() if chance >= _LEAST_CHANCE}
        moves = [f"{name} ({chance:.0%})" for name, chance in likely.items()]
        return f"{self._adviser_name} would play {', '.join(moves if len(moves) > 1 else likely)}."

    def _show_new_events(self) -> None:
        events = events_for(self._batch, 0, self._seat, self._names)
        print()
        say_events(events[self._events_shown :])
        self._events_shown = len(events)

    def _show_table(self) -> None:
        print()
        say(self._book.describe(table_for(self._batch, 0, self._seat), self._names))

    def _show_moves(self, legal: Sequence[str]) -> None:
        book, table = self._book, table_for(self._batch, 0, self._seat)
        say_columns(
            [
                (f"{number:>2}. {book.label(move)}", book.explained(move, table, self._names))
                for number, move in enumerate(legal, 1)
            ]
        )


def moves_meant(line: str, legal: Sequence[str], actions: Sequence[str]) -> list[str]:
    """The legal moves that a line may stand for: by number, by name, or by its words' starts."""
    if number := re.fullmatch(r"([0-9]+)[.)]?", line):
        return [move for place, move in enumerate(legal, 1) if place == int(number[1])]
    if line in legal:
        return [line]
    if named := [name for name in actions if checks.normal(name) == checks.normal(line)]:
        return [name for name in named if name in legal]
    typed = _words(line)
    if all(word.isdecimal() for word in typed):
        return []  # "-1" or "#3" is not the move that has that number in its name
    return [move for move in legal if _abbreviates(typed, _words(move))]


def _words(text: str) -> list[str]:
    return re.findall(r"[^\W\d_]+|\d+", checks.normal(text))


def _abbreviates(typed: Sequence[str], words: Sequence[str]) -> bool:
    """Whether each typed word starts a later word of the move. A number must be whole."""
    remaining = iter(words)
    return all(
        any(word == part if part.isdecimal() else word.startswith(part) for word in remaining)
        for part in typed
    )
