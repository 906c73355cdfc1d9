"""A GIS job with no Blender: a GeoTIFF and GeoJSON in, a GeoTIFF and volumes out.

    pip install "earthworks[files]"
    python gis_job.py [FOLDER]

It makes its own small inputs, grades them in Python, and then does the same on the command line.
"""

import json
import subprocess
import sys
import sysconfig
from pathlib import Path

import numpy as np

import earthworks as ew

folder = Path(sys.argv[1] if len(sys.argv) > 1 else "gis_job")
folder.mkdir(parents=True, exist_ok=True)

# A hillside of 400 x 300 m in UTM zone 32N, as a survey office would send it.
y, x = np.mgrid[300:0:-2, 0:400:2]
header = "ncols 200\nnrows 150\nxllcorner 680055\nyllcorner 5237000\ncellsize 2"
hillside = 600 + 0.15 * y + 6 * np.sin(x / 45) * np.cos(y / 60)
np.savetxt(folder / "survey.asc", hillside, "%.2f", header=header, comments="")
ew.write_heightmap(ew.read_heightmap(folder / "survey.asc", crs="EPSG:32632"), folder / "dem.tif")

# A yard and its access road, in longitude and latitude, as a GIS would save them.
yard = [[11.3840, 47.2632], [11.3850, 47.2632], [11.3850, 47.2637], [11.3840, 47.2637]]
road = [[11.3806, 47.2622], [11.3822, 47.2625], [11.3831, 47.2633], [11.3840, 47.2634]]
features = [
    {
        "type": "Feature",
        "properties": {"name": "Yard", "earthworks": {"preset": "pad"}},
        "geometry": {"type": "Polygon", "coordinates": [[*yard, yard[0]]]},
    },
    {
        "type": "Feature",
        "properties": {"name": "Road", "earthworks": {"preset": "road", "width": 6}},
        "geometry": {"type": "LineString", "coordinates": road},
    },
]
(folder / "site.geojson").write_text(
    json.dumps({"type": "FeatureCollection", "features": features})
)

# The job, in Python.
ground = ew.read_heightmap(folder / "dem.tif")
edits = ew.read_edits(folder / "site.geojson", ground)
graded = ground.apply(edits)
print(ew.write_heightmap(graded, folder / "graded.tif"))
for feature, each in zip(features, ew.resolve(edits, ground), strict=True):
    print(feature["properties"]["name"], each.volumes, *each.notes)
moved = ew.volumes(ground, graded)
print(f"Cut {moved.cut:,.0f} m3, fill {moved.fill:,.0f} m3")

# The same job on the command line, which also takes files larger than memory.
command = Path(sysconfig.get_path("scripts")) / "earthworks"
options = "--edits site.geojson --picture site.png --json"
line = [command, "apply", "dem.tif", "-o", "streamed.tif", *options.split()]
report = json.loads(subprocess.check_output(line, cwd=folder))

assert report["edits"] == 2 and moved.cut > 0
assert np.allclose([report["cut"], report["fill"]], [moved.cut, moved.fill])
assert (folder / "streamed.tif").read_bytes() == (folder / "graded.tif").read_bytes()
print(f"The command line agrees. See {folder / 'site.png'}")
