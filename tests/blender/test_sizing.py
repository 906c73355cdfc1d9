"""Sizes that were chosen to suit the cells follow them. Those that the user set stay."""

import math

import bpy
import numpy as np
import pytest

import earthworks as ew
from support import box
from support.blender import curve, grid_mesh, reopen, select

ops = bpy.ops.earthworks
LINE = [(20, 100, 0), (180, 100, 0)]
SIZES = "width", "blend_width", "margin", "smoothing", "offset", "limit", "depth", "shore_width"


def level(cell, side=200):
    return ew.Heightfield(np.zeros((round(side / cell) + 1,) * 2), cell)


def road(terrain, **options):
    return terrain.add_edit(curve(LINE, closed=False), preset="road", **options)


def sizes(edit):
    return {name: getattr(edit, name) or 0.0 for name in SIZES}


@pytest.mark.parametrize("how", ["given", "attribute", "panel"])
def test_a_road_of_six_metres_is_that_wide_on_finer_cells(how):
    terrain = ew.Terrain.create(level(5))
    edit = road(terrain, width=6.0 if how == "given" else None, offset=1.0)
    (edit.curve.earthworks if how == "panel" else edit).width = 6.0
    terrain.resample(cell_size=1.0)
    across = np.count_nonzero(terrain.heightfield().heights[:, 100] > 0.999)
    assert across == 1 + 2 * math.floor(3 + math.sqrt(2))


@pytest.mark.parametrize("preset", [None, "pad", "road", "river", "lake"])
@pytest.mark.parametrize("change", ["resample", "resize", "adopted"])
def test_sizes_are_those_of_a_new_edit(preset, change):
    def added(terrain, scale=1):
        return terrain.add_edit(curve(np.array(box(90, 90, 110, 110, 0)) * scale), preset=preset)

    adopted = change == "adopted"
    terrain = ew.Terrain.adopt(grid_mesh(level(10))) if adopted else ew.Terrain.create(level(10))
    edit = added(terrain)
    before = sizes(edit)
    if change == "resize":
        select(terrain.root)
        ops.resize(size=(600, 600))
        wanted = added(ew.Terrain.create(level(30, 600)), 3)
    else:
        terrain.resample(cell_size=4.0)
        wanted = added(ew.Terrain.create(level(4)))
    assert sizes(edit) == pytest.approx(sizes(wanted))
    assert sizes(edit) != before


def test_a_size_that_is_set_to_what_it_was_stays():
    terrain = ew.Terrain.create(level(5))
    edits = road(terrain, width=20.0), road(terrain), road(terrain)
    edits[1].width = edits[1].width
    shape = terrain.add_edit(ew.Corridor(LINE, width=20.0, margin=5 * math.sqrt(2)))
    terrain.resample(cell_size=2.5)
    assert [edit.width for edit in (*edits, shape)] == [20, 20, 10, 20]
    assert shape.margin == pytest.approx(5 * math.sqrt(2))


def test_cropping_changes_no_size():
    terrain = ew.Terrain.create(level(5))
    edit = road(terrain)
    before = sizes(edit)
    terrain.resample(crop=(80, 80, 120, 120))
    assert sizes(edit) == before


def test_every_way_of_making_an_edit_is_remembered_in_the_file(tmp_path):
    terrain = ew.Terrain.create(level(5))
    points = [{"name": "", "position": point} for point in LINE]
    ops.draw(shape="LINE", preset="ROAD", points=points)
    terrain.add_edit(ew.Corridor(LINE, width=1.0))
    ops.apply_preset(preset="ROAD")
    ops.duplicate_edit()
    select(curve(LINE, closed=False))
    ops.add_edit(preset="ROAD")
    bpy.ops.mesh.primitive_cube_add(size=20, location=(50, 50, 10))
    ops.pad_under_objects()
    road(terrain)
    reopen(tmp_path / "saved.blend")
    terrain = ew.Terrain.of(bpy.data.objects["Terrain"])
    terrain.resample(cell_size=4.0)
    assert [edit.margin for edit in terrain.edits] == pytest.approx([4 * math.sqrt(2)] * 6)
