"""What a page's script is given of a game: all drawn and worded here, and only shown there."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from itertools import islice
from typing import Any, Generic, Protocol, TypeVar

import numpy as np
from numpy.typing import NDArray

from dinocards._core.agent import (
    AgentLike,
    ask,
    ask_probabilities,
    history_for,
    load,
    name_of,
    seat_names,
)
from dinocards._core.batch import Replay, View, rulebook_of
from dinocards._drawing import lettering, scene, svg
from dinocards._kit.rulebook import SPECTATOR, Observer
from dinocards._util import checks
from dinocards._util.words import sentence_a_line
from dinocards._viewer.frames import Frame, Playback

LEAST_MISTAKE = 0.02  # of reward, which is a point of the chance to win
_LANE_NAME = 13, 130  # the size of a name in the timeline, and its room

Item = TypeVar("Item", bound=Hashable)


class Verdict(Protocol):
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


class PageData:
    """Follows one game. With `seat`, it holds only what that seat saw: no other eyes, no seed."""

    def __init__(
        self,
        replay: Replay,
        *,
        seat: int | None = None,
        agent: AgentLike | None = None,
        agent_name: str = "",
        review: Sequence[Verdict] | None = None,
        judge_name: str = "",
    ) -> None:
        game = replay.make()
        self._book = book = rulebook_of(game)
        labels: dict[Observer, str] = {None: "All cards", SPECTATOR: "Spectator"}
        labels |= {n: f"Seat {n}: {name}" for n, name in enumerate(seat_names(replay.players))}
        if seat is not None:
            seat = checks.integer(seat, 0, game.num_players - 1, "seat")
            labels = {seat: labels[seat]}
        self._seat, self._verdicts = seat, {each.step: each for each in review or ()}
        self._agent = None if agent is None else load(agent, game, 0)
        self._agent_name = None if agent is None else checks.printable(agent_name) or name_of(agent)
        backend = "numpy" if agent is None else "auto"
        self._playback = Playback(replay, [*labels], backend, history_for([self._agent]))
        self.names = names = self._playback.names

        self._panels, self._shapes = _Pool[scene.Panel](), _Pool[scene.Shape]()
        self._texts = _Pool[str]()
        self._words: list[str] = []  # those texts, as they are shown
        self._listed_panels: list[list[Any]] = []
        keys: dict[Observer, str] = {None: "all", SPECTATOR: "spectator"}
        self._observers: list[dict[str, Any]] = [
            {"key": keys.get(observer, observer), "label": label, "frames": []}
            for observer, label in labels.items()
        ]
        self._decisions: list[dict[str, Any] | None] = []  # by step; None where nobody is to play
        self._legal: list[str] = []  # at the last of those, if they may be shown
        self._timeline: dict[str, Any] = {
            "title": book.score_field.capitalize(),
            "names": lettering.told_apart(tuple(names), *_LANE_NAME),
            "scores": [],  # by step
            "marks": [],
        }
        judging = {"judge": checks.printable(judge_name), "leastMistake": LEAST_MISTAKE}
        self._constants = {
            "rowWidth": scene.WIDTH,
            "names": names,
            "agent": self._agent_name,
            "review": None if review is None else judging,
            "cards": list(book.card_guide().items()),
            "goal": book.goal(),
            "rules": game.rules_text(),
        }

    def up_to(self, replay: Replay) -> dict[str, Any]:
        """The data of the game as far as this record of it goes. Only the new steps are drawn."""
        for step, seen in enumerate(self._playback.steps(replay), len(self._decisions)):
            self._mark(seen[0])
            for observer, frames in zip(self._observers, seen, strict=True):
                observer["frames"] += map(self._numbered, frames)
            self._timeline["scores"].append(self._playback.batch.scores[0].tolist())
            if self._legal and (before := self._decisions[-1]):
                made = self._book.actions[self._book.action_number(replay.actions[step - 1])]
                before["made"] = self._legal.index(made)
            is_over = step == len(replay.actions) and replay.end != "open"
            self._decisions.append(None if is_over else self._decision(step))
        for width, height, own, *rest in islice(self._panels.items, len(self._listed_panels), None):
            self._listed_panels.append([width, height, self._shapes.numbers(own), *rest])
        for text in islice(self._texts.items, len(self._words), None):
            self._words.append(sentence_a_line(text, self.names))
        seats = range(len(self.names) if replay.end == "finished" else 0)
        return self._constants | {
            "observers": self._observers,
            "panels": self._listed_panels,
            "shapes": [svg.element(shape) for shape in self._shapes.items],
            "glyphs": svg.definitions(self._shapes.items),
            "darkStyle": svg.dark_style(self._shapes.items),
            "words": self._words,
            "decisions": self._decisions,
            "timeline": self._timeline,
            "losers": [seat for seat in seats if seat not in replay.winners],
        }

    def _numbered(self, frame: Frame) -> list[Any]:
        return [
            frame.step,
            int(frame.interlude),
            self._texts.numbers((frame.picture.title, frame.picture.status)),
            [self._panels.numbers(row) for row in frame.picture.rows],
            [self._texts.numbers((event["kind"], event["text"])) for event in frame.events],
        ]

    def _mark(self, frames: Sequence[Frame]) -> None:
        """Marks are public, so any observer's frames of the step will do."""
        first = len(self._observers[0]["frames"])
        for position, frame in enumerate(frames, first):
            for event in frame.events:
                if label := self._book.landmarks.get(event["kind"]):
                    # An event without a picture of its own is marked at the move that caused it.
                    at = position if frame.interlude else max(first - 1, 0)
                    mark = {"position": at, "label": label, "seat": event.get("seat")}
                    self._timeline["marks"].append(mark)

    def _decision(self, step: int) -> dict[str, Any]:
        """Of a seat that is not shown it says just who acts: the choices would show its cards."""
        book, batch, agent = self._book, self._playback.batch, self._agent
        view = batch.view()
        entry: dict[str, Any] = {"seat": int(view.seat[0])}
        if self._seat not in (None, entry["seat"]):
            self._legal = []
            return entry
        numbers, table = view.action_mask[0].nonzero()[0].tolist(), batch.table(0, entry["seat"])
        self._legal = legal = [book.actions[number] for number in numbers]
        entry["legal"] = [book.label(name) for name in legal]
        entry["meanings"] = [book.explained(name, table, self.names) for name in legal]
        entry["made"] = None
        if hasattr(agent, "probabilities"):
            entry["probabilities"] = self._probabilities(view, step)[numbers].tolist()
        elif agent is not None:
            entry["choice"] = numbers.index(ask(agent, view, self._agent_name)[0])
        if step in self._verdicts:
            entry["review"] = _review_entry(self._verdicts[step], legal)
        return entry

    def _probabilities(self, view: View, step: int) -> NDArray[np.float64]:
        try:
            return ask_probabilities(self._agent, view, self._agent_name)[0].round(5)
        except ValueError as error:
            raise ValueError(f"at step {step}, {error}") from error


def _review_entry(judged: Verdict, legal: list[str]) -> dict[str, Any]:
    return {
        "values": [round(judged.values[name], 3) for name in legal],
        "best": legal.index(judged.best),
        "loss": round(judged.loss, 3),
        "error": round(judged.error, 3),
        "clear": judged.clear,
        "mistake": judged.clear and judged.loss >= LEAST_MISTAKE,
    }
