"""MkDocs hooks that lay the site out like the repository.

Every file keeps its path from the repository's root, so a relative link means the same on the site
as on a code host, and MkDocs checks it. The README becomes the home page. Each notebook becomes a
page too, and so does any source file or folder that a page links to.
"""

import json
import os
import re
from base64 import b64encode
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files, InclusionLevel
from mkdocs.structure.pages import Page

ROOT = Path(__file__).parents[2]
LINK = re.compile(r"\]\(([^)#:\s]+)[^)]*\)")
ASSETS = {".css", ".gif", ".png", ".svg"}  # copied as they are
LANGUAGES = {".cff": "yaml", ".py": "python", ".toml": "toml", ".yml": "yaml"}


class RepositoryPage(File):
    def is_documentation_page(self) -> bool:
        return True


def on_files(files: Files, config: MkDocsConfig) -> Files:
    site = Files(file for file in files if file.src_dir != config.docs_dir)  # the theme's files
    waiting = [ROOT / "README.md", *ROOT.glob("docs/*.md"), *ROOT.glob("notebooks/*.ipynb")]
    waiting += [ROOT / "CHANGELOG.md", *ROOT.glob("docs/site/*.css")]
    while waiting:
        path = waiting.pop()
        name = path.relative_to(ROOT).as_posix()
        if name in site.src_uris:
            continue
        file = (File if path.suffix in ASSETS else RepositoryPage)(
            name, str(ROOT), config.site_dir, config.use_directory_urls
        )
        if is_source(path):
            file.dest_uri, file.inclusion = f"{name}.html", InclusionLevel.NOT_IN_NAV
        if path.is_dir() or path.suffix in (".md", ".ipynb"):
            waiting += linked_from(path)
        site.append(file)
    return site


def on_page_read_source(page: Page, config: MkDocsConfig) -> str:
    return markdown_of(ROOT / page.file.src_uri)


def is_source(path: Path) -> bool:
    return path.suffix not in {".md", ".ipynb", *ASSETS}


def linked_from(page: Path) -> Iterator[Path]:
    """The repository's files that the page links to. MkDocs reports any other target."""
    for target in LINK.findall(markdown_of(page)):
        path = Path(os.path.normpath(page.parent / target))
        if path.exists() and ROOT in path.parents:
            yield path


def markdown_of(path: Path) -> str:
    name = path.relative_to(ROOT).as_posix()
    if path.is_dir():
        scripts = sorted(each.name for each in path.glob("*.py"))
        text = "\n".join(f"- [`{script}`]({path.name}/{script})" for script in scripts)
    else:
        text = path.read_text(encoding="utf-8")
    if is_source(path):
        listing = text if path.is_dir() else fenced(text, LANGUAGES.get(path.suffix, "text"))
        return f"---\nsearch: {{exclude: true}}\n---\n# `{name}`\n\n{listing}"
    if path.suffix == ".ipynb":
        cells = json.loads(text)["cells"]
        return "\n\n".join([*notebook_parts(cells), f"To run this page, open `{name}` in Jupyter."])
    return text


def fenced(text: str, language: str) -> str:
    fence = "`" * max(3, *(len(run) + 1 for run in re.findall("`*", text)))
    return f"{fence}{language}\n{text.rstrip()}\n{fence}"


def notebook_parts(cells: list[dict[str, Any]]) -> Iterator[str]:
    """Each cell as Markdown, followed by its stored outputs. Nothing is run."""
    for cell in cells:
        source = "".join(cell["source"])
        yield fenced(source, "python") if cell["cell_type"] == "code" else source
        for output in cell.get("outputs", []):
            data = output.get("data") or {"text/plain": output["text"]}
            yield shown({kind: "".join(lines) for kind, lines in data.items()})


def shown(data: dict[str, str]) -> str:
    """The richest form of one output."""
    if "text/html" in data:
        return f'<div class="output">{data["text/html"]}</div>'
    if "image/svg+xml" in data:
        picture = f"image/svg+xml;base64,{b64encode(data['image/svg+xml'].encode()).decode()}"
    elif "image/png" in data:
        picture = f"image/png;base64,{data['image/png'].strip()}"
    else:
        return fenced(data["text/plain"], "text")
    return f'<div class="output"><img alt="The output of the cell" src="data:{picture}"></div>'
