"""One seat of any game in words, with agents in the others, and a reward for every decision."""

import string
from collections.abc import Mapping
from typing import Any

import numpy as np
from gymnasium import spaces
from gymnasium.error import ResetNeeded
from numpy.typing import NDArray

from dinocards._core.agent import AgentLike, load_judge
from dinocards._core.arguments import IllegalActionError
from dinocards._core.batch import Game, guard_of, rulebook_of
from dinocards._core.prompts import Question, names_for, questions, story_since
from dinocards._core.replies import UnreadableReplyError, checked_retries, reply_text
from dinocards._engine.interface import MAX_DEALS
from dinocards._kit.rulebook import outcome
from dinocards._util import checks
from dinocards._util.keywords import keywords
from dinocards.envs._gymnasium import LearnerEnv
from dinocards.envs._options import ANY_GAME, SINGLE_TEXT_OPTIONS
from dinocards.envs._single_agent import NoTurnError

STEP_REWARDS = ("game", "regret")
_NOMINAL_LENGTH = 2**16  # characters: a Gymnasium space needs a bound
Stepped = tuple[str, float, bool, bool, dict[str, Any]]


class SingleTextEnv(LearnerEnv):
    """A Gymnasium environment whose observations are prompts, and whose actions are replies.

    Get one from `text.single_env`. It has the members of `LearnerEnv`, such as `game`, `seat`,
    `view`, `replay` and `set_opponents`. A decision with only one legal move is played without a
    prompt.
    """

    def __init__(
        self,
        game: str | Game,
        step_reward: str,
        judge: AgentLike | None,
        retries: int,
        options: Mapping[str, Any],
    ) -> None:
        pays_regret = checks.choice(step_reward, STEP_REWARDS, "step_reward") == "regret"
        if judge is not None and not pays_regret:
            raise ValueError('a judge is used only with step_reward="regret"')
        if not checks.boolean(options["memory"], "memory"):
            raise ValueError("memory must be True here: a prompt tells what the seat remembers")
        self._retries = checked_retries(retries)
        super().__init__(game, **options)
        self._raises = checks.normal(options["illegal"]) == "raise"
        self._judge = load_judge(judge, self.game, 0) if pays_regret else None
        if self._judge is not None:
            self._games.keep_history(self._judge.history_window)
        self._rules = self.game.rules_text()
        letters = "".join(sorted({*string.printable, *self._rules, *"".join(self.game.actions)}))
        self.observation_space = spaces.Text(_NOMINAL_LENGTH, charset=letters)
        self.action_space = spaces.Text(_NOMINAL_LENGTH, min_length=0, charset=letters)
        self._question: Question | None = None  # None once the game is over
        self._told = self._refusals = 0  # events in prompts so far, and replies at this decision

    def reset(
        self, *, seed: int | None = None, options: Mapping[str, Any] | None = None
    ) -> tuple[str, dict[str, Any]]:
        """Deal a new game, and return the first prompt, which has the rules, and an info dict.

        Args:
            seed: The game's seed. It fixes the deal, the seat, and the draws of opponents that were
                given by name or path. None goes on to the next seed.
            options: May hold a position to start from, under the key "setup".
        """

        def dealt() -> tuple[str, dict[str, Any]]:
            for deal in range(MAX_DEALS):
                LearnerEnv.reset(self, seed=None if deal else seed, options=options)
                self._play_forced_moves()
                if not self._games.ended()[0]:
                    return self._ask(told=0).prompt(self._rules), self._info()
            raise NoTurnError

        return self._games.as_one_change(dealt)

    def step(self, action: str | None) -> tuple[str, float, bool, bool, dict[str, Any]]:
        """Play the move that a reply states, and then the opponents up to the model's next choice.

        It returns the next prompt, the reward, `terminated`, `truncated` and an info dict. That has
        the name of the move in `action`, or in `error` the reason why none could be read, and what
        the game itself paid in `game_reward`.

        Args:
            action: The model's reply.
        """
        with guard_of(self._games.batch).lock:
            if (question := self._question) is None:
                raise ResetNeeded("the game has ended: call reset()")
            try:
                move = question.action_in(reply_text(action, "a reply"))
            except UnreadableReplyError as refusal:
                error = str(refusal)
            else:
                return self._games.as_one_change(lambda: self._play(move))
            if self._refusals < self._retries:
                reward = self._reward(self._values(), None, 0.0)
                self._refusals += 1
                return f"{error}\n\n{question.menu}", reward, False, False, self._info(error=error)
            if self._raises:
                raise IllegalActionError(f"the reply has no legal move: {error}")
            return self._games.as_one_change(lambda: self._forfeit(error))

    def _play(self, move: int) -> Stepped:
        values = self._values()
        paid = LearnerEnv.step(self, move)[1] + self._play_forced_moves()
        info = self._info(self.game.actions[move], paid=paid)
        is_over, truncated = bool(self._games.ended()[0]), bool(self._games.batch.truncated[0])
        if not is_over:
            prompt = self._ask(self._told).prompt()
        elif truncated:
            prompt = self._end("The game is stopped at its limit of decisions.")
        else:
            winners = self._games.batch.winners[0].nonzero()[0].tolist()
            prompt = self._end(outcome(winners, names_for(rulebook_of(self.game), self.seat)))
        return prompt, self._reward(values, move, paid), is_over and not truncated, truncated, info

    def _forfeit(self, error: str) -> Stepped:
        values, paid = self._values(), self._games.forfeit().reward.item()
        reward = paid
        if values is not None:
            # It gives up the whole game. Were it charged less, a model would learn to stop early.
            reward = min(self._reward(values, None, paid), paid - float(np.nanmax(values)))
        info = self._info(error=error, paid=paid) | {"forfeit": True}
        return self._end(f"{error} You forfeit the game."), reward, True, False, info

    def _play_forced_moves(self) -> float:
        paid = 0.0
        while not self._games.ended()[0] and (mask := self.action_masks()).sum() == 1:
            paid += LearnerEnv.step(self, int(mask.argmax()))[1]
        return paid

    def _values(self) -> NDArray[np.float64] | None:
        return None if self._judge is None else self._judge.values(self._games.batch)[0]

    def _reward(self, values: NDArray[np.float64] | None, move: int | None, paid: float) -> float:
        """No move is judged as the worst one."""
        if values is None:
            return paid
        return float((np.nanmin(values) if move is None else values[move]) - np.nanmax(values))

    def _info(
        self, action: str | None = None, error: str | None = None, paid: float = 0.0
    ) -> dict[str, Any]:
        mask = self.action_masks().view(np.int8)
        return {"action": action, "error": error, "game_reward": paid, "action_mask": mask}

    def _ask(self, told: int) -> Question:
        view = self.view()
        question = questions(view, [0], told)[0]
        # A history of one round counts its events anew in each, so it is told whole.
        told = int(view.history.total[0]) if view.window and view.scope == "game" else 0
        self._question, self._told, self._refusals = question, told, 0
        return question

    def _end(self, last_words: str) -> str:
        """By the model's own history: the view of a game that has ended may be another seat's."""
        batch, story = self._games.batch, ""
        if self._games.format.window:
            history = batch.history(self.seat)
            story = story_since(rulebook_of(self.game), history, 0, self.seat, self._told)
        self._question = None
        return f"{story}\n\n{last_words}".lstrip()


@keywords(*ANY_GAME, SINGLE_TEXT_OPTIONS, record=True)
def single_env(
    game: str | Game,
    num_players: int | None = None,
    *,
    step_reward: str = "game",
    judge: AgentLike | None = None,
    retries: int = 0,
    **options: Any,
) -> SingleTextEnv:
    """Make an environment in which a language model plays one seat, and agents play the rest.

    Args:
        game: A game's name, or a Game. A Game has its own options already, so they cannot be given
            again.
        step_reward: "game" pays the game's reward. "regret" pays at each step minus the expected
            reward that the move gave up, which is 0 for the best move.
        judge: Who estimates that regret, as `agent` does in `agents.review`.
        retries: How many times the model is asked again after a reply without a legal move.
    """
    return SingleTextEnv(game, step_reward, judge, retries, options | {"num_players": num_players})
