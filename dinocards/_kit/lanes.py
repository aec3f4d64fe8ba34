"""Lanes: a short row of small numbers, such as one for each seat, that is worked on as a whole.

In plain Python they are NumPy arrays. Compiled, they are one processor register, so a rule for
all seats costs one instruction and has no branch to mispredict. There they are as narrow as the
row that they came from and wrap around, so rules must stay within that range.

They have `[]`, and `+ - * & | ^ << >>` and the comparisons, with each other and with single
numbers. `>>` is for unsigned lanes. Flags, which comparisons give, also have `~`; add them only to
numbers.
"""

from typing import Any

import numpy as np

from dinocards._kit.states import Row

Lanes = Any
NARROW, WIDE = 16, 32  # how many lanes there are
MOST_ONE_HOTS = 256  # entries that `write_one_hots` writes
_AS_DIGITS = bytes.maketrans(b"\0\1", b"01")


def lanes(row: Row) -> Lanes:
    """A row of up to WIDE entries, with zeros after them."""
    return np.array(row + [0] * ((NARROW if len(row) <= NARROW else WIDE) - len(row)), np.int64)


def lanes_in(rows: Row, index: int) -> Lanes:
    """`lanes(rows[index])`, whose length compiled code would not know."""
    return lanes(rows[index])


def window(row: Row, start: int) -> Lanes:
    """WIDE entries from `start`. The row must be long enough."""
    return np.array(row[start : start + WIDE])


def numbered(row: Row) -> Lanes:
    """0, 1, 2 and so on, in as many lanes as `lanes(row)` has."""
    return np.arange(NARROW if len(row) <= NARROW else WIDE)


def put(row: Row, values: Lanes) -> None:
    """Fill the row from the first lanes."""
    row[:] = values[: len(row)].astype(np.int64).tolist()


def add(row: Row, index: int, amount: int) -> None:
    """Compiled, this stores the whole row: loading lanes stalls after a store of one entry."""
    row[index] += amount


def size_of(row: Row) -> int:
    """`total(lanes(row))`."""
    return sum(row)


def write(out: Row, start: int, values: Lanes) -> None:
    """Write every lane as a byte.

    Lanes that are not in use run over into what follows, so write from left to right; the rows
    that kernels pass in have WIDE bytes to spare.
    """
    out[start : start + len(values)] = (values + 0).tolist()


def write_one_hots(out: Row, start: int, size: int, numbers: Lanes, count: int) -> None:
    """For each of the first `count` numbers, `size` entries with that one set, counting from 1.

    It runs over as `write` does. `size` is at most WIDE.
    """
    hot = numbers[:count, None] == np.arange(1, size + 1)
    write(out, start, hot.reshape(-1))


def where(flags: Lanes, chosen: Lanes | int, otherwise: Lanes | int) -> Lanes:
    return np.where(flags, chosen, otherwise)


def pick(values: Lanes, indices: Lanes) -> Lanes:
    """The byte at each index."""
    return values[indices]


def each_of(row: Row, indices: Lanes) -> Lanes:
    """The row's entry at each index."""
    return pick(lanes(row), indices)


def each_pair_of(rows: Row, firsts: Lanes, seconds: Lanes, count: int) -> Lanes:
    """`rows[first][second]` in each of the first `count` lanes, and zeros after them."""
    pairs = zip(firsts[:count].tolist(), seconds[:count].tolist(), strict=True)
    return np.array([rows[first][second] for first, second in pairs] + [0] * (len(firsts) - count))


def onward_from(row: Row, start: int) -> Lanes:
    """The entries of a row of WIDE from `start` on, and then those before it."""
    return pick(lanes(row), numbered(row) + start & WIDE - 1)


def rest(values: Lanes) -> Lanes:
    """All but the first, and then a 0."""
    return np.array([*values.tolist()[1:], 0])


def unsigned(values: Lanes) -> Lanes:
    """The low byte of each, from 0 to 255."""
    return values & 0xFF


def signed(values: Lanes) -> Lanes:
    """The low byte of each, from -128 to 127."""
    return (values + 0x80 & 0xFF) - 0x80


def widened(values: Lanes) -> Lanes:
    """With room for 16 bits."""
    return values.astype(np.int64)


def bits(flags: Lanes) -> int:
    """A bit for each flag that is set."""
    return int(flags.tobytes()[::-1].translate(_AS_DIGITS), 2)  # four times as fast as `packbits`


def total(values: Lanes) -> int:
    """The sum, which must fit a byte."""
    return sum(values.tolist())


def least(values: Lanes) -> int:
    return min(values.tolist())


def running_total(values: Lanes) -> Lanes:
    return np.add.accumulate(values)
