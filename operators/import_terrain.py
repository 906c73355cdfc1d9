"""Import a terrain from heightmaps, or from points and contours."""

import math
from pathlib import Path
from typing import Any, cast

import bpy
import numpy as np
from bpy.props import StringProperty
from bpy.types import Context, Object

from ..core.errors import EarthworksError
from ..core.progress import Stage
from ..formats.heightmaps import (
    HEIGHTMAP_SUFFIXES,
    HeightmapInfo,
    describe_heightmap,
    gives_scale,
    holds_points,
    open_points,
)
from ..formats.points.readers import SURVEY_SUFFIXES
from ..formats.rasters.raster import Hints
from ..formats.tables import TABLE_SUFFIXES
from ..formats.vectors.readers import VECTOR_SUFFIXES
from ..scene.actions import selection
from ..scene.actions.files import imports
from ..scene.actions.viewport import views
from ..scene.data import units
from ..scene.slicing import Steps, finish, sliced
from . import props
from .imports import DropHandler, ImportOperator
from .new_terrain import CreateOperator

_AUTO = "AUTO", "Automatic", "As the file says"
#: Files of more bytes than this are not read for the dialog, which would keep the user waiting.
_QUICKLY_READ = 8 << 20


def _read_hint(item: str) -> str | None:
    """The API's name for an item of a choice that starts with `_AUTO`."""
    return None if item == _AUTO[0] else item.lower().replace("_", "-")


class PixelHints:
    """The properties that say how a file's pixels hold heights, where it does not say so itself."""

    encoding: props.choice(
        "Encoding",
        "How heights are stored as colours",
        [
            _AUTO,
            ("TERRAIN_RGB", "Terrain-RGB", "Mapbox tiles"),
            ("TERRARIUM", "Terrarium", "Mapzen and AWS tiles"),
        ],
    )
    raw_width: props.count("RAW Columns", "For a RAW file that is not square")
    big_endian: props.flag("RAW Big-Endian", "For a RAW file in Mac byte order")

    def read_pixel_hints(self) -> dict[str, Any]:
        return {
            "encoding": _read_hint(self.encoding),
            "width": self.raw_width or None,
            "byte_order": "big" if self.big_endian else None,
        }


class _ImportTerrainOperator(CreateOperator, ImportOperator):
    height_unit: props.choice(
        "Height Unit",
        "The unit of the file's heights",
        [_AUTO, ("M", "Metres", ""), ("FT", "Feet", ""), ("US_FT", "US Survey Feet", "")],
    )

    def hand_over(self, context: Context, root: Object) -> None:
        super().hand_over(context, root)
        if context.screen and not self.options.is_repeat:
            views.bring_into_view(root, context.screen)


class ImportHeightmap(PixelHints, _ImportTerrainOperator):
    """Make a terrain of a heightmap, or of a set of tiles"""

    bl_idname = "earthworks.import_heightmap"
    bl_label = "Import Heightmap"

    filter_glob: props.file_filter(HEIGHTMAP_SUFFIXES)
    width: props.length(
        "Width", "The terrain's size from west to east. Zero takes the file's own", min=0
    )
    use_height_range: props.flag("Scale Heights", "Without this, the file's values are the heights")
    height_range: props.vector(
        "Black, White",
        "The heights of the lowest and highest value that the file can hold",
        size=2,
        unit="LENGTH",
        default=(0.0, 100.0),
    )
    fill_voids: props.flag("Fill Voids", "Fill smoothly where there is no data, and leave no hole")
    downsample: props.count("Downsample", "Make cells this many times as large", default=1, min=1)
    crop: props.vector(
        "Crop",
        "The part to keep, as shares of the whole: west, south, east and north",
        size=4,
        default=(0, 0, 1, 1),
        min=0,
        max=1,
    )
    crs: props.text("CRS", "The file's map, such as EPSG:32632, if it does not say")

    def check(self, context: Context) -> bool:
        """Fill SRTM's voids, which are where the radar saw nothing. Other files may mean theirs."""
        is_srtm = ".hgt" in Path(self.files[0].name if self.files else self.filepath).name.lower()
        if is_srtm:
            self.fill_in({"fill_voids": True})
        return is_srtm

    def list_browsed(self) -> set[str]:
        """The browser does not show the scale, so its unticked box is no choice of the user's."""
        return super().list_browsed() - (set() if self.use_height_range else {"use_height_range"})

    def ask(self, context: Context) -> set[str]:
        """The dialog opens only for a file that does not give its scale, or cannot be read."""
        try:
            if holds_points(self.read_paths()[0], Hints()):
                shared = "filepath", "directory", "crs", "height_unit", "material", "surfaces"
                return self.hand_on(cast(Any, bpy.ops).earthworks.import_points, shared)
            if not gives_scale(self.read_paths(), **self._read_hints()):
                low, high = finish(self._describe(context)).value_range
                message = f"The file does not give its scale. Its values are {low:g} to {high:g}"
                return self.open_dialog(context, message)
        except EarthworksError as error:  # an option in the dialog may put it right
            return self.open_dialog(context, str(error))
        return self.execute(context)

    def job(self, context: Context) -> Steps[list[str]]:
        info = yield from self._describe(context)
        self.check(context)
        metres = units.metres_in(context.scene)
        (rows, cols), (dx, dy) = info.shape, info.cell_size or (1.0, 1.0)
        scale = self.width * metres / (dx * (cols - 1)) if self.width else 1.0
        size = dx * scale * (cols - 1), dy * scale * (rows - 1)
        is_cropped = tuple(self.crop) != (0, 0, 1, 1)
        root, notes = yield from imports.import_heightmap(
            self.read_paths(),
            context.scene,
            painted=self.material,
            resized=not math.isclose(scale, 1),
            fill_voids=self.fill_voids,
            cell_size=(dx * scale, dy * scale) if self.width else None,
            height_range=[z * metres for z in self.height_range] if self.use_height_range else None,
            crop=np.multiply(self.crop[:], size * 2).tolist() if is_cropped else None,
            downsample=self.downsample,
            **self._read_hints(),
        )
        self.hand_over(context, root)
        return [*info.notes, *notes]

    def draw(self, context: Context) -> None:
        self.draw_message()
        if not self.browsing:
            self.draw_properties("width", "use_height_range")
            row = self.layout.row(align=True)
            row.enabled = self.use_height_range
            row.prop(self, "height_range")
        self.draw_properties("material", "surfaces", "fill_voids", "downsample")
        crop = self.layout.column(align=True)
        for index, side in enumerate(("Crop West", "South", "East", "North")):
            crop.prop(self, "crop", index=index, text=side, slider=True)
        self.draw_properties("encoding", "height_unit", "crs", "raw_width", "big_endian")

    def _read_hints(self) -> dict[str, Any]:
        placing = {"height_unit": _read_hint(self.height_unit), "crs": self.crs or None}
        return placing | self.read_pixel_hints()

    def _describe(self, context: Context) -> Steps[HeightmapInfo]:
        """Describe the files, and guess at any scale that neither they nor the user give."""
        info = yield from sliced(describe_heightmap, self.read_paths(), **self._read_hints())
        (width, heights), metres = imports.suggest_scale(info), units.metres_in(context.scene)
        if not self.width and not info.cell_size:
            self.width = width / metres
        if self.is_given("use_height_range"):
            heights = None
        self.fill_in({"use_height_range": self.is_given("height_range") or bool(heights)})
        self.fill_in({"height_range": [z / metres for z in heights or (0.0, 100.0)]})
        return info


class ImportPoints(_ImportTerrainOperator):
    """Fit a terrain to lidar, LandXML, a drawing, a table of points, or a file of contours"""

    bl_idname = "earthworks.import_points"
    bl_label = "Import Points or Contours"

    filepath: StringProperty(subtype="FILE_PATH", options=props.HIDDEN)
    filter_glob: props.file_filter(SURVEY_SUFFIXES)
    cell_size: props.length(
        "Cell Size", "The distance between samples. Zero chooses one that suits", min=0
    )
    columns: props.text(
        "Columns",
        "A table's order, such as PNEZD: point, north, east, height and description. "
        "Or the field that has a vector file's heights",
    )
    layer: props.text(
        "Layers", "The layers or LandXML surfaces to read, with semicolons between their names"
    )
    crs: props.text("CRS", "The map of its coordinates, such as EPSG:32632")

    def ask(self, context: Context) -> set[str]:
        path = self.read_paths()[0]
        try:
            notes = self._describe(context)
        except EarthworksError as error:  # an option in the dialog may put it right
            notes = [str(error).removeprefix(f"{path}: ")]
        if path.suffix.lower() in VECTOR_SUFFIXES and not selection.find_roots(context):
            notes.append("If it has roads or buildings, import their terrain first")
        return self.open_dialog(context, ". ".join(notes))

    def job(self, context: Context) -> Steps[list[str]]:
        yield Stage("Reading")
        found = yield from sliced(open_points, self.read_paths(), self._read_hints(context))
        field = yield from sliced(found.fit)
        root, notes = yield from imports.import_ground(
            field, self.read_paths(), context.scene, painted=self.material
        )
        self.hand_over(context, root)
        return [*found.notes, *notes]

    def draw(self, context: Context) -> None:
        self.draw_message()
        self.draw_properties("cell_size", "columns", "layer", "height_unit", "crs")
        self.draw_properties("material", "surfaces")

    def _describe(self, context: Context) -> list[str]:
        """A table is read however large it is, since there may be a question about its columns."""
        paths = self.read_paths()
        files = [each for each in paths if each.suffix.lower() not in TABLE_SUFFIXES]
        size = sum(each.stat().st_size for each in files if each.is_file())
        if size > _QUICKLY_READ or paths[0].is_dir():
            return ["It is large, so it is not read until you press Import"]
        found = open_points(paths, self._read_hints(context))
        width, length = found.grid.bounds.size
        cells = f"Cells of {found.grid.cell_size[0]:g} m{'' if self.cell_size else ' suit it'}"
        names = "; ".join(found.layers[:12]) + "; ..." * (len(found.layers) > 12)
        layers = [f"Its layers with heights are {names}"] * (len(found.layers) > 1)
        return [f"It covers {width:,.0f} x {length:,.0f} m", cells, *layers, *found.notes]

    def _read_hints(self, context: Context) -> Hints:
        return Hints(
            cell_size=props.read_typed(self.cell_size * units.metres_in(context.scene)) or None,
            height_unit=_read_hint(self.height_unit),
            columns=self.columns or None,
            layer=[name.strip() for name in self.layer.split(";") if name.strip()],
            crs=self.crs or None,
        )


class DroppedHeightmap(DropHandler):
    bl_idname = "EARTHWORKS_FH_heightmap"
    bl_label = "Heightmap"
    bl_import_operator = ImportHeightmap.bl_idname
    bl_file_extensions = ";".join(HEIGHTMAP_SUFFIXES)


class DroppedPoints(DropHandler):
    bl_idname = "EARTHWORKS_FH_points"
    bl_label = "Terrain from Points"
    bl_import_operator = ImportPoints.bl_idname
    # The others may be grids. They go to Import Heightmap, which hands them on if they are not.
    bl_file_extensions = ";".join(
        each for each in SURVEY_SUFFIXES if each not in (*HEIGHTMAP_SUFFIXES, *VECTOR_SUFFIXES)
    )


class DroppedContours(DropHandler):
    bl_idname = "EARTHWORKS_FH_contours"
    bl_label = "Terrain from Contours"
    bl_import_operator = ImportPoints.bl_idname
    bl_file_extensions = ";".join(
        each for each in VECTOR_SUFFIXES if each not in HEIGHTMAP_SUFFIXES
    )

    @classmethod
    def poll_drop(cls, context: Context) -> bool:
        """Once there is a terrain, a vector file is taken for edits to it."""
        return super().poll_drop(context) and not selection.find_roots(context)


CLASSES = (ImportHeightmap, ImportPoints, DroppedHeightmap, DroppedPoints, DroppedContours)
