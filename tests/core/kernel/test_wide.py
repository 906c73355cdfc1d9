"""What a reach that covers the whole terrain costs."""

import numpy as np
import pytest

import earthworks as ew
from support import hills
from support.work import pairs_measured

SIDE = 257


def pairs_for_each_sample(count, **options):
    part = np.linspace(0, 1, count)
    line = np.column_stack([30 + 200 * part, 128 + 20 * np.cos(7 * np.pi * part), 120 + 9 * part])
    with pairs_measured() as sizes:
        hills((SIDE, SIDE)).apply([ew.Corridor(line, **{"width": 8.0, **options})])
    return sum(sizes) / SIDE**2


WIDE = {
    "blend": {"blend_width": 1e5},
    "lifted": {"offset": 1000.0, "cut_angle": 45.0, "fill_angle": 33.0},
    "width": {"width": 500.0},
}


@pytest.mark.parametrize("heights", [{"height": 120.0}, {"joins": "nearest"}], ids=str)
@pytest.mark.parametrize("wide", WIDE)
def test_a_sample_meets_few_edges_to_find_the_nearest(wide, heights):
    assert pairs_for_each_sample(400, **WIDE[wide], **heights) < 40


@pytest.mark.parametrize("wide", WIDE)
def test_smooth_joins_weigh_an_edge_at_most_once_for_a_sample(wide):
    assert pairs_for_each_sample(60, **WIDE[wide]) < 1.3 * 60
