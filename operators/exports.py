"""The operators under File > Export."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import bpy
from bpy.props import BoolProperty, StringProperty
from bpy.types import Context, Event, UIPopupMenu

from ..core.errors import EarthworksError
from ..formats.exports.contours import CONTOUR_SUFFIXES
from ..formats.exports.engines import ENGINES
from ..formats.exports.meshes import MOST_TEXELS
from ..formats.exports.sections import SECTION_SUFFIXES
from ..formats.exports.writers import WRITTEN_SUFFIXES
from ..formats.files import make_printable
from ..formats.vectors.geojson import GEOJSON_SUFFIXES
from ..scene.actions.files import exports, mesh_export, sections
from ..scene.slicing import Steps
from . import props
from .base import EditOperator, JobOperator, TerrainOperator
from .terrain import ContourProperties


def _declare_cell_size() -> Any:
    description = "The distance between samples. Zero keeps the terrain's own"
    return props.length("Cell Size", description, min=0)


def _show_engine_values(context: Context, lines: Sequence[str]) -> None:
    def draw(menu: UIPopupMenu, context: Context) -> None:
        for line in lines:
            menu.layout.label(text=line)

    context.window_manager.popup_menu(draw, title="Values for the engine", icon="INFO")


class _ExportOperator(JobOperator, TerrainOperator):
    """An export to one file, whose suffix chooses the format."""

    bl_options = {"REGISTER"}
    #: The suffixes that it can write. The first is the default.
    suffixes: tuple[str, ...] = ()

    filepath: StringProperty(subtype="FILE_PATH")
    check_existing: BoolProperty(default=True, options={"HIDDEN"})

    @property
    def path(self) -> Path:
        return Path(bpy.path.abspath(self.filepath))

    def list_allowed_suffixes(self) -> tuple[str, ...]:
        """Those of `suffixes` that go with the other properties."""
        return self.suffixes

    def suggest_name(self, context: Context) -> str:
        return str(self.root(context).name)

    def invoke(self, context: Context, event: Event) -> set[str]:
        if not self.filepath:
            name = bpy.path.clean_name(self.suggest_name(context))
            self.filepath = name + self.list_allowed_suffixes()[0]
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}

    def check(self, context: Context) -> bool:
        """The file browser calls this to have the suffix put right. Return whether it changed."""
        path, allowed = self.path, self.list_allowed_suffixes()
        if path.suffix.lower() in allowed or self.filepath.endswith(("/", "\\")):
            return False
        stem = path.stem if path.suffix.lower() in self.suffixes else path.name
        self.filepath = str(path.with_name(stem + allowed[0]))
        return True


class ExportHeightmap(_ExportOperator):
    """Write the graded terrain at full resolution. The name's suffix chooses the format"""

    bl_idname = "earthworks.export_heightmap"
    bl_label = "Export Heightmap"
    suffixes = WRITTEN_SUFFIXES

    filter_glob: props.file_filter(suffixes)
    preset: props.choice(
        "For",
        "The engine whose size, row order and range to use",
        [
            ("NONE", "Any Program", f"As it is, as {', '.join(suffixes)}"),
            *((key.upper(), each.label, ", ".join(each.suffixes)) for key, each in ENGINES.items()),
        ],
        options=props.REMEMBERED,
    )
    cell_size: _declare_cell_size()
    tile_size: props.count(
        "Tile Size",
        "Write tiles of this many samples a side. Zero is one file",
        options=props.REMEMBERED,
    )
    masks: props.flag(
        "Masks", "Write the edits' masks beside it, as images", options=props.REMEMBERED
    )

    def list_allowed_suffixes(self) -> tuple[str, ...]:
        return self.suffixes if self.preset == "NONE" else ENGINES[self.preset.lower()].suffixes

    def job(self, context: Context) -> Steps[list[str]]:
        engine = None if self.preset == "NONE" else self.preset.lower()
        notes = yield from exports.export_heightmap(
            self.root(context),
            self.path,
            self.cell_size or None,
            masks=self.masks,
            preset=engine,
            tile_size=self.tile_size or None,
        )
        if engine and self.options.is_invoke:
            _show_engine_values(context, notes)
        return notes


class ExportLevel(JobOperator, TerrainOperator):
    """Write heights, paint layers and surfaces for a game engine, with a script to import them"""

    bl_idname = "earthworks.export_level"
    bl_label = "Export Level"
    bl_options = {"REGISTER"}

    directory: StringProperty(description="The folder to export to", subtype="DIR_PATH")
    filter_folder: BoolProperty(default=True, options={"HIDDEN"})
    preset: props.choice(
        "For",
        "The engine whose sizes, axes and form of layers to use",
        [(key.upper(), each.label, "") for key, each in ENGINES.items()],
        options=props.REMEMBERED,
    )
    cell_size: _declare_cell_size()

    def invoke(self, context: Context, event: Event) -> set[str]:
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}

    def job(self, context: Context) -> Steps[list[str]]:
        if not self.directory:
            raise EarthworksError("Choose a folder to export to")
        root, folder = self.root(context), Path(bpy.path.abspath(self.directory))
        cell_size = (self.cell_size, self.cell_size) if self.cell_size else None
        export = yield from exports.export_level(root, folder, self.preset.lower(), cell_size)
        if self.options.is_invoke:
            _show_engine_values(context, export.lines)
        return list(export.lines)


class ExportMesh(_ExportOperator):
    """Write ground, roads, water and walls as a light mesh, with their materials baked"""

    bl_idname = "earthworks.export_mesh"
    bl_label = "Export Mesh"
    suffixes = mesh_export.SUFFIXES

    filter_glob: props.file_filter(suffixes)
    tolerance: props.length(
        "Tolerance", "How far the ground may be from the true one. Zero is the terrain's own", min=0
    )
    texture_size: props.count(
        "Texture Size",
        "Along the ground's longer side. Zero chooses from 1024 to 4096",
        subtype="PIXEL",
        max=MOST_TEXELS,
        options=props.REMEMBERED,
    )

    def job(self, context: Context) -> Steps[list[str]]:
        export = yield from mesh_export.export_mesh(
            self.root(context), self.path, self.tolerance or None, self.texture_size or None
        )
        return list(export.lines)


class ExportContours(ContourProperties, _ExportOperator):
    """Write the terrain's contours as DXF or GeoJSON. The name's suffix chooses the format"""

    bl_idname = "earthworks.export_contours"
    bl_label = "Export Contours"
    suffixes = CONTOUR_SUFFIXES

    filter_glob: props.file_filter(suffixes)

    def job(self, context: Context) -> Steps[list[str]]:
        interval = props.read_typed(self.interval) or None
        return exports.export_contours(self.root(context), self.path, interval, graded=self.graded)


class ExportEdits(_ExportOperator):
    """Write the edits with all their options as GeoJSON, to run in a batch or to import again"""

    bl_idname = "earthworks.export_edits"
    bl_label = "Export Edits"
    suffixes = GEOJSON_SUFFIXES

    filter_glob: props.file_filter(suffixes)

    def job(self, context: Context) -> Steps[list[str]]:
        return exports.export_edits(self.root(context), self.path)


class ExportReport(_ExportOperator):
    """Write every edit's cut, fill, net volume and area as CSV"""

    bl_idname = "earthworks.export_report"
    bl_label = "Export Cut and Fill"
    suffixes = (".csv",)

    filter_glob: props.file_filter(suffixes)

    def job(self, context: Context) -> Steps[list[str]]:
        return exports.export_report(self.root(context), self.path)


class ExportSections(_ExportOperator, EditOperator):
    """Write the active corridor's sections and volumes by station, as an SVG drawing or as CSV"""

    bl_idname = "earthworks.export_sections"
    bl_label = "Export Sections"
    suffixes = SECTION_SUFFIXES

    filter_glob: props.file_filter(suffixes)
    interval: props.length("Interval", "The distance between stations. Zero chooses one", min=0)

    def suggest_name(self, context: Context) -> str:
        return str(self.curve(context).name)

    def job(self, context: Context) -> Steps[list[str]]:
        root, interval = self.root(context), props.read_typed(self.interval) or None
        paths = yield from sections.export_sections(root, self.curve(context), self.path, interval)
        return [f"Wrote {', '.join(make_printable(path.name) for path in paths)}"]


CLASSES = (
    ExportHeightmap,
    ExportLevel,
    ExportMesh,
    ExportContours,
    ExportEdits,
    ExportReport,
    ExportSections,
)
