"""Every seat of one game in words, in the loop of TextArena."""

from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from dinocards._core.batch import Game, Replay, View, rulebook_of, table_for
from dinocards._core.prompts import WINDOW, Question, questions
from dinocards._core.replies import UnreadableReplyError, checked_retries, reply_text
from dinocards._core.single import SingleGame
from dinocards._kit.rulebook import SPECTATOR
from dinocards._util.keywords import keywords
from dinocards.envs._options import ANY_GAME, game_from
from dinocards.envs._text.textarena import ArenaState, for_wrappers


class TextEnv:
    """An environment that prompts every seat of one game in English. Get one from `text.env`.

    A decision with only one legal move is played without a prompt.
    """

    def __init__(self, game: Game, retries: int, backend: str) -> None:
        self._retries, self._backend = checked_retries(retries), backend
        self._single = self._single_of(game)
        self._question: Question | None = None  # of this decision, once it has been worded
        self._is_shown = False  # the prompt of this attempt

    def _single_of(self, game: Game) -> SingleGame:
        return SingleGame(game.batch(1, backend=self._backend, autoreset=False, history=WINDOW))

    def reset(self, num_players: int | None = None, seed: int | None = None) -> None:
        """Deal a new game.

        Args:
            num_players: The number of players. By default it stays as it was.
            seed: The game's seed. None goes on to the next seed.
        """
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
        """Return the seat that is to reply, and its prompt. A seat's first prompt has the rules."""
        question = self._asked()
        text, opening, news = question.prompt(), "", question.story
        if self._refusals:
            text, news = f"{self._refusals[-1]}\n\n{question.menu}", self._refusals[-1]
        elif question.seat not in self._told:
            rules = self.game.rules_text()
            opening = question._replace(story="", position="", menu="").prompt(rules)
            text = question.prompt(rules)
        # A wrapper keeps all that it is given, so it is given each part once.
        parts = () if self._is_shown else (opening, news, f"{question.position}\n\n{question.menu}")
        self._is_shown = True
        return question.seat, for_wrappers(text, *parts)

    def step(self, action: str | None) -> tuple[bool, dict[str, Any]]:
        """Play the move that a reply states, and return whether the game is over and a dict.

        The dict has the name of the move under `action`, or under `error` the reason why no legal
        move could be read. In that case the seat is asked again, up to `retries` times, and then
        forfeits the game.

        Args:
            action: The model's reply.
        """
        question = self._asked()
        reply, self._is_shown = reply_text(action, "a reply"), False
        self._counts[question.seat]["replies"] += 1
        try:
            move = question.action_in(reply)
        except UnreadableReplyError as refusal:
            self._counts[question.seat]["unreadable"] += 1
            self._refusals.append(str(refusal))
            if len(self._refusals) > self._retries:
                self._single.forfeit()
            return self.done, {"action": None, "error": str(refusal)}
        self._told[question.seat] = self._events
        self._question = None
        self._single.step(move)
        self._go_on()
        return self.done, {"action": self.game.actions[move], "error": None}

    def close(self) -> tuple[dict[int, float], dict[int, dict[str, Any]]]:
        """Return the rewards and the results, as two dicts with an entry for each seat.

        A seat's result has the game's `end`, whether the seat `won` or `forfeited`, its number of
        `replies`, and how many of those were `unreadable`. An unfinished game pays 0.
        """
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
        """The environment itself, so that `env.unwrapped` works as in the other environments."""
        return self

    @property
    def scores(self) -> NDArray[np.int64]:
        """Each seat's lives (Very Bad Lands) or tokens (Super Tooth), of shape (seats,)."""
        return self._single.batch.scores[0]

    def view(self) -> View:
        """Return the game as the acting seat may know it, so that any agent can act on it."""
        return self._single.recorded().view()

    def replay(self) -> Replay:
        """Return the record of the game so far."""
        return self._single.recorded().replay(0)

    @property
    def state(self) -> ArenaState:
        """What TextArena's wrappers read: `current_player_id`, `num_players` and `done`."""
        return ArenaState(self)

    def get_board_str(self) -> str:
        """Return the table as a spectator sees it, for TextArena's `SimpleRenderWrapper`."""
        book = rulebook_of(self.game)
        return book.describe(table_for(self._single.batch, 0, SPECTATOR), book.seat_names)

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
        self._question, self._is_shown = None, False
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
    """Make an environment whose observations are prompts, and whose actions are replies.

    Args:
        game: A game's name, or a Game. A Game has its own options already, so they cannot be given
            again.
        retries: How many times a seat is asked again after a reply without a legal move.
        backend: "numpy", "numba" or "auto". NumPy is fast enough for one game, and compiles
            nothing.
    """
    return TextEnv(game_from(game, options, num_players=num_players), retries, backend)
