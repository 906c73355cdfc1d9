"""Every release must open the files of earlier ones.

`terrain_v1.blend` was saved by Blender 4.2 from the ground and edits below. `level_v1.blend` was
saved by it too, and `level_v1.geojson` has its edits. They hold what is optional in format 1:
junctions, a bridge, rough and drawn banks, walls, paint, a mesh's outline, and the surfaces.
Never make them again: a new format gets files of its own.
"""

import bpy
import numpy as np
import pytest
import shapely

import earthworks as ew
from support import ROOT, box, hills
from support.blender import assert_shows, attribute, live, local, vertices

GROUNDS = {
    "Created": hills((25, 31), (2.0, 2.5), (500_000.0, 4_000_000.0)),
    "Adopted": hills((21, 21), 3.0),
}


def edits_on(ground):
    def placed(points):
        return [(x + ground.origin[0], y + ground.origin[1], *z) for x, y, *z in points]

    road = placed([(3.5, 50.25, 104), (30.5, 40.25, 108), (55.5, 52.25, 106)])
    return [
        ew.Area(placed(box(8, 8, 30, 28)), holes=[placed(box(15, 15, 21, 21))], height=110.0,
                blend_width=8.0, profile="smooth", mask="yard"),
        ew.Corridor(road, width=5.0, cut_angle=45.0, fill_angle=30.0, section="crown", depth=0.25,
                    radius=[1, 1.5, 1], tilt=[0, 5, 0], gaps=[(10, 20)], ends="flat"),
        ew.Area(placed(box(38, 6, 56, 24)), target="lowest", mode="cut", depth=3.0,
                shore_width=6.0, blend_width=4.0),
    ]  # fmt: skip


@pytest.mark.parametrize("name", GROUNDS)
def test_a_file_of_format_1_opens_and_stays_live(name):
    bpy.ops.wm.open_mainfile(filepath=str(ROOT / "tests" / "fixtures" / "terrain_v1.blend"))
    ground, terrain = GROUNDS[name], ew.Terrain.of(bpy.data.objects[name])
    edits = edits_on(ground)
    assert_shows(terrain, ground.apply(edits), atol=0.01)
    assert [edit.mute for edit in terrain.edits] == [False, False, False, True]
    assert "yard" in terrain.tiles[0].data.attributes
    terrain.remove_edit(terrain.edits[0])
    live()
    assert_shows(terrain, ground.apply(edits[1:]), atol=0.01)
    for edit in terrain.edits:
        edit.mute = True
    live()
    assert_shows(terrain, ground, atol=0)


def assert_kept(heights, saved, terrain):
    """Footprints keep their heights, and landforms their shapes. Banks may move a little."""
    moved, places = np.abs(heights - saved[:, 2]), shapely.points(saved[:, :2])
    path = ROOT / "tests" / "fixtures" / "level_v1.geojson"
    edits = ew.read_edits(path, terrain.heightfield(graded=False))
    river = next(shapely.LineString(it.points) for it in edits if it.target == "downhill")
    for edit in edits:
        if isinstance(edit, ew.Area):
            on = shapely.contains(shapely.Polygon(edit.lines[0]), places)
        else:
            on = shapely.dwithin(shapely.LineString(edit.points), places, edit.width / 2)
        if edit.surface == "road":  # its bridge is no footprint
            on &= shapely.distance(river, places) > 20
        assert moved[on].max() < (0.02 if edit.target == "relative" else 0.15)
    assert np.mean(moved < 0.1) > 0.98 and moved.max() < 2


def test_a_finished_level_of_format_1_keeps_its_heights_and_surfaces():
    path = ROOT / "tests" / "fixtures" / "level_v1.blend"
    with bpy.data.libraries.load(str(path)) as (stored, wanted):  # meshes alone, as they were saved
        wanted.meshes = [name for name in stored.meshes if "Tile" in name]
    saved = np.concatenate([attribute(mesh, "position") for mesh in wanted.meshes])

    bpy.ops.wm.open_mainfile(filepath=str(path))
    terrain = ew.Terrain.of(bpy.data.objects["Level"])
    ground = terrain.heightfield(graded=False)
    assert np.ptp(saved[:, 2] - ground.height_at(saved)) > 15
    from_file = ground.apply(ew.read_edits(path.with_suffix(".geojson"), ground))
    for graded in terrain.heightfield(), from_file:
        assert_kept(graded.height_at(saved), saved, terrain)
    assert {"yard", "scree"} <= {*terrain.layers()}

    meshes = [terrain.surfaces[kind] for kind in ("roads", "water", "walls")]
    before = [local(obj) for obj in meshes]
    for mute in True, False:
        for edit in terrain.edits:
            edit.mute = mute
        live()
        assert [len(local(obj)) == 0 for obj in meshes] == [mute] * 3
    assert_kept(vertices(terrain.tiles)[:, 2], saved, terrain)
    for obj, points in zip(meshes, before, strict=True):
        for corner in np.min, np.max:
            np.testing.assert_allclose(corner(local(obj), 0), corner(points, 0), atol=0.1)
