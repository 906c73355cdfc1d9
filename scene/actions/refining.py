"""Finer ground for an edit that the cells are too coarse for: what it would take, and doing it."""

import math
from typing import NamedTuple

from bpy.types import Object

from ...core.edits.presets import CELLS_ACROSS, ROAD_WIDTH
from ...core.errors import EarthworksError
from ...core.geometry.rect import Rect
from ...core.jobs import Job
from ...core.resolve.edit import ResolvedEdit
from ..data import units
from ..update import quantities, state
from ..update.evaluation import Evaluation
from . import reshaping, sizing

#: Ground of more samples than the first is cropped. Past the second, the cells stay larger.
_UNCROPPED, _MOST = 2049**2, 4097**2
#: The cells that a crop keeps beyond the edits on every side, for more to be drawn on.
_ROOM = 250
#: The memory that Blender takes for each sample of a painted terrain: see docs/terrains.md.
_BYTES = 160


class Offer(NamedTuple):
    cell: float
    #: In the terrain's frame. None keeps all the ground.
    crop: Rect | None
    size: tuple[float, float]

    @property
    def megabytes(self) -> float:
        return math.prod(self.size) / self.cell**2 * _BYTES / 1e6


def offer(terrain: Evaluation, curve: Object) -> Offer | None:
    """What would help an edit, if anything. It reads only what is known, so a panel may ask."""
    if not (tiles := terrain.tiles) or not (cell := _wanted_cell(terrain, curve)):
        return None
    kept = whole = tiles.extent
    if math.prod(whole.size) / cell**2 > _UNCROPPED:
        edits = (_heart(each) for each in terrain.outcome.resolved if each.bounds.meets(whole))
        kept = Rect.enclosing(edits).grown(_ROOM * cell).clipped(whole)
        cell = max(cell, math.sqrt(math.prod(kept.size) / _MOST))
    cell = float(f"{cell:.2g}")
    if cell > 0.9 * max(tiles.grid.cell_size) and tiles.created:
        return None
    return Offer(cell, None if kept == whole else kept, kept.size)


def _heart(result: ResolvedEdit) -> Rect:
    """What a crop must keep. A landform is all bank; other banks shrink with the cells."""
    edit = result.edit
    return Rect.enclosing(map(Rect.around, edit.lines)) if edit.protect else result.bounds


def _wanted_cell(terrain: Evaluation, curve: Object) -> float | None:
    """For an edit that the cells cannot show, or that a preset has widened to suit them."""
    tiles, results = terrain.tiles, terrain.outcome.of(curve)
    if not (tiles and any(each.bounds.meets(tiles.extent) for each in results)):
        return None
    found = quantities.last_known(terrain, curve)
    wanted = [0.95 * found.needs_cells] if found and found.needs_cells else []
    for_roads = ROAD_WIDTH / CELLS_ACROSS / units.metres_of(terrain.root)
    widened = results[0].edit.surface != "ground" and {"width", "margin"} & {*sizing.chosen(curve)}
    if widened and results[0].edit.is_corridor and max(tiles.grid.cell_size) > 1.5 * for_roads:
        wanted.append(for_roads)
    return min(wanted, default=None)


def worded(terrain: Evaluation, offer: Offer) -> str:
    scene, tiles = units.scene_of(terrain.root), terrain.placed()
    now, cell, *size = (
        units.measure(scene, float(f"{length:.2g}"))
        for length in (max(tiles.grid.cell_size), offer.cell, *offer.size)
    )
    memory = float(f"{max(offer.megabytes, 1):.2g}")
    told = f"Cells of {now} are too coarse for this. Cells of {cell} take {memory:,.0f} MB"
    if offer.crop:
        told += f". Only {' x '.join(size)} around your edits is kept"
    if not tiles.created:
        told += ". New tiles stand in for your meshes"
    return told


def refine(root: Object, curve: Object) -> Job[tuple[bool, list[str]]]:
    """Take the offer. Return whether that was a crop, and what to tell."""
    terrain = state.evaluation_of(root)
    terrain.update_now()
    quantities.of(terrain, curve)
    if (taken := offer(terrain, curve)) is None:
        raise EarthworksError(f"Finer cells would not help '{curve.name}'. Use Resample to set any")
    notes = yield from reshaping.resample(root, (taken.cell, taken.cell), taken.crop)
    if taken.crop:
        notes.insert(0, "The ground away from your edits is gone, and undo brings it back")
    return bool(taken.crop), notes
