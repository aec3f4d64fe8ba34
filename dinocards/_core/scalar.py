"""Helpers for scalar rules, which play one game: compiled by Numba, or as plain Python."""

from dinocards._core.records import Record, Row

SCRATCH_SIZE = 32


def note(game: Record, kind: str, *details: int) -> None:
    """Tell the game's listener what has just happened. Compiled code leaves these calls out."""
    game.listener(kind, *details)


def scratch() -> Row:
    """A row of zeros, each up to 255, for use inside the caller. Compiled, it is on the stack."""
    return [0] * SCRATCH_SIZE


def copy_row(target: Row, start: int, source: Row, first: int) -> None:
    """Copy `source[first:]` to `target[start:]`, with the zeros that pad it to its full length.

    A fixed length compiles to one instruction. The padding runs over into what follows, so
    write from left to right; the rows that kernels pass in have SCRATCH_SIZE bytes to spare.
    """
    target[start : start + len(source) - first] = source[first:]


def put_one_hot(target: Row, start: int, size: int, number: int) -> int:
    """Write `size` entries, up to 16, with entry `number` set, counting from 1; return the end.

    It runs over as `copy_row` does. A store whose address depends on a card would hold up the
    reads that follow it, so the whole row is stored.
    """
    target[start : start + size] = [entry == number for entry in range(1, size + 1)]
    return start + size


def left_of(seat: int, distance: int, num_players: int) -> int:
    """The seat `distance` places clockwise, for a distance up to `num_players`."""
    ahead = seat + distance + 0  # the 0 makes the compiled sum of two unsigned bytes signed
    return (ahead - num_players if ahead >= num_players else ahead) & 0xFF  # so never negative


def take_card(counts: Row, kinds: int, rank: int) -> int:
    """Remove the card of that rank from a pile kept as counts per kind, and return its kind."""
    kind = 0
    passed = 0
    for index in range(kinds - 1):
        passed += counts[index]
        kind += passed <= rank  # no early exit: a mispredicted branch costs more than the rest
    counts[kind] -= 1
    return kind


def take_from_pile(counts: Row, rank: int) -> int:
    """`take_card` for SCRATCH_SIZE counts that add up to a byte. Compiled, it has no loop."""
    return take_card(counts, SCRATCH_SIZE, rank)


def size_of(counts: Row) -> int:
    """The sum of SCRATCH_SIZE counts, which must fit a byte."""
    return sum(counts)
