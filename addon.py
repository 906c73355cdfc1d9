"""Add the operators, the panels and the command to Blender, and take them out again."""

import atexit

import bpy

from . import cli
from .operators import (
    dots,
    edits,
    exports,
    import_edits,
    import_terrain,
    new_edits,
    new_terrain,
    paint,
    pen,
    pointer,
    stamps,
    terrain,
    waters,
)
from .panels import gizmos, long_section, menus, overlay
from .panels.edit import EditPanel, PresetsPanel, QuantitiesPanel
from .panels.paint import LayerList, PaintPanel
from .panels.sidebar import StackList, StackPanel, TerrainPanel
from .scene import registration

_CLASSES = (
    *new_terrain.CLASSES,
    *terrain.CLASSES,
    *paint.CLASSES,
    *new_edits.CLASSES,
    *edits.CLASSES,
    *stamps.CLASSES,
    *waters.CLASSES,
    *pen.CLASSES,
    *pointer.CLASSES,
    *dots.CLASSES,
    *import_terrain.CLASSES,
    *import_edits.CLASSES,
    *exports.CLASSES,
    *menus.CLASSES,
    *gizmos.CLASSES,
    StackList,
    PresetsPanel,
    # The sidebar shows its panels in this order.
    StackPanel,
    EditPanel,
    QuantitiesPanel,
    TerrainPanel,
    LayerList,
    PaintPanel,
)

#: The handle of `blender --command earthworks`, while the add-on is registered.
_command: list[object] = []


def register() -> None:
    if _command:
        return
    registration.register()
    for cls in _CLASSES:
        bpy.utils.register_class(cls)
    menus.register()
    overlay.register()
    long_section.register()
    pointer.register()
    _command.append(bpy.utils.register_cli_command("earthworks", cli.main))
    registration.before_exit(unregister)


def unregister() -> None:
    atexit.unregister(unregister)
    if _command:
        bpy.utils.unregister_cli_command(_command.pop())
        pointer.unregister()
        long_section.unregister()
        overlay.unregister()
        menus.unregister()
        for cls in reversed(_CLASSES):
            bpy.utils.unregister_class(cls)
    registration.unregister()
