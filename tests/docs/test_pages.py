"""Every code sample in the README and docs/ runs, unless a comment before it says why not."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
SAMPLE = re.compile(r"(<!-- not run: [^\n]+-->\s*)?^```(python|bash)\n(.*?)^```", re.M | re.S)
# Written out, so that no page or sample drops out of the tests unnoticed.
RUN = [
    "README.md",
    "agents.md",
    "batches.md",
    "benchmarking.md",
    "environments.md",
    "evaluation.md",
    "history.md",
    "language_models.md",
    "open_spiel.md",
    "replays.md",
    "rulesets.md",
    "training.md",
    "very_bad_lands.md",
]
EXCUSED = {
    "README.md": 2,
    "adding_a_game.md": 6,
    "benchmarking.md": 1,
    "replays.md": 1,
    "selfplay.md": 1,
    "training.md": 2,
}
NOT_CODE = {"text", "toml"}


def samples(page):
    found = SAMPLE.findall(page.read_text(encoding="utf-8"))
    return [(language, code) for excuse, language, code in found if not excuse]


@pytest.mark.parametrize("page", PAGES, ids=lambda p: p.name)
def test_every_block_of_code_is_run_or_excused(page):
    fences = re.findall(r"^[ \t>]*(?:`{3,}|~{3,})(.*)", page.read_text(encoding="utf-8"), re.M)
    code = [language for language in fences[::2] if language not in NOT_CODE]
    assert len(code) == len(samples(page)) + EXCUSED.get(page.name, 0), code
    assert bool(samples(page)) == (page.name in RUN)


@pytest.mark.slow
@pytest.mark.parametrize("title", RUN)
def test_the_samples_run_from_top_to_bottom(title, tmp_path):
    (page,) = (page for page in PAGES if page.name == title)
    program = [
        code
        if language == "python"
        else f"__import__('subprocess').check_call(['bash', '-eo', 'pipefail', '-c', {code!r}])"
        for language, code in samples(page)
    ]
    assert program
    program.append("print('the last sample has run')")
    (tmp_path / "samples.py").write_text("\n".join(program), encoding="utf-8")
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    run = subprocess.run(
        [sys.executable, "samples.py"],
        cwd=tmp_path,
        env=os.environ | {"PATH": path},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=600,
    )
    assert run.returncode == 0, run.stderr
    assert "the last sample has run" in run.stdout


@pytest.mark.parametrize("page", PAGES, ids=lambda p: p.name)
def test_links_lead_to_files_and_headings(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(encoding="utf-8"), flags=re.S)
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text(encoding="utf-8"), re.M)
            slugs = [re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings]
            assert anchor in slugs, f"{target}#{anchor}"


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text(encoding="utf-8")
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in readme] == []
