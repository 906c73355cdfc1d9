"""Each curve's volumes, grade and notes, which are worked out once for each outcome."""

from functools import partial

import numpy as np
from bpy.types import Object

from ...core.alignment import Alignment, move_alignment
from ...core.edits.shapes import Corridor
from ...core.resolve.junctions.notes import word_note
from ...core.terrain.figures import Measurer, Volumes
from ..curves import facets, outlines
from ..data import units
from ..data.members import curves_of
from ..slicing import Steps, finish, sliced
from ..tiles.base import Tiles
from .live_terrain import LiveTerrain
from .outcome import Quantities

#: Banks show facets once they are this many cells wide, and the ground moves by so many on average.
_WIDE, _TALL = 8, 1


def known(terrain: LiveTerrain, curve: Object) -> Quantities | None:
    """A curve's quantities, if they have been worked out since the last change."""
    return terrain.outcome.measured.quantities.get(curve.session_uid)


def last_known(terrain: LiveTerrain, curve: Object) -> Quantities | None:
    """A curve's quantities as they were last worked out, to show while it is dragged."""
    return terrain.last_measured.quantities.get(curve.session_uid)


def of(terrain: LiveTerrain, curve: Object) -> Quantities:
    return known(terrain, curve) or finish(work_out(terrain, curve))


def measurer(terrain: LiveTerrain) -> Measurer:
    """What measures the terrain's outcome, as its tiles show it."""
    tiles, outcome = terrain.tiles or terrain.update_now(), terrain.outcome
    if outcome.measurer is None or outcome.measurer[0] is not tiles:
        shown = outcome.sharp.terrain if outcome.sharp else None
        outcome.measurer = tiles, tiles.new_measurer(outcome.resolved, shown, outcome.frozen_count)
    return outcome.measurer[1]


def work_out(terrain: LiveTerrain, curve: Object) -> Steps[Quantities]:
    tiles = terrain.tiles or terrain.update_now()
    moved = yield from measure_volumes(terrain, curve)
    told = yield from sliced(measurer(terrain).find_faults, _places(terrain, curve))
    if ribbed := _is_ribbed(terrain, tiles, curve, moved):
        told += ("Its curve has too low a resolution for so tall a bank, which shows as ribs",)
    found = Quantities(moved, steepest_grade(terrain, curve), told, ribbed)
    terrain.outcome.measured.quantities[curve.session_uid] = found
    terrain.last_measured.quantities[curve.session_uid] = found
    return found


def _places(terrain: LiveTerrain, curve: Object) -> range:
    return terrain.outcome.places_of(curve.session_uid)


def _is_ribbed(terrain: LiveTerrain, tiles: Tiles, curve: Object, moved: Volumes) -> bool:
    cell, results = max(tiles.grid.cell_size), terrain.outcome.of(curve)
    wide = any(each.grading and each.grading.reach >= _WIDE * cell for each in results)
    tall = moved.cut + moved.fill > _TALL * cell * moved.area
    return wide and tall and facets.are_coarse(curve, cell)


def steepest_grade(terrain: LiveTerrain, curve: Object) -> float | None:
    return measurer(terrain).steepest_grade(_places(terrain, curve))


def list_alignments(terrain: LiveTerrain, curve: Object) -> list[Alignment]:
    """The solved line of each of a curve's corridors, in the world."""
    outcome, to_world = terrain.outcome, terrain.placed().frame.to_world
    indices = {each.session_uid: index for index, each in enumerate(curves_of(terrain.root))}

    def find_index(place: int) -> int | None:
        return indices.get(outcome.curve_of(outcome.resolved[place]))

    found = map(measurer(terrain).alignment, _places(terrain, curve))
    return [move_alignment(each, to_world, find_index) for each in found if each]


def measure_volumes(terrain: LiveTerrain, curve: Object) -> Steps[Volumes]:
    """The earth that a curve moves, as the terrain shows it at full resolution."""
    if found := known(terrain, curve):
        return found.volumes
    return (yield from sliced(measurer(terrain).volumes, _places(terrain, curve)))


def notes(terrain: LiveTerrain, curve: Object) -> list[str]:
    """What the user should know of an edit that works.

    This is quick enough for a panel, so the notes that take measuring are those of the last time.
    """
    results = terrain.outcome.of(curve)
    measure = partial(units.measure, units.scene_of(terrain.root))
    quick = measurer(terrain).list_quick_notes(_places(terrain, curve)) if terrain.tiles else []
    found = [word_note(note, measure) for note in quick]
    for edit in (each.edit for each in results):
        radius = np.asarray(edit.radius if isinstance(edit, Corridor) else 1.0)
        if np.ptp(radius) < 1e-4 * radius.max() and abs(radius.max() - 1) > 0.01:
            found.append(f"The radius of its points (Alt S) makes it {measure(edit.breadth)} wide")
    if results:
        found += outlines.note_ignored(curve)
    if results and (last := last_known(terrain, curve)):
        found += last.notes
    return list(dict.fromkeys(found))
