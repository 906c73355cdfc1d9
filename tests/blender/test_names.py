"""A name that cannot be stored, or that Blender has a use for, is refused in words."""

import bpy
import pytest

import earthworks as ew
from support import box, hills
from support.blender import attribute, curve, grid_mesh

GROUND = hills((17, 21), 3.0)
RING = box(14, 10, 44, 32, 130)
TAKEN = "id", "material_index", "sharp_face", "sharp_edge", "custom_normal", "earthworks_colour"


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


@pytest.mark.parametrize("name", ["a\udc80", "a\0b"])
def test_a_terrains_name_must_be_one_that_can_be_stored(name):
    mesh = grid_mesh(GROUND)
    for make, source in (ew.Terrain.create, GROUND), (ew.Terrain.adopt, mesh):
        with pytest.raises(ew.EarthworksError, match="lone surrogate"):
            make(source, name=name)
    assert (bpy.data.objects[:], bpy.data.palettes[:]) == ([mesh], [])
