"""Small files for the tests, written and read by other programs' libraries."""

import json
import os
import sys
from contextlib import contextmanager
from dataclasses import replace

import numpy as np
import pytest
import rasterio
from PIL import Image

import earthworks as ew

#: 2 m cells in UTM zone 32N.
UTM = (2, 0, 500_000, 0, -2, 5_200_000)
#: "café" as old archives have it, which is not UTF-8.
LATIN_1 = pytest.param(
    "caf\udce9",
    marks=pytest.mark.skipif(sys.platform != "linux", reason="only Linux has such names"),
)

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs links, modes and owners")


def ramp(shape=(30, 40), cell_size=(1.0, 1.0)):
    rows, cols = np.indices(shape)
    return ew.Heightfield(100 + 0.25 * cols * cell_size[0] + 0.5 * rows * cell_size[1], cell_size)


def with_void(field):
    heights = field.heights.copy()
    heights[10:16, 20:30] = np.nan
    return replace(field, heights=heights)


def geotiff(path, values, *, crs="EPSG:32632", transform=UTM, **profile):
    """Have GDAL write `values`, whose first row is the file's."""
    rows, cols = values.shape
    profile |= {"crs": crs, "transform": rasterio.Affine(*transform), "dtype": values.dtype}
    with rasterio.open(path, "w", "GTiff", cols, rows, 1, **profile) as file:
        file.write(values, 1)
    return path


def stored(path):
    """The first band as GDAL reads it."""
    with rasterio.open(path) as file:
        return file.read(1)


def feature(kind, coordinates, **properties):
    geometry = {"type": kind, "coordinates": coordinates}
    return {"type": "Feature", "properties": properties, "geometry": geometry}


def geojson(path, *features, **members):
    path.write_text(json.dumps({"type": "FeatureCollection", **members, "features": features}))
    return path


def surface(x, y):
    """Heights at Web Mercator coordinates."""
    return 500 + 60 * np.sin(x / 700) * np.cos(y / 900)


def pixel_centres(z, x, y, side):
    """The Web Mercator coordinates of a tile's pixels, top row first."""
    half = np.pi * 6378137
    steps = (np.arange(side) + 0.5) / side
    return np.meshgrid((x + steps) * 2 * half / 2**z - half, half - (y + steps) * 2 * half / 2**z)


def decoded(path, encoding):
    red, green, blue = np.asarray(Image.open(path), float)[..., :3].transpose(2, 0, 1)
    if encoding == "terrarium":
        return red * 256 + green + blue / 256 - 32768
    return -10000 + 0.1 * (red * 65536 + green * 256 + blue)


def pyramid(folder, encoding="terrarium", side=32):
    """Tile 12/2140/1440, in the Alps, with two levels below it. Returns the paths by address."""
    paths = {}
    for depth in range(3):
        for col, row in np.ndindex(2**depth, 2**depth):
            z, x, y = 12 + depth, (2140 << depth) + col, (1440 << depth) + row
            heights = surface(*pixel_centres(z, x, y, side))
            counts = (heights + 32768) * 256 if encoding == "terrarium" else (heights + 10000) * 10
            colours = np.rint(counts).astype(">u4")[..., None].view(np.uint8)[..., 1:]
            paths[z, x, y] = folder / f"{z}/{x}/{y}.png"
            paths[z, x, y].parent.mkdir(parents=True, exist_ok=True)
            Image.fromarray(colours).save(paths[z, x, y])
    return paths


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


@contextmanager
def refused(folder, cause):
    """Expect a refusal that leaves every file in `folder` as it was."""
    before = contents(folder)
    with pytest.raises(ew.EarthworksError, match=cause):
        yield
    assert contents(folder) == before
