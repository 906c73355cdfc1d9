"""Masks and paint layers on a terrain's tiles, and the names that they may have."""

import numpy as np
import pytest

import earthworks as ew
from support import box, hills
from support.blender import (
    attribute,
    curve,
    grid_mesh,
    live,
    local,
    on_border,
    places,
    terrain_of,
    world,
)
from support.files import with_void
from support.shown import assert_same, shown, shown_afresh

GROUND = hills((17, 21), 3.0)
RING = box(14, 10, 44, 32, 130)
TAKEN = "id", "material_index", "sharp_face", "sharp_edge", "custom_normal", "earthworks_colour"


def level(kind):
    ground, terrain = terrain_of(kind)
    terrain.root.earthworks_terrain.layers = True
    yard = terrain.add_edit(curve(box(30, 30, 60, 60, 130)), blend_width=0.0, paint="yard")
    terrain.add_edit(ew.Corridor([(5, 90), (139, 75)], width=7.0, surface="road", target="follow"))
    live()
    return ground, terrain, yard


@pytest.mark.parametrize("kind", ["created", "adopted", "levels"])
def test_attributes_follow_a_drag_and_are_what_a_fresh_start_gives(kind):
    ground, terrain, yard = level(kind)
    for x in 11.0, 40.0, 66.5:
        yard.curve.location.x = x
        live()
    dragged, layers = shown(terrain), terrain.layers()
    assert layers["yard"].height_at([(111, 45), (45, 45)]).tolist() == [1, 0]
    for obj in (obj for obj in terrain.tiles if len(local(obj))):
        own = ~on_border(world(obj)) | (kind != "levels")
        # The others go by the tiles' own slopes, which differ at a road's shoulders and by level.
        for name, layer in ((name, layers[name]) for name in ("road", "bed", "yard")):
            painted = attribute(obj.data, f"earthworks_layer_{name}")
            np.testing.assert_array_equal(
                painted[own], layer.heights[places(world(obj), ground)][own]
            )
    assert_same(shown_afresh(terrain), dragged)

    terrain.root.earthworks_terrain.layers = False
    live()
    names = [name for obj in terrain.tiles for name in obj.data.attributes.keys()]  # noqa: SIM118
    assert not [name for name in names if name.startswith("earthworks")]


def test_paint_has_no_seam_between_levels_of_detail():
    _, terrain, _ = level("levels")
    terrain.add_edit(ew.Corridor([(9, 9), (139, 40)], width=7.0, surface="road", target="follow"))
    terrain.root.earthworks_terrain.active = -1
    terrain.show_detail((140, 10, 144, 40))
    tiles = [(world(obj), obj.data) for obj in terrain.tiles if len(local(obj))]
    compared = 0
    for coarse, mesh in tiles:
        for fine, other in tiles:
            ours, theirs = (each[:, 0] == coarse[:, 0].max() for each in (coarse, fine))
            theirs &= (fine[:, 1] >= coarse[:, 1].min()) & (fine[:, 1] <= coarse[:, 1].max())
            if theirs.any() and np.ptp(fine[:, 0]) < np.ptp(coarse[:, 0]):
                one, two = (attribute(each, "earthworks_edge_road") for each in (mesh, other))
                laid = np.interp(fine[theirs, 1], coarse[ours, 1], one[ours])
                np.testing.assert_allclose(two[theirs], laid, atol=1e-5)
                compared += np.count_nonzero(laid)
    assert compared


@pytest.mark.parametrize("name", TAKEN)
def test_a_mask_may_not_have_a_name_that_is_taken_but_a_layer_may(name):
    terrain = ew.Terrain.adopt(grid_mesh(GROUND))
    with pytest.raises(ew.EarthworksError, match=f"'{name}', is in use"):
        terrain.add_edit(curve(RING), mask=name)
    edit = terrain.add_edit(curve(RING), paint=name)
    terrain.root.earthworks_terrain.layers = True
    terrain.update()
    assert attribute(terrain.tiles[0].data, f"earthworks_layer_{name}").max() == 1
    edit.curve.earthworks.mask = name
    assert "is in use" in edit.error


def test_a_mask_with_a_line_separator_in_its_name_is_removed_with_its_edit():
    terrain = ew.Terrain.create(GROUND)
    edit = terrain.add_edit(curve(RING), mask="a\u2028b")
    terrain.update()
    assert "a\u2028b" in terrain.tiles[0].data.attributes
    terrain.remove_edit(edit)
    terrain.update()
    assert "a\u2028b" not in terrain.tiles[0].data.attributes


@pytest.mark.parametrize("kind", ["created", "adopted", "levels"])
def test_masks_are_attributes_and_arrays(kind):
    ground, terrain = terrain_of(kind)
    terrain.root.earthworks_terrain.masks = True
    edit = terrain.add_edit(curve(box(30, 30, 60, 60, 130)), blend_width=12.0, mask="yard")
    live()
    edit.curve.location.x = 60
    live()
    masks = terrain.masks()
    assert masks["yard"].height_at([(100, 45), (126, 45), (45, 45)]) == pytest.approx([1, 0.5, 0])
    change = terrain.heightfield().heights - ground.heights
    np.testing.assert_allclose(masks["earthworks_change"].heights, change, atol=1e-4)
    for obj in (obj for obj in terrain.tiles if len(local(obj))):
        for name, mask in masks.items():
            wanted = mask.heights[places(world(obj), ground)]
            np.testing.assert_allclose(attribute(obj.data, name), wanted, atol=1e-4)
    terrain.root.earthworks_terrain.masks, edit.mask = False, ""
    live()
    assert not any(name in obj.data.attributes for obj in terrain.tiles for name in masks)


def test_a_void_puts_no_nan_into_the_attributes_that_shaders_read():
    terrain = ew.Terrain.create(with_void(hills()))
    terrain.root.earthworks_terrain.masks = True
    terrain.add_edit(curve(box(15, 5, 40, 25, 130)), blend_width=5.0)
    live()
    for name in "earthworks_weight", "earthworks_inside", "earthworks_change":
        values = np.concatenate([attribute(obj.data, name) for obj in terrain.tiles])
        assert np.isfinite(values).all() and values.any()
