"""Tiles share their faces in memory, with each other and with undo, until something copies them."""

import ast

from support.sources import MODULES

COLLECTIONS = {"vertices", "edges", "loops", "polygons"}


def conditions(tree):
    """Each expression that is asked whether it is true."""
    for node in ast.walk(tree):
        if isinstance(node, ast.If | ast.IfExp | ast.While):
            yield node.test
        elif isinstance(node, ast.BoolOp):
            yield from node.values
        elif isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.Not):
            yield node.operand
        elif isinstance(node, ast.comprehension):
            yield from node.ifs


def test_no_collection_of_a_mesh_is_asked_whether_it_is_true():
    """Blender answers that by making the array writable. `len` leaves it shared."""
    asked = [
        f"{module}:{node.lineno}"
        for module, path in MODULES.items()
        for node in conditions(ast.parse(path.read_bytes()))
        if isinstance(node, ast.Attribute)
        and node.attr in COLLECTIONS
        and ast.unparse(node.value).endswith(("mesh", "data"))
    ]
    assert asked == []
