"""The valleys of canyons, mountains and other very rough blends, and what roughness costs."""

import hashlib
from dataclasses import replace

import numpy as np
import pytest

import earthworks as ew
from earthworks.core.apply import branching
from earthworks.core.kernels import gullies, noise
from earthworks.core.kernels.valleys import grow_valleys
from support import ground_from, positions
from support.presets import preset_options
from support.relief import flooded
from support.shapes import arc

FLAT = ground_from(lambda x, y: 0, 200, 1.0)
X, Y = positions(FLAT)
SIZES = {"width": 4.0, "extent": 200.0}
FOOT = arc((100, 100), 95, np.arange(0, 360, 4))


def canyon(line=((-20, 100), (220, 100)), **options):
    level = {"target": "curve", "height": 0.0, "smoothing": 0.0}
    return ew.Corridor(line, **preset_options("canyon", **SIZES) | level | options)


def mountain(foot=FOOT, **options):
    return ew.Area(foot, **preset_options("mountain", **SIZES) | options)


@pytest.mark.parametrize("landform", [canyon, mountain])
def test_valleys_drain(landform):
    edit = landform()
    heights = FLAT.apply(edit).heights.astype(float)
    ponds = flooded(heights) - heights
    assert ponds.max() < 0.06 * abs(edit.offset) and ponds.sum() < 3e-4 * np.abs(heights).sum()


def test_side_canyons_bite_into_a_plateau_that_is_left_as_it_was():
    edit = canyon()
    heights = FLAT.apply(edit).heights
    cut = np.abs(Y - 100) * (heights < 0.02 * edit.offset)
    rims = np.concatenate([cut[:100].max(axis=0), cut[100:].max(axis=0)])
    assert rims.max() > 1.7 * rims.min()
    within = np.abs(Y - 100) < edit.blend_width
    assert (heights[within] == 0).mean() > 0.15 and not heights[np.abs(Y - 100) > 87].any()


def test_a_canyons_walls_have_benches_at_the_same_heights_all_along():
    edit = canyon()
    risen = 1 - FLAT.apply(edit).heights / edit.offset
    counts, _ = np.histogram(risen, [0.19, 0.27, 0.44, 0.52, 0.59, 0.67, 0.83, 0.91])
    assert counts[::4].min() > 2 * counts[2::4].max()


def test_valleys_change_smoothly_as_a_point_is_dragged():
    def heights(by):
        return FLAT.apply(canyon([(-20, 100), (100, 110 + by), (220, 100)])).heights

    start = heights(0.0)
    small, large = (np.abs(heights(by) - start).max() for by in (0.02, 0.2))
    assert 0 < 5 * small < large < 5


def test_valleys_that_are_finer_than_the_cells_fade_out():
    fine = FLAT.apply(canyon(feature_size=1.0, bank_shape="")).heights
    assert np.abs(np.diff(fine, axis=1)).max() < 1e-4


def test_no_strength_is_a_jump_from_the_one_before():
    heights = [
        FLAT.apply(mountain(roughness=each)).heights for each in (0.6499, 0.6501, 0.7499, 0.75)
    ]
    assert np.abs(np.diff(heights, axis=0)[::2]).max() < 0.1


def test_every_platform_gets_the_same_bits():
    rows = (np.arange(4 * 2**level + 1, dtype=np.float32) / 2**level for level in range(5))
    away = [np.add.outer(row, row / 4) for row in rows]
    heights = grow_valleys(away, [(each / 8, each + 3) for each in away], (-3, 2), 1)
    assert hashlib.sha256(heights.tobytes()).hexdigest()[:12] == "752b85105b5b"


def test_the_table_is_bounded_and_a_new_height_does_not_make_it_again(monkeypatch):
    made = []

    def counting(away, *others):
        made.append(away[-1].size)
        return grow_valleys(away, *others)

    monkeypatch.setattr(branching, "grow_valleys", counting)
    huge = mountain(100 * FOOT - 9900, feature_size=5000.0)
    FLAT.apply(huge)
    FLAT.apply(replace(huge, offset=7.0))
    FLAT.apply(canyon([(0, 100), (1e6, 1e6)]))
    assert len(made) == 1 and made[0] < 410_000


@pytest.fixture
def looked_up(monkeypatch):
    """The number of places that each octave of noise is asked for."""
    looked_up = []

    def counting(kernel):
        return lambda places, *others: looked_up.append(places.shape[1]) or kernel(places, *others)

    for module, name in (noise, "add_gradient_noise"), (gullies, "carve_octave"):
        monkeypatch.setattr(module, name, counting(getattr(module, name)))
    return looked_up


def test_a_rough_bank_takes_six_octaves(looked_up):
    ring = arc((100, 100), 48, np.arange(0, 360, 4))
    FLAT.apply(ew.Area(ring, height=30.0, blend_width=50.0, roughness=0.6))
    bank = np.pi * (98**2 - 48**2)
    assert 5 * bank < sum(looked_up) < 6.2 * bank


def test_a_rough_slope_takes_no_noise_where_it_leaves_the_ground_alone(looked_up):
    ground = replace(FLAT, heights=(30.0 * (Y > 100)).astype(np.float32))
    road = ew.Corridor([(0, 100, 0), (200, 100, 0)], width=4.0, cut_angle=45.0, roughness=0.3)
    ground.apply(replace(road, feature_size=32.0))
    assert 0 < max(looked_up) <= 201 * 31
