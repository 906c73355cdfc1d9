"""What the imports share: they take files from the file browser, or from a drop on a view."""

import textwrap
from collections.abc import Iterable
from operator import attrgetter
from pathlib import Path
from typing import Any

import bpy
from bpy.props import BoolProperty, CollectionProperty, StringProperty
from bpy.types import Context, Event, FileHandler, OperatorFileListElement

from ..core.errors import EarthworksError
from . import props
from .base import JobOperator


class ImportOperator(JobOperator):
    """An import first gets its files, and then may ask about them in a dialog.

    Blender cannot open a dialog from the file browser. So once the browser has been confirmed, the
    operator invokes itself anew with the files, just as a drop on the viewport does.
    """

    filepath: StringProperty(subtype="FILE_PATH", options=props.FRESH)
    directory: StringProperty(subtype="DIR_PATH", options=props.HIDDEN)
    files: CollectionProperty(type=OperatorFileListElement, options=props.HIDDEN)
    #: Whether the file browser is open.
    browsing: BoolProperty(options=props.HIDDEN)
    #: Whether another import has invoked this one.
    handed_on: BoolProperty(options=props.HIDDEN)

    #: What the dialog says above its properties.
    _message = ""

    def ask(self, context: Context) -> set[str]:
        """Look at the chosen files, and then open the dialog or execute."""
        raise NotImplementedError

    def invoke(self, context: Context, event: Event) -> set[str]:
        if self.filepath or self.files:
            return self.ask(context)
        self.browsing = True
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}

    def execute(self, context: Context) -> set[str]:
        if self.browsing:
            own = attrgetter(type(self).bl_idname)(bpy.ops)
            return self.hand_on(own, self.list_browsed())
        self._message = ""
        return super().execute(context)

    def may_start_now(self) -> bool:
        """The browser records an undo step when its operator returns. That must not be mid-job."""
        return not self.handed_on

    def list_browsed(self) -> set[str]:
        """The properties whose values are to outlast the file browser."""
        return set(self.as_keywords(ignore=("browsing",)))

    def hand_on(self, to: Any, names: Iterable[str]) -> set[str]:
        """Invoke the import `to` with these files, and with those of `names` that are given."""
        given = {name: getattr(self, name) for name in filter(self.is_given, names)}
        given |= {"files": [{"name": each.name} for each in self.files], "handed_on": True}
        try:
            to("INVOKE_DEFAULT", True, **given)
        except RuntimeError as error:  # which is how a nested operator's refusal arrives
            self.refuse(EarthworksError(str(error).removeprefix("Error: ").strip()))
        return {"CANCELLED"}  # the other call is the one to undo and redo

    def read_paths(self) -> list[Path]:
        names = [each.name for each in self.files if each.name]
        if not (names or self.filepath):
            raise EarthworksError("No file was chosen. Give a filepath")
        folder = Path(bpy.path.abspath(self.directory))
        return [folder / name for name in names] or [Path(bpy.path.abspath(self.filepath))]

    def open_dialog(self, context: Context, message: str = "", *, width: int = 420) -> set[str]:
        self._message, manager = message, context.window_manager
        return set(manager.invoke_props_dialog(self, width=width, confirm_text="Import"))

    def draw_message(self) -> None:
        self.layout.use_property_split, self.layout.use_property_decorate = True, False
        for line in textwrap.wrap(self._message, 68):
            self.layout.label(text=line)


class DropHandler(FileHandler):
    """Starts an import for files that are dropped on a 3D view."""

    @classmethod
    def poll_drop(cls, context: Context) -> bool:
        return bool(context.area and context.area.type == "VIEW_3D")
