"""Cliffs: one side of a line is raised, behind a face with ledges and scree."""

import numpy as np
import pytest
import shapely

import earthworks as ew
from support import ground_from, positions, same_bits
from support.meshes import Meshed, cracks, top
from support.shapes import arc, assert_same_in_small_windows, at

LINE = [(40, 100), (280, 100)]
FLAT = ground_from(lambda x, y: 0.0, 320, 2.0)


def cliff(line=LINE, **options):
    return ew.Corridor(line, preset="cliff", **{"offset": 20.0, "feature_size": 20.0, **options})


def section(edit, x):
    """The heights northward over the line, 5 cm apart."""
    return at(edit, x, np.arange(50, 120, 0.05), ground=FLAT)


@pytest.mark.parametrize(("side", "high", "low"), [("left", 112, 60), ("right", 88, 140)])
def test_one_side_is_raised_by_the_offset_and_the_other_is_left_alone(side, high, low):
    heights = at(cliff(high_side=side, roughness=0.0), 160.0, [high, low], ground=FLAT)
    assert heights == pytest.approx([20, 0], abs=0.4) and heights[1] == 0


@pytest.mark.parametrize("line", [LINE, LINE[::-1]])
def test_along_a_shore_the_land_is_raised_whichever_way_the_line_runs(line):
    shore = ground_from(lambda x, y: (100 - y) / 20, 320, 4.0)
    change = shore.apply(cliff(line)).heights - shore.heights
    assert change[21, 40] > 12 and not change[40:].any()


def test_a_section_has_scree_at_its_angle_then_steep_faces_with_ledges_between():
    edit = cliff(roughness=0.0, scree=0.3)
    heights = section(edit, 160.0)
    angles, levels = np.degrees(np.arctan(np.diff(heights) / 0.05)), heights[:-1]
    assert np.median(angles[(levels > 1.5) & (levels < 4)]) == pytest.approx(35, abs=2)
    is_face = angles > 60
    assert np.diff(heights)[is_face].sum() > 9
    assert np.count_nonzero(np.diff(is_face.astype(int)) == 1) == 4
    assert section(cliff(roughness=0.0, scree=0.0), 160.0)[: 40 * 20].max() == 0


def test_the_rim_wanders_on_the_plan_and_in_height_by_its_seed():
    def rim(**options):
        heights = at(
            cliff(**options), *np.meshgrid(np.r_[120:200:2], np.r_[70:125:0.1]), ground=FLAT
        )
        rows = len(heights) - 1 - (np.diff(heights, axis=0) > 0.15)[::-1].argmax(axis=0)
        return np.array([rows / 10, heights[rows, np.arange(40)]])

    assert (np.ptp(rim(roughness=0.0), axis=1) < 0.4).all()
    assert (np.ptp(rim(), axis=1) > (4, 1)).all()
    assert np.abs(rim() - rim(seed=1)).max() > 2


@pytest.mark.parametrize(
    "line", [LINE, arc((160, 160), 90, np.r_[0:340:10]), [(40, 60), (260, 100), (60, 140)]]
)
def test_it_runs_out_at_its_ends_and_behind_and_is_steep_only_along_its_line(line):
    heights = FLAT.apply(cliff(line)).heights
    away = shapely.distance(shapely.points(*positions(FLAT)), shapely.LineString(line))
    steepness = np.hypot(*np.gradient(heights, 2.0))
    assert steepness[away > 35].max() < 0.9 < 2 < steepness.max()
    assert FLAT.apply(cliff(line)).height_at(np.asarray(line)[[0, -1], :2]).max() < 0.1


def test_a_closed_line_makes_a_mesa_or_a_crater():
    ring = arc((160, 160), 80, np.r_[0:360:10])
    mesa, crater = (FLAT.apply(cliff(ring, closed=True, high_side=it)) for it in ("left", "right"))
    inner, outer = arc((160, 160), 60, np.r_[0:360:5]), arc((160, 160), 125, np.r_[0:360:5])
    assert mesa.height_at(inner).min() > 10 and not mesa.height_at(outer).any()
    assert crater.height_at(outer).min() > 10 and crater.height_at([(160, 160)]) == 0


def test_lines_that_cross_or_double_back_make_ground_within_the_cliffs_height():
    rng, ground = np.random.default_rng(3), ground_from(lambda x, y: 0.0, 320, 8.0)
    for turn in range(8):
        line = np.vstack([(0, 0), rng.integers(1, 4, (turn % 5 + 1, 2)) * 100.0])
        heights = ground.apply(cliff(line, closed=turn % 3 == 0, feature_size=80.0)).heights
        assert heights.min() >= 0 and heights.max() <= 20.01


def test_its_shape_does_not_depend_on_the_cells_or_the_window():
    fine, coarse = (ground_from(lambda x, y: 0.0, 320, it).apply(cliff()) for it in (2.0, 16.0))
    assert same_bits(fine.heights[::8, ::8], coarse.heights)
    assert_same_in_small_windows(FLAT, [cliff()], np.random.default_rng(0))


def test_a_small_move_makes_a_small_change():
    moved = [FLAT.apply(cliff([(40, 100), (150, 110 + by), (280, 100)])) for by in (0, 0.01)]
    assert np.abs(moved[0].heights - moved[1].heights).max() < 0.3


@pytest.mark.parametrize("cell", [2.0, 32.0])
def test_the_ground_is_cut_to_it_with_no_crack(cell):
    ground = ground_from(lambda x, y: 300 + y / 20 + 3 * np.sin(x / 40), 320, cell)
    meshed = Meshed(ground, cliff([(80, 100), (220, 110)]))
    places = np.random.default_rng(2).uniform((70, 70), (230, 130), (3000, 2))
    missed = np.abs(top(meshed.ground, places) - meshed.true_heights(places))
    assert np.percentile(missed, 99) < 0.1 and missed.max() < 0.4
    assert not len(cracks(meshed.ground, ground.grid.bounds))


def test_its_face_is_rock_its_apron_scree_and_its_top_as_it_was():
    edit = cliff(roughness=0.0, scree=0.3)
    heights, layers = FLAT.apply(edit).heights[:55, 80], FLAT.layers(edit)
    rock, scree, ground = (layers[name].heights[:, 80] for name in ("rock", "scree", "ground"))
    assert scree[:55][(heights > 2) & (heights < 5)].min() > 0.5
    assert rock[:55][(heights > 9) & (heights < 17)].min() > 0.9
    assert ground[55:].min() == 1


def test_a_cliff_that_curls_at_its_end_leaves_no_scar_behind_it():
    rim = [(75, 88), (100, 72), (125, 65), (150, 70), (180, 85), (235, 138), (360, 182)]
    flat, edit = ground_from(lambda x, y: 0.0, 440, 2.0), ew.Corridor(rim, preset="cliff")
    heights = flat.apply(edit).heights
    y, x = np.indices(heights.shape) * 2.0
    behind = shapely.distance(shapely.LineString(rim), shapely.points(x, y)) > 55
    assert heights[behind].max() > 10
    assert np.hypot(*np.gradient(heights, 2.0))[behind].max() < np.tan(np.radians(35)), "no rock"
