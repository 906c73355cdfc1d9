"""What the operators that take a file share."""

from typing import Any

from bpy.props import StringProperty
from bpy.types import Context, FileHandler


def globs(suffixes: tuple[str, ...]) -> Any:
    return StringProperty(default=";".join(f"*{suffix}" for suffix in suffixes), options={"HIDDEN"})


class Dropped(FileHandler):
    @classmethod
    def poll_drop(cls, context: Context) -> bool:
        return bool(context.area and context.area.type == "VIEW_3D")
