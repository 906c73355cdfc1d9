"""Keep a map's properties as the custom properties of a curve, and read them again for export."""

import json
import re
from collections.abc import Mapping
from typing import Any

from bpy.types import Object

from ....formats.files import make_printable

#: Blender's limits: the bytes in a property's name, and the largest whole number that it holds
#: as an integer and as a float.
_NAME_BYTES, _LARGEST_INT, _LARGEST_WHOLE = 63, 2**31 - 1, 2**53


def store_properties(curve: Object, properties: Mapping[str, Any]) -> None:
    """Lists and objects become JSON text, as they do in a GIS. Long names are cut short."""
    for key, value in properties.items():
        name = _clean_text(key).encode()[:_NAME_BYTES].decode(errors="ignore")
        if value is not None and _is_free(curve, name):
            curve[name] = _convert_value(value)


def read_properties(curve: Object) -> dict[str, Any]:
    """Return the curve's name, and its custom properties that are text, numbers or flags."""
    found = {}
    for name, value in curve.items():
        if _is_free(curve, name) and isinstance(value, str | int | float):
            is_large = isinstance(value, float) and _LARGEST_INT < abs(value) <= _LARGEST_WHOLE
            found[name] = int(value) if is_large and int(value) == value else value
    # Blender numbers and shortens the names of objects. Any other difference is the user's wish.
    mapped, stem = str(found.get("name", "")), re.sub(r"\.\d{3,}$", "", curve.name)
    is_cut = len(stem.encode()) > _NAME_BYTES - 8 and mapped.startswith(stem)
    return found | {"name": mapped if mapped == stem or is_cut else curve.name}


def _is_free(curve: Object, name: str) -> bool:
    """Before Blender 5, add-ons keep their settings among the custom properties."""
    declared = curve.bl_rna.properties.get(name)
    is_taken = declared is not None and declared.is_runtime
    return bool(name) and not (is_taken or name.startswith(("earthworks", "_RNA_UI")))


def _convert_value(value: Any) -> str | float:
    if isinstance(value, int) and abs(value) > _LARGEST_INT:
        return float(value) if abs(value) <= _LARGEST_WHOLE else str(value)
    if isinstance(value, int | float):
        return value
    if not isinstance(value, str):
        plain = value.tolist() if hasattr(value, "tolist") else value
        value = json.dumps(plain, ensure_ascii=False, default=str)
    return _clean_text(value)


def _clean_text(text: str) -> str:
    return make_printable(text.replace("\0", ""))
