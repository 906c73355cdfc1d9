"""Operators on a terrain as a whole."""

import bpy
from bpy.types import Context, Event, Object

from ..core.errors import EarthworksError
from ..core.geometry.region import Rect
from ..scene.actions import queries, selection, updates
from ..scene.actions.edits.new_edits import find_selected_terrain
from ..scene.actions.terrain import (
    adopt,
    appearance,
    bake,
    repair,
    sculpt,
    size,
    split_join,
    traces,
)
from ..scene.actions.viewport import views
from ..scene.data import units
from ..scene.data.members import is_orphan, root_of
from ..scene.data.settings import terrain_settings
from ..scene.slicing import Steps
from ..scene.tiles.base import Tiles
from ..scene.tiles.kinds import kind_of
from ..scene.update import state
from . import props
from .base import BaseOperator, JobOperator, TerrainOperator


class Update(TerrainOperator):
    """Bring the terrain up to date with its edits"""

    bl_idname = "earthworks.update"
    bl_label = "Update Terrain"
    needs_object_mode = False

    def run(self, context: Context) -> None:
        terrain, _ = updates.update_fully(self.root(context))
        terrain.shade()


class AddMaterial(JobOperator, TerrainOperator):
    """Show grass, rock, and the cut, fill, roads and beds that the edits make"""

    bl_idname = "earthworks.add_material"
    bl_label = "Add Material"

    replace: props.flag(
        "Replace",
        "Take your own materials off the tiles. They stay in the file",
        options=props.HIDDEN,
    )

    def invoke(self, context: Context, event: Event) -> set[str]:
        if self.replace or not (theirs := appearance.find_user_materials(self.root(context))):
            return self.execute(context)
        self.replace = True
        message = f"Take '{theirs[0].name}' off the terrain? It stays in the file"
        manager = context.window_manager
        return set(manager.invoke_confirm(self, event, message=message, confirm_text="Replace"))

    def job(self, context: Context) -> Steps[list[str]]:
        material = yield from appearance.add_material(self.root(context), replace=self.replace)
        if context.screen:
            views.show_layers(context.screen)
        return [f"The terrain has the material '{material.name}'"]


class AddSurfaces(JobOperator, TerrainOperator):
    """Make meshes of the roads, water and walls, which follow their edits"""

    bl_idname = "earthworks.add_surfaces"
    bl_label = "Add Surfaces"

    def job(self, context: Context) -> Steps[list[str]]:
        return appearance.add_surfaces(self.root(context))


class ContourProperties:
    interval: props.length(
        "Interval", "The height from one contour to the next. Zero chooses one that suits", min=0
    )
    graded: props.flag(
        "With Edits",
        "Trace the graded terrain, and not the ground",
        default=True,
        options=props.REMEMBERED,
    )


class AddContours(ContourProperties, JobOperator, TerrainOperator):
    """Make a curve of the terrain's contours as they are now"""

    bl_idname = "earthworks.add_contours"
    bl_label = "Add Contours"

    def job(self, context: Context) -> Steps[list[str]]:
        root, interval = self.root(context), props.read_typed(self.interval) or None
        curve, self.interval = yield from traces.add_contours(root, interval, graded=self.graded)
        selection.select_only(context, [curve])
        apart = units.measure(context.scene, self.interval)
        return [f"'{curve.name}' has {len(curve.data.splines):,} contours, {apart} apart"]


class Bake(JobOperator, TerrainOperator):
    """Fold the edits into the ground, and take them off the stack. Muted ones stay"""

    bl_idname = "earthworks.bake"
    bl_label = "Bake Edits"

    def job(self, context: Context) -> Steps[list[str]]:
        count = yield from bake.bake(self.root(context))
        return [f"Baked {count} edit{'s' * (count != 1)} into the ground"]


class Resample(JobOperator, TerrainOperator):
    """Crop the ground, or give it finer or coarser cells. The edits stay"""

    bl_idname = "earthworks.resample"
    bl_label = "Resample Terrain"

    cell_size: props.length("Cell Size", "The distance between samples. Zero keeps it", min=0)
    crop: props.choice(
        "Crop",
        "Which ground to keep",
        [
            ("NONE", "None", "All of it"),
            ("SELECTION", "To Selection", "What lies under the selected tiles, curves or objects"),
        ],
    )
    margin: props.length(
        "Margin", "Keep this much more on every side", min=0, options=props.REMEMBERED
    )

    def invoke(self, context: Context, event: Event) -> set[str]:
        tiles = state.live_terrain_of(self.root(context)).tiles
        if tiles and not self.cell_size:
            self.cell_size = min(tiles.grid.cell_size)
        return set(context.window_manager.invoke_props_dialog(self))

    def job(self, context: Context) -> Steps[list[str]]:
        root = self.root(context)
        crop = self._find_crop(context, state.live_terrain_of(root).placed())
        cell_size = (self.cell_size, self.cell_size) if self.cell_size else None
        return (yield from size.resample(root, cell_size, crop))

    def draw(self, context: Context) -> None:
        self.layout.use_property_split = True
        self.draw_properties("cell_size", "crop")
        if self.crop != "NONE":
            self.draw_properties("margin")
        tiles = state.live_terrain_of(self.root(context)).tiles
        if tiles and self.cell_size and (self.crop == "NONE" or context.selected_objects):
            kept = (self._find_crop(context, tiles) or tiles.extent).clip(tiles.extent)
            cols, rows = (int(max(side, 0) / self.cell_size) + 1 for side in kept.size)
            self.layout.label(text=f"About {cols:,} x {rows:,} samples")

    def _find_crop(self, context: Context, tiles: Tiles) -> Rect | None:
        if self.crop == "NONE":
            return None
        if not context.selected_objects:
            raise EarthworksError("Nothing is selected. Select what the crop should keep")
        return size.find_bounds(tiles, context.selected_objects).grow(self.margin)


class Resize(TerrainOperator):
    """Set the terrain's real size and range of heights. Its curves go along"""

    bl_idname = "earthworks.resize"
    bl_label = "Resize Terrain"

    size: props.vector(
        "Size", "West to east, and south to north", size=2, subtype="XYZ_LENGTH", min=1e-3
    )
    lowest: props.length("Lowest", "The height of the lowest ground")
    highest: props.length("Highest", "The height of the highest ground")

    def invoke(self, context: Context, event: Event) -> set[str]:
        self._fill_in_current(context)
        return set(context.window_manager.invoke_props_dialog(self))

    def run(self, context: Context) -> list[str]:
        current, wanted = self._fill_in_current(context), (self.lowest, self.highest)
        heights = None if wanted == current else wanted
        return size.resize(self.root(context), tuple(self.size), heights)

    def _fill_in_current(self, context: Context) -> tuple[float, float]:
        """Fill in the terrain's present size, and return its present range of heights."""
        tiles = state.live_terrain_of(self.root(context)).placed()
        low, high = queries.find_height_range(tiles)
        self.fill_in({"size": tiles.extent.size, "lowest": low, "highest": high})
        return low, high


class RenderView(TerrainOperator):
    """Render the edits as you see them now. A scene with no daylight gets a sun and a sky"""

    bl_idname = "earthworks.render_view"
    bl_label = "Render View"
    bl_options = {"UNDO"}

    @classmethod
    def require(cls, context: Context) -> None:
        super().require(context)
        if not (context.area and context.area.type == "VIEW_3D"):
            raise EarthworksError("Press this in a 3D viewport")

    def run(self, context: Context) -> list[str]:
        notes = views.prepare_render(self.root(context), context.scene, context.space_data)
        bpy.ops.render.render("INVOKE_DEFAULT")
        return notes


def _find_loose_mesh(context: Context) -> Object | None:
    """The active object, if it is a mesh that is no part of a terrain."""
    obj = context.view_layer.objects.active
    return obj if obj and obj.type == "MESH" and not root_of(obj) else None


class Split(BaseOperator):
    """Cut one large mesh into tiles, which are much faster to edit. The mesh is kept, hidden"""

    bl_idname = "earthworks.split"
    bl_label = "Split into Tiles"

    across: props.count(
        "Tiles Across",
        "Along the longer side. Zero suits the mesh",
        max=16,
        options=props.REMEMBERED,
    )

    @classmethod
    def require(cls, context: Context) -> None:
        super().require(context)
        if not _find_loose_mesh(context):
            TerrainOperator.require(context)
            root = TerrainOperator.root(context)
            if kind_of(root).is_grid or len(terrain_settings(root).tiles) > 1:
                raise EarthworksError(f"'{root.name}' is in tiles already")

    def run(self, context: Context) -> list[str]:
        if mesh := _find_loose_mesh(context):
            split_join.require_faces(mesh)
            root, notes = adopt.adopt([mesh])
        else:
            root, notes = TerrainOperator.root(context), []
        return notes + split_join.split(root, self.across or None)


class Join(TerrainOperator):
    """Make one welded copy of the graded tiles, for export"""

    bl_idname = "earthworks.join"
    bl_label = "Join Tiles"

    def run(self, context: Context) -> None:
        selection.select_only(context, [split_join.join(self.root(context))])


class Sculpt(TerrainOperator):
    """Sculpt the selected tiles, or all, as one mesh. Leaving Sculpt Mode keeps the work"""

    bl_idname = "earthworks.sculpt"
    bl_label = "Sculpt Ground"

    def run(self, context: Context) -> None:
        obj = sculpt.begin(self.root(context), context.selected_objects)
        selection.select_only(context, [obj])
        bpy.ops.object.mode_set(mode="SCULPT")


class FinishSculpt(TerrainOperator):
    """Write the sculpting to the ground, and show the tiles again"""

    bl_idname = "earthworks.finish_sculpt"
    bl_label = "Finish Sculpting"
    needs_object_mode = False

    @classmethod
    def require(cls, context: Context) -> None:
        super().require(context)
        if not terrain_settings(cls.root(context)).sculpted:
            raise EarthworksError("No tiles are open for sculpting")

    def run(self, context: Context) -> None:
        root = self.root(context)
        if context.mode != "OBJECT":
            bpy.ops.object.mode_set(mode="OBJECT")
        sculpt.finish(root)


class Repair(BaseOperator):
    """Bring back deleted tiles or a deleted root, and take up tiles that were remodelled"""

    bl_idname = "earthworks.repair"
    bl_label = "Repair Terrain"

    @classmethod
    def require(cls, context: Context) -> None:
        super().require(context)
        if not any(map(is_orphan, context.selected_objects)):
            TerrainOperator.require(context)

    def run(self, context: Context) -> list[str]:
        root = find_selected_terrain(context.selected_objects) or TerrainOperator.root(context)
        return repair.repair(root)


class Release(TerrainOperator):
    """End the terrain and leave plain meshes. Adopted ones get their shape and modifiers back"""

    bl_idname = "earthworks.release"
    bl_label = "Release Terrain"

    keep_result: props.flag(
        "Keep Edits",
        "Leave adopted meshes as they look now, with the edits",
        options=props.REMEMBERED,
    )

    def run(self, context: Context) -> list[str]:
        return bake.release(self.root(context), keep_result=self.keep_result)


class Delete(TerrainOperator):
    """Remove the terrain and its ground. Your own curves and meshes stay"""

    bl_idname = "earthworks.delete"
    bl_label = "Delete Terrain"

    def invoke(self, context: Context, event: Event) -> set[str]:
        return set(context.window_manager.invoke_confirm(self, event))

    def run(self, context: Context) -> list[str]:
        return bake.delete(self.root(context))


CLASSES = (
    Update, AddMaterial, AddSurfaces, AddContours, Bake, Resample, Resize, RenderView,
    Split, Join, Sculpt, FinishSculpt, Repair, Release, Delete,
)  # fmt: skip
