"""A replay as one web page that needs nothing else. The page only shows what is drawn here."""

import base64
import hashlib
import json
from collections.abc import Hashable, Iterable, Mapping, Sequence
from html import escape
from importlib import resources
from string import Template
from typing import Any, Generic, Protocol, TypeVar

import numpy as np
from numpy.typing import NDArray

from dinocards._core.agent import (
    Agent,
    AgentLike,
    ask,
    ask_probabilities,
    history_for,
    load,
    name_of,
)
from dinocards._core.batch import Replay, View, rulebook_of
from dinocards._drawing import lettering, scene, svg
from dinocards._kit.rulebook import SPECTATOR, Observer
from dinocards._util import checks
from dinocards._viewer.frames import CheckedReplay, Frame, check_steps

MAX_STEPS = 5000
NOTEBOOK_HEIGHT = 760
_SCRIPTS = ("frames", "board", "decision", "log", "timeline", "address", "page")
_LANE_NAME = 13, 130  # the size of a name in the timeline, and its room

Item = TypeVar("Item", bound=Hashable)
LEAST_MISTAKE = 0.02  # of reward, which is a point of the chance to win


class _Verdict(Protocol):
    """A record of `agents.review`."""

    @property
    def step(self) -> int: ...
    @property
    def best(self) -> str: ...
    @property
    def loss(self) -> float: ...
    @property
    def error(self) -> float: ...
    @property
    def clear(self) -> bool: ...
    @property
    def values(self) -> Mapping[str, float]: ...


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
    review: Sequence[_Verdict] = (),
) -> str:
    """The viewer. With `seat`, it holds only what that seat saw: no other eyes, and no seed."""
    check_length(replay)
    checked = CheckedReplay(replay)
    book, players = rulebook_of(checked.game), checked.game.num_players
    labels: dict[Observer, str] = {None: "All cards", SPECTATOR: "Spectator"}
    labels |= {number: f"Seat {number}: {name}" for number, name in enumerate(checked.full_names)}
    if seat is not None:
        seat = checks.integer(seat, 0, players - 1, "seat")
        labels = {seat: labels[seat]}
    if agent is not None:
        agent_name = checks.printable(agent_name) or name_of(agent)
        agent = load(agent, checked.game, 0)

    panels, shapes, words = _Pool[scene.Panel](), _Pool[scene.Shape](), _Pool[str]()
    observers = []
    for (observer, label), own_frames in zip(
        labels.items(), checked.frames([*labels]), strict=True
    ):
        shown = list(own_frames)
        frames = [
            [
                frame.step,
                int(frame.interlude),
                words.numbers((frame.picture.title, frame.picture.status)),
                [panels.numbers(row) for row in frame.picture.rows],
                [words.numbers((event["kind"], event["text"])) for event in frame.events],
            ]
            for frame in shown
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
        "names": checked.names,
        "decisions": _decisions(checked, seat, agent, agent_name, review),
        "timeline": _timeline(checked, shown),
        "agent": None if agent is None else agent_name,
        "cards": list(book.card_texts().items()),
    }
    facts = [checked.game.id, f"{players} players", f"{len(checked.actions)} decisions"]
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


def _timeline(checked: CheckedReplay, frames: Sequence[Frame]) -> dict[str, Any]:
    """All of it is public, so any observer's frames will do."""
    book = rulebook_of(checked.game)
    scores = [batch.scores[0].tolist() for batch in checked.positions()]
    return {
        "title": book.score_field.capitalize(),
        "names": lettering.told_apart(tuple(checked.names), *_LANE_NAME),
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


def _decisions(
    checked: CheckedReplay,
    only: int | None,
    agent: Agent | None,
    agent_name: str,
    review: Sequence[_Verdict],
) -> list[dict[str, Any] | None]:
    """An entry for each position, None where nobody is to play.

    With `only`, other seats' entries say just who acts: their choices would show their cards.
    """
    book, judged = rulebook_of(checked.game), {each.step: each for each in review}
    entries: list[dict[str, Any] | None] = []
    positions = checked.positions("numpy" if agent is None else "auto", history_for([agent]))
    for step, batch in enumerate(positions):
        made = checked.actions[step] if step < len(checked.actions) else None
        if made is None and checked.replay.end != "open":
            entries.append(None)
            continue
        view = batch.view()
        entry: dict[str, Any] = {"seat": int(view.seat[0])}
        if only in (None, entry["seat"]):
            legal = view.action_mask[0].nonzero()[0].tolist()
            names, table = [book.actions[a] for a in legal], batch.table(0, entry["seat"])
            entry["legal"] = [book.label(name) for name in names]
            entry["meanings"] = [book.explained(name, table, checked.names) for name in names]
            entry["made"] = None if made is None else legal.index(made)
            if agent is not None and hasattr(agent, "probabilities"):
                chances = _probabilities(agent, view, agent_name, step)
                entry["probabilities"] = chances[legal].tolist()
            elif agent is not None:
                entry["choice"] = legal.index(ask(agent, view, agent_name)[0])
            if step in judged:
                entry["review"] = _review_entry(judged[step], names)
        entries.append(entry)
    return entries


def _review_entry(judged: _Verdict, legal: list[str]) -> dict[str, Any]:
    return {
        "values": [round(judged.values[name], 3) for name in legal],
        "best": legal.index(judged.best),
        "loss": round(judged.loss, 3),
        "error": round(judged.error, 3),
        "clear": judged.clear,
        "mistake": judged.clear and judged.loss >= LEAST_MISTAKE,
    }


def _probabilities(agent: Agent, view: View, name: str, step: int) -> NDArray[np.float64]:
    try:
        return ask_probabilities(agent, view, name)[0].round(5)
    except ValueError as error:
        raise ValueError(f"at step {step}, {error}") from error


def embedded(replay: Replay) -> str:
    """The viewer in a frame of its own, so that it and a notebook cannot affect each other."""
    return (
        f'<iframe title="Replay" sandbox="allow-scripts" width="100%" height="{NOTEBOOK_HEIGHT}" '
        f'style="border:0;border-radius:12px" srcdoc="{escape(page(replay))}"></iframe>'
    )


def _asset(name: str) -> str:
    return (resources.files(__package__) / name).read_text(encoding="utf-8")
