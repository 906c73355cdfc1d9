"""A download that broke off is refused, and never read as less, or with a pit."""

import numpy as np
import pyogrio.raw
import pytest
import shapely

import earthworks as ew
from support.vectors import in_utm, mapped, table

LINES = [shapely.LineString(in_utm([(10 + k, 10), (10 + k, 50)])) for k in range(9)]


def assert_refused(path, size, read):
    whole = path.read_bytes()
    path.write_bytes(whole[:size])
    with pytest.raises(ew.EarthworksError, match="cut short"):
        read()
    path.write_bytes(whole)


@pytest.mark.parametrize("index", ["YES", "NO"])
def test_flatgeobuf(tmp_path, index):
    path, layer = tmp_path / "a.fgb", {"geometry_type": "LineString", "crs": "EPSG:32632"}
    pyogrio.raw.write(path, shapely.to_wkb(LINES), [], [], **layer, SPATIAL_INDEX=index)
    assert len(ew.read_edits(path, mapped(), width=1.0)) == 9
    # Features take a multiple of 8 bytes, so some of these end between two of them.
    for size in (*range(8, path.stat().st_size, 200), *range(-200, 0, 8)):
        assert_refused(path, size, lambda: ew.read_edits(path, mapped(), width=1.0))


@pytest.mark.parametrize("size", [8, 40, -20])
def test_a_shapefiles_table(tmp_path, size):
    path = table(tmp_path / "a.shp", LINES, name=list("abcdefghi"))
    assert_refused(tmp_path / "a.dbf", size, lambda: ew.read_edits(path, mapped(), width=1.0))


@pytest.mark.parametrize("name", ["a.asc", "a.xyz", "a.csv"])
def test_text_that_ends_within_a_height(tmp_path, name):
    path, (x, y) = tmp_path / name, np.indices((3, 3)).reshape(2, -1)
    if name == "a.asc":
        ew.write_heightmap(ew.Heightfield(np.full((3, 3), 241.5)), path)
    else:
        np.savetxt(path, np.column_stack([x, y, x * 0 + 241.5]), "%g", header="E N Z")
    path.write_bytes(path.read_bytes().rstrip())
    assert (ew.read_heightmap(path).heights == 241.5).all()
    assert_refused(path, -3, lambda: ew.read_heightmap(path))
