"""Check that every relative link and anchor in the manual resolves."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [*sorted(ROOT.glob("*.md")), ROOT / "benchmarks/README.md", *sorted(ROOT.glob("docs/*.md"))]


def without_code_blocks(page):
    return re.sub(r"^```.*?^```", "", page.read_text(encoding="utf-8"), flags=re.M | re.S)


def anchors(page):
    """Return the anchors that GitHub gives to the page's headings."""
    headings = re.findall(r"^#+ (.+)", without_code_blocks(page), flags=re.M)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def resolves(link, page):
    path, _, anchor = link.partition("#")
    target = page.parent / path if path else page
    return target.exists() and (not anchor or anchor in anchors(target))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.relative_to(ROOT).as_posix())
def test_every_relative_link_resolves(page):
    links = re.findall(r'(?:\]\(|src=")([^)"\s]+)', without_code_blocks(page))
    assert [link for link in links if "://" not in link and not resolves(link, page)] == []


@pytest.mark.parametrize(
    ("paper", "departures"),
    [
        ("wang", ["one-tailed t-test", "RL0 against P0"]),
        ("nguyen", ["tanh and a bias", "whole vocabulary", "30%", "Figure 3"]),
    ],
)
def test_a_papers_page_lists_its_departures(paper, departures):
    page = (ROOT / f"docs/{paper}.md").read_text(encoding="utf-8")
    section = page.partition("## Departures from the paper")[2].partition("\n## ")[0]
    assert [departure for departure in departures if departure not in section] == []


def test_the_architecture_shows_the_tree_as_it_is():
    package = ROOT / "aes_lightning"
    page = (ROOT / "docs/architecture.md").read_text(encoding="utf-8")
    rows = re.findall(r"^\| (`.*?) \| (.*) \|$", page.partition("## The tree")[2], flags=re.M)
    shown = set()
    for names, job in rows:
        first, *others = re.findall("`(.*?)`", names)
        shown |= {first, *others, *(first + name for name in re.findall(r"`(\w+/)`", job))}
    folders = [
        path.parent for depth in ("*", "*/*") for path in package.glob(f"{depth}/__init__.py")
    ]
    present = {f"{folder.relative_to(package).as_posix()}/" for folder in folders}
    present |= {path.name for path in package.glob("*.py")} - {"__init__.py"}
    assert shown - {"training/conf/"} == present
