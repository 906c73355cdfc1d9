"""Ground from points and contours, in files or in the scene; and a terrain's own contours."""

import textwrap
from typing import Any

import bpy
from bpy.props import BoolProperty, CollectionProperty, EnumProperty, FloatProperty, StringProperty
from bpy.types import Context, Event, Object, OperatorFileListElement

from ..core.errors import EarthworksError
from ..core.progress import Stage
from ..formats.features.files import VECTOR_SUFFIXES
from ..formats.reading.heightmaps import SUFFIXES
from ..formats.reading.point_tables import TABLE_SUFFIXES
from ..formats.reading.points import PointFiles, open_points
from ..formats.reading.source import Hints
from ..formats.writing.contours import CONTOUR_SUFFIXES
from ..scene.actions import (
    contouring,
    creating,
    fitting,
    import_export,
    scene_map,
    selection,
    viewing,
)
from ..scene.data import units
from ..scene.data.members import root_of
from ..scene.slicing import Steps, sliced
from .base import Finished, TerrainOperator
from .browsing import HEIGHT_UNIT_ITEMS, Dropped, chosen_paths, globs, hand_on, hint_of
from .exporting import Export
from .jobs import JobOperator

_UNSAVED, _HIDDEN = {"SKIP_SAVE"}, {"HIDDEN", "SKIP_SAVE"}


def _length(name: str, description: str) -> Any:
    return FloatProperty(
        name=name,
        description=f"{description}. Zero chooses one that suits",
        subtype="DISTANCE",
        min=0,
        options=_UNSAVED,
    )


def _as_typed(length: float) -> float | None:
    """A property holds float32, in which 0.1 is 0.100000001."""
    return float(f"{length:.7g}") or None


class ImportPoints(Finished, JobOperator):
    """Fit a terrain to tables of points, or to files of contours and spot heights"""

    bl_idname = "earthworks.import_points"
    bl_label = "Import Points or Contours"

    filepath: StringProperty(subtype="FILE_PATH", options=_HIDDEN)
    directory: StringProperty(subtype="DIR_PATH", options=_HIDDEN)
    files: CollectionProperty(type=OperatorFileListElement, options=_HIDDEN)
    filter_glob: globs((*TABLE_SUFFIXES, *VECTOR_SUFFIXES, ".gz"))
    #: Set while the file browser is open, after which the columns may have to be asked for.
    browsing: BoolProperty(options=_HIDDEN)

    cell_size: _length("Cell Size", "The distance between samples")
    columns: StringProperty(
        name="Columns",
        description="A table's order, such as PNEZD: point, north, east, height and description. "
        "Or the field that has a vector file's heights",
        options=_UNSAVED,
    )
    layer: StringProperty(
        name="Layer", description="The one layer of a vector file to read", options=_UNSAVED
    )
    height_unit: EnumProperty(
        name="Height Unit",
        description="The unit of the file's heights",
        items=HEIGHT_UNIT_ITEMS,
        options=_UNSAVED,
    )
    crs: StringProperty(
        name="CRS", description="The map of its coordinates, such as EPSG:32632", options=_UNSAVED
    )

    def _open(self, context: Context) -> PointFiles:
        hints = Hints(
            cell_size=_as_typed(self.cell_size * units.metres_in(context.scene)),
            height_unit=hint_of(self.height_unit),
            **{name: getattr(self, name) or None for name in ("columns", "layer", "crs")},
        )
        return open_points(chosen_paths(self), hints)

    def invoke(self, context: Context, event: Event) -> set[str]:
        if not (self.filepath or self.files):
            self.browsing = True
            context.window_manager.fileselect_add(self)
            return {"RUNNING_MODAL"}
        try:
            found = self._open(context)
        except EarthworksError as error:  # an option in the dialog may put it right
            self._asking = str(error).removeprefix(f"{chosen_paths(self)[0]}: ")
        else:
            width, length = found.grid.bounds.size
            size = f"It covers {width:,.0f} x {length:,.0f} m"
            cells = f"Cells of {found.grid.cell_size[0]:g} m" + " suit it" * (not self.cell_size)
            self._asking = ". ".join([size, cells, *found.notes])
        if chosen_paths(self)[0].suffix.lower() in VECTOR_SUFFIXES and not selection.roots(context):
            self._asking += ". If it has roads or buildings, import their terrain first"
        manager = context.window_manager
        return set(manager.invoke_props_dialog(self, width=420, confirm_text="Import"))

    def execute(self, context: Context) -> set[str]:
        if not self.browsing:
            self._asking = ""
            return super().execute(context)
        names = *self.__annotations__, *Finished.__annotations__
        return hand_on(self, bpy.ops.earthworks.import_points, names)

    def job(self, context: Context) -> Steps[list[str]]:
        yield Stage("Reading")
        found = self._open(context)
        field = yield from sliced(found.fitting)
        root, notes = yield from import_export.terrain_of(
            field, chosen_paths(self), context.scene, painted=self.material
        )
        self.hand_over(context, root)
        if context.screen and not self.options.is_repeat:
            viewing.bring_into_view(root, context.screen)
        return [*found.notes, *notes]

    def draw(self, context: Context) -> None:
        layout = self.layout
        layout.use_property_split, layout.use_property_decorate = True, False
        for line in textwrap.wrap(getattr(self, "_asking", ""), 68):
            layout.label(text=line)
        for name in ("cell_size", "columns", "layer", "height_unit", "crs", "material", "surfaces"):
            layout.prop(self, name)


class DroppedPoints(Dropped):
    bl_idname = "EARTHWORKS_FH_points"
    bl_label = "Terrain from Points"
    bl_import_operator = ImportPoints.bl_idname
    # The others may be grids. They go to Import Heightmap, which hands them on if they are not.
    bl_file_extensions = ";".join(each for each in TABLE_SUFFIXES if each not in SUFFIXES)


class DroppedContours(Dropped):
    bl_idname = "EARTHWORKS_FH_contours"
    bl_label = "Terrain from Contours"
    bl_import_operator = ImportPoints.bl_idname
    bl_file_extensions = ";".join(suffix for suffix in VECTOR_SUFFIXES if suffix != ".zip")

    @classmethod
    def poll_drop(cls, context: Context) -> bool:
        """Once there is a terrain, a vector file is taken for edits to it."""
        return super().poll_drop(context) and not selection.roots(context)


class FitTerrain(Finished, JobOperator):
    """Make a terrain that passes through the selected contour curves and mesh vertices"""

    bl_idname = "earthworks.fit_terrain"
    bl_label = "Terrain from Selection"

    cell_size: _length("Cell Size", "The distance between samples")

    @staticmethod
    def _objects(context: Context) -> list[Object]:
        return [o for o in context.selected_objects if o.type in fitting.TYPES and not root_of(o)]

    @classmethod
    def require(cls, context: Context) -> None:
        super().require(context)
        if not cls._objects(context):
            raise EarthworksError("Select curves at the heights of their contours, or a mesh")

    def job(self, context: Context) -> Steps[list[str]]:
        field = yield from fitting.ground_through(self._objects(context), _as_typed(self.cell_size))
        root = yield from creating.create(field, "Terrain", painted=self.material)
        scene_map.take_scale(root)
        self.hand_over(context, root)
        (rows, cols), self.cell_size = field.heights.shape, field.cell_size[0]
        apart = units.measure(context.scene, self.cell_size)
        return [f"'{root.name}' has {cols} x {rows} samples, {apart} apart"]


class _OfContours:
    interval: _length("Interval", "The height from one contour to the next")
    graded: BoolProperty(
        name="With Edits", description="Trace the graded terrain, and not the ground", default=True
    )


class AddContours(_OfContours, JobOperator, TerrainOperator):
    """Make a curve of the terrain's contours as they are now"""

    bl_idname = "earthworks.add_contours"
    bl_label = "Add Contours"

    def job(self, context: Context) -> Steps[list[str]]:
        job = contouring.add(self.root(context), _as_typed(self.interval), graded=self.graded)
        curve, self.interval = yield from job
        selection.select_only(context, [curve])
        apart = units.measure(context.scene, self.interval)
        return [f"'{curve.name}' has {len(curve.data.splines):,} contours, {apart} apart"]


class ExportContours(_OfContours, Export):
    """Write the terrain's contours as DXF or GeoJSON. The name's suffix chooses the format"""

    bl_idname = "earthworks.export_contours"
    bl_label = "Export Contours"
    suffixes = CONTOUR_SUFFIXES

    filter_glob: globs(CONTOUR_SUFFIXES)

    def job(self, context: Context) -> Steps[list[str]]:
        root, interval = self.root(context), _as_typed(self.interval)
        return (yield from contouring.export(root, self.path, interval, graded=self.graded))


CLASSES = (ImportPoints, DroppedPoints, DroppedContours, FitTerrain, AddContours, ExportContours)
