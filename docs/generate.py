"""Rewrite the generated parts of each game's page from the code: `python docs/generate.py`."""

import re
from collections.abc import Iterable, Mapping, Sequence
from itertools import groupby
from pathlib import Path

import dinocards
from dinocards import _games

FOLDER = Path(__file__).parent
BLOCK = re.compile(r"(<!-- generated: (\w+) -->\n).*?(<!-- end -->)", re.DOTALL)


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join(f"| {' | '.join(map(str, line))} |" for line in lines)


def span(start: int, stop: int) -> str:
    return str(start) if stop == start + 1 else f"{start} to {stop - 1}"


def actions(game: dinocards.Game) -> str:
    rows, start = [], 0
    for _, group in groupby(game.actions, lambda action: action.split()[0]):
        names = [f"`{name}`" for name in group]
        rows.append((span(start, start + len(names)), ", ".join(names)))
        start += len(names)
    return table(("Index", "Actions, in order"), rows)


def fields(parts: Mapping[str, dinocards.Field]) -> str:
    rows = [
        (
            f"`{name}`",
            span(field.slice.start, field.slice.stop),
            " x ".join(map(str, field.shape)) or 1,
            field.bound,
            "*Remembered.* " * field.remembered + field.meaning,
        )
        for name, field in parts.items()
    ]
    return table(("Field", "Index", "Shape", "Bound", "Meaning"), rows)


def sizes(name: str) -> str:
    rows = []
    for players in _games.find(name).player_counts:
        game = dinocards.make(name, players)
        state = max(field.slice.stop for field in game.state_fields.values())
        rows.append((players, len(game.actions), game.observation_size, state))
    return table(("Players", "Actions", "Observation", "State"), rows)


def current(name: str) -> str:
    """The game's page as it should be."""
    game = dinocards.make(name)
    blocks = {
        "sizes": sizes(name),
        "actions": actions(game),
        "observation": fields(game.fields),
        "state": fields(game.state_fields),
        "ruleset": f"```toml\n{game._book.ruleset_toml()}```",
    }
    page = (FOLDER / f"{name}.md").read_text(encoding="utf-8")
    page = BLOCK.sub(lambda found: f"{found[1]}\n{blocks.pop(found[2])}\n\n{found[3]}", page)
    if blocks:
        raise ValueError(f"{name}.md lacks a generated block for: {', '.join(blocks)}")
    return page


if __name__ == "__main__":
    for each in _games.NAMES:
        (FOLDER / f"{each}.md").write_text(current(each), encoding="utf-8")
