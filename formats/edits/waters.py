"""Turn a map's water into shapes that have their heights: the sea, rivers' areas, and lakes."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import shapely

from ...core.field.ground import Ground
from ...core.progress import checkpoint
from ..vectors.features import Feature
from .coasts import BEYOND, Part, close_lake, list_polygons, make_sea
from .options import Choices, choose_preset, find_given_target
from .shapes import OFF_TERRAIN, SAME_PLACE, Shape, count_distinct
from .tags import parse_tags
from .water_levels import MOUTH, Geometry, StillWater, choose_lake_level, level_banks, measure_width

#: Water that does not say what it is, is a river if it is this many times as long as it is wide.
_RIVER_LENGTH = 25.0
#: Geofabrik's layer of water has these too. Levelling them would flatten whole mountains.
_NOT_WATER = "glacier", "wetland"
#: In metres: waters touch within the first length, and a mouth is no deeper than the second.
_TOUCHING, _DEEPEST_MOUTH = 0.1, 4.0


def close_outlines(shapes: Sequence[Shape], ground: Ground, skipped: Counter[str]) -> list[Shape]:
    """Make areas of the outlines that an extract has cut. The ground shows where a lake lies."""
    cut: defaultdict[Feature, list[Shape]] = defaultdict(list)
    for shape in shapes:
        if shape.tags.outline and not shape.is_area:
            cut[shape.feature].append(shape)
    result = []
    for shape in shapes:
        if shape.is_area or shape.feature not in cut:
            result.append(shape)
        elif shape is cut[shape.feature][0]:
            pieces = [each.line for each in cut[shape.feature]]
            polygons = list_polygons(close_lake(pieces, ground)) if shape.tags.water else []
            is_one_way = len(pieces) == 1 and shape.tags.properties.get("type") != "multipolygon"
            if not polygons and is_one_way and count_distinct(shape.line) > 2:
                polygons = [pieces]  # it lacks only the nodes beyond the extract's straight edge
            if polygons:
                result.append(replace(shape, polygons=polygons))
            else:
                skipped["with only a part of an outline"] += 1
    return result


def settle_waters(
    shapes: Sequence[Shape], ground: Ground, choices: Choices, skipped: Counter[str]
) -> tuple[list[Shape], list[str]]:
    """Return the shapes and notes. The sea comes first, and then rivers' areas and their lakes."""
    coastlines, rivers, others = [], [], []
    still: dict[Shape, StillWater] = {}
    for shape in shapes:
        if shape.tags.water == "coast":
            coastlines.append(shape)
        elif shape.tags.properties.get("fclass") in _NOT_WATER and choices.area_preset == "auto":
            skipped["of ice or marsh"] += 1
        elif not _needs_level(shape, choices):
            others.append(shape)
        elif _is_river(shape, plan := _to_geometry(shape)):
            rivers.append(shape)
        elif math.isnan(level := choose_lake_level(plan, ground)):
            skipped[OFF_TERRAIN] += 1
        else:
            others.append(_set_height(shape, level))
            still[others[-1]] = plan, level
        checkpoint()
    parts, notes = make_sea([it.line for it in coastlines], ground) if coastlines else ([], [])
    skipped[OFF_TERRAIN] += 0 if parts else len(coastlines)
    first = [_make_shape(part, coastlines[0].feature, choices) for part in parts]
    if parts:
        still[first[0]] = parts[0].mapped, parts[0].options["height"]
    index, waters = shapely.STRtree([plan for plan, _ in still.values()]), list(still)
    for shape, plan in _join_rivers(rivers, ground, skipped):
        met = [waters[at] for at in sorted(index.query(plan, "dwithin", _TOUCHING))]
        if river := _level_river(shape, plan, ground, [still[each] for each in met]):
            mouths = (_open_mouth(plan, *still[each]) for each in met)
            first += (*met, river, *(_make_shape(it, shape.feature, choices) for it in mouths))
        else:
            skipped[OFF_TERRAIN] += 1
    return list(dict.fromkeys([*first, *others])), notes


def _open_mouth(river: Geometry, water: Geometry, level: float) -> Part:
    """Each of two waters grows shallow at its outline. Cut through the bar that this leaves."""
    width = measure_width(river)
    around = (river & water.buffer(2 * _TOUCHING)).buffer(MOUTH * width * 0.9)
    bed = {"depth": min(width / 8, _DEEPEST_MOUTH), "shore_width": width / 3}
    options = {"surface": "water", "mode": "cut", "height": level, **bed}
    return Part("Mouth", around & (river.buffer(_TOUCHING) | water), options)


def _make_shape(part: Part, source: Feature, choices: Choices) -> Shape:
    feature = replace(source, properties={"name": part.name})
    tags, options = parse_tags(feature)._replace(water="coast"), part.options
    if "cut_angle" in options:  # only the parts with banks can be rough
        options = {**options, "natural": choices.natural}
    return Shape(feature, tags, options, polygons=list_polygons(part.plan))


def _needs_level(shape: Shape, choices: Choices) -> bool:
    if not shape.is_area or shape.has_heights or shape.tags.off_ground:
        return False
    with shape.feature.label_errors():
        return choose_preset(shape, choices) == "lake" and not find_given_target(shape, choices)


def _is_river(shape: Shape, plan: Geometry) -> bool:
    if shape.tags.water != "unknown":
        return shape.tags.water == "flowing"
    return bool(plan.area and plan.area > _RIVER_LENGTH * measure_width(plan) ** 2)


def _join_rivers(
    pieces: Sequence[Shape], ground: Ground, skipped: Counter[str]
) -> Iterator[tuple[Shape, Geometry]]:
    """A map cuts a river's area into pieces. Those that touch become one, named by the largest."""
    frame = shapely.box(*ground.grid.bounds.grow(BEYOND))
    plans = shapely.intersection(np.array(list(map(_to_geometry, pieces)), object), frame)
    skipped[OFF_TERRAIN] += int((shapely.area(plans) == 0).sum())
    # Growing and shrinking closes the cracks between pieces that do not quite share their edge.
    grown = shapely.union_all(shapely.buffer(plans, SAME_PLACE, join_style="mitre"))
    whole = grown.buffer(-SAME_PLACE, join_style="mitre").simplify(SAME_PLACE / 2)
    index = shapely.STRtree(plans)
    for river in (each for each in shapely.get_parts(whole) if each.area):
        yield pieces[max(index.query(river, "intersects"), key=lambda at: plans[at].area)], river


def _level_river(
    shape: Shape, plan: Geometry, ground: Ground, still: Sequence[StillWater]
) -> Shape | None:
    rings = level_banks(plan, ground, still)
    if np.isnan(heights := np.concatenate(rings)[:, 2]).any():
        return None
    shape = replace(shape, polygons=[rings], river_width=measure_width(plan))
    return shape if np.ptp(heights) else _set_height(shape.drop_heights(), float(heights[0]))


def _set_height(shape: Shape, level: float) -> Shape:
    return replace(shape, options={**shape.options, "height": level})


def _to_geometry(shape: Shape) -> Geometry:
    polygons = (shapely.Polygon(rings[0], rings[1:]) for rings in shape.drop_heights().polygons)
    whole = shapely.MultiPolygon(list(polygons))
    return shapely.make_valid(whole, method="structure", keep_collapsed=False)
