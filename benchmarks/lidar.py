"""Fit ground to a square kilometre of wooded lidar, and measure the time, memory and error.

python benchmarks/lidar.py [--millions 2 20] [--unclassified] [--cell-size METRES]
"""

import argparse
import resource
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import laspy
import numpy as np

import earthworks as ew

SIDE, STRIP = 1000.0, 250_000


def hills(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    return 400 + 30 * np.sin(x / 130) * np.cos(y / 170) + 2 * np.sin(x / 17 + y / 23)


def write_tile(path: Path, count: int, *, classified: bool) -> None:
    """Write strips from south to north, as they are flown. Trees stop three pulses in ten."""
    header, random = laspy.LasHeader(point_format=6), np.random.default_rng(0)
    strips = count // STRIP
    with laspy.open(path, "w", header=header) as file:
        for strip in range(strips):
            points = laspy.ScaleAwarePointRecord.zeros(STRIP, header=header)
            x, y = random.uniform(0, SIDE, STRIP), (strip + random.random(STRIP)) * SIDE / strips
            tree = random.random(STRIP) < 0.3
            above = random.normal(0, 0.03, STRIP) + tree * random.uniform(2, 20, STRIP)
            points.x, points.y, points.z = x, y, hills(x, y) + above
            points.classification = np.where(tree, 5, 2) * classified
            file.write_points(points)


def measure(path: Path, cell_size: float | None) -> str:
    start = time.process_time()
    field = ew.read_heightmap(path, cell_size=cell_size)
    seconds = time.process_time() - start
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    errors = field.heights - hills(*field.map_position.at(*np.indices(field.heights.shape)[::-1]))
    return (
        f"cells of {field.cell_size[0]:g} m in {seconds:.1f} s and {peak:.0f} MB; "
        f"off the ground by {np.sqrt(np.mean(errors**2)):.3f} m RMS"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--millions", type=int, nargs="+", default=[2, 20])
    parser.add_argument("--unclassified", action="store_true")
    parser.add_argument("--cell-size", type=float)
    given = parser.parse_args()
    for millions in given.millions:
        # Each file is read in a new process, so that the peak of memory is its own.
        with (
            tempfile.TemporaryDirectory() as folder,
            ProcessPoolExecutor(1, get_context("spawn")) as pool,
        ):
            path = Path(folder, "tile.laz")
            write_tile(path, millions * 10**6, classified=not given.unclassified)
            print(f"{millions} million: {pool.submit(measure, path, given.cell_size).result()}")


if __name__ == "__main__":
    main()
