"""Rewrite each game's picture and the generated parts of its page: `python docs/generate.py`."""

import re
from collections.abc import Iterable, Mapping, Sequence
from itertools import groupby
from pathlib import Path

from PIL import Image

import dinocards
from dinocards import _games, agents
from dinocards._core.batch import rulebook_of
from dinocards.envs import super_tooth_v0, very_bad_lands_v0

FOLDER = Path(__file__).parent
BLOCK = re.compile(r"(<!-- generated: (\w+) -->\n).*?(<!-- end -->)", re.DOTALL)
# The environment, the seed and the number of decisions that lead to each page's picture.
PICTURED = {"very_bad_lands": (very_bad_lands_v0, 0, 11), "super_tooth": (super_tooth_v0, 2, 37)}


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join(f"|{'|'.join(map(str, line))}|" for line in lines)


def span(start: int, stop: int) -> str:
    return str(start) if stop == start + 1 else f"{start}:{stop}"


def braces(words: Sequence[str]) -> str:
    """Alternatives as a shell writes them: {left, deck}, or {1..11} for a run of numbers."""
    if len(words) == 1:
        return words[0]
    numbers = [int(word) for word in words if word.isdigit()]
    if numbers and numbers == list(range(numbers[0], numbers[0] + len(words))):
        return f"{{{words[0]}..{words[-1]}}}"
    return f"{{{', '.join(words)}}}"


def patterns(names: Iterable[str]) -> str:
    """Neighbours that differ only in the last word are merged, then those in the word before."""
    merged = [name.split() for name in names]
    for place in (-1, -2):
        others = [[*words[:place], "", *words[len(words) + place + 1 :]] for words in merged]
        groups = groupby(zip(others, merged, strict=True), lambda pair: pair[0])
        merged = []
        for _, group in groups:
            first, *rest = (words for _, words in group)
            if rest:
                first[place] = braces([words[place] for words in (first, *rest)])
            merged.append(first)
    return ", ".join(f"`{' '.join(words)}`" for words in merged)


def actions(game: dinocards.Game) -> str:
    rows, start = [], 0
    for _, group in groupby(game.actions, lambda action: action.split()[0]):
        names = list(group)
        rows.append((span(start, start + len(names)), patterns(names)))
        start += len(names)
    return table(("Index", "Actions"), rows)


def fields(parts: Mapping[str, dinocards.Field]) -> str:
    rows = [
        (
            f"`{name}`",
            span(field.slice.start, field.slice.stop),
            "x".join(map(str, field.shape)) or 1,
            field.bound,
            "*Remembered.* " * field.remembered + field.meaning,
        )
        for name, field in parts.items()
    ]
    return table(("Field", "Index", "Shape", "Bound", "Meaning"), rows)


def state(game: dinocards.Game) -> str:
    """A field that the observation describes already is given only its position."""
    observed = {name: (each.shape, each.bound, each.meaning) for name, each in game.fields.items()}
    shared, own = [], {}
    for name, field in game.state_fields.items():
        if observed.get(name) == (field.shape, field.bound, field.meaning):
            shared.append(f"`{name}[{span(field.slice.start, field.slice.stop)}]`")
        else:
            own[name] = field
    others = "The other fields mean the same as in the observation, and lie at these indices"
    return f"{fields(own)}\n\n{others}: {', '.join(shared)}."


def history(game: dinocards.Game) -> str:
    meanings = rulebook_of(game).log.KINDS
    kinds = [(f"`{kind}`", index, meanings[kind]) for index, kind in enumerate(game.event_kinds)]
    columns = [
        (f"`{name}`", field.slice.start, field.bound, field.meaning)
        for name, field in game.event_fields.items()
    ]
    return "\n\n".join(
        [
            table(("Column", "Index", "Bound", "Meaning"), columns),
            table(("Kind", "Number", "Meaning"), kinds),
        ]
    )


def sizes(name: str) -> str:
    columns = [("Players", "Actions", "Observation", "State")]
    for players in _games.find(name).player_counts:
        game = dinocards.make(name, players)
        state_size = max(field.slice.stop for field in game.state_fields.values())
        columns.append((players, len(game.actions), game.observation_size, state_size))
    header, *rows = zip(*columns, strict=True)
    return table(header, rows)


def picture(name: str) -> Image.Image:
    """A game between `heuristic` players, as seat 0 sees it."""
    module, seed, decisions = PICTURED[name]
    env = module.env(render_mode="rgb_array", render_seat=0)
    env.reset(seed=seed)
    agent = agents.load("heuristic", env.game)
    for _ in range(decisions):
        env.step(agents.ask(agent, env.view())[0])
    return Image.fromarray(env.render())


def current(name: str) -> str:
    """The game's page as it should be."""
    game = dinocards.make(name)
    blocks = {
        "sizes": sizes(name),
        "actions": actions(game),
        "observation": fields(game.fields),
        "state": state(game),
        "history": history(game),
        "ruleset": f"```toml\n{rulebook_of(game).ruleset_toml()}```",
    }
    page = (FOLDER / f"{name}.md").read_text(encoding="utf-8")
    page = BLOCK.sub(lambda found: f"{found[1]}\n{blocks.pop(found[2])}\n\n{found[3]}", page)
    if blocks:
        raise ValueError(f"{name}.md lacks a generated block for: {', '.join(blocks)}")
    return page


if __name__ == "__main__":
    for each in _games.NAMES:
        (FOLDER / f"{each}.md").write_text(current(each), encoding="utf-8")
        if each in PICTURED:
            picture(each).save(FOLDER / "images" / f"{each}.png", optimize=True)
