"""Reshape heightmap terrain under curves. Only the names in `__all__` are public."""

# ruff: noqa: E402
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

from .requirements import VERSION as _VERSION
from .requirements import check as _check_requirements

_check_requirements()  # ahead of the imports that would fail with no advice

from .core.apply.layer_options import Layer
from .core.contours import contours
from .core.edits.shapes import Area, Corridor
from .core.errors import EarthworksError, EarthworksWarning
from .core.landscape.ground import generate
from .core.route.finder import find_route
from .core.terrain.figures import resolve, volumes
from .core.terrain.heightfield import Heightfield, apply_to_points
from .core.terrain.lifting import lift_stamp
from .formats import stamps as _stamps  # noqa: F401 (it lets an Area read its stamp's file)
from .formats.edits.paint import read_paint
from .formats.edits.reader import read_edits
from .formats.edits.writer import write_edits
from .formats.exports.contours import write_contours
from .formats.exports.heightmaps import write_heightmap, write_mask
from .formats.exports.meshes import write_mesh
from .formats.exports.sections import write_sections
from .formats.heightmaps import read_heightmap
from .formats.levels.level import write_level
from .formats.libraries import providers as _providers

if TYPE_CHECKING:
    from .scene.terrain import Terrain as Terrain

__version__ = _VERSION
__all__ = [
    "Area",
    "Corridor",
    "EarthworksError",
    "EarthworksWarning",
    "Heightfield",
    "Layer",
    "apply_to_points",
    "contours",
    "find_route",
    "generate",
    "lift_stamp",
    "read_edits",
    "read_heightmap",
    "read_paint",
    "register",
    "resolve",
    "unregister",
    "volumes",
    "write_contours",
    "write_edits",
    "write_heightmap",
    "write_level",
    "write_mask",
    "write_mesh",
    "write_sections",
]


def _expose_blenders_libraries() -> None:
    import bpy

    if bpy.app.version >= (4, 4):  # from then on, the bpy module hides its bundled libraries
        bpy.utils.expose_bundled_modules()


# Blender is imported only when it is asked for, so that all the above works without it.
if find_spec("bpy"):
    __all__ += ["Terrain"]
    _providers["OpenImageIO"] = _expose_blenders_libraries


if not TYPE_CHECKING:  # or a type checker would let any misspelt name pass

    def __getattr__(name: str) -> Any:
        if name == "glTF2ExportUserExtension":  # which Blender's exporter looks for
            from .scene.data.patches import GltfHooks

            return GltfHooks
        if name != "Terrain":
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from .scene.terrain import Terrain

        return Terrain


def register() -> None:
    """Add the operators, panels and live update to Blender. Enabling the add-on does this."""
    from . import addon

    addon.register()


def unregister() -> None:
    """Take out all that `register` added. Terrains stay in the file."""
    from . import addon

    addon.unregister()
