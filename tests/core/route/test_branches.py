"""Routes that leave one pad, or branch off a road, can be driven once they are built."""

import numpy as np
import pytest
import shapely

import earthworks as ew

X, Y = np.meshgrid(np.arange(0.0, 601, 4), np.arange(0.0, 601, 4))
HUB = np.array([300.0, 150.0])


@pytest.mark.parametrize("seed", [11, 12, 17])
def test_a_second_route_keeps_its_grade_and_keeps_off_the_first(seed):
    random = np.random.default_rng(seed)
    ribs = 9 * np.sin(X / 45 + random.uniform(0, 6)) * np.cos(Y / 70)
    ground = ew.Heightfield(0.45 * Y + ribs, 4.0)
    pad = ew.Area(HUB + np.array([(-22, -16), (22, -16), (22, 16), (-22, 16)]), preset="pad")
    edits, start, lines = [pad], HUB, []
    for end in HUB + random.uniform((120, 60), (220, 110), (2, 2)):
        lines.append(ew.find_route(ground, [start, end], max_grade=0.1, avoid=edits))
        edits.append(ew.Corridor(lines[-1], preset="road", target="curve", max_grade=0.1))
        start = lines[0][len(lines[0]) // 4, :2] if seed % 2 else HUB

    first, second = (shapely.LineString(line[:, :2]) for line in lines)
    shared = shapely.line_merge(second.intersection(first.buffer(8)))
    assert shapely.length(shapely.get_parts(shared)).max() < 70
    assert all(road.steepest_grade < 0.105 for road in ew.resolve(edits, ground)[1:])
