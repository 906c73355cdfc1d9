"""Replace all of an edit's options: with a preset's, a saved preset's, or another edit's.

A saved preset is a JSON file in Blender's folder of presets, and not the usual Python one. So its
lengths can be metres in any scene, and loading somebody else's preset runs no code. Its stamp, if
it has one, is a heightmap in the same folder.
"""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote

import bpy
from bpy.types import Object

from ....core.errors import EarthworksError
from ....formats.files import label_errors, parse_json
from ....formats.migration import FORMAT_VERSION, upgrade_preset
from ....formats.stamps import KEY_PATTERN, locate_stamp, name_stamp_file, write_stamps
from ....formats.transaction import write_atomically
from ...data import units
from ...data.members import CURVE_TYPES, edit_root
from ...data.settings import edit_settings, read_options, require_editable, write_options
from ...update import state
from .options import (
    DEFAULTS,
    EditRequest,
    check_options,
    choose_options,
    provide_slots,
    provide_surfaces,
    refine_curve,
)
from .order import StackOrder

#: The options that belong to one curve and its place. They are never copied or saved.
_UNSHARED = "height", "seed", "evaluated", "mute"


def apply_preset(root: Object, curve: Object, preset: str | None, *, natural: bool) -> None:
    """Give an edit one of the built-in presets, at sizes that suit its curve."""
    before = read_options(curve)
    kept = {name: before[name] for name in ("mute", "evaluated", "mask", "paint")}
    if not kept["paint"]:  # then the preset may bring its own
        del kept["paint"]
    if preset == "stamp":
        kept |= {name: before[name] for name in ("stamp", "stamp_midlevel")}
    tiles = state.live_terrain_of(root).placed()
    _replace_options(root, curve, choose_options(tiles, curve, EditRequest(preset, kept, natural)))
    provide_surfaces(root, [curve])


def copy_options(source: Object, curves: Sequence[Object]) -> None:
    """Give one edit's options to others, which may belong to any terrain."""
    for curve in curves:
        require_editable(edit_root(curve))
    options = _keep_shared(read_options(source))
    for curve in curves:
        _replace_options(edit_root(curve), curve, options)


def _replace_options(root: Object, curve: Object, options: Mapping[str, Any]) -> None:
    """Make an edit another kind of thing, with the resolution and the place that suit that."""
    before = read_options(curve)
    write_options(curve, options)
    provide_slots(root, options)
    if options["roughness"] and edit_settings(curve).owned and curve.type in CURVE_TYPES:
        refine_curve(root, curve)
    sorted_by = "surface", "meet", "protect", "terrace_height", "high_side"
    if any(before[name] != options[name] for name in sorted_by):
        StackOrder(root).sort_again(curve)


def _keep_shared(options: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in options.items() if name not in _UNSHARED}


def list_saved_presets() -> list[str]:
    return sorted((unquote(path.stem) for path in get_folder().glob("*.json")), key=str.casefold)


def save_preset(root: Object, curve: Object, name: str) -> None:
    """Any name will do. What a file's name cannot hold is spelt as it would be in a URL."""
    if not name.strip():
        raise EarthworksError("A preset needs a name. Type one")
    stem = "".join(each if each.isalnum() else quote(each, safe=" ") for each in name.strip())
    path = get_folder() / f"{stem}.json"
    with label_errors(path):
        if path.exists():
            raise EarthworksError("There is a preset of that name. Remove it, or type another")
        path.parent.mkdir(parents=True, exist_ok=True)
    options = units.scale_options(_keep_shared(read_options(curve)), units.metres_of(root))
    text = json.dumps({"version": FORMAT_VERSION, **options}, indent=2, default=name_stamp_file)
    with write_atomically() as transaction:
        write_stamps(filter(None, [options["stamp"]]), path.parent, transaction)
        temporary = transaction.reserve(path)
        with label_errors(path):
            temporary.write_text(text + "\n", encoding="utf-8")


def load_preset(root: Object, curve: Object, name: str) -> None:
    with label_errors(path := _find_saved(name)):
        saved = parse_json(path.read_bytes())
        if not isinstance(saved, dict):
            raise EarthworksError("It holds no options. Save the preset again")
        saved["stamp"] = locate_stamp(saved.get("stamp"), path)
        options = _keep_shared(DEFAULTS | check_options(upgrade_preset(saved)))
    _replace_options(root, curve, units.scale_options(options, 1 / units.metres_of(root)))
    provide_surfaces(root, [curve])


def remove_preset(name: str) -> None:
    """A stamp that was saved with it goes too, unless another preset has the same."""
    with label_errors(path := _find_saved(name)):
        own = _list_stamp_files(path)
        path.unlink()
        for stamp in own.difference(*map(_list_stamp_files, path.parent.glob("*.json"))):
            stamp.unlink()


def _list_stamp_files(preset: Path) -> set[Path]:
    """The preset is only searched, and not parsed, so that a damaged one can be removed too."""
    text, saved = preset.read_bytes(), preset.parent.glob(f"*{KEY_PATTERN}.exr")
    return {each for each in saved if json.dumps(each.name).encode() in text}


def get_folder() -> Path:
    """Where the user's presets are saved."""
    return Path(bpy.utils.user_resource("SCRIPTS", path="presets"), "earthworks")


def _find_saved(name: str) -> Path:
    """The files are searched, since one that came from elsewhere may spell its name otherwise."""
    for path in get_folder().glob("*.json"):
        if unquote(path.stem) == name:
            return path
    raise EarthworksError(f"There is no saved preset named '{name}'")
