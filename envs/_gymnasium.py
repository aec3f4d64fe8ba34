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
    """A Gymnasium environment in which you play one seat, the learner, and agents play the rest.

    Get one from `gymnasium.make("dinocards.envs:dinocards/SuperTooth-v0", **options)`, or likewise
    with `VeryBadLands-v0`. That call wraps it, so the members that Gymnasium does not define are on
    `env.unwrapped`.

    Attributes:
        game (Game): The game that is played.
    """

    metadata = METADATA  # gymnasium.make reads it from the class

    @keywords(*ANY_GAME, SINGLE_AGENT_OPTIONS, record=True)
    def __init__(self, game: str | Game, **options: Any) -> None:
        """Make the environment. `gymnasium.make` gives `game`, and passes on your options.

        Args:
            game: A game's name, or a Game. A Game has its own options already, so they cannot be
                given again.
        """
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
        """Deal a new game, and play the opponents up to the learner's first decision.

        It returns the observation and an info dict, which has the legal actions in `action_mask`.

        Args:
            seed: The game's seed. None goes on to the next seed.
            options: May hold a position to start from, under the key "setup".
        """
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
        """Play an action's index or name, and then the opponents up to the learner's next turn.

        It returns the observation, the reward, `terminated`, `truncated` and an info dict, which
        has the legal actions in `action_mask`.
        """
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
        """Return a flag for each action that is legal for the learner, as MaskablePPO expects."""
        return self._games.masks()[0]

    def set_opponents(self, agents: Pool, weights: ArrayLike | None = None) -> None:
        """Replace the opponents, from the next game on.

        Args:
            agents: An agent, a name or a path, or a list from which each other seat is drawn.
            weights: The relative chance of each entry of that list. By default they are equal.
        """
        self._games.set_opponents(agents, weights)

    @property
    def seat(self) -> int:
        """The learner's seat in this game."""
        return self._games.seat(0)

    def view(self) -> View:
        """Return the game as the learner may know it, so that any agent can act in its place."""
        return self._games.batch.view()

    @property
    def fields(self) -> Fields:
        """The parts of the observation, as a mapping from names to `Field` objects."""
        return self._games.format.fields

    @property
    def scores(self) -> NDArray[np.int64]:
        """Each seat's lives (Very Bad Lands) or tokens (Super Tooth), of shape (seats,)."""
        return self._games.batch.scores[0]

    def table(self, seat: int | None = None) -> Table:
        """Return the position as a dict. With a `seat`, each card that it cannot see is None."""
        return self._games.batch.table(0, seat)

    def replay(self) -> Replay:
        """Return the record of the game so far, with the opponents' names."""
        return self._games.replay(0)

    def events(self, seat: int | None = None) -> list[Event]:
        """Return all that has happened, or with a `seat` all that it witnessed, as dicts."""
        return self._games.batch.events(0, seat)

    def render(self) -> Any:
        """Return text for "ansi" or an image for "rgb_array". For "human", print the text."""
        return self._games.render(0)
