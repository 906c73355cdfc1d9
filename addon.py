"""Add everything to Blender, and take it out again."""

import atexit
from typing import Any

import bpy

from . import cli
from .operators import (
    adding,
    contours,
    drawing,
    exporting,
    generating,
    importing_edits,
    importing_heightmaps,
    pointing,
    reusing,
    routing,
    stack,
    terrain,
)
from .panels import edit as edit_panels
from .panels import gizmos, menus, overlay
from .panels import stack as stack_panels
from .panels import terrain as terrain_panels
from .scene import registration

_OPERATORS = (
    adding,
    contours,
    drawing,
    exporting,
    generating,
    importing_edits,
    importing_heightmaps,
    pointing,
    reusing,
    routing,
    stack,
    terrain,
)
_PANELS = stack_panels, edit_panels, terrain_panels, menus, gizmos
_CLASSES = [cls for module in (*_OPERATORS, *_PANELS) for cls in module.CLASSES]

#: The handle of `blender --command earthworks`, while the add-on is registered.
_command: list[Any] = []


def register() -> None:
    if _command:
        return
    registration.register()
    for cls in _CLASSES:
        bpy.utils.register_class(cls)
    menus.register()
    overlay.register()
    pointing.register()
    _command.append(bpy.utils.register_cli_command("earthworks", cli.main))
    registration.before_exit(unregister)


def unregister() -> None:
    atexit.unregister(unregister)
    if _command:
        bpy.utils.unregister_cli_command(_command.pop())
        pointing.unregister()
        overlay.unregister()
        menus.unregister()
        for cls in reversed(_CLASSES):
            bpy.utils.unregister_class(cls)
    registration.unregister()
