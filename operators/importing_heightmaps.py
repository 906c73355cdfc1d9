"""Import a heightmap, from the File menu or by dropping it on the viewport."""

import math
import textwrap
from pathlib import Path
from typing import Any

import bpy
from bpy.props import (
    BoolProperty,
    CollectionProperty,
    EnumProperty,
    FloatProperty,
    FloatVectorProperty,
    IntProperty,
    StringProperty,
)
from bpy.types import Context, Event, OperatorFileListElement

from ..core.errors import EarthworksError
from ..formats.reading.heightmaps import SUFFIXES, HeightmapInfo, describing, gives_scale
from ..formats.reading.points import holds_points
from ..formats.reading.source import Hints
from ..scene.actions import import_export, viewing
from ..scene.data import units
from ..scene.slicing import Steps, finish, sliced
from .base import Finished
from .browsing import AUTO, HEIGHT_UNIT_ITEMS, Dropped, chosen_paths, globs, hand_on, hint_of
from .jobs import JobOperator

_UNSAVED, _HIDDEN = {"SKIP_SAVE"}, {"HIDDEN", "SKIP_SAVE"}


class ImportHeightmap(Finished, JobOperator):
    """Make a terrain of a heightmap, or of a set of tiles"""

    bl_idname = "earthworks.import_heightmap"
    bl_label = "Import Heightmap"

    filepath: StringProperty(subtype="FILE_PATH", options=_UNSAVED)
    directory: StringProperty(subtype="DIR_PATH", options=_HIDDEN)
    files: CollectionProperty(type=OperatorFileListElement, options=_HIDDEN)
    filter_glob: globs(SUFFIXES)
    #: Set while the file browser is open, after which the scale may have to be asked for.
    browsing: BoolProperty(options=_HIDDEN)

    width: FloatProperty(
        name="Width",
        description="The terrain's size from west to east. Zero takes the file's own",
        subtype="DISTANCE",
        min=0,
        options=_UNSAVED,
    )
    use_height_range: BoolProperty(
        name="Scale Heights",
        description="Without this, the file's values are the heights",
        options=_UNSAVED,
    )
    height_range: FloatVectorProperty(
        name="Black, White",
        description="The heights of the lowest and highest value that the file can hold",
        size=2,
        unit="LENGTH",
        default=(0.0, 100.0),
        options=_UNSAVED,
    )
    fill_voids: BoolProperty(
        name="Fill Voids",
        description="Fill smoothly where there is no data, and leave no hole",
        options=_UNSAVED,
    )
    downsample: IntProperty(
        name="Downsample",
        description="Make cells this many times as large",
        default=1,
        min=1,
        options=_UNSAVED,
    )
    crop: FloatVectorProperty(
        name="Crop",
        description="The part to keep, as shares of the whole: west, south, east and north",
        size=4,
        default=(0, 0, 1, 1),
        min=0,
        max=1,
        options=_UNSAVED,
    )
    encoding: EnumProperty(
        name="Encoding",
        description="How heights are stored as colours",
        items=[
            AUTO,
            ("TERRAIN_RGB", "Terrain-RGB", "Mapbox tiles"),
            ("TERRARIUM", "Terrarium", "Mapzen and AWS tiles"),
        ],
        options=_UNSAVED,
    )
    height_unit: EnumProperty(
        name="Height Unit",
        description="The unit of the file's heights",
        items=HEIGHT_UNIT_ITEMS,
        options=_UNSAVED,
    )
    crs: StringProperty(
        name="CRS",
        description="The file's map, such as EPSG:32632, if it does not say",
        options=_UNSAVED,
    )
    raw_width: IntProperty(
        name="RAW Columns", description="For a RAW file that is not square", min=0, options=_UNSAVED
    )
    big_endian: BoolProperty(
        name="RAW Big-Endian", description="For a RAW file in Mac byte order", options=_UNSAVED
    )

    def _hints(self) -> dict[str, Any]:
        return {
            "encoding": hint_of(self.encoding),
            "height_unit": hint_of(self.height_unit),
            "crs": self.crs or None,
            "width": self.raw_width or None,
            "byte_order": "big" if self.big_endian else None,
        }

    def check(self, context: Context) -> bool:
        """SRTM's voids are where the radar saw nothing. In other files they may be meant."""
        is_srtm = ".hgt" in Path(self.files[0].name if self.files else self.filepath).name.lower()
        if is_srtm and not self.properties.is_property_set("fill_voids"):
            self.fill_voids = True
        return is_srtm

    def _look(self, context: Context) -> Steps[HeightmapInfo]:
        """Describe the file, and suggest the scale."""
        info = yield from sliced(describing, chosen_paths(self), **self._hints())
        width, heights = import_export.suggested_scale(info)
        is_set, metres = self.properties.is_property_set, units.metres_in(context.scene)
        if not self.width and not info.cell_size:
            self.width = width / metres
        if is_set("use_height_range"):
            heights = None
        else:
            self.use_height_range = is_set("height_range") or bool(heights)
        if not is_set("height_range"):
            self.height_range = [each / metres for each in heights or (0.0, 100.0)]
        return info

    def invoke(self, context: Context, event: Event) -> set[str]:
        if not (self.filepath or self.files):
            self.browsing = True
            context.window_manager.fileselect_add(self)
            return {"RUNNING_MODAL"}
        try:
            if holds_points(chosen_paths(self)[0], Hints()):
                names = "filepath", "directory", "crs", "height_unit", *Finished.__annotations__
                return hand_on(self, bpy.ops.earthworks.import_points, names)
            self._asking = self._question(context)
        except EarthworksError as error:
            self._asking = str(error)  # an option in the dialog may put it right
        if self._asking:
            return set(
                context.window_manager.invoke_props_dialog(self, width=420, confirm_text="Import")
            )
        return self.execute(context)

    def _question(self, context: Context) -> str:
        if gives_scale(chosen_paths(self), **self._hints()):
            return ""
        low, high = finish(self._look(context)).value_range
        return f"The file does not give its scale. Its values are {low:g} to {high:g}"

    def execute(self, context: Context) -> set[str]:
        if not self.browsing:
            self._asking = ""
            return super().execute(context)
        names = {*self.__annotations__, *Finished.__annotations__}
        if not self.use_height_range:
            names.remove("use_height_range")
        return hand_on(self, bpy.ops.earthworks.import_heightmap, names)

    def job(self, context: Context) -> Steps[list[str]]:
        info = yield from self._look(context)
        self.check(context)
        metres = units.metres_in(context.scene)
        heights = [each * metres for each in self.height_range]
        rows, cols = info.shape
        dx, dy = info.cell_size or (1.0, 1.0)
        scale = self.width * metres / (dx * (cols - 1)) if self.width else 1.0
        size = dx * scale * (cols - 1), dy * scale * (rows - 1)
        whole = tuple(self.crop) == (0, 0, 1, 1)
        root, notes = yield from import_export.import_heightmap(
            chosen_paths(self),
            context.scene,
            resized=not math.isclose(scale, 1),
            painted=self.material,
            fill_voids=self.fill_voids,
            cell_size=(dx * scale, dy * scale) if self.width else None,
            height_range=heights if self.use_height_range else None,
            crop=None
            if whole
            else [share * side for share, side in zip(self.crop, size * 2, strict=True)],
            downsample=self.downsample,
            **self._hints(),
        )
        self.hand_over(context, root)
        if context.screen and not self.options.is_repeat:
            viewing.bring_into_view(root, context.screen)
        return [*info.notes, *notes]

    def draw(self, context: Context) -> None:
        layout = self.layout
        layout.use_property_split, layout.use_property_decorate = True, False
        for line in textwrap.wrap(getattr(self, "_asking", ""), 68):
            layout.label(text=line)
        if not self.browsing:
            layout.prop(self, "width")
            layout.prop(self, "use_height_range")
            row = layout.row(align=True)
            row.enabled = self.use_height_range
            row.prop(self, "height_range")
        layout.prop(self, "material")
        layout.prop(self, "surfaces")
        layout.prop(self, "fill_voids")
        layout.prop(self, "downsample")
        crop = layout.column(align=True)
        for index, side in enumerate(("Crop West", "South", "East", "North")):
            crop.prop(self, "crop", index=index, text=side, slider=True)
        for name in ("encoding", "height_unit", "crs", "raw_width", "big_endian"):
            layout.prop(self, name)


class DroppedHeightmap(Dropped):
    bl_idname = "EARTHWORKS_FH_heightmap"
    bl_label = "Heightmap"
    bl_import_operator = ImportHeightmap.bl_idname
    bl_file_extensions = ";".join(SUFFIXES)


CLASSES = (ImportHeightmap, DroppedHeightmap)
