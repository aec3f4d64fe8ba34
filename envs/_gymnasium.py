"""One seat of any game as a Gymnasium environment."""

from collections.abc import Mapping
from typing import Any

import gymnasium
import numpy as np
from gymnasium.error import ResetNeeded
from numpy.typing import ArrayLike, NDArray

from dinocards._core import arguments
from dinocards._core.game import Dinosaurs, Game, Ruleset
from dinocards._core.internals import dealer_of
from dinocards._core.replay import Replay
from dinocards._core.view import View
from dinocards._engine.interface import BEGIN, LearnerBuffers
from dinocards._kit.arrays import Flags
from dinocards._kit.fields import Fields
from dinocards._kit.rulebook import Event, Table
from dinocards._util import checks
from dinocards._util.keywords import keywords
from dinocards.envs._keywords import LEARNER_KEYWORDS, game_from, reset_options
from dinocards.envs._learner import LearnerGames, Turn
from dinocards.envs._observer import one_of
from dinocards.envs._opponents import Pool
from dinocards.envs._rendering import RENDER_FPS, RENDER_MODES

_INTEGERS = (int, np.int64)  # the second as from argmax or a space's sample
METADATA: dict[str, Any] = {"render_modes": list(RENDER_MODES), "render_fps": RENDER_FPS}


class LearnerEnv(gymnasium.Env[Any, Any]):
    """A learner against built-in opponents. Get one from `gymnasium.make`."""

    metadata = METADATA  # gymnasium.make reads it from the class

    @keywords(*LEARNER_KEYWORDS)
    def __init__(
        self,
        game: str | Game,
        *,
        num_players: int | None = None,
        ruleset: Ruleset = None,
        reward: str | None = None,
        max_steps: int | None = None,
        dinosaurs: Dinosaurs = None,
        opponents: Pool = "random",
        opponent_weights: ArrayLike | None = None,
        seat: int | None = None,
        threads: int = 1,
        record: bool = True,
        backend: str = "auto",
        illegal: str = "forfeit",
        render_mode: str | None = None,
        render_seat: int | str | None = None,
        history: int = 0,
        memory: bool = True,
        shaping: float = 0.0,
    ) -> None:
        """`game` is a name with any game options, or a Game without them."""
        game = game_from(
            game,
            num_players=num_players,
            ruleset=ruleset,
            reward=reward,
            max_steps=max_steps,
            dinosaurs=dinosaurs,
        )
        self._games = LearnerGames(
            game,
            1,
            autoreset=False,
            opponents=opponents,
            opponent_weights=opponent_weights,
            seat=seat,
            threads=threads,
            record=record,
            backend=backend,
            illegal=illegal,
            render_mode=render_mode,
            render_seat=render_seat,
            history=history,
            memory=memory,
            shaping=shaping,
        )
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
            return self._shown(self._turn(found))
        setup = reset_options(options, self.game).get("setup")
        if setup is not None:
            setup = checks.mapping(setup, "setup")
        if seed is not None or self._np_random is None:
            seed = arguments.seed(seed)  # drawn here, so that `np_random_seed` repeats the games
        turn = self._games.reset(None if seed is None else [seed], setup)
        super().reset(seed=seed)
        return self._shown(turn)

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        """Play an action's index or name, and then the opponents up to the learner's next turn."""
        is_number = type(action) in _INTEGERS and 0 <= action < self._num_actions
        if is_number and (found := self._games.play_one(action)):
            observation, info = self._shown(self._turn(found))
            flags = found.terminated.item(), found.truncated.item()
            return observation, found.reward.item(), *flags, info
        if self._games.ended()[0]:
            raise ResetNeeded("the game has ended: call reset()")
        number = dealer_of(self._games.batch).action_number(action, 0)
        turn, result = self._games.step(np.array([number]))
        observation, info = self._shown(turn)
        if result.forfeited.item():
            info["forfeit"] = True
        terminated, truncated = result.terminated.item(), result.truncated.item()
        return observation, result.reward.item(), terminated, truncated, info

    def _turn(self, found: LearnerBuffers) -> Turn:
        engine = dealer_of(self._games.batch).engine
        seen = self._games.observer.observe(engine, found.seats, found.observations)
        return Turn(seen, found.masks.copy())

    def _shown(self, turn: Turn) -> tuple[Any, dict[str, Any]]:
        if self.render_mode == "human":
            self.render()
        # int8 is what `action_space.sample(mask)` takes.
        return one_of(turn.observations, 0), {"action_mask": turn.masks[0].view(np.int8)}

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
        return self._games.observer.fields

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
