"""A small level with surfaces, and ways to tell where its road is."""

import bpy
import pytest

import earthworks as ew
from support import box, ground_from, seams
from support.blender import (
    world,
)


def road(y, z=5.0):
    paved = {"surface": "road", "meet": False}
    return ew.Corridor([(20, y, z), (100, y, z)], width=6.0, blend_width=4.0, **paved)


def level():
    """A road along y = 20 at a height of 5, and a lake at -1."""
    made = ew.Terrain.create(ground_from(lambda x, y: 0 * x, 120, 2.0), name="Land")
    made.add_edit(ew.Area(box(30, 80, 70, 110, -1), surface="water", depth=2.0, shore_width=8.0))
    made.add_edit(road(20)).curve.name = "Road"
    made.add_surfaces()
    return made


def terrain():
    return ew.Terrain.of(bpy.data.objects["Land"])


def middle(obj):
    """The y and the top of a road that runs east."""
    points = world(obj)
    return pytest.approx(
        ((points[:, 1].min() + points[:, 1].max()) / 2, points[:, 2].max()), abs=0.1
    )


def move_road(y, z=0.0):
    bpy.data.objects["Road"].delta_location = 0, y, z


def notes():
    return seams.notes_shown(terrain())
