"""Turn features into shapes, one for each edit to be, and bring those into the terrain's metres."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import shapely

from ...core.arrays import Floats
from ...core.checks import as_points
from ...core.errors import EarthworksError
from ...core.field.grid import Grid
from ...core.geometry import joining, lines
from ...core.geometry.region import Rect
from ..crs import (
    WGS84,
    find_height_unit,
    fits_globe,
    get_map_unit,
    note_datum_shift,
)
from ..placement import Mapped, find_middle_x, locate_points
from ..vectors.dxf import TEMPLATE_UNITS
from ..vectors.features import Feature, FeatureFile
from .tags import Tags, parse_tags

#: Ends that lie within so many metres of each other meet.
SAME_PLACE = 0.02
#: The commonest reason for leaving a feature out.
OFF_TERRAIN = "off the terrain"

#: Takes (n, 2) or (n, 3) points, and returns as many.
Transform = Callable[[Floats], Floats]


@dataclass(frozen=True, eq=False)
class Shape:
    """One line, or the polygons of one area. Each array is (n, 2) or (n, 3)."""

    feature: Feature
    tags: Tags
    #: The options in the feature's `earthworks` property.
    options: Mapping[str, Any]
    line: Floats = field(default_factory=lambda: np.empty((0, 2)))
    #: Each polygon is an outer ring and then its holes.
    polygons: Sequence[Sequence[Floats]] = ()
    #: How many rings were dropped for having under three points.
    dropped: int = 0
    #: In metres, if it is the area of a river.
    river_width: float = 0.0

    @property
    def is_area(self) -> bool:
        return bool(self.polygons)

    @property
    def parts(self) -> list[Floats]:
        return [ring for rings in self.polygons for ring in rings] or [self.line]

    @property
    def bounds(self) -> Rect:
        return Rect.enclose(map(Rect.around, self.parts))

    @property
    def has_heights(self) -> bool:
        """Heights that are all zero do not count: converters write that for no height."""
        parts = self.parts
        return all(part.shape[1] == 3 for part in parts) and any(p[:, 2].any() for p in parts)

    def transform(self, change: Transform) -> "Shape":
        if not self.polygons:
            return replace(self, line=change(self.line))
        return replace(self, polygons=[list(map(change, rings)) for rings in self.polygons])

    def drop_heights(self) -> "Shape":
        return self.transform(lambda part: part[:, :2])

    def split_polygons(self) -> list["Shape"]:
        return [
            replace(self, polygons=[rings], dropped=0 if index else self.dropped)
            for index, rings in enumerate(self.polygons)
        ]


def make_shapes(feature: Feature, options: Mapping[str, Any]) -> Iterator[Shape]:
    """Yield a shape for each of a feature's lines, and one for all its polygons.

    Simplifying a coast shrinks its smallest islands to a line or a point. Such rings are dropped.
    """
    bare, polygons = Shape(feature, parse_tags(feature), options), feature.polygons
    yield from (replace(bare, line=line) for line in feature.lines)
    if any(len(rings[0]) for rings in polygons):
        whole = (rings for rings in polygons if count_distinct(rings[0]) > 2)
        kept = [[ring for ring in rings if count_distinct(ring) > 2] for rings in whole]
        yield replace(bare, polygons=kept, dropped=sum(map(len, polygons)) - sum(map(len, kept)))


def follow_tags(shape: Shape) -> list[Shape]:
    """Return a shape as the lines or the area that its tags make it, whatever the file has."""
    line, tags = shape.line, shape.tags
    if not shape.is_area:
        is_ring = tags.outline and len(shape.feature.lines) == 1 and count_distinct(line) > 2
        is_ring = is_ring and np.array_equal(line[0], line[-1])
        return [replace(shape, polygons=[[line]]) if is_ring else shape]
    if tags.water != "coast" and (tags.outline or tags.properties.get("highway") != "raceway"):
        return [shape]
    # An island has its land on the left.
    polygons = shapely.orient_polygons([shapely.Polygon(it[0], it[1:]) for it in shape.polygons])
    rings = (np.array(each.coords) for each in shapely.get_rings(polygons))
    return [replace(shape, line=ring, polygons=()) for ring in rings]


def count_distinct(points: Floats) -> int:
    """Return how many of some points differ on the plan."""
    return len(set(map(tuple, points[:, :2].tolist())))


def drop_closing_point(ring: Floats) -> Floats:
    return ring[:-1] if len(ring) > 1 and np.array_equal(ring[0], ring[-1]) else ring


def place_shapes(
    shapes: Sequence[Shape], file: FeatureFile, ground: Mapped
) -> tuple[list[Shape], list[str]]:
    """Return the shapes in the ground's metres, with NaN where they are off its map; and notes."""
    parts = [part[:, :2] for shape in shapes for part in shape.parts]
    points = np.concatenate([np.empty((0, 2)), *parts])
    place = _find_transform(points, file, ground)
    notes: list[str] = []
    # Earthworks' own files come back by the very shift that they left by.
    if (position := ground.map_position) and not file.header:
        middle = position.at(*np.divide(ground.grid.shape[::-1], 2))
        notes += note_datum_shift(position.crs, _choose_crs(points, file), middle)
    if scale := _find_drawing_scale(points, file, ground, place):
        place = _find_transform(points * scale, file, ground)
        notes.append(f"Its unit is {file.unit:.4g} m, as the drawing says")
        return [shape.transform(lambda part: place(part * scale)) for shape in shapes], notes
    return [shape.transform(place) for shape in shapes], notes


def join_lines(shapes: Sequence[Shape], *, outlines: bool, chains: bool) -> list[Shape]:
    """Join each layer's loose lines: `outlines` into areas, and the rest end to end into `chains`.

    A drawing has no order of its own, so areas come first, and those inside others go on top.
    """
    groups, areas, others = defaultdict(list), [each for each in shapes if each.is_area], []
    for shape in (each for each in shapes if not each.is_area):
        if "closed" in shape.options or shape.tags.off_ground or shape.tags.water == "coast":
            others.append(shape)
        else:
            groups[shape.feature.layer, repr(shape.options), shape.line.shape[1]].append(shape)
    known = {_hash_ring(ring) for area in areas for ring in area.parts}
    for group in groups.values():
        rings, loose = _find_rings(group) if outlines else ([], group)
        for shape, ring in rings:
            if (key := _hash_ring(ring)) not in known:  # a hatch and its border are one area
                known.add(key)
                areas.append(replace(shape, polygons=[[ring]]))
        others += _chain_lines(loose) if chains else loose
    areas.sort(key=lambda area: (-round(sum(area.bounds.size), 1), area.has_heights))
    return areas + sorted(others, key=lambda shape: shape.feature.number)


def _find_transform(points: Floats, file: FeatureFile, ground: Mapped) -> Transform:
    """Return the way from a file's coordinates to metres, judged by all its (n, 2) points."""
    grid, position, crs = ground.grid, ground.map_position, file.crs
    if "terrain" in file.header:
        shift = _measure_shift(file.header["terrain"], grid)
        return lambda part: part + (*shift, 0)[: part.shape[1]]
    if position is None:
        span = np.ptp(points, axis=0).max() if len(points) > 1 else np.inf
        if crs or file.header or (span < min(1, *grid.cell_size) and fits_globe(points)):
            raise EarthworksError(
                "Its coordinates are on a map, but the terrain has no map position. Read the "
                "terrain from a GeoTIFF, .asc or .hgt, or give coordinates in its own metres"
            )
        return lambda part: part
    crs = _choose_crs(points, file)
    # Earthworks writes heights in metres. Other programs write feet on a map that is in feet.
    unit = 1.0 if file.header else find_height_unit(crs or position.crs)
    near = find_middle_x(position, grid.shape)

    def place(part: Floats) -> Floats:
        cells = np.column_stack(locate_points(part[:, :2], crs, position, near))
        return np.column_stack([cells * grid.cell_size + grid.origin, part[:, 2:] * unit])

    return place


def _choose_crs(points: Floats, file: FeatureFile) -> str | None:
    """Projected coordinates are often saved with no CRS. They can only be meant as the ground's."""
    is_wgs84 = fits_globe(points) if file.crs is None else file.crs.upper().endswith("CRS84")
    return WGS84 if is_wgs84 else file.crs


def _measure_shift(terrain: Any, grid: Grid) -> Floats:
    """Return how far the terrain has moved since a file was written, as by being centred."""
    if not isinstance(terrain, dict):
        raise EarthworksError("Its 'terrain' member is not an object. Export it again")
    pairs = [terrain.get(key, ()) for key in ("origin", "size")]
    origin, size = as_points(pairs, "its terrain")[:, :2]
    shift = np.asarray(grid.origin - origin)
    if shift.any() and not np.allclose(size, grid.bounds.size, rtol=0.01):
        raise EarthworksError(
            "Its edits are for a terrain of {:g} x {:g} m, and this one is {:g} x {:g} m. "
            "Read the terrain with the same cell size".format(*size, *grid.bounds.size)
        )
    return shift


def _find_drawing_scale(
    points: Floats, file: FeatureFile, ground: Mapped, unscaled: Transform
) -> float | None:
    """Return the factor from a drawing's unit to the map's, if it differs and can be believed."""
    if not (file.unit and len(points)):
        return None
    position, bounds = ground.map_position, ground.grid.bounds
    scale = file.unit / get_map_unit(file.crs or (position.crs if position else None))
    if abs(scale - 1) < 1e-4:  # the two kinds of feet are not told apart
        return None

    def measure_share(placed: Floats) -> float:
        """Return the share of some points that lies on the ground."""
        return float(((placed >= bounds[:2]) & (placed <= bounds[2:])).all(axis=1).mean())

    # A corner at the origin lies on the ground in any unit, so the drawing's size must suit too.
    span = np.ptp(points, axis=0).max()
    suits = span < 10 * max(bounds.size)
    if file.unit in TEMPLATE_UNITS and suits and measure_share(unscaled(points)) > 0.1:
        return None
    if span * file.unit < 1:
        return None
    scaled = points * scale
    return scale if measure_share(_find_transform(scaled, file, ground)(scaled)) else None


def _find_rings(shapes: Sequence[Shape]) -> tuple[list[tuple[Shape, Floats]], list[Shape]]:
    """Return the rings that lines enclose, each with its first shape, and the shapes left over."""
    rings, loose = [], []
    for shape in shapes:
        line = shape.line
        if np.hypot(*(line[0, :2] - line[-1, :2])) <= SAME_PLACE and count_distinct(line[:-1]) > 2:
            rings.append((shape, line[:-1]))
        else:
            loose.append(shape)
    found, rest = joining.join_outlines([shape.line for shape in loose], SAME_PLACE)
    rings += [(loose[min(ring.members)], ring.points) for ring in found]
    return rings, [loose[index] for index in rest]


def _chain_lines(shapes: Sequence[Shape]) -> Iterator[Shape]:
    for points, closed, members in joining.join_chains(
        [shape.line for shape in shapes], SAME_PLACE
    ):
        yield replace(shapes[min(members)], line=lines.close_loop(points) if closed else points)


def _hash_ring(ring: Floats) -> tuple[float, ...]:
    """Return a key that is equal for a ring drawn twice, from any start and either way round."""
    x, y = (ring[:, :2] - ring[0, :2]).T
    area = abs(x @ np.roll(y, 1) - y @ np.roll(x, 1)) / 2
    middle = drop_closing_point(ring)[:, :2].mean(axis=0)
    return tuple(np.round([*Rect.around(ring), *middle, area**0.5, ring[:, 2:].max(initial=0)], 1))
