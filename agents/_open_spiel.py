"""OpenSpiel's bots and policies as agents."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dinocards import Game, View
from dinocards._util import checks
from dinocards._util.arrays import Indices
from dinocards._util.extras import require
from dinocards.agents._fit import OneGameAgent, identity
from dinocards.toolkit import checked_seed, name_of, shown_to

_TOLERANCE = 0.01  # of a sum of probabilities


def from_open_spiel(
    bot_or_policy: Any, *, game: Any = None, seed: int | None = 0, name: str | None = None
) -> "SpielAgent":
    """Make an agent from an OpenSpiel bot or policy, or from a list with one for each seat.

    The player is shown a state from `view.resample`, which has the seat's true information state
    and a guess at the hidden cards. A bot is asked for `step` and told nothing else. A decision
    with only one legal move is played without asking.

    Args:
        bot_or_policy: A `pyspiel.Bot`, or an object with `action_probabilities(state)`.
        game: The `open_spiel.game` that the player was made for, if the player does not hold it.
            Without one, the agent plays any game, with the default `history` and `history_scope`.
        seed: The seed for the guesses, including those of an ISMCTSBot, and for sampling from a
            policy. None takes system entropy. Seed a bot's own generator yourself.
        name: The agent's name in results and errors. By default it is the player's class.
    """
    require("pyspiel", "open-spiel")
    by_seat = isinstance(bot_or_policy, list | tuple)
    players = list(bot_or_policy) if by_seat else [bot_or_policy]
    kinds = {_agent_class(player, by_seat) for player in players}
    if len(kinds) != 1:
        raise ValueError("a list must have a bot for each seat, or a policy for each seat")
    games = [game] if game is not None else [*filter(None, map(_game_of, players))]
    if len(set(map(str, games))) > 1:
        raise ValueError(f"these players are for different games: {checks.show(games)}")
    name = str(name or name_of(players[0]))
    return kinds.pop()(players, by_seat, games[0] if games else None, checked_seed(seed), name)


def _agent_class(player: Any, by_seat: bool) -> type["SpielAgent"]:
    import pyspiel

    if isinstance(player, pyspiel.ISMCTSBot):
        raise ValueError(
            "pyspiel.ISMCTSBot cannot search a game written in Python; "
            "use open_spiel.python.algorithms.ismcts.ISMCTSBot"
        )
    if type(player) is pyspiel.Bot and not by_seat:  # in another seat it can crash the process
        raise ValueError("this C++ bot may be made for one seat; give a list with one for each")
    if isinstance(player, pyspiel.Bot):
        return BotAgent
    if hasattr(player, "action_probabilities") and not isinstance(player, type):
        return SpielPolicyAgent
    raise ValueError(
        f"from_open_spiel takes a bot or a policy, not {checks.show(player)}; a solver has "
        "average_policy(), and learners go in rl_agent_policy.JointRLAgentPolicy"
    )


def _game_of(player: Any) -> Any:
    """OpenSpiel has no method for this. A PolicyBot holds a policy, which holds the game."""
    holders = player, getattr(player, "_policy", None)
    found = (getattr(each, name, None) for each in holders for name in ("game", "_game"))
    return next(filter(None, found), None)


def _plays(player: Any, seat: int) -> bool:
    if callable(own := getattr(player, "player_id", None)):
        return own() == seat
    return seat in (getattr(player, "player_ids", None) or [seat])


class SpielAgent(OneGameAgent):
    def __init__(self, players: list[Any], by_seat: bool, game: Any, seed: int, name: str) -> None:
        from dinocards.envs.open_spiel import DEFAULT_WINDOW, SpielGame

        self.name = name
        self._players, self._by_seat = players, by_seat
        self._generator = np.random.default_rng(seed)
        self._game_class, self._games = SpielGame, dict[Game, SpielGame]()
        self._window, self.history_scope = DEFAULT_WINDOW, "game"
        if game is not None:
            if not isinstance(game, SpielGame):
                raise ValueError(
                    f"agent {name!r} is for {checks.show(game)}, which is not from "
                    "dinocards.envs.open_spiel.game"
                )
            self._window, self.history_scope = game.window, game.scope
            self.made_for(identity(game.played)).for_game(game.played)
        self.history_window = max(self._window, 1)  # an information state needs the key

    def for_game(self, game: Game, any_ruleset: bool = False) -> "SpielAgent":
        agent = super().for_game(game, any_ruleset)
        if self._by_seat and len(self._players) != game.num_players:
            raise ValueError(
                f"agent {self.name!r} has a list of {len(self._players)}, but the game has "
                f"{game.num_players} seats"
            )
        return agent

    def _decisions(self, view: View) -> Iterator[tuple[int, Any, Any]]:
        """Each row that has a choice, with its player and the state to show it."""
        self._check(view)
        view = shown_to(self, view)
        _ = view.history  # refused, unless the batch keeps the whole window
        if view.game not in self._games:  # the player's own may pay or deal otherwise
            self._games[view.game] = self._game_class(view.game, self._window, self.history_scope)
        game = self._games[view.game]
        guesses = view.resample(1, int(self._generator.integers(2**53)))
        rows = np.flatnonzero(view.action_mask.sum(axis=1) > 1).tolist()
        for row, state in zip(rows, game.states_of(guesses, rows), strict=True):
            seat = state.current_player()
            player = self._players[seat if self._by_seat else 0]
            if not _plays(player, seat):
                raise ValueError(
                    f"agent {self.name!r} was made for another seat than {seat}; give "
                    "from_open_spiel a list with a player for each seat, in order"
                )
            yield row, player, state


class BotAgent(SpielAgent):
    def act(self, view: View) -> list[Any]:
        actions = view.action_mask.argmax(axis=1).tolist()
        for row, bot, state in self._decisions(view):
            with _resampling(bot, state, self._generator.random):
                actions[row] = bot.step(state)
        return actions


@contextmanager
def _resampling(bot: Any, root: Any, sampler: Callable[[], float]) -> Iterator[None]:
    """An ISMCTSBot that was given no resampler takes entropy, whatever its `random_state`."""
    if getattr(bot, "_resampler_cb", True) is not None:
        yield
        return
    worlds = root.resamples(sampler)

    def resampled(state: Any, seat: int) -> Any:
        return next(worlds) if state is root else state.resample_from_infostate(seat, sampler)

    bot.set_resampler(resampled)
    try:
        yield
    finally:
        bot.set_resampler(None)


class SpielPolicyAgent(SpielAgent):
    def act(self, view: View) -> Indices:
        totals = self.probabilities(view).cumsum(axis=1)
        drawn = self._generator.random((len(view), 1)) * totals[:, -1:]
        return (totals > drawn).argmax(axis=1)

    def probabilities(self, view: View) -> NDArray[np.float64]:
        """(rows, actions): the chance that `act` takes each."""
        chances = view.action_mask.astype(np.float64)
        for row, policy, state in self._decisions(view):
            given, legal = policy.action_probabilities(state), state.legal_actions()
            own = [float(given.get(action, 0)) for action in legal]
            # Deep CFR gives the legal entries of a softmax over all actions, which add up to less.
            if not (min(own) >= 0 and 0 < sum(own) <= 1 + _TOLERANCE):
                raise ValueError(
                    f"the policy of agent {self.name!r} must give the legal actions {legal} "
                    f"probabilities that add up to 1, or to less but not to 0, and not "
                    f"{checks.show(given)}"
                )
            chances[row, legal] = own
        totals = chances.sum(axis=1, keepdims=True)
        return chances / np.where(totals > 0, totals, 1)  # a game that has ended has no action
