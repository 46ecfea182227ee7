"""The manual's links lead somewhere, and its index leads everywhere."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
INDEX = ROOT / "docs" / "README.md"
PAGES = sorted([*ROOT.glob("*.md"), *(ROOT / "docs").rglob("*.md")])


def prose(page):
    return re.sub(r"```.*?```", "", page.read_text(encoding="utf-8"), flags=re.DOTALL)


def links(page):
    """Each local link's file, and its anchor or ""."""
    targets = [target for target in re.findall(r"\]\(([^)]+)\)", prose(page)) if "://" not in target]
    pairs = (target.partition("#")[::2] for target in targets)
    return [((page.parent / path).resolve() if path else page, anchor) for path, anchor in pairs]


def anchors(page):
    """As GitHub makes them."""
    headings = re.findall(r"^#+ (.+)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.relative_to(ROOT).as_posix())
def test_every_link_resolves(page):
    assert not [
        (path, anchor)
        for path, anchor in links(page)
        if not path.exists() or (anchor and anchor not in anchors(path))
    ]


def test_the_index_lists_every_page():
    assert {path for path, _ in links(INDEX)} >= set(INDEX.parent.resolve().glob("*/*.md"))
