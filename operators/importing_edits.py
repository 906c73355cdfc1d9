"""Import edits, from the File menu or by dropping a file on the viewport."""

from pathlib import Path

import bpy
from bpy.props import (
    BoolProperty,
    StringProperty,
)
from bpy.types import Context, Event

from ..core.jobs import Job
from ..formats.edits.read import EDITS_SUFFIXES
from ..scene.actions import edits_files
from ..scene.data.settings import CURVE_OPTIONS, as_property
from .base import TerrainOperator
from .browsing import Dropped, globs
from .jobs import JobOperator

_UNSAVED = {"SKIP_SAVE"}


class ImportEdits(JobOperator, TerrainOperator):
    """Add a GeoJSON file's polygons and lines to the terrain, as areas and corridors"""

    bl_idname = "earthworks.import_edits"
    bl_label = "Import Edits"

    filepath: StringProperty(subtype="FILE_PATH", options=_UNSAVED)
    filter_glob: globs(EDITS_SUFFIXES)
    width: as_property(CURVE_OPTIONS["width"], options=_UNSAVED)
    blend_width: as_property(CURVE_OPTIONS["blend_width"], options=_UNSAVED)
    smoothing: as_property(CURVE_OPTIONS["smoothing"], options=_UNSAVED)
    file_widths: BoolProperty(
        name="Widths from Map",
        description="Use a line's width or lanes where the map gives them, and Width for the rest",
        options=_UNSAVED,
    )
    max_grade: as_property(CURVE_OPTIONS["max_grade"], options=_UNSAVED)
    use_max_grade: BoolProperty(
        name="Use Max Grade", description="Hold the lines to a grade", options=_UNSAVED
    )

    def _defaults(self, context: Context) -> dict[str, float | None]:
        is_set = self.properties.is_property_set
        if not is_set("file_widths"):  # settled before the width is filled in, for redo
            self.file_widths = not is_set("width")
        if not is_set("use_max_grade"):
            self.use_max_grade = is_set("max_grade")
        for name, value in edits_files.suggested_options(self.root(context)).items():
            if not is_set(name):
                setattr(self, name, value)
        sizes = {name: getattr(self, name) for name in ("width", "blend_width", "smoothing")}
        return sizes | {"max_grade": self.max_grade if self.use_max_grade else None}

    def invoke(self, context: Context, event: Event) -> set[str]:
        self._defaults(context)
        if self.filepath:
            return set(context.window_manager.invoke_props_dialog(self, confirm_text="Import"))
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}

    def job(self, context: Context) -> Job[list[str]]:
        path = Path(bpy.path.abspath(self.filepath))
        root, defaults = self.root(context), self._defaults(context)
        job = edits_files.import_edits(root, path, defaults, file_widths=self.file_widths)
        return (yield from job)

    def draw(self, context: Context) -> None:
        self.layout.use_property_split, self.layout.use_property_decorate = True, False
        for name in ("width", "file_widths", "blend_width", "smoothing"):
            self.layout.prop(self, name)
        row = self.layout.row(heading="Max Grade", align=True)
        row.prop(self, "use_max_grade", text="")
        value = row.row()
        value.active = self.use_max_grade
        value.prop(self, "max_grade", text="")


class DroppedEdits(Dropped):
    bl_idname = "EARTHWORKS_FH_edits"
    bl_label = "Terrain Edits"
    bl_import_operator = ImportEdits.bl_idname
    bl_file_extensions = ";".join(EDITS_SUFFIXES)


CLASSES = (ImportEdits, DroppedEdits)
