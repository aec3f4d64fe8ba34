"""The samples in the README and docs/ run, and print what their pages show.

A page's Python and Bash blocks run from top to bottom as one program. A comment on the line before
a block changes how it is treated:

    <!-- not run: REASON -->        this sample is skipped
    <!-- output -->                 this text is all that the sample above writes to stdout
    <!-- output varies: REASON -->  the sample above must print, but perhaps not this text
    <!-- error -->                  the sample above must fail or warn, with this message
"""

import os
import re
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from pkgutil import resolve_name

import pytest

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^(?:<!-- ([^\n]*?) -->\s*\n)?```(\w*)\n(.*?)^```$", re.M | re.S)
FENCE = re.compile(r"^[ \t>]*(?:`{3,}|~{3,})", re.M)
MARK = re.compile(r"<!--\s*(?:not run|output|error)", re.I)
NOT_CODE = {"text", "toml", "json", "mermaid"}
END = "-- a sample ends here --"
PRELUDE = f"""
def _end():
    import sys
    for stream in (sys.stdout, sys.stderr):
        print({END!r}, file=stream, flush=True)

def _bash(code, fails):
    import subprocess, sys
    command = ["bash", "-eo", "pipefail", "-c", code]
    status = subprocess.call(command, stderr=sys.stdout if fails else None)
    assert bool(status) == fails, f"exit status {{status}}: {{code}}"

def _raises(code):
    import warnings
    try:
        with warnings.catch_warnings(action="error", category=UserWarning):
            exec(code, globals())
    except Exception as error:
        print(f"{{type(error).__name__}}: {{error}}")
    else:
        raise AssertionError(f"no error: {{code}}")
"""


@dataclass
class Sample:
    language: str
    code: str
    mark: str = ""  # "output", "output varies" or "error", if the page shows a result
    shown: str = ""

    def as_python(self):
        fails = self.mark == "error"
        if self.language == "bash":
            return f"_bash({self.code!r}, {fails})"
        return f"_raises({self.code!r})" if fails else self.code


def read(page):
    return page.read_text(encoding="utf-8")


def samples(text):
    """The samples to run. A block or a comment that is not understood is an error."""
    blocks, found, last = BLOCK.findall(text), [], None
    assert len(FENCE.findall(text)) == 2 * len(blocks), "a block is indented or oddly fenced"
    marks = len(MARK.findall(text))
    for comment, language, body in blocks:
        shows = re.fullmatch(r"(output|error)|(output varies): \S.*", comment)
        if shows:
            assert last, f"no sample that is run comes right before this output:\n{body}"
            assert language == "text", f"an output must be a text block:\n{body}"
            last.mark, last.shown, last = shows[1] or shows[2], body, None
            marks -= 1
        elif re.fullmatch(r"not run: \S.*", comment):
            last = None
            marks -= 1
        elif language in ("python", "bash"):
            found.append(last := Sample(language, body))
        else:
            assert language in NOT_CODE, f"neither run nor excused:\n{body}"
    assert marks == 0, "a comment is misspelt, lacks its reason, or has no block after it"
    return found


def has_a_sample(page):
    """Unlike `samples`, this cannot fail, so a faulty page does not stop the others' tests."""
    blocks = BLOCK.findall(read(page))
    return any(kind in ("python", "bash") and "not run" not in note for note, kind, _ in blocks)


def lines(text):
    return [line.rstrip() for line in text.strip("\n").splitlines()]


def check(text, folder):
    """Run a page's samples in `folder`, and compare what each prints with what the page shows."""
    found = samples(text)
    program = PRELUDE + "".join(f"{sample.as_python()}\n_end()\n" for sample in found)
    (folder / "samples.py").write_text(program, encoding="utf-8")
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    run = subprocess.run(
        [sys.executable, "samples.py"],
        cwd=folder,
        # Pytest's workers inherit a terminal's width, at which commands would wrap their lines.
        env=os.environ | {"PATH": path, "PYTHONIOENCODING": "utf-8", "COLUMNS": ""},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        timeout=600,
    )
    assert run.returncode == 0, run.stderr
    printed, logged = (stream.split(f"{END}\n")[:-1] for stream in (run.stdout, run.stderr))
    assert len(printed) == len(found), "the program stopped before its last sample"
    for sample, out, err in zip(found, printed, logged, strict=True):
        if sample.mark == "output varies":
            assert (out + err).strip(), f"{sample.code}\nprints nothing"
        elif sample.mark:
            assert lines(out) == lines(sample.shown), f"{sample.code}\nreally prints:\n{out}"


@pytest.mark.parametrize("page", PAGES, ids=lambda p: p.name)
def test_every_block_of_code_is_run_or_excused(page):
    for sample in samples(read(page)):
        compile(sample.as_python(), page.name, "exec")


@pytest.mark.slow
@pytest.mark.parametrize("page", [p for p in PAGES if has_a_sample(p)], ids=lambda p: p.name)
def test_the_samples_run_and_print_what_is_shown(page, tmp_path):
    check(read(page), tmp_path)


def block(language, body, comment=None):
    return f"<!-- {comment} -->\n" * bool(comment) + f"```{language}\n{body}\n```\n\n"


ONE = block("python", "print(1)")


def test_a_page_that_shows_the_truth_passes(tmp_path):
    page = [
        block("python", "x = 2\nprint('not shown')"),
        block("python", "print(x)") + block("text", "2", "output"),
        block("bash", "exit 1", "not run: it fails"),
        block("bash", "echo 3 | tee three") + block("text", "3", "output"),
        block("python", "print(id(x))") + block("text", "4", "output varies: an address"),
        block("python", "raise KeyError(x)") + block("text", "KeyError: 2", "error"),
        block("python", "import warnings\nwarnings.warn('hm')"),
        block("text", "UserWarning: hm", "error"),
        block("bash", "echo no >&2; false") + block("text", "no", "error"),
    ]
    check("".join(page), tmp_path)
    assert (tmp_path / "three").read_text() == "3\n"


@pytest.mark.parametrize(
    ("page", "complaint"),
    [
        (ONE + block("text", "2", "output"), "really prints"),
        (ONE + ONE + block("text", "1\n1", "output"), "really prints"),
        (block("python", "1 / 0") + block("text", "KeyError", "error"), "really prints"),
        (block("python", "1") + block("text", "1", "output varies: why"), "prints nothing"),
        (ONE + block("text", "1", "error"), "no error"),
        (block("bash", "false | true"), "exit status 1"),
        (block("python", "raise SystemExit") + ONE, "stopped before"),
        (ONE + block("text", "1", "output varies"), "lacks its reason"),
        (ONE + block("text", "1", "outputs"), "misspelt"),
        (ONE + block("bash", "ls", "not run: why") + block("text", "1", "output"), "no sample"),
        (block("py", "print(1)"), "neither run nor excused"),
        (block("", "print(1)"), "neither run nor excused"),
        ("  ```python\n  print(1)\n  ```\n", "indented"),
    ],
    ids=lambda value: "" if "```" in value else value,
)
def test_a_page_that_is_wrong_or_hides_a_sample_fails(page, complaint, tmp_path):
    with pytest.raises(AssertionError, match=complaint):
        check(page, tmp_path)


@pytest.mark.parametrize("page", PAGES, ids=lambda p: p.name)
def test_links_lead_to_files_and_headings(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", read(page), flags=re.S)
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if linked.name == "api.md" and "." in anchor:  # an entry that the site builds
            resolve_name(anchor)  # which raises if there is no such name
        elif anchor:
            headings = re.findall(r"^#+ (.*)", read(linked), re.M)
            slugs = [re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings]
            assert anchor in slugs, f"{target}#{anchor}"


def test_the_readme_lists_every_page():
    readme = read(PAGES[0])
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in readme] == []
