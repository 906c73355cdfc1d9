"""Sea and Fill Hollow, and the water's attributes in Blender and in exports."""

import json
import struct
from collections import defaultdict

import bpy
import numpy as np
import pytest

import earthworks as ew
from support import box, ground_from
from support.blender import live, select, world


def coast():
    """Land west of x = 60, and a flat sea at 0."""
    return ew.Terrain.create(ground_from(lambda x, y: np.maximum(60 - x, 0) / 5, 128, 2.0))


def bowl():
    """A hollow about (64, 64), whose rim of radius 40 is at 10."""
    ground = ground_from(lambda x, y: 10 - np.abs(np.hypot(x - 64, y - 64) - 40) / 4, 128, 2.0)
    return ew.Terrain.create(ground)


def seen_from_above(x, y):
    hit, place, _, _, obj, _ = bpy.context.scene.ray_cast(
        bpy.context.evaluated_depsgraph_get(), (x, y, 99), (0, 0, -1)
    )
    return (obj.name.split()[-1], round(place.z, 2)) if hit else None


def test_the_button_makes_one_sea_at_the_bottom_of_the_stack():
    made = coast()
    made.add_edit(ew.Area(box(10, 10, 20, 20), preset="pad"))
    select(made.root)
    assert bpy.ops.earthworks.add_sea() == {"FINISHED"}
    live()
    assert [each.flood for each in made.edits] == [True, False] and made.edits[0].height == 0
    assert seen_from_above(100, 50) == ("Water", 0) and made.height_at([(100, 50)])[0] < -0.3
    assert made.add_sea(3.0).curve == made.edits[0].curve and len(made.edits) == 2
    live()
    assert seen_from_above(50, 50) == ("Water", 3) and seen_from_above(40, 50)[0] != "Water"


def test_the_shore_follows_a_later_edit():
    made = coast()
    made.add_sea()
    dock = made.add_edit(ew.Area(box(20, 40, 70, 50), height=-2.0, blend_width=2.0))
    live()
    assert seen_from_above(30, 45) == ("Water", 0)
    dock.curve.location.y += 40
    live()
    assert seen_from_above(30, 85) == ("Water", 0) and seen_from_above(30, 45)[0] != "Water"


def test_the_horizon_is_the_materials_and_leaves_the_bounds_alone():
    made = coast()
    made.add_sea()
    made.update()
    water = made.surfaces["water"]
    assert np.abs(world(water)[:, :2] - 64).max() < 0.6 * 140
    moves = [each.vector.length for each in water.data.attributes["earthworks_horizon"].data]
    assert max(moves) > 100 * 128 and water.active_material.displacement_method == "DISPLACEMENT"


def test_a_hollow_is_filled_and_its_lake_stays_editable():
    made = bowl()
    select(made.root)
    assert bpy.ops.earthworks.fill_lake(place=(70, 60)) == {"FINISHED"}
    live()
    (lake,) = made.edits
    assert 9.2 < lake.height < 10 and seen_from_above(64, 90) == ("Water", round(lake.height, 2))
    assert seen_from_above(64, 112)[0] != "Water"
    with pytest.raises(ew.EarthworksError, match="under water already"):
        made.fill_lake((64, 64))
    with pytest.raises(ew.EarthworksError, match="in no hollow"):
        made.fill_lake((5, 5))
    lake.height = 4.0
    live()
    assert seen_from_above(64, 70) == ("Water", 4) and len(made.edits) == 1


def test_a_hollow_that_dips_under_the_sea_is_filled_to_its_own_sill():
    made = bowl()
    made.add_sea(2.0)
    assert made.fill_lake((64, 64)).height > 9


def test_a_lake_goes_below_the_road_that_it_would_drown():
    made = bowl()
    low = {"width": 4.0, "target": "relative", "surface": "road"}
    made.add_edit(ew.Corridor([(40, 64), (90, 64)], **low))
    made.add_edit(ew.Corridor([(2, 2), (2, 60)], **low))
    assert made.fill_lake((64, 70)).curve == made.edits[0].curve


def test_a_baked_sea_stays():
    made = coast()
    made.add_sea(1.0)
    before = made.heightfield().heights
    made.bake()
    live()
    assert not made.edits and seen_from_above(100, 50) == ("Water", 1)
    assert np.allclose(made.heightfield().heights, before, atol=1e-4)


def read_water(path):
    """The attributes of a .glb's water, by name."""
    content = path.read_bytes()
    (length,) = struct.unpack_from("<I", content, 12)
    document, data = json.loads(content[20 : 20 + length]), content[28 + length :]
    (mesh,) = (each for each in document["meshes"] if each["name"].startswith("Water"))
    found = defaultdict(list)
    for name, index in (it for each in mesh["primitives"] for it in each["attributes"].items()):
        accessor = document["accessors"][index]
        view = document["bufferViews"][accessor["bufferView"]]
        values = np.frombuffer(data, "<f4", view["byteLength"] // 4, view["byteOffset"])
        found[name].append(values.reshape(accessor["count"], -1))
    return {name: np.concatenate(parts) for name, parts in found.items()}


@pytest.mark.parametrize("reshaped", [False, True])
def test_an_export_has_depth_and_flow_but_no_horizon(tmp_path, reshaped):
    made = coast()
    made.add_sea()
    channel = {"surface": "water", "width": 6.0, "section": "u", "depth": 1.0}
    made.add_edit(ew.Corridor([(20, 20, 8), (20, 100, 7)], **channel))
    if reshaped:
        made.surfaces["water"].modifiers.new("Triangulate", "TRIANGULATE")
    made.export_mesh(tmp_path / "coast.glb", texture_size=16)
    water = read_water(tmp_path / "coast.glb")
    x, up, south = water["POSITION"].T
    assert x.max() == pytest.approx(128) and south.max() == pytest.approx(0, abs=1e-3)
    true = up - made.height_at(np.column_stack([x, -south]).clip(0, 128))
    assert np.abs(water["TEXCOORD_2"][:, 0] - true).max() < 0.02
    # With two custom attributes, Blender's importer fails for some seeds of Python's hashes.
    assert [name for name in water if name.startswith("_")] == ["_FLOW"]
    assert (water["TEXCOORD_1"][up > 1, 1] < -0.3).all() and not water["_FLOW"][up < 1].any()
    alpha, is_inland = water["COLOR_0"][:, 3], (np.abs(x - 64) < 50) & (np.abs(south + 64) < 50)
    assert np.abs(1 - 0.75 * 0.6 ** true.clip(0) - alpha)[is_inland].max() < 0.01
    assert (alpha[x > 127.99] > 0.999).all(), "the terrain's border does not show through the sea"
    blends = (tmp_path / "coast.glb").read_bytes().count(b'"alphaMode":"BLEND"')
    assert blends == 2, "the river's material and the sea's, but not the ground's"


def test_the_seas_bounds_leave_eevees_shadows_their_precision():
    made = coast()
    made.add_sea()
    grown = made.surfaces["water"].material_slots[0].material.max_vertex_displacement
    assert grown > 1000 and np.spacing(np.float32(2 * grown)) < 0.005


def test_water_follows_a_terrain_that_is_turned_and_moved():
    made = bowl()
    made.root.rotation_euler.z, made.root.location = np.pi / 2, (500, 0, 30)
    live()
    made.add_sea(31.0)
    lake = made.fill_lake((436, 64))
    live()
    assert 39 < lake.height < 40 and seen_from_above(436, 80) == ("Water", round(lake.height, 2))
    assert seen_from_above(498, 2) == ("Water", 31)
