"""A map's sea, rivers and lakes, on ground whose shape is known."""

import numpy as np
import pytest
import shapely

import earthworks as ew
from earthworks.formats.edits.reader import read_edits_file
from support import box
from support.files import feature, geojson

CELL = 10.0
Y, X = np.indices((101, 101)) * CELL
#: The sea is north of this, where the ground is flat.
SHORE = 600.0
BEACH = np.maximum(SHORE - Y, 0) / 10


@pytest.fixture
def read(tmp_path):
    def reading(heights, *features, **given):
        ground = ew.Heightfield(heights, CELL)
        file = read_edits_file(geojson(tmp_path / "a.json", *features), ground, **given)
        return file, ground.apply(file.edits)

    return reading


def coast(*points):
    return feature("LineString", points, natural="coastline")


def water(plan, **tags):
    rings = [shapely.get_coordinates(ring).tolist() for ring in shapely.get_rings(plan)]
    return feature("Polygon", rings, natural="water", **tags)


def outline_of(edit):
    return shapely.build_area(shapely.union_all([shapely.LinearRing(it) for it in edit.rings]))


def levels_near(edit, places):
    points = np.concatenate(edit.rings)
    return np.array([points[np.hypot(*(points[:, :2] - at).T).argmin(), 2] for at in places])


@pytest.mark.parametrize("level", [0.0, 48.0, -28.0])
def test_pieces_of_coast_give_a_sea_with_a_bed(read, level):
    pieces = coast((400, SHORE), (-300, SHORE)), coast((1300, SHORE), (400, SHORE))
    file, result = read(BEACH + level, *pieces)
    sea = file.edits[0]
    assert (file.names, sea.flood, sea.height) == (("Sea",), True, level)
    assert (result.heights[Y > SHORE + 30] < level).all()
    assert (result.heights[Y < SHORE] == np.float32(BEACH + level)[Y < SHORE]).all()
    assert outline_of(sea).contains(shapely.box(-1, SHORE, 1001, 1001)), "on to the horizon"


@pytest.mark.parametrize("bed", [0.0, 0.1])
@pytest.mark.parametrize("mapped_shore", [505.0, 705.0])
def test_the_shore_is_the_maps_with_no_dam_or_trench(read, bed, mapped_shore):
    heights = BEACH - bed * np.maximum(Y - SHORE, 0)
    _, result = read(heights, coast((1300, mapped_shore), (-300, mapped_shore)))
    section, y = result.heights[:, 50], Y[:, 50]
    assert ((section > 0) == (y < mapped_shore)).all()
    assert (np.diff(section) <= 1e-4).all(), "it only ever falls towards the sea"
    assert (section[y < 450] == np.float32(heights[y < 450, 50])).all()


def test_islands_are_land_whether_the_map_or_the_ground_has_them(read):
    hill = np.maximum(8 - np.hypot(X - 800, Y - 850) / 8, 0)
    ring = [*box(150, 750, 300, 900), (150, 750)]
    for island in coast(*ring), feature("Polygon", [ring[::-1]], natural="coastline"):
        _, result = read(BEACH + hill, coast((1300, 550), (-300, 550)), island)
        assert result.height_at([(220, 820), (800, 850)]) == pytest.approx([1, 8])
        assert result.height_at([(500, 820)]) < 0


def test_beyond_the_ends_of_a_coast_the_ground_decides(read):
    cape = np.maximum(30 - np.abs(X - 100) / 2, 0)
    heights = BEACH + cape
    _, result = read(heights, coast((900, 570), (700, 570)), coast((600, 570), (400, 570)))
    assert (result.height_at([(800, 585), (500, 585), (650, 800), (300, 800)]) < 0).all()
    assert (result.heights[cape > 0] == np.float32(heights[cape > 0])).all()


def test_land_that_the_map_lacks_is_not_cut_away(read):
    islet = [*box(480, 580, 520, 640), (480, 580)]
    _, result = read(BEACH, coast(*islet))
    assert (result.heights[Y < SHORE] == np.float32(BEACH[Y < SHORE])).all()


def test_a_coast_that_is_drawn_backwards_is_turned(read):
    file, result = read(BEACH, coast((-300, SHORE), (1300, SHORE)))
    assert "sea on the left" in file.notes[0]
    assert result.height_at([(500, 100)]) == 50 and result.height_at([(500, 900)]) < 0


def test_each_piece_of_coast_is_turned_by_itself_but_not_one_that_guards_a_polder(read):
    island = np.maximum(12 - np.hypot(X - 500, Y - 850) / 8, 0)
    clockwise = shapely.get_coordinates(shapely.Point(500, 850).buffer(96))
    shore = coast((1300, SHORE), (-300, SHORE))
    file, result = read(BEACH + island, shore, coast(*clockwise.tolist()))
    assert "sea on the left" in file.notes[0] and result.height_at([(500, 850)]) == 12
    file, result = read(np.where(Y < SHORE, -3.0, 0.0), shore)
    polder, sea = result.height_at([(500, 100), (500, 900)])
    assert not file.notes and polder == 1 and sea < 0


@pytest.mark.parametrize("bed", [0.0, -5.0, np.nan])
def test_land_with_one_of_its_shores_missing_is_kept_and_the_sea_is_all_wet(read, bed):
    # The map has the island's north shore, but not the one that faces the mainland.
    heights = BEACH + np.maximum(20 - np.abs(Y - 850) / 4, 0)
    is_land = heights > 0
    shores = coast((1300, SHORE), (-300, SHORE)), coast((1300, 930), (-300, 930))
    file, result = read(np.where(is_land, heights, bed), *shores)
    assert (result.heights[heights > 3] == np.float32(heights[heights > 3])).all()
    assert shapely.contains_xy(outline_of(file.edits[0]), X[~is_land], Y[~is_land]).all()
    assert not (result.heights[~is_land & (np.abs(Y - 685) < 70)] >= 0).any()


def test_land_that_is_kept_against_the_map_has_a_note(read):
    hill = np.maximum(8 - np.hypot(X - 800, Y - 850) / 8, 0)
    file, _ = read(BEACH + hill, coast((1300, SHORE), (-300, SHORE)))
    assert ["That land is kept" in note for note in file.notes] == [True]


@pytest.mark.parametrize(("bed", "is_sea"), [(0.0, True), (-2.0, False)])
def test_low_ground_with_no_coast_is_sea_only_if_the_ground_shows_it_so(read, bed, is_sea):
    file, _ = read(np.where(Y < 150, bed, BEACH), coast((1300, SHORE), (-300, SHORE)))
    assert outline_of(file.edits[0]).contains(shapely.Point(500, 50)) == is_sea
    assert ["stays dry" in note for note in file.notes] == [True] * (not is_sea)


def test_cutting_a_harbour_leaves_the_cliffs_of_the_coast_standing(read):
    heights = np.where(X < 400, np.clip((SHORE - Y) * 3, 0, 60), BEACH)
    harbour = [(800, SHORE), (800, 500), (700, 500), (700, SHORE)]
    _, result = read(heights, coast((1300, SHORE), *harbour, (-300, SHORE)))
    is_cliff = (X < 400) & (Y < SHORE)
    assert result.height_at([(750, 550)]) < 0
    np.testing.assert_allclose(result.heights[is_cliff], heights[is_cliff], atol=0.5)


def test_a_rivers_area_falls_with_its_valley_and_so_do_its_branches(read):
    main, branch = [(-200, 300), (1200, 300)], [(500, 300), (500, 900)]
    floors = 0.04 * X + 0.2 * np.abs(Y - 300), 20 + 0.08 * (Y - 300) + 0.2 * np.abs(X - 500)
    heights = 50 + np.where(Y > 300, np.minimum(*floors), floors[0])
    plan = shapely.MultiLineString([main, branch]).buffer(15) - shapely.box(700, 297, 760, 303)
    halves = (plan & shapely.box(*it) for it in [(-300, 0, 250, 999), (250, 0, 1300, 999)])
    file, _ = read(heights, *(water(half, water="river") for half in halves))
    (river,) = file.edits
    x, y = np.arange(100, 1000, 100.0), np.arange(400, 900, 100.0)
    for side in -15, 15:
        found = levels_near(river, [(at, 300 + side) for at in x])
        np.testing.assert_allclose(found, 50 + 0.04 * x, atol=1)
        found = levels_near(river, [(500 + side, at) for at in y])
        np.testing.assert_allclose(found, 70 + 0.08 * (y - 300), atol=1.2)
    assert river.depth < 4, "it is as deep as its width suits, however long it is"


def test_a_river_never_climbs_and_has_the_levels_of_the_lakes_at_its_ends(read):
    heights = 50 + 0.03 * X + 0.2 * np.abs(Y - 500) + 4 * np.sin(X / 25)
    ends = shapely.box(20, 450, 150, 550), shapely.box(850, 450, 980, 550)
    river = water(shapely.box(150, 490, 850, 510))  # only its shape says that it is a river
    file, result = read(heights, *map(water, ends), river)
    lower, upper, river, *mouths = file.edits
    beds = result.height_at([(150, 500), (850, 500)])
    assert len(mouths) == 2 and (beds < [lower.height - 1, upper.height - 1]).all(), "no bars"
    levels = levels_near(river, [(x, 490) for x in range(150, 851, 10)])
    assert (np.diff(levels) > -0.05).all()
    assert levels[[0, -1]] == pytest.approx([lower.height, upper.height], abs=0.05)


@pytest.mark.parametrize(
    ("heights", "level"),
    [
        (np.maximum(np.hypot(X - 500, Y - 500) - 170, 0) / 2 + 70, 70),  # it shows the water
        (np.hypot(X - 500, Y - 500) / 5 + 30, 70),  # it shows the bed
        (Y / 10 + 30, 70),  # it shows neither, and a third of the shore is under 70
    ],
)
def test_a_lake_takes_the_level_of_its_shore(read, heights, level):
    lake = water(shapely.Point(500, 500).buffer(200))
    assert read(heights, lake)[0].edits[0].height == pytest.approx(level, abs=0.3)
    assert read(heights, lake, target="lowest")[0].edits[0].height is None


def test_mapped_water_keeps_its_course_and_a_ditch_is_narrow(read):
    lines = (
        feature("LineString", [(100, y), (900, y)], waterway=kind)
        for y, kind in [(200, "river"), (400, "ditch")]
    )
    river, ditch = read(BEACH, *lines, natural=True)[0].edits
    assert (river.width, ditch.width) == (12, 1.5) and ditch.depth < river.depth / 4
    assert not any(river.options.get(name) for name in ("meander", "growth", "edge_roughness"))
