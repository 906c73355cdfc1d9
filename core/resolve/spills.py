"""Lower the floods that would run out over their outlines, as a lake does at its sill.

What holds such water may lie anywhere in the stack, since a lake goes below the roads that bridge
it, and its dam may not. So the stack is first resolved as it was given, and the finished terrain
tells which floods are too high.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from ..apply.stack import Stack
from ..edits.shapes import Area, Edit, add_note
from ..field.ground import Ground
from ..geometry.lines import divide_with_stations, measure_stations
from .edit import ResolvedEdit
from .junctions.neighbours import read_tops
from .junctions.notes import Note
from .survey import Survey

#: An outline is read every half of a cell, but at no more than about this many places.
_MOST_PLACES = 2048
#: Water may stand this share of its outline's length over its sill. That forgives rounding.
_SLACK = 1e-5
_SPILLS = "It stands {} under its height, since it would spill there. Raise its sill to hold more"


class Spill(NamedTuple):
    #: How far the water is over its sill, and the stretch of its first ring where that lies.
    excess: float
    stretch: tuple[float, float]
    lowered: Edit


def find_spills(
    resolved: Sequence[ResolvedEdit], start: int, ground: Ground, known: Mapping[Edit, Spill]
) -> Iterator[tuple[Edit, Spill]]:
    """Yield each edit from `start` on that spills. A `known` spill is used again if it is right."""
    for result in filter(attrgetter("edit.flood"), resolved[start:]):
        edit = result.edit
        if not (isinstance(edit, Area) and edit.spill and result.lines):
            continue
        # A river through the sill takes the flood's level, so it is its banks that must hold.
        others = (it.grading for it in resolved if it is not result and not _is_river(it.edit))
        length = sum(float(measure_stations(ring)[-1]) for ring in result.lines)
        step = max(min(ground.grid.cell_size) / 2, length / _MOST_PLACES)
        rings, stations = zip(*(divide_with_stations(it, step) for it in result.lines), strict=True)
        points = np.concatenate(rings)
        tops, _ = read_tops(points[:, :2], Survey(ground, Stack(others)))
        excesses = np.nan_to_num(points[:, 2] - tops, nan=-math.inf) - _SLACK * length
        if (excess := float(excesses.max())) > 0:
            at = float(stations[0][min(excesses.argmax(), len(stations[0]) - 1)])
            stretch = at - length / 50, at + length / 50
            if (spill := known.get(edit)) is None or spill[:2] != (excess, stretch):
                lowered = replace(edit, offset=edit.offset - excess)
                spill = Spill(excess, stretch, add_note(lowered, Note(stretch, _SPILLS, excess)))
            yield edit, spill


def _is_river(edit: Edit) -> bool:
    return edit.is_corridor and edit.surface == "water"
