"""The sidebar's panels for the stack and for the whole terrain, and what all its panels share."""

import textwrap
from typing import Any, cast

from bpy.types import Context, Object, Panel, SpaceView3D, UILayout, UIList

from ..core.errors import EarthworksError
from ..core.field.grid import MapPosition
from ..formats import crs
from ..scene.actions import selection
from ..scene.actions.terrain import repair, scene_map
from ..scene.data.members import is_listed, is_orphan, surfaces_of
from ..scene.data.settings import edit_settings, require_editable, terrain_settings
from ..scene.data.units import measure
from ..scene.tiles.base import Tiles
from ..scene.update import quantities, warming
from . import menus


class SidebarPanel(Panel):
    bl_space_type, bl_region_type, bl_category = "VIEW_3D", "UI", "Earthworks"


def draw_paragraph(layout: UILayout, context: Context, text: str, icon: str = "INFO") -> None:
    """Draw text that wraps to the sidebar's width, which a label does not."""
    columns = context.region.width / (6.4 * context.preferences.system.ui_scale) - 13
    column = layout.column(align=True)
    column.alert, column.scale_y = icon == "ERROR", 0.8
    for number, line in enumerate(textwrap.wrap(text, max(int(columns), 12))):
        column.label(text=line, icon="BLANK1" if number else icon)


def add_labelled_row(layout: UILayout, label: str) -> UILayout:
    """Return room for one item, with a label where a property would have its own."""
    row = layout.split(factor=0.4)
    left = row.row()
    left.alignment = "RIGHT"
    left.label(text=label)
    return row


class StackList(UIList):
    bl_idname = "EARTHWORKS_UL_stack"

    def draw_item(
        self, context: Context, layout: UILayout, data: Any, item: Any, icon: int,
        active_data: Any, active_property: str,
    ) -> None:  # fmt: skip
        curve, terrain = item.object, selection.find_live_terrain(data.id_data)
        if curve is None:
            return
        error = terrain and terrain.outcome.error_of(curve)
        has_notes = terrain and quantities.notes(terrain, curve)
        row = layout.row(align=True)
        row.active, row.alert = not edit_settings(curve).mute, bool(error)
        mark = "ERROR" if error else "INFO" if has_notes else "CURVE_DATA"
        row.prop(curve, "name", text="", emboss=False, icon=mark)
        if error:
            row.label(text=error)
        eye = "HIDE_ON" if edit_settings(curve).mute else "HIDE_OFF"
        layout.prop(edit_settings(curve), "mute", text="", icon=eye, emboss=False)

    def filter_items(self, context: Context, data: Any, name: str) -> tuple[list[int], list[int]]:
        """Hide the curves that were deleted, and those whose names do not match the search."""
        wanted, root = self.filter_name.lower(), data.id_data
        curves = (member.object for member in data.stack)
        shown = (is_listed(curve, root) and wanted in curve.name.lower() for curve in curves)
        return [self.bitflag_filter_item * each for each in shown], []


class StackPanel(SidebarPanel):
    bl_idname = "EARTHWORKS_PT_stack"
    bl_label = "Earthworks"

    def draw(self, context: Context) -> None:
        layout, root = self.layout, selection.find_root(context)
        if warming.is_busy():
            draw_paragraph(layout, context, warming.BUSY, "TIME")
            layout.progress(factor=warming.share_done())
        if context.active_object and is_orphan(context.active_object):
            draw_paragraph(layout, context, "This tile's terrain has lost its root", "ERROR")
            layout.operator("earthworks.repair")
        if root is None:
            _draw_first_steps(layout, context)
            return
        try:
            require_editable(root)
        except EarthworksError as error:
            draw_paragraph(layout, context, str(error), "ERROR")
        else:
            _draw_status(layout, context, root)
            _draw_stack(layout, root)


def _draw_first_steps(layout: UILayout, context: Context) -> None:
    layout.operator("earthworks.new_terrain", icon="RNDCURVE")
    layout.operator("earthworks.import_heightmap", icon="IMPORT")
    draw_paragraph(layout, context, "Or select a curve and the meshes of your own ground")
    layout.operator("earthworks.add_edit", icon="ADD")
    layout.operator("earthworks.adopt", icon="MESH_GRID")


def _draw_status(layout: UILayout, context: Context, root: Object) -> None:
    """The terrain's name and its live switch, and whatever needs the user's attention."""
    settings, terrain = terrain_settings(root), selection.find_live_terrain(root)
    row = layout.row(align=True)
    row.prop(root, "name", text="", icon="RNDCURVE")
    row.prop(settings, "live", text="", icon="PLAY" if settings.live else "PAUSE")
    if not settings.live:
        layout.operator("earthworks.update", icon="FILE_REFRESH")
    if settings.sculpted:
        layout.operator("earthworks.finish_sculpt", icon="CHECKMARK")
    if terrain is None:
        return
    if terrain.problem:
        draw_paragraph(layout, context, terrain.problem, "ERROR")
    for note in terrain.notes[:3]:
        draw_paragraph(layout, context, note)
    if repair.is_damaged(root):
        layout.operator("earthworks.repair", icon="TOOL_SETTINGS")


def _draw_stack(layout: UILayout, root: Object) -> None:
    """The buttons that make edits, and the list of edits."""
    menus.draw_buttons(layout.column())
    row, settings = layout.row(), terrain_settings(root)
    row.template_list(StackList.bl_idname, "", settings, "stack", settings, "picked", rows=3)
    buttons = row.column(align=True)
    buttons.operator("earthworks.remove_edit", text="", icon="REMOVE")
    buttons.menu(menus.EditMenu.bl_idname, text="", icon="DOWNARROW_HLT")
    buttons.separator()
    buttons.operator("earthworks.move_edit", text="", icon="TRIA_UP").direction = "UP"
    buttons.operator("earthworks.move_edit", text="", icon="TRIA_DOWN").direction = "DOWN"
    layout.operator("earthworks.render_view", icon="RENDER_STILL")


class TerrainPanel(SidebarPanel):
    bl_idname = "EARTHWORKS_PT_terrain"
    bl_label = "Terrain"

    @classmethod
    def poll(cls, context: Context) -> bool:
        return selection.find_root(context) is not None

    def draw_header_preset(self, context: Context) -> None:
        terrain = selection.find_live_terrain(selection.find_root(context))
        if terrain and (tiles := terrain.tiles):
            size, cells = (
                " x ".join(dict.fromkeys(measure(context.scene, side) for side in sides))
                for sides in (tiles.extent.size, tiles.grid.cell_size)
            )
            self.layout.label(text=f"{size}, cells {cells}" if tiles.is_grid else size)

    def draw(self, context: Context) -> None:
        layout, root = self.layout, selection.find_root(context)
        terrain = selection.find_live_terrain(root)
        if root is None or terrain is None:
            return
        tiles = terrain.tiles
        buttons = layout.grid_flow(row_major=True, columns=3, even_columns=True, align=True)
        for name in ("sculpt", "resample", "resize", "bake"):
            buttons.operator(f"earthworks.{name}", text=name.title())
        buttons.operator("earthworks.add_material", text="Material")
        buttons.operator("earthworks.add_surfaces", text="Surfaces")
        buttons = layout.grid_flow(row_major=True, columns=2, even_columns=True, align=True)
        for name in ("export_heightmap", "export_level", "export_mesh"):
            buttons.operator(f"earthworks.{name}")
        buttons.menu(menus.TerrainMenu.bl_idname)

        if tiles and (position := scene_map.find_map_position(tiles, context.scene)):
            header, body = layout.panel("earthworks_map")
            header.label(text="3D Cursor on the Map")
            if body:
                _draw_cursor(body.column(align=True), context, tiles, position)
        header, body = layout.panel("earthworks_display", default_closed=True)
        header.label(text="Display")
        if body:
            _draw_display(body, context, root, tiles)


def _draw_cursor(layout: UILayout, context: Context, tiles: Tiles, position: MapPosition) -> None:
    cursor = context.scene.cursor.location
    place = scene_map.locate_on_map(tiles, position, cursor[:])
    try:
        degrees = crs.find_longitude_latitude(position, *place)
    except EarthworksError as error:
        draw_paragraph(layout, context, str(error))
        degrees = None
    figures = {}
    if degrees != place:  # they are equal on a map that is in degrees
        figures = {"Easting": f"{place[0]:.10g}", "Northing": f"{place[1]:.10g}"}
    if degrees:
        figures |= {"Longitude": f"{degrees[0]:.6f}°", "Latitude": f"{degrees[1]:.6f}°"}
    figures["Elevation"] = measure(context.scene, cursor.z)
    for label, text in figures.items():
        add_labelled_row(layout, label).label(text=text)


def _draw_display(layout: UILayout, context: Context, root: Object, tiles: Tiles | None) -> None:
    settings = terrain_settings(root)
    layout.use_property_split, layout.use_property_decorate = True, False
    layout.prop(
        cast(SpaceView3D, context.space_data).shading, "show_object_outline", text="Tile Outlines"
    )
    layout.prop(settings, "layers")
    layout.prop(settings, "masks")
    if surfaces_of(root):
        layout.prop(settings, "tolerance")
    if tiles and tiles.is_grid:
        layout.prop(settings, "vertex_budget")
        if tiles.has_levels:
            layout.prop(settings, "render_budget")
            layout.prop(settings, "focus")
