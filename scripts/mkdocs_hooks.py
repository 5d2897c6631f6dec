"""Fit the manual, which is written to be read in the repository, to MkDocs."""

import re
from pathlib import Path

from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files

ROOT = Path(__file__).resolve().parents[1]
# MkDocs would take a README for the index.
FROM_THE_ROOT = {
    "README.md": "overview.md",
    "CHANGELOG.md": "changelog.md",
    "CONTRIBUTING.md": "contributing.md",
    "LICENSE": "LICENSE.txt",
}


def on_config(config: MkDocsConfig) -> None:
    """The menu is the index's: a section for each heading, with the pages that it links to."""
    index = _relinked((ROOT / "docs/index.md").read_text(encoding="utf-8"), "../")
    config.nav = [{"Contents": "index.md"}]
    for section in index.split("\n## ")[1:]:
        links = re.findall(r"\[([^]]+)\]\(([^)#]+\.md)\)", section)
        config.nav.append({section.partition("\n")[0]: [{title: page} for title, page in links]})


def on_files(files: Files, config: MkDocsConfig) -> None:
    for name, page in FROM_THE_ROOT.items():
        text = _relinked((ROOT / name).read_text(encoding="utf-8"), "").replace("](docs/", "](")
        files.append(File.generated(config, page, content=text))


def on_page_markdown(markdown: str, **_: object) -> str:
    # Under a numbered item, GitHub takes an indent of three spaces, and Python-Markdown needs four.
    item = re.compile(r"^\d\. .*(?:\n+   .*)+", re.MULTILINE)
    return _relinked(item.sub(lambda found: found[0].replace("\n ", "\n  "), markdown), "../")


def _relinked(markdown: str, root: str) -> str:
    for name, page in FROM_THE_ROOT.items():
        markdown = markdown.replace(f"]({root}{name}", f"]({page}")
    return markdown
