"""Where a wall stands on the plan: a band along a footprint's edge, with mitred corners.

The band's outer side is traced as a contour of the distance to the footprint. So it goes round
whatever the footprint is made of: rings, a corridor that crosses itself, the corners of junctions.
"""

from typing import NamedTuple

import numpy as np

from ..apply.footprints import Footprint
from ..arrays import Flags, Floats, Indices, Places, directions, portions
from ..field.grid import Grid
from ..field.samples import Cloud, Samples
from ..geometry.joining import chains
from ..steps import Steps
from ..terrain.contours import contours
from ..terrain.heightfield import Heightfield

#: The side of the windows that are traced, in cells, and how far past the grid they go.
_SIDE, _PAST = 128, 6
#: How many diagonals a band runs on along a footprint that its own meets.
_NEARBY = 6
_POINTS_A_STEP = 600
#: A band that turns by more than this many radians between two stations gets a corner there.
_CORNER = 0.25
#: No mitre is longer than this many times the band's width.
_MITRE = 4
#: How many points along a contour the band may fold over itself.
_FOLD = 16


class Band(NamedTuple):
    """Stations round a closed line, with the footprint on the left."""

    #: The middle of the band, and the way from there to its outer side.
    middles: Places
    outward: Places
    #: The angle at each corner. The other stations have 0, and lie just on the edge.
    turns: Floats
    #: Which are beside the footprint itself, and not beside one that it meets.
    own: Flags

    def at(self, outs: Floats, stations: slice | Indices) -> Places:
        """Lines along it, a row for each of `outs`: from -1 on its inner side to 1 on its outer."""
        return np.asarray(self.middles[stations] + outs[:, None] * self.outward[stations])


def bands_around(footprint: Footprint, grid: Grid) -> Steps[list[Band]]:
    """They reach a cell's diagonal to either side of the edge.

    At a junction they run on along the earlier footprint, and so come flush with its own wall.
    """
    half, bands = grid.diagonal, []
    for ring in (yield from _rings_around(footprint, grid)):
        edge, normals = np.empty((2, len(ring)), dtype=complex)
        for part in portions(np.ones(len(ring), dtype=np.intp), _POINTS_A_STEP):
            edge[part], normals[part] = _nearest(footprint, ring[part], half)
            yield
        sound = np.flatnonzero(~_at_corners(edge, normals, half))
        kept = sound[_spaced(edge[sound], normals[sound], half)]
        if len(kept) > 2:
            # Added up point by point, or the way round a narrow end would be in doubt.
            turns = np.angle(np.roll(normals, -1) * normals.conj())
            turns = np.add.reduceat(np.roll(turns, -kept[0]), kept - kept[0])
            own = footprint.distances(Cloud.at(edge[kept]), half) < half / 100
            bands.append(_mitred(Band(edge[kept], normals[kept], turns, own), half))
        yield
    return bands


def _mitred(line: Band, half: float) -> Band:
    """Give a band its width and corners. It comes with unit normals, and the turn after each."""
    edge, normals, turns, own = line
    before = np.flatnonzero(np.abs(turns) > _CORNER)
    after, turn = (before + 1) % len(edge), turns[before]
    # On the inside of a turn, the two sides' lines meet close by, unless it is a U-turn.
    inside = np.where(turn > 0, -half, half)
    one, two = (edge[each] + inside * normals[each] for each in (before, after))
    ahead = ((two - one) / normals[after]).real / np.sin(turn)
    meeting = one + 1j * normals[before] * ahead
    middle = (one + two) / 2
    meeting = np.where(np.abs(meeting - middle) < np.abs(two - one) + 2 * half, meeting, middle)
    mitres = normals[before] * directions(turn / 2) / np.maximum(np.cos(turn / 2), 1 / _MITRE)
    return Band(
        np.insert(edge, before + 1, meeting - inside * mitres),
        half * np.insert(normals, before + 1, mitres),
        np.insert(np.zeros(len(edge)), before + 1, turn),
        np.insert(own, before + 1, own[before] | own[after]),
    )


def _distances(footprint: Footprint, samples: Samples, half: float) -> Floats:
    """To a footprint, or to the nearby parts of those that it meets. None is over three `half`."""
    nearby = _NEARBY * half * bool(footprint.met)
    own = footprint.distances(samples, 3 * half + nearby)
    met = (np.maximum(each.distances(samples, 3 * half), own - nearby) for each in footprint.met)
    return np.asarray(np.minimum(np.minimum.reduce([own, *met]), 3 * half))


def _rings_around(footprint: Footprint, grid: Grid) -> Steps[list[Places]]:
    """The lines that lie a diagonal off. Where they leave the grid, they close outside it."""
    half, lines = grid.diagonal, []
    region = footprint.region.grown((_NEARBY + 3) * half)
    whole = grid.window_of(region.bounds).grown(_PAST)
    for piece in whole.pieces(_SIDE):
        window = piece._replace(row_stop=piece.row_stop + 1, col_stop=piece.col_stop + 1)
        if region.reaches(rect := grid.rect_of(window)):
            off = _distances(footprint, grid.samples(window), half).reshape(window.shape) / half
            off[np.isin(np.arange(*window[:2]), whole[:2])] = 3
            off[:, np.isin(np.arange(*window[2:]), whole[2:])] = 3
            # The only contour is at 0, and it has the higher side on its left.
            lines += contours(Heightfield(1 - off, grid.cell_size, rect[:2]), interval=4)
            yield
    rings = (np.asarray(each.points[:, :2] @ (1, 1j)) for each in chains(lines, 1e-6 * half))
    return [ring[np.abs(ring - np.roll(ring, 1)) > half / 8] for ring in rings]


def _nearest(footprint: Footprint, ring: Places, half: float) -> tuple[Places, Places]:
    """For some points of a ring: the nearest of the edge, and its normal.

    A normal is shorter than 1 where two parts of the edge are as near.
    """
    step = half / 20
    probes = Cloud.at(ring + step * np.array([[1], [-1], [1j], [-1j]]))
    east, west, north, south = found = _distances(footprint, probes, half).reshape(4, -1)
    normals = np.asarray((east - west + 1j * (north - south)) / (2 * step), dtype=complex)
    return ring - found.mean(axis=0) * normals, normals


def _at_corners(edge: Places, normals: Places, half: float) -> Flags:
    """The points at which the band would fold or has no one direction, and their neighbours."""
    inner, outer = edge - half * normals, edge + half * normals
    unsound = np.abs(np.abs(normals) - 1) > 0.01
    outer[unsound] = np.inf
    unsound |= np.abs(np.roll(normals, 1) - normals) > 3 * _CORNER
    for shift in range(-_FOLD, _FOLD + 1):
        unsound |= np.abs(np.roll(outer, shift) - inner) < 1.96 * half
    return np.asarray(unsound | np.roll(unsound, 1) | np.roll(unsound, -1))


def _spaced(edge: Places, normals: Places, half: float) -> list[int]:
    """Pick points about a cell apart, from each of which both sides of the band go forward."""
    points, across = edge.tolist(), (half * normals).tolist()

    def advances(one: int, two: int) -> bool:
        if (across[two] / across[one]).real < 0.7:  # it is past a corner
            return True
        along, swing = points[two] - points[one], across[two] - across[one]
        sides = [((along + side * swing) / across[one]).imag for side in (-1, 1)]
        return bool(min(sides) > 0.15 and max(sides) > 0.6)

    kept = [0] if points else []
    for index in range(1, len(points)):
        if advances(kept[-1], index):
            kept.append(index)
    return kept[:-1] if kept and not advances(kept[-1], 0) else kept
