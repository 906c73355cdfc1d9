"""Paint layers against Shapely's shapes and closed forms."""

from dataclasses import replace

import numpy as np
import pytest
import shapely

import earthworks as ew
from earthworks.core.apply.layers import Brush
from earthworks.core.apply.masks import COLOUR, EDGE, LAYER, Masks, apply_with_masks
from earthworks.core.apply.scheme import choose_colour
from earthworks.core.field.samples import Cloud
from earthworks.core.geometry.region import Region
from earthworks.core.resolve.stack import resolve_stack, stack_of
from support import box, ground_from, positions, same_bits
from support.levels import hillside, lake, pad, river, road
from support.shapes import arc

FLAT = ground_from(lambda x, y: 0 * x, 200, 2.0)
BEND = arc((100, 20), 80, np.arange(30, 151, 5))
MAIN = [(10, 100), (190, 100)]
NO_RULES = [ew.Layer(name, automatic=False) for name in ("rock", "scree", "sand")]


def painted(ground, stack, samples=None, heights=None):
    masks = Masks.of(stack, standard=False, brush=Brush.for_grid(ground.grid))
    if samples is None:
        samples, heights = ground.grid.samples(ground.grid.whole), ground.heights
    return apply_with_masks(stack, samples, heights.copy(), masks)


def edge_of(name, ground, edits):
    """As a shader has it: interpolated between the samples."""
    found = painted(ground, stack_of(resolve_stack(edits, ground)))
    return replace(ground, heights=found[EDGE + name])


def area(layer):
    return layer.heights.sum(dtype=float) * np.prod(layer.cell_size)


def level():
    return [
        lake(arc((150, 40), 22, np.arange(0, 360, 20)), 6.0),
        river((140, 190), (150, 120), (150, 50)),
        pad(box(30, 130, 60, 160), paint="yard"),
        road(MAIN),
        road((60, 100), (90, 40), width=5.0, paint="track", bank_paint="scree"),
        road((110, 100), (100, 170)),
        ew.Area(box(20, 20, 45, 50), offset=2.0, target="relative", margin=1.0),
    ]


@pytest.mark.parametrize("cell", [None, 0.7, 9.0])
def test_layers_sum_to_one_at_any_size(cell):
    ground = hillside(0.12)
    ground.heights[3:6, 3:20] = np.nan
    layers = ground.layers(level(), cell_size=cell, paint=NO_RULES)
    assert list(layers) == ["ground", "cut", "fill", "road", "bed", "scree", "track", "yard"]
    weights = np.array([each.heights for each in layers.values()])
    assert weights.min() == 0 and weights.max(axis=(1, 2)).min() > 0.1
    np.testing.assert_allclose(weights.sum(axis=0), 1, atol=1e-5)
    assert layers["road"].cell_size == (cell or 2.0,) * 2


@pytest.mark.parametrize("cell", [1.3, 5.0])
@pytest.mark.parametrize("ends", ["round", "flat"])
def test_a_road_is_as_wide_as_it_is_and_not_as_its_cuttings(cell, ends):
    layers = hillside().layers(road(BEND, ends=ends, margin=3.0), cell_size=cell)
    paved = shapely.LineString(BEND).buffer(4, cap_style=ends)
    assert area(layers["road"]) == pytest.approx(paved.area, rel=0.004 * cell)
    gap = shapely.distance(paved, shapely.points(*positions(layers["road"])))
    assert not layers["road"].heights[gap > cell / 2 + 0.01].any()
    assert area(layers["cut"]) + area(layers["fill"]) > paved.area / 2


@pytest.mark.parametrize(
    ("edit", "name", "shape"),
    [
        (road(BEND), "road", shapely.LineString(BEND).buffer(4)),
        (
            ew.Corridor([(20, 30), (170, 141)], width=8, radius=[1, 2], height=0, surface="water"),
            "bed",
            (shapely.Point(20, 30).buffer(4) | shapely.Point(170, 141).buffer(8)).convex_hull,
        ),
        (
            ew.Area(
                arc((99, 99), 50, np.arange(0, 360, 3)),
                inward=True,
                height=1,
                blend_width=9,
                paint="top",
            ),
            "top",
            shapely.Point(99, 99).buffer(41, 64),
        ),
    ],
)
def test_an_edge_is_found_to_a_sixth_of_a_cell(edit, name, shape):
    edge = edge_of(name, FLAT, [edit])
    outside, inside = (shape.buffer(by).exterior.segmentize(0.5).coords for by in (0.33, -0.33))
    assert edge.height_at(outside).max() < 0.5 < edge.height_at(inside).min()


@pytest.mark.parametrize("end", [(100, 170), (150, 160), (170, 135)])
def test_a_junction_has_round_corners_and_no_seam(end):
    edits = [road(MAIN, margin=1.5), road((100, 100), end, margin=1.5)]
    plain = shapely.union_all([shapely.LineString(each.points).buffer(4) for each in edits])
    edge = edge_of("road", replace(ground_from(lambda x, y: 0 * x, 200, 0.5)), edits)
    x, y = (each[edge.heights > 0.5] for each in positions(edge))
    # Each corner's radius between the margins, as the manual gives it.
    turn = np.arctan2(end[1] - 100, end[0] - 100)
    wanted = plain
    for angle, side in (turn, 1), (np.pi - turn, -1):
        radius = 1.5 * 5.5 * np.clip(np.tan(angle / 2), 0.2, 1) + 1.5
        corners = shapely.get_parts(
            plain.buffer(radius, 64).buffer(-radius, 64) - plain.buffer(0.02)
        )
        own = [each for each in corners if each.area > 0.01]
        wanted |= max(own, key=lambda each: side * each.centroid.x).buffer(0.05)
    assert shapely.contains_xy(wanted.buffer(0.15), x, y).all()
    within = shapely.contains_xy(wanted.buffer(-0.3), *positions(edge))
    assert edge.heights[within].min() > 0.5 + 0.15 / 4


@pytest.mark.parametrize("surface", ["ground", "road"])
def test_a_drive_flares_only_into_paving(surface):
    edits = pad(box(60, 100, 140, 150), surface=surface), road((100, 20), (100, 100))
    corner = edge_of("road", FLAT, edits).height_at([(105, 99)])[0]
    assert (corner > 0.5) == (surface == "road")


def test_cut_and_fill_lie_where_the_ground_has_moved():
    ground = hillside(0.3)
    edit = pad(box(70, 70, 130, 130))
    change, layers = (
        ground.apply(edit).heights - ground.heights,
        ground.layers(edit, paint=NO_RULES),
    )
    on = shapely.contains_xy(shapely.box(70, 70, 130, 130), *positions(ground))
    cut, fill, grass = (layers[name].heights for name in ("cut", "fill", "ground"))
    assert (cut[change < -0.5] == 1).all() and (fill[change > 0.5] == 1).all()
    near = shapely.contains_xy(shapely.box(67, 67, 133, 133), *positions(ground))
    assert (grass[(change == 0) & ~near] == 1).all() and grass[on].max() < 1e-5
    assert not cut[(change > 0) & ~near].any() and not fill[(change < 0) & ~near].any()


def test_a_footprint_and_a_bank_go_to_layers_of_their_own():
    edit = ew.Area(
        box(80, 80, 120, 120), height=10.0, fill_angle=45, paint="lawn", bank_paint="scree"
    )
    layers = FLAT.layers(edit, cell_size=0.5)
    assert area(layers["lawn"]) == pytest.approx(1600, rel=1e-3)
    assert area(layers["scree"]) == pytest.approx(4 * 400 + np.pi * 100, rel=0.03)
    assert not layers["fill"].heights.any()
    grassed = FLAT.layers(replace(edit, paint="", bank_paint="ground"), paint=NO_RULES)
    assert (grassed["ground"].heights == 1).all()


def test_later_footprints_paint_over_earlier_ones_unless_they_meet_them():
    track = road((100, 40), (100, 160), paint="track")
    for meet, name in (True, "road"), (False, "track"):
        layers = FLAT.layers([road(MAIN), replace(track, meet=meet)])
        assert layers[name].height_at([(100, 100), (102, 102)]) == pytest.approx(1)
        assert layers["track"].height_at([(100, 106)]) == pytest.approx(1)
    layers = FLAT.layers([road(MAIN), ew.Area(box(80, 80, 120, 120), height=0.0)])
    assert layers["road"].height_at([(70, 100), (100, 100)]).tolist() == [1, 0]


def test_a_bank_buries_only_an_unprotected_road():
    mound = ew.Area(box(80, 110, 120, 130), height=20.0, fill_angle=40)
    for protect in True, False:
        layers = FLAT.layers([road(MAIN, protect=protect), mound])
        assert layers["road"].height_at([(100, 100)]) == protect


@pytest.mark.parametrize("moved", [0, 2, 3, 4, 6])
def test_a_move_repaints_no_further_than_the_brush_reaches_and_any_window_agrees(moved):
    ground, edits = hillside(0.12), level()
    old = resolve_stack(edits, ground)
    before = painted(ground, stack_of(old))
    points = edits[moved].lines[0].copy()
    points[-1] += 3.3
    edits[moved] = replace(
        edits[moved], **{"line" if edits[moved].is_corridor else "outline": points}
    )
    stack = stack_of(resolve_stack(edits, ground, previous=old))
    after = painted(ground, stack)
    x, y = positions(ground)
    dirty = Region.of(stack.compare(stack_of(old))).grow(Brush.for_grid(ground.grid).reach)
    kept = ~np.any([(x >= w) & (x <= e) & (y >= s) & (y <= n) for w, s, e, n in dirty], axis=0)
    assert all(np.array_equal(before[name][kept], after[name][kept]) for name in before)
    assert not all(np.array_equal(before[name], after[name]) for name in before)

    fresh = stack_of(resolve_stack(edits, ground))
    some = (np.abs(x - points[-1, 0]) < 9) & (np.abs(y - points[-1, 1]) < 30)
    alone = painted(ground, fresh, Cloud(x[some], y[some]), ground.heights[some])
    assert all(same_bits(alone[name], after[name][some]) for name in after)


@pytest.mark.parametrize("name", ["x" * 47, "two\nlines", 3])
def test_a_layer_needs_a_name_that_an_attribute_can_have(name):
    with pytest.raises(ew.EarthworksError, match=r"paint must be (text|a name of up to 46 bytes)"):
        ew.Area(box(0, 0, 1, 1), paint=name)


def test_too_many_samples_are_refused():
    with pytest.raises(ew.EarthworksError, match="larger cells"):
        FLAT.layers([], cell_size=1e-3)


def test_the_colour_is_the_mean_of_the_layers_colours():
    ground = hillside(0.12)
    found = painted(ground, stack_of(resolve_stack(level(), ground)))
    names = [name.removeprefix(LAYER) for name in found if name.startswith(LAYER)]
    mean = sum(found[LAYER + name][..., None] * (*choose_colour(name), 1) for name in names)
    np.testing.assert_allclose(found[COLOUR], mean, atol=0.005)
