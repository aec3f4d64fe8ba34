"""`dinocards train`: self-play, into a folder that can be resumed and played."""

import argparse
import json
import os
import sys
from dataclasses import fields
from typing import Any

from dinocards._cli.options import add_torch
from dinocards._core.agent import AgentLike
from dinocards._core.batch import Game, make
from dinocards._kit.chance import SEED_LIMIT
from dinocards._util.checks import printable, show
from dinocards._util.commands import add_json, report_may_go_unread, whole_number
from dinocards._util.extras import require
from dinocards._util.files import expanded
from dinocards.agents import _flags as flags
from dinocards.agents import tasks
from dinocards.agents._fingerprints import fingerprint_of
from dinocards.agents._loading import NAMED_AGENTS, built_in_name, is_checkpoint
from dinocards.agents.selfplay import Result, Settings, train
from dinocards.agents.selfplay._algorithms import ALGORITHMS
from dinocards.agents.selfplay._curves import shown_score
from dinocards.agents.selfplay._folder import STATE_FILE, check_sources_are_kept, saved_state
from dinocards.agents.selfplay._manifest import MAX_STEPS, Manifest, manifest_of


def configure(parser: argparse.ArgumentParser) -> None:
    number = whole_number
    flags.add_game(parser, optional=True)
    parser.add_argument(
        "--task",
        metavar="NAME",
        help="in place of GAME, train on a task's game and budget, with its score as the curve",
    )
    flags.add_agent_options(parser)
    parser.add_argument("--out", required=True, metavar="DIR", help="the run's folder")
    budget = parser.add_mutually_exclusive_group()
    budget.add_argument("--minutes", type=float, help="time to train for; fractions are allowed")
    budget.add_argument(
        "--steps", type=number(1, MAX_STEPS), metavar="N", help="decisions to train for"
    )
    existing = parser.add_mutually_exclusive_group()
    existing.add_argument(
        "--resume", action="store_true", help="go on with the run in DIR; a budget is the new total"
    )
    existing.add_argument("--force", action="store_true", help="replace the run in DIR")
    parser.add_argument("--seed", type=number(0, SEED_LIMIT - 1), help="default: 0")
    parser.add_argument(
        "--algorithm",
        metavar="NAME",
        help=f"{', '.join(ALGORITHMS)}: a loss, an optimiser, and values for the settings below",
    )
    parser.add_argument(
        "--loss", metavar="FUNCTION", help="package.module:name of your own loss(samples, outputs)"
    )
    parser.add_argument(
        "--optimizer",
        metavar="FUNCTION",
        help="package.module:name of a function from parameters to a torch optimiser",
    )
    parser.add_argument(
        "--opponent",
        metavar="A,B",
        help=f"train against tables of these agents, each one of {flags.AGENT_HELP}",
    )
    parser.add_argument(
        "--opponent-weights", metavar="X,Y", help="their shares of those tables, if not even"
    )
    parser.add_argument(
        "--init", metavar="AGENT", help="start from the weights of a checkpoint, or of champion"
    )
    parser.add_argument(
        "--network-options",
        metavar="JSON",
        help="""keywords for the --network that is to be trained, as in '{"width": 64}'""",
    )
    add_torch(parser)
    add_json(parser)
    group = parser.add_argument_group("settings")
    for setting in fields(Settings):
        about, whole = setting.metadata, setting.type is int
        group.add_argument(
            f"--{setting.name.replace('_', '-')}",
            type=number(about["low"], about["high"]) if whole else float,
            metavar="N" if whole else "X",
            help=f"{about['meaning']} (default: {setting.default:,})",
        )


def run(args: argparse.Namespace) -> None:
    if (args.game is None) == (args.task is None):
        raise ValueError("give a GAME or --task NAME, and not both")
    if args.task is not None and flags.game_options(args):
        raise ValueError("--task fixes the game, so it takes no game options")
    task = None if args.task is None else tasks.get(args.task)
    require("torch", "train")
    from dinocards.agents.selfplay._distributed import process_group

    with process_group(args.device, args.threads) as group, report_may_go_unread():
        group.check_same({"resume": args.resume})
        saved = None
        if args.resume:
            saved = manifest_of(group.run_on_main(lambda: saved_state(args.out)[1]), args.out)
        _train(args, task, saved, group)


def _train(
    args: argparse.Namespace, task: tasks.Task | None, saved: Manifest | None, group: Any
) -> None:
    if task is not None:
        game = task.game
    else:
        game = flags.game_from(args) if saved is None else _resumed_game(args, saved)
    given = {
        s.name: value for s in fields(Settings) if (value := getattr(args, s.name)) is not None
    }
    settings = Settings(**given)
    opponents = _opponents(args, game, saved)
    if not opponents and args.opponent_share is not None:
        raise ValueError("--opponent-share needs --opponent")
    also = f" and --network {printable(args.network)}" if args.network else ""
    network, init = flags.network_from(args), args.init and _agent(args.init, game, args, 0)
    loss, optimizer = (flags.imported_from(args, flag) for flag in ("loss", "optimizer"))
    sources = flags.files_read([*_words(args.opponent), args.init], args.ruleset)
    group.run_on_main(lambda: check_sources_are_kept(args.out, sources) if args.force else None)
    try:
        result = train(
            task or game,
            args.out,
            minutes=args.minutes,
            steps=args.steps,
            seed=args.seed,
            algorithm=args.algorithm,
            settings=settings,
            loss=loss,
            optimizer=optimizer,
            opponent=opponents or None,
            opponent_weights=_opponent_weights(args.opponent_weights),
            network=network,
            network_options=_network_options(args.network_options),
            init=init,
            resume=args.resume,
            force=args.force,
            device=args.device,
            threads=args.threads,
            progress=True,
        )
    except KeyboardInterrupt:
        if group.is_main and (expanded(args.out) / STATE_FILE).exists():
            again = f"--out {printable(args.out)} --resume{also}"
            for flag in ("loss", "optimizer"):
                again += f" and --{flag} {name}" if (name := getattr(args, flag)) else ""
            print(f"\nGo on with {again}", end="", file=sys.stderr)
        raise
    if group.is_main:
        report = _report(result, game, args.out)
        print(
            json.dumps(report | flags.replies_as_data(args), indent=2)
            if args.json
            else _in_words(report, task, also)
        )


def _resumed_game(args: argparse.Namespace, saved: Manifest) -> Game:
    """Options that are left out are the run's. `train` refuses those that differ."""
    if make(args.game).name != saved.game.name:
        return flags.game_from(args)
    merged: dict[str, Any] = saved.game.options | flags.game_options(args)
    return make(args.game, **merged)


def _words(text: str | None) -> list[str]:
    """A path may hold a comma."""
    if text is None:
        return []
    return [text] if os.path.exists(expanded(text)) else [w.strip() for w in text.split(",")]


def _opponents(args: argparse.Namespace, game: Game, saved: Manifest | None) -> list[AgentLike]:
    words = _words(args.opponent)
    if not words and saved and saved.opponent:
        words = [saved.opponent] if isinstance(saved.opponent, str) else saved.opponent
        # A file's word is never imported: loading a run must not run code.
        if not all(word in NAMED_AGENTS or os.path.exists(expanded(word)) for word in words):
            return []
        _check_unchanged(words, game, args, saved)
        if saved.opponent_fingerprints is None:  # 0.1.0 kept none, and had only this champion
            words = ["champion-v1" if word == "champion" else word for word in words]
    return [_agent(word, game, args, number) for number, word in enumerate(words)]


def _check_unchanged(
    words: list[str], game: Game, args: argparse.Namespace, saved: Manifest
) -> None:
    """A run's opponents are seated again unasked only if those names still mean them."""
    for number, word in enumerate(words):
        if saved.opponent_fingerprints is None:
            # A folder then won over the name `champion`, and `expert` had another guide.
            is_same = word != "expert" and not (built_in_name(word) and is_checkpoint(word))
        else:
            now = fingerprint_of(flags.agent_from(word, game, 0, args=args))
            is_same = saved.opponent_fingerprints[number : number + 1] == [now]
        if not is_same:
            raise ValueError(
                f"{printable(word)} may no longer be the opponent that the run in {args.out} "
                "trained against; give --opponent again"
            )


def _agent(word: str, game: Game, args: argparse.Namespace, number: int) -> AgentLike:
    if not (args.any_ruleset or flags.is_import(word)):
        return word  # `train` seeds it anew for each process
    return flags.agent_from(word, game, args.seed or 0, number, args=args)


def _opponent_weights(text: str | None) -> list[float] | None:
    try:
        return None if text is None else [float(word) for word in text.split(",")]
    except ValueError:
        raise ValueError(f"--opponent-weights takes numbers, as in 1,3, not {show(text)}") from None


def _network_options(text: str | None) -> Any:
    try:
        return None if text is None else json.loads(text)
    except (ValueError, RecursionError) as error:
        raise ValueError(f"--network-options is not JSON: {error}") from None


def _report(result: Result, game: Game, out: str) -> dict[str, Any]:
    return {
        "game": game.id,
        "num_players": game.num_players,
        "out": out,
        "steps": result.steps,
        "seconds": result.seconds,
        "decisions_per_second": result.steps / result.seconds,
        "arena": [entry for entry in result.arena if entry["steps"] == result.steps],
        "task": result.task,
        "curve": result.curve,
    }


def _on_task(report: dict[str, Any], task: tasks.Task) -> list[str]:
    lines = []
    for last in report["curve"][-1:]:
        value, low, high = (
            shown_score(task.curve_measure, last[k]) for k in ("value", "low", "high")
        )
        doubt = f" points (95% interval {low} to {high}, over deals)" * (low != high)
        lines.append(f"{task.curve_summary}: {value}{doubt}")
    return [*lines, f"the budget of {task.id} is {task.steps:,} decisions"]


def _in_words(report: dict[str, Any], task: tasks.Task | None, also: str) -> str:
    path = "./" * bool(built_in_name(report["out"])) + printable(report["out"])
    lines = [
        f"{report['game']}, {report['num_players']} players: {report['steps']:,} decisions in "
        f"{report['seconds']:.1f} s, {report['decisions_per_second']:,.0f} a second",
        *(
            f"wins {entry['win_rate']:.1%} (95% interval {entry['low']:.1%} to {entry['high']:.1%})"
            f" of {entry['games']:,} games against a table of {entry['opponent']}"
            for entry in report["arena"]
        ),
        *(_on_task(report, task) if task else ()),
        f"saved in {path}; give that path{also} wherever an agent is named",
    ]
    if task is not None:
        lines.append(
            f"for its score, run: dinocards evaluate {task.id} {path}{also.removeprefix(' and')}"
        )
    return "\n".join(lines)
