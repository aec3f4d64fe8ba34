"""Comparing agents on the same deals."""

import os
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import permutations

import numpy as np

from dinocards._core import arguments, checks
from dinocards._core.agent import Agent, AgentLike, load, name_of
from dinocards._core.batch import MAX_SIZE
from dinocards._core.chance import AGENT_STREAM, derived_seed
from dinocards._core.files import FilePath
from dinocards._core.game import Game, make
from dinocards._core.progress import progress_bar
from dinocards.agents._arena.outputs import Outputs
from dinocards.agents._arena.play import Split, Tables
from dinocards.agents._arena.result import ArenaResult
from dinocards.agents._arena.tally import Tally
from dinocards.replays._reading import MAX_PLAYER_NAME

__all__ = ["ArenaResult", "arena"]

MAX_AGENTS = 20
MAX_GAMES = 10**12


def arena(
    game: Game | str,
    agents: Sequence[AgentLike] | Mapping[str, AgentLike],
    games: int = 10_000,
    seed: int | None = 0,
    *,
    by: str | None = None,
    one_way: bool = False,
    rows: bool = False,
    csv: FilePath | None = None,
    record: FilePath | None = None,
    overwrite: bool = False,
    progress: bool = True,
    batch_size: int = 4096,
    backend: str = "auto",
) -> ArenaResult:
    """Seat each agent alone at a table of each other one, for `games` games on the same deals.

    `agents` are agents, names or paths, or a mapping from display names to those. Every deal is
    played with the lone agent in each seat, and once by the table alone, which gives par.
    `one_way` seats only the first agent alone. `by` is "seat" or, in Very Bad Lands, "dinosaur".
    A row for each game is kept with `rows` and written to `csv`; `record` takes the replays.
    """
    if not isinstance(game, Game):
        game = make(game)
    games = checks.integer(games, 1, MAX_GAMES, "games")
    batch_size = checks.integer(batch_size, 1, MAX_SIZE, "batch_size")
    seed = arguments.seed(seed)
    split = Split(game, by)
    players = _players(agents, split.game, seed)
    names = list(players)
    pairs = list(permutations(names, 2)) or [(names[0], names[0])]
    if checks.boolean(one_way, "one_way"):
        pairs = [pair for pair in pairs if pair[0] == names[0]]
    tables = Tables(split, players, pairs, seed, backend, record is not None)
    deals = -(-games // tables.rotations)
    at_once = max(batch_size // tables.rotations, 1)
    tally = Tally(split, pairs)
    with (
        Outputs(split, names, checks.boolean(rows, "rows"), csv, record, overwrite) as outputs,
        progress_bar(deals * tables.games_per_deal, "games", show=progress) as bar,
    ):
        for first in range(0, deals, at_once):
            for played in tables.play(np.arange(first, min(first + at_once, deals)), bar.update):
                tally.add(played)
                outputs.add(played)
            tally.close_deals()
    return ArenaResult(
        game=split.game,
        agents=tuple(names),
        seed=seed,
        deals=deals,
        by=split.by,
        matchups=tally.matchups(),
        ratings=tally.ratings(names) if len(names) > 2 else {},
        rows=outputs.rows(),
    )


def _players(agents: object, game: Game, seed: int) -> dict[str, Agent]:
    if isinstance(agents, str | os.PathLike):
        raise ValueError(f"agents must be a list or a mapping, as in [{checks.show(agents)}]")
    listed = list(agents.values()) if isinstance(agents, Mapping) else agents
    given = checks.items(listed, "agents", MAX_AGENTS, 1)
    labels = map(str, agents) if isinstance(agents, Mapping) else given
    return {
        name: load(agent, game, derived_seed(seed, AGENT_STREAM, number))
        for number, (name, agent) in enumerate(zip(distinct(list(labels)), given, strict=True))
    }


def distinct(agents: Sequence[AgentLike]) -> list[str]:
    """Printable names that fit in a replay, numbered where they would repeat."""
    names: list[str] = []
    copies: Counter[str] = Counter()
    for agent in agents:
        name = base = name_of(agent)[-(MAX_PLAYER_NAME - len(" (99)")) :]
        while name in names:
            copies[base] += 1
            name = f"{base} ({copies[base] + 1})"
        names.append(name)
    return names
