"""The terrain's own panel: its size, its place on the map, and what can be done to all of it."""

from bpy.types import Context, Menu, Object, UILayout

from ..core.errors import EarthworksError
from ..core.field.map_position import MapPosition
from ..formats.geo import maps
from ..scene.actions import import_export, selection
from ..scene.data.members import surfaces_of
from ..scene.tiles.base import Tiles
from .widgets import Sidebar, figure, known, measure, paragraph


class TerrainMenu(Menu):
    bl_idname = "EARTHWORKS_MT_terrain"
    bl_label = "More"

    def draw(self, context: Context) -> None:
        another = "new_terrain", "import_heightmap", "import_points", "fit_terrain", "adopt"
        groups = (
            ("split", "join"),
            ("add_contours", "export_contours"),
            another,
            ("repair", "release", "delete"),
        )
        self.layout.operator_context = "INVOKE_DEFAULT"
        for number, group in enumerate(groups):
            if number:
                self.layout.separator()
            for name in group:
                self.layout.operator(f"earthworks.{name}")


class TerrainPanel(Sidebar):
    bl_idname = "EARTHWORKS_PT_terrain"
    bl_label = "Terrain"

    @classmethod
    def poll(cls, context: Context) -> bool:
        return selection.root(context) is not None

    def draw(self, context: Context) -> None:
        layout, root = self.layout, selection.root(context)
        terrain = known(root)
        if root is None or terrain is None:
            return
        tiles = terrain.tiles
        if tiles:
            size = " x ".join(measure(context, side) for side in tiles.extent.size)
            cells = dict.fromkeys(measure(context, side) for side in tiles.grid.cell_size)
            layout.label(text=f"{size}, cells {' x '.join(cells)}" if tiles.created else size)
        buttons = layout.grid_flow(row_major=True, columns=3, even_columns=True, align=True)
        for name in ("sculpt", "resample", "resize", "bake"):
            buttons.operator(f"earthworks.{name}", text=name.title())
        buttons.operator("earthworks.add_material", text="Material")
        buttons.operator("earthworks.add_surfaces", text="Surfaces")
        buttons = layout.grid_flow(row_major=True, columns=2, even_columns=True, align=True)
        for name in ("heightmap", "level", "mesh"):
            buttons.operator(f"earthworks.export_{name}")
        buttons.menu(TerrainMenu.bl_idname)

        if tiles and (position := import_export.map_position(tiles, context.scene)):
            header, body = layout.panel("earthworks_map")
            header.label(text="3D Cursor on the Map")
            if body:
                _draw_cursor(body.column(align=True), context, tiles, position)
        header, body = layout.panel("earthworks_display", default_closed=True)
        header.label(text="Display")
        if body:
            _draw_display(body, context, root, tiles)


def _draw_display(layout: UILayout, context: Context, root: Object, tiles: Tiles | None) -> None:
    settings = root.earthworks_terrain
    layout.use_property_split, layout.use_property_decorate = True, False
    layout.prop(context.space_data.shading, "show_object_outline", text="Tile Outlines")
    layout.prop(settings, "layers")
    layout.prop(settings, "masks")
    if surfaces_of(root):
        layout.prop(settings, "tolerance")
    if tiles and tiles.created:
        layout.prop(settings, "vertex_budget")
        if tiles.has_levels:
            layout.prop(settings, "render_budget")
            layout.prop(settings, "focus")


def _draw_cursor(layout: UILayout, context: Context, tiles: Tiles, position: MapPosition) -> None:
    cursor = context.scene.cursor.location
    place = import_export.map_coordinates(tiles, position, cursor)
    try:
        degrees = maps.longitude_latitude(position, *place)
    except EarthworksError as error:
        paragraph(layout, context, str(error))
        degrees = None
    if degrees != place:
        figure(layout, "Easting", f"{place[0]:.10g}")
        figure(layout, "Northing", f"{place[1]:.10g}")
    if degrees:
        figure(layout, "Longitude", f"{degrees[0]:.6f}°")
        figure(layout, "Latitude", f"{degrees[1]:.6f}°")
    figure(layout, "Elevation", measure(context, cursor.z))


CLASSES = (TerrainMenu, TerrainPanel)
