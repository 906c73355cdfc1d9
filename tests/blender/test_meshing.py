"""The meshes of roads, pads and water, as arrays. Of Blender they need only its triangulation."""

from dataclasses import replace

import numpy as np
import pytest
import shapely

import earthworks as ew
from earthworks.core.meshing import clearing
from earthworks.core.resolve.stack import resolve_stack
from support import box, ground_from
from support.levels import lake, pad, river, road
from support.meshes import Meshed, free_sides, normals, surfaces_of
from support.shapes import arc


@pytest.fixture(autouse=True)
def empty_file():
    """None is needed."""


def hill(cell=1.0):
    return ground_from(
        lambda x, y: 0.15 * y + 0.04 * x + 2 * np.sin(x / 21) * np.cos(y / 27), 120, cell
    )


def paved(*points, **options):
    return road(*points, **{"margin": 2**0.5, **options})


def plain(*points, **options):
    return ew.Corridor(points, **{"surface": "road", "width": 8.0, "margin": 1.5, **options})


FLAT = ground_from(lambda x, y: 0, 120, 1.0)
MAIN = paved((10, 60), (110, 66))
TIGHT = [(10, 57), *arc((60, 60), 3, np.arange(-90, 91, 15)), (10, 75)]
CASES = {
    "T": [MAIN, paved((60, 63), (66, 110))],
    "T that stops in the margin": [MAIN, paved((66, 110), (60, 68))],
    "wide on narrow": [replace(MAIN, width=3.0), paved((60, 63), (66, 110), width=12.0)],
    "crowned": [replace(MAIN, section="crown", depth=0.15), paved((60, 63), (66, 110))],
    "slanted crossroads": [MAIN, paved((15, 30), (105, 95))],
    "fork": [MAIN, paved((30, 61.2), (110, 95))],
    "side by side": [
        MAIN,
        paved((10, 65), (60, 69), (110, 76)),
        paved((9, 40), (50, 58), (110, 40)),
    ],
    "roundabout": [
        paved(arc((50, 50), 18, np.arange(0, 360, 30)), closed=True),
        paved((68, 50), (110, 60)),
    ],
    "loop": [paved((10, 30), (70, 40), (95, 60), (80, 80), (55, 65), (50, 10))],
    "end to end": [paved((10, 20), (60, 50)), paved((60, 50), (110, 60), (100, 110), width=5.0)],
    "star": [paved((60, 60), end) for end in arc((60, 60), 50, [0, 90, 180, 240, 300])],
    "drive": [pad(box(30, 20, 80, 50), surface="road", margin=1.5), paved((55, 48), (65, 110))],
    "tight bend": [paved(*TIGHT)],
    "zigzag": [
        paved((10, 10), (60, 15), (20, 30), (70, 60), (72, 61), (74, 58), (90, 70), (80, 99))
    ],
}


def within_width(edits):
    shapes = (
        (shapely.LinearRing if edit.closed else shapely.LineString)(edit.points).buffer(
            edit.width / 2
        )
        if edit.is_corridor
        else shapely.Polygon(edit.rings[0])
        for edit in edits
    )
    return shapely.union_all(list(shapes))


@pytest.mark.parametrize("name", CASES)
def test_roads_make_one_surface_just_above_the_terrain(name):
    meshed = Meshed(hill(), *CASES[name])
    meshed.assert_is_one_layer()
    assert meshed.plan.geom_type == "Polygon"
    gaps = meshed.above_terrain()
    assert gaps.min() > 0.005 and np.median(gaps) < 0.1
    # All of the width is paved, but for round ends on other roads; beyond it only corners are.
    drawn = within_width(CASES[name])
    assert drawn.buffer(-0.3).difference(meshed.plan).area < (40 if "wide" in name else 0.01)
    assert drawn.buffer(15).buffer(-14.5).contains(meshed.plan)


def test_a_ribbon_has_the_banking_and_the_crown_and_uvs_in_metres():
    crown = {"section": "crown", "depth": 0.16, "tilt": 5.0, "ends": "flat"}
    meshed = Meshed(FLAT, plain((10, 50, 2), (110, 50, 7), **crown))
    assert set(meshed.mesh.sizes) == {4}
    assert meshed.plan.bounds == pytest.approx((10, 46, 110, 54), abs=1e-3)
    x, y, z = meshed.tops.reshape(-1, 3).T
    section = (y - 50) * np.tan(np.radians(5)) - 0.16 * ((y - 50) / 4) ** 2
    assert z == pytest.approx(2 + (x - 10) / 20 + section + 8 / 160, abs=1e-3)
    assert meshed.uvs.reshape(-1, 2) == pytest.approx(np.column_stack([50 - y, x - 10]))


def test_uvs_go_round_a_sharp_turn_the_right_way_up():
    meshed = Meshed(FLAT, plain((10, 20, 0), (60, 20, 0), (70, 70, 0), (110, 75, 0)))
    meshed.assert_is_one_layer()
    mapped = normals(np.dstack([meshed.uvs, np.zeros(meshed.uvs.shape[:2])]))[:, 2]
    stretch = mapped / normals(meshed.tops)[:, 2]
    assert stretch.min() > 0.3 and stretch.max() < 3


def test_corners_are_quarter_circles_concentric_with_the_terrains():
    options = {"meet": True, "ends": "flat", "margin": 1.0}
    edits = plain((0, 50, 0), (120, 50, 0), **options), plain((60, 50, 0), (60, 110, 0), **options)
    radius = 1.5 * 5 + 1
    expected = shapely.box(-50, 46, 170, 54) | shapely.box(56, 50, 64, 160)
    expected = expected.buffer(radius).buffer(-radius) & shapely.box(0, 0, 120, 110)
    outline = Meshed(FLAT, *edits).plan.boundary
    assert shapely.hausdorff_distance(outline, expected.boundary, 0.1) < 0.05


@pytest.mark.parametrize("cell", [0.5, 3.0, 12.0])
@pytest.mark.parametrize("margin", [0.0, 2**0.5])
def test_the_ground_never_comes_through_and_the_skirt_is_in_it(cell, margin):
    options = {"margin": margin * cell, "ends": "round" if margin else "flat"}
    main = paved((15, 20), (40, 70), (105, 90), section="crown", depth=0.1, **options)
    meshed = Meshed(hill(cell), main, paved((70, 79), (100, 20), **options))
    meshed.assert_is_one_layer()
    assert meshed.above_terrain().min() > 0.005
    hem = free_sides(np.concatenate([meshed.tops, meshed.sides])).reshape(-1, 3)
    hem = hem[~shapely.contains_xy(meshed.plan, *hem[:, :2].T)]
    assert (hem[:, 2] < meshed.terrain.height_at(hem[:, :2])).all()
    # It hangs from all of the outline, and from no seam.
    on = shapely.contains_xy(meshed.plan, meshed.sides[..., 0], meshed.sides[..., 1])
    tops = meshed.sides[on.sum(axis=1) == 2][on[on.sum(axis=1) == 2]].reshape(-1, 2, 3)
    assert shapely.length(shapely.linestrings(tops)).sum() == pytest.approx(
        meshed.plan.length, rel=1e-3
    )


@pytest.mark.parametrize(
    "options",
    [
        {"target": "relative"},
        {"target": "follow", "mode": "cut", "smoothing": 60.0},
        {"height": 15.0, "ends": "fade", "blend_width": 6.0},
        {"height": 9.0, "strength": 0.5, "blend_width": 6.0},
    ],
)
def test_a_road_that_is_not_at_its_own_heights_lies_on_the_terrain(options):
    gaps = Meshed(hill(), plain((10, 30), (110, 90), **options)).above_terrain()
    assert gaps.min() > 0.005 and np.median(gaps) < 0.15


def test_a_small_later_edit_does_not_come_through():
    post = ew.Area(box(51.5, 51.5, 52.5, 52.5, 0.3))
    meshed = Meshed(FLAT, plain((10, 50, 0), (110, 50, 0)), post, plain((9, 9, 0), (30, 9, 0)))
    assert meshed.above_terrain().min() > 0.005


@pytest.mark.parametrize("height", [6.0, -6.0])
def test_a_gap_has_a_solid_deck_that_passes_other_roads(height):
    over = plain((60, 10, height), (60, 110, height), gaps=[(30, 70)], cut_angle=45.0)
    meshed = Meshed(FLAT, plain((10, 60, 0), (110, 60, 0)), over)
    assert sorted(meshed.under([(61.1, 61.3)])[1]) == pytest.approx(sorted([0.05, height + 0.05]))
    both = np.concatenate([meshed.tops, meshed.sides]) - (60, 60, height)
    deck = both[(np.abs(both) < (4.01, 20.01, 1.5)).all(axis=(1, 2))]
    assert not len(free_sides(deck))
    assert (deck[:, 0] * normals(deck)).sum() / 6 == pytest.approx(40 * 8 * 1, rel=1e-4)


def test_a_road_bridges_a_river_and_one_that_is_all_gap_is_a_deck():
    meshed = Meshed(hill(), river((60, 120), (60, 0)), MAIN)
    meshed.assert_is_one_layer()
    assert meshed.above_terrain().min() > 0.005 and meshed.above_terrain().max() > 4
    aloft = Meshed(FLAT, plain((10, 60, 5), (110, 60, 5), gaps=[(0, 100)]))
    assert aloft.mesh.vertices[:, 2].min() == pytest.approx(4.05)


def test_a_pad_is_paved_to_its_outline_and_round_its_holes():
    hole = arc((50, 45), 8, np.arange(0, 360, 20))
    meshed = Meshed(hill(), pad([box(20, 20, 80, 70), hole], surface="road", margin=1.5))
    assert (meshed.plan ^ shapely.Polygon(box(20, 20, 80, 70), [hole])).area < 0.05
    assert np.ptp(meshed.tops[..., 2]) < 1e-5 and meshed.above_terrain().min() > 0.005


@pytest.mark.parametrize("cell", [1.0, 3.0])
def test_water_is_one_sheet_that_ends_under_the_shore(cell):
    shore = arc((60, 32), 20 + 3 * np.sin(np.arange(36) / 2), np.arange(0, 360, 10))
    brook = river((100, 105), (85, 85), (52, 85), width=7.0, depth=1.5)
    meshed = Meshed(hill(cell), lake(shore, 3.0), river((30, 105), (52, 85), (60, 45)), brook)
    meshed.assert_is_one_layer()
    assert meshed.plan.geom_type == "Polygon" and meshed.plan.contains(shapely.Polygon(shore))
    rim = free_sides(meshed.tops)
    rim = np.vstack([rim[:, 0], rim.mean(axis=1)])
    assert (rim[:, 2] < meshed.terrain.height_at(rim[:, :2])).all()
    assert meshed.under(shore * 0.9 + (6, 3.2))[1] == pytest.approx(3 - cell * 2**0.5 / 12, abs=0.2)
    assert np.ptp(meshed.under([(50, 25), (70, 25), (60, 35)])[1]) < 1e-9

    # No face that reaches far over the lake shares a vertex, and so a normal, with one that slopes.
    faces = meshed.mesh.corners[meshed.mesh.triangles]
    spans = np.ptp(meshed.mesh.vertices[faces], axis=1)
    long = (spans.max(axis=1) > 20) & (spans[:, 2] < 1e-9)
    assert long.any() and not np.intersect1d(faces[long], faces[spans[:, 2] > 1e-6]).size


@pytest.mark.parametrize("way", [1, -1])
def test_a_rivers_uvs_run_downstream_however_it_is_drawn(way):
    meshed = Meshed(hill(), river(*[(50, 110), (60, 60), (55, 10)][::way]))
    middle = np.abs(meshed.uvs[..., 0]) < 1e-9
    along, heights = meshed.uvs[middle][:, 1], meshed.tops[middle][:, 2]
    assert np.diff(heights[np.argsort(along)]).max() < 1e-6 and np.ptp(heights) > 10


@pytest.mark.parametrize(("scale", "origin"), [(0.01, 0.0), (100.0, 0.0), (1.0, 5e6)])
def test_any_scale_and_place_will_do(scale, origin):
    def level(scale, origin):
        ground = ew.Heightfield(hill().heights * scale, scale, (origin, origin))
        options = {"width": 8 * scale, "margin": 1.5 * scale, "meet": True, "target": "follow"}
        lines = np.array([[(10, 60), (110, 66)], [(60, 63), (66, 110)]]) * scale + origin
        return Meshed(ground, *(plain(*line, smoothing=40 * scale, **options) for line in lines))

    meshed, usual = level(scale, origin), level(1.0, 0.0)
    meshed.tops = (meshed.tops - (origin, origin, 0)) / scale
    meshed.assert_is_one_layer()
    assert (meshed.plan ^ usual.plan).area < 0.5


def test_a_road_goes_on_over_voids_and_off_the_grid():
    heights = np.zeros((61, 61), dtype=np.float32)
    heights[:, 20:30] = np.nan
    meshed = Meshed(ew.Heightfield(heights, 1.0), plain((-40, 30, 1), (100, 35, 1)))
    meshed.assert_is_one_layer()
    assert meshed.tops[..., 2] == pytest.approx(1.05)


def test_only_what_a_change_touches_is_other_than_it_was():
    ground, rng = hill(2.0), np.random.default_rng(3)
    edits = [
        river((100, 120), (104, 0)),
        paved((5, 100), (60, 104), (118, 100)),
        paved((30, 101), (30, 70)),
        paved((5, 8), (40, 12), limit=10.0),
    ]

    def meshed(resolved):
        surfaces = surfaces_of(resolved, ground)
        meshes = ([*surfaces.meshes(index).values()] for index in range(len(edits)))
        made = [(each.vertices.tobytes(), each.uvs.tobytes()) for (each,) in meshes]
        return surfaces, made, [surfaces.fingerprint(index) for index in range(len(edits))]

    last = resolve_stack(edits, ground)
    _, before, stamps = meshed(last)
    for index in 2, 0, 3, 1:
        edits[index] = replace(edits[index], line=edits[index].points + rng.uniform(-2, 2, 2))
        resolved = resolve_stack(edits, ground, previous=last)
        surfaces, after, now = meshed(resolved)
        changed = {each for each in range(len(edits)) if before[each] != after[each]}
        assert changed <= set(surfaces.touched(last))
        assert all(now[each] != stamps[each] for each in changed)
        assert (3 in surfaces.touched(last)) == (index == 3) == (now[3] != stamps[3])
        assert index != 2 or 1 in changed  # a side road opens the main road's skirt
        last, before, stamps = resolved, after, now


def test_a_smooth_road_is_not_measured_against_every_sample(monkeypatch):
    sizes, original = [], clearing.graded_at
    monkeypatch.setattr(clearing, "graded_at", lambda t, p: sizes.append(len(p)) or original(t, p))
    Meshed(ground_from(lambda x, y: 0, 120, 0.25), plain((10, 50, 0), (110, 60, 5)))
    assert 0 < sum(sizes) < 100 * 8 * 16 / 4
