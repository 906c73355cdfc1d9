"""Generate new ground at any fineness: coarse valleys, with gullies, bumps and level floors.

The landscape is made over a unit square, and then scaled. A sample's height depends only on its
place, so the grid is filled piece by piece on all cores. A new kind goes in `LANDSCAPES` and
`KINDS`.
"""

from contextlib import closing
from dataclasses import dataclass
from itertools import count
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import Floats, Heights
from ..checks import LARGEST, as_choice, as_number, as_numbers, require_count
from ..errors import EarthworksError
from ..field.filters import smooth
from ..field.grid import Grid, Window
from ..kernels.compiling import F
from ..kernels.gullies import make_gullies
from ..kernels.landscape import add_spline, finish_ground
from ..kernels.noise import make_key, make_white_noise
from ..parallel import map_on_cores
from ..progress import as_stage, report
from ..terrain.heightfield import MOST_SAMPLES, Heightfield
from .coarse import make_noise
from .coast import lay_coast
from .valleys import lay_valleys

SIZE, KIND, CELLS = 2048.0, "mountains", 1024
#: The side of the pieces that the cores take, in samples. One takes about a millisecond.
_PIECE = 256
#: This much of the valleys' grid is left off on each side. Streams there run along its border.
_RIM = 0.12
#: The steepest slope between the valleys, for ground as high as it is wide.
_STEEPEST = 6.0
#: The spacing of the largest bumps, and the spacing in cells at which bumps have faded out.
_LARGEST_BUMP, _LEAST_BUMP = 1 / 130, 0.82
#: How far the bumps push the gullies about.
_WANDER = 0.5
#: Each use of the seed has its own key.
_RUGGED, _VALLEYS, _GULLIES, _BUMPS = range(4)


class LandscapeKind(NamedTuple):
    """What tells hills from mountains. Lengths and areas are shares of the whole terrain's."""

    #: The usual height.
    height: float
    #: The catchment at which a slope turns into a stream. More gives fewer, larger valleys.
    stream: float
    #: How many times the crests are worn down.
    wear: int
    #: How deep the main valleys are filled, as a share of the height. It makes their floors.
    floor: float
    #: The spacing and the strength of the gullies, and how many sizes of them there are.
    gully_size: float
    gully_strength: float
    gully_octaves: int
    #: The slope of the bumps that run no way in particular, against the ground's own.
    bumps: float
    #: For an island: the depth of its sea, as a share of the height.
    sea: float = 0.0


# fmt: off
LANDSCAPES = {
    "hills": LandscapeKind(
        height=1 / 18, stream=6e-4, wear=14, floor=0.05,
        gully_size=0.04, gully_strength=0.3, gully_octaves=2, bumps=0.25,
    ),
    "mountains": LandscapeKind(
        height=1 / 5, stream=4e-3, wear=0, floor=0.05,
        gully_size=0.045, gully_strength=0.55, gully_octaves=5, bumps=0.5,
    ),
    "island": LandscapeKind(
        height=1 / 14, stream=1.2e-3, wear=8, floor=0.02,
        gully_size=0.035, gully_strength=0.4, gully_octaves=3, bumps=0.3, sea=0.25,
    ),
}
# fmt: on
KINDS = {
    "flat": "Level ground",
    "hills": "Rounded hills and gentle valleys",
    "mountains": "Ridges, gullies, and valleys with level floors",
    "island": "Hills with bays, beaches and headlands, in a sea whose level is 0",
}


def generate(
    *,
    size: ArrayLike = SIZE,
    cell_size: float | None = None,
    kind: str = KIND,
    height: float | None = None,
    seed: int = 0,
) -> Heightfield:
    """Return ground: "flat", "hills", "mountains" or "island". A seed gives the same bits anywhere.

    `size` is one length, or those from west to east and south to north, and is rounded to whole
    cells. By default there are 1024 cells along the longer side. Other cells show the same
    landscape in more or less detail. Heights go from 0 to `height`; flat ground lies at `height`.
    By default it gives natural slopes, and is 0 for flat ground. An island's sea bed lies below 0.

    >>> ground = generate(size=(600, 400), cell_size=10, kind="hills", height=30, seed=7)
    >>> ground.heights.shape, float(ground.heights.min()), float(ground.heights.max())
    ((41, 61), 0.0, 30.0)
    """
    return generate_on(make_new_grid(size, cell_size), kind, height, seed)


def make_new_grid(size: ArrayLike, cell_size: float | None, cells: int = CELLS) -> Grid:
    """Check a size and return its grid. With no `cell_size`, the longer side has `cells`."""
    sides = as_numbers(size, "size")
    if sides.shape not in ((), (1,), (2,)) or not ((sides > 0) & (sides < LARGEST)).all():
        raise EarthworksError(f"size must be a length above zero, or two, not {size!r}")
    cell = float(sides.max()) / cells
    if cell_size is not None:
        cell = as_number(cell_size, "cell_size", 1e-6, LARGEST / 2)
    cols, rows = (round(side / cell) + 1 for side in np.broadcast_to(sides, 2).tolist())
    if min(cols, rows) < 2:
        raise EarthworksError(
            f"A size of {sides.min():g} is less than one cell of {cell:g}. Use smaller cells"
        )
    if cols * rows > MOST_SAMPLES:
        raise EarthworksError(
            f"{cols:,} x {rows:,} samples are over the limit of 23,000 x 23,000. Use larger cells"
        )
    return Grid((rows, cols), (cell, cell), (0.0, 0.0))


def generate_on(grid: Grid, kind: str, height: float | None, seed: int) -> Heightfield:
    """As `generate`, on a grid. Besides its result, it needs a few megabytes for each core."""
    kind = KIND if kind is None else as_choice(kind, "kind", KINDS)
    height = None if height is None else as_number(height, "height", 0)
    require_count("seed", seed, 0)
    if kind == "flat":
        level = np.full(grid.shape, height or 0, dtype=np.float32)
        return Heightfield(level, grid.cell_size, grid.origin)

    with as_stage("Laying valleys", 15):
        relief = make_relief(LANDSCAPES[kind], seed or 0)
    heights = np.empty(grid.shape, dtype=np.float32)
    if is_island := relief.kind.sea > 0:  # which is stretched, so that all its coast shows
        cells = min(grid.shape) - 1
        ys, xs = (np.arange(count) / (count - 1) for count in grid.shape)
    else:  # ground that is not square is the middle of the square's landscape
        cells = max(grid.shape) - 1
        ys, xs = ((np.arange(count) + (cells + 1 - count) / 2) / cells for count in grid.shape)

    def carve(piece: Window) -> tuple[np.float32, np.float32]:
        rows, cols = piece.slices
        part = heights[rows, cols] = relief.heights(xs[cols], ys[rows], 1 / cells)
        return part.min(), part.max()

    pieces, ranges = list(grid.whole.pieces(_PIECE)), []
    with closing(map_on_cores(carve, pieces)) as carved:
        for each in carved:
            ranges.append(each)
            report("Carving gullies", len(ranges) / len(pieces))
    low = 0 if is_island else np.min(ranges)
    top = np.max(ranges) - low
    heights -= low
    if height is not None and top > 0:
        heights /= top
    heights *= np.float32(cells * grid.cell_size[0] if height is None else height)
    return Heightfield(heights, grid.cell_size, grid.origin)


@dataclass(frozen=True)
class Relief:
    """A landscape over a unit square, with heights from about 0 to the usual height of its kind."""

    kind: LandscapeKind
    seed: int
    #: (6, n, n): heights, rivers' heights, the fall to east and north, ruggedness and steepness.
    coarse: Heights

    def heights(self, xs: Floats, ys: Floats, cell: float) -> Heights:
        """Return the (len(ys), len(xs)) heights at rising places, in detail that suits `cell`."""
        kind, last = self.kind, self.coarse.shape[1] - 1
        cols, rows = ((_RIM + each * (1 - 2 * _RIM)) * last for each in (xs, ys))
        fields = np.zeros((len(self.coarse), len(ys), len(xs)), F)
        for nodes, field in zip(
            self.coarse[:, _find_nodes(rows), _find_nodes(cols)], fields, strict=True
        ):
            _add_spline(nodes, cols, rows, 1, field)
        heights, rivers, east, north, rugged, steepness = fields
        bumps = self._make_bumps(xs, ys, cell)
        # The bumps also push the gullies about, which would otherwise look combed.
        heights += make_gullies(
            xs + bumps[0] * F(_WANDER),
            ys[:, None] + bumps[1] * F(_WANDER),
            (east, north),
            size=kind.gully_size,
            cell_size=cell,
            seed=make_key(self.seed, _GULLIES),
            strength=rugged * F(kind.gully_strength),
            octaves=kind.gully_octaves,
        )
        depth, pairs = F(kind.floor * kind.height), bumps.reshape(2, -1)
        finish_ground(
            rivers.ravel(), depth, pairs, steepness.ravel(), F(kind.bumps), heights.ravel()
        )
        return np.asarray(heights)

    def _make_bumps(self, xs: Floats, ys: Floats, cell: float) -> Heights:
        """Return two sums of alternate octaves, all equally steep, down to the size of a cell."""
        sums, size = np.zeros((2, len(ys), len(xs)), dtype=F), _LARGEST_BUMP
        for octave in count():
            if size <= cell * _LEAST_BUMP:
                break
            seen = min(size / (cell * _LEAST_BUMP) - 1, 1.0)
            cols, rows = xs / size + 1, ys / size + 1
            nodes = make_white_noise(
                make_key(self.seed, _BUMPS, octave), _find_nodes(rows), _find_nodes(cols)
            )
            _add_spline(nodes, cols, rows, seen * size, sums[octave % 2])
            size /= 2.1
        return sums


def _find_nodes(places: Floats) -> slice:
    """Return the nodes that a cubic B-spline reads, for some rising places between them."""
    return slice(int(places[0]) - 1, int(places[-1]) + 3)


def _add_spline(nodes: Heights, cols: Floats, rows: Floats, height: float, sums: Heights) -> None:
    add_spline(nodes, cols, rows, F(height), np.empty((len(nodes), len(cols)), F), sums)


def _wear(heights: Floats, times: int) -> Floats:
    """Round the crests, and leave the valleys sharp."""
    for _ in range(times):
        heights = np.minimum(heights, smooth(heights, 1))
    return heights


def _slump(heights: Floats, rise: float) -> Floats:
    """Lay back the walls that are left where two valleys meet at different heights."""
    for _ in range(12):
        padded = np.pad(heights, 1, mode="edge")
        across = np.minimum(padded[:, :-2], padded[:, 2:])
        beside = np.minimum(across[1:-1], np.minimum(padded[:-2, 1:-1], padded[2:, 1:-1]))
        aslant = np.minimum(across[:-2], across[2:])
        heights = np.minimum(heights, np.minimum(beside + rise, aslant + 1.4 * rise))
    return heights


def make_relief(kind: LandscapeKind, seed: int) -> Relief:
    key = make_key(seed, _VALLEYS)
    heights, rivers = lay_valleys(kind.stream, key, island=kind.sea > 0)
    side = len(heights)
    kept = (slice(round(_RIM * side), -round(_RIM * side)),) * 2
    cell = 1 / ((side - 1) * (1 - 2 * _RIM))
    heights = _wear(_slump(heights, _STEEPEST * float(np.ptp(heights[kept])) * cell), kind.wear)
    low, scale = heights[kept].min(), kind.height / np.ptp(heights[kept])
    heights, rivers = (heights - low) * scale, (smooth(rivers, 12) - low) * scale
    unworn: Floats | int = 1  # the share of its gullies and bumps that the waves leave
    if kind.sea:
        coast = lay_coast(side, key)
        sunk, unworn = coast.depths * kind.sea * kind.height - coast.berm, 1 - coast.strand
        heights = coast.beach + (heights - sunk - coast.beach) * unworn
        # A beach is no valley's floor, so it is given a river that lies far below it.
        rivers = np.minimum(rivers - sunk, heights) - 3 * coast.strand * kind.floor * kind.height
    north, east = np.gradient(smooth(heights, 2), -cell)
    steepness = smooth(np.sqrt(east * east + north * north), 6)
    # High ground is bare and rugged. Low ground lies under its rubble.
    patches = make_noise(side, 0.09, make_key(seed, _RUGGED))
    rugged = (0.35 + 1.1 * (heights - rivers) / kind.height + 1.2 * patches).clip(0.15, 1.3)
    bumpy = steepness * rugged + 0.3 * kind.height
    fields = heights, rivers, east, north, rugged * unworn, bumpy * unworn
    return Relief(kind, seed, np.array(fields, dtype=F))
