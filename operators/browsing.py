"""What the operators that take a file share."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import bpy
from bpy.props import StringProperty
from bpy.types import Context, FileHandler

from ..core.errors import EarthworksError

AUTO = "AUTO", "Automatic", "As the file says"
HEIGHT_UNIT_ITEMS = [AUTO, ("M", "Metres", ""), ("FT", "Feet", ""), ("US_FT", "US Survey Feet", "")]


def chosen_paths(operator: Any) -> list[Path]:
    """From an operator's `files` and `directory`, or else its `filepath`."""
    names = [each.name for each in operator.files if each.name]
    if not (names or operator.filepath):
        raise EarthworksError("No file was chosen. Give a filepath")
    folder = Path(bpy.path.abspath(operator.directory))
    return [folder / name for name in names] or [Path(bpy.path.abspath(operator.filepath))]


def hand_on(operator: Any, to: Any, names: Iterable[str]) -> set[str]:
    """Invoke the import `to` with an operator's `files`, and those of `names` that are set."""
    is_set = operator.properties.is_property_set
    given = {name: getattr(operator, name) for name in names if name != "browsing" and is_set(name)}
    given["files"] = [{"name": each.name} for each in operator.files]
    try:
        to("INVOKE_DEFAULT", True, **given)
    except RuntimeError as error:  # which is how a nested operator's refusal arrives
        operator.refuse(EarthworksError(str(error).removeprefix("Error: ").strip()))
    return {"CANCELLED"}  # that call is the one to undo


def hint_of(item: str) -> str | None:
    return None if item == AUTO[0] else item.lower().replace("_", "-")


def globs(suffixes: tuple[str, ...]) -> Any:
    return StringProperty(default=";".join(f"*{suffix}" for suffix in suffixes), options={"HIDDEN"})


class Dropped(FileHandler):
    @classmethod
    def poll_drop(cls, context: Context) -> bool:
        return bool(context.area and context.area.type == "VIEW_3D")
