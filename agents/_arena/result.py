"""What an arena found, as numbers, text and plain data."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from numpy.typing import NDArray

from dinocards import Game, __version__
from dinocards._util import checks
from dinocards._util.files import FilePath
from dinocards._util.words import aligned
from dinocards.agents._arena.plot import drawn
from dinocards.agents._arena.statistics import Estimate
from dinocards.agents._arena.tally import Matchup
from dinocards.agents._text import Replies
from dinocards.toolkit import games

_OF_A_REDUCTION = ("plain_edge", "efficiency", "why_not_reduced")  # members of a Matchup


@dataclass(frozen=True, eq=False, repr=False)
class ArenaResult:
    """What `arena` returns. Print it, or look up a `Matchup` as `result[agent, against]`.

    Attributes:
        game: The game as it was played.
        agents: The agents' names.
        seed: The seed of the deals.
        deals: The number of different deals in each matchup.
        by: What the results are split by, if anything.
        matchups: The result of each matchup. Those of the first agent come first.
        ratings: Each agent's rating on the Elo scale, from the highest down. It is empty unless
            there are three agents or more.
        rows: Columns with an entry for each game, or None without `rows=True`.
        replies: For each `from_text` agent, its numbers of `replies`, `unreadable` replies,
            `decisions`, and `fallbacks` to a random move.
    """

    game: Game
    agents: tuple[str, ...]
    seed: int
    deals: int
    by: str | None
    matchups: tuple[Matchup, ...]
    ratings: Mapping[str, Estimate]
    rows: Mapping[str, NDArray[Any]] | None
    replies: Mapping[str, Replies] = field(default_factory=dict)

    def __getitem__(self, pair: tuple[str, str]) -> Matchup:
        found = {(each.agent, each.against): each for each in self.matchups}
        if pair not in found:
            raise KeyError(f"no matchup {checks.show(pair)}; there are {list(found)}")
        return found[pair]

    def to_dict(self) -> dict[str, Any]:
        """Return everything but the rows, in plain JSON types."""
        return {
            "version": __version__,
            "game": self.game.id,
            "fingerprint": self.game.fingerprint,
            "options": self.game.options,
            **{key: _plain(getattr(self, key)) for key in ("agents", "seed", "deals", "by")},
            "matchups": _plain(self.matchups),
            "ratings": _plain(self.ratings),
            "replies": {name: each._asdict() for name, each in self.replies.items()},
        }

    def plot(self, path: FilePath | None = None, *, overwrite: bool = False) -> Any:
        """Return a matplotlib Figure of the win rates against par, and of any ratings.

        This needs the `plot` extra.

        Args:
            path: A file to save the figure in.
            overwrite: Whether to replace that file if it exists.
        """
        overwrite = checks.boolean(overwrite, "overwrite")
        return drawn(self._title(), self.matchups, self.ratings, self.by, path, overwrite)

    def __repr__(self) -> str:
        parts = [self._heading(), _rates(["agent", "against"], self._labelled())]
        if self.ratings:
            parts += [self._cross_table(), self._rating_table()]
        for matchup in self.matchups if self.by else ():
            groups = [
                ([label + "*" * bool(group.assumed)], group)
                for label, group in matchup.groups.items()
            ]
            title = f"{matchup.agent} against {matchup.against}, by {self.by}"
            parts.append(f"{title}\n{_rates([str(self.by)], groups)}")
        assumed = {
            label: f"* assumed, for {label}: {group.assumed}"
            for matchup in self.matchups
            for label, group in matchup.groups.items()
            if group.assumed
        }
        replies = "\n".join(each.in_words(name) for name, each in self.replies.items())
        unreduced = {
            each.against: f"Not reduced at a table of {each.against}: {each.why_not_reduced}."
            for each in self.matchups
            if each.why_not_reduced
        }
        notes = ["\n".join(lines.values()) for lines in (unreduced, assumed)]
        return "\n\n".join(filter(None, [*parts, replies, *notes]))

    def _labelled(self) -> list[tuple[list[str], Matchup]]:
        return [([each.agent, each.against], each) for each in self.matchups]

    def _title(self) -> str:
        options = self.game.options
        own = [f"{key} {options[key]}" for key in games()[self.game.name]]
        facts = [f"{self.game.num_players} players", *own, f"{self.deals:,} deals"]
        return f"{self.game.id}: {', '.join(facts)}, seed {self.seed}"

    def _heading(self) -> str:
        par = "the table's own agent wins in the same seats"
        if len(self.agents) == 1:
            par = "the average seat wins"
        lines = [self._title(), f"Par is what {par}. Intervals are 95%, clustered by deal."]
        if any(each.plain_edge for each in self.matchups):
            lines.append(
                "The edge's variance is reduced. Efficiency is how many times as many games that "
                "is worth."
            )
        return "\n".join(lines)

    def _cross_table(self) -> str:
        won = {(each.agent, each.against): each.win_rate.value for each in self.matchups}
        won |= {(each.against,) * 2: each.par_win_rate.value for each in self.matchups}
        lone = [name for name in self.ratings if any(m.agent == name for m in self.matchups)]
        opponents = [name for name in self.ratings if (name, name) in won]
        lines = [[row, *(f"{won[row, each]:.1%}" for each in opponents)] for row in lone]
        title = "Won by each row at a table of each column; against itself, par"
        return f"{title}\n{aligned([['', *opponents], *lines], 'l' + 'r' * len(opponents))}"

    def _rating_table(self) -> str:
        lines = [
            [name, f"{value:+.0f}", f"{low:+.0f} to {high:+.0f}"]
            for name, (value, low, high) in self.ratings.items()
        ]
        return aligned([["agent", "rating", "interval"], *lines], "lrr")


def _plain(value: Any) -> Any:
    if isinstance(value, Matchup):
        unset = [key for key in _OF_A_REDUCTION if getattr(value, key) is None]
        members = {key: each for key, each in vars(value).items() if key not in unset}
        return _plain(members) | {"verdict": value.verdict}
    if isinstance(value, Estimate):  # one deal bounds no rating, and JSON has no infinity
        return {key: each if math.isfinite(each) else None for key, each in value._asdict().items()}
    if isinstance(value, Mapping):
        return {key: _plain(each) for key, each in value.items()}
    return [_plain(each) for each in value] if isinstance(value, tuple) else value


def _rates(heads: list[str], matchups: Sequence[tuple[list[str], Matchup]]) -> str:
    cut = any(each.truncated for _, each in matchups)
    par_cut = any(each.par_truncated and each.agent != each.against for _, each in matchups)
    counts = ["games", *["truncated"] * cut, *["par truncated"] * par_cut]
    reduced = any(each.plain_edge for _, each in matchups)
    edges = ["edge", *["efficiency"] * reduced]
    lines = [[*heads, *counts, "won", "interval", "par", "lost", *edges, ""]]
    for labels, each in matchups:
        won, edge = each.win_rate, [f"{100 * number:+.1f}" for number in each.edge]
        lines.append(
            [
                *(*labels, f"{each.games:,}", *[f"{each.truncated:,}"] * cut),
                *[f"{each.par_truncated:,}"] * par_cut,
                *(f"{won.value:.1%}", f"{100 * won.low:.1f} to {100 * won.high:.1f}"),
                *(f"{each.par_win_rate.value:.1%}", f"{each.loss_rate.value:.1%}"),
                "{} ({} to {})".format(*edge),
                *[f"{each.efficiency:.1f}" if each.efficiency else "not reduced"] * reduced,
                each.verdict,
            ]
        )
    return aligned(lines, ("l" * len(heads)).ljust(len(lines[0]), "r"))
