"""Lay out a cliff: find its high side as a polygon, and draw the outline of each tier of rock."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import shapely

from ..apply.areas import AreaFootprint
from ..apply.cliffs import FACE_RUN, SCREE_RUN, Cliff, Tier, fade_ends
from ..apply.footprints import Footprint
from ..apply.patterns import Pattern
from ..arrays import Floats
from ..edits.shapes import Corridor
from ..field.samples import Cloud
from ..geometry.lines import Run, interpolate_line, measure_stations
from ..geometry.polygons import list_rings, measure_area
from ..geometry.region import Rect
from ..kernels.compiling import F
from ..kernels.edges import Z
from ..kernels.noise import make_key, make_white_noise
from .survey import Survey

#: A cliff grows to its height over this many heights from each end, or this share of its length.
_RAMP, _LONGEST_RAMP = 4.0, 0.3
#: An outline has this many points within the feature size, and at most this many in all.
_FACETS, _MOST_POINTS = 16, 20_000
#: The line is smoothed this many times, each time over three of those points.
_BLUNTING = 6
#: There is a tier for each so many metres of the feature size, and from this few to this many.
_BED, _FEWEST_TIERS, _MOST_TIERS = 7.0, 2, 6
#: A thin tier on top of those breaks the rim. It is this share as thick as the thinnest of them.
_CAP = 0.4
#: The ledges together are about this many heights wide. At an end they keep this share of that.
_LEDGES, _LEAST_LEDGE = 0.25, 0.1
#: Octaves of noise, as a spacing and a push, both in feature sizes. Bays and buttresses push all
#: the tiers alike, and blocks push each in its own way.
_BAYS = (3.1, 1.0), (1.2, 0.65), (0.45, 0.28)
_BLOCKS = (0.9, 0.2), (0.3, 0.12), (0.11, 0.06)
#: Cones of scree stand this many points apart. The noise in their heights has these octaves.
_CONES, _PILES = 5, ((1.7, 1.2), (0.3, 1.3))
#: The terrain is read at this many places along a line, and to either side.
_READINGS = 64


def make_cliff(edit: Corridor, footprint: Footprint, survey: Survey) -> Cliff:
    runs = footprint.runs
    line = np.concatenate([run.points for run in runs])
    height = _measure_height(edit, line, survey)
    # With a power of two, the pattern holds still while the height is dragged.
    size = edit.feature_size or 2.0 ** round(math.log2(height))
    pattern = Pattern.of(edit, size)
    side = choose_side(line, height, survey) if edit.high_side == "uphill" else edit.high_side
    spacing = max(size / _FACETS, sum(map(_measure_length, runs)) / _MOST_POINTS)
    rims = [_draw_rim(run, spacing) for run in runs]
    reach = footprint.half_width + (edit.blend_width or edit.limit or 0.0) + 8 * (height + size)
    high = _enclose_side(rims, 1 if side == "left" else -1, reach)
    listed = [
        (*run.points[at, :2], min(_RAMP * height, _LONGEST_RAMP * _measure_length(run)))
        for run in runs
        for at in (() if run.closed else (0, -1))
    ]
    ends = np.reshape(listed, (-1, 3))
    return Cliff(
        footprint,
        height,
        list(_stack_tiers(edit, high, ends, height, pattern)),
        _place_cones(edit, np.concatenate([rim[::_CONES] for rim in rims]), pattern),
        ends,
        shapely.buffer(shapely.MultiLineString(rims), height + size),
        pattern,
        edit.roughness,
    )


def _stack_tiers(
    edit: Corridor, high: Sequence[Floats], ends: Floats, height: float, pattern: Pattern
) -> Iterator[Tier]:
    """Yield the tiers from the lowest up. Each has the rings of the `high` side, moved outward."""
    count = min(max(round(pattern.size / edit.metre / _BED), _FEWEST_TIERS), _MOST_TIERS)
    tops = np.cumsum([*(1 + make_key(edit.seed, it) % 1000 / 500 for it in range(count)), _CAP])
    shares = (tops / tops[-1]).tolist()
    moved = [_push_ring(ring, shares, ends, height, edit.roughness, pattern) for ring in high]
    for top, *rings in zip(shares, *moved, strict=True):
        if not (shape := _join_rings(rings)).is_empty:
            yield Tier(top, shape, AreaFootprint(list_rings(shape)))


def _push_ring(
    ring: Floats, tops: list[float], ends: Floats, height: float, roughness: float, pattern: Pattern
) -> Iterator[Floats]:
    """Yield a ring as it stands out in each of the tiers that have those `tops`."""
    places, outward, bays = Cloud.of(ring), _find_outward(ring), np.zeros(len(ring))
    # Where the cliff runs out, ledges of their full width would hide its faces.
    grown = _LEAST_LEDGE + (1 - _LEAST_LEDGE) * fade_ends(ends, places, F(0)) ** 2
    # Buttresses are round, and the gullies between them are sharp.
    for at, (spacing, far) in enumerate(_BAYS):
        bays += far * (np.abs(pattern.make_noise(places, [(spacing, 1)], 2, at)) - 0.2)
    for tier, top in enumerate(tops):
        crags = bays.copy()
        # Blocks have flat fronts, and end at joints.
        for at, (spacing, far) in enumerate(_BLOCKS):
            blocks = pattern.make_noise(places, [(spacing, 3)], 3, at, tier).clip(-0.5, 0.5)
            crags += far * np.sqrt(grown) * blocks
        push = (1 - top) * height * (FACE_RUN + _LEDGES * grown)
        push += roughness * (crags * pattern.size)
        yield ring + outward * push[:, None]


def _place_cones(edit: Corridor, places: Floats, pattern: Pattern) -> Floats:
    """Return (n, 3) cones with their tips at some places of the rim, and so inside the rock."""
    if not edit.scree:
        return np.empty((0, 3))
    shares = 1 + edit.roughness * pattern.make_noise(Cloud.of(places), _PILES, 4)
    # A cone has fallen by this much when it comes out from under the ledges.
    hidden = (FACE_RUN + _LEDGES) / SCREE_RUN * min(10 * edit.scree, 1)
    return np.column_stack([places, hidden + edit.scree * shares])


def _measure_length(run: Run) -> float:
    return float(measure_stations(run.points)[-1])


def choose_side(line: Floats, away: float, survey: Survey) -> str:
    """Return the side of a line on which the terrain is higher, some distance `away` from it."""
    if not survey.has_ground:
        return "left"
    places = interpolate_line(line[:, :2], np.linspace(0, measure_stations(line)[-1], _READINGS))
    aside = _find_normals(places) * away
    rises = survey.heights_along(places + aside) - survey.heights_along(places - aside)
    return "right" if np.nansum(rises) < -1e-3 * away else "left"


def _measure_height(edit: Corridor, line: Floats, survey: Survey) -> float:
    """Return how far the line usually lies from the terrain. That sets the cliff's proportions."""
    height, length = abs(edit.offset), float(measure_stations(line)[-1])
    if edit.target not in ("relative", "follow") and survey.has_ground:
        places = interpolate_line(line, np.linspace(0, length, _READINGS))
        rises = np.abs(places[:, Z] - survey.heights_along(places))
        height = float(np.nansum(rises)) / max(int(np.count_nonzero(~np.isnan(rises))), 1)
    return max(height, length / _MOST_POINTS)


def _draw_rim(run: Run, spacing: float) -> Floats:
    """Return (n, 2) even steps along a line, with its corners blunted."""
    length = _measure_length(run)
    places = interpolate_line(run.points[:, :2], np.arange(0, length, min(spacing, length / 8)))
    for _ in range(_BLUNTING):
        blunt = (np.roll(places, 1, axis=0) + 2 * places + np.roll(places, -1, axis=0)) / 4
        places = blunt if run.closed else np.vstack([places[0], blunt[1:-1], places[-1]])
    return places


def _enclose_side(rims: Sequence[Floats], side: int, reach: float) -> list[Floats]:
    """Outline the ground within `reach` that is nearer to the left (1) or right (-1) of some lines.

    That is the Voronoi cells of places just to that side, however the lines curl or cross.
    """
    step, pairs = max(float(np.hypot(*np.diff(rim, axis=0).T).max()) for rim in rims), []
    for places in rims:
        aside = _find_normals(places) * (side * step / 4)
        # GEOS fails on sites that lie exactly in rows or on circles, so each is moved a little.
        shaken = make_white_noise(0, slice(len(places)), slice(4)).T.reshape(2, 2, -1)
        pairs.append(places + np.array([aside, -aside]) + shaken.swapaxes(1, 2) * (step / 500))
    high, low = np.concatenate(pairs, axis=1) - (origin := rims[0][0])
    around = Rect.around(high).grow(reach)
    corners = np.take(around.grow(2 * max(around.size)), [(0, 1), (2, 1), (2, 3), (0, 3)])
    sites = shapely.multipoints(np.concatenate([high, low, corners]))
    cells = shapely.get_parts(shapely.voronoi_polygons(sites, ordered=True))[: len(high)]
    shape = shapely.intersection(shapely.coverage_union_all(cells), shapely.box(*around))
    # The cells' corners come in close pairs, of which one will do.
    rings = (it[np.hypot(*(it - np.roll(it, 1, axis=0)).T) > step / 4] for it in list_rings(shape))
    return [ring + origin for ring in rings if len(ring) > 2]


def _find_normals(points: Floats) -> Floats:
    """Return the unit vectors to the left of a line, at its (n, 2) points."""
    east, north = np.gradient(points, axis=0).T
    lengths = np.maximum(np.hypot(east, north), 1e-300)
    return np.column_stack([-north / lengths, east / lengths])


def _join_rings(rings: Sequence[Floats]) -> Any:
    """Return what the anticlockwise rings wind round and the others do not. They may cross."""
    shapes = np.array([shapely.polygons(ring) for ring in rings], object)
    is_outer = np.array([measure_area(ring) > 0 for ring in rings], bool)
    mended = shapely.make_valid(shapes, method="structure", keep_collapsed=False)
    return shapely.difference(*(shapely.union_all(mended[it]) for it in (is_outer, ~is_outer)))


def _find_outward(ring: Floats) -> Floats:
    """Return the way out of a ring at each point. Long edges count no more than short ones."""
    ways = np.roll(ring, -1, axis=0) - ring
    ways /= np.maximum(np.hypot(*ways.T), 1e-300)[:, None]
    return np.asarray((ways + np.roll(ways, 1, axis=0))[:, ::-1] * (0.5, -0.5))
