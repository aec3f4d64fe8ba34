"""The games in words, for language models: prompts out, and replies in."""

from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from dinocards._core import arguments
from dinocards._core.batch import Batch
from dinocards._core.game import DINOSAURS_KEYWORD, GAME_KEYWORDS, Dinosaurs, Game, Ruleset, varied
from dinocards._core.internals import dealer_of
from dinocards._core.prompts import WINDOW, Question, prompts, questions
from dinocards._core.replay import Replay
from dinocards._core.replies import UnreadableReplyError, checked_retries, move_in, reply_text
from dinocards._core.view import View
from dinocards._engine.interface import FORFEIT
from dinocards._kit.chance import next_seed
from dinocards._util.keywords import keywords
from dinocards.envs._keywords import game_from

__all__ = ["TextEnv", "env", "prompts"]


class TextEnv:
    """One game at a time, in which every seat is prompted. Get one from `text.env`."""

    def __init__(self, game: Game, retries: int, backend: str) -> None:
        self._retries, self._backend = checked_retries(retries), backend
        self._batch = self._batch_of(game)

    def _batch_of(self, game: Game) -> Batch:
        return game.batch(1, backend=self._backend, autoreset=False, record=True, history=WINDOW)

    def reset(self, num_players: int | None = None, seed: int | None = None) -> None:
        """Deal. Without `num_players` there are as many as before; without a seed, the next."""
        batch = self._batch
        if num_players not in (None, self.game.num_players):
            batch = self._batch_of(varied(self.game, num_players=num_players))
            if seed is None and dealer_of(self._batch).is_dealt:
                seed = int(next_seed(dealer_of(self._batch).engine.seed)[0])
        batch.reset(seed=None if seed is None else [arguments.seed(seed)])
        self._batch, seats = batch, range(batch.game.num_players)
        self._rewards = np.zeros(len(seats))
        self._told: dict[int, int] = {}  # events, by the seats that have been prompted
        self._counts = [{"replies": 0, "unreadable": 0} for _ in seats]
        self._go_on()

    def get_observation(self) -> tuple[int, str]:
        """The seat that is to reply, and its prompt. A seat's first has the rules."""
        question = self._asked()
        if self._refusals:
            return question.seat, f"{self._refusals[-1]}\n\n{question.menu}"
        is_first = question.seat not in self._told
        return question.seat, question.prompt(self.game.rules_text() if is_first else None)

    def step(self, reply: str | None) -> tuple[bool, dict[str, Any]]:
        """Whether the game is over, and the `action` that was read or else the `error`.

        A reply without a legal move is asked for again, `retries` times, and then forfeits.
        """
        question = self._asked()
        reply = reply_text(reply, "a reply")
        self._counts[question.seat]["replies"] += 1
        try:
            action = question.actions[move_in(reply, question.labels)]
        except UnreadableReplyError as refusal:
            self._counts[question.seat]["unreadable"] += 1
            self._refusals.append(str(refusal))
            if len(self._refusals) > self._retries:
                self._play(FORFEIT)
            return self.done, {"action": None, "error": str(refusal)}
        self._told[question.seat] = int(self.view().history.total[0])
        self._play(action)
        self._go_on()
        return self.done, {"action": self.game.actions[action], "error": None}

    def close(self) -> tuple[dict[int, float], dict[int, dict[str, Any]]]:
        """By seat: the reward, and the game's `end`, whether it `won` or `forfeited`, and its
        numbers of `replies` and `unreadable` ones. An unfinished game pays 0."""
        replay = self.replay()
        info = {
            seat: {"end": replay.end, "won": seat in replay.winners}
            | {"forfeited": seat == replay.offender, **counts}
            for seat, counts in enumerate(self._counts)
        }
        return dict(enumerate(self._rewards.tolist())), info

    @property
    def game(self) -> Game:
        """The game that is played."""
        return self._batch.game

    @property
    def done(self) -> bool:
        """Whether the game is over."""
        return not self._batch.running[0]

    @property
    def unwrapped(self) -> Self:
        """Itself, as in the other environments."""
        return self

    @property
    def scores(self) -> NDArray[np.int64]:
        """Lives or tokens, (seats,)."""
        return self._batch.scores[0]

    def view(self) -> View:
        """The game as the acting seat may know it, so that any agent can reply in its place."""
        return self._batch.view()

    def replay(self) -> Replay:
        """The game so far."""
        return self._batch.replay(0)

    def _asked(self) -> Question:
        if self.done:
            raise RuntimeError("the game is over: call close() for the rewards, or reset()")
        view = self.view()
        return questions(view, [0], self._told.get(int(view.seat[0]), 0))[0]

    def _play(self, action: int) -> None:
        outcome = dealer_of(self._batch).apply(np.array([action]), autoreset=False)
        self._rewards += outcome.reward[0]

    def _go_on(self) -> None:
        """To the next decision that has a choice."""
        self._refusals: list[str] = []
        while len(legal := self.view().action_mask[0].nonzero()[0]) == 1:
            self._play(legal[0])


@keywords(GAME_KEYWORDS, DINOSAURS_KEYWORD)
def env(
    game: str | Game,
    num_players: int | None = None,
    *,
    ruleset: Ruleset = None,
    reward: str | None = None,
    max_steps: int | None = None,
    dinosaurs: Dinosaurs = None,
    retries: int = 1,
    backend: str = "numpy",
) -> TextEnv:
    """An environment whose observations are prompts, and whose actions are replies.

    Args:
        game: A game's name, or a Game.
        retries: How often a reply without a legal move is asked for again.
        backend: "numpy" is ample for one game, and compiles nothing. Or "numba" or "auto".
    """
    options = {"ruleset": ruleset, "reward": reward, "max_steps": max_steps, "dinosaurs": dinosaurs}
    return TextEnv(game_from(game, num_players=num_players, **options), retries, backend)
