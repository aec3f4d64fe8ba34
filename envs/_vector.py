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
    """A learner against built-in opponents in each game. Get one from `gymnasium.make_vec`."""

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
        """`num_envs` games of `game`: a name with any game options, or a Game without them.

        `autoreset_mode` is Gymnasium's enum, or "next_step", "same_step" or "disabled".
        `max_episode_steps` truncates after that many of the learner's steps, as `TimeLimit` does.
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
        """An integer seed is hashed with each slot, and a list is taken as it is.

        `options["reset_mask"]` marks the games to start. `options["setup"]` is one, or one each.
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
        """The learner's legal actions, (games, actions)."""
        return self._games.masks()

    def set_opponents(self, agents: Pool, weights: ArrayLike | None = None) -> None:
        """Draw opponents from these agents, from each slot's next game on."""
        self._games.set_opponents(agents, weights)

    @property
    def seats(self) -> NDArray[np.int64]:
        """The learner's seat in each game."""
        return self._games.seats

    def view(self) -> View:
        """Each game as its learner may know it: what an agent acts on."""
        return self._games.batch.view()

    @property
    def fields(self) -> Fields:
        """The parts of the observation, by name."""
        return self._games.format.fields

    @property
    def scores(self) -> NDArray[np.int64]:
        """Lives or tokens, (games, seats)."""
        return self._games.batch.scores

    def table(self, i: int, seat: int | None = None) -> Table:
        """Game `i` in plain data; with a seat, None for each card that it cannot see."""
        return self._games.batch.table(i, seat)

    def replay(self, i: int) -> Replay:
        """Game `i` so far, with the opponents' names. Needs `record=True`."""
        return self._games.replay(i)

    def events(self, i: int, seat: int | None = None) -> list[Event]:
        """All that has happened in game `i`, as far as the seat saw it. Needs `record=True`."""
        return self._games.batch.events(i, seat)

    def render(self) -> tuple[Any, ...]:
        return tuple(self._games.render(i) for i in range(self.num_envs))


def _mode(value: object) -> AutoresetMode:
    """The enum itself, its name ("next_step") or its value ("NextStep")."""
    by_name = {mode.name.lower(): mode for mode in AutoresetMode}
    for mode in AutoresetMode:
        if value is mode or (isinstance(value, str) and value == mode.value):
            return mode
    return by_name[checks.choice(value, by_name, "autoreset_mode")]
