"""Paint layers on a terrain's tiles."""

import numpy as np
import pytest

import earthworks as ew
from support import box
from support.blender import attribute, curve, live, local, on_border, places, terrain_of, world
from support.shown import assert_same, shown, shown_afresh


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
        for name, layer in layers.items():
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
