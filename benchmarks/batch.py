"""Batch jobs: the memory of a stream, and a pyramid rewritten in part beside all of it.

    python benchmarks/batch.py [--side 8192] [--levels 6] [--workers 2]

It generates its terrain in a temporary folder (`TMPDIR` chooses the disk), and removes it again.
It needs Linux, to read the peak of memory.
"""

import argparse
import json
import re
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

import earthworks as ew
from earthworks.core.field.grid import Grid, MapPosition
from earthworks.core.resolve.stack import resolve_stack, stack_of
from earthworks.formats.batch.pyramids import Pyramid, encode_png
from earthworks.formats.exports.writers import create_geotiff
from earthworks.formats.heightmaps import open_heightmap
from earthworks.formats.placement import MappedGrid
from earthworks.formats.rasters.raster import Hints, encode_colours, split_into_spans
from earthworks.formats.rasters.source import CachedGround
from earthworks.formats.rasters.tile_names import TileAddress, list_pyramid

TOP, TILE = TileAddress(9, 267, 180), 256
# getrusage would count this process's memory too, since the other is forked from it.
MEASURED = """from earthworks.cli import main
assert main() == 0
print(open("/proc/self/status").read())"""


def hills(x, y):
    """Heights to the centimetre, rough enough not to compress better than a survey."""
    swell = 300 * np.sin(x / 2900) * np.cos(y / 2300) + 25 * np.sin(x / 170) * np.sin(y / 210)
    return np.round(900 + swell + np.sin(x * 1.7) * np.sin(y * 2.3) / 4, 2).astype(np.float32)


def write_site(path, source):
    """A winding road of 5 km with ten pads along it, in the middle of the terrain."""
    along = np.linspace(-2000, 2000, 200)
    line = np.column_stack([along, 400 * np.sin(along / 350)]) + np.divide(
        source.grid.bounds.size, 2
    )
    banks = {"cut_angle": 45.0, "fill_angle": 33.0, "limit": 80.0}
    square = np.array([(-60, 40), (60, 40), (60, 160), (-60, 160)])
    edits = [ew.Corridor(line, width=12.0, target="follow", smoothing=200.0, **banks)]
    edits += [ew.Area(point + square, target="mean", **banks) for point in line[10::20]]
    ew.write_edits(edits, path, source)


def earthworks(*arguments):
    """Run the command. Returns its result, its seconds, and its process's peak in megabytes."""
    start = time.perf_counter()
    line = [sys.executable, "-c", MEASURED, *map(str, arguments), "--json"]
    result, status = subprocess.check_output(line, text=True).split("Name:\t")
    kilobytes = int(re.search(r"VmHWM:\s*(\d+)", status)[1])
    return json.loads(result), time.perf_counter() - start, kilobytes * 1024 / 1e6


def stream(folder, side, workers):
    dem, site = folder / "dem.tif", folder / "site.json"
    position = MapPosition((1.0, 0.0, 500_000.5, 0.0, 1.0, 5_200_000.5), "EPSG:32632")
    with create_geotiff(
        dem, MappedGrid(Grid((side, side), (1.0, 1.0), (0.0, 0.0)), position)
    ) as write:
        for span in split_into_spans((side, side)):
            write(span, hills(*np.ogrid[span.slices][::-1]))
    write_site(site, open_heightmap(dem, Hints()))
    print(f"GeoTIFF of {side}², {4 * side**2 / 1e9:.2f} GB of heights")
    ways = {"one process": []} | ({f"{workers} workers": ["--workers", workers]} if workers else {})
    for name, more in ways.items():
        _, seconds, peak = earthworks(
            "apply", dem, "--edits", site, "-o", folder / "out.tif", *more
        )
        print(f"  {name}: {seconds:.1f} s, peak {peak:.0f} MB")


def pixels_of(address):
    place = address.locate((TILE, TILE)).at(*np.ogrid[:TILE, :TILE][::-1])
    return encode_colours(hills(*place), "terrain-rgb")


def pyramid(folder, levels):
    root, site = folder / "tiles", folder / "site.json"
    for depth in range(levels):
        for col, row in np.ndindex(2**depth, 2**depth):
            z, x, y = TOP.z + depth, (TOP.x << depth) + col, (TOP.y << depth) + row
            (root / f"{z}/{x}").mkdir(parents=True, exist_ok=True)
            (root / f"{z}/{x}/{y}.png").write_bytes(encode_png(pixels_of(TileAddress(z, x, y))))
    source = open_heightmap(root, Hints(encoding="terrain-rgb"))
    write_site(site, source)
    options = "--encoding", "terrain-rgb", "--edits", site
    report, part, _ = earthworks("apply", root, *options, "-o", folder / "changed")

    # The same survey, kernel and encoder, on every tile.
    start = time.perf_counter()
    tiles = list_pyramid(root)
    stack = stack_of(resolve_stack(ew.read_edits(site, source), CachedGround(source)))
    frame = Pyramid(
        source.grid, source.map_position, TOP.z + levels - 1, (TILE, TILE), "terrain-rgb"
    )
    whole = time.perf_counter() - start
    for address, path in tiles.items():
        pixels, start = pixels_of(address), time.perf_counter()
        # A tile that has not changed is not encoded by `grade`.
        path.write_bytes(frame.grade(stack, (address, path))[0] or encode_png(pixels))
        whole += time.perf_counter() - start
    for changed in map(Path, report["files"]):
        assert changed.read_bytes() == (root / changed.relative_to(folder / "changed")).read_bytes()
    print(f"Terrain-RGB pyramid of {levels} levels")
    print(f"  all {len(tiles)} tiles: {whole:.1f} s")
    print(f"  the {len(report['files'])} that change: {part:.1f} s, {whole / part:.0f}× as fast")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--side", type=int, default=8192, help="of the GeoTIFF, from 5000")
    parser.add_argument("--levels", type=int, default=6, help="of the pyramid")
    parser.add_argument("--workers", type=int, help="also stream on this many Dask processes")
    given = parser.parse_args()
    with TemporaryDirectory() as scratch:
        stream(Path(scratch), given.side, given.workers)
        pyramid(Path(scratch), given.levels)
