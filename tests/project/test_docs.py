"""The manual's code runs, and its links lead somewhere."""

import re
import sys

import pytest

from support import ROOT

PAGES = {
    path.relative_to(ROOT).as_posix(): path.read_text("utf-8")
    for path in sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])
}


def code_of(page):
    """A page's Python fences as one script, with each line at its number on the page."""
    lines, indent = [], None
    for line in page.splitlines():
        if line.strip().startswith("```"):
            indent = line.index("`") if line.strip() == "```python" else None
            line = ""
        lines.append("" if indent is None else line[indent:])
    return "\n".join(lines)


@pytest.mark.parametrize("name", [name for name, page in PAGES.items() if "```python" in page])
def test_the_code_on_a_page_runs_in_order(name, run, tmp_path):
    script, folder = tmp_path / "page.py", tmp_path / "empty"
    script.write_text(code_of(PAGES[name]) + "\nprint('The page has ended')", "utf-8")
    folder.mkdir()
    assert "The page has ended" in run(sys.executable, script, cwd=folder)


def test_links_lead_to_files():
    links = [
        (ROOT / name).parent / target
        for name, page in PAGES.items()
        for target in re.findall(r"\]\(([\w./-]+)(?:#[^)]*)?\)", page)
    ]
    assert links
    assert [link for link in links if not link.exists()] == []


def test_links_lead_to_headings():
    def headings(path):
        found = re.findall(r"^#+ (.*)", path.read_text("utf-8"), re.MULTILINE)
        return {re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in found}

    links = [
        ((ROOT / name).parent / target if target else ROOT / name, heading)
        for name, page in PAGES.items()
        for target, heading in re.findall(r"\]\(([\w./-]*)#([^)]*)\)", page)
    ]
    assert links
    assert [link for link in links if link[1] not in headings(link[0])] == []


def test_the_source_files_that_the_manual_names_exist():
    named = re.findall(r"`((?:core|formats|scene|tests|tools)/[\w/.]+)`", "".join(PAGES.values()))
    assert named
    assert [name for name in named if not (ROOT / name).exists()] == []
