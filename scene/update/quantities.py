"""What there is to tell of each edit: its cut and fill, its grade, and what is amiss."""

from bpy.types import Object

from ...core.resolve.survey import Survey
from ...core.steps import finished
from ...core.terrain.volumes import Volumes, volumes_of
from .evaluation import Evaluation
from .outcome import Quantities

#: An edit needs about this many cells across to show its shape.
FEWEST_CELLS = 3


def known(terrain: Evaluation, curve: Object) -> Quantities | None:
    """A curve's quantities, if they have been worked out since the last change."""
    return terrain.outcome.quantities.get(curve.session_uid)


def last_known(terrain: Evaluation, curve: Object) -> Quantities | None:
    """A curve's quantities as they were last worked out, to show while it is dragged."""
    return terrain.last_quantities.get(curve.session_uid)


def of(terrain: Evaluation, curve: Object) -> Quantities:
    """A curve's quantities, on the terrain that the edits before it leave."""
    if found := known(terrain, curve):
        return found
    outcome, tiles = terrain.outcome, terrain.tiles or terrain.update_now()
    results, total = outcome.of(curve), Volumes()
    for result in results:
        if result.grading:
            total += finished(
                volumes_of(result.grading, Survey(tiles.ground, outcome.below(result)))
            )
    grades = [each.steepest_grade for each in results if each.edit.is_corridor]
    needed = min((each.edit.breadth for each in results), default=0.0) / FEWEST_CELLS
    coarse = 0 < needed < 0.999 * max(tiles.grid.cell_size)
    found = Quantities(total, max(grades, default=None), needed if coarse else None)
    outcome.quantities[curve.session_uid] = terrain.last_quantities[curve.session_uid] = found
    return found


def notes(terrain: Evaluation, curve: Object) -> list[str]:
    """What the user should know of an edit that works. It takes no time."""
    results, tiles = terrain.outcome.of(curve), terrain.tiles
    found = [note for result in results for note in result.notes]
    if results and tiles and not any(each.bounds.meets(tiles.extent) for each in results):
        found.append("It misses the terrain")
    return list(dict.fromkeys(found))
