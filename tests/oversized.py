"""Input far beyond the limits, tried under a cap: python -m tests.oversized FOLDER."""

import gzip
import json
import resource
import sys
from pathlib import Path

import dinocards
from dinocards import replays

ADDRESS_SPACE = 10**9
CPU_SECONDS = 30


def refusals(folder):
    """Pairs of an attempt and some words of the refusal that it must meet."""
    path = folder / "input"
    game = dinocards.make("super_tooth")
    batch = game.batch(1, backend="numpy", record=True)
    batch.reset(seed=0)
    good = vars(batch.replay(0))

    def ruleset(text):
        path.write_text(text)
        dinocards.make("super_tooth", ruleset=path)

    def replay(content):
        path.write_bytes(content)
        for _ in replays.read(path):
            pass

    def line(**changes):
        return json.dumps(good | changes).encode() + b"\n"

    def bomb(content, times):
        replay(gzip.compress(content) * times)

    cycle = {}
    cycle["a"] = cycle
    yield lambda: dinocards.make("super_tooth", ruleset="/dev/zero"), "100,000 characters"
    yield lambda: ruleset("a = " + "[" * 90_000), "nested too deeply"
    yield lambda: ruleset('{"a":' * 19_000), "nested too deeply"
    yield lambda: ruleset("a" + ".a" * 45_000 + " = 1"), "200 dots"
    yield lambda: ruleset("a = " + "9" * 90_000), "digits"
    yield lambda: ruleset('game = "super_tooth"\nevents.egg = 0x' + "f" * 90_000), "a huge number"
    for key, value, words in [
        ("plant_eaters", dict.fromkeys(map(str, range(10**5)), cycle), "16 plant-eaters"),
        ("plant_eaters", {"a" * 10**6: {"count": 1}}, "1 to 40"),
        ("events", {"egg": 10**12}, "0 to 255"),
        ("events", {"egg": cycle}, "0 to 255"),
    ]:
        rules = {"game": "super_tooth", key: value}
        yield lambda rules=rules: dinocards.make("super_tooth", ruleset=rules), words
    yield lambda: batch.reset(setup={"draw": ["egg"] * 10**7}), "0 to 255 entries"
    yield lambda: batch.step(["a" * 10**7]), "unknown action"
    yield lambda: game.batch(10**12), "16,777,216"
    yield lambda: batch.view().resample(10**12), "16,777,216"
    yield lambda: list(replays.read("/dev/zero")), "16,777,216 characters"
    yield lambda: replay(b'{"a":' + b"[" * 900_000), "nested too deeply"
    yield lambda: replay(b'{"a":[' + b"[]," * 5_000_000), "1,000,000 values"
    yield lambda: replay(line(actions=["done"] * 500_000)), "0 to 2,000 entries"
    yield lambda: replay(line(players=["a" * 10**6] * 4)), "200 characters"
    yield lambda: replay(line(options={"a": "b" * 10**6})), "524,288 characters"
    yield lambda: bomb(b"a" * 2**22, 2500), "16,777,216 characters"  # ten gigabytes each
    yield lambda: bomb(b"\n" * 2**22, 2500), "blank lines"
    yield lambda: bomb(b" " * 2**22 + line(), 2500), "400 times"


def main(folder):
    resource.setrlimit(resource.RLIMIT_AS, (ADDRESS_SPACE, ADDRESS_SPACE))
    resource.setrlimit(resource.RLIMIT_CPU, (CPU_SECONDS, CPU_SECONDS))
    for attempt, words in refusals(folder):
        message = None
        try:
            attempt()
        except ValueError as error:
            message = str(error)
        print(json.dumps([words, message]), flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
