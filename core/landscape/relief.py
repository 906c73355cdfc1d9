"""A landscape at any fineness: the coarse valleys, with gullies, bumps and level floors."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import count

import numpy as np

from ..arrays import Floats, Heights
from ..noise.erosion import gullies
from ..noise.hashing import key_of, white_noise
from ..steps import Steps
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
        heights, rivers, east, north, rugged, steepness = _splined(
            lambda rows, cols: self.coarse[:, rows, cols],
            *((_RIM + each * (1 - 2 * _RIM)) * last for each in (xs, ys)),
        )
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
        # What lies under the floor is pressed nearly flat, with a rounded foot to the slope.
        depth = _F(kind.floor * kind.height)
        above = heights - rivers - depth
        apart = np.sqrt(above * above + depth * depth * _F(0.1))
        heights += (apart - above) * _F(0.45)
        steepness *= _F(0.6) + _F(0.4) * above / apart
        return np.asarray(heights + (bumps[0] + bumps[1]) * steepness * _F(kind.bumps))

    def _bumps(self, xs: Floats, ys: Floats, cell: float) -> Heights:
        """Two sums of alternate octaves, which are all as steep, down to those of a cell."""
        sums, size = np.zeros((2, len(ys), len(xs)), dtype=_F), _LARGEST_BUMP
        for octave in count():
            if size <= cell * _LEAST_BUMP:
                break
            seen = min(size / (cell * _LEAST_BUMP) - 1, 1.0)
            corners = partial(white_noise, key_of(self.seed, _BUMPS, octave))
            sums[octave % 2] += _splined(corners, xs / size + 1, ys / size + 1) * _F(seen * size)
            size /= 2.1
        return sums


def _splined(read: Callable[[slice, slice], Heights], cols: Floats, rows: Floats) -> Heights:
    """A B-spline over the values that `read` gives by rows and columns, at some between them."""
    starts = [each.astype(np.intp) - 1 for each in (rows, cols)]
    values = read(*(slice(int(each[0]), int(each[-1]) + 4) for each in starts))
    for axis, at, start in (-1, cols, starts[1]), (-2, rows[:, None], starts[0]):
        t = (at - np.floor(at)).astype(_F)
        s, first = 1 - t, start - start[0]
        shares = s * s * s, 4 + t * t * (3 * t - 6), 4 + s * s * (3 * s - 6), t * t * t
        a, b, c, d = (values.take(first + k, axis) * (shares[k] / 6) for k in range(4))
        values = a + b + c + d
    return values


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


def relief(kind: Kind, seed: int) -> Steps[Relief]:
    heights, rivers = yield from valleys(kind, key_of(seed, _VALLEYS))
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
