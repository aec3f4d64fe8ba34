"""How often the built-in agents win, and agents that `dinocards train` makes from nothing.

    python -m benchmarks.strength agents
    python -m benchmarks.strength players
    python -m benchmarks.strength champions
    python -m benchmarks.strength training

Budgets are counts of games and decisions, so a slower machine only takes longer.
"""

import argparse
import math
import statistics
from collections.abc import Iterator, Sequence
from operator import truediv
from typing import Any

import dinocards
from benchmarks.tables import GAMES, percent, print_table, short
from dinocards import agents
from dinocards._cli import paths
from dinocards._cli.bench import by_round
from dinocards._games import find
from dinocards.agents._shipped import weights_file

ARENA_SEED = 5_000_000  # no shipped agent was trained or chosen on these deals
GAMES_PLAYED, CHAMPION_GAMES = 50_000, 200_000
# An agent, and the opponent in all other seats.
MATCHUPS = (
    *((agent, "random") for agent in ("heuristic", "pretrained", "champion")),
    *((agent, "heuristic") for agent in ("search", "pretrained", "champion")),
    ("champion", "pretrained"),
    ("expert", "champion"),
)
# A search takes thousands of times as long over a decision, so it plays fewer games.
SEARCH_GAMES = {"very_bad_lands": 4000, "super_tooth": 1000}
# A matchup, and the game's options.
BY_PLAYERS = {
    "`pretrained` against `heuristic`": ("pretrained", "heuristic", {}),
    "`champion` against `pretrained`": ("champion", "pretrained", {}),
    "`champion` against `heuristic`": ("champion", "heuristic", {}),
    'The same, with `dinosaurs="deal"`': ("champion", "heuristic", {"dinosaurs": "deal"}),
    'The same, with `dinosaurs="none"`': ("champion", "heuristic", {"dinosaurs": "none"}),
}
# Decisions and a seed for each run of the trainer, and the opponents that test it.
TRAINING_RUNS = ((10_000_000, 0), (10_000_000, 1), (10_000_000, 2))
OPPONENTS = ("random", "heuristic")


def matchup(game: dinocards.Game, agent: Any, opponent: str, games: float) -> Any:
    pair, games = [agent, opponent], math.ceil(games)
    return agents.arena(game, pair, games, ARENA_SEED, one_way=True, progress=False).matchups[0]


def four_players(name: str, scale: float) -> Iterator[list[str]]:
    for agent, opponent in MATCHUPS:
        games = SEARCH_GAMES[name] if agent in ("search", "expert") else GAMES_PLAYED
        found = matchup(dinocards.make(name), agent, opponent, games * scale)
        par = f"{100 * found.par_win_rate.value:.1f}"
        figures = f"{found.games:,}", percent(found.win_rate), par, percent(found.edge)
        yield [f"`{agent}`", f"`{opponent}`", *figures]


def edge(name: str, players: int, column: str, games: float) -> tuple[float, ...]:
    """Empty where the game lacks the option, or no `pretrained` network is shipped."""
    agent, opponent, options = BY_PLAYERS[column]
    game = dinocards.make(name, players)
    unshipped = "pretrained" in (agent, opponent) and not weights_file("pretrained", game).is_file()
    if unshipped or not options.keys() <= game.options.keys():
        return ()
    return tuple(matchup(dinocards.make(name, players, **options), agent, opponent, games).edge)


def by_players(scale: float) -> Iterator[list[object]]:
    for name, title in GAMES.items():
        for players in find(name).player_counts:
            edges = [edge(name, players, column, GAMES_PLAYED * scale) for column in BY_PLAYERS]
            reach = max((high - low) / 2 for _, low, high in filter(None, edges))
            cells = (f"{100 * each[0]:.1f}" if each else "" for each in edges)
            yield [title, players, *cells, f"±{100 * reach:.1f}"]


def champions(scale: float) -> Iterator[list[object]]:
    pair = "champion-v2", "champion-v1"
    for players in find("very_bad_lands").player_counts:
        game = dinocards.make("very_bad_lands", players)
        if weights_file(pair[0], game) != weights_file(pair[1], game):
            found = (matchup(game, *each, CHAMPION_GAMES * scale) for each in (pair, pair[::-1]))
            bursts = {name: paths.batch(paths.Setting(game), 4096, name) for name in pair}
            ratios = map(truediv, *by_round(bursts, scale, 20).values())
            edges = (percent(each.edge) for each in found)
            yield [players, *edges, f"{statistics.median(ratios):.2f}"]


def training(scale: float) -> Iterator[list[object]]:
    from dinocards.agents.selfplay import Settings, train

    for name, title in GAMES.items():
        game = dinocards.make(name)
        for budget, seed in TRAINING_RUNS:
            steps = math.ceil(budget * scale)
            agent = train(game, steps=steps, seed=seed, settings=Settings(arena_games=0)).agent
            found = (matchup(game, agent, each, GAMES_PLAYED * scale) for each in OPPONENTS)
            yield [title, short(steps), seed, *(percent(each.win_rate) for each in found)]


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("table", choices=("agents", "players", "champions", "training"))
    parser.add_argument("--scale", type=float, default=1, help="multiplies every budget")
    args = parser.parse_args(argv)
    if args.table == "agents":
        for name, title in GAMES.items():
            head = [f"Agent in {title}", "Opponents", "Games", "Won", "Par", "Edge"]
            print_table(head, four_players(name, args.scale), labels=2)
    elif args.table == "players":
        print_table(["Game", "Players", *BY_PLAYERS, "Widest interval"], by_players(args.scale))
    elif args.table == "champions":
        head = ["Players", "Edge of v2 at a table of v1", "Edge of v1 at a table of v2"]
        print_table([*head, "Speed of v2 over v1's"], champions(args.scale))
    else:
        won = [f"Won against `{each}`" for each in OPPONENTS]
        print_table(["Game", "Decisions", "Seed", *won], training(args.scale))


if __name__ == "__main__":
    main()
