"""Every release must open the files of earlier ones.

`terrain_v1.blend` was saved by Blender 4.2 from the ground and edits below. Never make it again:
a new format gets a file of its own.
"""

import bpy
import pytest

import earthworks as ew
from support import ROOT, box, hills
from support.blender import assert_shows, live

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
