"""`dinocards review`: the costliest decisions of a game, or of the players of many."""

import argparse
import json
import sys
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, field
from functools import lru_cache
from typing import Any

from dinocards._cli.options import add_seed, add_threads
from dinocards._cli.replay_files import (
    FILTERS,
    ChosenGames,
    add_filters,
    game_number,
    refuse,
    verified,
    write_page,
)
from dinocards._cli.terminal import LONGEST_NAME, say, say_columns
from dinocards._core.agent import Agent, AgentLike, name_of, seat_names
from dinocards._core.batch import Game, Replay, rulebook_of
from dinocards._kit.rulebook import Rulebook
from dinocards._util import checks
from dinocards._util.commands import add_json, writing
from dinocards._util.progress import ticking_bar
from dinocards._util.words import counted
from dinocards.agents import _flags as flags
from dinocards.agents._review import Verdict, adviser_for, judge_for, verdicts
from dinocards.replays._verifying import verify_one

_JUDGES_KEPT = 8  # one for each set of options in the file
MOST_DECISIONS, MOST_KINDS = 10, 5
_UNITS = "A loss is expected reward: 0.02 is about a point of the chance to win."


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "file", metavar="FILE", help="a replay file; alone, its players are summed up"
    )
    parser.add_argument("--seat", type=int, help="only this seat's decisions")
    parser.add_argument(
        "--agent",
        help="one with action_values, or any other to guide the search (default: expert, or search "
        "where there is none)",
    )
    flags.add_agent_options(parser)
    add_seed(parser)
    add_threads(parser)
    add_json(parser)
    add_filters(parser)
    group = parser.add_argument_group("one game")
    group.add_argument("--game", type=game_number, metavar="K", help="from 0, or `last`")
    group.add_argument("--html", metavar="OUT", help="export the viewer, with the review in it")
    group.add_argument("--force", action="store_true", help="replace it if it exists")


def run(args: argparse.Namespace) -> None:
    if args.game is None:
        refuse(args, ("html",), "needs --game K; games count from 0")
        _many_games(args)
    else:
        refuse(args, FILTERS, "chooses among games, and does not go with --game")
        _one_game(args)


def with_progress(
    replay: Replay, judge: Agent, seat: int | None, threads: int | None = None
) -> list[Verdict]:
    found = []
    with ticking_bar(len(replay.actions), "steps") as bar:
        for verdict in verdicts(replay, judge, seat, threads):
            found.append(verdict)
            bar.update(verdict.step + 1 - bar.n)
    return found


def _asked_for(args: argparse.Namespace, game: Game) -> tuple[AgentLike | None, dict[str, Any]]:
    """The agent, and how to load it."""
    agent = args.agent
    if agent is not None and flags.is_import(agent):
        agent = flags.agent_from(agent, game, args.seed, args=args)
    return agent, {"network": flags.network_from(args), "any_ruleset": args.any_ruleset}


def _one_game(args: argparse.Namespace) -> None:
    number, replay = verified(args.file, args.game, "auto")
    game = replay.make()
    if args.seat is not None:
        checks.integer(args.seat, 0, game.num_players - 1, "--seat")
    agent, loading = _asked_for(args, game)
    judge = judge_for(game, agent, args.seed, **loading)
    with writing(args.html, force=args.force, sources=flags.files_read([args.agent], args.file)):
        if args.html is not None:
            from dinocards._viewer.page import check_length  # which loads Pillow

            check_length(replay)
        found = with_progress(replay, judge, args.seat, args.threads)
        judged_by = name_of(args.agent or judge)
        if args.json:
            decisions = [asdict(each) | {"clear": each.clear} for each in found]
            report = {"index": number, "players": replay.players, "agent": judged_by}
            print(json.dumps(report | {"decisions": decisions}, indent=2))
        else:
            say_costliest(replay, found, judged_by)
        if args.html is not None:
            adviser = adviser_for(game, agent, args.seed, **loading)
            write_page(args, replay, agent=adviser, review=found, judge_name=judged_by)
            print(f"Wrote {checks.printable(args.html)}", file=sys.stderr if args.json else None)


def _many_games(args: argparse.Namespace) -> None:
    @lru_cache(_JUDGES_KEPT)
    def judge_of(game: Game) -> Agent:
        agent, loading = _asked_for(args, game)
        return judge_for(game, agent, args.seed, **loading)

    summary = _Summary()
    try:
        with ticking_bar(args.limit, "games") as bar:
            for replay in _chosen(args):
                judge = judge_of(replay.make())
                summary.add(replay, args.seat, [*verdicts(replay, judge, args.seat, args.threads)])
                bar.update()
    except BaseException:  # what is done may have taken long
        if summary.games:
            summary.show(as_json=args.json)
        raise
    summary.show(as_json=args.json)


def _chosen(args: argparse.Namespace) -> Iterator[Replay]:
    for number, replay in ChosenGames(args):
        if args.seat is not None:
            checks.integer(args.seat, 0, len(replay.players) - 1, f"--seat, in game {number},")
        verify_one(args.file, number, replay, "auto")
        yield replay


def say_costliest(replay: Replay, found: Sequence[Verdict], judged_by: str) -> None:
    book = rulebook_of(replay.make())
    names = seat_names(replay.players, LONGEST_NAME)
    costly = sorted((each for each in found if each.loss > 0), key=lambda each: -each.loss)
    heading = f"{counted(len(found), 'decision')} with a choice, judged by {judged_by}."
    say(f"{heading} {'The costliest:' if costly else 'None gave anything up.'}")
    rows = [
        (
            f"step {each.step}, {names[each.seat]}",
            f"{each.loss:.3f} +/- {each.error:.3f}  {book.label(each.action)}, where "
            f"{book.label(each.best)} was better{'' if each.clear else ' (within its noise)'}",
        )
        for each in costly[:MOST_DECISIONS]
    ]
    say_columns(rows)
    if costly:
        say(_UNITS)


@dataclass
class _Player:
    seats: int = 0  # one for each game, or more if it sat in several
    decisions: int = 0
    clear_losses: int = 0
    losses: dict[str, float] = field(default_factory=lambda: defaultdict(float))  # by kind
    times: Counter[str] = field(default_factory=Counter)

    def as_data(self) -> dict[str, Any]:
        total, kinds = sum(self.losses.values()), sorted(self.losses.items(), key=lambda k: -k[1])
        return {
            "games": self.seats,
            "decisions": self.decisions,
            "clear_losses": self.clear_losses,
            "mean_loss": max(total, 0) / max(self.decisions, 1),
            "loss_per_game": max(total, 0) / self.seats,
            "kinds": [
                {"kind": k, "times": self.times[k], "loss": loss} for k, loss in kinds if loss > 0
            ],
        }


class _Summary:
    def __init__(self) -> None:
        self.games = 0
        self._players: dict[str, _Player] = defaultdict(_Player)

    def add(self, replay: Replay, seat: int | None, found: Sequence[Verdict]) -> None:
        book = rulebook_of(replay.make())
        self.games += 1
        for name in replay.players if seat is None else [replay.players[seat]]:
            self._players[name].seats += 1
        for each in found:
            player = self._players[replay.players[each.seat]]
            player.decisions += 1
            player.clear_losses += each.clear
            if each.best != each.action:
                # Also where it is below 0: a sum of only the others would count their noise.
                lead = each.values[each.best] - each.values[each.action]
                player.losses[kind := _kind(book, each)] += lead
                player.times[kind] += 1

    def show(self, *, as_json: bool) -> None:
        players = {name: player.as_data() for name, player in self._players.items()}
        if as_json:
            print(json.dumps({"games": self.games, "players": players}, indent=2))
            return
        say(f"{counted(self.games, 'game')} reviewed. {_UNITS}")
        for name, each in sorted(players.items(), key=lambda item: item[1]["mean_loss"]):
            print()
            say(
                f"{checks.printable(name)}: a mean loss of {each['mean_loss']:.4f} in "
                f"{counted(each['decisions'], 'decision')}, or {each['loss_per_game']:.3f} a game; "
                f"{counted(each['clear_losses'], 'clear loss', 'clear losses')}"
            )
            kinds = each["kinds"][:MOST_KINDS]
            say_columns(
                [
                    (k["kind"], f"{k['loss']:6.2f} in {counted(k['times'], 'decision')}")
                    for k in kinds
                ]
            )


def _kind(book: Rulebook, verdict: Verdict) -> str:
    """By what is left of the two moves' names without their cards and numbers."""
    played, best = (
        " ".join(word for word in book.label(action).split() if word.islower())
        for action in (verdict.action, verdict.best)
    )
    return f"the wrong {played}" if played == best else f"{played} instead of {best}"
