"""The rows of a history of Super Tooth in words. Seats count from the observer."""

from collections.abc import Mapping, Sequence
from typing import Any

from dinocards._games.super_tooth import log
from dinocards._games.super_tooth.show import moves
from dinocards._games.super_tooth.show.events import SAID, SPENT
from dinocards._games.super_tooth.show.text import printed
from dinocards._kit import logs
from dinocards._util.words import counted

_SAID = {list(log.KINDS).index(kind): text for kind, text in SAID.items()}


def recited(
    row: Sequence[int],
    names: Sequence[str],
    actions: Sequence[str],
    kinds: Sequence[str],
    ruleset: Mapping[str, Any],
) -> str | None:
    """None where another row, or the position, says as much."""
    kind, seat, other, action, card, _, amount, _ = row
    who, what = names[seat - 1], printed(kinds[card - 1])
    match kind:
        case logs.PLAYS:
            return moves.told(actions[action - 1], seat - 1, names, ruleset)
        case log.HAND if card:
            return f"{who} is dealt one {what}."
        case log.TURN:
            return f"{who} begins a turn."
        case log.DRAW:
            return f"Drawn: {what}."
        case log.SNATCH:
            return f"The Quetzalcoatlus takes one {what} from {names[other - 1]}."
        case log.SPENT:
            return SPENT.get(card - 1)
        case log.BANISHED:
            return f"It banishes {amount} {what}."
        case log.TOKENS:
            return f"{who} has {counted(amount, 'token')}."
    return _SAID.get(kind)
