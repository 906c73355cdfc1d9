"""The share of a hillside road that is buried when an engine draws every 2nd or 4th sample.

python benchmarks/buried_roads.py
"""

import numpy as np

import earthworks as ew
from earthworks.core.meshing.clearance import Clearance, weigh_corners
from earthworks.core.meshing.coarse_levels import sink_under_paving
from earthworks.core.meshing.true_terrain import PAVING, TOLERANCE, Precision, TrueTerrain
from earthworks.core.resolve.stack import resolve_stack, stack_of

SIDE, SLOPE = 512, 0.4
X = np.linspace(20, 490, 40)
LINE = np.column_stack([X, 220 + 0.12 * X + 25 * np.sin(X / 70)])


def describe_buried(heights, points):
    """The points are in cells."""
    shares = []
    for stride in 2, 4:
        cells = weigh_corners(points, heights.shape, stride)
        tops = [(weights * heights.ravel()[corners]).sum(axis=0) for corners, weights in cells]
        shares.append(f"{np.mean(np.greater(tops, points[:, 2])):.1%}")
    return " and ".join(shares)


def measure(road_type, cell):
    y, x = np.mgrid[0 : SIDE + 1 : cell, 0 : SIDE + 1 : cell]
    ground = ew.Heightfield(SLOPE * y + 6 * np.sin(x / 45) * np.cos(y / 60), float(cell))
    resolved = list(resolve_stack([ew.Corridor(LINE, preset="road", road_type=road_type)], ground))
    terrain = TrueTerrain(stack_of(resolved), ground, Precision(TOLERANCE))
    places = np.random.default_rng(0).uniform(0, SIDE, (1_000_000, 2))
    found, clearance = terrain.probe(places), Clearance(terrain, resolved)
    points = np.column_stack([places / cell, found.tops])[found.covers == PAVING]
    before = clearance.heights_on(ground)
    sink_under_paving(clearance, ground.grid, after := before.copy(), 0.0)
    is_open = terrain.probe(np.column_stack([x.ravel(), y.ravel()]) * 1.0).covers != PAVING
    sunk = (before - after).ravel()[is_open]
    print(
        f"{road_type} on {cell} m cells: {describe_buried(before, points)} with no trough, "
        f"{describe_buried(after, points)} with it. "
        f"Open ground that sinks does so by {sunk[sunk > 0.01].mean():.2f} m on average"
    )


if __name__ == "__main__":
    for case in ("highway", 1), ("highway", 2), ("highway", 4), ("highway", 8), ("track", 2):
        measure(*case)
