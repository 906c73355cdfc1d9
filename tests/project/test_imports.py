"""Imports point one way, and only the layers that face Blender know of it."""

import ast
import graphlib
import subprocess
import sys
from importlib.util import resolve_name

import pytest

from support.sources import MODULES, PACKAGES

BLENDER = {"blf", "bmesh", "bpy", "bpy_extras", "gpu", "gpu_extras", "mathutils"}
#: What each layer may import, besides itself, numpy and the standard library.
ALLOWED = {
    "core": {"llvmlite", "numba", "platformdirs", "shapely"},
    "formats": {"core", "shapely"},
    "cli": {"formats", "core", "requirements"},
    "scene": {"formats", "core", *BLENDER},
    "operators": {"scene", "formats", "core", *BLENDER},
    "panels": {"operators", "scene", "formats", "core", *BLENDER},
    "addon": {"panels", "operators", "scene", "cli", "formats", "core", *BLENDER},
    "requirements": set(),
    "__init__": {"addon", "scene", "formats", "core", "requirements", "bpy"},
}
#: Within a folder, each room or module imports only from itself and from those before it.
ORDER = {
    "core": "errors arrays checks progress parallel kernels geometry field edits apply resolve "
    "alignment sections meshing terrain drafts frozen contours basins fitting route landscape",
    "core.resolve": "sizes spot_heights grade_line superelevation survey structures shores "
    "junctions rivers footprints centre_line targets floods terraces cliffs banks spans balance "
    "edit spills stack network",
    "formats": "files libraries scratch transaction archives crs placement migration tables axes "
    "rasters vectors points heightmaps stamps edits exports levels batch",
    "scene": "slicing data materials curves recovery tiles migration outputs update actions idle "
    "registration handles terrain",
    "scene.actions": "selection updates queries stack terrain edits viewport files",
    "scene.tiles": "base created adopted kinds",
}


def imports_of(module):
    """The full name of each module that one imports, anywhere in its code."""
    for node in ast.walk(ast.parse(MODULES[module].read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            base = resolve_name("." * node.level + (node.module or ""), module.rpartition(".")[0])
            # Installed as an extension, the package has another name.
            assert node.level or not base.startswith("earthworks"), f"{module} names the package"
            for alias in node.names:
                names = f"{base}.{alias.name}", f"{base}.{alias.name}.__init__", f"{base}.__init__"
                yield next((name for name in names if name in MODULES), base)


def layer_of(module):
    return module.removeprefix("earthworks.").split(".")[0]


def room_of(module, folder):
    """The room or module directly in `folder` that holds a module, if one does."""
    prefix = f"earthworks.{folder}."
    return module.removeprefix(prefix).split(".")[0] if module.startswith(prefix) else None


def test_every_layer_and_room_has_a_rule():
    assert {layer_of(module) for module in MODULES} == set(ALLOWED)
    with_rooms = {name.rpartition(".")[0] for name in PACKAGES if name.count(".") > 1}
    assert with_rooms == {f"earthworks.{folder}" for folder in ORDER}
    for folder, order in ORDER.items():
        assert {room_of(module, folder) for module in MODULES} == {*order.split(), "__init__", None}


@pytest.mark.parametrize("package", sorted(PACKAGES))
def test_a_room_says_what_it_holds(package):
    assert ast.get_docstring(ast.parse(MODULES[f"{package}.__init__"].read_bytes()))


@pytest.mark.parametrize("folder", ORDER)
def test_a_room_imports_only_from_those_before_it(folder):
    rank = {room: place for place, room in enumerate(["__init__", *ORDER[folder].split()])}
    wrong = [
        f"{module} imports {name}"
        for module in MODULES
        if room_of(module, folder)
        for name in imports_of(module)
        if rank.get(room_of(name, folder), 0) > rank[room_of(module, folder)]
    ]
    assert not wrong


@pytest.mark.parametrize("layer", ALLOWED)
def test_a_layer_imports_only_from_below(layer):
    allowed = {layer, "numpy", *ALLOWED[layer], *sys.stdlib_module_names}
    wrong = [
        f"{module} imports {name}"
        for module in MODULES
        if layer_of(module) == layer
        for name in imports_of(module)
        if layer_of(name) not in allowed
    ]
    assert not wrong


def test_no_modules_import_each_other_in_a_circle():
    graph = {module: set(imports_of(module)) & MODULES.keys() for module in MODULES}
    assert set(graphlib.TopologicalSorter(graph).static_order()) == set(MODULES)


def test_the_package_and_its_command_load_no_compiler_and_no_file_library():
    script = (
        "import sys; before = set(sys.modules); import earthworks.cli;"
        "print(*{name.split('.')[0] for name in set(sys.modules) - before})"
    )
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True, timeout=60).split()
    others = {name for name in loaded if not name.startswith(("_", "cython"))}
    assert others - sys.stdlib_module_names == {"earthworks", "numpy", "shapely"}
