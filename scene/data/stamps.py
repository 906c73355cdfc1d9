"""Stamps in a .blend. Each is stored once, on a palette, however many edits have it.

A curve names its stamp by the key, which is a hash of the heights. So what is cached by key is
right after any undo. The curve also points to the palette, which keeps that in the file and brings
it along on Append.
"""

from weakref import WeakValueDictionary

import bpy
import numpy as np
from bpy.types import Palette

from ...core.field.stamps import Stamp

_KEY = "earthworks_stamp_key"
#: The stamps that some edit still holds, with the tables that have been made of them.
_loaded: "WeakValueDictionary[str, Stamp]" = WeakValueDictionary()


def store_stamp(stamp: Stamp) -> Palette:
    """Return the palette that holds a stamp. It is made if the file has none."""
    _loaded.setdefault(stamp.key, stamp)
    for palette in bpy.data.palettes:
        if palette.get(_KEY) == stamp.key and not palette.library:
            return palette
    palette = bpy.data.palettes.new(".Earthworks Stamp")
    palette.use_fake_user = False
    palette["heights"], palette["shape"] = stamp.heights.ravel(), stamp.heights.shape
    palette["label"], palette[_KEY] = stamp.name, stamp.key
    return palette


def find_stamp(key: str) -> Stamp | None:
    """Return the file's stamp with that key, if there is one."""
    if stamp := _loaded.get(key):
        return stamp
    for palette in bpy.data.palettes:
        if palette.get(_KEY) == key:
            heights = np.frombuffer(palette["heights"], np.float32).reshape(palette["shape"][:])
            stamp = _loaded[key] = Stamp(heights, palette["label"])
            break
    return stamp
