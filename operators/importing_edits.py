"""Import edits, from the File menu or by dropping a file on the viewport."""

from typing import Any

import bpy
from bpy.props import BoolProperty, CollectionProperty, EnumProperty, IntProperty, StringProperty
from bpy.types import Context, Event, OperatorFileListElement, PropertyGroup, UILayout, UIList

from ..core.errors import EarthworksError
from ..formats.edits.heights import HEIGHTS
from ..formats.edits.making import AREA_PRESETS, LINE_PRESETS, Choices
from ..formats.features.files import VECTOR_SUFFIXES, layers_in
from ..formats.files import naming
from ..scene.actions import edits_files, selection
from ..scene.data.settings import CURVE_OPTIONS, as_property, percent_property
from ..scene.slicing import Steps
from .base import PLAIN, PRESET_ITEMS, TerrainOperator, natural_property
from .browsing import Dropped, chosen_paths, globs, hand_on
from .jobs import JobOperator

_UNSAVED, _HIDDEN = {"SKIP_SAVE"}, {"HIDDEN", "SKIP_SAVE"}
_OUTLINES = {"AUTO": None, "AREAS": True, "CORRIDORS": False}


def _presets(name: str, names: tuple[str, ...], by_tags: str) -> Any:
    own = [item for item in PRESET_ITEMS if item[0].lower() in names]
    items = [PLAIN, ("AUTO", "By Tags", f"{by_tags}, and Plain for the rest"), *own]
    return EnumProperty(
        name=name,
        description="Options to start from",
        items=items,
        default="AUTO",
        options=_UNSAVED,
    )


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


class ImportEdits(JobOperator, TerrainOperator):
    """Add a map's or a drawing's polygons and lines to the terrain, as areas and corridors"""

    bl_idname = "earthworks.import_edits"
    bl_label = "Import Edits"

    filepath: StringProperty(subtype="FILE_PATH", options=_UNSAVED)
    directory: StringProperty(subtype="DIR_PATH", options=_HIDDEN)
    files: CollectionProperty(type=OperatorFileListElement, options=_HIDDEN)
    filter_glob: globs(VECTOR_SUFFIXES)
    #: Set while the file browser is open, after which the dialog lists the file's layers.
    browsing: BoolProperty(options=_HIDDEN)
    layers: CollectionProperty(
        type=FileLayer,
        name="Layers",
        description="The layers to import. With none, the usual ones",
        options=_UNSAVED,
    )
    shown_layer: IntProperty(name="Layer", options=_HIDDEN)

    line_preset: _presets("Lines", LINE_PRESETS, "Road for roads and railways, River for waterways")
    area_preset: _presets("Polygons", AREA_PRESETS, "Lake for water")
    natural: natural_property()
    surfaces: BoolProperty(
        name="Surfaces",
        description="Give the terrain its surfaces, if the edits need them to be as sharp as drawn",
        default=True,
        options=_UNSAVED,
    )
    heights: EnumProperty(
        name="Heights",
        description="Where the edits' heights come from",
        items=[
            (key.upper(), "Automatic" if key == "auto" else f"From {key.title()}", help)
            for key, help in HEIGHTS.items()
        ],
        options=_UNSAVED,
    )
    outlines: EnumProperty(
        name="Closed Lines",
        description="What becomes of lines that enclose some ground, alone or end to end",
        items=[
            ("AUTO", "Automatic", "Areas in a DXF drawing, and corridors in any other file"),
            ("AREAS", "Areas", "The ground inside them"),
            ("CORRIDORS", "Corridors", "The ground along them"),
        ],
        options=_UNSAVED,
    )
    crs: StringProperty(
        name="CRS",
        description="The file's map, such as EPSG:32632, if it does not say",
        options=_UNSAVED,
    )
    width: as_property(CURVE_OPTIONS["width"], options=_UNSAVED)
    blend_width: as_property(CURVE_OPTIONS["blend_width"], options=_UNSAVED)
    smoothing: as_property(CURVE_OPTIONS["smoothing"], options=_UNSAVED)
    file_widths: BoolProperty(
        name="Widths from Map",
        description="Use a line's width or lanes where the map gives them, and Width for the rest",
        options=_UNSAVED,
    )
    max_grade: as_property(CURVE_OPTIONS["max_grade"], options=_UNSAVED)
    grade_percent: percent_property()
    use_max_grade: BoolProperty(
        name="Use Max Grade", description="Hold the lines to a grade", options=_UNSAVED
    )
    margin: as_property(CURVE_OPTIONS["margin"], options=_UNSAVED)
    use_margin: BoolProperty(
        name="Use Margin",
        description="Give every edit this margin",
        options=_UNSAVED,
    )

    def _settle(self, context: Context) -> None:
        """Fill in what was not given, so that the dialog shows it and redo does the same."""
        is_set = self.properties.is_property_set
        if not is_set("file_widths"):
            self.file_widths = not is_set("width")
        for name in ("max_grade", "margin"):
            if not is_set(f"use_{name}"):
                setattr(self, f"use_{name}", is_set(name))
        for name, value in edits_files.suggested_options(self.root(context)).items():
            if not is_set(name):
                setattr(self, name, value)

    def _choices(self) -> Choices:
        layers = [layer.name for layer in self.layers if layer.use]
        if self.layers and not layers:
            raise EarthworksError("No layer is ticked. Tick those to import")
        return Choices(
            layer=layers or None,
            crs=self.crs.strip() or None,
            heights=self.heights.lower(),
            outlines=_OUTLINES[self.outlines],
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

    def invoke(self, context: Context, event: Event) -> set[str]:
        if not (self.filepath or self.files):
            self.browsing = True
            context.window_manager.fileselect_add(self)
            return {"RUNNING_MODAL"}
        self._settle(context)
        try:
            path, *more = chosen_paths(self)
            with naming(path):
                listed = {} if self.layers or more else layers_in(path)
        except EarthworksError as error:
            return self.refuse(error)
        for name, usual in listed.items() if len(listed) > 1 else ():
            layer = self.layers.add()
            layer.name, layer.use = name, usual
        manager = context.window_manager
        return set(manager.invoke_props_dialog(self, width=340, confirm_text="Import"))

    def execute(self, context: Context) -> set[str]:
        if not (self.browsing and self.filepath):
            return super().execute(context)
        names = self.__annotations__.keys() - {"layers"}
        return hand_on(self, bpy.ops.earthworks.import_edits, names)

    def job(self, context: Context) -> Steps[list[str]]:
        self._settle(context)
        root, paths, choices = self.root(context), chosen_paths(self), self._choices()
        return (yield from edits_files.import_edits(root, paths, choices, surfaces=self.surfaces))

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
        for name in ("line_preset", "area_preset", "natural", "surfaces", "heights", "outlines"):
            layout.prop(self, name)
        layout.separator()
        layout.prop(self, "width")
        layout.prop(self, "file_widths")
        plain_lines, plain_areas = (
            preset in ("PLAIN", "AUTO") for preset in (self.line_preset, self.area_preset)
        )
        for name, used in ("blend_width", plain_lines or plain_areas), ("smoothing", plain_lines):
            row = layout.row()
            row.active = used
            row.prop(self, name)
        for name in ("max_grade", "margin"):
            row = layout.row(heading=CURVE_OPTIONS[name].label, align=True)
            row.prop(self, f"use_{name}", text="")
            value = row.row()
            value.active = getattr(self, f"use_{name}")
            value.prop(self, "grade_percent" if name == "max_grade" else name, text="")
        layout.prop(self, "crs")


class DroppedEdits(Dropped):
    bl_idname = "EARTHWORKS_FH_edits"
    bl_label = "Terrain Edits"
    bl_import_operator = ImportEdits.bl_idname
    bl_file_extensions = ";".join(VECTOR_SUFFIXES)

    @classmethod
    def poll_drop(cls, context: Context) -> bool:
        """With no terrain to edit, a vector file is taken for contours."""
        return super().poll_drop(context) and bool(selection.roots(context))


CLASSES = (FileLayer, FileLayers, ImportEdits, DroppedEdits)
