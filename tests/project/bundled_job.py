"""The bundled libraries at work, as a script for the application that has the release zip."""

import dataclasses
import sys
from pathlib import Path

import bpy
import numpy as np
from bl_ext.user_default import earthworks as ew

FILE_LIBRARIES = {"ezdxf", "laspy", "lazrs", "pyogrio", "pyproj", "rasterio"}
ENGINE = {"llvmlite", "numba", "platformdirs", "shapely"}
ROAD = """<kml xmlns="http://www.opengis.net/kml/2.2"><Placemark><LineString>
<coordinates>11.3820,47.2632 11.3840,47.2637</coordinates></LineString></Placemark></kml>"""

bpy.data.batch_remove(bpy.data.objects)
assert bpy.ops.earthworks.import_heightmap(filepath="slope.png") == {"FINISHED"}
assert not FILE_LIBRARIES & sys.modules.keys()

bpy.context.scene["lon"], bpy.context.scene["lat"] = 11.383, 47.263
assert bpy.ops.earthworks.import_heightmap(filepath="dem.tif") == {"FINISHED"}
terrain = ew.Terrain.of(bpy.context.object)
assert terrain.height_at([(0, 0)]) == 600
assert bpy.ops.earthworks.export_heightmap(filepath="warped.tif") == {"FINISHED"}
assert np.nanmax(ew.read_heightmap("warped.tif").heights) == 600

Path("road.kml").write_text(ROAD)
(road,) = ew.read_edits("road.kml", ew.read_heightmap("dem.tif"), width=4.0)
assert abs(np.linalg.norm(road.line[1, :2] - road.line[0, :2]) - 161.2) < 0.5
assert ew.read_heightmap("dem.tif").heights.max() == 600  # the two may share one GDAL

graded = ew.read_heightmap("dem.tif").apply(
    [dataclasses.replace(road, target="relative", offset=2.0)]
)
assert graded.heights.max() == 602  # Shapely's GEOS and LLVM work beside both GDALs

ew.write_contours(graded, "plan.dxf", interval=0.75)
assert bpy.ops.earthworks.import_points(filepath="plan.dxf", cell_size=8.0) == {"FINISHED"}
import laspy  # noqa: E402

cloud = laspy.create()
cloud.x, cloud.y, cloud.z, cloud.classification = [0, 90, 0], [0, 0, 90], [7] * 3, [2] * 3
cloud.write("tile.laz")
assert ew.read_heightmap("tile.laz", cell_size=9.0).heights.max() == 7

for name in FILE_LIBRARIES | ENGINE:
    assert ".local" in Path(sys.modules[name].__file__).parts, f"{name} is not the bundled one"
assert bpy.ops.earthworks.export_heightmap(filepath="warped.exr") == {"FINISHED"}
print("The job is done")
