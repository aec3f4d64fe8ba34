"""Many games as an array for each field of their state: the form that the NumPy rules use."""

import math
from collections.abc import Collection, Mapping
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from dinocards._kit.arrays import Bytes, Indices, Words
from dinocards._kit.helpers_numpy import every_place
from dinocards._kit.piles import width_for
from dinocards._kit.states import States, widened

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
        self.listener: Any = None  # a `Scribe`, while games that keep a log are being played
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
        for name in arrangement.places:
            column = games.column(name)
            column[:] = states.games[name][tuple(map(slice, column.shape))]
        return games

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
