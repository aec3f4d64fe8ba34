"""Any game as a PettingZoo AEC environment.

It makes the checks of PettingZoo's usual wrappers itself, as they cost ten times the game.
"""

import sys
import warnings
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from itertools import repeat
from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray
from pettingzoo import AECEnv

from dinocards._core.batch import Replay, View, engine_of, rulebook_of
from dinocards._core.guard import Guard
from dinocards._core.options import MAX_STEPS_LIMIT
from dinocards._core.single import SingleGame
from dinocards._kit.fields import Fields, bounds
from dinocards._kit.rulebook import Event, Table
from dinocards._kit.states import TRUNCATED
from dinocards._util import checks
from dinocards._util.keywords import keywords
from dinocards.envs._options import AEC_OPTIONS, ANY_GAME, checked_shaping, game_from, reset_options
from dinocards.envs._showing import RENDER_FPS, RENDER_MODES, ObservationFormat, Renderer, one_of

Observation = dict[str, NDArray[Any]]


class _BeforeReset:
    """Stands for an attribute until `reset` sets it on the instance."""

    def __get__(self, instance: object, owner: type) -> Any:
        if instance is None:
            return self
        raise AttributeError("the game has not been dealt: call reset() first")


class CardGameEnv(AECEnv):
    """A PettingZoo AEC environment in which you play every seat of one game.

    Get one from `very_bad_lands_v0.env` or `super_tooth_v0.env`. Its agents are `player_0`,
    `player_1` and so on, and it records every game. It has all the usual members of an `AECEnv`.

    Attributes:
        game (Game): The game that is played.
        state_space (spaces.Box): The space of `state()`.
    """

    # Those that a loop reads first. Each is slower to read for this, so the rest go without.
    agents = agent_selection = rewards = _BeforeReset()

    @keywords(*ANY_GAME, AEC_OPTIONS, num_players=4, reward="win_loss")
    def __init__(self, game: str, **options: Any) -> None:
        """`game` is a name, as for `dinocards.make`."""
        super().__init__()
        self.game = game_from(game, options)
        players, history = self.game.num_players, options["history"]
        if (cycles := options.get("max_cycles")) is not None:
            if options.get("max_steps") is not None:
                raise ValueError("give max_steps or max_cycles, not both")
            cycles = checks.integer(cycles, 1, MAX_STEPS_LIMIT // players, "max_cycles")
            self.game = self.game.replace(max_steps=cycles * players)
        of_a_batch = {
            name: options[name] for name in ("backend", "illegal", "history", "history_scope")
        }
        self._single = SingleGame(self.game.batch(1, autoreset=False, **of_a_batch))
        self._format = ObservationFormat(self.game, options)
        self._shaping = checked_shaping(options["shaping"])
        is_overridden = type(self).observe is not CardGameEnv.observe
        self._is_plain = not history and options["memory"] and not is_overridden
        mode, seat = options.get("render_mode"), options.get("render_seat")
        self._renderer = Renderer.checked(mode, seat, self.game)
        self.render_mode = self._renderer.mode
        self.metadata = {
            "name": self.game.id.replace("-", "_"),
            "render_modes": list(RENDER_MODES),
            "render_fps": RENDER_FPS,
            "is_parallelizable": False,
        }
        self._names = rulebook_of(self.game).seat_names
        self._seats = {name: seat for seat, name in enumerate(self._names)}
        self.possible_agents = list(self._names)
        count = len(self.game.actions)
        self.action_spaces = {name: spaces.Discrete(count) for name in self._names}
        self.observation_spaces = {
            name: spaces.Dict(
                **self._format.parts(),
                action_mask=spaces.Box(0, 1, (count,), dtype=np.int8),
            )
            for name in self._names
        }
        self.state_space = spaces.Box(0, bounds(self.game.state_fields), dtype=np.float32)
        # Copying these is several times faster than making them.
        self._unpaid = dict.fromkeys(self._names, 0.0)
        self._unfinished = dict.fromkeys(self._names, False)
        # The actor's mask would give its hand away. At the end, an empty one breaks trainers.
        self._mask_of_others, self._mask_at_end = np.zeros((2, count), np.int8)
        self._mask_at_end[0] = 1
        self._acting: str | None = None  # None before the first reset and once the game has ended
        self._moves = 0  # calls of step and reset
        self._guard = Guard()

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state)
        if self._acting is not None:
            self._single.legal()  # a deep copy has no observation yet

    @property
    def _at_rest(self) -> SingleGame:
        self._guard.wait()
        return self._single

    def _seat(self, agent: str) -> int:
        if agent not in self._seats:
            raise ValueError(
                f"unknown agent {checks.show(agent)}; accepted: {', '.join(self._names)}"
            )
        return self._seats[agent]

    def observation_space(self, agent: str) -> spaces.Space[Any]:
        return self.observation_spaces[self._names[self._seat(agent)]]

    def action_space(self, agent: str) -> spaces.Space[Any]:
        return self.action_spaces[self._names[self._seat(agent)]]

    def reset(self, seed: int | None = None, options: Mapping[str, Any] | None = None) -> None:
        """Deal a new game.

        Args:
            seed: The game's seed. None goes on to the next seed.
            options: May hold a position to start from, under the key "setup".
        """
        setup = None if options is None else reset_options(options, self.game).get("setup")
        guard, names = self._guard, self._names
        with guard.lock:
            was_interrupted, guard.is_changing = guard.is_changing, True
            try:
                self._single.reset(seed, setup, afresh=was_interrupted)
            except ValueError:  # nothing has changed
                guard.is_changing = was_interrupted
                raise
            self._moves += 1
            self.agents = list(names)
            self.rewards, self._cumulative_rewards = self._unpaid.copy(), self._unpaid.copy()
            self.terminations, self.truncations = self._unfinished.copy(), self._unfinished.copy()
            self.infos: dict[str, dict[str, Any]] = {name: {} for name in names}
            self.agent_selection = self._acting = names[self._single.seat]
            guard.is_changing = False
        if self.render_mode == "human":
            self.render()

    def step(self, action: Any) -> None:
        """Play an action's index or name. Once the game has ended, pass None for each agent."""
        guard = self._guard
        with guard.lock:
            if guard.is_changing:
                guard.wait()
            self._moves += 1
            agent, single = self._acting, self._single
            # Wrappers set these flags too.
            if agent is None or self.terminations[agent] or self.truncations[agent]:
                self._retire(action)
                return
            before = single.scores() if self._shaping else None
            guard.is_changing = True
            try:
                single.step(action)
            except (ValueError, Warning):  # nothing has changed
                guard.is_changing = False
                raise
            self.agent_selection = self._acting = self._names[single.seat]
            if single.end or before:
                self._pay(agent, before)
            guard.is_changing = False
        if self.render_mode == "human":
            self.render()

    def _pay(self, mover: str, scores_before: list[int] | None) -> None:
        single = self._single
        rewards = single.rewards()
        if scores_before:
            gains = zip(rewards, scores_before, single.scores(), strict=True)
            rewards = [paid + self._shaping * (after - before) for paid, before, after in gains]
        self.rewards = dict(zip(self._names, rewards))  # noqa: B905 (a keyword doubles the time)
        if scores_before:
            self._cumulative_rewards[mover] = 0.0  # it has been told of those
            self._accumulate_rewards()
        else:
            self._cumulative_rewards = self.rewards.copy()
        if single.end:
            self._acting = None
            flags = self.truncations if single.end == TRUNCATED else self.terminations
            flags.update(dict.fromkeys(self._names, True))

    def _is_done(self, agent: str) -> bool:
        return self.terminations.get(agent, True) or self.truncations[agent]

    def _retire(self, action: object) -> None:
        """PettingZoo's `_was_dead_step`, for seats that all finish together."""
        if not (agents := self.agents):
            warnings.warn("step() was called after the game ended; call reset()", stacklevel=3)
            return
        if action is not None:
            raise ValueError(
                f"the game has ended, so the action is None, not {checks.show(action)}"
            )
        agent, self._guard.is_changing = self.agent_selection, True
        if self._acting is not None:  # a wrapper has stopped a seat, and the rest cannot go on
            self._acting = None
            self.truncations.update({each: True for each in self.agents if not self._is_done(each)})
        agents.remove(agent)
        del self.terminations[agent], self.truncations[agent], self.infos[agent]
        del self._cumulative_rewards[agent]
        self.rewards = dict.fromkeys(agents, 0.0)
        if agents:
            self.agent_selection = agents[0]
        self._guard.is_changing = False

    def last(self, observe: bool = True) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        """Return the selected agent's observation, reward, two end flags and info."""
        agent, single = self._acting, self._single
        seen: Observation | None
        if agent and observe and self._is_plain and not self._guard.is_changing:
            # What `observe` gives, without the call. `flatten` is NumPy's fastest copy.
            seen = {
                "observation": single.observation.flatten(),
                "action_mask": single.mask.flatten(),
            }
        else:
            agent = self.agent_selection
            seen = self.observe(agent) if observe else None
        reward, info = self._cumulative_rewards[agent], self.infos[agent]
        return seen, reward, self.terminations[agent], self.truncations[agent], info

    def observe(self, agent: str) -> Observation:
        """Return a dict with this agent's `observation` and `action_mask`.

        The mask of an agent that is waiting is all zero. After the end, it allows action 0 alone.
        """
        if self._guard.is_changing:
            self._guard.wait()
        single = self._single
        if agent == self._acting:
            observation, mask = single.observation, single.mask
        else:
            observation = single.observe(self._seat(agent))
            over = self._acting is None or self._is_done(agent)
            mask = self._mask_at_end if over else self._mask_of_others
        if self._is_plain:
            return {"observation": observation.flatten(), "action_mask": mask.flatten()}
        seat = np.array([self._seats[agent]])
        seen = one_of(self._format.observe(engine_of(single.batch), seat, observation[None]), 0)
        parts = seen if self._format.window else {"observation": seen}
        return parts | {"action_mask": mask.copy()}

    def agent_iter(self, max_iter: int = 2**63) -> "_Turns":
        return _Turns(partial(self._turns, max_iter))

    def _turns(self, most: int) -> Iterator[str]:
        """The agents in the order in which they act. A loop that never steps is an error."""
        for _ in repeat(None, min(most, sys.maxsize)):  # a range of 2**63 counts slowly
            moves, agent = self._moves, self._acting
            if agent is None and not self.agents:
                return
            yield agent or self.agent_selection
            if self._moves == moves:
                raise RuntimeError("call step() or reset() in each turn of an agent_iter loop")

    def state(self) -> NDArray[np.float32]:
        """Return the game with nothing hidden, laid out as `game.state_fields` says."""
        return self._at_rest.batch.state()[0].astype(np.float32)

    def view(self) -> View:
        """Return the game as the acting seat may know it, so that any agent can act on it."""
        return self._at_rest.recorded().view()

    @property
    def fields(self) -> Fields:
        """The parts of the observation, as a mapping from names to `Field` objects."""
        return self._format.fields

    @property
    def scores(self) -> NDArray[np.int64]:
        """Each seat's lives (Very Bad Lands) or tokens (Super Tooth), of shape (seats,)."""
        return self._at_rest.batch.scores[0]

    def table(self, seat: int | None = None) -> Table:
        """Return the position as a dict. With a `seat`, each card that it cannot see is None."""
        return self._at_rest.batch.table(0, seat)

    def replay(self) -> Replay:
        """Return the record of the game so far."""
        return self._at_rest.recorded().replay(0)

    def events(self, seat: int | None = None) -> list[Event]:
        """Return all that has happened, or with a `seat` all that it witnessed, as dicts."""
        return self._at_rest.recorded().events(0, seat)

    def close(self) -> None:
        """Do nothing, since the environment holds nothing open."""

    def render(self) -> Any:
        """Return text for "ansi" or an image for "rgb_array". For "human", print the text."""
        if self.render_mode is None:
            warnings.warn("render() does nothing without a render_mode", stacklevel=2)
            return None
        return self._renderer.render(self._at_rest.batch)


class _Turns:
    """The result of `agent_iter`, which may be looped over more than once."""

    def __init__(self, turns: Callable[[], Iterator[str]]) -> None:
        self._turns = turns

    def __iter__(self) -> Iterator[str]:
        return self._turns()
