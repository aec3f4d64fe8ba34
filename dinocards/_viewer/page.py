"""A replay as one web page that needs nothing else. The page only shows what is drawn here."""

import base64
import hashlib
import json
from collections.abc import Hashable, Iterable
from html import escape
from importlib import resources
from string import Template
from typing import Any, Generic, TypeVar

from dinocards._core.agent import AgentLike, load
from dinocards._core.internals import rulebook_of
from dinocards._core.names import name_of
from dinocards._core.replay import Replay
from dinocards._drawing import scene, svg
from dinocards._drawing.lettering import spoken
from dinocards._kit.rulebook import SPECTATOR, Observer
from dinocards._util import checks
from dinocards._viewer.decisions import decisions
from dinocards._viewer.story import Story

MAX_STEPS = 5000
NOTEBOOK_HEIGHT = 760

Item = TypeVar("Item", bound=Hashable)


class _Pool(Generic[Item]):
    """Numbers each distinct item, as most of a frame is the same as in others."""

    def __init__(self) -> None:
        self.items: dict[Item, int] = {}

    def numbers(self, items: Iterable[Item]) -> list[int]:
        return [self.items.setdefault(item, len(self.items)) for item in items]


def page(
    replay: Replay, *, seat: int | None = None, agent: AgentLike | None = None, agent_name: str = ""
) -> str:
    """The viewer. With `seat`, it holds only what that seat saw: no other eyes, and no seed."""
    story = Story(replay, MAX_STEPS, "a page")
    book, players = rulebook_of(story.game), story.game.num_players
    labels: dict[Observer, str] = {None: "All cards", SPECTATOR: "Spectator"}
    labels |= {number: f"Seat {number}: {name}" for number, name in enumerate(story.names)}
    if seat is not None:
        seat = checks.integer(seat, 0, players - 1, "seat")
        labels = {seat: labels[seat]}
    if agent is not None:
        agent_name = checks.printable(agent_name) or name_of(agent)
        agent = load(agent, story.game)

    panels, shapes, words = _Pool[scene.Panel](), _Pool[scene.Shape](), _Pool[str]()
    observers = []
    for (observer, label), told in zip(labels.items(), story.frames(list(labels)), strict=True):
        frames = [
            [
                frame.step,
                int(frame.interlude),
                words.numbers((frame.picture.title, frame.picture.status)),
                [panels.numbers(row) for row in frame.picture.rows],
                [words.numbers((event["kind"], event["text"])) for event in frame.events],
            ]
            for frame in told
        ]
        key = {None: "all", SPECTATOR: "spectator"}.get(observer, observer)
        observers.append({"key": key, "label": label, "frames": frames})
    data: dict[str, Any] = {
        "observers": observers,
        "panels": [[each.width, each.height, shapes.numbers(each.shapes)] for each in panels.items],
        "shapes": [svg.element(shape) for shape in shapes.items],
        "words": list(words.items),
        "rowWidth": scene.WIDTH,
        "names": story.names,
        "decisions": decisions(story, seat, agent, agent_name),
        "agent": None if agent is None else agent_name,
        "cards": [(spoken(name), text) for name, text in book.card_texts().items()],
    }
    facts = [story.game.id, f"{players} players", f"{len(story.actions)} decisions"]
    facts.append(f"seed {replay.seed}" if seat is None else f"only what seat {seat} saw")
    script = _asset("js")
    return Template(_asset("html")).substitute(
        title=escape(book.title),
        facts=escape(", ".join(facts)),
        fonts=svg.FONTS,
        glyphs=svg.definitions(shapes.items),
        # With no "<" in it, nothing in the data can end its element.
        data=json.dumps(data, separators=(",", ":")).replace("<", "\\u003c"),
        style=_asset("css"),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )


def embedded(replay: Replay) -> str:
    """The viewer in a frame of its own, so that it and a notebook cannot affect each other."""
    return (
        f'<iframe title="Replay" sandbox="allow-scripts" width="100%" height="{NOTEBOOK_HEIGHT}" '
        f'style="border:0;border-radius:12px" srcdoc="{escape(page(replay))}"></iframe>'
    )


def _asset(ending: str) -> str:
    return (resources.files(__package__) / f"page.{ending}").read_text(encoding="utf-8")
