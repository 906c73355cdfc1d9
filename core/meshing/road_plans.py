"""One paved edit on the plan: its paving, its rounded corners, and the stripes along it."""

import math
from typing import Any, NamedTuple

import numpy as np
import shapely

from ..arrays import Flags, Floats, find_runs, to_points
from ..edits.road_types import PAVINGS, RoadType, read_road_type
from ..edits.shapes import Edit
from ..geometry.lines import divide_line, interpolate_line, measure_end_rates
from ..kernels.segments import find_nearest, index_segments
from ..resolve.edit import ResolvedEdit
from ..resolve.sizes import measure_parts_metre
from .outlines import cached_per_object, outlines_of
from .sweeps import Stretch
from .true_terrain import Precision

#: In metres: the narrowest lane, how far each rut is from the middle, and its width.
_LANE, RUT_OFFSET, RUT_WIDTH = 2.2, 0.75, 0.7
#: In metres: the width of a kerbstone, and the length of the pieces that make up a rut.
_KERB, _RUT_PIECE = 0.16, 8.0
#: Roads are at one level where their heights differ by less than this many metres.
_SAME_LEVEL = 2.5


class Style(NamedTuple):
    """What lies along the edge of some paving, in units of length. Zero leaves a part out."""

    #: An index into `PAVINGS`.
    paving: int = 0
    pavement: float = 0.0
    kerb: float = 0.0
    kerb_height: float = 0.0
    edge_line: float = 0.0
    line_width: float = 0.0
    soft_edge: float = 0.0

    @property
    def depth(self) -> float:
        """How far from the edge the parts reach."""
        return max(self.pavement + self.edge_line + self.line_width, self.soft_edge)


class Stripes(NamedTuple):
    """Dashes, or pieces of ruts."""

    #: Shapely's polygons, and (n, 2): the stations between which each lies.
    shapes: Any
    spans: Floats


_NO_STRIPES = Stripes(np.empty(0, object), np.empty((0, 2)))


class RoadPlan(NamedTuple):
    style: Style
    #: The length that its parts take for a metre.
    metre: float
    #: Its paving on the ground, which runs on a little into each gap. Then its rounded corners.
    body: Any
    corners: list[Any]
    #: A corridor's centre line, in steps of a few metres.
    stretch: Stretch | None
    dashes: Stripes
    ruts: Stripes
    #: All of its paving, in its gaps too, lies within `radius` of this shape.
    spine: Any
    radius: float
    #: How far from a place other paving can change what this road shows there.
    reach: float


def is_paved(result: ResolvedEdit) -> bool:
    return result.edit.surface == "road" and bool(result.lines)


@cached_per_object
def plan_road(result: ResolvedEdit, precision: Precision) -> RoadPlan:
    """An edit with no type has a plain plan, since the parts of its neighbours depend on it."""
    edit = result.edit
    road_type = read_road_type(edit.road_type)
    metre = measure_parts_metre(edit, road_type) if road_type else edit.metre
    style = _choose_style(edit, road_type, metre) if road_type else Style()
    outlines = outlines_of(result.grading, precision) if result.grading else []
    body, *corners = [it.shape for it in outlines if it.surface == "road"] or [shapely.Polygon()]
    reach = style.depth + (2 + (road_type.dash if road_type else 0)) * metre
    dashes = ruts = _NO_STRIPES
    if result.sections is None or not result.half_width:
        return RoadPlan(style, metre, body, corners, None, dashes, ruts, body, 0.0, reach)
    rows = np.column_stack([result.lines[0], result.sections])
    stretch = Stretch.of_line(divide_line(rows, precision.longest / 2))
    if stubs := _trace_stubs(result, rows, stretch, style.depth + metre):
        body = shapely.union_all([body, *stubs])
    if road_type and edit.options["markings"]:
        dashes = _lay_dashes(stretch, road_type, style, metre, closed=edit.closed)
        dashes = _stop_at_loops(dashes, result)
        ruts = _lay_ruts(stretch, metre) if road_type.ruts else ruts
    spine, radius = shapely.linestrings(rows[:, :2]), 4 * result.half_width
    return RoadPlan(style, metre, body, corners, stretch, dashes, ruts, spine, radius, reach)


def _choose_style(edit: Edit, road_type: RoadType, metre: float) -> Style:
    """On a road that is narrow for its type, the parts shrink to leave room between them."""
    paving, breadth = PAVINGS.index(road_type.paving), edit.breadth
    style = Style(paving)
    if edit.kerbs and road_type.pavement:
        pavement = min(road_type.pavement * metre, breadth / 4)
        kerb, height = min(_KERB * metre, pavement), road_type.kerb_height * metre
        style = style._replace(pavement=pavement, kerb=kerb, kerb_height=height)
    if edit.kerbs and paving:
        style = style._replace(soft_edge=min(road_type.soft_edge * metre, breadth / 3))
    if edit.options.get("markings") and road_type.edge_line:
        inset = min(road_type.edge_line * metre, breadth / 8)
        style = style._replace(edge_line=inset, line_width=road_type.line_width * metre)
    return style


def _trace_stubs(result: ResolvedEdit, rows: Floats, stretch: Stretch, length: float) -> list[Any]:
    """Short strips across the ends of gaps and past flat ends, where no line must turn."""
    first, last = stretch.span
    stations = [station for gap in result.gaps for station in gap if first < station < last]
    spans = [(max(at - length, first), min(at + length, last)) for at in stations]
    stubs = [stretch.between(*span) for span in spans]
    if result.edit.options["ends"] == "flat" and not result.edit.closed:
        for side, station in enumerate((min(length, last), max(last - length, first))):
            inner, end = interpolate_line(rows, np.array([station]))[0], rows[-side]
            beyond = end + np.pad(measure_end_rates(rows, side)[:2] * length, (0, 3))
            stubs.append(Stretch.of_line(np.array([inner, end, beyond])))
    return [trace_strip(each) for each in stubs]


def trace_strip(stretch: Stretch) -> Any:
    """The polygon between a stretch's two edges."""
    edges = stretch.locate(stretch.half_widths * (1, -1))[..., :2]
    return shapely.buffer(shapely.Polygon(np.vstack([edges[:, 0], edges[::-1, 1]])), 0)


def trace_strips(stretch: Stretch, chosen: Flags) -> Any:
    """The strips along the runs of `chosen` points."""
    runs = (stretch.along[start:stop, 0] for start, stop in find_runs(chosen) if stop - start > 1)
    return shapely.union_all([trace_strip(stretch.at(stations)) for stations in runs])


def flag_level(points: Floats, road: Stretch, reach: float, metre: float) -> Flags:
    """Flag (n, 3) points that are within about `reach` of a road's edges, and at its level."""
    ends = to_points(np.hstack([road.centres[:-1], road.centres[1:]]))
    reach += float(road.half_widths.max())
    nearest = find_nearest(index_segments(ends, reach), points[:, :2].copy(), reach)
    rises = points[:, 2] - road.heights[nearest, 0]
    return np.asarray((nearest >= 0) & (np.abs(rises) < _SAME_LEVEL * metre))


def _lay_dashes(
    stretch: Stretch, road_type: RoadType, style: Style, metre: float, *, closed: bool
) -> Stripes:
    dash, length = road_type.dash * metre, stretch.span[1]
    period = dash + road_type.dash_gap * metre
    count = int(length / period)
    if road_type.lanes < 2 or not count:
        return _NO_STRIPES
    shares = np.arange(count)[:, None] + 0.5 + np.array([-0.5, 0.5]) * dash / period
    spans = shares * (length / count if closed else period)  # a loop has a whole number of them
    frames, steps = _place_frames(stretch, spans, metre)
    room = frames.half_widths - style.pavement - style.edge_line
    is_wide = (2 * room / road_type.lanes).reshape(count, steps).min(axis=1) >= _LANE * metre
    lines = np.linspace(-1, 1, road_type.lanes + 1)[1:-1]
    shapes = _trace_stripes(frames, steps, room * lines, road_type.line_width * metre)
    return Stripes(shapes[is_wide].ravel(), spans[is_wide].repeat(len(lines), axis=0))


def _stop_at_loops(dashes: Stripes, result: ResolvedEdit) -> Stripes:
    """Leave out the dashes where a road meets itself."""
    for junction in result.grading.junctions if result.grading else ():
        if junction.earlier is None:
            is_clear = ~shapely.intersects(shapely.box(*junction.core), dashes.shapes)
            dashes = Stripes(dashes.shapes[is_clear], dashes.spans[is_clear])
    return dashes


def _lay_ruts(stretch: Stretch, metre: float) -> Stripes:
    length = stretch.span[1]
    ends = np.append(np.arange(0, length - metre / 100, _RUT_PIECE * metre), length)
    spans = np.column_stack([ends[:-1], ends[1:]])
    frames, steps = _place_frames(stretch, spans, metre)
    halves = frames.half_widths.reshape(-1, steps).min(axis=1)
    is_wide = halves > (RUT_OFFSET + RUT_WIDTH / 2) * metre
    across = np.array([-RUT_OFFSET, RUT_OFFSET]) * metre
    shapes = _trace_stripes(frames, steps, across, RUT_WIDTH * metre)
    return Stripes(shapes[is_wide].ravel(), spans[is_wide].repeat(2, axis=0))


def _place_frames(stretch: Stretch, spans: Floats, metre: float) -> tuple[Stretch, int]:
    """Return the stretch at points about a metre apart in each span, and how many each has."""
    steps = math.ceil(np.diff(spans).max(initial=metre) / metre - 0.01) + 1
    return stretch.at(np.linspace(spans[:, 0], spans[:, 1], steps, axis=1).ravel()), steps


def _trace_stripes(frames: Stretch, steps: int, across: Floats, width: float) -> Any:
    """(spans, k) polygons, whose middles lie `across` from the line."""
    right, left = (
        frames.locate(across + side * width / 2)[..., :2].reshape(-1, steps, across.shape[-1], 2)
        for side in (1, -1)
    )
    rings = np.concatenate([right, left[:, ::-1]], axis=1).transpose(0, 2, 1, 3)
    return shapely.polygons(rings)
