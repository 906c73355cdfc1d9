"""Find Route: from a rough curve or some objects to a new road on top of the stack."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from bpy.types import Object

from ...core.arrays import Floats
from ...core.errors import EarthworksError
from ...core.geometry.lines import stations_of
from ...core.progress import Stage
from ...core.resolve.stack import resolving
from ...core.route.alignment import RESOLUTION, bezier_of, least_radius
from ...core.route.finding import finding
from ...core.route.road import MAX_GRADE, Road, waypoints
from ..curves import build, facets
from ..data import meshes, units
from ..data.members import CURVE_TYPES, collection_of, edit_root, layer_of
from ..data.settings import read_options
from ..data.transforms import transformed, world_matrix
from ..slicing import Steps, sliced, staged
from ..tiles.base import Tiles
from ..update import quantities, state
from . import furnishing, reshaping, sizing, stacking, waiting
from .reading import lines_now


def _road_options(guides: Sequence[Object]) -> dict[str, Any] | None:
    """The options of a rough curve that is a road already."""
    if len(guides) == 1 and guides[0].type in CURVE_TYPES and edit_root(guides[0]):
        options = read_options(guides[0])
        if options["surface"] == "road" and options["width"]:
            return options
    return None


def suggested(root: Object, guides: Sequence[Object]) -> Road:
    """The rough road's own width and grade, or else the preset's."""
    if own := _road_options(guides):
        return Road(own["max_grade"] or MAX_GRADE, 2 * own["width"], own["width"])
    width = sizing.road_width(state.evaluation_of(root).placed())
    return Road(MAX_GRADE, 2 * width, width)


def _points(root: Object, guides: Sequence[Object], through: str) -> Floats:
    """In the world: where some objects stand, or the points of one curve."""
    if len(guides) > 1:
        return np.array([world_matrix(obj)[:3, 3] for obj in guides])
    curve = guides[0]
    lines = lines_now(curve, layer_of(root))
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
        spline = curve.data.splines[0]
        points = np.array([point.co[:3] for point in spline.bezier_points or spline.points])
    return transformed(world_matrix(curve), points)


def routing(
    root: Object, guides: Sequence[Object], road: Road, through: str
) -> Steps[tuple[Object, list[str]]]:
    """Return the new curve, and what to tell the user. `through` is NEAR, POINTS or ENDS."""
    terrain, tiles = yield from reshaping.making_whole(root)
    points, slack = transformed(tiles.frame.from_world, _points(root, guides, through)), 0.0
    rough = guides[0] if len(guides) == 1 else None
    if rough and through == "NEAR":
        points, slack = waypoints(points, road)
    # The terrain as it would be without the rough curve's own earthworks.
    resolved, replaced = terrain.outcome.resolved, terrain.outcome.of(rough)
    if replaced:
        others = [each.edit for each in resolved if each not in replaced]
        steps = sliced(resolving, others, tiles.ground, previous=resolved)
        resolved = yield from staged(steps, Stage("Grading"), len(others) + 1)
    knots = yield from sliced(finding, tiles.ground, resolved, points, road, slack)

    yield Stage("Grading", committed=True)
    curve = build.new_bezier("Route", bezier_of(knots), tiles.frame.to_world, RESOLUTION)
    curve.earthworks.owned = True
    collection_of(root).objects.link(curve)
    stacking.enlist(root, curve, _options(tiles, curve, road, guides))
    if curve.earthworks.roughness:  # else it stays the very line that a script finds
        facets.refine(curve, max(tiles.grid.cell_size))
    if rough and replaced:
        rough.earthworks.mute = True
    furnishing.provide_surfaces(root, [curve])
    yield from waiting.updating(terrain, committed=True)

    built, scene = terrain.outcome.of(curve)[0], units.scene_of(root)
    length, radius = stations_of(built.lines[0])[-1], least_radius(built.edit.lines[0])
    told = f"'{curve.name}' is {units.measure(scene, length)} long, at up to "
    told += f"{quantities.steepest_grade(terrain, curve):.1%}"
    if radius < length:
        told += f", and its tightest bend has a radius of {units.measure(scene, radius)}"
    kept = [f"'{rough.name}' is {'muted' if replaced else 'left as it was'}"] if rough else []
    return curve, [told, *kept, *built.notes]


def _options(tiles: Tiles, curve: Object, road: Road, guides: Sequence[Object]) -> dict[str, Any]:
    """A rough road hands on its banks and its mask. Any other guide gets the preset's."""
    wanted = road.options()
    start = _road_options(guides)
    if start:
        wanted = {name: wanted[name] for name in ("target", "width", "max_grade")}
    options = start or stacking.options_for(tiles, curve, "road", {})
    return options | wanted | {"height": None, "pin": "none", "mute": False}
