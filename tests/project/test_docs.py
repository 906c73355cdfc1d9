"""The manual's code runs, its links lead somewhere, and the buttons that it names exist."""

import re
import sys

import pytest

from support import ROOT

PAGES = {
    path.relative_to(ROOT).as_posix(): path.read_text("utf-8")
    for path in sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")])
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


def links_in(name):
    """A page's links, each as the path that it leads to and a heading there, or ""."""
    found = re.findall(r"\]\(([^)#:]*)(?:#([^)]*))?\)", PAGES[name])
    page = ROOT / name
    return [((page.parent / path).resolve() if path else page, anchor) for path, anchor in found]


def anchors_of(path):
    headings = re.findall(r"^#+ (.*)", path.read_text("utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings}


def test_links_lead_to_files_and_headings():
    broken = [
        (name, path.name, anchor)
        for name in PAGES
        for path, anchor in links_in(name)
        if not path.exists() or (anchor and anchor not in anchors_of(path))
    ]
    assert broken == []


def test_the_readme_lists_every_page():
    listed = {path for path, _ in links_in("README.md")}
    assert set(ROOT.glob("docs/**/*.md")) - listed == set()


def test_every_picture_is_shown():
    linked = {path for name in PAGES for path, _ in links_in(name)}
    assert set(ROOT.glob("docs/images/*")) - linked == set()


def test_the_labels_that_steps_give_in_bold_are_strings_of_the_source():
    layers = "core", "operators", "panels", "scene"
    paths = [path for layer in layers for path in (ROOT / layer).rglob("*.py")]
    source = "".join(path.read_text("utf-8") for path in paths).lower()
    steps = "".join(page for name, page in PAGES.items() if re.search("tasks/|started", name))
    labels = set(re.findall(r"\*\*(\w[^*]*)\*\*", steps))
    assert "Find Route" in labels
    assert {label for label in labels if f'"{label.lower()}"' not in source} == set()


def test_the_source_files_that_the_manual_names_exist():
    named = re.findall(r"`((?:core|formats|scene|tests|tools)/[\w/.]+)`", "".join(PAGES.values()))
    assert named
    assert [name for name in named if not (ROOT / name).exists()] == []
