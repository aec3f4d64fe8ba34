"""`dinocards evaluate`: the score of agents on a task, or the list of tasks."""

import argparse
import json
from typing import Any

from tabulate import tabulate

from dinocards._cli.options import add_seed, add_threads
from dinocards._core.agent import distinct_names
from dinocards._util.commands import add_json, whole_number
from dinocards.agents import _flags as flags
from dinocards.agents import tasks
from dinocards.agents.tasks._tables import MIN_DEALS, SLOTS_A_TABLE


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = (
        "Several agents are the seeds of one method, and get one mean with an interval over seeds. "
        "To compare different agents, evaluate each by itself."
    )
    parser.add_argument("task", metavar="TASK", nargs="?", help="without one, the tasks are listed")
    parser.add_argument("agents", metavar="AGENT", nargs="*", help=flags.AGENT_HELP)
    parser.add_argument(
        "--deals",
        type=whole_number(MIN_DEALS, SLOTS_A_TABLE),
        metavar="N",
        help="for a slow agent, play only the first N deals at each table",
    )
    add_threads(parser)
    flags.add_agent_options(parser)
    add_seed(parser)
    add_json(parser)


def run(args: argparse.Namespace) -> None:
    if args.task is None:
        listed = [_about(tasks.get(name)) for name in tasks.names()]
        print(json.dumps({"tasks": listed}, indent=2) if args.json else _in_words(listed))
        return
    task = tasks.get(args.task)
    if not args.agents:
        raise ValueError(f"name an agent to score, as in: dinocards evaluate {task.name} heuristic")
    agents = {
        name: flags.agent_from(word, task.game, args.seed, args=args)
        for name, word in zip(distinct_names(args.agents), args.agents, strict=True)
    }
    score = task.evaluate(
        agents, deals=args.deals, seed=args.seed, threads=args.threads, progress=True
    )
    if not args.json:
        print(score)
        return
    replies = flags.replies_as_data(args)
    print(json.dumps(score.to_dict() | (replies if replies["replies"] else {}), indent=2))


def _about(task: tasks.Task) -> dict[str, Any]:
    options = {key: value for key, value in task.game.options.items() if key != "ruleset"}
    about = {"name": task.name, "id": task.id, "game": task.game.id, "options": options}
    return about | {"steps": task.steps, "measure": task.measure, "summary": task.summary}


def _in_words(listed: list[dict[str, Any]]) -> str:
    rows = [
        [
            *(each["id"], each["game"], each["options"]["num_players"]),
            *(each["options"].get("dinosaurs", ""), f"{each['steps']:,}", each["summary"]),
        ]
        for each in listed
    ]
    head = ["task", "game", "players", "dinosaurs", "budget", "score"]
    return tabulate(rows, head, "plain", disable_numparse=True)
