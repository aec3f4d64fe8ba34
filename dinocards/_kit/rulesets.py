"""Reading a ruleset from a file or a mapping. What its keys mean is each game's business."""

import json
import os
import re
import tomllib
from collections.abc import Collection, Mapping
from typing import Any

from dinocards._util import checks
from dinocards._util.files import FilePath
from dinocards._util.text import as_text, from_json, or_windows

MAX_FILE_CHARACTERS = 100_000
MAX_NAME_LENGTH = 40  # of a card
MAX_LINE_DOTS = 200  # the TOML parser's time is quadratic in the depth of a dotted key


def read(source: object) -> Mapping[Any, Any]:
    """The mapping that a `ruleset` option stands for."""
    if isinstance(source, Mapping):
        return source
    if isinstance(source, str | os.PathLike):
        return _read_file(source)
    raise ValueError(
        f"ruleset must be a path to a TOML file or a mapping, not {checks.show(source)}"
    )


def _read_file(path: FilePath) -> dict[str, Any]:
    with open(os.path.expanduser(path), "rb") as stream, as_text(stream) as file:
        text = or_windows(file.read(MAX_FILE_CHARACTERS + 1))
    if len(text) > MAX_FILE_CHARACTERS:
        raise ValueError(f"ruleset {path} is over the limit of {MAX_FILE_CHARACTERS:,} characters")
    text = text.replace("\u00a0", " ")  # pasted from a web page
    is_json = text.lstrip().startswith("{")  # as `dinocards rules --json` prints it
    if not is_json and any(line.count(".") > MAX_LINE_DOTS for line in text.split("\n")):
        raise ValueError(f"ruleset {path} has a line over the limit of {MAX_LINE_DOTS} dots")
    try:
        return from_json(text) if is_json else tomllib.loads(text)
    except RecursionError:
        raise ValueError(f"ruleset {path} is nested too deeply; 4 levels are used") from None
    except ValueError as error:
        kind = "JSON" if is_json else "TOML"
        raise ValueError(
            f"ruleset {path} is not valid {kind}: {error}{_line_at_fault(text, error)}"
        ) from None


def _line_at_fault(text: str, error: ValueError) -> str:
    """The parsers give a line's number, but neither its text nor the usual causes."""
    if not (number := re.search(r"line ([0-9]+),? column [0-9]+[^']*$", str(error))):
        return ""
    line = text.split("\n")[int(number[1]) - 1].strip()
    advice = ""
    if re.search("[\u2018\u2019\u201c\u201d]", line):
        advice = '; use straight quotes (")'
    elif re.match(r"\w+( +\w+)+ *=", line):
        advice = "; put a name with spaces in quotes"
    return f", in {checks.show(line)}{advice}"


def over_defaults(
    ruleset: Mapping[Any, Any], defaults: Mapping[str, Any], keys: Collection[str]
) -> dict[str, Any]:
    """A top-level key that is given replaces its default whole."""
    given = checks.keyed(ruleset, keys, "ruleset")
    if "game" not in given:
        raise ValueError(f'the ruleset must name its game: game = "{defaults["game"]}"')
    return {**defaults, **given, "game": defaults["game"]}


def section(
    given: Mapping[str, Any], name: str, keys: Collection[str], top_level: Collection[str]
) -> dict[str, Any]:
    """A table with fixed keys. In TOML, a line added at the end of the file lands in the last."""
    for key in checks.mapping(given[name], name):
        if isinstance(key, str) and checks.normal(key) in top_level:
            raise ValueError(
                f"the key {checks.show(key)} is inside [{name}]; move it above the first [table]"
            )
    return checks.keyed(given[name], keys, name)


def card_name(written: object) -> str:
    """A name that a ruleset gives to a card, in its one spelling."""
    name = checks.normal(written) if isinstance(written, str) else ""
    if not 0 < len(name) <= MAX_NAME_LENGTH or not name.isprintable():
        raise ValueError(
            f"a card name must be 1 to {MAX_NAME_LENGTH} printable characters, "
            f"not {checks.show(written)}"
        )
    return name


def toml_key(name: str) -> str:
    return name if re.fullmatch(r"[A-Za-z0-9_-]+", name) else toml_value(name)


def toml_value(value: object) -> str:
    if isinstance(value, dict):
        pairs = ", ".join(f"{toml_key(key)} = {toml_value(item)}" for key, item in value.items())
        return f"{{ {pairs} }}" if pairs else "{}"
    return json.dumps(value, ensure_ascii=False)
