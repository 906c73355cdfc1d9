"""Operators that add a stamp, swap an edit's stamp, or lift one from the terrain."""

import numpy as np
from bpy.types import Context, Object

from ..core.arrays import Floats
from ..core.errors import EarthworksError
from ..formats.heightmaps import HEIGHTMAP_SUFFIXES
from ..formats.rasters.raster import Hints
from ..formats.stamps import StampFile, load_stamp
from ..scene.actions import selection
from ..scene.actions.edits import stamps
from ..scene.data.members import CURVE_TYPES
from ..scene.data.settings import edit_settings
from ..scene.slicing import Steps, sliced
from . import props
from .base import EditOperator, JobOperator, TerrainOperator
from .import_terrain import PixelHints
from .imports import ImportOperator


class _StampImport(PixelHints, ImportOperator):
    filter_glob: props.file_filter(HEIGHTMAP_SUFFIXES)

    def ask(self, context: Context) -> set[str]:
        return self.execute(context)

    def draw(self, context: Context) -> None:
        self.draw_message()
        if self.browsing:
            self.draw_properties("encoding", "raw_width", "big_endian")

    def read_file(self) -> Steps[StampFile]:
        return sliced(load_stamp, self.read_paths(), Hints(**self.read_pixel_hints()))


class AddStamp(_StampImport, TerrainOperator):
    """Press a heightmap into the terrain, as an edit that you can move, turn, scale and raise"""

    bl_idname = "earthworks.add_stamp"
    bl_label = "Add Stamp"

    size: props.length("Size", "The length of the stamp's longer side", min=0)
    offset: props.length("Height", "From the stamp's lowest point to its highest")
    location: props.vector("Location", "The stamp's middle", size=2, subtype="TRANSLATION")

    def job(self, context: Context) -> Steps[list[str]]:
        file, places = (yield from self.read_file()), self._list_places(context)
        offset = self.offset if self.is_given("offset") else None
        curve, self.size = stamps.add_stamp(self.root(context), file, places, self.size, offset)
        self.offset, self.location = edit_settings(curve).offset, curve.location[:2]
        selection.select_only(context, [curve])
        return []

    def _list_places(self, context: Context) -> list[Floats]:
        """The place that is given. Or else the 3D cursor, if it was moved, and the view's pivot."""
        if self.is_given("location"):
            return [np.array([*self.location, 0.0])]
        cursor, view = np.array(context.scene.cursor.location), context.space_data
        places = [cursor] if cursor.any() else []
        return places + (
            [np.array(view.region_3d.view_location)] if hasattr(view, "region_3d") else []
        )

    def draw(self, context: Context) -> None:
        super().draw(context)
        if not self.browsing:
            self.draw_properties("size", "offset", "location")


class SwapStamp(_StampImport, EditOperator):
    """Choose the heightmap that is fitted to this edit's outline"""

    bl_idname = "earthworks.swap_stamp"
    bl_label = "Choose Stamp"
    bl_options = {"UNDO"}

    def job(self, context: Context) -> Steps[list[str]]:
        file = yield from self.read_file()
        stamps.swap_stamp(self.root(context), self.curve(context), file.stamp)
        return []


class LiftStamp(JobOperator, TerrainOperator):
    """Copy the relief inside the selected closed curve, as a stamp that lands beside it"""

    bl_idname = "earthworks.lift_stamp"
    bl_label = "Lift as Stamp"

    @classmethod
    def require(cls, context: Context) -> None:
        super().require(context)
        cls._find_outline(context)

    def job(self, context: Context) -> Steps[list[str]]:
        curve = yield from stamps.add_lifted(self.root(context), self._find_outline(context))
        selection.select_only(context, [curve])
        return [f"Added '{curve.name}' beside the outline"]

    @staticmethod
    def _find_outline(context: Context) -> Object:
        selected = [obj for obj in context.selected_objects if obj.type in CURVE_TYPES]
        if context.active_object in selected:
            return context.active_object
        if curve := next(iter(selected), None) or selection.find_curve(context):
            return curve
        raise EarthworksError("Select a closed curve round the ground to lift")


CLASSES = (AddStamp, SwapStamp, LiftStamp)
