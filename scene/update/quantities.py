"""What there is to tell of each edit: its cut and fill, its grade, and what is amiss."""

from functools import partial

import numpy as np
from bpy.types import Object

from ...core.apply.grading import Grading
from ...core.apply.stack import Stack
from ...core.edits.shapes import Corridor
from ...core.resolve.edit import ResolvedEdit
from ...core.resolve.meeting.notes import worded
from ...core.resolve.survey import Survey
from ...core.steps import Steps, finished
from ...core.terrain.volumes import Volumes, summed, volumes_of
from ..curves import facets, outlines
from ..data import units
from ..tiles.adopted.tiles import AdoptedTiles
from ..tiles.base import Tiles
from . import coarseness
from .evaluation import Evaluation
from .outcome import Quantities

#: An edit needs about this many cells across to show its shape.
FEWEST_CELLS = 3
#: Banks show facets once they are this many cells wide, and the ground moves by so many on average.
_WIDE, _TALL = 8, 1


def known(terrain: Evaluation, curve: Object) -> Quantities | None:
    """A curve's quantities, if they have been worked out since the last change."""
    return terrain.outcome.quantities.get(curve.session_uid)


def last_known(terrain: Evaluation, curve: Object) -> Quantities | None:
    """A curve's quantities as they were last worked out, to show while it is dragged."""
    return terrain.last_quantities.get(curve.session_uid)


def of(terrain: Evaluation, curve: Object) -> Quantities:
    """A curve's quantities, on the terrain that the edits before it leave."""
    return known(terrain, curve) or finished(work_out(terrain, curve))


def work_out(terrain: Evaluation, curve: Object) -> Steps[Quantities]:
    tiles, needed, told = terrain.tiles or terrain.update_now(), [], []
    moved = yield from _volumes(terrain, tiles, curve)
    for result in (each for each in terrain.outcome.of(curve) if each.bounds.meets(tiles.extent)):
        cell, breadth = coarseness.cell_under(tiles, result), result.edit.breadth
        if 0 < breadth / FEWEST_CELLS < 0.999 * cell:
            needed.append(breadth / FEWEST_CELLS)
            told.append("It is under three cells wide, too few to show its shape")
        for name, other in (yield from _buried(terrain, tiles, result, cell)):
            needed.append(min(other.edit.breadth / FEWEST_CELLS or cell, cell / 2))
            told.append(f"It buries part of '{name}': the cells are too large to keep them apart")
    if needed and not moved.area:
        told.append("It moves no vertex")
    if ribbed := _is_ribbed(terrain, tiles, curve, moved):
        told.append("Its curve has too low a resolution for so tall a bank, which shows as ribs")
    grade = steepest_grade(terrain, curve)
    found = Quantities(moved, grade, min(needed, default=None), (*told,), ribbed)
    terrain.outcome.quantities[curve.session_uid] = found
    terrain.last_quantities[curve.session_uid] = found
    return found


def _is_ribbed(terrain: Evaluation, tiles: Tiles, curve: Object, moved: Volumes) -> bool:
    cell, results = max(tiles.grid.cell_size), terrain.outcome.of(curve)
    wide = any(each.grading and each.grading.reach >= _WIDE * cell for each in results)
    tall = moved.cut + moved.fill > _TALL * cell * moved.area
    return wide and tall and facets.are_coarse(curve, cell)


def steepest_grade(terrain: Evaluation, curve: Object) -> float | None:
    corridors = (each for each in terrain.outcome.of(curve) if each.edit.is_corridor)
    return max((each.steepest_grade for each in corridors), default=None)


def volumes(terrain: Evaluation, curve: Object) -> Volumes:
    """The earth that a curve moves, as the vertices show it at full resolution."""
    return finished(measuring(terrain, curve))


def measuring(terrain: Evaluation, curve: Object) -> Steps[Volumes]:
    if found := known(terrain, curve):
        return found.volumes
    return (yield from _volumes(terrain, terrain.tiles or terrain.update_now(), curve))


def _volumes(terrain: Evaluation, tiles: Tiles, curve: Object) -> Steps[Volumes]:
    total = Volumes()
    for result in terrain.outcome.of(curve):
        if result.grading and isinstance(tiles, AdoptedTiles):
            total += yield from _on_meshes(tiles, result.grading, terrain.outcome.below(result))
        elif result.grading:
            survey = Survey(tiles.ground, terrain.outcome.below(result))
            total += yield from volumes_of(result.grading, survey)
    return total


def _on_meshes(tiles: AdoptedTiles, grading: Grading, below: Stack) -> Steps[Volumes]:
    """The grid that is fitted to a user's meshes may have samples where they have no vertex."""
    total = Volumes()
    for sheet in (tiles.sheets[index] for index in tiles.meeting([grading.bounds])):
        ground = sheet.transform.to_world(sheet.ground())
        for cloud, key in sheet.within(grading.bounds):
            before, after = ground[key], ground[key]
            below.apply(cloud, before)
            below.topped(grading).apply(cloud, after)
            total += summed(before, after, sheet.vertex_areas[key])
            yield
    return total


def _buried(
    terrain: Evaluation, tiles: Tiles, result: ResolvedEdit, cell: float
) -> Steps[list[tuple[str, ResolvedEdit]]]:
    outcome, below = terrain.outcome, terrain.outcome.below(result)
    around, buried = result.bounds.grown(2 * cell), []
    for earlier in outcome.resolved[: outcome.resolved.index(result)]:
        if earlier.bounds.meets(around):
            if coarseness.buries(tiles, result, earlier, below, cell):
                buried.append((terrain.curve_cache.curves[outcome.curve_of(earlier)].name, earlier))
            yield
    return buried


def notes(terrain: Evaluation, curve: Object) -> list[str]:
    """What the user should know of an edit that works.

    It takes no time, and so has what the mesh cannot show only as `of` last worked that out.
    """
    results, tiles = terrain.outcome.of(curve), terrain.tiles
    measure = partial(units.measure, units.scene_of(terrain.root))
    found = [worded(note, measure) for result in results for note in result.notes]
    if results and tiles and not any(each.bounds.meets(tiles.extent) for each in results):
        found.append("It misses the terrain")
    for edit in (each.edit for each in results):
        radius = np.asarray(edit.radius if isinstance(edit, Corridor) else 1.0)
        if np.ptp(radius) < 1e-4 * radius.max() and abs(radius.max() - 1) > 0.01:
            found.append(f"The radius of its points (Alt S) makes it {measure(edit.breadth)} wide")
    if results:
        found += outlines.notes(curve)
    if results and (last := last_known(terrain, curve)):
        found += last.notes
    return list(dict.fromkeys(found))
