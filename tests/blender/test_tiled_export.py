"""File > Export can write a terrain as tiles."""

import bpy

import earthworks as ew
from support import box, hills, same_bits
from support.blender import select


def test_the_tiles_have_the_size_asked_for_and_make_the_graded_terrain(tmp_path):
    terrain = ew.Terrain.create(hills((33, 65)))
    select(terrain.add_edit(ew.Area(box(20, 10, 40, 20, 120), blend_width=5.0)).curve)
    bpy.ops.earthworks.export_heightmap(filepath=str(tmp_path / "hills.r32"), tile_size=33)
    paths = sorted(tmp_path.glob("*.r32"))
    assert [path.stat().st_size for path in paths] == [4 * 33 * 33] * 2
    assert same_bits(ew.read_heightmap(paths).heights, terrain.heightfield().heights)
