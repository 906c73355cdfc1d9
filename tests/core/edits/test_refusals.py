"""Bad input to the array API is refused with its cause."""

import numpy as np
import pytest

import earthworks as ew
from earthworks.core.resolve.stack import resolve_stack
from support import box, hills

SQUARE, LINE = box(0, 0, 9, 9, z=1.0), [(0, 0, 0), (9, 9, 1)]

CASES = [
    ("three points", lambda: ew.Area([(0, 0), (1, 1)], height=0)),
    ("three points", lambda: ew.Area([(0, 0), (1, 1), (0, 0), (1, 1)], height=0)),
    ("no points", lambda: ew.Area([], height=0)),
    ("list of points", lambda: ew.Area(5, height=0)),
    ("Point 1 of the outline", lambda: ew.Area([(0, 0), (np.nan, 1), (2, 0)], height=0)),
    ("ring 0 of the holes", lambda: ew.Area(SQUARE, holes=[box(0, 0, np.inf, 1, z=0)])),
    ("one length", lambda: ew.Area([(0, 0), (1, 1, 1), (2, 0)], height=0)),
    ("no z", lambda: ew.Area(box(0, 0, 1, 1))),
    ("blend_width must not be negative", lambda: ew.Area(SQUARE, blend_width=-1)),
    ("height must be a finite", lambda: ew.Area(SQUARE, height=np.nan)),
    ("height must be a number", lambda: ew.Area(SQUARE, height="3")),
    ("'smooth', 'nearest'", lambda: ew.Area(SQUARE, joins="round")),
    ("not both", lambda: ew.Area(SQUARE, blend_width=1, cut_angle=30)),
    ("cut_angle must be from", lambda: ew.Area(SQUARE, cut_angle=90)),
    ("both set the height", lambda: ew.Area(SQUARE, height=1, target="mean")),
    ("two points", lambda: ew.Corridor([(0, 0, 0), (0, 0, 5)], width=1)),
    ("Give a width", lambda: ew.Corridor(LINE)),
    ("radius must be one number", lambda: ew.Corridor(LINE, width=1, radius=[1, 2, 3])),
    ("from < to", lambda: ew.Corridor(LINE, width=1, gaps=[(5, 2)])),
    ("rows and columns", lambda: ew.Heightfield([1, 2, 3])),
    ("infinite", lambda: ew.Heightfield([[1, np.inf]])),
    ("cell_size", lambda: ew.Heightfield([[1]], cell_size=0)),
    ("origin", lambda: ew.Heightfield([[1]], origin=(0, np.nan))),
    ("not a list", lambda: hills().apply([SQUARE])),
    (r"\(n, 3\)", lambda: ew.apply_to_points([(0, 0)], [])),
    ("ground=", lambda: ew.apply_to_points([(0, 0, 0)], [ew.Area(SQUARE, target="mean")])),
    ("one grid", lambda: ew.volumes(hills(), hills(cell_size=2))),
]


@pytest.mark.parametrize(("cause", "call"), CASES, ids=[cause for cause, _ in CASES])
def test_refusal_names_the_cause(cause, call):
    with pytest.raises(ew.EarthworksError, match=cause):
        call()


def test_nothing_in_gives_nothing_out():
    assert ew.apply_to_points([], [ew.Area(SQUARE)]).shape == (0,)
    assert np.array_equal(hills().apply([]).heights, hills().heights)


@pytest.mark.parametrize(
    "options", [{}, {"target": "mean"}, {"target": "follow"}, {"cut_angle": 45}]
)
def test_an_edit_off_the_grid_changes_nothing(options):
    area = ew.Area(box(900, 900, 950, 950, z=100.0), **options)
    assert np.array_equal(hills().apply([area]).heights, hills().heights)


def test_rings_with_under_three_points_are_dropped_with_a_note():
    hole, sliver = box(3, 3, 6, 6, z=1.0), [(1, 1), (2, 2), (1, 1)]
    area = ew.Area([sliver, SQUARE], holes=[sliver, hole, [(7, 7)]])
    assert np.array_equal(area.rings, [SQUARE, hole])
    (resolved,) = resolve_stack([area], hills())
    assert resolved.notes == ("Dropped 3 rings with under three points",)
    with pytest.raises(ew.EarthworksError, match="three points"):
        ew.Area([sliver, sliver], holes=[hole], height=0)


def test_masked_heights_are_no_data():
    field = ew.Heightfield(np.ma.masked_equal([[1, -9999], [3, 4]], -9999))
    assert np.isnan(field.heights).tolist() == [[False, True], [False, False]]


@pytest.mark.parametrize("bank", [{}, {"blend_width": 1e9}, {"cut_angle": 45.0, "limit": 0.0}])
@pytest.mark.parametrize("size", [1e-9, 1e-3, 5.0, 1e8])
@pytest.mark.parametrize("shape", [(1, 1), (1, 9), (9, 9)])
def test_extreme_sizes_give_heights_between_the_ground_and_the_target(bank, size, shape):
    points = [(0, 0, 7), (size, 0, 9), (size, 0, 8), (0, 0, 7), (size / 2, size, 7)]
    for edit in ew.Area(points, **bank), ew.Corridor(points, width=size, ends="flat", **bank):
        heights = ew.Heightfield(np.full(shape, 6.0)).apply([edit]).heights
        assert heights[0, 0] >= 7 and heights.min() >= 6 and heights.max() <= 9
