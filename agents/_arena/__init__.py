"""Comparing agents on the same deals."""

import os
from collections.abc import Mapping, Sequence
from functools import partial
from itertools import permutations
from typing import Any

import numpy as np

from dinocards import Game
from dinocards._util import checks
from dinocards._util.arrays import Indices
from dinocards._util.cores import checked_threads
from dinocards._util.files import FilePath, check_outputs, is_stream
from dinocards._util.progress import ticking_bar
from dinocards.agents._arena.champions import as_recorded
from dinocards.agents._arena.recorder import Recorder, files_beside
from dinocards.agents._arena.reduction import Reducer
from dinocards.agents._arena.result import ArenaResult
from dinocards.agents._arena.rows import RowWriter
from dinocards.agents._arena.schedule import Match, Outcomes, Schedule, Split
from dinocards.agents._arena.tally import Tally
from dinocards.agents._loading import files_of, load
from dinocards.toolkit import (
    AgentLike,
    agent_seed,
    as_game,
    checked_seed,
    distinct_names,
    history_for,
)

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
    reduce_variance: bool = False,
    rows: bool = False,
    csv: FilePath | None = None,
    record: FilePath | None = None,
    resume: bool = False,
    trust_agents: bool = False,
    prompts: bool = False,
    overwrite: bool = False,
    progress: bool = True,
    batch_size: int = 4096,
    backend: str = "auto",
    threads: int | None = 1,
) -> ArenaResult:
    """Compare agents by playing them against each other on the same deals.

    In a matchup, one agent has one seat, and its opponent has all the others. Every deal is played
    with the lone agent in each seat, and once more with the opponent in all seats. The share of
    seats that win in those last games is called par, and the lone agent's win rate less par is its
    edge.

    Args:
        game: A Game, or a game's name.
        agents: A list of agents, names or paths, or a mapping from names to show to those. Each
            ordered pair is a matchup. If there is only one agent, it takes all the seats.
        games: The number of games in each matchup. It is rounded up so that the lone agent has each
            seat equally often.
        seed: The seed of the deals, and of agents that are given by name or path. None takes system
            entropy.
        by: Split the results by "seat" or, in Very Bad Lands, by "dinosaur".
        one_way: Whether to play only the matchups in which the first agent sits alone.
        reduce_variance: Whether to take most of the cards' luck out of each edge, without bias, by
            playing on from each decision of the lone agent. That agent is asked nothing more, but
            the table's agent must be fast. Where it is not, a matchup keeps its plain edge.
        rows: Whether to keep a row of results for each game, as `result.rows`.
        csv: A file to write those rows to.
        record: A replay file to write the games to.
        resume: Whether to go on from the games that a stopped run of this arena left in `record`.
        trust_agents: Whether to resume even if the arena cannot tell that the agents are those of
            the stopped run. An agent that is known to differ is still refused.
        prompts: Whether to keep the prompts and replies of `from_text` agents, in a file beside
            `record`.
        overwrite: Whether to replace those files if they exist. A file that is resumed is kept.
        progress: Whether to show a progress bar, if standard error is a terminal.
        batch_size: The number of games that are played at once.
        backend: "numba", "numpy", or "auto" for Numba where it works.
        threads: The most threads that play, or None for one on each core. The result is the same.
    """
    game = as_game(game)
    games = checks.integer(games, 1, MAX_GAMES, "games")
    try:
        batch_size = len(game.batch(batch_size, backend="numpy"))
    except ValueError as error:
        raise ValueError(f"batch_size: {error}") from None
    resume, overwrite = checks.boolean(resume, "resume"), checks.boolean(overwrite, "overwrite")
    trust_agents, given = checks.boolean(trust_agents, "trust_agents"), _named(agents)
    sources = [file for agent in given.values() for file in files_of(agent)]
    check_outputs(csv, record, *files_beside(record), overwrite=True, sources=sources)
    for option, wanted in ("resume", resume), ("prompts", checks.boolean(prompts, "prompts")):
        if wanted and (record is None or is_stream(record)):
            raise ValueError(f"{option} needs a regular file as record (--record)")
    if resume and seed is None:
        raise ValueError("resume needs the seed of the stopped run, not None")
    seed = checked_seed(seed)
    split = Split(game, by)
    players = {}
    for number, (name, agent) in enumerate(given.items()):
        own_seed = agent_seed(seed, number)
        players[name] = load(agent, split.game, own_seed)
        if resume and record is not None:
            players[name] = as_recorded(record, name, players[name], split.game, own_seed)
    names = list(players)
    pairs = list(permutations(names, 2)) or [(names[0], names[0])]
    if checks.boolean(one_way, "one_way"):
        pairs = [pair for pair in pairs if pair[0] == names[0]]
    reduce_variance = checks.boolean(reduce_variance, "reduce_variance")
    new_batch = partial(split.game.batch, backend=backend, threads=checked_threads(threads))
    schedule = Schedule(
        split, players, pairs, seed, new_batch, record is not None or reduce_variance
    )
    reducer = Reducer(schedule, players, pairs, seed) if reduce_variance else None
    deals = -(-games // schedule.rotations)
    at_once = max(batch_size // schedule.rotations, 1)
    # A batch that would keep too long a history is refused now, before any file is touched.
    largest = min(at_once, deals) * schedule.rotations
    game.batch(largest, backend="numpy", history=history_for(players.values()))
    tally = Tally(split, pairs)
    with (
        RowWriter(split, names, checks.boolean(rows, "rows"), csv, overwrite) as row_writer,
        Recorder(players, prompts) as recorder,
        ticking_bar(deals * schedule.games_per_deal, "games", show=progress) as bar,
    ):
        if record is not None:
            recorder.open(record, overwrite, (schedule, deals) if resume else None, trust_agents)
        if reducer is not None:
            reducer.keep(recorder.earlier_games())
        for first in range(0, deals, at_once):
            for match in schedule.matches(np.arange(first, min(first + at_once, deals))):
                outcomes = _play(match, schedule, recorder, reducer, bar)
                tally.add(match, outcomes)
                row_writer.add(match, outcomes)
            tally.close_deals()
        recorder.finish()
    matchups = tally.matchups()
    return ArenaResult(
        game=split.game,
        agents=tuple(names),
        seed=seed,
        deals=deals,
        by=split.by,
        matchups=matchups if reducer is None else reducer.reduced(matchups, deals, progress),
        ratings=tally.ratings(names) if len(names) > 2 else {},
        rows=row_writer.rows(),
        replies=recorder.reply_log.replies,
    )


def _play(
    match: Match, schedule: Schedule, recorder: Recorder, reducer: Reducer | None, bar: Any
) -> Outcomes:
    """Of all its games, though only those are played that are not in the recording yet."""
    playing, earlier = recorder.catch_up(match)
    bar.update(len(match.batch) - len(playing.batch))

    def after(ended: Indices) -> None:
        if len(ended):
            recorder.games_ended(playing, ended)
        if not bar.disable:
            decisions = playing.batch.steps.sum()
            bar.set_postfix_str(f"{decisions:,} decisions in this batch", refresh=False)
        bar.update(len(ended))

    with recorder.reply_log.listening(playing):
        schedule.play_out(playing, after)
    recorder.match_ended(match, playing)
    if reducer is not None:
        reducer.keep_played(playing)
    outcomes = Outcomes.of(playing.batch, schedule.split)
    if earlier is None:
        return outcomes
    for whole, part in zip(earlier, outcomes, strict=True):
        np.asarray(whole)[recorder.to_play] = part
    return earlier


def _named(agents: object) -> dict[str, AgentLike]:
    if isinstance(agents, str | os.PathLike):
        raise ValueError(f"agents must be a list or a mapping, as in [{checks.show(agents)}]")
    listed = list(agents.values()) if isinstance(agents, Mapping) else agents
    given = checks.items(listed, "agents", MAX_AGENTS, 1)
    labels = map(str, agents) if isinstance(agents, Mapping) else given
    return dict(zip(distinct_names(list(labels)), given, strict=True))
