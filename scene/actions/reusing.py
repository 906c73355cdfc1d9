"""Give one edit's options to others: at once, or by way of a saved preset.

A preset is a JSON file in Blender's folder of presets, and not the usual Python one. So its lengths
can be metres in any scene, and loading somebody else's runs no code.
"""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote

import bpy
from bpy.types import Object

from ...core.errors import EarthworksError
from ...formats.drafts import replacing
from ...formats.files import naming, parse_json, read_text
from ...formats.migration import FORMAT_VERSION, preset_options
from ..data import units
from ..data.members import edit_root
from ..data.settings import read_options, require_editable
from . import furnishing, stacking

#: What belongs to one curve and its place, and is never handed on.
_OWN = "height", "seed", "evaluated", "mute"


def _shared(options: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in options.items() if name not in _OWN}


def copy_options(source: Object, curves: Sequence[Object]) -> None:
    for curve in curves:
        require_editable(edit_root(curve))
    options = _shared(read_options(source))
    for curve in curves:
        stacking.replace_options(edit_root(curve), curve, options)


def _folder() -> Path:
    return Path(bpy.utils.user_resource("SCRIPTS", path="presets"), "earthworks")


def _file(name: str) -> Path:
    """Any name will do: what a file's name cannot hold is spelt as it is in a URL."""
    if not name.strip():
        raise EarthworksError("A preset needs a name. Type one")
    spelt = "".join(each if each.isalnum() else quote(each, safe=" ") for each in name.strip())
    return _folder() / f"{spelt}.json"


def _saved(name: str) -> Path:
    """A file that came from elsewhere may spell its name in another way."""
    for path in _folder().glob("*.json"):
        if unquote(path.stem) == name:
            return path
    raise EarthworksError(f"There is no saved preset named '{name}'")


def saved_names() -> list[str]:
    return sorted((unquote(path.stem) for path in _folder().glob("*.json")), key=str.casefold)


def save_preset(root: Object, curve: Object, name: str) -> None:
    path, options = _file(name), _shared(read_options(curve))
    options = units.scaled_options(options, units.metres_of(root))
    with naming(path):
        if path.exists():
            raise EarthworksError("There is a preset of that name. Remove it, or type another")
        path.parent.mkdir(parents=True, exist_ok=True)
    text = json.dumps({"version": FORMAT_VERSION, **options}, indent=2)
    with replacing() as drafts:
        draft = drafts.of(path)
        with naming(path):
            draft.write_text(text + "\n", encoding="utf-8")


def load_preset(root: Object, curve: Object, name: str) -> None:
    with naming(path := _saved(name)):
        saved = parse_json(read_text(path))
        if not isinstance(saved, dict):
            raise EarthworksError("It holds no options. Save the preset again")
        options = _shared(stacking.DEFAULTS | stacking.checked(preset_options(saved)))
    options = units.scaled_options(options, 1 / units.metres_of(root))
    stacking.replace_options(root, curve, options)
    furnishing.provide_surfaces(root, [curve])


def remove_preset(name: str) -> None:
    with naming(path := _saved(name)):
        path.unlink()
