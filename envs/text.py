"""The games in words, for language models: prompts out, and replies in."""

from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from dinocards._core.batch import Game, Replay, View
from dinocards._core.prompts import WINDOW, Question, prompts, questions
from dinocards._core.replies import UnreadableReplyError, checked_retries, reply_text
from dinocards._core.single import SingleGame
from dinocards._util.keywords import keywords
from dinocards.envs._options import ANY_GAME, game_from

__all__ = ["TextEnv", "env", "prompts"]


class TextEnv:
    """One game at a time, in which every seat is prompted. Get one from `text.env`."""

    def __init__(self, game: Game, retries: int, backend: str) -> None:
        self._retries, self._backend = checked_retries(retries), backend
        self._single = self._single_of(game)
        self._question: Question | None = None  # of this decision, once it has been worded

    def _single_of(self, game: Game) -> SingleGame:
        return SingleGame(game.batch(1, backend=self._backend, autoreset=False, history=WINDOW))

    def reset(self, num_players: int | None = None, seed: int | None = None) -> None:
        """Deal. Without `num_players` there are as many as before; without a seed, the next."""
        single = self._single
        if num_players not in (None, self.game.num_players):
            seed = single.next_seed() if seed is None else seed
            single = self._single_of(self.game.replace(num_players=num_players))
        single.reset(seed)
        self._single, seats = single, range(single.batch.game.num_players)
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
            action = question.action_in(reply)
        except UnreadableReplyError as refusal:
            self._counts[question.seat]["unreadable"] += 1
            self._refusals.append(str(refusal))
            if len(self._refusals) > self._retries:
                self._single.forfeit()
            return self.done, {"action": None, "error": str(refusal)}
        self._told[question.seat] = self._events
        self._question = None
        self._single.step(action)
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
        return dict(enumerate(self._single.rewards())), info

    @property
    def game(self) -> Game:
        """The game that is played."""
        return self._single.batch.game

    @property
    def done(self) -> bool:
        """Whether the game is over."""
        return not self._single.batch.running[0]

    @property
    def unwrapped(self) -> Self:
        """Itself, as in the other environments."""
        return self

    @property
    def scores(self) -> NDArray[np.int64]:
        """Lives or tokens, (seats,)."""
        return self._single.batch.scores[0]

    def view(self) -> View:
        """The game as the acting seat may know it, so that any agent can reply in its place."""
        return self._single.recorded().view()

    def replay(self) -> Replay:
        """The game so far."""
        return self._single.recorded().replay(0)

    def _asked(self) -> Question:
        if self.done:
            raise RuntimeError("the game is over: call close() for the rewards, or reset()")
        if self._question is None:
            view, told = self.view(), self._told.get(self._single.seat, 0)
            self._events = int(view.history.total[0])
            self._question = questions(view, [0], told)[0]
        return self._question

    def _go_on(self) -> None:
        """To the next decision that has a choice."""
        self._question = None
        self._refusals: list[str] = []
        while len(legal := self._single.legal()) == 1:
            self._single.step(legal[0])


@keywords(*ANY_GAME)
def env(
    game: str | Game,
    num_players: int | None = None,
    *,
    retries: int = 1,
    backend: str = "numpy",
    **options: Any,
) -> TextEnv:
    """An environment whose observations are prompts, and whose actions are replies.

    Args:
        game: A game's name, or a Game.
        retries: How often a reply without a legal move is asked for again.
        backend: "numpy" is ample for one game, and compiles nothing. Or "numba" or "auto".
    """
    return TextEnv(game_from(game, options, num_players=num_players), retries, backend)
