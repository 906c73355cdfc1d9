"""A baked level is judged by a twin whose edits are still live."""

import bpy
import numpy as np
import pytest

import earthworks as ew
from support import box, hills
from support.blender import attribute, grid_tiles, live, reopen, select, world

GROUND = hills((41, 141), 1.0)
BANK = {"cut_angle": 45.0, "fill_angle": 35.0, "height": float(GROUND.heights.mean())}
ROAD = ew.Corridor(
    [(5, 10), (135, 16)], width=5.0, surface="road", meet=False, protect=False, **BANK
)
YARD = ew.Area(box(30, 24, 50, 36), paint="yard", bank_paint="moss", mask="Built", **BANK)
#: It digs through the road, and paints over it.
PIT = ew.Area(box(120, 8, 132, 22), paint="pit", height=80.0, blend_width=4.0)


def twins(kind):
    adopted = kind == "adopted"
    for _ in range(2):
        made = ew.Terrain.adopt(grid_tiles(GROUND)) if adopted else ew.Terrain.create(GROUND)
        made.add_edit(ROAD)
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
    baked, twin = twins(kind)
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
    paving = world(bpy.data.objects[f"{terrain.root.name} Roads Baked"])
    assert np.abs(np.nanmedian(terrain.height_at(paving) - paving[:, 2])) < 0.5


def test_a_terrain_that_is_baked_with_no_surfaces_shows_them_once_it_is_asked():
    terrain = next(twins("created"))
    terrain.bake()
    roads = bpy.data.objects["Terrain Roads Baked"]
    assert roads.hide_render and not roads.visible_get()
    terrain.add_surfaces()
    assert roads.visible_get() and not roads.hide_render and len(roads.data.polygons)
