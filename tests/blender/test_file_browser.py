"""An import gives the same through the file browser as it does for a dropped file."""

import bpy
import pytest

import earthworks as ew
from support import hills
from support.files import feature, geojson


@pytest.mark.parametrize(("given", "grade"), [({}, None), ({"max_grade": 0.25}, 0.25)])
def test_lines_are_held_to_a_grade_only_if_one_is_given(tmp_path, given, grade):
    terrain = ew.Terrain.create(hills((41, 41), 5.0))
    path = geojson(tmp_path / "a.geojson", feature("LineString", [(10, 100), (190, 110)]))
    bpy.ops.earthworks.import_edits(filepath=str(path), browsing=True, **given)
    assert terrain.edits[0].max_grade == grade
