"""Other programs point PROJ and GDAL at their own data, which is for other versions."""

import os
import sqlite3
import subprocess
import sys
from contextlib import closing

import numpy as np
import shapely

from support.files import geotiff
from support.vectors import in_degrees, in_utm, table

JOB = """
import earthworks as ew
ground = ew.read_heightmap("dem.tif")
ew.write_heightmap(ground, "out.tif")
(road,) = ew.read_edits("road.gpkg", ground, width=4.0)
back = ew.read_heightmap("out.tif")
print(ground.map_position.crs, back.map_position.crs, round(road.line[1, 0]))
"""


def test_their_folders_cost_no_file_its_crs(tmp_path):
    with closing(sqlite3.connect(tmp_path / "proj.db")) as older:
        older.execute("create table metadata (key text, value text)")
    line = in_degrees([(10, 10), (50, 30)])
    table(tmp_path / "road.gpkg", [shapely.LineString(line)], "EPSG:4258")
    (west, south), heights = in_utm([(0, 0)])[0], np.ones((40, 40), "f4")
    place = {"crs": "EPSG:25832", "transform": (2, 0, west - 1, 0, -2, south + 79)}
    geotiff(tmp_path / "dem.tif", heights, **place)
    foreign = dict.fromkeys(["PROJ_LIB", "PROJ_DATA", "GDAL_DATA"], str(tmp_path))
    done = subprocess.run(
        [sys.executable, "-c", JOB], cwd=tmp_path, env=os.environ | foreign, capture_output=True
    )
    assert (done.stdout.split(), done.stderr) == ([b"EPSG:25832", b"EPSG:25832", b"50"], b"")
