"""Operators that put edits on the stack."""

import json
import math
from typing import Any

from bpy.props import BoolProperty, EnumProperty, FloatProperty, StringProperty
from bpy.types import Context, Object

from ..core.edits.options import in_effect
from ..core.errors import EarthworksError
from ..scene.actions import adding, placing, selection
from ..scene.data.members import CURVE_TYPES, edit_root, root_of
from ..scene.data.settings import (
    CURVE_OPTIONS,
    as_property,
    from_stored,
    read_options,
    switch_of,
    to_stored,
    with_options,
)
from .base import PLAIN, PRESET_ITEMS, BaseOperator, TerrainOperator, natural_property, preset_of

_UNSAVED = {"SKIP_SAVE"}
_SHOWN = "width", "blend_width", "cut_angle", "fill_angle", "target", "offset"


def _chosen(curve: Object, given: dict[str, Any]) -> str:
    """The sizes that a new edit has, and was not given."""
    lengths = (name for name, option in CURVE_OPTIONS.items() if option.kind == "length")
    options = read_options(curve)
    return json.dumps({name: options[name] or 0.0 for name in lengths if not given.get(name)})


def _typed(given: dict[str, Any], chosen: str) -> dict[str, Any]:
    """Redo gives back every value that it shows. Leave out the sizes still as `chosen`."""
    sizes = json.loads(chosen or "{}")
    return {
        name: value
        for name, value in given.items()
        if not (value and name in sizes and math.isclose(value, sizes[name], rel_tol=1e-6))
    }


# Not clamped, or Blender would turn a script's negative width into zero and say nothing.
@with_options(clamped=False, options=_UNSAVED)
class AddEdit(BaseOperator):
    """Reshape the terrain under the selected outlines. With a curve, meshes become a terrain"""

    bl_idname = "earthworks.add_edit"
    bl_label = "Add Edit"

    preset: EnumProperty(
        name="Preset",
        description="Options to start from",
        items=[PLAIN, *PRESET_ITEMS],
        options=_UNSAVED,
    )
    natural: natural_property()
    lift: BoolProperty(
        name="Lift onto Ground",
        description="Move a curve that is wholly above or below the terrain onto the ground",
        default=True,
    )
    #: The `_start` that the options shown in the redo panel came from.
    shown: StringProperty(options={"HIDDEN", "SKIP_SAVE"})
    chosen: StringProperty(options={"HIDDEN", "SKIP_SAVE"})
    only_areas: BoolProperty(options={"HIDDEN", "SKIP_SAVE"})

    @classmethod
    def require(cls, context: Context) -> None:
        super().require(context)
        adding.outlines_among(context.selected_objects)

    def _start(self) -> str:
        return str(self.preset + " natural" * self.natural)

    def _given(self) -> dict[str, Any]:
        if self.shown not in ("", self._start()):
            return {}
        is_set, given = self.properties.is_property_set, {}
        for name, option in CURVE_OPTIONS.items():
            switch = switch_of(name)
            if getattr(self, switch) if option.optional and is_set(switch) else is_set(name):
                given[name] = from_stored(option, getattr(self, name), clamped=False)
            elif self.shown:
                given[name] = None
        overruled = [
            name for name in ("blend_width", "height") if self.shown and not in_effect(name, given)
        ]
        if self.shown and self.natural:  # each curve has its own
            overruled.append("seed")
        return _typed({k: v for k, v in given.items() if k not in overruled}, self.chosen)

    def run(self, context: Context) -> list[str]:
        objects, preset = context.selected_objects, preset_of(self.preset)
        given = self._given()
        curves, notes = adding.add(objects, preset, given, lift=self.lift, natural=self.natural)
        selection.select_only(context, curves)
        for name, value in read_options(curves[0]).items():
            option = CURVE_OPTIONS[name]
            if option.optional:
                setattr(self, switch_of(name), value is not None)
            if value is not None:
                setattr(self, name, to_stored(option, value))
        self.shown, self.only_areas = self._start(), not any(map(adding.has_corridor, curves))
        self.chosen = _chosen(curves[0], given)
        return notes

    def draw(self, context: Context) -> None:
        layout = self.layout
        layout.use_property_split = True
        layout.prop(self, "preset")
        sloped = self.use_cut_angle or self.use_fill_angle
        for name in _SHOWN[self.only_areas :]:
            if name != "blend_width" if sloped else not name.endswith("_angle"):
                layout.prop(self, name)
        layout.prop(self, "evaluated")
        layout.prop(self, "natural")
        layout.prop(self, "lift")


def _things(context: Context) -> list[Object]:
    """The selected objects that are no part of a terrain."""
    return [obj for obj in context.selected_objects if not root_of(obj)]


class PadUnderObjects(TerrainOperator):
    """Give each selected object a pad of its footprint, at its base, that follows it"""

    bl_idname = "earthworks.pad_under_objects"
    bl_label = "Pad Under Objects"

    margin: FloatProperty(
        name="Margin",
        description="How far the pads extend past the walls",
        subtype="DISTANCE",
        min=0,
        options=_UNSAVED,
    )
    blend_width: as_property(CURVE_OPTIONS["blend_width"], options=_UNSAVED)
    chosen: StringProperty(options={"HIDDEN", "SKIP_SAVE"})

    @classmethod
    def require(cls, context: Context) -> None:
        super().require(context)
        if not _things(context):
            raise EarthworksError("Select the buildings that need pads")

    def run(self, context: Context) -> None:
        names = filter(self.properties.is_property_set, ("margin", "blend_width"))
        things = _things(context)
        root = placing.root_for(things) or self.root(context)
        given = _typed({name: getattr(self, name) for name in names}, self.chosen)
        pad, *_ = placing.pad_under(root, things, given)
        self.chosen = _chosen(pad, given)
        self.margin, self.blend_width = pad.earthworks.margin, pad.earthworks.blend_width


class DropToGround(TerrainOperator):
    """Stand the selected objects on the terrain"""

    bl_idname = "earthworks.drop_to_ground"
    bl_label = "Drop to Ground"

    @staticmethod
    def _objects(context: Context) -> list[Object]:
        chosen = context.selected_objects
        return [o for o in chosen if o.type in CURVE_TYPES or edit_root(o) or not root_of(o)]

    @classmethod
    def require(cls, context: Context) -> None:
        super().require(context)
        if not cls._objects(context):
            raise EarthworksError("Select the objects to stand on the terrain")

    def run(self, context: Context) -> list[str]:
        objects = self._objects(context)
        missed = placing.drop(placing.root_for(objects) or self.root(context), objects)
        return [f"'{obj.name}' is off the terrain, and stays where it is" for obj in missed[:3]]


CLASSES = (AddEdit, PadUnderObjects, DropToGround)
