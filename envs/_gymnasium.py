"""One seat of any game as a Gymnasium environment."""

from collections.abc import Mapping
from typing import Any

import gymnasium
import numpy as np
from gymnasium.error import ResetNeeded
from numpy.typing import ArrayLike, NDArray

from dinocards._core import arguments
from dinocards._core.batch import Game, Replay, View, action_number
from dinocards._engine.interface import BEGIN
from dinocards._kit.fields import Fields
from dinocards._kit.rulebook import Event, Table
from dinocards._util import checks
from dinocards._util.arrays import Flags
from dinocards._util.keywords import keywords
from dinocards.envs._options import ANY_GAME, SINGLE_AGENT_OPTIONS, game_from, reset_options
from dinocards.envs._showing import RENDER_FPS, RENDER_MODES, one_of
from dinocards.envs._single_agent import Pool, SingleAgentBatch

_INTEGERS = (int, np.int64)  # the second as from argmax or a space's sample
METADATA: dict[str, Any] = {"render_modes": list(RENDER_MODES), "render_fps": RENDER_FPS}


class LearnerEnv(gymnasium.Env[Any, Any]):
    """A learner against built-in opponents. Get one from `gymnasium.make`."""

    metadata = METADATA  # gymnasium.make reads it from the class

    @keywords(*ANY_GAME, SINGLE_AGENT_OPTIONS, record=True)
    def __init__(self, game: str | Game, **options: Any) -> None:
        """`game` is a name with any game options, or a Game without them."""
        self._games = SingleAgentBatch(game_from(game, options), 1, options, autoreset=False)
        self.game = self._games.game
        self.metadata = dict(METADATA)
        self.render_mode = self._games.render_mode
        self.observation_space = self._games.observation_space
        self.action_space = self._games.action_space
        self._num_actions = len(self.game.actions)

    def reset(
        self, *, seed: int | None = None, options: Mapping[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        """Start the game of `seed`, or the next one, from `options["setup"]` if that is given."""
        if seed is None and not options and (found := self._games.play_one(BEGIN)):
            return self._shown(*found[:2])
        setup = reset_options(options, self.game).get("setup")
        if setup is not None:
            setup = checks.mapping(setup, "setup")
        if seed is not None or self._np_random is None:
            seed = arguments.seed(seed)  # drawn here, so that `np_random_seed` repeats the games
        step = self._games.reset(None if seed is None else [seed], setup)
        super().reset(seed=seed)
        return self._shown(one_of(step.observations, 0), step.masks[0])

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        """Play an action's index or name, and then the opponents up to the learner's next turn."""
        is_number = type(action) in _INTEGERS and 0 <= action < self._num_actions
        if is_number and (found := self._games.play_one(action)):
            observation, info = self._shown(found[0], found[1])
            step: Any = found[2]
        else:
            if self._games.ended()[0]:
                raise ResetNeeded("the game has ended: call reset()")
            step = self._games.step(np.array([action_number(self._games.batch, action, 0)]))
            observation, info = self._shown(one_of(step.observations, 0), step.masks[0])
            if step.forfeited.item():
                info["forfeit"] = True
        return observation, step.reward.item(), step.terminated.item(), step.truncated.item(), info

    def _shown(self, observation: Any, mask: Flags) -> tuple[Any, dict[str, Any]]:
        if self.render_mode == "human":
            self.render()
        # int8 is what `action_space.sample(mask)` takes.
        return observation, {"action_mask": mask.view(np.int8)}

    def action_masks(self) -> Flags:
        """The learner's legal actions."""
        return self._games.masks()[0]

    def set_opponents(self, agents: Pool, weights: ArrayLike | None = None) -> None:
        """Draw opponents from these agents, from the next game on."""
        self._games.set_opponents(agents, weights)

    @property
    def seat(self) -> int:
        """The learner's seat in this game."""
        return self._games.seat(0)

    def view(self) -> View:
        """The game as the learner may know it, in one row: what an agent acts on."""
        return self._games.batch.view()

    @property
    def fields(self) -> Fields:
        """The parts of the observation, by name."""
        return self._games.format.fields

    @property
    def scores(self) -> NDArray[np.int64]:
        """Lives or tokens, (seats,)."""
        return self._games.batch.scores[0]

    def table(self, seat: int | None = None) -> Table:
        """The game in plain data; with a seat, None for each card that it cannot see."""
        return self._games.batch.table(0, seat)

    def replay(self) -> Replay:
        """The game so far, with the opponents' names."""
        return self._games.replay(0)

    def events(self, seat: int | None = None) -> list[Event]:
        """All that has happened, as far as the seat saw it."""
        return self._games.batch.events(0, seat)

    def render(self) -> Any:
        return self._games.render(0)
