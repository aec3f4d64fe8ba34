"""A Game as OpenSpiel describes one, and its entry in OpenSpiel's registry."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import pyspiel
from numpy.typing import NDArray

from dinocards._core import arguments
from dinocards._core.batch import Batch, Game, spec_of
from dinocards._core.single import SingleGame
from dinocards._engine.interface import GameSpec
from dinocards._games import RULEBOOKS
from dinocards._kit.rulebook import Rulebook
from dinocards._util import checks
from dinocards.envs._open_spiel import parameters, reading
from dinocards.envs._open_spiel.observer import Observer
from dinocards.envs._open_spiel.state import BYTE_VALUES, SEED_BYTES, SpielState

_Type = pyspiel.GameType


class SpielGame(pyspiel.Game):
    """One of the card games as a `pyspiel.Game`. Get one from `open_spiel.game`.

    Attributes:
        played (Game): The dinocards Game that it stands for.
        window (int): The number of events in an information-state tensor.
        scope (str): What its information states cover, "game" or "round".
    """

    def __init__(self, played: Game, window: int, scope: str = "game") -> None:
        self.played, self.window = played, arguments.window(window)
        self.scope = arguments.scope(scope, played)
        spec = spec_of(played)
        zero_sum = spec.reward == "zero_sum"
        self.payoffs = _payoffs(spec)
        info = pyspiel.GameInfo(
            num_distinct_actions=len(played.actions),
            max_chance_outcomes=BYTE_VALUES,
            num_players=played.num_players,
            min_utility=self.payoffs.min(),
            max_utility=self.payoffs.max(),
            utility_sum=0.0 if zero_sum else None,
            max_game_length=spec.max_steps,
        )
        kind = _type_of(type(spec.book), zero_sum)
        super().__init__(kind, info, parameters.parameters_of(played, self.window, self.scope))

    def new_initial_state(self) -> SpielState:
        """Return the state before the deal, which is a chance node."""
        return SpielState(self)

    def state_of(self, batch: Batch) -> SpielState:
        """Return an OpenSpiel state for a position in a batch. The state has no past actions.

        Args:
            batch: A batch of one game, made with `history=window`. The state takes it over, so do
                not step it yourself afterwards.
        """
        return SpielState(self, SingleGame(batch))

    def states_of(self, batch: Batch, rows: Iterable[int]) -> Iterator[SpielState]:
        """`state_of` a copy of each of these games. Their acting seats' views are read at once."""
        view = batch.view()
        history = view.history
        for row in rows:
            state = self.state_of(batch.clone([row]))
            legal = tuple(view.action_mask[row].nonzero()[0].tolist())
            seen = view.observation[row].tobytes(), history.events[row].tobytes()
            state.known = legal, history.key.item(row), *seen
            yield state

    def deserialize_state(self, text: str) -> SpielState:
        """Return the state for the text that `state.serialize()` gave.

        Unlike OpenSpiel's own readers, this runs no code from the text.
        """
        return reading.state_in(text, self, super().deserialize_state)

    def max_chance_nodes_in_history(self) -> int:
        """Return 7: there is one chance node for each byte of the seed."""
        return SEED_BYTES

    def make_py_observer(self, iig_obs_type: Any = None, params: Any = None) -> Observer | None:
        """Return an observer of the public information together with one seat's private cards.

        Args:
            iig_obs_type: OpenSpiel's type of observation. For a type that asks for other
                information the result is None, which OpenSpiel reads as "unsupported".
            params: Must be empty, since the observer has no parameters.
        """
        if isinstance(iig_obs_type, dict):  # C++ leaves out a type that it was not given
            iig_obs_type, params = None, iig_obs_type
        if params:
            raise ValueError(f"observers take no parameters, not {checks.show(params)}")
        kind = iig_obs_type or pyspiel.IIGObservationType(perfect_recall=False)
        if not kind.public_info or kind.private_info != pyspiel.PrivateInfoType.SINGLE_PLAYER:
            return None
        return Observer(self.played, self.window, kind.perfect_recall)

    def __reduce__(self) -> tuple[Any, ...]:
        """OpenSpiel's own pickle would lose the attributes, and would not import this module."""
        return _loaded, (str(self),)


def _loaded(text: str) -> SpielGame:
    """Pickles name this function."""
    return pyspiel.load_game(text)


def _payoffs(spec: GameSpec) -> NDArray[np.float64]:
    """(sets of winners as bits, seats). OpenSpiel wants sums nearer to 0 than float32 gives."""
    payoffs = spec.win_payoffs.astype(np.float64)
    return payoffs - payoffs.mean(axis=1, keepdims=True) if spec.reward == "zero_sum" else payoffs


def _type_of(book: type[Rulebook], zero_sum: bool) -> Any:
    return _Type(
        short_name=f"dinocards_{book.name}_v{book.version}",
        long_name=book.title,
        dynamics=_Type.Dynamics.SEQUENTIAL,
        chance_mode=_Type.ChanceMode.EXPLICIT_STOCHASTIC,
        information=_Type.Information.IMPERFECT_INFORMATION,
        # "win_loss" has no constant sum: wins can be shared, and a truncated game pays nothing.
        utility=_Type.Utility.ZERO_SUM if zero_sum else _Type.Utility.GENERAL_SUM,
        reward_model=_Type.RewardModel.TERMINAL,
        max_num_players=book.player_counts[-1],
        min_num_players=book.player_counts[0],
        provides_information_state_string=True,
        provides_information_state_tensor=True,
        provides_observation_string=True,
        provides_observation_tensor=True,
        parameter_specification=parameters.defaults(book),
    )


class _Loader:
    """What the registry calls to make a game."""

    def __init__(self, game_id: str) -> None:
        self._game_id = game_id
        # The registry lets go after Python has shut down, and freeing this then would abort.
        self._never_freed = self

    def __call__(self, given: dict[str, Any]) -> SpielGame:
        return SpielGame(*parameters.game_of(self._game_id, given))


def register() -> None:
    for game_id, book in RULEBOOKS.items():
        pyspiel.register_game(_type_of(book, zero_sum=False), _Loader(game_id))
