"""Entries in Blender's own menus and toolbar."""

from typing import Any

import bpy
from bpy.types import Context, Menu, UILayout, WorkSpaceTool

from ..operators.drawing import TOOL
from . import drawing


class DrawMenu(Menu):
    bl_idname = "EARTHWORKS_MT_draw"
    bl_label = "Draw Edit"

    def draw(self, context: Context) -> None:
        drawing.draw_buttons(self.layout)


class ObjectMenu(Menu):
    bl_idname = "EARTHWORKS_MT_object"
    bl_label = "Earthworks"

    def draw(self, context: Context) -> None:
        layout = self.layout
        layout.operator_context = "INVOKE_DEFAULT"
        layout.operator("earthworks.add_edit")
        layout.menu(DrawMenu.bl_idname)
        layout.operator("earthworks.find_route")
        layout.separator()
        for name in ("pad_under_objects", "drop_to_ground", "sculpt", "bake", "resample", "resize"):
            layout.operator(f"earthworks.{name}")
        layout.menu("EARTHWORKS_MT_terrain")


class DrawTool(WorkSpaceTool):
    bl_space_type, bl_context_mode = "VIEW_3D", "OBJECT"
    bl_idname = TOOL
    bl_label = "Draw Terrain Edit"
    bl_description = "Draw a pad, lake, road, river or landform on the terrain"
    bl_icon = "ops.gpencil.primitive_polyline"
    bl_cursor = "CROSSHAIR"
    bl_keymap = (
        (
            "earthworks.draw",
            {"type": "LEFTMOUSE", "value": "PRESS", "ctrl": -1},  # held or not
            {"properties": [("pressed", True)]},
        ),
        ("earthworks.aim", {"type": "MOUSEMOVE", "value": "ANY", "any": True}, None),
    )

    @staticmethod
    def draw_settings(context: Context, layout: UILayout, tool: Any) -> None:
        properties = tool.operator_properties("earthworks.draw")
        layout.prop(properties, "preset")
        layout.prop(properties, "shape")
        layout.prop(properties, "natural")


def _import(menu: Menu, context: Context) -> None:
    menu.layout.operator(
        "earthworks.import_heightmap", text="Heightmap Terrain (.png, .tif, .hgt, …)"
    )
    menu.layout.operator(
        "earthworks.import_points", text="Terrain from Points or Contours (.csv, .dxf, .shp, …)"
    )
    menu.layout.operator(
        "earthworks.import_edits", text="Terrain Edits (.geojson, .shp, .dxf, ...)"
    )


def _export(menu: Menu, context: Context) -> None:
    menu.layout.operator(
        "earthworks.export_heightmap", text="Heightmap Terrain (.png, .tif, .r16, …)"
    )
    menu.layout.operator("earthworks.export_level", text="Terrain Level (Unreal, Unity, Godot)")
    menu.layout.operator("earthworks.export_mesh", text="Terrain Mesh (.glb, .obj, .fbx, …)")
    menu.layout.operator("earthworks.export_contours", text="Terrain Contours (.dxf, .geojson)")
    menu.layout.operator("earthworks.export_edits", text="Terrain Edits (.geojson)")


def _add(menu: Menu, context: Context) -> None:
    column = menu.layout.column()
    column.operator_context = "INVOKE_DEFAULT"  # for its progress bar
    column.menu(DrawMenu.bl_idname, text="Terrain Edit", icon="GREASEPENCIL")
    column.operator_menu_enum("earthworks.new_terrain", "kind", text="Terrain", icon="RNDCURVE")
    column.operator("earthworks.fit_terrain", icon="RNDCURVE")


def _object(menu: Menu, context: Context) -> None:
    menu.layout.menu(ObjectMenu.bl_idname)


CLASSES = (DrawMenu, ObjectMenu)
_ENTRIES = {
    "TOPBAR_MT_file_import": _import,
    "TOPBAR_MT_file_export": _export,
    "VIEW3D_MT_add": _add,
    "VIEW3D_MT_object": _object,
}


def register() -> None:
    for name, entry in _ENTRIES.items():
        getattr(bpy.types, name).append(entry)
    if not bpy.app.background:
        bpy.utils.register_tool(DrawTool, separator=True)


def unregister() -> None:
    if not bpy.app.background:
        bpy.utils.unregister_tool(DrawTool)
    for name, entry in _ENTRIES.items():
        getattr(bpy.types, name).remove(entry)
