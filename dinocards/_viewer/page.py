"""The viewer as one web page: of a replay, which needs nothing else, or of a table to play at."""

import base64
import hashlib
import json
import re
from collections.abc import Sequence
from html import escape
from importlib import resources
from string import Template
from typing import Any

from dinocards._core.agent import AgentLike
from dinocards._core.batch import Game, Replay, rulebook_of
from dinocards._drawing import svg
from dinocards._util import checks
from dinocards._util.words import counted, last_part, listed
from dinocards._viewer.data import PageData, Verdict
from dinocards._viewer.frames import check_steps

MAX_STEPS = 5000
NOTEBOOK_HEIGHT = 760
_NAME_IN_A_TITLE = 24
# Each after those that it imports. Both kinds of page have these, and then one of their own.
_MODULES = ("dom", "data", "board", "cards", "decision", "findings", "log", "timeline", "viewer")
_OWN_MODULES = {"replay": ("address", "replay"), "live": ("client", "live")}
_LINKAGE = re.compile(r"^import [^;]*;\n|^export ", re.MULTILINE)


def check_length(replay: Replay) -> None:
    check_steps(replay, MAX_STEPS, "a page")


def page(
    replay: Replay,
    *,
    seat: int | None = None,
    agent: AgentLike | None = None,
    agent_name: str = "",
    review: Sequence[Verdict] | None = None,
    judge_name: str = "",
    back: str | None = None,
) -> str:
    """With `seat`, it holds only what that seat saw. `back` is a table's address, to link to."""
    check_length(replay)
    game = replay.make()
    data = PageData(
        replay, seat=seat, agent=agent, agent_name=agent_name, review=review, judge_name=judge_name
    ).up_to(replay)
    names = [
        last_part(checks.printable(n), _NAME_IN_A_TITLE) for n in dict.fromkeys(replay.players)
    ]
    kind = "Replay" if review is None else "Review"
    title = f"{kind} of {rulebook_of(game).title}, with {listed(names)}"
    facts = [counted(len(replay.actions), "decision")]
    facts.append(f"seed {replay.seed}" if seat is None else f"only what seat {seat} saw")
    return _filled("replay", game, title, facts, data | {"back": back})


def live_page(game: Game) -> str:
    """It holds nothing of any one game, and asks its server for all that it shows."""
    return _filled("live", game, f"Play {rulebook_of(game).title}", [], None)


def _filled(mode: str, game: Game, title: str, facts: list[str], data: Any) -> str:
    modules = [_asset(f"{name}.js") for name in (*_MODULES, *_OWN_MODULES[mode])]
    # A page is one file, so its modules become one. Their top-level names must all differ.
    script = _LINKAGE.sub("", "\n".join(modules))
    return Template(_asset("page.html")).substitute(
        mode=mode,
        connect="'self'" if mode == "live" else "'none'",
        title=escape(title),
        facts=escape(", ".join([game.id, f"{game.num_players} players", *facts])),
        fonts=svg.FONTS,
        # With no "<" in it, nothing in the data can end its element.
        data=json.dumps(data, separators=(",", ":")).replace("<", "\\u003c"),
        style=_asset("page.css") + _asset("layout.css"),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )


def embedded(replay: Replay) -> str:
    """The viewer in a frame of its own, so that it and a notebook cannot affect each other."""
    return (
        f'<iframe title="Replay" sandbox="allow-scripts" width="100%" height="{NOTEBOOK_HEIGHT}" '
        f'style="border:0;border-radius:12px" srcdoc="{escape(page(replay))}"></iframe>'
    )


def _asset(name: str) -> str:
    return (resources.files(__package__) / name).read_text(encoding="utf-8")
