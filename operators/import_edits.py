"""Import edits from a map or a drawing."""

from typing import Any

from bpy.props import BoolProperty, CollectionProperty, IntProperty
from bpy.types import Context, PropertyGroup, UILayout, UIList

from ..core.errors import EarthworksError
from ..formats.edits.options import AREA_PRESETS, HEIGHTS, LINE_PRESETS, Choices
from ..formats.files import label_errors
from ..formats.vectors.readers import VECTOR_SUFFIXES, list_layers
from ..scene.actions import selection
from ..scene.actions.files import imports
from ..scene.data.options import percent_property
from ..scene.slicing import Steps
from . import props
from .base import TerrainOperator
from .imports import DropHandler, ImportOperator


def _declare_presets(label: str, presets: tuple[str, ...], by_tags: str) -> Any:
    own = [item for item in props.PRESET_ITEMS[1:] if item[0].lower() in presets]
    items = [props.PLAIN, ("AUTO", "By Tags", f"{by_tags}, and Plain for the rest"), *own]
    return props.choice(label, "Options to start from", items, default="AUTO")


class FileLayer(PropertyGroup):
    use: BoolProperty(name="Use", description="Import this layer", default=True)


class FileLayers(UIList):
    bl_idname = "EARTHWORKS_UL_file_layers"

    def draw_item(
        self, context: Context, layout: UILayout, data: Any, item: FileLayer, icon: int,
        active_data: Any, active_property: str,
    ) -> None:  # fmt: skip
        layout.use_property_split = False
        layout.prop(item, "use", text=item.name, translate=False)


class ImportEdits(ImportOperator, TerrainOperator):
    """Add a map's or a drawing's polygons and lines to the terrain, as areas and corridors"""

    bl_idname = "earthworks.import_edits"
    bl_label = "Import Edits"

    filter_glob: props.file_filter(VECTOR_SUFFIXES)
    layers: CollectionProperty(
        type=FileLayer,
        name="Layers",
        description="The layers to import. With none, the usual ones",
        options=props.FRESH,
    )
    shown_layer: IntProperty(name="Layer", options=props.HIDDEN)
    line_preset: _declare_presets(
        "Lines", LINE_PRESETS, "Road for roads and railways, River for waterways"
    )
    area_preset: _declare_presets("Polygons", AREA_PRESETS, "Lake for water")
    natural: props.natural()
    surfaces: props.flag(
        "Surfaces",
        "Give the terrain its surfaces, if the edits need them to be as sharp as drawn",
        default=True,
    )
    heights: props.choice(
        "Heights",
        "Where the edits' heights come from",
        [
            (key.upper(), "Automatic" if key == "auto" else f"From {key.title()}", help)
            for key, help in HEIGHTS.items()
        ],
    )
    outlines: props.choice(
        "Closed Lines",
        "What becomes of lines that enclose some ground, alone or end to end",
        [
            ("AUTO", "Automatic", "Areas in a DXF drawing, and corridors in any other file"),
            ("AREAS", "Areas", "The ground inside them"),
            ("CORRIDORS", "Corridors", "The ground along them"),
        ],
    )
    crs: props.text("CRS", "The file's map, such as EPSG:32632, if it does not say")
    width: props.option("width")
    blend_width: props.option("blend_width")
    smoothing: props.option("smoothing")
    file_widths: props.flag(
        "Widths from Map",
        "Use a line's width, lanes or class where the map gives them, and Width for the rest",
    )
    max_grade: props.option("max_grade")
    grade_percent: percent_property()
    use_max_grade: props.flag("Use Max Grade", "Hold the lines to a grade")
    margin: props.option("margin")
    use_margin: props.flag("Use Margin", "Give every edit this margin")

    def list_browsed(self) -> set[str]:
        """`grade_percent` only shows `max_grade`, but Blender always counts it as given."""
        return super().list_browsed() - {"layers", "grade_percent"}

    def ask(self, context: Context) -> set[str]:
        """The dialog lists the layers of a single file that has several."""
        self._fill_in_sizes(context)
        try:
            path, *more = self.read_paths()
            with label_errors(path):
                layers = {} if self.layers or more else list_layers(path)
        except EarthworksError as error:
            return self.refuse(error)
        for name, is_usual in layers.items() if len(layers) > 1 else ():
            layer = self.layers.add()
            layer.name, layer.use = name, is_usual
        return self.open_dialog(context, width=340)

    def job(self, context: Context) -> Steps[list[str]]:
        self._fill_in_sizes(context)
        root, paths, choices = self.root(context), self.read_paths(), self._read_choices()
        return (yield from imports.import_edits(root, paths, choices, surfaces=self.surfaces))

    def draw(self, context: Context) -> None:
        layout = self.layout
        if self.browsing:
            layout.label(text="Layers and presets come next")
            return
        if self.layers:
            rows = min(len(self.layers), 8)
            layout.label(text="Layers")
            layout.template_list(
                FileLayers.bl_idname, "", self, "layers", self, "shown_layer", rows=rows, maxrows=8
            )
        layout.use_property_split, layout.use_property_decorate = True, False
        self.draw_properties("line_preset", "area_preset", "natural", "surfaces")
        self.draw_properties("heights", "outlines")
        layout.separator()
        self.draw_properties("width", "file_widths")
        plain_lines = self.line_preset in ("PLAIN", "AUTO")
        plain_areas = self.area_preset in ("PLAIN", "AUTO")
        for name, used in ("blend_width", plain_lines or plain_areas), ("smoothing", plain_lines):
            row = layout.row()
            row.active = used
            row.prop(self, name)
        props.draw_optional(layout, self.properties, "max_grade")
        props.draw_optional(layout, self.properties, "margin")
        self.draw_properties("crs")

    def _fill_in_sizes(self, context: Context) -> None:
        self.fill_in(
            {
                "file_widths": not self.is_given("width"),
                "use_max_grade": self.is_given("max_grade"),
                "use_margin": self.is_given("margin"),
                **imports.suggest_sizes(self.root(context)),
            }
        )

    def _read_choices(self) -> Choices:
        layers = [layer.name for layer in self.layers if layer.use]
        if self.layers and not layers:
            raise EarthworksError("No layer is ticked. Tick those to import")
        return Choices(
            layer=layers or None,
            crs=self.crs.strip() or None,
            heights=self.heights.lower(),
            outlines={"AUTO": None, "AREAS": True, "CORRIDORS": False}[self.outlines],
            line_preset=self.line_preset.lower(),
            area_preset=self.area_preset.lower(),
            natural=self.natural,
            defaults={
                "width": None if self.file_widths else self.width,
                "max_grade": self.max_grade if self.use_max_grade else None,
                "margin": self.margin if self.use_margin else None,
            },
            plain={"blend_width": self.blend_width, "smoothing": self.smoothing},
            usual_width=self.width,
        )


class DroppedEdits(DropHandler):
    bl_idname = "EARTHWORKS_FH_edits"
    bl_label = "Terrain Edits"
    bl_import_operator = ImportEdits.bl_idname
    bl_file_extensions = ";".join(VECTOR_SUFFIXES)

    @classmethod
    def poll_drop(cls, context: Context) -> bool:
        """With no terrain to edit, a vector file is taken for contours."""
        return super().poll_drop(context) and bool(selection.find_roots(context))


CLASSES = (FileLayer, FileLayers, ImportEdits, DroppedEdits)
