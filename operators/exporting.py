"""File > Export."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import bpy
from bpy.props import BoolProperty, EnumProperty, FloatProperty, IntProperty, StringProperty
from bpy.types import Context, Event

from ..core.errors import EarthworksError
from ..formats.features.geojson import GEOJSON_SUFFIXES
from ..formats.writing.engines import ENGINES
from ..formats.writing.heightmaps import WRITTEN_SUFFIXES
from ..formats.writing.meshes import MOST_TEXELS
from ..scene.actions import edits_files, import_export, levels, mesh_export
from ..scene.slicing import Steps
from .base import TerrainOperator
from .browsing import globs
from .jobs import JobOperator


def _cell_size() -> Any:
    return FloatProperty(
        name="Cell Size",
        description="The distance between samples. Zero keeps the terrain's own",
        subtype="DISTANCE",
        min=0,
        options={"SKIP_SAVE"},
    )


class Export(JobOperator, TerrainOperator):
    bl_options = {"REGISTER"}
    suffixes: tuple[str, ...] = ()

    filepath: StringProperty(subtype="FILE_PATH")
    check_existing: BoolProperty(default=True, options={"HIDDEN"})

    @property
    def path(self) -> Path:
        return Path(bpy.path.abspath(self.filepath))

    def _allowed(self) -> tuple[str, ...]:
        return self.suffixes

    def invoke(self, context: Context, event: Event) -> set[str]:
        if not self.filepath:
            self.filepath = bpy.path.clean_name(self.root(context).name) + self._allowed()[0]
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}

    def check(self, context: Context) -> bool:
        """The file browser calls this to have the name's suffix put right."""
        if self.path.suffix.lower() in self._allowed() or self.filepath.endswith(("/", "\\")):
            return False
        stem = self.path.stem if self.path.suffix.lower() in self.suffixes else self.path.name
        self.filepath = str(self.path.with_name(stem + self._allowed()[0]))
        return True


class ExportHeightmap(Export):
    """Write the graded terrain at full resolution. The name's suffix chooses the format"""

    bl_idname = "earthworks.export_heightmap"
    bl_label = "Export Heightmap"
    suffixes = WRITTEN_SUFFIXES

    filter_glob: globs(WRITTEN_SUFFIXES)
    preset: EnumProperty(
        name="For",
        description="The engine whose size, row order and range to use",
        items=[
            ("NONE", "Any Program", f"As it is, as {', '.join(WRITTEN_SUFFIXES)}"),
            *((key.upper(), each.label, ", ".join(each.suffixes)) for key, each in ENGINES.items()),
        ],
    )
    cell_size: _cell_size()
    tile_size: IntProperty(
        name="Tile Size",
        description="Write tiles of this many samples a side. Zero is one file",
        min=0,
    )
    masks: BoolProperty(name="Masks", description="Write the edits' masks beside it, as images")

    def _allowed(self) -> tuple[str, ...]:
        return self.suffixes if self.preset == "NONE" else ENGINES[self.preset.lower()].suffixes

    def job(self, context: Context) -> Steps[list[str]]:
        lines = yield from import_export.export_heightmap(
            self.root(context),
            self.path,
            self.cell_size or None,
            masks=self.masks,
            preset=None if self.preset == "NONE" else self.preset.lower(),
            tile_size=self.tile_size or None,
        )
        if self.preset != "NONE" and self.options.is_invoke:
            _show_values(context, lines)
        return lines


def _show_values(context: Context, lines: Sequence[str]) -> None:
    def draw(menu: bpy.types.UIPopupMenu, context: Context) -> None:
        for line in lines:
            menu.layout.label(text=line)

    context.window_manager.popup_menu(draw, title="Values for the engine", icon="INFO")


class ExportLevel(JobOperator, TerrainOperator):
    """Write heights, paint layers, surfaces and the values to type in, for a game engine"""

    bl_idname = "earthworks.export_level"
    bl_label = "Export Level"
    bl_options = {"REGISTER"}

    directory: StringProperty(description="The folder to export to", subtype="DIR_PATH")
    filter_folder: BoolProperty(default=True, options={"HIDDEN"})
    preset: EnumProperty(
        name="For",
        description="The engine whose sizes, axes and form of layers to use",
        items=[(key.upper(), each.label, "") for key, each in ENGINES.items()],
    )
    cell_size: _cell_size()

    def invoke(self, context: Context, event: Event) -> set[str]:
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}

    def job(self, context: Context) -> Steps[list[str]]:
        if not self.directory:
            raise EarthworksError("Choose a folder to export to")
        folder = Path(bpy.path.abspath(self.directory))
        cell = (self.cell_size,) * 2 if self.cell_size else None
        export = yield from levels.export_level(
            self.root(context), folder, self.preset.lower(), cell
        )
        if self.options.is_invoke:
            _show_values(context, export.lines)
        return list(export.lines)


class ExportMesh(Export):
    """Write ground, roads, water and walls as a light mesh, with their materials baked"""

    bl_idname = "earthworks.export_mesh"
    bl_label = "Export Mesh"
    suffixes = mesh_export.SUFFIXES

    filter_glob: globs(suffixes)
    tolerance: FloatProperty(
        name="Tolerance",
        description="How far the ground may be from the true one. Zero is the terrain's own",
        subtype="DISTANCE",
        min=0,
        options={"SKIP_SAVE"},
    )
    texture_size: IntProperty(
        name="Texture Size",
        description="Along the ground's longer side. Zero chooses from 1024 to 4096",
        subtype="PIXEL",
        min=0,
        max=MOST_TEXELS,
    )

    def job(self, context: Context) -> Steps[list[str]]:
        export = yield from mesh_export.export_mesh(
            self.root(context), self.path, self.tolerance or None, self.texture_size or None
        )
        return list(export.lines)


class ExportEdits(Export):
    """Write the edits with all their options as GeoJSON, to run in a batch or to import again"""

    bl_idname = "earthworks.export_edits"
    bl_label = "Export Edits"
    suffixes = GEOJSON_SUFFIXES

    filter_glob: globs(GEOJSON_SUFFIXES)

    def job(self, context: Context) -> Steps[list[str]]:
        return (yield from edits_files.export_edits(self.root(context), self.path))


class ExportReport(Export):
    """Write every edit's cut, fill, net volume and area as CSV"""

    bl_idname = "earthworks.export_report"
    bl_label = "Export Cut and Fill"
    suffixes = (".csv",)

    filter_glob: globs(suffixes)

    def job(self, context: Context) -> Steps[list[str]]:
        yield from import_export.export_report(self.root(context), self.path)
        return [f"Wrote {self.path.name}"]


CLASSES = (ExportHeightmap, ExportLevel, ExportMesh, ExportEdits, ExportReport)
