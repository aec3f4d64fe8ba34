"""Flags that several commands share. Those for a game and its agents are in agents/_flags.py."""

import argparse
from typing import Any

from dinocards._core.arguments import MAX_SIZE
from dinocards._engine import BACKENDS
from dinocards._kit.chance import SEED_LIMIT
from dinocards._util.commands import whole_number
from dinocards._util.cores import MAX_THREADS

DEFAULT_BATCH = 4096


def add_seed(parser: Any, default: int | None = 0) -> None:
    shown = "random" if default is None else default
    parser.add_argument(
        "--seed", type=whole_number(0, SEED_LIMIT - 1), default=default, help=f"default: {shown}"
    )


def add_threads(parser: Any, default: str = "all cores") -> None:
    """The flag is None if it is left out."""
    parser.add_argument(
        "--threads", type=whole_number(1, MAX_THREADS), metavar="N", help=f"default: {default}"
    )


def add_torch(parser: Any) -> None:
    parser.add_argument("--device", default="cpu", help="cpu, cuda or cuda:N (default: cpu)")
    add_threads(parser, "all cores, but 1 for torch")


def add_batch(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--batch",
        type=whole_number(1, MAX_SIZE),
        default=DEFAULT_BATCH,
        metavar="N",
        help=f"games played at once (default: {DEFAULT_BATCH:,})",
    )


def add_backend(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--backend", default="auto", help=f"{', '.join(BACKENDS)} (default: auto)")


def add_record(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--record", metavar="FILE", help="keep the games (.jsonl or .jsonl.gz)")
    parser.add_argument("--force", action="store_true", help="replace output files that exist")
