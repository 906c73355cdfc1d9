"""On the same triangles, an edit is the same whatever the size of the cells."""

import numpy as np
import pytest

import earthworks as ew
from support import box, ground_from

RNG = np.random.default_rng(8)
COARSE = ew.Heightfield(RNG.normal(500, 25, (3, 3)), 90.0)
PLAN = RNG.uniform(55, 125, (4000, 2))
POINTS = np.column_stack([PLAN, COARSE.height_at(PLAN)])
PAD, LINE = box(83.3, 81.4, 95.3, 93.4), [(30, 40), (100, 85), (130, 150)]
EDITS = {
    **{
        target: ew.Area(PAD, preset="pad", target=target)
        for target in ("balanced", "mean", "lowest", "highest", "plane")
    },
    "walls": ew.Area(PAD, preset="pad", wall_height=2.0),
    "natural road": ew.Corridor(LINE, preset="road", natural=True),
    "short smoothing": ew.Corridor(LINE, preset="road", smoothing=5.0, max_grade=None),
    "natural river": ew.Corridor(LINE, preset="river", natural=True),
}


def same_triangles(cell):
    def height(x, y):
        return COARSE.height_at(np.column_stack([x.ravel(), y.ravel()])).reshape(x.shape)

    return ground_from(height, 180, cell)


GROUNDS = [same_triangles(cell) for cell in (0.25, 1.0, 5.0, 30.0, 90.0)]


@pytest.mark.parametrize("name", EDITS)
def test_the_result_is_the_same_on_any_cells(name):
    finest, *others = (ew.apply_to_points(POINTS, EDITS[name], ground=each) for each in GROUNDS)
    assert np.abs(finest - POINTS[:, 2]).max() > 0.1
    assert np.abs(np.array(others) - finest).max() < 0.1


@pytest.mark.parametrize(
    ("target", "level"), [("lowest", 13), ("highest", 19), ("mean", 16), ("balanced", 16)]
)
def test_a_pad_between_the_samples_finds_its_level(target, level):
    ground = ground_from(lambda x, y: x / 2, 180, 90.0)
    pad = ew.Area(box(26, 30, 38, 42), target=target, cut_angle=45.0)
    assert ew.apply_to_points([(32, 36, 0)], pad, ground=ground) == pytest.approx(level, abs=0.01)


def test_a_pad_between_the_samples_has_its_volume():
    pit = ew.Area(box(26, 30, 36, 40), height=-2.0)
    (found,) = ew.resolve(pit, ew.Heightfield(np.zeros((3, 3)), 90.0))
    assert (found.volumes.cut, found.volumes.area) == pytest.approx((200, 100), rel=0.005)
