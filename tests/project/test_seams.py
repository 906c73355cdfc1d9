"""The tests of Blender's side know the add-on only by its public names and by `support.seams`."""

import ast
import re

import pytest

import earthworks as ew
from support import ROOT

TESTS = ROOT / "tests"
OUTSIDERS = sorted(
    path
    for folder in (TESTS / "blender", TESTS / "window", ROOT / "examples")
    for path in folder.rglob("*.py")
)
#: `cli` has the command's entry point.
PUBLIC = {*ew.__all__, "Terrain", "cli", "__all__", "__name__", "__version__"}
LAYERS_WITH_BLENDER = {"addon", "operators", "panels", "scene"}


def names_in(path):
    """The names directly in the package that a file imports, looks up, or gives as text."""
    for node in ast.walk(ast.parse(path.read_bytes())):
        match node:
            case ast.Import(names):
                dotted = [each.name for each in names]
            case ast.ImportFrom(module, names):
                dotted = [f"{module}.{each.name}" for each in names]
            case ast.Attribute(ast.Name("ew" | "earthworks"), name):
                dotted = [f"earthworks.{name}"]
            case ast.Constant(str(text)):  # as for `monkeypatch`, or a script in another process
                dotted = re.findall(r"earthworks\.(?:core|formats|operators|panels|scene)\b", text)
            case _:
                dotted = []
        yield from re.findall(r"\bearthworks\.(\w+)", " ".join(dotted))


def test_the_tests_of_blenders_side_and_the_examples_use_only_public_names():
    inside = [
        f"{path.name} uses earthworks.{name}"
        for path in OUTSIDERS
        for name in sorted(set(names_in(path)) - PUBLIC)
    ]
    assert OUTSIDERS
    assert not inside, "\n".join(inside)


def test_no_other_helper_has_a_way_into_blenders_side():
    helpers = (TESTS / "support").glob("*.py")
    inside = [path.name for path in helpers if LAYERS_WITH_BLENDER.intersection(names_in(path))]
    assert sorted(inside) == ["seams.py", "work_seam.py"]


def test_every_seam_is_in_use():
    seams = re.findall(r"^def ([a-z]\w*)", (TESTS / "support/seams.py").read_text("utf-8"), re.M)
    text = "".join(path.read_text("utf-8") for path in TESTS.rglob("*.py"))
    assert seams and [name for name in seams if not re.search(rf"\bseams\.{name}\b", text)] == []


@pytest.mark.parametrize(
    "line",
    [
        "from earthworks.scene.update import state",
        "from earthworks import scene",
        "import earthworks.scene.idle",
        "from bl_ext.user_default.earthworks.scene import idle",
        "ew.scene.idle.tick()",
        "monkeypatch.setattr('earthworks.scene.idle.tick', None)",
    ],
)
def test_each_way_in_is_noticed(line, tmp_path):
    (tmp_path / "test.py").write_text(line)
    assert "scene" in names_in(tmp_path / "test.py")
