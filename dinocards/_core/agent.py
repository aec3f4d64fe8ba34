"""The agent protocol, agents by name, and asking an agent for actions or probabilities."""

import inspect
import os
import warnings
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol, runtime_checkable

import numpy as np
from numpy.typing import ArrayLike, NDArray

from dinocards._core import arguments, late
from dinocards._core.errors import IllegalActionError
from dinocards._core.internals import selection_of, with_window
from dinocards._core.late import NAMED_AGENTS
from dinocards._core.names import name_of
from dinocards._core.view import View
from dinocards._kit.arrays import Indices
from dinocards._util import checks
from dinocards._util.files import expanded
from dinocards._util.keywords import keywords

if TYPE_CHECKING:
    from dinocards._core.game import Game


@runtime_checkable
class Agent(Protocol):
    """Any object with `act`. It may also offer `probabilities(view)`, of shape (rows, actions).

    With an attribute `history_window`, its views have that window of history.
    """

    def act(self, view: View) -> ArrayLike:
        """An action for each row of the view."""


class Seated(ABC):
    """An agent of ours that can tell whether it fits a game."""

    @abstractmethod
    def act(self, view: View) -> ArrayLike: ...

    @abstractmethod
    def seated_in(self, game: "Game", any_ruleset: bool) -> Agent:
        """Itself, or a copy that has the leave of `any_ruleset`; a ValueError if it cannot play."""


AgentLike = Agent | str | os.PathLike[str]
AGENT_FILE = "agent.safetensors"  # in a run's folder


@keywords()
def load(
    agent: AgentLike,
    game: "Game | str",
    seed: int | None = 0,
    *,
    greedy: bool | None = None,
    budget: int | None = None,
    rollout: AgentLike | None = None,
    network: Callable[..., Any] | None = None,
    any_ruleset: bool = False,
) -> Agent:
    """An agent for `game`, by name or from a checkpoint's path.

    An agent is returned as it is, unless it was loaded for a game that this one differs from.

    Args:
        agent: "random", "heuristic", "search", "pretrained", "champion", "champion-v1",
            "expert", "nash", a checkpoint, or a run's folder. Those names always mean the built-in
            agents, so write "./champion" for a folder of that name.
        game: The Game that it is to play, or a game's name.
        seed: For its random choices; None takes entropy.
        greedy: For trained networks: take the likeliest action, and do not sample.
        budget: For "search" and "expert": trials for a decision (default 1,024 and 4,096).
        rollout: For "search": the agent that plays them out (default "heuristic"). For "expert":
            its guide, which must have `probabilities` (default "champion").
        network: The class that a checkpoint was trained with, if that was your own. Other agents
            ignore it, so one class can be given for a whole list.
        any_ruleset: Let an agent play under another ruleset than it was made for, if that
            changes only numbers, and neither actions nor fields.
    """
    if not isinstance(agent, str | os.PathLike | Agent) or isinstance(agent, type):
        raise ValueError(
            f"an agent is an object with act(view), a name or a path, not {checks.show(agent)}; "
            "see agents.from_function and agents.from_sb3"
        )
    played, any_ruleset = late.make_game(game, {}), checks.boolean(any_ruleset, "any_ruleset")
    if isinstance(agent, str | os.PathLike):
        given = {"greedy": greedy, "budget": budget, "rollout": rollout}
        options = {option: value for option, value in given.items() if value is not None}
        agent = _made(
            agent, played, arguments.seed(seed), options, any_ruleset=any_ruleset, network=network
        )
    return agent.seated_in(played, any_ruleset) if isinstance(agent, Seated) else agent


def built_in_name(agent: object) -> str | None:
    """The built-in agent that this stands for. None for a path, an object or an unknown name."""
    return checks.spelt(agent, NAMED_AGENTS) if isinstance(agent, str) else None


def is_checkpoint(path: str) -> bool:
    return os.path.isfile(path) or os.path.isfile(os.path.join(path, AGENT_FILE))


def files_of(agent: object) -> list[Path]:
    """What `load` may read for this."""
    if not isinstance(agent, str | os.PathLike) or built_in_name(agent):
        return []
    return [expanded(agent), expanded(agent) / AGENT_FILE]


def _made(
    agent: str | os.PathLike[str],
    game: "Game",
    seed: int,
    options: dict[str, Any],
    **where_known: Any,
) -> Agent:
    name = built_in_name(agent)
    if name and is_checkpoint(str(agent)):
        warnings.warn(
            f"{agent!r} is the built-in agent; for the checkpoint of that name, write ./{agent}",
            stacklevel=4,
        )
    if isinstance(agent, str) and not (name or os.path.exists(os.path.expanduser(agent))):
        name = checks.choice(agent, NAMED_AGENTS, "agent (or missing checkpoint)")
    factory = late.agent_factory(name)
    known = inspect.signature(factory).parameters
    for option in options:
        if option not in known:
            raise ValueError(f"agent {name_of(agent)!r} has no option {option!r}")
    options = options | {option: value for option, value in where_known.items() if option in known}
    return factory(game, seed, **options) if name else factory(agent, game, seed, **options)


def seated(
    agents: AgentLike | Sequence[AgentLike], game: "Game"
) -> tuple[list[Agent], NDArray[np.int32]]:
    """Each agent once, and an index into those for each seat. A list has an entry for each."""
    seats = game.num_players
    given: list[Any] = [agents] * seats
    if isinstance(agents, list | tuple):
        given = checks.items(agents, "agents (one per seat)", seats, seats)
    keys = [each if isinstance(each, str) else id(each) for each in given]
    firsts = sorted({keys.index(key) for key in keys})
    loaded = [load(given[seat], game, seed=None) for seat in firsts]
    return loaded, np.array([firsts.index(keys.index(key)) for key in keys], np.int32)


def window_of(agent: object) -> int | None:
    """None for an agent that takes whatever history there is."""
    window = getattr(agent, "history_window", None)
    if window is None or (type(window) is int and 0 <= window <= arguments.MAX_WINDOW):
        return window
    return arguments.window(window, what=f"the history_window of agent {name_of(agent)!r}")


def history_for(agents: Iterable[object]) -> int:
    """The `history` of a batch in which these agents are to play."""
    return max((window_of(agent) or 0 for agent in agents), default=0)


def shown_to(agent: object, view: View) -> View:
    window = window_of(agent)
    return view if window is None or type(view) is not View else with_window(view, window)


def ask(agent: Agent, view: View, name: str | None = None) -> Indices:
    """The agent's action for each row of the view, as a legal index.

    Any other answer is an error that names the agent, as `name` if that is given.
    """
    answer, games = agent.act(shown_to(agent, view)), selection_of(view)
    with games.lock:
        dealer = games.dealer

        def number_of(action: object, row: int) -> int:
            return dealer.action_number(action, games.row(row))

        try:
            actions = arguments.actions(
                answer, len(view), number_of, lambda: ~games.of(dealer.engine.running)
            )
        except ValueError as error:
            raise ValueError(f"agent {name or name_of(agent)!r} gave no actions: {error}") from None
        for row in games.refused(actions):
            action, names = actions[row], dealer.book.actions
            label = f" ({names[action]})" if 0 <= action < len(names) else ""
            problem = (
                f"agent {name or name_of(agent)!r} chose the illegal action {action}{label} in "
                f"game {view.index[row]}"
            )
            raise IllegalActionError(dealer.with_legal(problem, games.row(row)))
    return actions


def ask_probabilities(
    agent: Any, view: View, name: str, tolerance: float = 0.01
) -> NDArray[np.float64]:
    """The agent's `probabilities` in running games, checked, with exactly 0 where illegal."""
    mask = view.action_mask.copy()
    given = np.asarray(agent.probabilities(shown_to(agent, view)))
    problem = f"the probabilities of agent {name!r} must"
    if given.shape != mask.shape or given.dtype.kind not in "fiub":
        raise ValueError(
            f"{problem} have shape {mask.shape}, (rows, actions), and be numbers, "
            f"not {given.dtype} of shape {given.shape}"
        )
    chances = np.where(mask, given, 0).astype(np.float64)
    sums = np.append(chances.sum(axis=1), given.sum(axis=1, dtype=np.float64))
    worst = sums[np.abs(sums - 1).argmax()]
    if not ((given >= 0).all() and abs(worst - 1) <= tolerance):
        raise ValueError(
            f"{problem} be 0 for illegal actions, 0 or more for the others, and add up to 1 in "
            f"each row; the least is {given.min():.3g} and the sum {worst:.3g}"
        )
    return chances
