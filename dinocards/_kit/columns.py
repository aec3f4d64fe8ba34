"""Many games as an array for each field: the form in which NumPy plays and observes them."""

import math
from collections.abc import Collection, Mapping
from functools import lru_cache
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from dinocards._kit.fields import Fields
from dinocards._kit.helpers_numpy import BYTE, ONE, ZERO, every_place
from dinocards._kit.piles import item_of, width_for
from dinocards._kit.states import States, widened
from dinocards._util.arrays import Bytes, Flags, Indices, Words

Extents = Mapping[str, tuple[int, ...]]
Blocks = dict[np.dtype[Any], NDArray[Any]]  # by kind of item, (rows, games)

_PUT_AT_ONCE = 1024  # games


class _Place(NamedTuple):
    item: np.dtype[Any]
    rows: slice  # of its block
    shape: tuple[int, ...]  # before the games
    pile: int  # how many counts are in use, if it is made of piles


class Arrangement:
    """Where each field lies. Fields of one type share a block, so games move in a few calls.

    Games are the last axis of a field, except in `piles`: see piles.py.
    """

    def __init__(self, dtype: np.dtype[np.void], extents: Extents, piles: Collection[str]) -> None:
        """`extents` cuts the fields down to the seats and cards in use."""
        self.dtype = dtype
        self.places: dict[str, _Place] = {}
        self.heights: dict[np.dtype[Any], int] = {}
        for name in dtype.names or ():
            item, used, pile = dtype[name].base, extents.get(name, ()), 0
            shape = used + dtype[name].shape[len(used) :]
            if name in piles:
                shape, pile = shape[:-1], shape[-1]
                item = np.dtype((np.void, width_for(pile)))
            first = self.heights.get(item, 0)
            self.heights[item] = first + math.prod(shape)
            self.places[name] = _Place(item, slice(first, self.heights[item]), shape, pile)


class Columns:
    """The fields are attributes: contiguous arrays, to be changed in place only.

    These are those of `CommonState`. Each game declares its own in a subclass, `Games`.
    """

    seed: Words  # (games,), as are the next seven
    steps: NDArray[np.uint32]
    acted: NDArray[np.uint16]
    winners: NDArray[np.uint16]
    end: Bytes
    phase: Bytes
    to_play: Bytes
    stacked: Bytes

    def __init__(self, arrangement: Arrangement, blocks: Blocks, stack: Bytes) -> None:
        self.arrangement, self.blocks, self.stack = arrangement, blocks, stack
        self.listener: Any = None  # a `LogWriter`, while games that keep a log are being played
        size, fields = stack.shape[1], vars(self)
        for name, (item, rows, shape, pile) in arrangement.places.items():
            if pile:
                fields[name] = (
                    blocks[item][rows].view(np.uint8).reshape(*shape, size, item.itemsize)
                )
            elif len(shape) > 1:
                fields[name] = blocks[item][rows].reshape(*shape, size)
            else:
                fields[name] = blocks[item][rows if shape else rows.start]

    def __len__(self) -> int:
        return self.stack.shape[1]

    @classmethod
    def of(cls, states: States, arrangement: Arrangement) -> Self:
        size = len(states.games)
        blocks = {item: np.zeros((rows, size), item) for item, rows in arrangement.heights.items()}
        games = cls(arrangement, blocks, states.stacks.T.copy())
        games.fill(states.games)
        return games

    def fill(self, structs: NDArray[np.void]) -> None:
        for name in self.arrangement.places:
            column = self.column(name)
            column[:] = structs[name][tuple(map(slice, column.shape))]

    def states(self) -> States:
        games = np.zeros(len(self), self.arrangement.dtype)
        for name in self.arrangement.places:
            column = self.column(name)
            games[name][tuple(map(slice, column.shape))] = column
        return States(games, self.stack.T.copy())

    def column(self, name: str) -> NDArray[Any]:
        """The field itself, with games first, as in `States`."""
        field, (_, _, shape, pile) = vars(self)[name], self.arrangement.places[name]
        if not shape:
            return field[:, :pile] if pile else field
        return field.swapaxes(0, 1)[..., :pile] if pile else np.moveaxis(field, -1, 0)

    def span(self, first: str, last: str) -> NDArray[Any]:
        """Neighbouring fields of one type as one array, (rows, games)."""
        places = self.arrangement.places
        return self.blocks[places[first].item][places[first].rows.start : places[last].rows.stop]

    def clear(self, rows: Indices, *fields: Bytes) -> None:
        """`field[..., rows] = 0` for each field, several times as fast."""
        kept = np.ones(len(self), np.uint8)
        kept[rows] = 0
        for field in fields:
            field *= kept

    def pieces(self, rows: Indices) -> tuple[Blocks, Bytes]:
        """A copy of some games, for `put` or for making Columns."""
        blocks = {item: block.take(rows, axis=1) for item, block in self.blocks.items()}
        return blocks, self.stack.take(rows, axis=1)

    def take(self, rows: Indices) -> Self:
        games = type(self)(self.arrangement, *self.pieces(rows))
        if self.listener:
            games.listener = self.listener.among(rows)
        return games

    def put(self, rows: Indices, blocks: Blocks, stack: Bytes) -> None:
        if len(stack):
            self.stack = np.ascontiguousarray(widened(self.stack.T, len(stack)).T)
            self.stack[: len(stack), rows] = stack
        # NumPy's own loop goes game by game, which thrashes the cache at sizes such as 4,096.
        for first in range(0, len(rows), _PUT_AT_ONCE):
            part = slice(first, first + _PUT_AT_ONCE)
            slots = every_place(max(self.arrangement.heights.values()), rows[part], len(self))
            for item, block in self.blocks.items():
                block.ravel()[slots[: len(block)]] = blocks[item][:, part]


@lru_cache(maxsize=8)
def _row_starts(games: int, features: int, places: int) -> Indices:
    """Where its game's observation starts, for each entry of a flattened (places, games)."""
    return np.tile(np.arange(0, games * features, features), places)


class ObservationWriter:
    """Writes the observations of many games into an array of zeros, a field at a time.

    Values have games on their last axis, unless they are piles.
    """

    def __init__(self, out: Bytes, fields: Fields) -> None:
        """`out` is (games, features), with at least one game."""
        self._out, self._flat, self._fields = out, out.ravel(), fields
        self._row_starts = _row_starts(*out.shape, 1)

    def whole(self, row: int, observation: list[int]) -> None:
        """All fields of one game."""
        self._out[row] = observation

    def start(self, name: str) -> int:
        return self._fields[name].slice.start

    def entries(self, name: str, values: NDArray[Any]) -> None:
        """A row of values for each entry, from this field on."""
        for column, row in enumerate((values,) if values.ndim == 1 else values, self.start(name)):
            self._out[:, column] = row

    def placed(self, name: str, places: Bytes, values: NDArray[Any]) -> None:
        """Each value goes to its place in the field."""
        self._flat[self.start(name) :][self._row_starts + places] = values

    def one_hot(self, name: str, numbers: Bytes) -> None:
        """For each game, a 1 at its number, counting from 1; 0 is none."""
        some = (numbers > ZERO).view(np.uint8)
        self.placed(name, numbers - some, some)

    def one_hots(self, name: str, places: Bytes, numbers: Bytes, *, most_set: bool = False) -> None:
        """A `one_hot` for each of several places in a field of (places, numbers).

        `most_set` is faster where few numbers are 0. Their places must then lie in the field too.
        """
        count, size = self._fields[name].shape
        assert count * size <= 256  # an entry's place is worked out in a byte
        some = numbers > ZERO
        entries = places * BYTE[size] + numbers - some.view(np.uint8)
        if most_set:
            self.placed(name, entries, some.view(np.uint8))
        else:
            self.marked(name, entries, some)

    def marked(self, name: str, places: Bytes, where: Flags) -> None:
        """`placed` with ones, for when few are set."""
        found = where.ravel().nonzero()[0]
        starts = _row_starts(*self._out.shape, len(where)).take(found)
        self._flat[self.start(name) :][starts + places.take(found)] = ONE

    def added(self, name: str, rows: NDArray[Any], places: Bytes) -> None:
        """Count a card at each place, in those rows. They may repeat."""
        np.add.at(self._flat[self.start(name) :], (self._row_starts[rows] + places).ravel(), ONE)

    def counts(self, name: str, numbers: Bytes) -> None:
        """How often each number from 1 is in each game's column, for when few are not 0."""
        found = (numbers > ZERO).ravel().nonzero()[0]
        slots = _row_starts(*self._out.shape, len(numbers)).take(found) + (
            numbers.take(found) - ONE
        )
        np.add.at(self._flat[self.start(name) :], slots, ONE)

    def pile(self, name: str, piles: Bytes, first: int = 0, offset: int = 0) -> None:
        """The counts from kind `first` on, at `offset` in the field. Earlier kinds must be 0.

        NumPy moves 8 or 16 bytes of each game three times as fast as another number. So the
        pile's padding runs over into what follows, which must be written later.
        """
        out, at = self._out, self.start(name) + offset
        if first:
            shifted = np.empty_like(piles)
            shifted.ravel()[:-first], shifted.ravel()[-first:] = piles.ravel()[first:], 0
            piles = shifted
        item = item_of(min(piles.shape[1], out.shape[1] - at))
        source = np.ndarray(len(out), item, piles, 0, piles.strides[:1])
        np.ndarray(len(out), item, out, at, out.strides[:1])[:] = source
