"""Lanes mean the same compiled as in plain Python, whatever the processor."""

import os
import subprocess
import sys
from pathlib import Path

import numba
import numpy as np
import pytest

import dinocards
from dinocards._core.batch import rulebook_of
from dinocards._engine.numba.llvm import lanes  # noqa: F401 (it teaches Numba the type)
from dinocards._engine.numba.llvm.intrinsics import OPTIONS
from dinocards._kit import lanes as L
from dinocards._kit.states import plain

RECORD = np.dtype(
    [
        ("short", "u1", (10,)),
        ("signed", "i1", (10,)),
        ("cards", "u2", (10,)),
        ("long", "u1", (32,)),
        ("order", "u1", (32,)),
        ("rows", "u1", (3, 16)),
        ("number", "u1"),
        ("out", "u1", (704,)),
    ]
)


def every_operation(game):
    short, signed, long = L.lanes(game.short), L.lanes(game.signed), L.lanes(game.long)
    number, out = game.number, game.out
    few, many = short < number, long >= number
    L.write(out, 0, L.where(few, short + number, 40 - short) * (signed > 0))
    L.write(out, 16, (short | 16) ^ (short & 5) << 1 >> 1)
    L.write(out, 32, ~few & (signed <= -3) | (short == number) & (number != 2))
    L.write(out, 48, L.pick(short, L.numbered(game.short) ^ number) + L.rest(short))
    L.write(out, 64, L.pick(long, L.lanes(game.order)) + L.pick(short, L.window(game.long, 0)))
    L.write(out, 96, L.running_total(long))
    L.write(out, 128, L.running_total(L.lanes_in(game.rows, number % 3)))
    L.write(out, 144, L.unsigned(L.lanes(game.cards) >> 3))
    L.write_one_hots(out, 160, 12, short, number)
    L.write_one_hots(out, 160 + 12 * number, 3, short, 10)
    L.write_one_hots(out, 190 + 12 * number, number + 14, short + number, 10)
    L.write(out, 330 + 22 * number, 0 * long)
    L.write(
        out, 640, L.each_pair_of(game.rows, short & 1, short, number) + L.each_of(game.long, short)
    )
    L.write(out, 656, L.onward_from(game.order, number))
    L.put(game.cards, L.lanes(game.cards) | 1 << L.widened(L.numbered(game.cards)))
    L.put(game.signed, L.signed(short - 4))
    L.add(game.long, number + 20, 3)
    L.add(game.short, number - 1, -game.short[number - 1])
    lowest = L.least(signed), L.least(long + 1)
    return (
        L.bits(few),
        L.bits(many),
        L.total(many),
        L.total(long),
        L.size_of(game.long),
        lowest,
    )


@pytest.mark.slow
def test_every_operation_is_the_same_compiled():
    one = numba.njit(**OPTIONS)(every_operation)
    rng = np.random.default_rng(0)
    for _ in range(200):
        records = np.zeros(1, RECORD)
        for field, low, high in (
            *(("short", 0, 13), ("signed", -128, 128), ("cards", 0, 2**16), ("long", 0, 8)),
            *(("order", 0, 32), ("rows", 0, 16), ("number", 1, 11)),
        ):
            records[field] = rng.integers(low, high, records[field].shape)
        (game,) = plain(records)
        assert one(records[0]) == every_operation(game)
        assert plain(records) == [game]


def test_lanes_read_nothing_beyond_a_record(name):
    """Compiled code loads a whole register, and then clears what lies after the row."""
    book = rulebook_of(dinocards.make(name))
    for struct in (book.state_dtype, book.rules.dtype):
        ends = list(ends_of_loads(struct))
        assert len(ends) > 5 or struct is book.rules.dtype
        assert max(ends, default=0) <= struct.itemsize


def ends_of_loads(struct, offset=0):
    for field, start in struct.fields.values():
        if field.names:
            yield from ends_of_loads(field, offset + start)
        elif field.ndim and 2 < field.shape[-1] <= L.WIDE:  # a pair is read entry by entry
            last_row = offset + start + field.itemsize - field.shape[-1] * field.base.itemsize
            count = L.NARROW if field.shape[-1] <= L.NARROW else L.WIDE
            yield last_row + count * field.base.itemsize


@pytest.mark.slow
@pytest.mark.skipif(
    "+avx2" not in numba.core.codegen.get_host_cpu_features(),
    reason="all other tests run that code",
)
def test_backends_agree_without_the_instructions_of_recent_x86(tmp_path):
    variables = os.environ | {"NUMBA_CPU_NAME": "generic", "NUMBA_CACHE_DIR": str(tmp_path)}
    command = [
        sys.executable,
        "-m",
        "benchmarks.agreement",
        "--decisions",
        "60000",
        "--batch",
        "64",
    ]
    root = Path(__file__).parents[2]
    result = subprocess.run(command, cwd=root, env=variables, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
    assert "compiling" in result.stderr
