"""The footprint of a stamped area: a heightmap on top of the target, which fades to the outline.

    h = h1 + strength (target + offset (share - midlevel) - h1)

The strength cannot follow from the distance to the outline, which has a crease wherever two edges
are equally near. It follows from the *pull* of all the edges within the fade's width. That is
smooth, infinite on the outline, and zero where the fade ends.
"""

import math
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..arrays import Floats, Heights, Lanes, ramp
from ..edits.shapes import Area, anchor_of
from ..kernels.banks import Bank
from ..kernels.blocks import Blocks, list_places
from ..kernels.grids import Placing, interpolate_spline
from ..kernels.interior import measure_pull
from .areas import AreaFootprint
from .footprints import Footprint
from .marks import Marks, mark

#: With this scale of the pull, a stamp has half its strength halfway across its fade.
_PULL = 3.0
#: A stamp's samples are kept about this many cells apart. Closer ones would alias.
_FINEST = 0.75


class Rectangle(NamedTuple):
    """The bounds of an outline along turned axes."""

    cos: float
    sin: float
    #: Its sides, along those axes.
    west: float
    south: float
    width: float
    length: float

    @classmethod
    def around(cls, rings: Sequence[Floats], degrees: float) -> "Rectangle":
        # Rounded, so that every C library gives the same bits.
        cos, sin = (round(each(math.radians(degrees)), 12) for each in (math.cos, math.sin))
        x, y = np.concatenate([ring[:, :2] for ring in rings]).T
        east, north = x * cos + y * sin, y * cos - x * sin
        width, length = (max(float(np.ptp(each)), 1e-9) for each in (east, north))
        return cls(cos, sin, float(east.min()), float(north.min()), width, length)

    def turn(self, x: Floats, y: Floats) -> tuple[Floats, Floats]:
        """Return some places along the turned axes."""
        return x * self.cos + y * self.sin, y * self.cos - x * self.sin

    def interpolate(self, table: Heights, east: Floats, north: Floats) -> Heights:
        """Evaluate a table that fills the rectangle, and has one ring of samples beyond it."""
        rows, cols = table.shape
        dx, dy = self.width / (cols - 3), self.length / (rows - 3)
        placing = Placing(self.west - dx, self.south - dy, dx, dy)
        return np.asarray(interpolate_spline(table[None], placing, east, north)[0])


class StampFootprint(Footprint):
    """An `area` with the stamp of its edit. Detail that is finer than a `cell` is left out."""

    def __init__(self, area: AreaFootprint, edit: Area, cell: float) -> None:
        assert edit.stamp
        self._area = area
        self.runs, self.edges, self.region = area.runs, area.edges, area.region
        self.half_width, self.margin, self.smooth = area.half_width, area.margin, area.smooth
        self.level, self.depth, self.shore = None, area.depth, area.shore
        self._rectangle = rectangle = Rectangle.around(edit.rings, anchor_of(edit)[2])
        sides = rectangle.width, rectangle.length
        self.fade = edit.stamp_fade * min(sides) / 2
        tables = edit.stamp.choose_tables(*(side / max(_FINEST * cell, 1e-30) for side in sides))
        self._tables = [(np.float32(weight * edit.offset), table) for weight, table in tables]
        self._cover, self._sunk = edit.stamp.cover, edit.offset * edit.stamp_midlevel
        self._settings = edit.stamp.key, edit.offset, cell, self._sunk, self.fade, *rectangle
        low, high = (each - self._sunk for each in area.height_range)
        self.height_range = low + min(edit.offset, 0), high + max(edit.offset, 0)

    def face(
        self, blocks: Blocks, distances: Lanes, reach: float, bank: Bank
    ) -> tuple[Lanes, Lanes]:
        heights = self._area.face(blocks, distances, reach, bank)[0]
        x, y, index = list_places(blocks, np.isfinite(distances).astype(np.float32).ravel())
        places = self._rectangle.turn(x, y)
        relief = np.full(len(index), -self._sunk, np.float32)
        for rise, table in self._tables:
            relief += rise * self._rectangle.interpolate(table, *places)
        heights.ravel()[index] += relief

        pull = measure_pull(self.edges, blocks, self.fade, self.fade, far=False)[0]
        freedom = np.float32(_PULL) / (np.float32(_PULL) + np.maximum(pull, 0))
        strength = freedom * (2 - freedom)
        if self._cover is not None:
            cover = self._rectangle.interpolate(self._cover, *places)
            strength.ravel()[index] *= ramp(cover)
        return heights, strength

    @cached_property
    def marks(self) -> Marks:
        return mark(("stamp", *self._settings), self._area.marks.total())

    @property
    def rim(self) -> Footprint:
        return self._area.rim

    def sections(self, spacing: float, *, capped: bool = True) -> Floats:
        return self._area.sections(spacing)
