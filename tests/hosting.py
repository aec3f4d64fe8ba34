"""`dinocards play --web` in a thread, and a client of its server."""

import json
import webbrowser
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from http.client import HTTPConnection
from queue import SimpleQueue
from unittest import mock
from urllib.parse import urlsplit

from tests.recordings import command

PATIENCE = 300  # seconds, as a kernel may have to be compiled


class Client:
    def __init__(self, address):
        self.address, self.url = address, urlsplit(address)
        self.result = None  # of the command, once it has ended
        self._version = 0

    def request(self, path="", body=None, **headers):
        """The status and the body. A path without a leading slash is below the secret."""
        connection = HTTPConnection(self.url.hostname, self.url.port, timeout=PATIENCE)
        path = path if path.startswith("/") else self.url.path + path
        try:
            connection.request("GET" if body is None else "POST", path, body, headers)
            response = connection.getresponse()
            return response.status, response.read()
        finally:
            connection.close()

    def state(self):
        """Once the server waits for the person, and has carried out what `send` sent."""
        after = self._version
        while True:
            status, text = self.request(f"state?after={after}")
            if status == 200:
                state = json.loads(text)
                if state["commands"] != ["quit"] and not state["work"]:
                    return state
                after = state["version"]

    def post(self, state, kind, move=""):
        moment = {"game": state["game"], "step": state["step"]}
        return self.request("command", json.dumps({"kind": kind, "move": move, **moment}))

    def send(self, kind, move=""):
        state = self.state()
        assert self.post(state, kind, move) == (202, b"")
        self._version = state["version"]
        return self.state()

    def play_out(self):
        state = self.state()
        while state["outcome"] is None:
            state = self.send("move", state["moves"][0])
        return state


@contextmanager
def hosted(capsys, words):
    """Yields a Client of the address that the command opens. Reviews have a small budget."""
    addresses = SimpleQueue()
    words = words.split() if isinstance(words, str) else words
    with (
        mock.patch.object(webbrowser, "open", addresses.put),
        mock.patch("dinocards.agents._review.BUDGET", 8),
        ThreadPoolExecutor(1) as pool,
    ):
        running = pool.submit(command, capsys, "play", "--web", *words)
        running.add_done_callback(lambda _: addresses.put(None))
        address = addresses.get(timeout=PATIENCE)
        assert address, running.result()
        client = Client(address)
        try:
            yield client
        finally:
            while not running.done():
                try:
                    if client.post(client.state(), "quit")[0] == 202:
                        break
                except OSError:  # it has quit already
                    break
    client.result = running.result()
