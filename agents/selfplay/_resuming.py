"""What must be the same when a run is resumed, and what must be given again."""

from typing import Any

from dinocards import Game
from dinocards._util import checks
from dinocards._util.files import FilePath
from dinocards.agents._checkpoints import needs_its_class
from dinocards.agents._fit import check_game, differences, identity
from dinocards.agents._tensor_files import Facts
from dinocards.agents.selfplay._manifest import Manifest, TaskLike
from dinocards.toolkit import AgentLike, name_of


def check_resumable(
    saved: Manifest, game: Game, opponents: list[AgentLike], init: object, out: FilePath
) -> None:
    run = f"the run in {out}"
    check_game(identity(saved.game), game, run)
    theirs, ours = (each.options | {"ruleset": None} for each in (saved.game, game))
    if found := differences(theirs, ours):
        raise ValueError(f"{run} has other game options: {found}")
    if saved.opponent is not None and not opponents:
        raise ValueError(f"{run} has the opponent {checks.show(saved.opponent)}; give it again")
    if init is not None and name_of(init) != saved.init:
        raise ValueError(f"{run} did not start from {name_of(init)!r}; leave init out to resume it")


def check_same_task(saved: Manifest, task: TaskLike | None, out: FilePath) -> None:
    if saved.task is None and task is not None:
        raise ValueError(f"the run in {out} is not on a task; give its game to resume it")
    if saved.task != (task and task.id):
        raise ValueError(f"the run in {out} is on the task {saved.task}; give that to resume it")


def check_same_algorithm(
    saved: Manifest, algorithm: str | None, loss: object, optimizer: object, out: FilePath
) -> None:
    run = f"the run in {out}"
    if algorithm not in (None, saved.algorithm):
        raise ValueError(f"{run} has the algorithm {saved.algorithm!r}, which cannot change")
    for what, name, given in (
        ("loss", saved.loss, loss),
        ("optimizer", saved.optimizer and saved.optimizer["name"], optimizer),
    ):
        if name and given is None:
            raise ValueError(
                f"{run} has the {what} {checks.show(name)}, and holds no code; pass it again as "
                f"{what}=, or with --{what} package.module:name"
            )
    if saved.optimizer is None and optimizer is not None:
        raise ValueError(f"{run} has its algorithm's optimizer; leave optimizer out to resume it")


def check_same_optimizer(saved: Facts, given: Facts, out: object) -> None:
    """Another release of torch may have other options."""
    if found := differences(given | saved, saved | given):
        raise ValueError(
            f"the run in {out} has another optimizer: {found}. Give the same one; the setting "
            "learning_rate changes its rate"
        )


def without_size(given: dict[str, Any], saved: Manifest, out: FilePath) -> dict[str, Any]:
    """The settings that were given, less those of the network's size."""
    size = {name: getattr(saved.settings, name) for name in ("width", "depth")}
    for name, kept in size.items():
        if kept != given.get(name, kept) and not (saved.init or saved.network):
            raise ValueError(f"the run in {out} has {name} {kept}, which cannot change")
    return {name: value for name, value in given.items() if name not in size}


def saved_options(saved: Manifest, given: Facts | None, out: FilePath) -> Facts | None:
    """Those of the run's own network. `given` is None if no class was given."""
    run = f"the run in {out}"
    if saved.network is None:
        if given is not None:
            raise ValueError(f"{run} has the built-in network; leave network out to resume it")
        return None
    if given is None:
        raise needs_its_class(saved.network, run)
    if given and (found := differences(saved.network["options"], given)):
        raise ValueError(f"{run} has other network_options: {found}")
    return saved.network["options"]
