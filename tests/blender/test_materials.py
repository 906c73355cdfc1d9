"""The ground's material, and those of roads, water and walls."""

import bpy
import pytest

from earthworks.scene.materials.surfaces import default_material


@pytest.mark.parametrize("kind", ["road", "water", "wall", "side"])
def test_a_default_material_is_made_once_for_each_scale(kind):
    material = default_material(kind)
    material.name = "Mine now"
    assert default_material(kind) == material != default_material(kind, 100.0)
    assert all(link.is_valid for link in material.node_tree.links)
    assert not bpy.data.images
