"""The zones of the paving at one level, within a window: lines, ruts, kerbs and soft edges.

What runs along an edge keeps its distance from the outline of all the paving together. So it turns
the corners of a junction, and needs no rule for any kind of junction. Only asphalt counts towards
the outline of asphalt, so a highway's edge runs on across the mouth of a track.
"""

from collections.abc import Sequence
from functools import lru_cache, partial
from typing import Any, NamedTuple

import numpy as np
import shapely

from ..arrays import Floats, find_runs
from ..edits.road_types import PAVINGS
from ..geometry.polygons import keep_polygons
from ..resolve.edit import ResolvedEdit
from .colours import SLOTS
from .inlay import U, Zone
from .road_plans import RUT_OFFSET, RUT_WIDTH, Stripes, Style, flag_level, plan_road, trace_strips
from .sweeps import Stretch
from .true_terrain import Precision


class RoadParts(NamedTuple):
    """What one edit has at a level, within a window. The shapes are Shapely's."""

    style: Style
    metre: float
    body: Any
    corners: tuple[Any, ...]
    dashes: tuple[Any, ...]
    ruts: tuple[Any, ...]


def gather_parts(
    result: ResolvedEdit, window: Any, deck: Stretch | None, precision: Precision
) -> RoadParts:
    """Gather what an edit has on the ground, or else at the level of a `deck`."""
    plan = plan_road(result, precision)
    body, corners, left_out = plan.body, plan.corners, np.reshape(result.gaps, (-1, 2))
    if deck and plan.stretch:
        centres = plan.stretch.locate([0])[:, 0]
        is_level = flag_level(centres, deck, plan.radius + plan.reach, plan.metre)
        body = trace_strips(plan.stretch, is_level)
        corners = [each for each in corners if each.intersects(body)]
        stations = np.r_[-np.inf, plan.stretch.along[:, 0], np.inf]
        left_out = stations[find_runs(~is_level) + np.array([0, 1])]
    elif deck:  # a paved area is on the ground
        body, corners = shapely.Polygon(), []

    def choose(stripes: Stripes) -> tuple[Any, ...]:
        is_near = shapely.intersects(window, stripes.shapes)
        shapes, spans = stripes.shapes[is_near], stripes.spans[is_near]
        is_within = (spans[:, :1] >= left_out[:, 0]) & (spans[:, 1:] <= left_out[:, 1])
        return tuple(shapes[~is_within.any(axis=1)])

    return RoadParts(
        plan.style,
        plan.metre,
        keep_polygons(shapely.intersection(body, window)),
        tuple(each for each in corners if window.intersects(each)),
        choose(plan.dashes),
        choose(plan.ruts),
    )


def find_zones(members: Sequence[RoadParts], window: Any, precision: Precision) -> list[Zone]:
    """The `members` are in the order of the stack. Zones are right only well within the window."""
    shapes = tuple((each.style, each.body, each.corners) for each in members)
    grounds, edges, territories = _trace_edges(shapes, window, precision.step)
    ruts, dashes = [], []
    for position, member in enumerate(members):
        others = [each for each in members if each is not member]
        if member.ruts:
            shape = _join_stripes(member.ruts, 4 * precision.chord)
            earlier = (it.body for it in members[:position] if it.style == member.style)
            shape = _clip(shape - shapely.union_all(list(earlier)), territories, member.style)
            ruts.append(Zone(shape, SLOTS["ruts"], measure=partial(_across_rut, member.metre)))
        # A dash is left out whole where it would touch another road, so lanes stop at a junction.
        rivals = [it.body for it in others if it.style.paving <= member.style.paving]
        own = np.array(member.dashes, object)
        is_clear = ~shapely.intersects(np.array(rivals, object)[:, None], own).any(axis=0)
        dashes += list(own[is_clear])
    lines = [Zone(_join_stripes(dashes, precision.chord), SLOTS["line"])] if dashes else []
    return [each for each in (*grounds, *ruts, *lines, *edges) if not each.shape.is_empty]


def _join_stripes(stripes: Sequence[Any], chord: float) -> Any:
    shapes = shapely.simplify(np.array(stripes, object), chord, preserve_topology=False)
    joined = shapely.multipolygons(shapely.get_parts(shapes[~shapely.is_empty(shapes)]))
    return joined if joined.is_valid else shapely.union_all(shapes)


@lru_cache(maxsize=128)  # a drag moves the dashes all along a road, but few of its edges
def _trace_edges(
    members: tuple[tuple[Style, Any, tuple[Any, ...]], ...], window: Any, slack: float
) -> tuple[list[Zone], list[Zone], dict[Style, Any]]:
    """Return the zones of plain paving, those along its edges, and where each style applies."""
    shapes = [(style, body) for style, body, _ in members]
    for style, _, corners in members:
        for corner in corners:
            # A corner belongs to the softer road, or else to the one that has a pavement.
            touched = (each for each, body, _ in members if body.intersects(corner))
            shapes.append((max([style, *touched], key=lambda each: each[:2]), corner))
    shapes = sorted((it for it in shapes if not it[1].is_empty), key=lambda it: it[0].paving)
    styles = list(dict.fromkeys(style for style, _ in shapes))
    territories = _share_out(shapes, slack) if len(styles) > 1 else {}
    grounds, edges = [], []
    for style in reversed(styles):
        if len({each.paving for each in styles}) > 1:
            grounds.append(Zone(territories[style], SLOTS[PAVINGS[style.paving]]))
        if style.depth:
            paved = [shape for other, shape in shapes if style.paving or not other.paving]
            for zone in _trace_bands(style, _fill_specks(shapely.union_all(paved), slack), window):
                edges.append(zone._replace(shape=_clip(zone.shape, territories, style)))
    return grounds, edges, territories


def _share_out(shapes: Sequence[tuple[Style, Any]], slack: float) -> dict[Style, Any]:
    """Give each place to the style of the first shape that covers it.

    The shares reach past the paving's outline by `slack`, so that no sliver is cut off along it.
    """
    shares: dict[Style, list[Any]] = {}
    for position, (style, shape) in enumerate(shapes):
        taken = shapely.union_all([it for other, it in shapes[:position] if other != style])
        shares.setdefault(style, []).append(shape.buffer(slack, join_style="mitre") - taken)
    return {style: shapely.union_all(parts) for style, parts in shares.items()}


def _fill_specks(shape: Any, slack: float) -> Any:
    """Fill the holes, too thin to see, that are left where a corner runs out along an edge."""
    polygons = shapely.get_parts(keep_polygons(shape))
    holes = (shapely.Polygon(ring) for each in polygons for ring in each.interiors)
    specks = [hole for hole in holes if hole.area < slack * hole.length]
    return shapely.union_all([shape, *specks]) if specks else shape


def _trace_bands(style: Style, paving: Any, window: Any) -> list[Zone]:
    def inset(distance: float) -> Any:
        return shapely.buffer(paving, -distance, quad_segs=6)

    zones = []
    if style.soft_edge:
        slot = SLOTS[f"{PAVINGS[style.paving]}_edge"]
        measure = partial(_from_edge, paving.boundary, style.soft_edge)
        zones.append(Zone(window - inset(style.soft_edge), slot, measure=measure))
    if style.edge_line:
        outer = inset(style.pavement + style.edge_line)
        zones.append(Zone(outer - outer.buffer(-style.line_width, quad_segs=3), SLOTS["line"]))
    if style.pavement:
        roadway = inset(style.pavement)
        zones.append(Zone(window - roadway, SLOTS["kerb"], style.kerb_height))
        if style.pavement > style.kerb:
            flags = window - roadway.buffer(style.kerb, quad_segs=3)
            zones.append(Zone(flags, SLOTS["pavement"], style.kerb_height))
    return zones


def _clip(shape: Any, territories: dict[Style, Any], style: Style) -> Any:
    return keep_polygons(shape & territories[style] if style in territories else shape)


def _from_edge(outline: Any, width: float, corners: Floats) -> Floats:
    """From 0 at the paving's outline to 1 at the inner side of a soft edge."""
    return np.asarray(shapely.distance(outline, shapely.points(corners[..., :2])) / width)


def _across_rut(metre: float, corners: Floats) -> Floats:
    """From -1 at a rut's inner side to 1 at its outer side."""
    return (np.abs(corners[..., U]) / metre - RUT_OFFSET) / (RUT_WIDTH / 2)
