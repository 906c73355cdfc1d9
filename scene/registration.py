"""Switch on the stored settings and the live update, which scripts need even with no interface."""

import atexit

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
        # A handler or a property's callback that is still there at exit hangs or crashes bpy 4.
        atexit.register(unregister)


def unregister() -> None:
    atexit.unregister(unregister)
    if settings.EditSettings.is_registered:
        for module in reversed(_MODULES):
            module.unregister()
