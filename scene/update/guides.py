"""What the viewport draws of the active edit: its outline, its banks' toe, and its cut and fill."""

import math
from collections.abc import Sequence

import numpy as np
from bpy.types import Object

from ...core.apply.areas import InwardFootprint
from ...core.apply.outlines import Outlines, trace_outlines
from ...core.apply.stack import Graded
from ...core.arrays import Floats, Heights
from ...core.edits.shapes import Corridor
from ...core.field.ground import interpolate_points, subdivide
from ...core.field.samples import Cloud, take_blocks
from ...core.geometry.lines import interpolate_line, measure_stations, project_onto
from ...core.kernels.blocks import list_places
from ...core.resolve.edit import ResolvedEdit
from ...core.resolve.survey import Survey
from ...core.sections import trace_long_section
from ..data.settings import terrain_settings
from ..data.transforms import transform_points, world_matrix
from ..slicing import Steps
from ..tiles.base import Tiles
from .draping import takes_ground
from .live_terrain import LiveTerrain
from .outcome import Guides, Profile

_MOST_CELLS, _CELLS_A_STEP = 100_000, 2_500
#: The colours of a sharp edit are squares, of which about so many span it.
_SQUARES_ACROSS = 16
#: A long section has a station for every two pixels or so.
_SECTION_STATIONS = 200


def known(terrain: LiveTerrain, curve: Object) -> Guides | None:
    """A curve's guides, if they have been worked out since the last change."""
    return None if terrain.pending else terrain.outcome.measured.guides.get(curve.session_uid)


def carry_along(terrain: LiveTerrain, curve: Object) -> tuple[Guides, Floats] | None:
    """A curve's last guides, and the matrix that carries them as far as it has been moved since."""
    if (guides := terrain.last_measured.guides.get(curve.session_uid)) is None:
        return None
    moved = np.eye(4) + (world_matrix(curve) - guides.matrix) @ guides.inverse
    if takes_ground(curve):
        moved[2] = 0, 0, 1, 0
    return guides, moved


def find_noted_stretches(terrain: LiveTerrain, curve: Object) -> Heights:
    """The stretches that a curve's notes speak of, as the ends of segments. It takes no time."""
    results = () if terrain.draft else terrain.outcome.of(curve)
    stretches = [line for result in results for line in result.noted_stretches]
    if terrain.tiles is None or not stretches:
        return np.empty((0, 3), dtype=np.float32)
    ends = np.concatenate([line.repeat(2, axis=0)[1:-1] for line in stretches])
    return transform_points(terrain.tiles.frame.to_world, ends).astype(np.float32)


def work_out(terrain: LiveTerrain, curve: Object) -> Steps[None]:
    """Trace a curve's guides: on the draft if there is one, and else on the exact ground."""
    outcome, tiles, draft, key = terrain.outcome, terrain.tiles, terrain.draft, curve.session_uid
    results = draft.results.get(key, []) if draft else outcome.of(curve)
    results = [each for each in results if each.grading]
    if tiles is None or not results:
        terrain.last_measured.guides.pop(key, None)
        return
    traced: list[Outlines] = []
    for grading in filter(None, (each.grading for each in results)):
        if traced:
            yield None
        traced.append(trace_outlines(grading))
    line = results[0].lines[0]
    middle = (line.min(axis=0) + line.max(axis=0)) / 2
    edit, radius = results[0].edit, 0.0
    if isinstance(edit, Corridor):  # not on a bridge, which has no edge for a handle to stand on
        run = max(_built(results[0]), key=lambda each: measure_stations(each)[-1])
        middle = interpolate_line(run, measure_stations(run)[-1:] / 2)[0]
        radius = float(project_onto(np.column_stack([edit.points, edit.radius]), middle)[-1])
    footprint = results[0].grading.footprint if results[0].grading else None
    inward = isinstance(footprint, InwardFootprint)
    if isinstance(footprint, InwardFootprint):
        middle[:2] = footprint.summit
    # The terrain is read once for all the points. Those that lie off it keep their heights.
    points = np.vstack([*(each.points for each in traced), middle])
    if draft and draft.mesh:
        heights = interpolate_points(draft.mesh.field, points)
    else:
        heights = Survey(tiles.ground, outcome.stack).heights_along(points)
    np.copyto(points[:, 2], heights, where=~np.isnan(heights))
    if edit.flood:  # its outline and its handle float on the water
        points[:, 2] = np.maximum(points[:, 2], line[0, 2])
        points[-1, 2] = line[0, 2]
    points = transform_points(tiles.frame.to_world, points)
    *parts, (middle,) = np.split(points, np.cumsum([len(each.points) for each in traced]))
    outline = np.concatenate([own[each.edge] for own, each in zip(parts, traced, strict=True)])
    reach = np.concatenate([own[each.toe] for own, each in zip(parts, traced, strict=True)])
    edge, outward = _handle(reach if inward else outline, middle, along=results[0].edit.is_corridor)
    lines = outline.astype(np.float32), reach.astype(np.float32)
    matrix = world_matrix(curve)
    guides = Guides(
        *lines,
        middle,
        edge,
        -outward if inward else outward,
        matrix,
        np.linalg.pinv(matrix),
        results[0].edit.offset,
        radius,
        _trace_profile(terrain, tiles, curve, results[0]),
    )
    terrain.last_measured.guides[key] = guides
    if not draft:
        outcome.measured.guides[key] = guides


def _trace_profile(
    terrain: LiveTerrain, tiles: Tiles, curve: Object, result: ResolvedEdit
) -> Profile | None:
    edit, outcome = result.edit, terrain.outcome
    is_wanted = edit.surface == "road" and terrain_settings(terrain.root).show_long_section
    if not (is_wanted and isinstance(edit, Corridor)) or edit.target == "relative":
        return None
    below = outcome.stack.before(outcome.places_of(curve.session_uid).start)
    section = trace_long_section(result, Survey(tiles.ground, below), _SECTION_STATIONS)
    held = np.empty((0, 2))
    if edit.spot_heights is not None:
        held = np.column_stack([measure_stations(edit.points), edit.spot_heights])
    return Profile(section, held[~np.isnan(held[:, 1])], result.steepest_grade)


def _built(result: ResolvedEdit) -> Sequence[Floats]:
    """An edit's lines, without the stretches that are left out or lie deep in a junction."""
    if result.grading and result.edit.is_corridor:
        return [run.points[:, :3] for run in result.grading.footprint.runs]
    return result.lines


def _handle(outline: Floats, middle: Floats, *, along: bool) -> tuple[Floats, Floats]:
    """Where the blend's handle stands, and which way it points.

    That is beside a corridor's middle, or at the middle of an area's eastern end.
    """
    east = np.array([1.0, 0.0, 0.0])
    if not len(outline):
        return middle, east
    away = (outline - middle) * (1, 1, 0)
    if not along:
        return outline[np.argmax(away[:, 0] - 0.01 * np.abs(away[:, 1]))], east
    nearest = np.argmin(np.linalg.norm(away, axis=1))
    return outline[nearest], away[nearest] / max(float(np.linalg.norm(away[nearest])), 1e-12)


def cut_fill(terrain: LiveTerrain, curve: Object) -> tuple[Heights, Heights] | None:
    """Triangles over the cut and the fill, as (3n, 3), if they have been worked out."""
    return terrain.outcome.measured.cut_fill.get(curve.session_uid)


def work_out_cut_fill(terrain: LiveTerrain, curve: Object) -> Steps[None]:
    outcome, tiles = terrain.outcome, terrain.tiles
    if tiles is None:
        return
    found: list[Floats | Heights] = [np.empty((0, 4, 4))]
    results = [(each, each.grading) for each in outcome.of(curve) if each.grading]
    shown = outcome.sharp.terrain if outcome.sharp else None
    area = sum(grading.region.area for _, grading in results)
    for result, grading in results:
        ground, below = tiles.ground, outcome.below(result)
        if shown and grading in shown.sharp_gradings:
            spacing = max(result.edit.breadth / _SQUARES_ACROSS, 2 * math.sqrt(area / _MOST_CELLS))
            ground, below = subdivide(shown.soft_ground, spacing), shown.sharp.before(below.depth)
        grid, survey = ground.grid, Survey(ground, below)
        cells = min(area / math.prod(grid.cell_size), math.prod(grid.shape))
        step = int(np.sqrt(cells / _MOST_CELLS)) + 1
        square = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)]) * grid.cell_size * step / 2
        for batch, areas in survey.read_batches(grading.region, grading):
            if not (effect := batch.apply()):
                continue
            wanted = (effect.after != effect.before) * areas[effect.rows]
            x, y, moved = list_places(take_blocks(batch.blocks, effect.rows), wanted.ravel())
            change = effect.after.take(moved) - effect.before.take(moved)
            middles = np.column_stack([x, y])
            places = np.rint((middles - grid.origin) / grid.cell_size).astype(np.intp)
            kept = ~(places % step).any(axis=1) & (np.abs(change) > 1e-3 * min(grid.cell_size))
            middles, change = middles[kept], change[kept]
            yield None
            for start in range(0, len(change), _CELLS_A_STEP):
                part = slice(start, start + _CELLS_A_STEP)
                plan = (middles[part, None] + square).reshape(-1, 2)
                if shown:
                    z = shown.heights_at(*Cloud.of(plan).axes)
                else:
                    z = interpolate_points(Graded(tiles.ground, outcome.stack), plan)
                corners = transform_points(tiles.frame.to_world, np.column_stack([plan, z]))
                found.append(np.column_stack([corners, change[part].repeat(4)]).reshape(-1, 4, 4))
                yield None
    squares = np.concatenate(found, dtype=np.float32)
    squares = squares[~np.isnan(squares[..., 2]).any(axis=1)]
    cut, fill = (
        squares[squares[:, 0, 3] * sign > 0][:, [0, 1, 2, 0, 2, 3], :3].reshape(-1, 3)
        for sign in (-1, 1)
    )
    outcome.measured.cut_fill[curve.session_uid] = (
        np.ascontiguousarray(cut),
        np.ascontiguousarray(fill),
    )
