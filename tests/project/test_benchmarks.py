"""The benchmarks take too long to run here, but all that they name in the package must exist."""

import ast
from pkgutil import resolve_name

import pytest

from support import ROOT

pytest.importorskip("bpy")


def names_in(tree):
    """The dotted name of all that some code imports from the package, or looks up in that."""
    imported = {"ew": "earthworks"}
    for node in ast.walk(tree):
        if isinstance(node, ast.Constant) and "from earthworks" in str(node.value):
            yield from names_in(ast.parse(node.value))  # a script for another process
        elif isinstance(node, ast.ImportFrom) and node.module.startswith("earthworks"):
            imported |= {it.asname or it.name: f"{node.module}.{it.name}" for it in node.names}
    yield from imported.values()
    for node in ast.walk(tree):
        if isinstance(node, ast.Attribute) and (owner := imported.get(ast.unparse(node.value))):
            yield f"{owner}.{node.attr}"


@pytest.mark.parametrize("path", sorted((ROOT / "benchmarks").glob("*.py")), ids=lambda it: it.stem)
def test_all_that_a_benchmark_names_exists(path):
    for name in names_in(ast.parse(path.read_bytes())):
        assert resolve_name(name) is not None, name
