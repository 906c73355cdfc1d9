"""An edit's sizes never go by the cells."""

import bpy
import numpy as np
import pytest

import earthworks as ew
from support import box
from support.blender import PRESETS, curve, select

LINE = [(20, 100, 0), (180, 100, 0)]
RING = box(90, 90, 110, 110, 0)


def level(cell, side=200):
    return ew.Terrain.create(ew.Heightfield(np.zeros((round(side / cell) + 1,) * 2), cell))


def test_every_preset_is_among_those_that_are_tested():
    offered = bpy.ops.earthworks.apply_preset.get_rna_type().properties["preset"].enum_items
    assert {item.identifier.lower() for item in offered} == {"plain", *PRESETS}


@pytest.mark.parametrize("preset", PRESETS)
def test_a_preset_is_what_it_is_on_arrays_whatever_the_cells(preset):
    terrain, along = level(50), PRESETS[preset] is ew.Corridor
    kind, shape = (ew.Corridor, LINE) if along else (ew.Area, RING)
    wanted = kind(shape, preset=preset, natural=True, seed=1).options
    edit = terrain.add_edit(curve(shape, closed=not along), preset=preset, natural=True, seed=1)
    del wanted["bank_shape"]
    assert {name: getattr(edit, name) for name in wanted} == pytest.approx(wanted)
    terrain.resample(cell_size=20.0)
    assert {name: getattr(edit, name) for name in wanted} == pytest.approx(wanted)


@pytest.mark.parametrize(("side", "widths"), [(200, [8, 8]), (50, [4, 8])])
def test_resizing_scales_landforms_and_keeps_roads_true_to_size(side, widths):
    terrain = level(10, side)
    road = terrain.add_edit(curve(np.multiply(LINE, side / 200), closed=False), preset="road")
    hill = terrain.add_edit(curve(np.multiply(RING, side / 200)), preset="mountain", offset=4.0)
    before = road.width
    select(terrain.root)
    bpy.ops.earthworks.resize(size=(3 * side, 3 * side))
    assert [before, road.width, hill.offset] == pytest.approx([*widths, 12])
