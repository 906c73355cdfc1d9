"""Time the array core, with no Blender: `python benchmarks/kernel.py [rounds]`.

Every case is one step of a drag on a 4097² terrain: build the edit, resolve it, and compute the
heights. The cases take turns, so that their ratios hold on a busy machine.
"""

import sys
import time

import numpy as np
import shapely
from shapes import height, winding
from shapes import ring as ring_of

import earthworks as ew
from earthworks.core.apply.stack import Graded
from earthworks.core.edits.presets import PRESETS, Sizes
from earthworks.core.geometry.rect import Rect, merged
from earthworks.core.resolve.stack import resolve_stack, stack_of

SIDE = 4097
BLEND = {"blend_width": 20.0}
ANGLES = {"cut_angle": 45.0, "fill_angle": 33.0}
SIZES = Sizes(blend=50.0, width=8.0, diagonal=2**0.5)
ROAD = PRESETS["road"].options(SIZES)


def wavy(points, across, step):
    return 2000.3 + 1.7 * step + ring_of(points, across)


def outline(points, across, width):
    return lambda step: [ew.Area(wavy(points, across, step), height=120.0, blend_width=width)]


def warped(step):
    ring = wavy(64, 270, step)
    return [ew.Area(np.column_stack([ring, height(*ring.T)]), blend_width=50.0)]


def pad(step):
    return [ew.Area(wavy(64, 270, step), **PRESETS["pad"].options(SIZES))]


def road(bank):
    line = winding(200, 1000)
    return lambda step: [ew.Corridor(line + np.array([0.3 * step, 0, 0]), width=8.0, **bank)]


def road_point(points, span, bank):
    line = winding(points, span)

    def edits(step):
        moved = line.copy()
        moved[points // 2, 0] += 0.3 + np.sin(step) / 4
        return [ew.Corridor(moved, width=8.0, **bank)]

    return edits


def cut_angle(step):
    return [
        ew.Corridor(winding(200, 1000), width=8.0, **ROAD | {"cut_angle": 50 + 3 * np.sin(step)})
    ]


def among_others(case):
    corners = np.array([(0, 0), (12, 0), (12, 9), (0, 9)])
    places = [(50 + 40 * (index % 100), 50 + 40 * (index // 100)) for index in range(1000)]
    others = [ew.Area(corners + place, height=100.0, blend_width=8.0) for place in places]
    return lambda step: [*others[:500], *case(step), *others[500:]]


def drag(ground, case):
    """Return a function that makes one step, and recomputes what it changed."""
    last = resolve_stack(case(-1), ground)

    def run(step):
        nonlocal last
        resolved = resolve_stack(case(step), ground, previous=last)
        stack = stack_of(resolved)
        rects = list(stack_of(last).differences(stack))
        for rect in tile_by_tile(rects) if len(rects) > 8 else merged(rects):
            Graded(ground, stack).read(ground.grid.window_of(rect))
        last = resolved

    return run


def tile_by_tile(rects, side=256):
    """The bounds of what `rects` cover in each tile."""
    tiles = {}
    for rect in rects:
        for row in range(int(rect.south // side), int(rect.north // side) + 1):
            for col in range(int(rect.west // side), int(rect.east // side) + 1):
                tile = Rect(col * side, row * side, (col + 1) * side, (row + 1) * side)
                tiles.setdefault(tile, []).append(rect.clipped(tile))
    return [Rect.enclosing(parts) for parts in tiles.values()]


def with_shapely(ground, step):
    ring = wavy(64, 270, step)
    window = ground.grid.window_of(Rect.around(ring).grown(50))
    lattice = ground.grid.samples(window)
    points = shapely.points(*np.meshgrid(lattice.xs, lattice.ys))
    part = np.minimum(shapely.distance(points, shapely.Polygon(ring)) / 50, 1)
    return window, 120 * (1 - part) + ground.read(window) * part


def main(rounds):
    axis = np.arange(SIDE, dtype=np.float32)
    ground = ew.Heightfield(height(axis, axis[:, None]))
    standard = outline(64, 270, 50.0)
    window, expected = with_shapely(ground, 0)
    graded = Graded(ground, stack_of(resolve_stack(standard(0), ground))).read(window)
    print(f"Greatest departure from Shapely: {np.abs(graded - expected).max():.1e} m")

    cases = {
        "Standard: 64 points, 270 across, w = 50": standard,
        "The same among 1,000 other edits": among_others(standard),
        "The same with 1,024 points": outline(1024, 270, 50.0),
        "1,600 across, w = 100": outline(64, 1600, 100.0),
        "The standard outline, Pad preset": pad,
        "The standard outline, not planar": warped,
        "A 200-point road, blend": road(BLEND),
        "A 200-point road, angles": road(ANGLES),
        "A 200-point road, Road preset": road(ROAD),
        "One point of it, blend": road_point(200, 1000, BLEND),
        "One point of it, angles": road_point(200, 1000, ANGLES),
        "One point of a 2,000-point road, blend": road_point(2000, 3800, BLEND),
        "The same, Road preset": road_point(2000, 3800, ROAD),
        "The cut angle of the 200-point Road preset": cut_angle,
    }
    jobs = {name: drag(ground, case) for name, case in cases.items()}
    jobs["Standard, with Shapely"] = lambda step: with_shapely(ground, step)
    times = {name: [] for name in jobs}
    for turn in range(rounds):
        for name, job in jobs.items():
            job(4 * turn)  # as in a drag, the timed steps follow one of their own kind
            for step in range(4 * turn + 1, 4 * turn + 4):
                start = time.perf_counter()
                job(step)
                times[name].append(1000 * (time.perf_counter() - start))

    unit = np.median(next(iter(times.values())))
    print(f"{'':42}{'median ms':>10}{'95th':>9}{'x standard':>12}")
    for name, each in times.items():
        median, slow = np.percentile(each, [50, 95])
        print(f"{name:42}{median:10.2f}{slow:9.2f}{median / unit:12.2f}")


main(int(sys.argv[1]) if len(sys.argv) > 1 else 10)
