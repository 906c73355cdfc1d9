"""Find Route: lay a new road along a rough curve, or between some objects. Those are its guides."""

from collections.abc import Sequence
from typing import Any

from bpy.types import Object

from ....core.arrays import Floats
from ....core.errors import EarthworksError
from ....core.geometry.lines import measure_stations
from ....core.progress import Stage
from ....core.resolve.stack import resolve_stack
from ....core.route.curve import RESOLUTION, make_bezier, measure_least_radius
from ....core.route.finder import find_knots
from ....core.route.road import MAX_GRADE, RoadSpec, pick_waypoints
from ...curves import facets
from ...curves.points import new_bezier, places_of
from ...data import meshes, units
from ...data.members import CURVE_TYPES, edit_root, layer_of
from ...data.settings import edit_settings, read_options
from ...data.transforms import transform_points, world_matrix
from ...slicing import Steps, sliced, staged
from ...tiles.base import Tiles
from ...update import quantities, state
from ...update.live_terrain import LiveTerrain
from .. import queries, stack, updates
from .options import EditRequest, choose_options, provide_surfaces
from .placement import read_origins


def suggest_road(root: Object, guides: Sequence[Object]) -> RoadSpec:
    """The width and grade of a guide that is a road, or else those of the Road preset."""
    if own := _read_road_options(guides):
        return RoadSpec(own["max_grade"] or MAX_GRADE, 2 * own["width"], own["width"])
    width = queries.choose_road_width(state.live_terrain_of(root).placed())
    return RoadSpec(MAX_GRADE, 2 * width, width)


def add_route(
    root: Object, guides: Sequence[Object], road: RoadSpec, through: str
) -> Steps[tuple[Object, list[str]]]:
    """Put the new road on top of the stack, and mute the rough curve. Return its curve and notes.

    `through` is how closely it keeps to a rough curve: "NEAR", "POINTS" or "ENDS".
    """
    terrain, tiles = yield from updates.update_fully_in_steps(root)
    points = transform_points(tiles.frame.from_world, _read_guide_points(root, guides, through))
    rough = guides[0] if len(guides) == 1 else None
    points, slack = pick_waypoints(points, road) if rough and through == "NEAR" else (points, 0.0)
    # The route is found on the terrain as it would be without the rough curve's own earthworks.
    resolved, replaced = terrain.outcome.resolved, terrain.outcome.of(rough)
    if replaced:
        others = [each.edit for each in resolved if each not in replaced]
        steps = sliced(resolve_stack, others, tiles.ground, previous=resolved)
        resolved = yield from staged(steps, Stage("Grading"), len(others) + 1)
    knots = yield from sliced(find_knots, tiles.ground, resolved, points, road, slack)

    yield Stage("Grading", committed=True)
    curve = new_bezier("Route", make_bezier(knots), tiles.frame.to_world, RESOLUTION)
    edit_settings(curve).owned = True
    stack.push(root, curve, _choose_route_options(tiles, curve, road, guides))
    if edit_settings(curve).roughness:  # else it stays the very line that a script finds
        facets.refine(curve, max(tiles.grid.cell_size))
    if rough and replaced:
        edit_settings(rough).mute = True
    provide_surfaces(root, [curve])
    yield from updates.update_in_steps(terrain, committed=True)

    kept = [f"'{rough.name}' is {'muted' if replaced else 'left as it was'}"] if rough else []
    return curve, [_describe_route(terrain, curve), *kept, *terrain.outcome.of(curve)[0].notes]


def _read_road_options(guides: Sequence[Object]) -> dict[str, Any] | None:
    """The options of the one guide, if that is a road already."""
    if len(guides) == 1 and guides[0].type in CURVE_TYPES and edit_root(guides[0]):
        options = read_options(guides[0])
        if options["surface"] == "road" and options["width"]:
            return options
    return None


def _read_guide_points(root: Object, guides: Sequence[Object], through: str) -> Floats:
    """Where some objects stand, or the points of one curve, as (n, 3) in the world."""
    if len(guides) > 1:
        return read_origins(guides)
    curve = guides[0]
    lines = queries.read_current_lines(curve, layer_of(root))
    if len(lines) != 1 or lines[0].closed:
        raise EarthworksError(
            f"'{curve.name}' is not one open line. Select a line from the road's start to its end"
        )
    points = lines[0].points[:, :3]
    if through == "ENDS":
        points = points[[0, -1]]
    elif through == "POINTS" and curve.type == "CURVES":
        points = meshes.read(curve.data, "position")
    elif through == "POINTS":
        points = places_of(curve.data.splines[0])[:, 1]
    return transform_points(world_matrix(curve), points)


def _choose_route_options(
    tiles: Tiles, curve: Object, road: RoadSpec, guides: Sequence[Object]
) -> dict[str, Any]:
    """A guide that is a road hands on its banks and its mask. Otherwise they are the preset's."""
    if options := _read_road_options(guides):
        options |= {name: road.options()[name] for name in ("target", "width", "max_grade")}
    else:
        options = choose_options(tiles, curve, EditRequest("road", {}))
        options |= road.options(1 / units.metres_of(tiles.root))
    return options | {"height": None, "pin": "none", "mute": False}


def _describe_route(terrain: LiveTerrain, curve: Object) -> str:
    built, scene = terrain.outcome.of(curve)[0], units.scene_of(terrain.root)
    length, radius = measure_stations(built.lines[0])[-1], measure_least_radius(built.edit.lines[0])
    grade = quantities.steepest_grade(terrain, curve)
    text = f"'{curve.name}' is {units.measure(scene, length)} long, at up to {grade:.1%}"
    if radius < length:
        text += f", and its tightest bend has a radius of {units.measure(scene, radius)}"
    return text
