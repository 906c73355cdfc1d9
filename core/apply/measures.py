"""Measure once: keep each sample's distance to a footprint, and the height that it faces.

Those are the costly part of grading. Finding a bank's reach, balancing, applying, masks, volumes
and the banks of neighbours all ask for them, and a change of angle, mode or lift alters neither.
What is kept are the very numbers that measuring gives, so no result depends on what is kept.
"""

from typing import Any, NamedTuple

import numpy as np

from ..arrays import Floats, Indices
from ..field.grid import Grid, Window
from ..field.samples import Samples
from .banks import Bank
from .footprints import Footprint

#: For all the footprints of a terrain. Those that were used longest ago are dropped first.
MOST_BYTES = 96 << 20
_MOST_PIECES = 128


class _Piece(NamedTuple):
    window: Window
    #: (layers, rows, cols). A height that has not been asked for is NaN.
    values: Floats
    #: Distances beyond it may be infinite.
    reach: float = 0.0


class Measures:
    """It keeps what was measured in windows of one grid. Any other samples are measured afresh."""

    def __init__(self, grid: Grid | None = None) -> None:
        self.grid = grid
        #: By a footprint's plan, or the fingerprint of its heights. The last was used last.
        self._pieces: dict[bytes, list[_Piece]] = {}
        self.bytes = 0

    def __reduce__(self) -> tuple[Any, ...]:
        return Measures, (self.grid,)

    def distances(self, footprint: Footprint, samples: Samples, reach: float) -> Floats:
        """As `Footprint.distances`. The caller must not change them."""
        window = self.grid.window_under(samples) if self.grid else None
        if window is None:
            return footprint.distances(samples, None, reach)
        pieces = self._meeting(footprint.plan, window)
        for piece in pieces:
            if piece.reach >= reach and piece.window.holds(window):
                return piece.values[:, *window.within(piece.window)].ravel()
        if pieces:
            distance = _pasted(pieces, window, reach).ravel()
            if (wanted := np.isnan(distance)).any():
                np.copyto(distance, footprint.distances(samples, wanted, reach), where=wanted)
        else:
            distance = footprint.distances(samples, None, reach)
        self._keep(footprint.plan, _Piece(window, distance.reshape(1, *window.shape), reach))
        return distance

    def heights(
        self, footprint: Footprint, samples: Samples, index: Indices, reach: float, bank: Bank
    ) -> Floats:
        """As `Footprint.heights`."""
        window = self.grid.window_under(samples) if self.grid else None
        if window is None:
            return footprint.heights(samples, index, reach, bank)
        key = footprint.heights_fingerprint(bank)
        values = _pasted(self._meeting(key, window), window, 0.0, footprint.layers)
        flat = values.reshape(footprint.layers, -1)
        found = flat.take(index, axis=1)
        if len(missing := np.flatnonzero(np.isnan(found[0]))):
            new = footprint.heights(samples, index[missing], reach, bank)
            found[:, missing] = flat[:, index[missing]] = new
            self._keep(key, _Piece(window, values))
        return found

    def supersede(self, old: set[bytes], new: set[bytes]) -> None:
        """Drop what only a grading's last version needed, so that a drag reuses its memory."""
        for key in old - new:
            self._forget(key)

    def _forget(self, key: bytes) -> None:
        self.bytes -= sum(piece.values.nbytes for piece in self._pieces.pop(key, ()))

    def _meeting(self, key: bytes, window: Window) -> list[_Piece]:
        if key not in self._pieces:
            return []
        pieces = self._pieces[key] = self._pieces.pop(key)
        return [piece for piece in pieces if piece.window.meets(window)]

    def _keep(self, key: bytes, new: _Piece) -> None:
        older = self._pieces.get(key, [])[1 - _MOST_PIECES :]
        pieces = [p for p in older if p.reach > new.reach or not new.window.holds(p.window)] + [new]
        self._forget(key)
        size = sum(piece.values.nbytes for piece in pieces)
        while size > MOST_BYTES:
            size -= pieces.pop(0).values.nbytes
        while self.bytes + size > MOST_BYTES:
            self._forget(next(iter(self._pieces)))
        self._pieces[key] = pieces
        self.bytes += size


def _pasted(pieces: list[_Piece], window: Window, reach: float, layers: int = 1) -> Floats:
    """What some pieces know of a window, out to `reach`. The rest is NaN."""
    values = np.full((layers, *window.shape), np.nan)
    for piece in pieces:
        part = piece.window.clipped(window)
        known, into = piece.values[:, *part.within(piece.window)], values[:, *part.within(window)]
        if piece.reach >= reach:
            np.fmin(into, known, out=into)
        else:
            np.copyto(into, known, where=known < np.inf)
    return values
