"""An arena's row for each game: in memory, and in a CSV file."""

import csv
import re
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from dinocards._util.files import FilePath, replacing
from dinocards.agents._arena.schedule import Match, Outcomes, Split

Columns = dict[str, NDArray[Any]]

# What a spreadsheet would run as a formula, or turn into a number, a date or a truth value.
_NOT_TEXT = re.compile(
    r"\s*([-=+@#'\uff1d\uff0b\uff0d\uff20]|[$(.,]?\d|(true|false)\s*$"
    r"|(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*[-/ .]*\d)",
    re.IGNORECASE,
)


def as_text(name: str) -> str:
    """The name, behind an apostrophe if a spreadsheet would take it for anything but text."""
    return f"'{name}" if _NOT_TEXT.match(name) else name


class RowWriter:
    """The CSV file appears when the arena is over."""

    def __init__(
        self,
        split: Split,
        names: Sequence[str],
        keep_rows: bool,
        csv_path: FilePath | None,
        overwrite: bool,
    ) -> None:
        self._split = split
        self._kept: list[Columns] | None = [] if keep_rows else None
        self._writer = None
        self._has_header = False
        # Excel takes a file without a byte order mark for the system's own encoding.
        encoding = "ascii" if "".join([*names, *split.labels]).isascii() else "utf-8-sig"
        with ExitStack() as files:
            if csv_path is not None:
                scratch = files.enter_context(replacing(csv_path, overwrite=overwrite))
                file = files.enter_context(scratch.open("a", encoding=encoding, newline=""))
                self._writer = csv.writer(file, quoting=csv.QUOTE_NONNUMERIC)
            self._files = files.pop_all()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: Any) -> None:
        self._files.__exit__(*error)

    def add(self, match: Match, outcomes: Outcomes) -> None:
        if self._kept is not None:
            self._kept.append(self._columns(match, outcomes, str))
        if self._writer is not None:
            columns = self._columns(match, outcomes, as_text)
            # A spreadsheet keeps 15 digits of a number, and a seed has 16.
            columns["seed"] = np.char.add("'", columns["seed"].astype(str))
            if not self._has_header:
                self._writer.writerow(columns)
                self._has_header = True
            self._writer.writerows(zip(*(each.tolist() for each in columns.values()), strict=True))

    def rows(self) -> Columns | None:
        if self._kept is None:
            return None
        return {key: np.concatenate([each[key] for each in self._kept]) for key in self._kept[0]}

    def _columns(self, match: Match, outcomes: Outcomes, written: Callable[[str], str]) -> Columns:
        split, size = self._split, len(match.seat)
        own, (alone, opponent) = (np.arange(size), match.seat), map(written, match.pair)
        columns = {
            "deal": match.deal,
            "seed": outcomes.seed,
            "agent": np.array([alone], object).repeat(size),
            "against": np.array([opponent], object).repeat(size),
            "seat": match.seat,
            "won": outcomes.winners[own].astype(np.int64),
            "winners": outcomes.winners.sum(axis=1),
            "truncated": outcomes.truncated.astype(np.int64),
            "score": outcomes.scores[own].astype(np.int64),
            "decisions": outcomes.decisions,
        }
        if split.is_grouping:
            labels = np.array([*map(written, split.labels)], object)
            columns[str(split.by)] = labels[outcomes.groups[own]]
        return columns
