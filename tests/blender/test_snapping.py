"""What the pen snaps to."""

import numpy as np
import pytest

import earthworks as ew
from support import box, seams
from support.blender import live


@pytest.fixture
def terrain():
    """Level ground at 10 m, with a ridge along its northern edge."""
    heights = np.full((201, 201), 10.0)
    heights[180:190] = 90
    terrain = ew.Terrain.create(ew.Heightfield(heights))
    road = [(20, 100, 10), (120, 100, 10)]
    terrain.add_edit(ew.Corridor(road, width=8.0, surface="road", gaps=[(70, 90)]))
    terrain.add_edit(ew.Area(box(150, 80, 190, 120, 10)))
    terrain.add_edit(ew.Corridor([(20, 40, 10), (120, 40, 10)], width=8.0, surface="water"))
    terrain.add_edit(ew.Area(box(150, 20, 190, 60, 10), protect=False))
    return terrain


def snapped(terrain, at, shape="LINE", preset="road", eye=None, near=2.0):
    """The plan's place that a pen over `at` snaps to, and whether that is a corner."""
    aim = np.array([*at, 10.0])
    origin = aim + np.array([0, 0, 100]) if eye is None else np.array(eye, dtype=float)
    distance = np.linalg.norm(aim - origin)
    sight = seams.sight(origin, (aim - origin) / distance, 0.0, near / distance)
    found = seams.start_drawing(terrain, shape, preset).snap(sight)
    return found and (*found.point[:2].round(1).tolist(), found.corner)


@pytest.mark.parametrize(
    ("at", "expected"),
    [
        ((50, 101), (50, 100, False)),
        ((50, 103.5), (50, 100, False)),
        ((50, 105), None),
        ((21, 101), (20, 100, True)),
        ((100, 100), None),  # on the bridge
        ((149, 90), (150, 90, False)),
        ((151, 81), (150, 80, True)),
        ((170, 100), None),
        ((50, 41), None),  # water
        ((149, 40), None),  # unprotected, so no road would meet it
    ],
)
def test_a_road_snaps_to_roads_their_ends_and_pads(terrain, at, expected):
    assert snapped(terrain, at) == expected


def test_water_snaps_only_to_water(terrain):
    assert snapped(terrain, (50, 41), preset="river") == (50, 40, False)
    assert snapped(terrain, (50, 101), preset="river") is None


def test_an_area_takes_only_the_ends_of_a_road(terrain):
    assert snapped(terrain, (50, 101), "POLYGON", "pad") is None
    assert snapped(terrain, (21, 101), "POLYGON", "pad") == (20, 100, True)
    assert snapped(terrain, (149, 90), "RECTANGLE", "pad") == (150, 90, False)


def test_it_reaches_further_from_further_away(terrain):
    assert snapped(terrain, (50, 109), near=10.0) == (50, 100, False)


def test_a_road_behind_a_hill_or_the_eye_is_not_snapped_to(terrain):
    assert snapped(terrain, (50, 101), eye=(50, -100, 60)) == (50, 100, False)
    assert snapped(terrain, (50, 101), eye=(50, 300, 60)) is None
    assert snapped(terrain, (50, 170), eye=(50, 110, 10.01)) is None


def test_it_follows_a_terrain_that_is_turned(terrain):
    for edit in terrain.edits:
        edit.curve.parent = terrain.root
    terrain.root.rotation_euler.z = np.pi / 2
    live()
    assert snapped(terrain, (-101, 50)) == (-100, 50, False)
