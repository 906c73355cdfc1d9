"""What several test files share: sample ground, real data and an independent judge.

The scenarios in the real window import this too, so it must not need pytest.
"""

from pathlib import Path
from unittest import SkipTest

import numpy as np
import shapely

import earthworks as ew

ROOT = Path(__file__).resolve().parents[2]
DATA = ROOT.parent / "shared" / "data"


def real_file(name):
    """A real data file, which the repository does not hold. Skips the test without it."""
    if not (DATA / name).exists():
        raise SkipTest(f"{name} is not here")
    return DATA / name


def hills(shape=(81, 97), cell_size=1.0, origin=(0.0, 0.0)):
    rows, cols = np.indices(shape)
    heights = 100 + 12 * np.sin(cols / 11) * np.cos(rows / 7) + 0.1 * cols
    return ew.Heightfield(heights, cell_size, origin)


def ground_from(function, size, cell):
    """A square of ground from (0, 0) whose heights are `function(x, y)`."""
    side = np.arange(round(size / cell) + 1) * cell
    x, y = np.meshgrid(side, side)
    return ew.Heightfield(function(x, y) + 0 * x, cell)


def positions(field):
    rows, cols = np.indices(field.heights.shape)
    return field.origin[0] + cols * field.cell_size[0], field.origin[1] + rows * field.cell_size[1]


def box(west, south, east, north, z=None):
    ring = [(west, south), (east, south), (east, north), (west, north)]
    return ring if z is None else [(x, y, z) for x, y in ring]


def by_the_method(x, y, heights, rings, height, width):
    """The method for level rings, with Shapely's geometry: even-odd, one ring at a time."""
    points = shapely.points(x, y)
    inside = np.zeros(np.shape(x), dtype=bool)
    for ring in rings:
        inside ^= shapely.contains_xy(shapely.Polygon(np.asarray(ring)[:, :2]), x, y)
    lines = shapely.MultiLineString([[*ring, ring[0]] for ring in map(list, rings)])
    distance = np.where(inside, 0, shapely.distance(points, lines))
    part = np.minimum(distance / width, 1) if width else (distance > 1e-9) * 1.0
    return height * (1 - part) + heights * part


def same_bits(one, other):
    return (
        one.dtype == other.dtype and one.shape == other.shape and one.tobytes() == other.tobytes()
    )


def warned(recorded):
    """All that a script was told, from pytest's `recwarn`."""
    return " ".join(str(each.message) for each in recorded if each.category is ew.EarthworksWarning)
