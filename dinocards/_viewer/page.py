"""A replay as one web page that needs nothing else. The page only shows what is drawn here."""

import base64
import hashlib
import json
from collections.abc import Hashable, Iterable, Sequence
from html import escape
from importlib import resources
from string import Template
from typing import Any, Generic, TypeVar

from dinocards._core.agent import AgentLike, name_of
from dinocards._core.batch import Replay, rulebook_of
from dinocards._drawing import lettering, scene, svg
from dinocards._kit.rulebook import SPECTATOR, Observer
from dinocards._util import checks
from dinocards._viewer.decisions import Judged, decisions
from dinocards._viewer.story import Frame, Story, check_steps
from dinocards.agents._loading import load

MAX_STEPS = 5000
NOTEBOOK_HEIGHT = 760
_SCRIPTS = ("frames", "board", "decision", "log", "timeline", "address", "page")
_LANE_NAME = 13, 130  # the size of a name in the timeline, and its room

Item = TypeVar("Item", bound=Hashable)


class _Pool(Generic[Item]):
    """Numbers each distinct item, as most of a frame is the same as in others."""

    def __init__(self) -> None:
        self.items: dict[Item, int] = {}

    def numbers(self, items: Iterable[Item]) -> list[int]:
        return [self.items.setdefault(item, len(self.items)) for item in items]


def check_length(replay: Replay) -> None:
    check_steps(replay, MAX_STEPS, "a page")


def page(
    replay: Replay,
    *,
    seat: int | None = None,
    agent: AgentLike | None = None,
    agent_name: str = "",
    review: Sequence[Judged] = (),
) -> str:
    """The viewer. With `seat`, it holds only what that seat saw: no other eyes, and no seed."""
    check_length(replay)
    story = Story(replay)
    book, players = rulebook_of(story.game), story.game.num_players
    labels: dict[Observer, str] = {None: "All cards", SPECTATOR: "Spectator"}
    labels |= {number: f"Seat {number}: {name}" for number, name in enumerate(story.full_names)}
    if seat is not None:
        seat = checks.integer(seat, 0, players - 1, "seat")
        labels = {seat: labels[seat]}
    if agent is not None:
        agent_name = checks.printable(agent_name) or name_of(agent)
        agent = load(agent, story.game)

    panels, shapes, words = _Pool[scene.Panel](), _Pool[scene.Shape](), _Pool[str]()
    observers = []
    for (observer, label), frames_told in zip(labels.items(), story.frames([*labels]), strict=True):
        told = list(frames_told)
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
        "panels": [
            [width, height, shapes.numbers(own), owner, aside]
            for width, height, own, owner, aside in panels.items
        ],
        "shapes": [svg.element(shape) for shape in shapes.items],
        "words": list(words.items),
        "rowWidth": scene.WIDTH,
        "names": story.names,
        "decisions": decisions(story, seat, agent, agent_name, review),
        "timeline": _timeline(story, told),
        "agent": None if agent is None else agent_name,
        "cards": list(book.card_texts().items()),
    }
    facts = [story.game.id, f"{players} players", f"{len(story.actions)} decisions"]
    facts.append(f"seed {replay.seed}" if seat is None else f"only what seat {seat} saw")
    script = "\n".join(_asset(f"{name}.js") for name in _SCRIPTS)
    return Template(_asset("page.html")).substitute(
        title=escape(book.title),
        facts=escape(", ".join(facts)),
        fonts=svg.FONTS,
        glyphs=svg.definitions(shapes.items),
        # With no "<" in it, nothing in the data can end its element.
        data=json.dumps(data, separators=(",", ":")).replace("<", "\\u003c"),
        style=_asset("page.css"),
        dark_style=svg.dark_style(shapes.items),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )


def _timeline(story: Story, frames: Sequence[Frame]) -> dict[str, Any]:
    """All of it is public, so any observer's frames will do."""
    book = rulebook_of(story.game)
    scores = [batch.scores[0].tolist() for batch in story.positions()]
    return {
        "title": book.score_field.capitalize(),
        "names": lettering.told_apart(tuple(story.names), *_LANE_NAME),
        "scores": [scores[frame.step] for frame in frames],
        "marks": [
            {
                "position": position,
                "label": book.landmarks[event["kind"]],
                "seat": event.get("seat"),
            }
            for position, frame in enumerate(frames)
            for event in frame.events
            if event["kind"] in book.landmarks
        ],
    }


def embedded(replay: Replay) -> str:
    """The viewer in a frame of its own, so that it and a notebook cannot affect each other."""
    return (
        f'<iframe title="Replay" sandbox="allow-scripts" width="100%" height="{NOTEBOOK_HEIGHT}" '
        f'style="border:0;border-radius:12px" srcdoc="{escape(page(replay))}"></iframe>'
    )


def _asset(name: str) -> str:
    return (resources.files(__package__) / name).read_text(encoding="utf-8")
