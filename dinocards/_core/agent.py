"""The agent protocol, and asking an agent. A View and a Game lie above, and come here as `Any`."""

import os
from collections import Counter
from collections.abc import Iterable, Sequence
from pkgutil import resolve_name
from typing import Any, Protocol, runtime_checkable

import numpy as np
from numpy.typing import ArrayLike, NDArray

from dinocards._core import arguments
from dinocards._util import checks
from dinocards._util.arrays import Indices
from dinocards._util.words import last_part

MAX_PLAYER_NAME = 200  # characters, in a replay
_ROOM_FOR_A_NUMBER = len(" (99)")


@runtime_checkable
class Agent(Protocol):
    """The protocol of a player. Any object with the method `act` is an agent.

    An agent may also have these members:

    - `probabilities(view)` returns the probability of each action, of shape (rows, actions).
    - `history_window` is the number of events that it wants to see in `view.history`.
    - `history_scope = "round"` limits that history to the present round.
    - `observation_only = True` promises that `probabilities` is a pure function of observation and
    mask, which makes exact exploitability faster.
    - `for_game(game)` is called before it is seated, and returns the agent to seat. It raises a
    ValueError if it cannot play that game.
    """

    def act(self, view: Any) -> ArrayLike:
        """Return a legal action for each row of the `View`."""


AgentLike = Agent | str | os.PathLike[str]
"""The type of an agent, a built-in agent's name or a checkpoint's path."""


def load(agent: AgentLike, game: Any, seed: int | None) -> Agent:
    """`agents.load`. Agents by name are one of the two look-ups that point upwards."""
    if not hasattr(agent, "act") or isinstance(agent, type):
        return resolve_name("dinocards.agents:load")(agent, game, seed)
    seated: Any = agent.for_game(game) if hasattr(agent, "for_game") else agent
    scope_of(seated, game)  # which refuses one that the game lacks
    return seated


class Judge(Protocol):
    """The judge of a review, as agents/_judge.py offers it for any decision."""

    history_window: int
    player: Agent  # whose play its values assume

    def values(self, games: Any) -> NDArray[np.float64]: ...

    def with_probabilities(self, games: Any) -> tuple[NDArray[np.float64], NDArray[np.float64]]: ...


def load_judge(agent: AgentLike | None, game: Any, seed: int) -> Judge:
    """The same look-up, for an agent that is to judge. None is the default of `agents.review`."""
    return resolve_name("dinocards.agents._judge:Judge")(agent, game, seed)


def window_of(agent: object) -> int | None:
    """Return the agent's `history_window`, or None if it takes whatever history there is."""
    window = getattr(agent, "history_window", None)
    if window is None or (type(window) is int and 0 <= window <= arguments.MAX_WINDOW):
        return window
    return arguments.window(window, what=f"the history_window of agent {name_of(agent)!r}")


def scope_of(agent: object, game: Any = None) -> str:
    """Its `history_scope`: "game", the default, or "round". It is refused if `game` lacks it."""
    if (scope := getattr(agent, "history_scope", None)) is None:
        return "game"
    return arguments.scope(scope, game, f"the history_scope of agent {name_of(agent)!r}")


def history_for(agents: Iterable[object]) -> int:
    """Return the `history=` that a batch needs for these agents: the largest of their windows."""
    return max((window_of(agent) or 0 for agent in agents), default=0)


def shown_to(agent: object, view: Any) -> Any:
    """Return the view with the agent's own window and scope of history. `ask` does this too."""
    window = window_of(agent)
    takes_any = window is None and getattr(agent, "history_scope", None) is None
    if takes_any or not hasattr(view, "with_window"):
        return view
    return view.with_window(view.window if window is None else window, scope_of(agent))


def ask(agent: Agent, view: Any, name: str | None = None) -> Indices:
    """Ask an agent for its action in each row of a view, and return the actions as indices.

    Unlike `agent.act(view)`, this gives the agent its own window of history and checks its answer.

    Args:
        agent: The agent to ask.
        view: A `View` of the games.
        name: How an error message names the agent. By default it uses the agent's own name.

    Raises:
        ValueError: If the answer is not a legal action for each row.
    """
    return view.legal(agent.act(shown_to(agent, view)), f"agent {name or name_of(agent)!r}")


def ask_probabilities(
    agent: Any, view: Any, name: str | None = None, tolerance: float = 0.01
) -> NDArray[np.float64]:
    """Ask an agent for its `probabilities`, and check them. Illegal actions get exactly 0.

    Args:
        agent: An agent that has the method `probabilities`.
        view: A `View` of running games.
        name: How an error message names the agent. By default it uses the agent's own name.
        tolerance: How far the sum of a row may be from 1.
    """
    mask = view.action_mask.copy()
    given = np.asarray(agent.probabilities(shown_to(agent, view)))
    problem = f"the probabilities of agent {name or name_of(agent)!r} must"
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


# What agents and players are called in messages, replays and results. All is safe to print.


def name_of(agent: object) -> str:
    """Return an agent's name: the string or path that was given, its `name`, or its class's."""
    if isinstance(agent, str | os.PathLike):
        return checks.printable(str(os.fspath(agent)))
    return checks.printable(str(getattr(agent, "name", type(agent).__name__)))


def player_name(agent: object, room: int = MAX_PLAYER_NAME) -> str:
    """`name_of`, cut to fit a replay."""
    return name_of(agent)[-room:]


def distinct_names(agents: Sequence[object]) -> list[str]:
    """Return a name for each agent that fits a replay. Repeats are numbered, as in "random (2)"."""
    names: list[str] = []
    copies: Counter[str] = Counter()
    for agent in agents:
        name = base = player_name(agent, MAX_PLAYER_NAME - _ROOM_FOR_A_NUMBER)
        while name in names:
            copies[base] += 1
            name = f"{base} ({copies[base] + 1})"
        names.append(name)
    return names


def seat_names(players: Sequence[str], longest: int = MAX_PLAYER_NAME) -> list[str]:
    """A name to show for each seat, with the seat's number where it would not tell them apart."""
    names = [last_part(checks.printable(name), longest).strip() for name in players]
    numbered = [f"{name}#{seat}" for seat, name in enumerate(names)]
    return [
        name if name and names.count(name) == 1 and name not in numbered else numbered[seat]
        for seat, name in enumerate(names)
    ]
