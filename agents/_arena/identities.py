"""The file beside an arena's recording that says which agents played it, by their fingerprints."""

import json
from collections.abc import Collection, Mapping
from pathlib import Path

from dinocards._util import checks
from dinocards._util.files import FilePath, expanded, replacing
from dinocards._util.text import as_text, from_json, or_windows
from dinocards._util.words import listed

FORMAT = 1
_MOST_CHARACTERS = 1_000_000
Fingerprints = Mapping[str, str | None]  # by display name


def identities_beside(record: FilePath) -> Path:
    return expanded(record).with_name(f"{expanded(record).name}.agents.json")


def write(record: FilePath, fingerprints: Fingerprints) -> None:
    with replacing(identities_beside(record)) as scratch:
        content = {"format": FORMAT, "agents": fingerprints}
        scratch.write_text(json.dumps(content, indent=2) + "\n", encoding="ascii")


def read(record: FilePath) -> Fingerprints:
    if not (path := identities_beside(record)).is_file():
        return {}
    try:
        with as_text(path.open("rb")) as file:
            content = from_json(or_windows(file.read(_MOST_CHARACTERS)))
        content = checks.mapping(content, "it")
        checks.integer(content.get("format"), 1, FORMAT, "its format")
        return checks.mapping(content.get("agents"), "agents")
    except (ValueError, RecursionError) as error:
        raise ValueError(f"{path} is no list of an arena's agents ({error}); move it") from None


def check_same(record: FilePath, now: Fingerprints, names: Collection[str], trust: bool) -> None:
    """`names` are the agents that have played in the recorded games."""
    then = read(record)
    known = [name for name in now if name in names and now[name] and then.get(name)]
    if changed := [checks.show(name) for name in known if now[name] != then[name]]:
        raise ValueError(
            f"{record} was played by other agents than those now called {listed(changed)}: "
            "their weights or settings differ. Record to another file, or start again with "
            "--force (overwrite=True) in place of --resume"
        )
    unknown = [checks.show(name) for name in now if name in names and name not in known]
    if unknown and not trust:
        raise ValueError(
            f"cannot tell whether {record} was played by the agents that are now called "
            f"{listed(unknown)}. If it was, resume with --trust-agents (trust_agents=True)"
        )
