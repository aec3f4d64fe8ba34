"""Flags that several commands share. Those for a game and its agents are in agents/_flags.py."""

import argparse
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from dinocards._core.arguments import MAX_SIZE
from dinocards._engine import BACKENDS
from dinocards._engine.threads import MAX_THREADS
from dinocards._kit.chance import SEED_LIMIT
from dinocards._util.commands import whole_number
from dinocards.replays._writing import Recorder


def add_seed(parser: Any, default: int | None = 0) -> None:
    shown = "random" if default is None else default
    parser.add_argument(
        "--seed", type=whole_number(0, SEED_LIMIT - 1), default=default, help=f"default: {shown}"
    )


def add_torch(parser: Any) -> None:
    parser.add_argument("--device", default="cpu", help="cpu, cuda or cuda:N (default: cpu)")
    parser.add_argument(
        "--threads", type=whole_number(1, MAX_THREADS), default=1, metavar="N", help="default: 1"
    )


def add_batch(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--batch",
        type=whole_number(1, MAX_SIZE),
        default=4096,
        metavar="N",
        help="games played at once (default: 4,096)",
    )


def add_backend(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--backend", default="auto", help=f"{', '.join(BACKENDS)} (default: auto)")


def add_record(parser: argparse.ArgumentParser) -> None:
    """--record and --force, for `recorder_from`."""
    parser.add_argument("--record", metavar="FILE", help="keep the games (.jsonl or .jsonl.gz)")
    parser.add_argument("--force", action="store_true", help="replace output files that exist")


@contextmanager
def recorder_from(args: argparse.Namespace) -> Iterator[Recorder | None]:
    """Enter this after all other checks, since it creates the file."""
    if args.record is None:
        yield None
    else:
        with Recorder(args.record, overwrite=args.force) as recorder:
            yield recorder
