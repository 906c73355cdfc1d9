"""A site with one of everything that a level holds."""

import numpy as np

import earthworks as ew

#: The road's points. It runs along a hillside, and through a spur at x = 400.
ROAD = np.array([(10, 40), (150, 62), (300, 55), (570, 70)], float)
PAD = np.array([(40, 100), (80, 130), (68, 146), (28, 116)], float)


def hillside_with_spur(cell=2.0):
    """580 m to the east and 160 m to the north."""
    y, x = np.mgrid[: round(160 / cell) + 1, : round(580 / cell) + 1] * cell
    heights = 0.4 * y + 2 * np.sin(x / 37) + 45 * np.exp(-(((x - 400) / 22) ** 2))
    return ew.Heightfield(heights, cell)


def site_edits():
    """A pad, a river that is drawn from its mouth, and a level road with a tunnel."""
    road = ew.Corridor(ROAD, preset="road", target="curve", height=24.0)
    river = ew.Corridor([(220, 95), (230, 150)], preset="river")
    return [ew.Area(PAD, preset="pad"), river, road]
