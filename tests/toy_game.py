"""A whole game in one file. docs/adding_a_game.md walks through it."""

from types import MappingProxyType

from dinocards._kit.chance import below
from dinocards._kit.fields import Part, laid_out
from dinocards._kit.helpers_numba import left_of, note
from dinocards._kit.rulebook import Rulebook
from dinocards._kit.states import FINISHED, CommonParams, CommonState, Row, dtype_of, stored
from dinocards._util import checks

MAX_PLAYERS, HIGHEST_CARD, ROUNDS = 4, 6, 3
HIDE, DARE = range(2)  # the actions
FOR_HIDING, FOR_DARING = 1, 3  # points
DEAL_STREAM, GUESS_STREAM = range(2)


class State(CommonState):
    round: int = stored("u1")
    cards: Row = stored("u1", MAX_PLAYERS)
    dared: Row = stored("u1", MAX_PLAYERS)
    points: Row = stored("u1", MAX_PLAYERS)


class RuleParams(CommonParams):
    low_is_best: int = stored("u1")


def begin(game: State, rules: RuleParams, stack: Row) -> None:
    deal(game, rules)


def allow(game: State, rules: RuleParams, mask: Row) -> None:
    mask[HIDE] = True
    mask[DARE] = True


def play(game: State, rules: RuleParams, stack: Row, action: int) -> None:
    note(game, "action", game.to_play, action)
    game.dared[game.to_play] = int(action == DARE)
    game.to_play = left_of(game.to_play, 1, rules.players)
    if game.to_play == 0:
        score(game, rules)
        game.round += 1
        if game.round < ROUNDS:
            deal(game, rules)
        else:
            finish(game, rules)


def deal(game: State, rules: RuleParams) -> None:
    for seat in range(rules.players):
        index = game.round * MAX_PLAYERS + seat
        game.cards[seat] = 1 + below(HIGHEST_CARD, game.seed, DEAL_STREAM, index)
        game.dared[seat] = 0
        note(game, "dealt", seat, game.cards[seat])


def strength(game: State, rules: RuleParams, seat: int) -> int:
    return HIGHEST_CARD + 1 - game.cards[seat] if rules.low_is_best else game.cards[seat]


def score(game: State, rules: RuleParams) -> None:
    best = 0
    for seat in range(rules.players):
        if game.dared[seat]:
            note(game, "show", seat, game.cards[seat])
            best = max(best, strength(game, rules, seat))
    for seat in range(rules.players):
        if not game.dared[seat]:
            game.points[seat] += FOR_HIDING
        elif strength(game, rules, seat) == best:
            game.points[seat] += FOR_DARING


def finish(game: State, rules: RuleParams) -> None:
    most = 0
    for seat in range(rules.players):
        most = max(most, game.points[seat])
    for seat in range(rules.players):
        game.winners |= (game.points[seat] == most) << seat
    game.end = FINISHED
    note(game, "over")


def observe(game: State, rules: RuleParams, seat: int, out: Row) -> None:
    at = rules.at
    out[at.card] = game.cards[seat]
    out[at.round] = game.round
    for place in range(rules.players):
        other = left_of(seat, place, rules.players)
        out[at.to_play + place] = other == game.to_play
        out[at.dared + place] = game.dared[other]
        out[at.points + place] = game.points[other]


def resample(game: State, rules: RuleParams, seat: int) -> None:
    for other in range(rules.players):
        is_shown = game.end == FINISHED and game.dared[other]
        if other != seat and not is_shown:
            game.cards[other] = 1 + below(HIGHEST_CARD, game.seed, GUESS_STREAM, other)


class Dare(Rulebook):
    """Have the most points after three rounds.

    In a round, each player gets a secret card from 1 to 6, and then hides or dares in turn. Hiding
    pays 1 point. Those who dare show their cards: the best gets 3 points, with all who tie.
    """

    name = "dare"
    title = "Dare"
    player_counts = range(2, MAX_PLAYERS + 1)
    state_dtype = dtype_of(State)
    score_field = "points"
    own_options = MappingProxyType({"best": "which card is best: high (the default) or low"})

    def __init__(self, num_players, ruleset, best="high"):
        best = checks.choice(best, ("high", "low"), "value of best")
        super().__init__(num_players, ruleset, best=best)
        seats = (num_players,)
        self.actions = ("hide", "dare")
        self.fields = laid_out(
            [
                Part("card", (), HIGHEST_CARD, "Your card"),
                Part("round", (), ROUNDS, "Rounds played"),
                Part("to_play", seats, 1, "Who is to play, from you on"),
                Part("dared", seats, 1, "Who has dared, from you on"),
                Part("points", seats, ROUNDS * FOR_DARING, "Points, from you on"),
            ]
        )
        self.rules = self.packed_params(RuleParams, low_is_best=best == "low")
