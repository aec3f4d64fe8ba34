"""The tasks. Nothing here may change: add a version beside the old one instead."""

from dataclasses import replace
from functools import cache

from dinocards import make
from dinocards._util import checks
from dinocards.agents.tasks._exact import Exact
from dinocards.agents.tasks._measure import Measure
from dinocards.agents.tasks._tables import Tables
from dinocards.agents.tasks._task import Task

LANDS, TOOTH = "very_bad_lands-v0", "super_tooth-v0"
STEPS = 10_000_000

# Every Dinosaur once. Those that make a tree larger are kept apart.
_TRIOS = (
    ("baby_parasaurolophus", "iguanodon", "spinosaurus"),
    ("dimetrodon", "plesiosaurus", "tyrannosaurus"),
    ("injured_edmontosaurus", "dilophosaurus", "saltasaurus"),
    ("oviraptor", "protoceratops", "pachycephalosaurus"),
)
_PAIRS = (
    ("baby_parasaurolophus", "iguanodon"),
    ("dimetrodon", "plesiosaurus"),
    ("injured_edmontosaurus", "dilophosaurus"),
    ("oviraptor", "tyrannosaurus"),
    ("protoceratops", "saltasaurus"),
    ("pachycephalosaurus", "spinosaurus"),
)

# Four players take the first four of a row.
_MIXED = {
    "strong": "veteran pretrained veteran-greedy pretrained-greedy veteran pretrained",
    "weak": "novice erratic narrow-greedy naive erratic novice",
    "rigid": "heuristic veteran-greedy naive-greedy narrow-greedy heuristic pretrained-greedy",
    "loose": "erratic veteran naive pretrained erratic veteran",
    "uneven": "pretrained novice veteran heuristic naive veteran-greedy",
    "middling": "naive heuristic erratic veteran-greedy narrow-greedy pretrained",
}
# With two players the agent meets one opponent at a time.
_DUELS = (
    *("veteran", "veteran-greedy", "pretrained", "heuristic"),
    *("naive", "narrow-greedy", "erratic", "novice"),
)


def _mixed(players: int, deals: int) -> Tables:
    return Tables(
        tuple((name, tuple(row.split()[:players])) for name, row in _MIXED.items()), deals
    )


def _against(opponents: tuple[str, ...], players: int, deals: int) -> Tables:
    return Tables(tuple((name, (name,) * players) for name in opponents), deals)


def _exact(name: str, players: int, dinosaurs: str, score: Exact, curve: Measure) -> Task:
    game = make(LANDS, players, dinosaurs=dinosaurs, reward="zero_sum")
    return Task(name, game, STEPS, score, curve)


def _by_edge(name: str, game: str, players: int, tables: Tables) -> Task:
    return Task(name, make(game, players), STEPS, tables, replace(tables, deals=tables.deals // 5))


@cache
def _tasks() -> dict[str, Task]:
    """By id. A task's later versions come after its earlier ones."""
    listed = [
        _exact("lands-2-plain-v1", 2, "none", Exact(), Exact()),
        _exact("lands-3-plain-v1", 3, "none", Exact(), Exact()),
        _exact("lands-4-plain-v1", 4, "none", Exact(), _against(("champion-v1",), 4, 5000)),
        _exact("lands-2-v1", 2, "draft", Exact(), Exact(_PAIRS)),
        _exact("lands-3-v1", 3, "deal", Exact(_TRIOS), _against(("champion-v1",), 3, 5000)),
        _by_edge("lands-4-v1", LANDS, 4, _mixed(4, 4000)),
        _by_edge("lands-6-v1", LANDS, 6, _mixed(6, 2500)),
        _by_edge("tooth-2-v1", TOOTH, 2, _against(_DUELS, 2, 5000)),
        _by_edge("tooth-4-v1", TOOTH, 4, _mixed(4, 4000)),
    ]
    return {task.id: task for task in listed}


def names() -> list[str]:
    """Return the names of the tasks, without versions."""
    return list(dict.fromkeys(task.name for task in _tasks().values()))


def get(name: str) -> Task:
    """Return a task.

    Args:
        name: An id such as "lands-4-v1", or a name such as "lands-4" for its latest version.
    """
    known = {task.name: task for task in _tasks().values()}
    if isinstance(name, str) and (found := checks.spelt(name, _tasks())):
        return _tasks()[found]
    return known[checks.choice(name, known, "task")]
