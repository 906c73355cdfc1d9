"""Fit ground to the contours of a heightmap, and to points strewn over it, and compare.

python benchmarks/survey.py DEM [--interval METRES] [--points N] [--cell-size METRES]
"""

import argparse
import tempfile
import time
from pathlib import Path

import numpy as np

import earthworks as ew


def report(
    title: str, path: Path, truth: ew.Heightfield, cell_size: float, data: np.ndarray
) -> None:
    start = time.process_time()
    read = ew.read_heightmap(path, cell_size=cell_size)
    seconds = time.process_time() - start
    field = ew.Heightfield(read.heights, read.cell_size, read.map_position.at(0, 0))
    places = np.indices(truth.heights.shape)[::-1].reshape(2, -1).T * truth.cell_size
    errors = field.height_at(places) - truth.heights.ravel()
    misses = field.height_at(data) - data[:, 2]
    print(
        f"{title}: {read.heights.shape[1]} x {read.heights.shape[0]} samples in {seconds:.1f} s; "
        f"off the ground by {np.sqrt(np.nanmean(errors**2)):.2f} m RMS, "
        f"and off the data by {np.sqrt(np.nanmean(misses**2)):.3f} m"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dem", type=Path)
    parser.add_argument("--interval", type=float, default=20.0)
    parser.add_argument("--points", type=int, default=100_000)
    parser.add_argument("--cell-size", type=float)
    given = parser.parse_args()
    read = ew.read_heightmap(given.dem)
    truth = ew.Heightfield(read.heights, read.cell_size)  # off its map, so that files are in metres

    plan = np.random.default_rng(0).uniform(0, truth.grid.bounds.size, (10 * given.points, 2))
    points = np.column_stack([plan, truth.height_at(plan)])
    points = points[~np.isnan(points[:, 2])][: given.points]
    with tempfile.TemporaryDirectory() as folder:
        table, drawing = Path(folder, "points.csv"), Path(folder, "contours.dxf")
        np.savetxt(table, points, "%.3f", ",", header="x,y,z", comments="")
        report(f"{len(points):,} points", table, truth, given.cell_size, points)
        ew.write_contours(truth, drawing, interval=given.interval)
        lines = np.concatenate(ew.contours(truth, interval=given.interval))
        report(f"Contours every {given.interval:g} m", drawing, truth, given.cell_size, lines)


if __name__ == "__main__":
    main()
