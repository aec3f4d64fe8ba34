"""A recorded game: its options, seed, setup and actions."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import TYPE_CHECKING, Any

from dinocards._core import late
from dinocards._core.internals import dealer_of, rulebook_of
from dinocards._core.recording import Recording
from dinocards._kit.rulebook import Rulebook, Table
from dinocards._kit.states import END_NAMES, FORFEITED, States, seats_in
from dinocards._util import checks
from dinocards._util.json_columns import canonical, lines

if TYPE_CHECKING:
    from dinocards._core.batch import Batch
    from dinocards._core.game import Game

FORMAT = 1
_FEW_TABLES = 16  # fewer are encoded faster one by one


@dataclass(frozen=True)
class Replay:
    """One game, with the keys of a line in a replay file as attributes."""

    game: str  # with its version
    options: dict[str, Any] = field(repr=False)
    seed: int
    setup: dict[str, Any] | None
    players: list[str]  # display names
    actions: list[str] = field(repr=False)
    end: str  # "finished", "truncated", "forfeit" or "open"
    winners: list[int]
    digest: str  # of the final table
    offender: int | None = None  # the seat that forfeited
    format: int = FORMAT

    def batch(self, at: int | None = None, *, backend: str = "auto", history: int = 0) -> "Batch":
        """The game after `at` actions, or after all, as a recording batch of one to play on.

        Played to its end, a game that goes another way than was recorded is an error.
        """
        count = len(self.actions)
        at = count if at is None else checks.integer(at, 0, count, "at (a number of actions)")
        game = game_of(self.game, self.options)
        batch = game.batch(1, backend=backend, autoreset=False, record=True, history=history)
        dealer = dealer_of(batch)
        dealer.deal([self.seed], self.setup)
        for step, action in enumerate(self.actions[:at]):
            try:
                if not batch.running[0]:
                    raise ValueError("the game is already over")
                dealer.advance([action])
            except ValueError as error:
                raise ValueError(f"the replay goes another way at step {step}: {error}") from None
        dealer.ended = None
        if at == count and digest_of(batch.table(0)) != self.digest:
            raise ValueError("the replay goes another way: its final table has another digest")
        return batch

    def _repr_html_(self) -> str:
        """A notebook shows a replay in the viewer."""
        return late.notebook_page(self)


def game_of(game_id: str, options: dict[str, Any]) -> "Game":
    """The game of a replay, made once for all replays with the same options."""
    return _game_of(game_id, json.dumps(options))


@lru_cache(maxsize=64)
def _game_of(game_id: str, options_text: str) -> "Game":
    options = checks.mapping(json.loads(options_text), "options")
    # A path here would have the reader of a replay open any file that its author names.
    checks.mapping(options.get("ruleset"), "options.ruleset")
    if "game" in options:
        raise ValueError("`game` belongs beside the options, not among them")
    return late.make_game(game_id, dict(options))


def digest_of(table: Table) -> str:
    return _digest(canonical(table).encode())


def digests_of(book: Rulebook, states: States) -> list[str]:
    """`digest_of` each game's table."""
    if (count := len(states.games)) < _FEW_TABLES:
        return list(map(digest_of, book.tables(states, None)))
    return list(map(_digest, lines(book.tables_as_json(states), count).encode().split(b"\n")[:-1]))


def _digest(text: bytes) -> str:
    return hashlib.sha256(text).hexdigest()[:16]


def replays_of(
    game: "Game", states: States, recording: Recording, players: Sequence[str] | None
) -> list[Replay]:
    """The replays of these games, which share one copy of the options."""
    book, options = rulebook_of(game), game.options
    name_of = game.actions.__getitem__
    facts = states.games[["seed", "steps", "winners", "end", "to_play"]].tolist()
    return [
        Replay(
            game=game.id,
            options=options,
            seed=seed,
            setup=setup and json.loads(json.dumps(setup)),
            players=list(players or book.seat_names),
            actions=list(map(name_of, actions[:steps].tolist())),
            end=END_NAMES[end],
            winners=seats_in(winners, game.num_players),
            digest=digest,
            offender=to_play if end == FORFEITED else None,
        )
        for (seed, steps, winners, end, to_play), setup, actions, digest in zip(
            facts, recording.setups, recording.actions, digests_of(book, states), strict=True
        )
    ]
