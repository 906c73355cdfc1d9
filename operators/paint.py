"""Add a paint layer that goes by height and slope, and remove one."""

from bpy.types import Context

from ..scene.actions.terrain import paint
from . import props
from .base import TerrainOperator


class AddLayer(TerrainOperator):
    """Add a paint layer that lies by height and slope, such as snow"""

    bl_idname = "earthworks.add_layer"
    bl_label = "Add Layer"
    needs_object_mode = False

    name: props.text("Name", "A usual name, such as snow or forest, chooses the colour")

    def run(self, context: Context) -> None:
        paint.add_layer(self.root(context), self.name)


class RemoveLayer(TerrainOperator):
    """Remove the active paint layer. One that is built in, or that an edit paints, is reset"""

    bl_idname = "earthworks.remove_layer"
    bl_label = "Remove Layer"
    needs_object_mode = False

    def run(self, context: Context) -> None:
        paint.remove_active_layer(self.root(context))


CLASSES = AddLayer, RemoveLayer
