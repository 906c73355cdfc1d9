"""The paint layers that go by height, slope and water, on ground whose slopes are known."""

import numpy as np
import pytest

import earthworks as ew
from earthworks.core.apply.layers import EDGE, Brush
from earthworks.core.apply.masks import Masks, apply_with_masks
from earthworks.core.apply.scheme import Scheme, choose_colour
from earthworks.core.field.grid import Window
from earthworks.core.resolve.stack import resolve_stack
from earthworks.core.terrain.painting import paint_window
from support import box, ground_from, positions, same_bits

SEA = ew.Area(box(-50, -50, 900, 900), preset="sea", height=0.0, depth=0.0)


def ramp(degrees, foot=0.0, cell=2.0):
    """A plane that rises to the east, and has the height `foot` in its middle."""
    return ground_from(
        lambda x, y: foot + np.tan(np.radians(degrees)) * (x - 200) + 0 * y, 400, cell
    )


def weigh(ground, edits=(), **more):
    weights = {name: each.heights for name, each in ground.layers(edits, **more).items()}
    np.testing.assert_allclose(sum(weights.values()), 1, atol=1e-5)
    assert min(each.min() for each in weights.values()) >= 0
    return weights


@pytest.mark.parametrize("cell", [2.0, 40.0])
def test_steep_ground_is_rock_and_gentle_ground_is_not(cell):
    assert weigh(ramp(50.2, cell=cell))["rock"].min() == 1
    assert weigh(ramp(24, cell=cell))["ground"].min() == 1


def test_scree_lies_between_grass_and_rock_and_their_edges_wander():
    means = {name: each.mean() for name, each in weigh(ramp(40)).items()}
    assert min(means["ground"], means["scree"], means["rock"]) > 0.08


@pytest.mark.parametrize("degrees", [12, 35, 70])
def test_with_no_softness_a_limit_of_slope_holds_to_a_fifth_of_a_degree(degrees):
    for by, wanted in (-0.2, 1), (0.2, 0):
        paint = ew.Layer("rock", min_slope=degrees + by, softness=0)
        assert (weigh(ramp(degrees), paint=paint)["rock"] == wanted).all()


def test_snow_lies_on_high_gentle_ground_with_a_soft_uneven_edge():
    snow = ew.Layer("snow", min_height=2000, max_slope=40)
    ground = ramp(25, 2000)
    weights = weigh(ground, paint=snow)["snow"]
    assert (weights[ground.heights > 2004] == 1).all() and not weights[ground.heights < 1996].any()
    assert ((weights > 0.05) & (weights < 0.95)).any(axis=1).all()
    assert np.ptp(weights.sum(axis=1)) > 1.5
    assert not weigh(ramp(49, 3000), paint=snow)["snow"].any()


def test_rules_leave_what_the_edits_paint_but_for_steep_banks():
    edits = [
        ew.Corridor([(0, 100), (400, 100)], width=20, height=-9.0, cut_angle=60, surface="road"),
        ew.Area(box(100, 250, 200, 300), height=12.0, fill_angle=35, paint="lawn"),
    ]
    layers = ramp(0).layers(edits, paint=ew.Layer("snow", max_slope=45), cell_size=1.0)
    places = {"road": (50, 100), "rock": (50, 113), "lawn": (150, 270), "fill": (150, 240)}
    for name, place in (places | {"snow": (50, 200)}).items():
        assert layers[name].height_at([place]) == pytest.approx(1), name


def test_a_layer_that_is_not_automatic_lies_only_where_edits_paint_it():
    off = [ew.Layer(name, automatic=False) for name in ("rock", "scree", "sand")]
    assert list(weigh(ramp(60), paint=off)) == ["ground", "cut", "fill", "road", "bed"]
    cliff = ew.Corridor([(50, 200), (350, 200)], preset="cliff", offset=30.0, scree=0.4)
    assert weigh(ramp(0), cliff, paint=off)["scree"].max() == 1


def test_a_gentle_shore_is_a_beach_and_a_steep_one_is_rock():
    ground = ramp(6)
    weights, above = weigh(ground, SEA), ground.heights
    assert (weights["sand"][(above > -2) & (above < 1)] == 1).all()
    assert (weights["ground"][above > 3.5] == 1).all() and (weights["bed"][above < -9] == 1).all()
    assert not weights["ground"][above < 0].any()
    ground = ramp(29)
    assert (weigh(ground, SEA)["rock"][ground.heights < 2] == 1).all()
    assert not weigh(ground)["rock"].any()


def test_a_beach_follows_the_edits_and_keeps_within_the_seas_outline():
    island = ew.Area(box(180, 180, 220, 220), height=0.5, blend_width=30, bank_paint="ground")
    floor = ramp(0, -20)
    assert floor.layers([SEA, island])["sand"].height_at([(200, 200), (50, 50)]).tolist() == [1, 0]
    bay = ew.Area(box(-50, -50, 450, 200), preset="sea", height=0.0, depth=0.0)
    weights, (_, y) = weigh(ramp(6), bay), positions(floor)
    assert weights["sand"][y < 200].any() and (weights["ground"][y > 204] == 1).all()


@pytest.mark.parametrize("depth", [0.0, 5.0])
def test_low_flat_land_is_sand_only_near_open_water(depth):
    ground = ground_from(lambda x, y: np.minimum((x - 100) / 15, 1 + np.sin(y / 3) / 5), 600, 2.0)
    ground.heights[149:152, 199:202] = -0.2  # a puddle has no waves
    sea = ew.Area(box(-5, -5, 605, 605), preset="sea", height=0.0, depth=depth)
    sand, (x, _) = weigh(ground, sea)["sand"], positions(ground)
    assert sand[(x > 95) & (x < 130)].min() > 0.5
    assert not sand[(x > 210) & (ground.heights > 0)].any()
    stack, heights = resolve_stack([sea], ground).stack, ground.heights.copy()
    masks = Masks.of(
        stack, standard=False, brush=Brush(4.0, 2.0), scheme=Scheme.of((), ground.grid)
    )
    edge = apply_with_masks(stack, ground.grid.samples(ground.grid.whole), heights, masks)
    assert not edge[EDGE + "bed"][(x > 210) & (heights > 0.5)].any(), "nor is it gravel"
    harbour = ew.Area(box(400, 50, 500, 150), height=-3.0, blend_width=40, bank_paint="ground")
    assert ground.layers([sea, harbour])["sand"].height_at([(380, 100)]) > 0.9


def test_a_polder_that_is_raised_from_the_sea_has_sand_only_on_its_banks():
    polder = ew.Area(box(100, 100, 300, 300), height=1.0, blend_width=60, preset="plateau")
    sand = ramp(0, -3).layers([SEA, polder])["sand"]
    assert sand.height_at([(200, 200), (85, 200)]).tolist() == [0, 1]


def test_sand_buries_a_rivers_bed_in_the_shallows():
    river = ew.Corridor([(0, 200), (400, 200)], width=20, surface="water", target="relative")
    layers = ramp(6).layers([SEA, river])
    assert layers["sand"].height_at([(185, 200)]) == layers["bed"].height_at([(210, 200)]) == 1


def test_a_lake_has_a_narrow_strand_and_a_river_none():
    flat = ramp(0, cell=1.0)
    sand = weigh(flat, ew.Area(box(100, 100, 300, 300), preset="lake", height=0.0))["sand"]
    widths = np.append(sand[105:295, :200].sum(axis=1), sand[:200, 105:295].sum(axis=0))
    assert widths.min() < 0.5 and 1.5 < widths.max() < 4
    river = ew.Corridor([(0, 200), (400, 200)], preset="river", width=20)
    assert not weigh(flat, river)["sand"].any()


def test_any_window_gets_the_same_bits_and_voids_do_not_spread():
    ground = ground_from(lambda x, y: 25 * np.sin(x / 21) * np.cos(y / 33), 400, 2.0)
    ground.heights[60:64, 90:120] = np.nan
    stack = resolve_stack([SEA, ew.Area(box(150, 90, 230, 170), preset="pad")], ground).stack
    scheme = Scheme.of(ew.Layer("snow", min_height=15, colour=(1, 0, 0)), ground.grid)
    whole = paint_window(ground, stack, ground.grid.whole, scheme)
    assert all(whole.weights[name].max() > 0.9 for name in ("rock", "sand", "snow", "bed"))
    assert np.isfinite(whole.colours).all()
    assert (whole.colours[whole.weights["snow"] == 1] == (1, 0, 0, 1)).all()
    for window in Window(0, 61, 0, 101), Window(61, 62, 37, 201), Window(77, 201, 100, 133):
        part = paint_window(ground, stack, window, scheme)
        assert same_bits(part.colours, whole.colours[window.slices])
        assert all(same_bits(it, whole.weights[n][window.slices]) for n, it in part.weights.items())


def test_the_usual_names_have_their_colours_in_any_case_and_within_longer_names():
    red, green, blue = sand = choose_colour("sand")
    assert red > green > 0.75 * red and 0.4 * red < blue < green
    assert {choose_colour(name) for name in ("Sand", "SAND", "wet_sands", "FineSand.001")} == {sand}
    assert min(choose_colour("Snow")) > 0.7 and np.argmax(choose_colour("pine forest")) == 1
    assert ew.Layer("x", colour="#ff8000").colour == pytest.approx((1, 0.2159, 0), abs=1e-4)


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("", {}, "needs a name"),
        ("x" * 47, {}, "up to 46 bytes"),
        ("snow", {"min_height": 9, "max_height": 1}, "Swap them"),
        ("snow", {"max_slope": 91}, "from 0 to 90"),
        ("snow", {"min_height": np.nan}, "finite"),
        ("snow", {"colour": (255, 0, 0)}, "0 to 1"),
        ("snow", {"colour": "white"}, "#rrggbb"),
        ("road", {"max_slope": 5}, "only a colour"),
    ],
)
def test_a_bad_layer_is_refused(name, options, message):
    with pytest.raises(ew.EarthworksError, match=message):
        ew.Layer(name, **options)


@pytest.mark.parametrize("paint", ["snow", [ew.Layer("a"), ew.Layer("a")], 3])
def test_paint_must_be_layers_with_names_of_their_own(paint):
    with pytest.raises(ew.EarthworksError, match=r"Layer or a list|twice"):
        ramp(0).layers([], paint=paint)
