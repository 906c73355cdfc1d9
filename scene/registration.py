"""Switch on the stored settings and the live update, which scripts need even with no interface."""

import atexit
import typing
from collections.abc import Callable

import bpy

from . import idle
from .data import settings
from .update import handlers

_MODULES = (settings, handlers, idle)


def register() -> None:
    """Do nothing if this has been done."""
    if not hasattr(bpy.types.Object, "earthworks"):
        for module in _MODULES:
            module.register()
        before_exit(unregister)
        before_exit(_forget_annotations)


def before_exit(undo: Callable[[], None]) -> None:
    """Have a registration undone at exit, where that is needed and safe.

    A handler or a property's callback that is left hangs or crashes the bpy module. The application
    clears them itself, and has freed its data by the time that Python exits.
    """
    if getattr(bpy.app, "module", not bpy.app.binary_path):  # older versions have only the path
        atexit.register(undo)


def _forget_annotations() -> None:
    """numba keeps the `typing` module alive to the last, and with it all that its caches hold.

    Blender's glTF exporter puts bpy's classes there, and the bpy module would then never end.
    """
    for clear in getattr(typing, "_cleanups", ()):
        clear()


def unregister() -> None:
    atexit.unregister(unregister)
    if typing.cast(typing.Any, settings.EditSettings).is_registered:
        for module in reversed(_MODULES):
            module.unregister()
