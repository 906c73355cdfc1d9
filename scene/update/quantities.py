"""What there is to tell of each edit: its cut and fill, its grade, and what is amiss."""

from typing import NamedTuple

import numpy as np
from bpy.types import Object

from ...core.edits.shapes import Corridor, Edit
from ...core.geometry.rect import Rect
from ...core.resolve.survey import Survey
from ...core.terrain.volumes import Volumes, volumes_of
from .evaluation import Evaluation

#: An edit needs about this many cells across to show its shape.
FEWEST_CELLS = 3


class Quantities(NamedTuple):
    volumes: Volumes
    #: Rise over run, if the curve has a corridor.
    steepest_grade: float | None
    #: The size of cell that the edit needs, if the terrain's are too large.
    needs_cells: float | None


def known(terrain: Evaluation, curve: Object) -> Quantities | None:
    """A curve's quantities, if they have been worked out since the last change."""
    return terrain.outcome.figures.get(curve.session_uid)


def last_known(terrain: Evaluation, curve: Object) -> Quantities | None:
    """A curve's quantities as they were last worked out, to show while it is dragged."""
    return terrain.last_figures.get(curve.session_uid)


def of(terrain: Evaluation, curve: Object) -> Quantities:
    """A curve's quantities, on the terrain that the edits before it leave."""
    if found := known(terrain, curve):
        return found
    outcome, surface = terrain.outcome, terrain.surface or terrain.settle()
    results, total = outcome.of(curve), Volumes()
    for result in results:
        if result.grading:
            total += volumes_of(result.grading, Survey(surface.ground, outcome.below(result)))
    grades = [each.steepest_grade for each in results if isinstance(each.edit, Corridor)]
    needed = min((breadth(each.edit) for each in results), default=0.0) / FEWEST_CELLS
    coarse = 0 < needed < 0.999 * max(surface.grid.cell_size)
    found = Quantities(total, max(grades, default=None), needed if coarse else None)
    outcome.figures[curve.session_uid] = terrain.last_figures[curve.session_uid] = found
    return found


def breadth(edit: Edit) -> float:
    if isinstance(edit, Corridor):
        return edit.width * float(np.asarray(edit.radius).max()) or edit.blend_width
    return min(Rect.around(np.concatenate(edit.rings)).size) + 2 * edit.margin


def notes(terrain: Evaluation, curve: Object) -> list[str]:
    """What the user should know of an edit that works. It takes no time."""
    results, surface = terrain.outcome.of(curve), terrain.surface
    found = [note for result in results for note in result.notes]
    if results and surface and not any(each.bounds.meets(surface.extent) for each in results):
        found.append("It misses the terrain")
    return list(dict.fromkeys(found))
