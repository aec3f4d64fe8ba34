"""One seat of many games as a Stable-Baselines3 `VecEnv`, on one batch."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Self

import gymnasium
import numpy as np
from gymnasium.envs.registration import EnvSpec
from numpy.typing import ArrayLike, NDArray

from dinocards._core import arguments
from dinocards._core.arguments import MAX_SIZE
from dinocards._core.batch import Game, Replay, View
from dinocards._kit.chance import SLOT_STREAM
from dinocards._kit.fields import Fields
from dinocards._kit.rulebook import Event, Table
from dinocards._util import checks
from dinocards._util.arrays import Flags
from dinocards._util.extras import require
from dinocards._util.keywords import keywords
from dinocards.envs._gymnasium import METADATA
from dinocards.envs._options import ANY_GAME, SINGLE_AGENT_OPTIONS, game_from, reset_options
from dinocards.envs._registration import gymnasium_id
from dinocards.envs._showing import Observations
from dinocards.envs._single_agent import LearnerStep, Pool, SingleAgentBatch

require("stable_baselines3", "sb3")

from stable_baselines3.common.vec_env import VecEnv, VecMonitor  # noqa: E402
from stable_baselines3.common.vec_env.base_vec_env import VecEnvIndices  # noqa: E402

__all__ = ["make_vec_env"]


@keywords(*ANY_GAME, SINGLE_AGENT_OPTIONS, illegal="raise")
def make_vec_env(
    game: str | Game, n_envs: int = 1, seed: int | None = None, **options: Any
) -> VecMonitor:
    """Make a Stable-Baselines3 `VecEnv` in which you play one seat, the learner, in many games.

    All its games are in one batch, inside a `VecMonitor` that keeps episode statistics. It gives
    MaskablePPO its masks. It also has `game`, `fields`, `scores`, `view()`, `action_masks()` and
    `set_opponents(agents, weights)`, as the Gymnasium vector environment does.

    Args:
        game: A game's name, or a Game. A Game has its own options already, so they cannot be given
            again.
        n_envs: The number of games.
        seed: The seed of the first reset.
    """
    size = checks.integer(n_envs, 1, MAX_SIZE, "n_envs")
    game = game_from(game, options)
    options = {name: options.get(name) for name in SINGLE_AGENT_OPTIONS}
    single = gymnasium.spec(gymnasium_id(game.id))
    spec = replace(single, kwargs={"game": game.id, **game.options, **options})
    env = _BatchVecEnv(SingleAgentBatch(game, size, options, autoreset=True), spec)
    if seed is not None:
        env.seed(seed)
    monitor = VecMonitor(env)
    # A wrapper starts blank ones of its own, which would hide these.
    monitor.reset_infos, monitor.metadata = env.reset_infos, env.metadata
    return monitor


def _fixed(name: str) -> AttributeError:
    return AttributeError(
        f"cannot set {checks.show(name)}: these games are one batch, whose options are "
        "fixed by make_vec_env; change opponents with set_opponents"
    )


class _BatchVecEnv(VecEnv):
    def __init__(self, games: SingleAgentBatch, spec: EnvSpec) -> None:
        self._games, self._spec = games, spec
        self.game = games.game
        super().__init__(games.size, games.observation_space, games.action_space)
        self.metadata = dict(METADATA)
        self._actions: Any = None

    def seed(self, seed: int | Sequence[int] | None = None) -> list[int | None]:
        """For the next reset. An integer is hashed with each slot; a list is taken as it is."""
        self._seeds = arguments.seeds(seed, self.num_envs, SLOT_STREAM).tolist()
        return list(self._seeds)

    def reset(self) -> Observations:
        options = checks.items(self._options, "options", self.num_envs, self.num_envs)
        setups = [reset_options(each or None, self.game).get("setup") for each in options]
        step = self._games.reset(self._seeds, None if setups.count(None) == len(setups) else setups)
        self._reset_seeds()
        self._reset_options()
        self.reset_infos[:] = [{"action_mask": mask} for mask in step.masks.view(np.int8)]
        return self._shown(step)

    def step_async(self, actions: NDArray[Any]) -> None:
        self._actions = actions

    def step_wait(self) -> tuple[Observations, NDArray[np.float32], Flags, list[dict[str, Any]]]:
        step = self._games.step(self._actions)
        _, _, reward, terminated, truncated, forfeited, last, _ = step
        masks = step.masks.view(np.int8)
        infos: list[dict[str, Any]] = [
            {"action_mask": mask, "TimeLimit.truncated": False} for mask in masks
        ]
        for row, observation in last.items():
            infos[row]["terminal_observation"] = observation
            infos[row]["TimeLimit.truncated"] = truncated.item(row)
            self.reset_infos[row] = {"action_mask": masks[row].copy()}
        for row in forfeited.nonzero()[0].tolist():
            infos[row]["forfeit"] = True
        return self._shown(step), reward, terminated | truncated, infos

    def _shown(self, step: LearnerStep) -> Observations:
        if self.render_mode == "human":
            self.render()
        return step.observations

    def action_masks(self) -> Flags:
        """The learner's legal actions, (games, actions)."""
        return self._games.masks()

    def set_opponents(self, agents: Pool, weights: ArrayLike | None = None) -> None:
        """Draw opponents from these agents, from each slot's next game on."""
        self._games.set_opponents(agents, weights)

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

    def get_images(self) -> Sequence[NDArray[Any] | None]:
        if self.render_mode != "rgb_array":
            raise ValueError('images need render_mode="rgb_array"')
        return self.env_method("render")

    def render(self, mode: str | None = None) -> Any:
        if self.render_mode == "ansi" and mode in (None, "ansi"):  # which the base class discards
            return "\n\n".join(self.env_method("render"))
        return super().render(mode)

    def _rows(self, indices: VecEnvIndices) -> list[int]:
        if indices is None:
            return list(range(self.num_envs))
        size = self.num_envs
        given = [indices] if isinstance(indices, int | np.integer) else indices
        return [checks.integer(i, -size, size - 1, "the index of an env") % size for i in given]

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        slots = (_Slot(self._games, self._spec, row) for row in self._rows(indices))
        return [getattr(slot, attr_name) for slot in slots]

    def has_attr(self, attr_name: str) -> bool:
        return hasattr(_Slot, attr_name)

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        raise _fixed(attr_name)

    def env_method(
        self, method_name: str, *args: Any, indices: VecEnvIndices = None, **kwargs: Any
    ) -> list[Any]:
        if method_name == "action_masks":
            masks = self.action_masks()
            return list(masks if indices is None else masks[self._rows(indices)])
        if method_name == "set_opponents":
            if len(set(rows := self._rows(indices))) < self.num_envs:
                raise ValueError("all envs share one pool of opponents; leave out `indices`")
            self.set_opponents(*args, **kwargs)
            return [None] * len(rows)
        return [method(*args, **kwargs) for method in self.get_attr(method_name, indices)]

    def env_is_wrapped(self, wrapper_class: type, indices: VecEnvIndices = None) -> list[bool]:
        return [False] * len(self._rows(indices))

    def close(self) -> None:
        """Nothing is held open."""


class _Slot:
    """One game of the batch, with the single env's members, for `get_attr` and `env_method`."""

    spec = property(lambda self: self._spec)
    fields = property(lambda self: self._games.format.fields)
    game = property(lambda self: self._games.game)
    render_mode = property(lambda self: self._games.render_mode)
    observation_space = property(lambda self: self._games.observation_space)
    action_space = property(lambda self: self._games.action_space)
    metadata = property(lambda self: dict(METADATA))
    seat = property(lambda self: self._games.seat(self._row))
    scores = property(lambda self: self._games.batch.scores[self._row])
    set_opponents = property(lambda self: self._games.set_opponents)

    def __init__(self, games: SingleAgentBatch, spec: EnvSpec, row: int) -> None:
        self._games, self._spec, self._row = games, spec, row

    @property
    def unwrapped(self) -> Self:
        return self

    def get_wrapper_attr(self, name: str) -> Any:
        return getattr(self, name)

    def has_wrapper_attr(self, name: str) -> bool:
        return hasattr(_Slot, name)

    def set_wrapper_attr(self, name: str, value: Any, *, force: bool = True) -> bool:
        raise _fixed(name)

    def action_masks(self) -> Flags:
        return self._games.masks()[self._row]

    def view(self) -> View:
        return self._games.batch.view(np.arange(self._games.size) == self._row)

    def table(self, seat: int | None = None) -> Table:
        return self._games.batch.table(self._row, seat)

    def replay(self) -> Replay:
        return self._games.replay(self._row)

    def events(self, seat: int | None = None) -> list[Event]:
        return self._games.batch.events(self._row, seat)

    def render(self) -> Any:
        return self._games.render(self._row)
