"""What the viewport draws of the active edit, in the world. Each is worked out once per change."""

import numpy as np
from bpy.types import Object

from ...core.apply.contours import traced
from ...core.apply.stack import Graded
from ...core.arrays import Floats, Heights
from ...core.field.grid import heights_at
from ...core.resolve.survey import Survey
from ..data.transforms import transformed
from .evaluation import Evaluation
from .outcome import Guides

_MOST_CELLS = 100_000


def of(terrain: Evaluation, curve: Object) -> Guides | None:
    outcome, tiles, key = terrain.outcome, terrain.tiles, curve.session_uid
    results = [each for each in outcome.of(curve) if each.grading]
    if tiles is None or terrain.pending or not results:
        return None
    if key in outcome.guides:
        return outcome.guides[key]
    survey, to_world = Survey(tiles.ground, outcome.stack), tiles.frame.to_world
    drawn: tuple[list[Floats], list[Floats]] = [np.empty((0, 3))], [np.empty((0, 3))]
    for edit, grading, lines in ((r.edit, r.grading, r.lines) for r in results if r.grading):
        half = edit.margin + float(np.max(edit.half_widths))
        for into, distance in zip(drawn, (0.0, grading.bank.reach), strict=True):
            for line in lines:
                if len(plan := traced(grading.footprint, line, half, distance).reshape(-1, 2)):
                    heights = np.nan_to_num(survey.heights_along(plan), nan=line[:, 2].mean())
                    into.append(np.column_stack([plan, heights]))
    outline, reach = (transformed(to_world, np.concatenate(each)) for each in drawn)
    line = results[0].lines[0]
    middle = (line.min(axis=0) + line.max(axis=0)) / 2
    if results[0].edit.is_corridor:
        middle = (line[len(line) // 2] + line[(len(line) - 1) // 2]) / 2
    middle[2] = np.nan_to_num(survey.heights_along(middle[None])[0], nan=middle[2])
    middle = transformed(to_world, middle[None])[0]
    edge, outward = _handle(outline, middle, along=results[0].edit.is_corridor)
    guides = Guides(outline.astype(np.float32), reach.astype(np.float32), middle, edge, outward)
    outcome.guides[key] = guides
    return guides


def _handle(outline: Floats, middle: Floats, *, along: bool) -> tuple[Floats, Floats]:
    """Beside a corridor's middle, or at the middle of an area's eastern end."""
    east = np.array([1.0, 0.0, 0.0])
    if not len(outline):
        return middle, east
    away = (outline - middle) * (1, 1, 0)
    if not along:
        return outline[np.argmax(away[:, 0] - 0.01 * np.abs(away[:, 1]))], east
    nearest = np.argmin(np.linalg.norm(away, axis=1))
    return outline[nearest], away[nearest] / max(float(np.linalg.norm(away[nearest])), 1e-12)


def cut_fill(terrain: Evaluation, curve: Object) -> tuple[Heights, Heights] | None:
    """Triangles over the cut and the fill, as (3n, 3), if they have been worked out."""
    return terrain.outcome.cut_fill.get(curve.session_uid)


def work_out_cut_fill(terrain: Evaluation, curve: Object) -> None:
    outcome, tiles = terrain.outcome, terrain.tiles
    if tiles is None or cut_fill(terrain, curve):
        return
    found = [np.empty((0, 3))]
    for result in outcome.of(curve):
        if grading := result.grading:
            readings = Survey(tiles.ground, outcome.below(result)).under(grading)
            for cover, free, lattice, heights, _ in readings:
                change = grading.effect(cover, free, heights).after - heights
                found.append(np.column_stack([*lattice.positions(cover.samples), change]))
    samples, grid = np.concatenate(found), tiles.grid
    samples = samples[np.abs(samples[:, 2]) > 1e-3 * min(grid.cell_size)]
    step = int(np.sqrt(len(samples) / _MOST_CELLS)) + 1
    places = np.rint((samples[:, :2] - grid.origin) / grid.cell_size)
    samples = samples[(places % step == 0).all(axis=1)]

    square = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)]) * grid.cell_size * step / 2
    plan = (samples[:, None, :2] + square).reshape(-1, 2)
    heights = heights_at(Graded(tiles.ground, outcome.stack), plan)
    corners = transformed(tiles.frame.to_world, np.column_stack([plan, heights]))
    triangles = corners.astype(np.float32).reshape(-1, 4, 3)[:, [0, 1, 2, 0, 2, 3]]
    on_ground = ~np.isnan(heights.reshape(-1, 4)).any(axis=1)
    cut, fill = (
        triangles[on_ground & (samples[:, 2] * sign > 0)].reshape(-1, 3) for sign in (-1, 1)
    )
    outcome.cut_fill[curve.session_uid] = cut, fill
