"""A landscape at any fineness: the coarse valleys, with gullies, bumps and level floors."""

from dataclasses import dataclass
from itertools import count

import numpy as np

from ..arrays import Floats, Heights
from ..kernels.relief import add_spline, finish_ground
from ..noise.erosion import gullies
from ..noise.hashing import key_of, white_noise
from .kinds import Kind
from .valleys import noise_on, smoothed, valleys

_F = np.float32
#: This much of the valleys' grid is left off on each side. Streams there run along its border.
_RIM = 0.12
#: The steepest slope between the valleys, for ground as high as it is wide.
_STEEPEST = 6.0
#: The spacing of the largest bumps; and in cells, that at which they have faded out.
_LARGEST_BUMP, _LEAST_BUMP = 1 / 130, 0.82
_WANDER = 0.5
_RUGGED, _VALLEYS, _GULLIES, _BUMPS = range(4)


@dataclass(frozen=True)
class Relief:
    """Over a unit square, with heights from about 0 to the kind's own."""

    kind: Kind
    seed: int
    #: (6, n, n): heights, rivers' heights, the fall to east and north, ruggedness and steepness.
    coarse: Heights

    def heights(self, xs: Floats, ys: Floats, cell: float) -> Heights:
        """On some rising columns and rows. A place's height does not depend on the others."""
        kind, last = self.kind, self.coarse.shape[1] - 1
        cols, rows = ((_RIM + each * (1 - 2 * _RIM)) * last for each in (xs, ys))
        fields = np.zeros((len(self.coarse), len(ys), len(xs)), _F)
        for nodes, field in zip(self.coarse[:, _around(rows), _around(cols)], fields, strict=True):
            _add_spline(nodes, cols, rows, 1, field)
        heights, rivers, east, north, rugged, steepness = fields
        bumps = self._bumps(xs, ys, cell)
        # The bumps also push the gullies about, which would else look combed.
        heights += gullies(
            xs + bumps[0] * _F(_WANDER),
            ys[:, None] + bumps[1] * _F(_WANDER),
            (east, north),
            size=kind.gully_size,
            cell_size=cell,
            seed=key_of(self.seed, _GULLIES),
            strength=rugged * _F(kind.gully_strength),
            octaves=kind.gully_octaves,
        )
        depth, pairs = _F(kind.floor * kind.height), bumps.reshape(2, -1)
        finish_ground(
            rivers.ravel(), depth, pairs, steepness.ravel(), _F(kind.bumps), heights.ravel()
        )
        return np.asarray(heights)

    def _bumps(self, xs: Floats, ys: Floats, cell: float) -> Heights:
        """Two sums of alternate octaves, which are all as steep, down to those of a cell."""
        sums, size = np.zeros((2, len(ys), len(xs)), dtype=_F), _LARGEST_BUMP
        for octave in count():
            if size <= cell * _LEAST_BUMP:
                break
            seen = min(size / (cell * _LEAST_BUMP) - 1, 1.0)
            cols, rows = xs / size + 1, ys / size + 1
            nodes = white_noise(key_of(self.seed, _BUMPS, octave), _around(rows), _around(cols))
            _add_spline(nodes, cols, rows, seen * size, sums[octave % 2])
            size /= 2.1
        return sums


def _around(places: Floats) -> slice:
    """The nodes that a cubic B-spline reads, for some rising places between them."""
    return slice(int(places[0]) - 1, int(places[-1]) + 3)


def _add_spline(nodes: Heights, cols: Floats, rows: Floats, height: float, sums: Heights) -> None:
    add_spline(nodes, cols, rows, _F(height), np.empty((len(nodes), len(cols)), _F), sums)


def _worn(heights: Floats, times: int) -> Floats:
    """Round the crests, and leave the valleys sharp."""
    for _ in range(times):
        heights = np.minimum(heights, smoothed(heights, 1))
    return heights


def _slumped(heights: Floats, rise: float) -> Floats:
    """Lay back the walls that are left where two valleys meet at different heights."""
    for _ in range(12):
        padded = np.pad(heights, 1, mode="edge")
        across = np.minimum(padded[:, :-2], padded[:, 2:])
        beside = np.minimum(across[1:-1], np.minimum(padded[:-2, 1:-1], padded[2:, 1:-1]))
        aslant = np.minimum(across[:-2], across[2:])
        heights = np.minimum(heights, np.minimum(beside + rise, aslant + 1.4 * rise))
    return heights


def relief(kind: Kind, seed: int) -> Relief:
    heights, rivers = valleys(kind, key_of(seed, _VALLEYS))
    side = len(heights)
    kept = (slice(round(_RIM * side), -round(_RIM * side)),) * 2
    cell = 1 / ((side - 1) * (1 - 2 * _RIM))
    heights = _worn(_slumped(heights, _STEEPEST * float(np.ptp(heights[kept])) * cell), kind.wear)
    low, scale = heights[kept].min(), kind.height / np.ptp(heights[kept])
    heights, rivers = (heights - low) * scale, (smoothed(rivers, 12) - low) * scale
    north, east = np.gradient(smoothed(heights, 2), -cell)
    steepness = smoothed(np.sqrt(east * east + north * north), 6)
    # High ground is bare and rugged. Low ground lies under its rubble.
    patches = noise_on(side, 0.09, key_of(seed, _RUGGED))
    rugged = (0.35 + 1.1 * (heights - rivers) / kind.height + 1.2 * patches).clip(0.15, 1.3)
    fields = heights, rivers, east, north, rugged, steepness * rugged + 0.3 * kind.height
    return Relief(kind, seed, np.array(fields, dtype=_F))
