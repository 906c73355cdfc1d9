"""A grid that is not cut stays under its paving, by either diagonal of its cells."""

import numpy as np
import pytest

import earthworks as ew
from earthworks.core.meshing.clearance import Clearance, sweep_skirt
from earthworks.core.meshing.surfaces import Surfaces
from earthworks.core.meshing.true_terrain import Precision, TrueTerrain
from earthworks.core.resolve.stack import resolve_stack
from support import box, ground_from

BANK = {"cut_angle": 50.0, "fill_angle": 35.0}
ROAD = {"width": 8.0, "surface": "road", **BANK}


def level(cell):
    """A hairpin with a sag, a side road with a bridge, a walled car park, and a pond."""
    ground = ground_from(lambda x, y: 0.3 * y + 3 * np.sin(x / 17) * np.cos(y / 23), 180, cell)
    turn = [(130 + 9 * np.sin(a), 49 - 9 * np.cos(a), 13 + a / 2) for a in np.linspace(0, np.pi, 9)]
    edits = [
        ew.Corridor([(10, 35, 14), (70, 38, 9), *turn, (60, 70, 21), (12, 75, 23)], **ROAD),
        ew.Corridor([(60, 70, 21), (70, 100, 34), (90, 150, 41)], gaps=[(25, 45)], **ROAD),
        ew.Area(box(120, 110, 150, 135), height=36.0, surface="road", wall_height=4.0, **BANK),
        ew.Area(box(15, 120, 40, 140), height=37.0, surface="water", depth=2.0, **BANK),
    ]
    resolved = resolve_stack(edits, ground)
    terrain = TrueTerrain(resolved.stack, ground, Precision(0.1))
    (surfaces := Surfaces(terrain, resolved)).update()
    heights = Clearance(terrain, resolved).heights_on(ground)
    return terrain, surfaces, ew.Heightfield(heights, cell), ground.apply(edits)


def highest(field, plan):
    """Of the cells by either diagonal. A mirror image has the other one."""
    mirrored = ew.Heightfield(field.heights[:, ::-1], field.cell_size)
    other = mirrored.height_at(np.column_stack([180 - plan[:, 0], plan[:, 1]]))
    return np.maximum(field.height_at(plan), other)


def strewn(mesh):
    shares = np.random.default_rng(1).dirichlet([0.3] * 3, 40)
    return (shares @ mesh.vertices[mesh.triangles[mesh.slots == 0]]).reshape(-1, 3)


@pytest.mark.parametrize("cell", [0.5, 2.0, 10.0, 90.0])
def test_no_triangle_comes_through_and_skirts_reach_the_ground(cell):
    terrain, surfaces, field, pure = level(cell)
    points = strewn(roads := surfaces.mesh("roads"))
    points = points[terrain.heights_at(*points[:, :2].T.copy()) < points[:, 2] + 0.05]  # no tunnel
    above = points[:, 2] - highest(field, points[:, :2])
    assert above.min() > 0.015
    assert (points[:, 2] - highest(pure, points[:, :2])).min() < -0.2
    assert np.median(above) < 0.1 or cell > 2

    for mesh in roads, surfaces.mesh("water"):
        strip = sweep_skirt(mesh.vertices, mesh.triangles, terrain, field)
        feet = strip.vertices[strip.triangles[::2, 1]]
        assert len(feet) > 5 and (feet[:, 2] < field.height_at(feet[:, :2])).all()


def test_ground_away_from_paving_keeps_its_bits():
    _, _, field, pure = level(2.0)
    assert np.array_equal(field.heights[75:, :25], pure.heights[75:, :25])


def test_large_cells_do_not_bury_a_river():
    ground = ground_from(lambda x, y: 10 + 0 * x, 180, 30.0)
    river = ew.Corridor(
        [(45, 0, 9), (45, 180, 9)], width=6.0, surface="water", section="u", depth=1.0
    )
    resolved = resolve_stack([river], ground)
    clearance = Clearance(TrueTerrain(resolved.stack, ground, Precision(0.1)), resolved)
    field = ew.Heightfield((clearance.heights_on(ground)), 30.0)
    assert field.height_at([(x, y) for y in range(180) for x in (42, 45, 48)]).max() < 9
