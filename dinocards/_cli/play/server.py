"""The web server of `play --web`. Its threads never touch a game: they only use a Mailbox."""

import json
import secrets
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from queue import Empty, SimpleQueue
from threading import Condition, Thread
from typing import Any, Literal

import msgspec
from flask import Flask, Response, abort, request
from werkzeug.exceptions import HTTPException
from werkzeug.serving import WSGIRequestHandler, make_server

from dinocards._util import checks

HOST = "127.0.0.1"
MAX_REQUEST_BYTES = 4096
# A browser has only six connections for all its tabs, so no request may hold one for long.
_SECONDS_TO_WAIT_FOR_NEWS = 2
_SECONDS_BETWEEN_LOOKS = 0.1  # at Ctrl-C, and at whether the server is to stop
_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "frame-ancestors 'none'",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


class Command(msgspec.Struct, forbid_unknown_fields=True):
    """What the person asks for. It names the moment, so that it can be carried out only then."""

    kind: Literal["move", "hint", "retry", "review", "deal", "quit"]
    game: int
    step: int
    move: str = ""


class Mailbox:
    """The latest state goes out through it, and commands come in."""

    def __init__(self) -> None:
        self.reviews: dict[int, str] = {}  # pages, by the game's number
        self._news = Condition()
        self._version, self._text = 0, ""
        self._state: Mapping[str, Any] = {}
        self._commands = SimpleQueue[Command]()

    def publish(self, state: Mapping[str, Any]) -> None:
        text = json.dumps({"version": self._version + 1, **state}, separators=(",", ":"))
        with self._news:
            self._version, self._state, self._text = self._version + 1, state, text
            self._news.notify_all()

    def state_after(self, version: int) -> str | None:
        with self._news:
            if self._news.wait_for(lambda: self._version != version, _SECONDS_TO_WAIT_FOR_NEWS):
                return self._text
        return None

    def post(self, command: Command) -> None:
        if refusal := self._refusal(command):
            abort(*refusal)
        self._commands.put(command)

    def next_command(self) -> Command:
        """Wait for one. Each is checked again, as its twin may have been carried out meanwhile."""
        while True:
            with suppress(Empty):
                command = self._commands.get(timeout=_SECONDS_BETWEEN_LOOKS)
                if not self._refusal(command):
                    return command

    def _refusal(self, command: Command) -> tuple[int, str] | None:
        state = self._state
        if (command.game, command.step) != (state["game"], state["step"]):
            return 409, "The game had moved on, so that was not played."
        if command.kind not in state["commands"]:
            return 422, f"You cannot ask for {checks.show(command.kind)} now."
        if command.kind == "move" and command.move not in state["moves"]:
            return 422, f"You cannot play {checks.show(command.move)} now."
        return None


def _app(mailbox: Mailbox, page: str, secret: str) -> Flask:
    app = Flask(__name__, static_folder=None)
    app.config["MAX_CONTENT_LENGTH"] = MAX_REQUEST_BYTES

    @app.before_request
    def refuse_strangers() -> None:
        """Any site that is open in the browser can send requests to this machine."""
        own = f"{HOST}:{request.environ['SERVER_PORT']}"
        given = request.path.split("/")[1]
        if not (
            secrets.compare_digest(given.encode(), secret.encode())
            and request.headers.get("Host") == own
            and request.headers.get("Origin") in (None, f"http://{own}")
        ):
            abort(403, "Use the address that `dinocards play --web` printed, exactly as it is.")

    @app.after_request
    def add_headers(response: Response) -> Response:
        response.headers.update(_HEADERS)
        return response

    @app.errorhandler(HTTPException)
    def in_plain_words(error: HTTPException) -> Response:
        return Response(error.description, error.code, mimetype="text/plain")

    @app.get(f"/{secret}/")
    def table() -> str:
        return page

    @app.get(f"/{secret}/state")
    def state() -> Response:
        text = mailbox.state_after(request.args.get("after", 0, int))
        return Response(text, 200 if text else 204, mimetype="application/json")

    @app.get(f"/{secret}/review/<int:game>")
    def review(game: int) -> str:
        return mailbox.reviews.get(game) or abort(404, "That game has not been reviewed.")

    @app.post(f"/{secret}/command")
    def command() -> Response:
        try:
            mailbox.post(msgspec.json.decode(request.get_data(), type=Command))
        except (msgspec.DecodeError, ValueError) as error:
            abort(400, f"That is no command: {error}")
        return Response(status=202)

    return app


class _Silent(WSGIRequestHandler):
    def log(self, *details: Any) -> None:
        """A line for each request would bury the address, and repeat its secret."""


@contextmanager
def serving(mailbox: Mailbox, page: str) -> Iterator[str]:
    """Serve on a free port until the block ends, and yield the address."""
    secret = secrets.token_urlsafe(24)
    app = _app(mailbox, page, secret)
    with make_server(HOST, 0, app, threaded=True, request_handler=_Silent) as server:
        Thread(target=server.serve_forever, args=[_SECONDS_BETWEEN_LOOKS], daemon=True).start()
        try:
            yield f"http://{HOST}:{server.port}/{secret}/"
        finally:
            server.shutdown()
