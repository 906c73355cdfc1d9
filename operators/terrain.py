"""Operators on a terrain as a whole."""

import bpy
import numpy as np
from bpy.props import BoolProperty, EnumProperty, FloatProperty, FloatVectorProperty, IntProperty
from bpy.types import Context, Event, Object

from ..core.errors import EarthworksError
from ..core.geometry.rect import Rect
from ..scene.actions import (
    adding,
    adopting,
    painting,
    repairing,
    reshaping,
    sculpting,
    selection,
    splitting,
    staging,
    surfacing,
    viewing,
)
from ..scene.data.members import is_orphan, root_of
from ..scene.data.transforms import transformed, world_matrix
from ..scene.slicing import Steps
from ..scene.update import state
from .base import BaseOperator, TerrainOperator
from .jobs import JobOperator


def _loose_meshes(context: Context) -> list[Object]:
    return [obj for obj in context.selected_objects if obj.type == "MESH" and not root_of(obj)]


class Adopt(BaseOperator):
    """Make a terrain of the selected meshes, in place"""

    bl_idname = "earthworks.adopt"
    bl_label = "Adopt Meshes"

    @classmethod
    def require(cls, context: Context) -> None:
        super().require(context)
        if not _loose_meshes(context):
            raise EarthworksError("Select the meshes of your ground")

    def run(self, context: Context) -> list[str]:
        return adopting.adopt(_loose_meshes(context))[1]


class Update(TerrainOperator):
    """Bring the terrain up to date with its edits"""

    bl_idname = "earthworks.update"
    bl_label = "Update Terrain"
    modes = ()

    def run(self, context: Context) -> None:
        reshaping.whole(self.root(context))[0].shade()


class AddMaterial(JobOperator, TerrainOperator):
    """Show grass, rock, and the cut, fill, roads and beds that the edits make"""

    bl_idname = "earthworks.add_material"
    bl_label = "Add Material"

    replace: BoolProperty(
        name="Replace",
        description="Take your own materials off the tiles. They stay in the file",
        options={"SKIP_SAVE", "HIDDEN"},
    )

    def invoke(self, context: Context, event: Event) -> set[str]:
        if self.replace or not (theirs := painting.users_materials(self.root(context))):
            return self.execute(context)
        self.replace = True
        message = f"Take '{theirs[0].name}' off the terrain? It stays in the file"
        manager = context.window_manager
        return set(manager.invoke_confirm(self, event, message=message, confirm_text="Replace"))

    def job(self, context: Context) -> Steps[list[str]]:
        material = yield from painting.add_material(self.root(context), replace=self.replace)
        if context.screen:
            viewing.show_layers(context.screen)
        return [f"The terrain has the material '{material.name}'"]


class AddSurfaces(JobOperator, TerrainOperator):
    """Make meshes of the roads, water and walls, which follow their edits"""

    bl_idname = "earthworks.add_surfaces"
    bl_label = "Add Surfaces"

    def job(self, context: Context) -> Steps[list[str]]:
        return surfacing.add(self.root(context))


class Bake(JobOperator, TerrainOperator):
    """Fold the edits into the ground, and take them off the stack. Muted ones stay"""

    bl_idname = "earthworks.bake"
    bl_label = "Bake Edits"

    def job(self, context: Context) -> Steps[list[str]]:
        count = yield from reshaping.bake(self.root(context))
        return [f"Baked {count} edit{'s' * (count != 1)} into the ground"]


class Resample(JobOperator, TerrainOperator):
    """Crop the ground, or give it finer or coarser cells. The edits stay"""

    bl_idname = "earthworks.resample"
    bl_label = "Resample Terrain"

    cell_size: FloatProperty(
        name="Cell Size",
        description="The distance between samples. Zero keeps it",
        subtype="DISTANCE",
        min=0,
        options={"SKIP_SAVE"},
    )
    crop: EnumProperty(
        name="Crop",
        description="Which ground to keep",
        items=[
            ("NONE", "None", "All of it"),
            ("SELECTION", "To Selection", "What lies under the selected tiles, curves or objects"),
        ],
        options={"SKIP_SAVE"},
    )
    margin: FloatProperty(
        name="Margin", description="Keep this much more on every side", subtype="DISTANCE", min=0
    )

    def invoke(self, context: Context, event: Event) -> set[str]:
        tiles = state.evaluation_of(self.root(context)).tiles
        if tiles and not self.cell_size:
            self.cell_size = min(tiles.grid.cell_size)
        return set(context.window_manager.invoke_props_dialog(self))

    def _region(self, context: Context) -> Rect | None:
        tiles = state.evaluation_of(self.root(context)).tiles
        if self.crop == "NONE" or tiles is None:
            return None
        to_frame, objects = tiles.frame.from_world, context.selected_objects
        boxes = [transformed(to_frame @ world_matrix(o), np.array(o.bound_box)) for o in objects]
        if not boxes:
            raise EarthworksError("Nothing is selected. Select what the crop should keep")
        return Rect.around(np.concatenate(boxes)).grown(self.margin)

    def draw(self, context: Context) -> None:
        layout, tiles = self.layout, state.evaluation_of(self.root(context)).tiles
        layout.use_property_split = True
        for name in ("cell_size", "crop", "margin")[: 2 if self.crop == "NONE" else 3]:
            layout.prop(self, name)
        if tiles and self.cell_size and (self.crop == "NONE" or context.selected_objects):
            size = (self._region(context) or tiles.extent).clipped(tiles.extent).size
            cols, rows = (int(max(side, 0) / self.cell_size) + 1 for side in size)
            layout.label(text=f"About {cols:,} x {rows:,} samples")

    def job(self, context: Context) -> Steps[list[str]]:
        cell = (self.cell_size, self.cell_size) if self.cell_size else None
        state.evaluation_of(self.root(context)).placed()
        return (yield from reshaping.resample(self.root(context), cell, self._region(context)))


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
        notes = staging.stage(self.root(context), context.scene, context.space_data)
        bpy.ops.render.render("INVOKE_DEFAULT")
        return notes


class Resize(TerrainOperator):
    """Set the terrain's real size and range of heights. Its curves go along"""

    bl_idname = "earthworks.resize"
    bl_label = "Resize Terrain"

    size: FloatVectorProperty(
        name="Size",
        description="West to east, and south to north",
        size=2,
        subtype="XYZ_LENGTH",
        min=1e-3,
        options={"SKIP_SAVE"},
    )
    lowest: FloatProperty(
        name="Lowest",
        description="The height of the lowest ground",
        subtype="DISTANCE",
        options={"SKIP_SAVE"},
    )
    highest: FloatProperty(
        name="Highest",
        description="The height of the highest ground",
        subtype="DISTANCE",
        options={"SKIP_SAVE"},
    )

    def _fill_in(self, context: Context) -> tuple[float, float]:
        """Set what was not given to what it is, and return the range of heights as it is."""
        tiles = state.evaluation_of(self.root(context)).placed()
        low, high = reshaping.height_range(tiles)
        for name, value in {"size": tiles.extent.size, "lowest": low, "highest": high}.items():
            if not self.properties.is_property_set(name):
                setattr(self, name, value)
        return low, high

    def invoke(self, context: Context, event: Event) -> set[str]:
        self._fill_in(context)
        return set(context.window_manager.invoke_props_dialog(self))

    def run(self, context: Context) -> list[str]:
        now, wanted = self._fill_in(context), (self.lowest, self.highest)
        heights = None if wanted == now else wanted
        return reshaping.resize(self.root(context), tuple(self.size), heights)


class Split(BaseOperator):
    """Cut one large mesh into tiles, which are much faster to edit. The mesh is kept, hidden"""

    bl_idname = "earthworks.split"
    bl_label = "Split into Tiles"

    across: IntProperty(
        name="Tiles Across", description="Along the longer side. Zero suits the mesh", min=0, max=16
    )

    @classmethod
    def require(cls, context: Context) -> None:
        super().require(context)
        obj = context.view_layer.objects.active
        root = selection.root(context)
        if not (obj and obj.type == "MESH" and not root_of(obj)):
            TerrainOperator.require(context)
            if root and (root.earthworks_terrain.ground or len(root.earthworks_terrain.tiles) > 1):
                raise EarthworksError(f"'{root.name}' is in tiles already")

    def run(self, context: Context) -> list[str]:
        obj, root = context.view_layer.objects.active, selection.root(context)
        notes: list[str] = []
        if obj and obj.type == "MESH" and not root_of(obj):
            splitting.require_faces(obj)
            root, notes = adopting.adopt([obj])
        return notes + splitting.split(root, self.across or None)


class Join(TerrainOperator):
    """Make one welded copy of the graded tiles, for export"""

    bl_idname = "earthworks.join"
    bl_label = "Join Tiles"

    def run(self, context: Context) -> None:
        selection.select_only(context, [splitting.join(self.root(context))])


class Sculpt(TerrainOperator):
    """Sculpt the selected tiles, or all, as one mesh. Leaving Sculpt Mode keeps the work"""

    bl_idname = "earthworks.sculpt"
    bl_label = "Sculpt Ground"

    def run(self, context: Context) -> None:
        obj = sculpting.begin(self.root(context), context.selected_objects)
        selection.select_only(context, [obj])
        bpy.ops.object.mode_set(mode="SCULPT")


class FinishSculpt(TerrainOperator):
    """Write the sculpting to the ground, and show the tiles again"""

    bl_idname = "earthworks.finish_sculpt"
    bl_label = "Finish Sculpting"
    modes = ()

    @classmethod
    def require(cls, context: Context) -> None:
        super().require(context)
        if not cls.root(context).earthworks_terrain.sculpted:
            raise EarthworksError("No tiles are open for sculpting")

    def run(self, context: Context) -> None:
        root = self.root(context)
        if context.mode != "OBJECT":
            bpy.ops.object.mode_set(mode="OBJECT")
        sculpting.finish(root)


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
        return repairing.repair(
            adding.terrain_among(context.selected_objects) or TerrainOperator.root(context)
        )


class Release(TerrainOperator):
    """End the terrain and leave plain meshes. Adopted ones get their shape and modifiers back"""

    bl_idname = "earthworks.release"
    bl_label = "Release Terrain"

    keep_result: BoolProperty(
        name="Keep Edits", description="Leave adopted meshes as they look now, with the edits"
    )

    def run(self, context: Context) -> list[str]:
        return reshaping.release(self.root(context), keep_result=self.keep_result)


class Delete(TerrainOperator):
    """Remove the terrain and its ground. Your own curves and meshes stay"""

    bl_idname = "earthworks.delete"
    bl_label = "Delete Terrain"

    def invoke(self, context: Context, event: Event) -> set[str]:
        return set(context.window_manager.invoke_confirm(self, event))

    def run(self, context: Context) -> list[str]:
        return reshaping.delete(self.root(context))


CLASSES = (
    Adopt,
    Update,
    AddMaterial,
    AddSurfaces,
    Bake,
    Resample,
    RenderView,
    Resize,
    Split,
    Join,
    Sculpt,
    FinishSculpt,
    Repair,
    Release,
    Delete,
)
