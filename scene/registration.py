"""Switch on the stored settings and the live update, which scripts need even with no interface."""

import atexit
from collections.abc import Callable

import bpy

from . import idle
from .data import settings
from .update import live

_MODULES = (settings, live, idle)


def register() -> None:
    """Do nothing if this has been done."""
    if not hasattr(bpy.types.Object, "earthworks"):
        for module in _MODULES:
            module.register()
        before_exit(unregister)


def before_exit(undo: Callable[[], None]) -> None:
    """Have a registration undone at exit, where that is needed and safe.

    A handler or a property's callback that is left hangs or crashes the bpy module. The application
    clears them itself, and has freed its data by the time that Python exits.
    """
    if getattr(bpy.app, "module", not bpy.app.binary_path):  # older versions have only the path
        atexit.register(undo)


def unregister() -> None:
    atexit.unregister(unregister)
    if settings.EditSettings.is_registered:
        for module in reversed(_MODULES):
            module.unregister()
