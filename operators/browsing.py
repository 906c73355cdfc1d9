"""What the operators that take a file share."""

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


def globs(suffixes: tuple[str, ...]) -> Any:
    return StringProperty(default=";".join(f"*{suffix}" for suffix in suffixes), options={"HIDDEN"})


class Dropped(FileHandler):
    @classmethod
    def poll_drop(cls, context: Context) -> bool:
        return bool(context.area and context.area.type == "VIEW_3D")
