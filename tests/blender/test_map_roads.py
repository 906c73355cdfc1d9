"""A map's roads as curves: their levels, their properties, and their sections."""

import csv
import json

import bpy
import numpy as np
import pytest

import earthworks as ew
from support import box
from support.blender import reopen, select
from support.files import geojson
from support.interchanges import list_rises, stack, way

ops = bpy.ops.earthworks
FLAT = ew.Heightfield(np.full((51, 51), 50.0), cell_size=20.0)


def import_map(tmp_path, *features, ground=FLAT):
    terrain = ew.Terrain.create(ground)
    select(terrain.root)
    ops.import_edits(filepath=str(geojson(tmp_path / "map.geojson", *features)), surfaces=False)
    return terrain


def export_properties(tmp_path):
    ops.export_edits(filepath=str(tmp_path / "out.geojson"))
    features = json.loads((tmp_path / "out.geojson").read_text())["features"]
    return [{k: v for k, v in it["properties"].items() if k != "earthworks"} for it in features]


def test_a_stack_has_the_levels_that_a_script_gets_and_exports_them(tmp_path):
    edits = import_map(tmp_path, *stack((0, 2, 1))).edits
    names = [edit.curve.name for edit in edits]
    found = list_rises(names, edits)
    export_properties(tmp_path)
    for name in "map.geojson", "out.geojson":
        expected = list_rises(names, ew.resolve(ew.read_edits(tmp_path / name, FLAT), FLAT))
        assert list(found) == list(expected) == ["AB", "AC", "BC"]
        np.testing.assert_allclose([*found.values()], [*expected.values()], atol=0.05)


def test_a_tunnel_that_ends_inside_a_hill_runs_level(tmp_path):
    heights = np.interp(np.indices((51, 51))[1], (22, 30), (50, 250))
    tunnel = way((400, 500), (600, 520), (713.3, 590), highway="primary", tunnel="yes")
    features = way((100, 500), (400, 500), highway="primary"), tunnel
    (edit,) = import_map(tmp_path, *features, ground=ew.Heightfield(heights, 20.0)).edits
    np.testing.assert_allclose(edit.alignment.points[:, 2], 50, atol=0.01)


def test_properties_are_kept_saved_and_written_back(tmp_path):
    tags = {"highway": "track", "name": "Mill Lane", "id": 12_345_678_901, "lit": True, "fee": 1.5}
    odd = {"nodes": [1, "a"], "cell": 2**55, "k" * 70: "x\0", "earthworks_tile": 1, "location": "x"}
    import_map(tmp_path, way((0, 50), (90, 50), **tags), way((0, 90), (90, 90), **tags, **odd))
    reopen(tmp_path / "saved.blend")
    curve = bpy.data.objects["Mill Lane"]
    assert {key: curve[key] for key in tags} == tags
    curve["fee"], curve.name = 2.0, "Toll Road"
    select(curve)
    first, second = export_properties(tmp_path)
    assert first == tags | {"fee": 2.0, "name": "Toll Road"} and isinstance(first["id"], int)
    assert second == tags | {
        "nodes": '[1, "a"]',
        "cell": str(2**55),
        "k" * 63: "x",
        "location": "x",
    }


@pytest.mark.parametrize(
    ("system", "unit", "size"), [("METRIC", "m", 0.5), ("IMPERIAL", "ft", 0.5 / 0.3048)]
)
def test_sections_are_exported_in_the_scenes_units(tmp_path, system, unit, size):
    settings = bpy.context.scene.unit_settings
    settings.system, settings.scale_length = system, 0.5
    terrain = ew.Terrain.create(FLAT)
    line = [(100, 500, 52), (300, 500, 52)]
    edit = terrain.add_edit(ew.Corridor(line, width=8.0, fill_angle=45.0, ends="flat"))
    assert edit.sections(interval=50).fill[2] == pytest.approx(20 * 50, rel=0.005)
    select(edit.curve)
    ops.export_sections(filepath=str(tmp_path / "a.csv"), interval=50)
    terrain.export_sections(edit, tmp_path / "b.csv", interval=50)
    assert (tmp_path / "a.csv").read_bytes() == (tmp_path / "b.csv").read_bytes()
    with (tmp_path / "a.csv").open(encoding="utf-8-sig") as file:
        row = list(csv.DictReader(file, quoting=csv.QUOTE_NONNUMERIC))[2]
    found = row[f"X ({unit})"], row[f"Design ({unit})"], row[f"Fill ({unit}³)"]
    assert found == pytest.approx((200 * size, 52 * size, 1000 * size**3), rel=0.005)
    with pytest.raises(ew.EarthworksError, match="has no sections"):
        terrain.export_sections(
            terrain.add_edit(ew.Area(box(0, 0, 9, 9), height=1.0)), tmp_path / "c.svg"
        )
