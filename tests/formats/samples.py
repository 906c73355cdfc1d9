"""Small files for the tests, written and read by other programs' libraries."""

import json
from dataclasses import replace

import numpy as np
import rasterio

import earthworks as ew

#: 2 m cells in UTM zone 32N.
UTM = (2, 0, 500_000, 0, -2, 5_200_000)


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
