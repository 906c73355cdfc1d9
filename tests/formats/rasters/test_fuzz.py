"""Whatever is done to a file, reading it gives a result or an EarthworksError."""

import json
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pytest
import rasterio.shutil

import earthworks as ew
from support import ROOT, box, hills
from support.files import feature, geojson, geotiff, pyramid

ROUNDS = 60


def write_cases(folder):
    def case(name, suffix):
        (folder / name).mkdir()
        return folder / name / f"a{suffix}"

    small = hills((9, 11)).heights
    ground = ew.read_heightmap(geotiff(folder / "ground.tif", hills((51, 51)).heights))
    mapped = ew.read_heightmap(geotiff(case("strips", ".tif"), small, nodata=-1))
    blocks = {"tiled": True, "blockxsize": 16, "blockysize": 16, "compress": "lzw"}
    turned = {"crs": "EPSG:2227", "transform": (3, 1, 6e6, 1, -3, 2.1e6), "bigtiff": "yes"}
    geotiff(case("tiles", ".tif"), small.astype(np.int16), **blocks, **turned)
    geotiff(case("doubles", ".tif"), small.astype(float), **blocks | {"compress": "deflate"})
    for suffix, driver in {".img": "HFA", ".bil": "EHdr", ".bt": "BT"}.items():
        rasterio.shutil.copy(folder / "strips/a.tif", case(driver, suffix), driver)
    points = np.column_stack([*np.indices(small.shape).reshape(2, -1), small.ravel()])
    np.savetxt(case("xyz", ".xyz"), points, "%g")
    for suffix in (".png", ".exr", ".r16", ".asc"):
        ew.write_heightmap(mapped, case(suffix[1:], suffix))
    shutil.copy(pyramid(folder / "pyramid", side=8)[12, 2140, 1440], case("rgb", ".png"))
    shutil.rmtree(folder / "pyramid")
    with zipfile.ZipFile(case("zip", ".zip"), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("N42E001.hgt", bytes(2 * 1201**2))
    shutil.copy(ROOT / "tests/fixtures/edits_v1.geojson", case("own", ".geojson"))
    road = ew.Corridor(box(5, 5, 60, 60, 9.0), width=4.0, radius=[1, 2, 2, 1], gaps=[(3, 9)])
    ew.write_edits(road, case("degrees", ".geojson"), ground)
    ring = box(500_010, 5_199_910, 500_050, 5_199_950)
    geojson(
        case("foreign", ".geojson"),
        feature("MultiPolygon", [[ring, ring[1:]]], name="Pad", tags={"bridge": "no"}),
        feature("MultiLineString", [ring], earthworks='{"width": 2}'),
        crs={"type": "name", "properties": {"name": "EPSG:32632"}},
    )


@pytest.mark.skipif(sys.platform != "linux", reason="needs a cap on memory")
@pytest.mark.slow
def test_damaged_files(tmp_path):
    write_cases(tmp_path)
    script = Path(__file__).with_name("fuzz.py")
    done = subprocess.run([sys.executable, script, tmp_path, str(ROUNDS)], capture_output=True)
    assert done.returncode == 0, done.stderr.decode(errors="replace")[-3000:]
    outcomes = json.loads(done.stdout)
    assert outcomes["read"] + outcomes["refused"] == 16 * ROUNDS
    assert min(outcomes.values()) > ROUNDS
