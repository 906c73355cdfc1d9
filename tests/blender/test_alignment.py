"""In Blender, an alignment is in the world, and a fall turns with its curve."""

import math

import numpy as np
import pytest

import earthworks as ew

ROAD = {"width": 8.0, "surface": "road", "meet": True, "target": "follow"}


def test_the_line_and_its_junctions_are_in_the_world():
    terrain = ew.Terrain.create(ew.Heightfield(np.zeros((41, 41)), 10.0))
    terrain.root.rotation_euler.z, terrain.root.location = math.pi / 2, (0, 0, 7)
    terrain.update()
    line = [(50, 200), (250, 200), (350, 200)]
    muted = terrain.add_edit(ew.Corridor(line, **ROAD))
    main = terrain.add_edit(ew.Corridor(line, spot_heights=[np.nan, 11, np.nan], **ROAD))
    terrain.add_edit(ew.Corridor([(100, 50), (100, 200)], **ROAD))
    muted.mute = True
    terrain.add_surfaces()

    crest = main.alignment.at(200)
    assert crest[0] == pytest.approx([-200, 250, 11], abs=1e-3)
    assert terrain.height_at(crest) == pytest.approx([11], abs=0.02)
    assert main.alignment.heading(200) == pytest.approx([90])
    assert main.alignment.junctions == ((pytest.approx(50, abs=1), 2),)
    assert muted.alignment is None


def test_a_pad_falls_the_way_that_its_curve_is_turned():
    terrain = ew.Terrain.create(ew.Heightfield(np.zeros((41, 41)), 10.0))
    square = [(150, 150), (250, 150), (250, 250), (150, 250)]
    pad = terrain.add_edit(ew.Area(square, height=5.0, fall=0.02))
    pad.curve.rotation_euler.z = math.pi / 2
    terrain.update()
    assert terrain.height_at([(230, 200), (200, 230)]) == pytest.approx([5, 4.4], abs=1e-3)
