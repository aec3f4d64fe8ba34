"""Whether what was made for one game fits another, and if not, how the two differ."""

import copy
from collections.abc import Callable, Iterator
from typing import Any, Self

from dinocards import Game, View
from dinocards._util import checks
from dinocards.agents._tensor_files import Facts

PLAY_ANYWAY = (
    ". The actions and fields are the same, so it can play anyway, perhaps less well: "
    "pass --any-ruleset, or any_ruleset=True to agents.load"
)
_MOST_DIFFERENCES = 4


class OneGameAgent:
    """An agent that knows which game it was made for, and refuses others."""

    name: str
    _made_for: Facts | None = None
    _as_good_in: Callable[[Game], bool] | None = None
    plays_any_ruleset = False
    _accepted: frozenset[str] = frozenset()  # fingerprints of the games that have passed

    def made_for(self, facts: Facts, as_good_in: Callable[[Game], bool] | None = None) -> Self:
        """`facts` are from `identity`. `as_good_in` tells if other numbers are nothing to it."""
        self._made_for, self._as_good_in = facts, as_good_in
        return self

    def for_game(self, game: Game, any_ruleset: bool = False) -> Self:
        if any_ruleset and not self.plays_any_ruleset:
            agent = copy.copy(self)  # the leave is not for whoever else holds this one
            agent.plays_any_ruleset = True
            return agent.for_game(game, any_ruleset)
        if (facts := self._made_for) is not None and game.fingerprint not in self._accepted:
            leave = self.plays_any_ruleset
            if not leave and self._as_good_in and fits_but_for_numbers(facts, game):
                leave = self._as_good_in(game)
            check_fit(facts, game, f"agent {self.name!r}", leave)
            self._accepted |= {game.fingerprint}
        return self

    def _is_at_home_in(self, game: Game) -> bool:
        """Whether it fits the game without the leave of `any_ruleset`."""
        if (facts := self._made_for) is None:
            return False
        if facts.get("fingerprint") == game.fingerprint:
            return True
        return bool(
            self._as_good_in and fits_but_for_numbers(facts, game) and self._as_good_in(game)
        )

    def _check(self, view: View) -> None:
        """A stand-in for a view may hold nothing but arrays."""
        if (game := getattr(view, "game", None)) is not None:
            self.for_game(game)


def check_fit(facts: Facts, game: Game, source: object, any_ruleset: bool) -> None:
    """`check_game`, but `any_ruleset` lets a ruleset pass that differs only in numbers."""
    fits = fits_but_for_numbers(facts, game)
    if not (any_ruleset and fits):
        check_game(facts, game, source, advice=PLAY_ANYWAY if fits else "")


def identity(game: Game) -> Facts:
    """The fingerprint, and enough besides to say why another differs."""
    return {
        "game": game.id,
        "num_players": game.num_players,
        "ruleset": game.ruleset,
        "fingerprint": game.fingerprint,
    }


def fits_but_for_numbers(facts: Facts, game: Game) -> bool:
    """Whether the game of `facts` has another fingerprint, but this one's actions and fields."""
    same_table = (facts.get("game"), facts.get("num_players")) == (game.id, game.num_players)
    is_another = facts.get("fingerprint") != game.fingerprint
    return same_table and is_another and game.has_spaces_of(facts.get("ruleset"))


def check_game(facts: Facts, game: Game, source: object, advice: str = "") -> None:
    """Refuse a file or an agent that was made for another game, and name the difference."""
    if facts.get("fingerprint") == game.fingerprint:
        return
    if (theirs := facts.get("game")) != game.id:
        raise ValueError(f"{source} is for the game {checks.show(theirs)}, not {game.id!r}")
    if (theirs := facts.get("num_players")) != game.num_players:
        raise ValueError(f"{source} is for {checks.show(theirs)} players, not {game.num_players}")
    if found := differences(facts.get("ruleset"), identity(game)["ruleset"]):
        raise ValueError(f"{source} is for another ruleset: {found}{advice}")
    raise ValueError(
        f"{source} is for other actions or observation fields: its fingerprint is "
        f"{checks.show(facts.get('fingerprint'))}, not {game.fingerprint!r}"
    )


def differences(theirs: object, ours: object, places: tuple[str, str] = ("there", "here")) -> str:
    """How a file's nested tables differ from ours, in words; empty if they do not."""
    found = [
        f"{key} is {first} {places[0]} and {second} {places[1]}"
        for key, first, second in _differences(theirs, ours, ())
    ]
    more = len(found) - _MOST_DIFFERENCES
    return "; ".join(found[:_MOST_DIFFERENCES]) + (f"; and {more:,} more" if more > 0 else "")


def _differences(theirs: Any, ours: Any, keys: tuple[str, ...]) -> Iterator[tuple[str, ...]]:
    if isinstance(theirs, dict) and isinstance(ours, dict):
        for key in sorted(theirs.keys() | ours.keys(), key=str):
            yield from _differences(theirs.get(key), ours.get(key), (*keys, str(key)))
    elif theirs != ours:
        shown = ("absent" if each is None else checks.show(each) for each in (theirs, ours))
        yield checks.printable(".".join(keys)[:80]) or "it", *shown
