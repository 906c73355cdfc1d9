"""A baked level is judged by a twin whose edits are still live."""

from dataclasses import replace

import bpy
import numpy as np
import pytest
from PIL import Image

import earthworks as ew
from support import box, hills
from support.blender import attribute, grid_tiles, live, reopen, select, world
from support.engines import read_glb

GROUND = hills((41, 141), 1.0)
BANK = {"cut_angle": 45.0, "fill_angle": 35.0, "height": float(GROUND.heights.mean())}
ROAD = ew.Corridor(
    [(5, 10), (135, 16)], width=5.0, surface="road", meet=False, protect=False, **BANK
)
YARD = ew.Area(box(30, 24, 50, 36), paint="yard", bank_paint="moss", mask="Built", **BANK)
#: It digs through the road, and paints over it.
PIT = ew.Area(box(120, 8, 132, 22), paint="pit", height=80.0, blend_width=4.0)


def twins(kind, road=ROAD):
    adopted = kind == "adopted"
    for _ in range(2):
        made = ew.Terrain.adopt(grid_tiles(GROUND)) if adopted else ew.Terrain.create(GROUND)
        made.add_edit(road)
        made.add_edit(YARD)
        made.add_material()
        yield made


def assert_alike(baked, twin, within=1e-4, share=1.0):
    found, wanted = baked.layers(), twin.layers()
    assert list(found) == list(wanted) and wanted["road"].heights.sum() > 100
    pairs = [(found[name].heights, wanted[name].heights) for name in wanted]
    pairs.append((baked.masks()["Built"].heights, twin.masks()["Built"].heights))
    for one, other in zip(baked.tiles, twin.tiles, strict=True):
        for name in "earthworks_layer_cut", "earthworks_edge_road", "earthworks_edge_moss", "Built":
            pairs.append((attribute(one.data, name), attribute(other.data, name)))
    for one, other in pairs:
        assert (np.abs(one - other) <= within).mean() >= share


@pytest.mark.parametrize("kind", ["created", "adopted"])
def test_paint_stays_through_bakes_later_edits_and_reopening(kind, tmp_path):
    baked, twin = twins(kind, replace(ROAD, surface="ground", paint="road"))  # cells hold that
    baked.bake()
    assert not baked.edits
    assert_alike(baked, twin)
    for terrain in baked, twin:
        terrain.add_edit(PIT)
    assert_alike(baked, twin)
    baked.bake()
    names = baked.root.name, twin.root.name
    reopen(tmp_path / "baked.blend")
    baked, twin = (ew.Terrain.of(bpy.data.objects[name]) for name in names)
    assert_alike(baked, twin)
    for terrain in baked, twin:
        terrain.resample(crop=(20, 0, 140, 40))
    assert_alike(baked, twin)
    for terrain in baked, twin:
        terrain.resample(cell_size=0.5)
    assert_alike(baked, twin, within=0.15, share=0.95)  # finer cells have another brush
    for terrain in baked, twin:
        terrain.delete()
    assert not bpy.data.palettes


@pytest.mark.parametrize("kind", ["created", "adopted"])
def test_paint_and_paving_go_along_with_the_terrain(kind):
    terrain = next(twins(kind))
    terrain.add_surfaces()
    terrain.bake()
    before = [attribute(obj.data, "earthworks_layer_road") for obj in terrain.tiles]
    terrain.root.location, terrain.root.rotation_euler.z = (300, -20, 4), 0.5
    live()
    if kind == "adopted":
        select(*terrain.tiles)
        bpy.ops.object.origin_set(type="ORIGIN_GEOMETRY")
    terrain.root.earthworks_terrain.masks = True  # which has every tile written again
    terrain.update()
    for obj, wanted in zip(terrain.tiles, before, strict=True):
        # The brush follows the cells, which are others on a mesh that has been turned.
        np.testing.assert_allclose(attribute(obj.data, "earthworks_layer_road"), wanted, atol=0.25)
    paving = world(terrain.surfaces["roads"])
    assert np.nanmedian(np.abs(terrain.height_at(paving) - paving[:, 2])) < 0.02


def test_a_terrain_that_is_baked_with_no_surfaces_shows_them_once_it_is_asked():
    terrain = next(twins("created"))
    terrain.bake()
    assert not terrain.surfaces
    assert np.ptp(world(terrain.add_surfaces()["roads"])[:, 0]) == pytest.approx(135, abs=0.1)


@pytest.mark.parametrize("surfaces", [False, True])
def test_a_baked_level_exports_as_it_did(surfaces, tmp_path):
    terrain = ew.Terrain.create(hills((127, 127), 0.5))  # a size that Unreal takes
    level = {**BANK, "wall_height": 1.0, "meet": False}
    first = ew.Corridor([(5, 10), (60, 12)], width=5.0, surface="road", paint="track", **level)
    lake = ew.Area(box(20, 28, 40, 36), surface="water", **BANK)
    last = ew.Corridor([(5, 55), (60, 55)], width=4.0, surface="road", height=100.0, meet=False)
    terrain.add_edit(first)
    terrain.add_edit(lake)
    later = terrain.add_edit(last)
    if surfaces:
        terrain.add_surfaces()
    terrain.export_level(tmp_path / "live", preset="unreal")
    later.mute = True
    terrain.bake()
    later.mute = False
    terrain.bake()
    terrain.export_level(tmp_path / "baked", preset="unreal")
    images = sorted(path.name for path in (tmp_path / "live").glob("layer_*"))
    assert "layer_track.png" in images
    for name in images:
        live_map, baked_map = (Image.open(tmp_path / each / name) for each in ("live", "baked"))
        np.testing.assert_allclose(np.array(baked_map, int), np.array(live_map, int), atol=1)
    wanted, found = (read_glb(tmp_path / each / "surfaces.glb") for each in ("live", "baked"))
    assert {"Road", "Water", "Wall"} <= wanted.keys()
    for name in "Road", "Water", "Wall":
        ours, theirs = (np.sort(each[name][0].reshape(-1, 3), axis=0) for each in (found, wanted))
        np.testing.assert_allclose(ours, theirs, atol=1e-4)


def test_what_is_instanced_on_a_surface_is_exported(tmp_path):
    terrain = next(twins("created"))
    roads = terrain.add_surfaces()["roads"]
    bpy.ops.mesh.primitive_cube_add()
    lamp = bpy.context.object
    lamp.data.materials.append(bpy.data.materials.new("Lamp"))
    lamp.parent, roads.instance_type = roads, "VERTS"
    terrain.export_level(tmp_path, preset="unreal")
    assert len(read_glb(tmp_path / "surfaces.glb")["Lamp"][0]) == 12 * len(roads.data.vertices)
