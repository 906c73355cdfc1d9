"""Operators that add water which finds its own shore: the sea, and a lake in a hollow."""

import numpy as np
from bpy.types import Context, Event

from ..core.errors import EarthworksError
from ..scene.actions import selection
from ..scene.actions.edits import waters
from ..scene.actions.viewport.scenery import Scenery
from ..scene.data.settings import edit_settings
from ..scene.update import state
from . import props
from .base import TerrainOperator
from .pen import NAVIGATION
from .pointer import read_sight


class AddSea(TerrainOperator):
    """Flood all that lies under one height, out to the horizon"""

    bl_idname = "earthworks.add_sea"
    bl_label = "Sea"

    height: props.length("Height", "The level of the sea. It starts at one that suits the terrain")

    def run(self, context: Context) -> None:
        sea = waters.add_sea(self.root(context), self.height if self.is_given("height") else None)
        self.fill_in({"height": edit_settings(sea).height})
        selection.select_only(context, [sea])


class FillLake(TerrainOperator):
    """Click in a hollow, to make the lake that would fill it"""

    bl_idname = "earthworks.fill_lake"
    bl_label = "Fill Hollow"

    place: props.vector("Place", "A place in the hollow", size=2, subtype="XYZ", unit="LENGTH")

    def run(self, context: Context) -> None:
        if not self.is_given("place"):
            raise EarthworksError("Give the place of a hollow, or click in one in the 3D view")
        selection.select_only(context, [waters.fill_lake(self.root(context), np.array(self.place))])

    def invoke(self, context: Context, event: Event) -> set[str]:
        if self.is_given("place") or not context.area or context.area.type != "VIEW_3D":
            return self.execute(context)
        context.window.cursor_modal_set("EYEDROPPER")
        context.workspace.status_text_set("Click: Fill the Hollow  |  Esc: Cancel")
        context.window_manager.modal_handler_add(self)
        return {"RUNNING_MODAL"}

    def modal(self, context: Context, event: Event) -> set[str]:
        """A click that finds no hollow says so, and waits for another."""
        if event.type.startswith(NAVIGATION):
            return {"PASS_THROUGH"}
        if event.type in ("ESC", "RIGHTMOUSE"):
            self.cancel(context)
            return {"CANCELLED"}
        if event.type == "LEFTMOUSE" and event.value == "PRESS":
            try:
                self._click(context, event)
            except EarthworksError as error:
                self.report({"WARNING"}, str(error))
            else:
                self.cancel(context)
                return {"FINISHED"}
        return {"RUNNING_MODAL"}

    def _click(self, context: Context, event: Event) -> None:
        region = next(each for each in context.area.regions if each.type == "WINDOW")
        terrain, sight = state.live_terrain_of(self.root(context)), read_sight(region, event)
        hit = Scenery(terrain.update_now(), terrain.outcome).hit(sight.origin, sight.direction)
        if hit is None:
            raise EarthworksError("There is no ground there. Click in a hollow of the terrain")
        self.place = hit[:2]
        self.run(context)

    def cancel(self, context: Context) -> None:
        context.window.cursor_modal_restore()
        context.workspace.status_text_set(None)


CLASSES = (AddSea, FillLake)
