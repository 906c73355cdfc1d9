"""The operator that finds a line for a road."""

from bpy.props import EnumProperty, FloatProperty
from bpy.types import Context, Event, Object

from ..core.errors import EarthworksError
from ..core.route.road import MAX_GRADE, Road
from ..scene.actions import placing, routing, selection
from ..scene.data.members import CURVE_TYPES, edit_root, root_of
from ..scene.data.settings import percent_property
from ..scene.slicing import Steps
from .base import TerrainOperator
from .jobs import JobOperator

_UNSAVED = {"SKIP_SAVE"}


def _guides(context: Context) -> list[Object]:
    """One curve, or some objects to pass through in the order of their names."""
    chosen = [o for o in context.selected_objects if o.type in CURVE_TYPES or not root_of(o)]
    if len(chosen) > 1:
        return sorted(chosen, key=lambda obj: obj.name)
    if chosen and chosen[0].type in CURVE_TYPES:
        return chosen
    if not chosen and (curve := selection.curve(context)) and curve.type in CURVE_TYPES:
        return [curve]
    raise EarthworksError("Draw or select a rough line, or select two or more objects to join")


class FindRoute(JobOperator, TerrainOperator):
    """Lay out a road along a rough line, or between the selected objects, with little earthwork"""

    bl_idname = "earthworks.find_route"
    bl_label = "Find Route"

    max_grade: FloatProperty(
        name="Max Grade",
        description="The steepest that the road climbs, as rise over run",
        default=MAX_GRADE,
        options=_UNSAVED,
    )
    grade_percent: percent_property()
    min_radius: FloatProperty(
        name="Min Radius",
        description="The radius of the tightest bend",
        subtype="DISTANCE",
        soft_min=0,
        options=_UNSAVED,
    )
    width: FloatProperty(
        name="Width",
        description="The road's full width",
        subtype="DISTANCE",
        soft_min=0,
        options=_UNSAVED,
    )
    through: EnumProperty(
        name="Pass",
        description="How closely the road keeps to the rough line",
        items=[
            ("NEAR", "Near the Line", "From end to end, and near each of its main bends"),
            ("POINTS", "Through Its Points", "Through every control point"),
            ("ENDS", "Anywhere", "From end to end, by whichever way is best"),
        ],
    )

    @classmethod
    def require(cls, context: Context) -> None:
        super().require(context)
        _guides(context)

    def _terrain(self, context: Context, guides: list[Object]) -> Object:
        own = edit_root(guides[0]) if guides[0].type in CURVE_TYPES else None
        return own or placing.root_for(guides) or self.root(context)

    def _fill_in(self, root: Object, guides: list[Object]) -> None:
        given = self.properties.is_property_set
        if given("width") and not given("min_radius"):
            self.min_radius = 2 * self.width
        for name, value in routing.suggested(root, guides)._asdict().items():
            if not given(name):
                narrow = name == "width" and 0 < self.min_radius < 2 * value
                setattr(self, name, self.min_radius / 2 if narrow else value)

    def invoke(self, context: Context, event: Event) -> set[str]:
        guides = _guides(context)
        try:
            self._fill_in(self._terrain(context, guides), guides)
        except EarthworksError as error:
            return self.refuse(error)
        return set(context.window_manager.invoke_props_dialog(self))

    def job(self, context: Context) -> Steps[list[str]]:
        guides = _guides(context)
        root = self._terrain(context, guides)
        self._fill_in(root, guides)
        # As they were typed, and not as float32 has them, so that a script finds the same route.
        road = Road.checked(*(float(f"{getattr(self, name):.6g}") for name in Road._fields))
        curve, notes = yield from routing.routing(root, guides, road, self.through)
        selection.select_only(context, [curve])
        return notes

    def draw(self, context: Context) -> None:
        self.layout.use_property_split = True
        for name in ("grade_percent", "min_radius", "width"):
            self.layout.prop(self, name)
        if len(context.selected_objects) < 2:
            self.layout.prop(self, "through")


CLASSES = (FindRoute,)
