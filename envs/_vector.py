"""One seat of many games as a Gymnasium vector environment, on one batch."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import ArrayLike, NDArray

from dinocards._core import arguments
from dinocards._core.arguments import MAX_SIZE
from dinocards._core.batch import Game, Replay, View
from dinocards._kit.fields import Fields
from dinocards._kit.rulebook import Event, Table
from dinocards._util import checks
from dinocards._util.arrays import Flags
from dinocards._util.keywords import keywords
from dinocards.envs._gymnasium import METADATA
from dinocards.envs._options import ANY_GAME, SINGLE_AGENT_OPTIONS, game_from, reset_options
from dinocards.envs._showing import Observations
from dinocards.envs._single_agent import LearnerStep, Pool, SingleAgentBatch

Info = dict[str, Any]


class LearnerVectorEnv(VectorEnv):
    """A Gymnasium vector environment in which you play one seat, the learner, in many games.

    Get one from `gymnasium.make_vec("dinocards.envs:dinocards/SuperTooth-v0", num_envs,
    **options)`, or likewise with `VeryBadLands-v0`. All its games are in one batch.

    Attributes:
        game (Game): The game that is played.
    """

    @keywords(*ANY_GAME, SINGLE_AGENT_OPTIONS, illegal="raise")
    def __init__(
        self,
        game: str | Game,
        num_envs: int = 1,
        *,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        max_episode_steps: int | None = None,
        **options: Any,
    ) -> None:
        """Make the environment. `gymnasium.make_vec` gives `game`, and passes on your options.

        Args:
            game: A game's name, or a Game. A Game has its own options already, so they cannot be
                given again.
            num_envs: The number of games.
            autoreset_mode: When an ended game is replaced: "next_step", "same_step" or "disabled",
                or the member of Gymnasium's `AutoresetMode`.
            max_episode_steps: Truncate a game after this many of the learner's steps, as
                Gymnasium's `TimeLimit` does.
        """
        self.autoreset_mode = _mode(autoreset_mode)
        self.num_envs = checks.integer(num_envs, 1, MAX_SIZE, "num_envs")
        if isinstance(max_episode_steps, int) and max_episode_steps == -1:  # as gymnasium.make
            max_episode_steps = None
        if max_episode_steps is not None:
            max_episode_steps = checks.integer(max_episode_steps, 1, 2**62, "max_episode_steps")
        at_once = self.autoreset_mode is AutoresetMode.SAME_STEP
        self._games = SingleAgentBatch(
            game_from(game, options),
            self.num_envs,
            options,
            autoreset=at_once,
            max_episode_steps=max_episode_steps,
        )
        self.game = self._games.game
        self.metadata = METADATA | {"autoreset_mode": self.autoreset_mode}
        self.render_mode = self._games.render_mode
        self.single_observation_space = self._games.observation_space
        self.single_action_space = self._games.action_space
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)

    def reset(
        self, *, seed: Any = None, options: Mapping[str, Any] | None = None
    ) -> tuple[Observations, Info]:
        """Deal new games, and play the opponents up to each learner's first decision.

        Args:
            seed: An integer is hashed with each game's index to give its seed. A list gives each
                game's seed directly.
            options: Under "reset_mask" it may hold a flag for each game, and only the marked games
                are dealt. Under "setup" it may hold a position to start from, or one for each game.
        """
        given = reset_options(options, self.game, "reset_mask")
        where = given.get("reset_mask")
        if where is not None:
            where = arguments.flags(where, self.num_envs, "reset_mask")
        if seed is None and self._np_random is None and not self._games.dealt:
            seed = arguments.seed(None)  # so that `np_random_seed` repeats the games
        step = self._games.reset(seed, given.get("setup"), where)
        if isinstance(seed, int | np.integer):
            super().reset(seed=int(seed))
        return self._shown(step)

    def step(self, actions: Any) -> tuple[Observations, NDArray[np.float64], Flags, Flags, Info]:
        """Play the learner's action in each game, and then the opponents up to its next turn.

        It returns the observations, the rewards, `terminated`, `truncated` and an info dict, which
        has the legal actions in `action_mask`.
        """
        step = self._games.step(actions, self.autoreset_mode is AutoresetMode.NEXT_STEP)
        observations, info = self._shown(step)
        if step.last_observations:
            info |= self._final_info(step)
        if np.count_nonzero(step.forfeited):
            flags = {"forfeit": step.forfeited, "_forfeit": step.forfeited.copy()}
            info.get("final_info", info).update(flags)
        reward = step.reward.astype(np.float64)
        return observations, reward, step.terminated, step.truncated, info

    def _shown(self, step: LearnerStep) -> tuple[Observations, Info]:
        if self.render_mode == "human":
            self.render()
        masks = step.masks.view(np.int8)
        info = {"action_mask": masks, "_action_mask": np.ones(self.num_envs, np.bool_)}
        return step.observations, info

    def _final_info(self, step: LearnerStep) -> Info:
        ended = step.terminated | step.truncated
        observations = np.empty(self.num_envs, object)
        for row, observation in step.last_observations.items():
            observations[row] = observation
        masks = np.zeros((self.num_envs, len(self.game.actions)), np.int8)
        masks[:, 0] = ended
        for row, mask in step.last_masks.items():
            masks[row] = mask
        return {
            "final_obs": observations,
            "_final_obs": ended,
            "final_info": {"action_mask": masks, "_action_mask": ended.copy()},
            "_final_info": ended.copy(),
        }

    def action_masks(self) -> Flags:
        """Return the learner's legal actions, of shape (games, actions)."""
        return self._games.masks()

    def set_opponents(self, agents: Pool, weights: ArrayLike | None = None) -> None:
        """Replace the opponents, in the games that start after this call.

        Args:
            agents: An agent, a name or a path, or a list from which each other seat is drawn.
            weights: The relative chance of each entry of that list. By default they are equal.
        """
        self._games.set_opponents(agents, weights)

    @property
    def seats(self) -> NDArray[np.int64]:
        """The learner's seat in each game."""
        return self._games.seats

    def view(self) -> View:
        """Return each game as its learner may know it, so that any agent can act in its place."""
        return self._games.batch.view()

    @property
    def fields(self) -> Fields:
        """The parts of the observation, as a mapping from names to `Field` objects."""
        return self._games.format.fields

    @property
    def scores(self) -> NDArray[np.int64]:
        """Each seat's lives (Very Bad Lands) or tokens (Super Tooth), of shape (games, seats)."""
        return self._games.batch.scores

    def table(self, i: int, seat: int | None = None) -> Table:
        """Return game `i` as a dict. With a `seat`, each card that it cannot see is None."""
        return self._games.batch.table(i, seat)

    def replay(self, i: int) -> Replay:
        """Return the record of game `i` so far, with the opponents' names. Needs `record=True`."""
        return self._games.replay(i)

    def events(self, i: int, seat: int | None = None) -> list[Event]:
        """Return all that has happened in game `i`, or with a `seat` all that it witnessed.

        The environment must be made with `record=True`.
        """
        return self._games.batch.events(i, seat)

    def render(self) -> tuple[Any, ...]:
        """Return a tuple with each game's text for "ansi", or its image for "rgb_array"."""
        return tuple(self._games.render(i) for i in range(self.num_envs))


def _mode(value: object) -> AutoresetMode:
    """The enum itself, its name ("next_step") or its value ("NextStep")."""
    by_name = {mode.name.lower(): mode for mode in AutoresetMode}
    for mode in AutoresetMode:
        if value is mode or (isinstance(value, str) and value == mode.value):
            return mode
    return by_name[checks.choice(value, by_name, "autoreset_mode")]
