"""Operators that make edits of the selected objects, or stand those on the terrain."""

import json
import math
from typing import Any

from bpy.props import BoolProperty, StringProperty
from bpy.types import Context, Event, Object

from ..core.edits.combinations import in_effect
from ..core.errors import EarthworksError
from ..core.route.road import MAX_GRADE, RoadSpec
from ..scene.actions import selection
from ..scene.actions.edits import new_edits, placement, routes
from ..scene.actions.edits.options import EditRequest
from ..scene.data.members import CURVE_TYPES, edit_root, root_of
from ..scene.data.options import (
    CURVE_OPTIONS,
    from_stored,
    percent_property,
    switch_of,
    to_stored,
    with_options,
)
from ..scene.data.settings import edit_settings, read_options
from ..scene.slicing import Steps
from ..scene.update import state
from . import props
from .base import BaseOperator, JobOperator, TerrainOperator


class ChosenSizes:
    """Tells the sizes that the user typed in the redo panel from those that it only shows.

    Each new edit gets sizes that suit it, and the panel shows the first edit's. A redo gives all of
    those back as if they were typed, which would force them on the other edits.
    """

    #: As JSON, the sizes that the first edit got without being given them.
    chosen: StringProperty(options=props.HIDDEN)

    def remember_chosen(self, curve: Object, given: dict[str, Any]) -> None:
        lengths = (name for name, option in CURVE_OPTIONS.items() if option.kind == "length")
        options = read_options(curve)
        sizes = {name: options[name] or 0.0 for name in lengths if not given.get(name)}
        self.chosen = json.dumps(sizes)

    def drop_chosen(self, given: dict[str, Any]) -> dict[str, Any]:
        sizes = json.loads(self.chosen or "{}")
        return {
            name: value
            for name, value in given.items()
            if not (value and name in sizes and math.isclose(value, sizes[name], rel_tol=1e-6))
        }


# Not clamped, or Blender would turn a script's negative width into zero and say nothing.
@with_options(clamped=False, options=props.FRESH)
class AddEdit(ChosenSizes, BaseOperator):
    """Reshape the terrain under the selected outlines. With a curve, meshes become a terrain"""

    bl_idname = "earthworks.add_edit"
    bl_label = "Add Edit"

    preset: props.choice("Preset", "Options to start from", props.PRESET_ITEMS)
    natural: props.natural()
    lift: props.flag(
        "Lift onto Ground",
        "Move a curve that is wholly above or below the terrain onto the ground",
        default=True,
        options=props.REMEMBERED,
    )
    #: On a redo, the preset whose options the panel shows. Empty on the first run.
    shown: StringProperty(options=props.HIDDEN)
    only_areas: BoolProperty(options=props.HIDDEN)

    @classmethod
    def require(cls, context: Context) -> None:
        super().require(context)
        new_edits.find_outlines(context.selected_objects)

    def run(self, context: Context) -> list[str]:
        preset = self.preset + " natural" * self.natural
        # Choosing another preset in the redo panel discards the options that the last one gave.
        given = self._read_given() if self.shown in ("", preset) else {}
        request = EditRequest(props.read_preset(self.preset), given, self.natural)
        curves, notes = new_edits.add_selection(context.selected_objects, request, lift=self.lift)
        selection.select_only(context, curves)
        self._show_options(curves)
        self.shown = preset
        self.remember_chosen(curves[0], given)
        return notes

    def _read_given(self) -> dict[str, Any]:
        is_redo, given = bool(self.shown), {}
        for name, option in CURVE_OPTIONS.items():
            has_switch = option.optional and self.is_given(switch_of(name))
            if getattr(self, switch_of(name)) if has_switch else self.is_given(name):
                given[name] = from_stored(option, getattr(self, name), clamped=False)
            elif is_redo:
                given[name] = None
        if is_redo:
            for name in [name for name in ("blend_width", "height") if not in_effect(name, given)]:
                del given[name]
            if self.natural:  # each curve has a seed of its own
                del given["seed"]
        return self.drop_chosen(given)

    def _show_options(self, curves: list[Object]) -> None:
        """Put the first new edit's options in the redo panel."""
        for name, value in read_options(curves[0]).items():
            if CURVE_OPTIONS[name].optional:
                setattr(self, switch_of(name), value is not None)
            if value is not None and name != "stamp":  # which keeps its path, for a redo
                setattr(self, name, to_stored(CURVE_OPTIONS[name], value))
        outcome = state.live_terrain_of(edit_settings(curves[0]).terrain).outcome
        self.only_areas = not any(it.edit.is_corridor for each in curves for it in outcome.of(each))

    def draw(self, context: Context) -> None:
        self.layout.use_property_split = True
        is_sloped = any(getattr(self, f"use_{side}_angle") for side in ("cut", "fill"))
        width = () if self.only_areas else ("width",)
        bank = ("cut_angle", "fill_angle") if is_sloped else ("blend_width",)
        self.draw_properties("preset", *width, *bank, "target", "offset")
        self.draw_properties("evaluated", "natural", "lift")


def _find_root_under(context: Context, objects: list[Object]) -> Object:
    """The terrain that some objects stand on, or else the one that the sidebar shows."""
    root = placement.find_root_under(placement.read_origins(objects))
    return root or TerrainOperator.root(context)


class PadUnderObjects(ChosenSizes, TerrainOperator):
    """Give each selected object a pad of its footprint, at its base, that follows it"""

    bl_idname = "earthworks.pad_under_objects"
    bl_label = "Pad Under Objects"

    margin: props.length("Margin", "How far the pads extend past the walls", min=0)
    blend_width: props.option("blend_width")

    @classmethod
    def require(cls, context: Context) -> None:
        super().require(context)
        if all(map(root_of, context.selected_objects)):
            raise EarthworksError("Select the buildings that need pads")

    def run(self, context: Context) -> None:
        objects = [obj for obj in context.selected_objects if not root_of(obj)]
        names = filter(self.is_given, ("margin", "blend_width"))
        given = self.drop_chosen({name: getattr(self, name) for name in names})
        pad, *_ = new_edits.add_pads(_find_root_under(context, objects), objects, given)
        self.remember_chosen(pad, given)
        self.margin, self.blend_width = edit_settings(pad).margin, edit_settings(pad).blend_width


class DropToGround(TerrainOperator):
    """Stand the selected objects on the terrain"""

    bl_idname = "earthworks.drop_to_ground"
    bl_label = "Drop to Ground"

    @classmethod
    def require(cls, context: Context) -> None:
        super().require(context)
        if not cls._find_objects(context):
            raise EarthworksError("Select the objects to stand on the terrain")

    def run(self, context: Context) -> list[str]:
        objects = self._find_objects(context)
        missed = placement.drop_to_ground(_find_root_under(context, objects), objects)
        return [f"'{obj.name}' is off the terrain, and stays where it is" for obj in missed[:3]]

    @staticmethod
    def _find_objects(context: Context) -> list[Object]:
        selected = context.selected_objects
        return [o for o in selected if o.type in CURVE_TYPES or edit_root(o) or not root_of(o)]


class FindRoute(JobOperator, TerrainOperator):
    """Lay out a road along a rough line, or between the selected objects, with little earthwork"""

    bl_idname = "earthworks.find_route"
    bl_label = "Find Route"

    max_grade: props.number(
        "Max Grade", "The steepest that the road climbs, as rise over run", default=MAX_GRADE
    )
    grade_percent: percent_property()
    min_radius: props.length("Min Radius", "The radius of the tightest bend", soft_min=0)
    width: props.length("Width", "The road's full width", soft_min=0)
    through: props.choice(
        "Pass",
        "How closely the road keeps to the rough line",
        [
            ("NEAR", "Near the Line", "From end to end, and near each of its main bends"),
            ("POINTS", "Through Its Points", "Through every control point"),
            ("ENDS", "Anywhere", "From end to end, by whichever way is best"),
        ],
        options=props.REMEMBERED,
    )

    @classmethod
    def require(cls, context: Context) -> None:
        super().require(context)
        cls._find_guides(context)

    def invoke(self, context: Context, event: Event) -> set[str]:
        try:
            self._prepare(context)
        except EarthworksError as error:
            return self.refuse(error)
        return set(context.window_manager.invoke_props_dialog(self))

    def job(self, context: Context) -> Steps[list[str]]:
        root, guides = self._prepare(context)
        # As they were typed, and not as float32 has them, so that a script finds the same route.
        road = RoadSpec.check(*(float(f"{getattr(self, name):.6g}") for name in RoadSpec._fields))
        curve, notes = yield from routes.add_route(root, guides, road, self.through)
        selection.select_only(context, [curve])
        return notes

    def draw(self, context: Context) -> None:
        self.layout.use_property_split = True
        self.draw_properties("grade_percent", "min_radius", "width")
        if len(context.selected_objects) < 2:
            self.draw_properties("through")

    @staticmethod
    def _find_guides(context: Context) -> list[Object]:
        """One curve, or some objects to pass through in the order of their names."""
        chosen = [o for o in context.selected_objects if o.type in CURVE_TYPES or not root_of(o)]
        if len(chosen) > 1:
            return sorted(chosen, key=lambda obj: obj.name)
        curve = chosen[0] if chosen else selection.find_curve(context)
        if curve and curve.type in CURVE_TYPES:
            return [curve]
        raise EarthworksError("Draw or select a rough line, or select two or more objects to join")

    def _prepare(self, context: Context) -> tuple[Object, list[Object]]:
        """Return the terrain and the guides, and fill in a road that suits those."""
        guides = self._find_guides(context)
        root = edit_root(guides[0]) if guides[0].type in CURVE_TYPES else None
        root = root or _find_root_under(context, guides)
        grade, radius, width = routes.suggest_road(root, guides)
        radius = 2 * self.width if self.is_given("width") else radius
        self.fill_in({"max_grade": grade, "min_radius": radius})
        is_tight = 0 < self.min_radius < 2 * width
        self.fill_in({"width": self.min_radius / 2 if is_tight else width})
        return root, guides


CLASSES = (AddEdit, PadUnderObjects, DropToGround, FindRoute)
