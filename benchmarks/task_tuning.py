"""Run the trials on which the algorithms' settings were chosen.

    python -m benchmarks.task_tuning

benchmarks/results/tuning.json lists them. A score that is null there is measured and filled in, so
add a trial to the file to try it. They use neither the seeds nor the scores of the baselines.
"""

import json
import sys
from typing import Any

from benchmarks.task_scores import TUNING, keep
from dinocards import agents
from dinocards.agents import selfplay, tasks

GAMES = 20_000


def score(trial: dict[str, Any], task: tasks.Task) -> float:
    """The exploitability in six line-ups, or the share of games won against `champion-v1`."""
    import torch

    agent = selfplay.train(
        task.game,
        steps=trial["steps"],
        seed=trial["seed"],
        algorithm=trial["algorithm"],
        optimizer=torch.optim.Adam if trial["adam"] else None,
        settings=selfplay.Settings(arena_games=0, **trial["settings"]),
    ).agent
    if task.measure == "exploitability":
        return task.curve_score(agent, threads=1).value
    played = agents.arena(task.game, [agent, "champion-v1"], GAMES, trial["seed"], one_way=True)
    return float(played.matchups[0].win_rate.value)


def main() -> int:
    trials = json.loads(TUNING.read_text(encoding="utf-8"))
    for trial in trials:
        for name, known in trial["scores"].items():
            if known is None:
                trial["scores"][name] = round(score(trial, tasks.get(name)), 4)
                keep(TUNING, trials)
    return 0


if __name__ == "__main__":
    sys.exit(main())
