"""Our own menus, our entries in Blender's menus, and the drawing tool in its toolbar."""

from typing import Any, NamedTuple

import bpy
from bpy.types import Context, Menu, UILayout, WorkSpaceTool

from ..core.edits.road_types import ROAD_TYPES, read_road_type
from ..core.errors import EarthworksError
from ..operators.dots import MENU, STRUCTURE_ITEMS
from ..operators.pen import TOOL
from ..scene.actions import selection
from ..scene.actions.viewport import choosing
from ..scene.curves import marks, points
from ..scene.data.members import curves_of
from ..scene.data.settings import edit_settings
from ..scene.update import state


class _Pen(NamedTuple):
    """A button that starts the pen with a preset."""

    preset: str
    natural: bool = True


#: The buttons that make edits, in rows under the icons of their groups: what is built, water, land
#: and plain edits. A button has a label, and the pen or the name of another operator.
_BUTTONS: dict[str, list[dict[str, _Pen | str]]] = {
    "AUTO": [{"Road": _Pen("ROAD"), "Find Route": "find_route", "Pad": _Pen("PAD")}],
    "MOD_OCEAN": [
        {"River": _Pen("RIVER"), "Lake": _Pen("LAKE"), "Hollow": "fill_lake", "Sea": "add_sea"}
    ],
    "RNDCURVE": [
        {"Mountain": _Pen("MOUNTAIN"), "Ridge": _Pen("RIDGE"), "Canyon": _Pen("CANYON")},
        {"Stamp": "add_stamp", "Cliff": _Pen("CLIFF"), "Terraces": _Pen("TERRACES")},
    ],
    "MESH_DATA": [{"Outline": _Pen("PLAIN", natural=False), "Add Edit": "add_edit"}],
}
#: The entries of File > Import and File > Export, by their operators.
_IMPORTS = {
    "earthworks.import_heightmap": "Heightmap Terrain (.png, .tif, .hgt, …)",
    "earthworks.import_points": "Terrain from Points or Contours (.las, .csv, .dxf, .xml, …)",
    "earthworks.import_edits": "Terrain Edits (.geojson, .shp, .dxf, …)",
}
_EXPORTS = {
    "earthworks.export_heightmap": "Heightmap Terrain (.png, .tif, .r16, …)",
    "earthworks.export_level": "Terrain Level (Unreal, Unity, Godot)",
    "earthworks.export_mesh": "Terrain Mesh (.glb, .obj, .fbx, …)",
    "earthworks.export_contours": "Terrain Contours (.dxf, .geojson)",
    "earthworks.export_sections": "Road Sections (.svg, .csv)",
    "earthworks.export_edits": "Terrain Edits (.geojson)",
}


def draw_buttons(layout: UILayout) -> None:
    """Draw the buttons that make edits, group by group."""
    for icon, rows in _BUTTONS.items():
        group = layout.row()
        group.label(icon=icon)
        column = group.column(align=True)
        for buttons in rows:
            row = column.row(align=True)
            for label, action in buttons.items():
                _draw_button(row, label, action)


def _draw_button(layout: UILayout, label: str, action: _Pen | str, icon: str = "NONE") -> None:
    layout.operator_context = "INVOKE_DEFAULT"
    if isinstance(action, str):
        layout.operator(f"earthworks.{action}", text=label, icon=icon)
        return
    button = layout.operator("earthworks.draw", text=label, icon=icon)
    button.shape, button.preset, button.natural = "AUTO", action.preset, action.natural


def _draw_operators(layout: UILayout, *names: str) -> None:
    layout.operator_context = "INVOKE_DEFAULT"
    for name in names:
        layout.operator(f"earthworks.{name}")


class DrawMenu(Menu):
    bl_idname = "EARTHWORKS_MT_draw"
    bl_label = "New Edit"

    def draw(self, context: Context) -> None:
        for icon, rows in _BUTTONS.items():
            for label, action in (button for row in rows for button in row.items()):
                _draw_button(self.layout, label, action, icon)
            self.layout.separator()


class EditMenu(Menu):
    bl_idname = "EARTHWORKS_MT_edit"
    bl_label = "Edit"

    def draw(self, context: Context) -> None:
        layout = self.layout
        layout.operator("earthworks.duplicate_edit", icon="DUPLICATE")
        layout.operator("earthworks.copy_to_selected", icon="COPYDOWN")
        layout.operator("earthworks.centre_line", icon="CURVE_PATH")
        layout.operator("earthworks.lift_stamp", icon="FILE_IMAGE")
        layout.separator()
        layout.operator("earthworks.pad_under_objects", icon="HOME")
        layout.operator("earthworks.drop_to_ground", icon="TRIA_DOWN_BAR")
        layout.separator()
        layout.operator("earthworks.import_edits", icon="IMPORT")
        layout.operator("earthworks.export_edits", icon="EXPORT")
        layout.operator("earthworks.export_sections", icon="EXPORT")


class DotMenu(Menu):
    bl_idname = MENU
    bl_label = "Dot"

    def draw(self, context: Context) -> None:
        chosen, dot = state.current().chosen, choosing.find_chosen(context.active_object)
        if not (chosen and dot):
            return
        layout, table = self.layout, points.marks_of(dot.spline)
        layout.operator_context = "INVOKE_DEFAULT"
        between = choosing.list_chosen(dot.curve)
        kinds = {marks.KINDS[int(kind)] or "auto" for kind in table[between[:-1], marks.KIND]}
        freed = between.tolist() if chosen.is_by_hand else [dot.index]

        def add(name: str, first: int, *, enabled: bool = True, **looks: Any) -> Any:
            row = layout.row()
            row.enabled = enabled
            button = row.operator(f"earthworks.{name}", **looks)
            button.spline, button.index = dot.number, first
            return button

        for kind, label, _ in STRUCTURE_ITEMS:
            icon = "RADIOBUT_ON" if kinds == {kind.lower()} else "RADIOBUT_OFF"
            button = add("set_structure", chosen.first, text=label, icon=icon)
            button.kind, button.last = kind, chosen.last
        layout.separator()
        add("set_dot", dot.index, text="Height, Width and Bank...")
        add("let_go", freed[0], enabled=bool(table[freed, marks.HELD].any())).last = freed[-1]
        is_inner = dot.spline.use_cyclic_u or 0 < dot.index < dot.count - 1
        add("split_edit", dot.index, enabled=is_inner)


class RoadTypeMenu(Menu):
    """The ready types, and then the users' own that the terrain's edits have"""

    bl_idname = "EARTHWORKS_MT_road_type"
    bl_label = "Road Type"

    def draw(self, context: Context) -> None:
        root = selection.find_root(context)
        used = [edit_settings(curve).road_type for curve in curves_of(root)] if root else []
        for text in dict.fromkeys(["", *ROAD_TYPES, *used]):
            label = label_road_type(text)
            self.layout.operator("earthworks.set_road_type", text=label).road_type = text


def label_road_type(text: str) -> str:
    try:
        road_type = read_road_type(text)
    except EarthworksError:  # which the edit's panel shows in full
        return "Unknown"
    return road_type.name.title() if road_type else "Plain"


class TerrainMenu(Menu):
    bl_idname = "EARTHWORKS_MT_terrain"
    bl_label = "More"

    def draw(self, context: Context) -> None:
        layout = self.layout
        _draw_operators(layout, "split", "join")
        layout.separator()
        _draw_operators(layout, "add_contours", "export_contours")
        layout.separator()
        _draw_operators(layout, "new_terrain", "import_heightmap", "import_points")
        _draw_operators(layout, "fit_terrain", "adopt")
        layout.separator()
        _draw_operators(layout, "repair", "release", "delete")


class ObjectMenu(Menu):
    bl_idname = "EARTHWORKS_MT_object"
    bl_label = "Earthworks"

    def draw(self, context: Context) -> None:
        layout = self.layout
        layout.menu(DrawMenu.bl_idname)
        layout.separator()
        _draw_operators(layout, "pad_under_objects", "drop_to_ground", "lift_stamp")
        _draw_operators(layout, "sculpt", "bake", "resample", "resize")
        layout.menu(TerrainMenu.bl_idname)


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
            {"type": "LEFTMOUSE", "value": "PRESS", "ctrl": -1},  # with Ctrl held or not
            {"properties": [("pressed", True)]},
        ),
        ("earthworks.aim", {"type": "MOUSEMOVE", "value": "ANY", "any": True}, None),
    )

    @staticmethod
    def draw_settings(context: Context, layout: UILayout, tool: Any) -> None:
        properties = tool.operator_properties("earthworks.draw")
        for name in ("preset", "shape", "natural"):
            layout.prop(properties, name)
        if properties.preset == "ROAD":
            layout.prop(properties, "road_type")


def _draw_imports(menu: Menu, context: Context) -> None:
    for operator, text in _IMPORTS.items():
        menu.layout.operator(operator, text=text)


def _draw_exports(menu: Menu, context: Context) -> None:
    for operator, text in _EXPORTS.items():
        menu.layout.operator(operator, text=text)


def _draw_additions(menu: Menu, context: Context) -> None:
    column = menu.layout.column()
    column.operator_context = "INVOKE_DEFAULT"  # or New Terrain would show no progress bar
    column.menu(DrawMenu.bl_idname, text="Terrain Edit", icon="GREASEPENCIL")
    column.operator_menu_enum("earthworks.new_terrain", "kind", text="Terrain", icon="RNDCURVE")
    column.operator("earthworks.fit_terrain", icon="RNDCURVE")


def _draw_object_menu(menu: Menu, context: Context) -> None:
    menu.layout.menu(ObjectMenu.bl_idname)


CLASSES = (DrawMenu, EditMenu, DotMenu, RoadTypeMenu, TerrainMenu, ObjectMenu)
#: What is appended to each of Blender's own menus.
_ENTRIES = {
    "TOPBAR_MT_file_import": _draw_imports,
    "TOPBAR_MT_file_export": _draw_exports,
    "VIEW3D_MT_add": _draw_additions,
    "VIEW3D_MT_object": _draw_object_menu,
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
