"""Measure once: keep each sample's distance to a footprint, and the height that it faces.

Those are the costly part of grading. Finding a bank's reach, balancing, applying, masks, volumes
and the banks of neighbours all ask for them, and a change of angle, mode or lift alters neither.
What is kept are the very numbers that measuring gives, so no result depends on what is kept.
"""

from typing import Any, NamedTuple, Protocol

import numpy as np

from ..arrays import Flags, Floats, Indices
from ..field.grid import Grid, Window
from ..field.samples import Samples
from .banks import Bank
from .footprints import Footprint

#: For all the footprints of a terrain. Those that were used longest ago are dropped first.
MOST_BYTES = 96 << 20
_MOST_PIECES = 128


class Measured(Protocol):
    """A footprint, or anything else that has distances like one."""

    @property
    def plan(self) -> bytes: ...

    def distances(self, samples: Samples, wanted: Flags | None, reach: float) -> Floats: ...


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
        #: Things and their sizes. Lists of pieces are kept by a footprint's plan, or by the
        #: fingerprint of its heights. The last was used last.
        self._kept: dict[object, tuple[Any, int]] = {}
        self.bytes = 0

    def __reduce__(self) -> tuple[Any, ...]:
        return Measures, (self.grid,)

    def distances(self, footprint: Measured, samples: Samples, reach: float) -> Floats:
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
        self._add(footprint.plan, _Piece(window, distance.reshape(1, *window.shape), reach))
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
            for layer, values_now in enumerate(new):
                found[layer][missing] = flat[layer][index.take(missing)] = values_now
            self._add(key, _Piece(window, values))
        return found

    def supersede(self, old: set[bytes], new: set[bytes]) -> None:
        """Drop what only a grading's last version needed, so that a drag reuses its memory."""
        for key in old - new:
            self.take(key)

    def keep_only(self, keys: set[bytes]) -> None:
        for key in self._kept.keys() - keys:
            self.take(key)

    def keep(self, key: object, thing: Any, size: int) -> None:
        """Keep anything of so many bytes, for as long as there is room."""
        self.take(key)
        if size <= MOST_BYTES:
            while self.bytes + size > MOST_BYTES:
                self.take(next(iter(self._kept)))
            self._kept[key] = thing, size
            self.bytes += size

    def take(self, key: object) -> Any:
        """Remove and return what is kept by a key, or None."""
        thing, size = self._kept.pop(key, (None, 0))
        self.bytes -= size
        return thing

    def _meeting(self, key: bytes, window: Window) -> list[_Piece]:
        if key not in self._kept:
            return []
        pieces, _ = self._kept[key] = self._kept.pop(key)
        return [piece for piece in pieces if piece.window.meets(window)]

    def _add(self, key: bytes, new: _Piece) -> None:
        older = (self.take(key) or [])[1 - _MOST_PIECES :]
        pieces = [p for p in older if p.reach > new.reach or not new.window.holds(p.window)] + [new]
        size = sum(piece.values.nbytes for piece in pieces)
        while size > MOST_BYTES:
            size -= pieces.pop(0).values.nbytes
        self.keep(key, pieces, size)


def _pasted(pieces: list[_Piece], window: Window, reach: float, layers: int = 1) -> Floats:
    """What some pieces know of a window, out to `reach`. The rest is NaN."""
    values = np.full((layers, *window.shape), np.nan)
    parts = [piece.window.clipped(window) for piece in pieces]
    for count, (piece, part) in enumerate(zip(pieces, parts, strict=True)):
        known, into = piece.values[:, *part.within(piece.window)], values[:, *part.within(window)]
        if piece.reach < reach:
            np.copyto(into, known, where=np.isfinite(known))
        elif any(map(part.meets, parts[:count])):
            np.fmin(into, known, out=into)
        else:
            into[:] = known
    return values
