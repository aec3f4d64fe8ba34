"""Reviews in words: a game's costliest decisions, and the players of many games."""

import json
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from dinocards._cli.terminal import LONGEST_NAME, say, say_columns
from dinocards._core.agent import seat_names
from dinocards._core.batch import Replay, game_of, rulebook_of
from dinocards._kit.rulebook import Rulebook
from dinocards._util import checks
from dinocards._util.words import counted
from dinocards.agents._review import Verdict

MOST_DECISIONS, MOST_KINDS = 10, 5
_UNITS = "A loss is expected reward: 0.02 is about a point of the chance to win."


def say_costliest(replay: Replay, verdicts: Sequence[Verdict], judged_by: str) -> None:
    book = rulebook_of(game_of(replay.game, replay.options))
    names = seat_names(replay.players, LONGEST_NAME)
    costly = sorted((each for each in verdicts if each.loss > 0), key=lambda each: -each.loss)
    heading = f"{counted(len(verdicts), 'decision')} with a choice, judged by {judged_by}."
    say(f"{heading} {'The costliest:' if costly else 'None gave anything up.'}")
    rows = [
        (
            f"step {each.step}, {names[each.seat]}",
            f"{each.loss:.3f} +/- {each.error:.3f}  {book.label(each.action)}, where "
            f"{book.label(each.best)} was better{'' if each.clear else ' (within its noise)'}",
        )
        for each in costly[:MOST_DECISIONS]
    ]
    say_columns(rows)
    if costly:
        say(_UNITS)


@dataclass
class _Player:
    seats: int = 0  # one for each game, or more if it sat in several
    decisions: int = 0
    clear_losses: int = 0
    losses: dict[str, float] = field(default_factory=lambda: defaultdict(float))  # by kind
    times: Counter[str] = field(default_factory=Counter)

    def as_data(self) -> dict[str, Any]:
        total, kinds = sum(self.losses.values()), sorted(self.losses.items(), key=lambda k: -k[1])
        return {
            "games": self.seats,
            "decisions": self.decisions,
            "clear_losses": self.clear_losses,
            "mean_loss": max(total, 0) / max(self.decisions, 1),
            "loss_per_game": max(total, 0) / self.seats,
            "kinds": [
                {"kind": k, "times": self.times[k], "loss": loss} for k, loss in kinds if loss > 0
            ],
        }


class Summary:
    def __init__(self) -> None:
        self.games = 0
        self._players: dict[str, _Player] = defaultdict(_Player)

    def add(self, replay: Replay, seat: int | None, verdicts: Sequence[Verdict]) -> None:
        book = rulebook_of(game_of(replay.game, replay.options))
        self.games += 1
        for name in replay.players if seat is None else [replay.players[seat]]:
            self._players[name].seats += 1
        for each in verdicts:
            player = self._players[replay.players[each.seat]]
            player.decisions += 1
            player.clear_losses += each.clear
            if each.best != each.action:
                # Also where it is below 0: a sum of only the others would count their noise.
                lead = each.values[each.best] - each.values[each.action]
                player.losses[kind := _kind(book, each)] += lead
                player.times[kind] += 1

    def show(self, *, as_json: bool) -> None:
        players = {name: player.as_data() for name, player in self._players.items()}
        if as_json:
            print(json.dumps({"games": self.games, "players": players}, indent=2))
            return
        say(f"{counted(self.games, 'game')} reviewed. {_UNITS}")
        for name, each in sorted(players.items(), key=lambda item: item[1]["mean_loss"]):
            print()
            say(
                f"{checks.printable(name)}: a mean loss of {each['mean_loss']:.4f} in "
                f"{counted(each['decisions'], 'decision')}, or {each['loss_per_game']:.3f} a game; "
                f"{counted(each['clear_losses'], 'clear loss', 'clear losses')}"
            )
            kinds = each["kinds"][:MOST_KINDS]
            say_columns(
                [
                    (k["kind"], f"{k['loss']:6.2f} in {counted(k['times'], 'decision')}")
                    for k in kinds
                ]
            )


def _kind(book: Rulebook, verdict: Verdict) -> str:
    """By what is left of the two moves' names without their cards and numbers."""
    played, best = (
        " ".join(word for word in book.label(action).split() if word.islower())
        for action in (verdict.action, verdict.best)
    )
    return f"the wrong {played}" if played == best else f"{played} instead of {best}"
