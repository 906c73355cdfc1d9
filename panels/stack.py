"""The sidebar's first panel: the terrain, and its stack of edits."""

from typing import Any

from bpy.types import Context, Menu, Object, UILayout, UIList

from ..core.errors import EarthworksError
from ..scene.actions import repairing, selection
from ..scene.data.members import is_listed, is_orphan
from ..scene.data.settings import require_editable
from ..scene.update import quantities, warming
from . import drawing
from .widgets import Sidebar, known, paragraph


class StackList(UIList):
    bl_idname = "EARTHWORKS_UL_stack"

    def draw_item(
        self,
        context: Context,
        layout: UILayout,
        data: Any,
        item: Any,
        icon: int,
        owner: Any,
        name: str,
    ) -> None:
        curve, terrain = item.object, known(data.id_data)
        if curve is None:
            return
        error = terrain and terrain.outcome.error_of(curve)
        noted = terrain and quantities.notes(terrain, curve)
        row = layout.row(align=True)
        row.active, row.alert = not curve.earthworks.mute, bool(error)
        mark = "ERROR" if error else "INFO" if noted else "CURVE_DATA"
        row.prop(curve, "name", text="", emboss=False, icon=mark)
        if error:
            row.label(text=error)
        eye = "HIDE_ON" if curve.earthworks.mute else "HIDE_OFF"
        layout.prop(curve.earthworks, "mute", text="", icon=eye, emboss=False)

    def filter_items(self, context: Context, data: Any, name: str) -> tuple[list[int], list[int]]:
        wanted, root = self.filter_name.lower(), data.id_data
        curves = (member.object for member in data.stack)
        shown = (is_listed(curve, root) and wanted in curve.name.lower() for curve in curves)
        return [self.bitflag_filter_item * each for each in shown], []


class EditMenu(Menu):
    bl_idname = "EARTHWORKS_MT_edit"
    bl_label = "Edit"

    def draw(self, context: Context) -> None:
        layout = self.layout
        layout.operator("earthworks.duplicate_edit", icon="DUPLICATE")
        layout.operator("earthworks.copy_to_selected", icon="COPYDOWN")
        layout.operator("earthworks.centre_line", icon="CURVE_PATH")
        layout.separator()
        layout.operator("earthworks.pad_under_objects", icon="HOME")
        layout.operator("earthworks.drop_to_ground", icon="TRIA_DOWN_BAR")
        layout.separator()
        layout.operator("earthworks.import_edits", icon="IMPORT")
        layout.operator("earthworks.export_edits", icon="EXPORT")


class StackPanel(Sidebar):
    bl_idname = "EARTHWORKS_PT_stack"
    bl_label = "Earthworks"

    def draw(self, context: Context) -> None:
        layout, root = self.layout, selection.root(context)
        if warming.is_busy():
            paragraph(layout, context, warming.BUSY, "TIME")
            layout.progress(factor=warming.share_done())
        if context.active_object and is_orphan(context.active_object):
            paragraph(layout, context, "This tile's terrain has lost its root", "ERROR")
            layout.operator("earthworks.repair")
        if root is None:
            layout.operator("earthworks.new_terrain", icon="RNDCURVE")
            layout.operator("earthworks.import_heightmap", icon="IMPORT")
            paragraph(layout, context, "Or select a curve and the meshes of your own ground")
            layout.operator("earthworks.add_edit", icon="ADD")
            layout.operator("earthworks.adopt", icon="MESH_GRID")
            return
        try:
            require_editable(root)
        except EarthworksError as error:
            paragraph(layout, context, str(error), "ERROR")
            return
        settings = root.earthworks_terrain
        row = layout.row(align=True)
        row.prop(root, "name", text="", icon="RNDCURVE")
        row.prop(settings, "live", text="", icon="PLAY" if settings.live else "PAUSE")
        if not settings.live:
            layout.operator("earthworks.update", icon="FILE_REFRESH")
        self._draw_troubles(context, root)

        drawing.draw_tools(layout)
        row = layout.row()
        row.template_list(StackList.bl_idname, "", settings, "stack", settings, "picked", rows=3)
        buttons = row.column(align=True)
        buttons.operator("earthworks.remove_edit", text="", icon="REMOVE")
        buttons.menu(EditMenu.bl_idname, text="", icon="DOWNARROW_HLT")
        buttons.separator()
        for direction in ("UP", "DOWN"):
            button = buttons.operator("earthworks.move_edit", text="", icon=f"TRIA_{direction}")
            button.direction = direction
        layout.operator("earthworks.render_view", icon="RENDER_STILL")

    def _draw_troubles(self, context: Context, root: Object) -> None:
        layout, terrain = self.layout, known(root)
        if root.earthworks_terrain.sculpted:
            layout.operator("earthworks.finish_sculpt", icon="CHECKMARK")
        if terrain is None:
            return
        if terrain.problem:
            paragraph(layout, context, terrain.problem, "ERROR")
        for note in terrain.notes[:3]:
            paragraph(layout, context, note)
        if repairing.is_damaged(root):
            layout.operator("earthworks.repair", icon="TOOL_SETTINGS")


CLASSES = (StackList, EditMenu, StackPanel)
