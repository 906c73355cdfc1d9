"""A level with every kind of junction, drawn with the pen in any order."""

import bpy
import numpy as np
import pytest
import shapely

import earthworks as ew
from earthworks import cli
from support import box, ground_from, operators, real_file
from support.blender import assert_shows, live, vertices
from support.shown import Snapshots

ops = bpy.ops.earthworks

#: Each one's shape, preset and points.
LEVEL = {
    "lake": ("POLYGON", "LAKE", [(75, 110), (125, 105), (135, 140), (110, 160), (80, 145)]),
    "river": ("LINE", "RIVER", [(225, 385), (205, 290), (175, 215), (115, 150)]),
    "pad": ("POLYGON", "PAD", box(60, 320, 95, 350)),
    "ring": ("CIRCLE", "ROAD", [(340, 230), (356, 230)]),
    "main": ("LINE", "ROAD", [(15, 250), (80, 250), (180, 245), (260, 235), (324, 230)]),
    "cross": ("LINE", "ROAD", [(300, 370), (260, 235), (235, 130), (230, 30)]),
    "fork": ("LINE", "ROAD", [(235, 130), (205, 75), (150, 40)]),
    "tee": ("LINE", "ROAD", [(30, 140), (45, 250)]),
    "exit": ("LINE", "ROAD", [(340, 214), (350, 150), (335, 70)]),
    "drive": ("LINE", "ROAD", [(80, 250), (90, 285), (80, 320)]),
}
ROADS = [name for name, (_, preset, _) in LEVEL.items() if preset == "ROAD"]


def new_file():
    """The level is laid out for roads four units wide, so a unit is two metres."""
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.context.scene.unit_settings.scale_length = 2


def scaled(field, by):
    return ew.Heightfield(by * field.heights, np.multiply(by, field.cell_size))


def draw(ground, names):
    """With the presets as they come. Return the terrain, and its edits by name."""
    new_file()
    terrain = ew.Terrain.create(ground)
    for name in names:
        shape, preset, points = LEVEL[name]
        places = [(*point, z) for point, z in zip(points, ground.height_at(points), strict=True)]
        operators.draw(preset, places, shape, natural=True).name = name
    live()
    return terrain, {edit.curve.name: edit for edit in terrain.edits}


def rolling():
    return ground_from(lambda x, y: 50 + 0.09 * y + 3 * np.sin(x / 30) * np.cos(y / 45), 400, 1.0)


def lidar():
    return ew.Heightfield(
        ew.read_heightmap(real_file("geotiff/minnesota_lidar_1m_f32_tiled.tif")).heights
    )


def centre(edit):
    line = edit.centre_line()
    spline = line.data.splines[0]
    points = [line.matrix_basis @ point.co.xyz for point in spline.points]
    return shapely.LineString(points + points[: spline.use_cyclic_u])


def along(line):
    """A point for each metre."""
    places = shapely.line_interpolate_point(line, np.arange(line.length))
    return shapely.get_coordinates(places, include_z=True)


def assert_drivable(terrain, edits):
    river = centre(edits["river"])
    for name in ROADS:
        points = along(centre(edits[name]))
        assert np.abs(np.diff(points[:, 2])).max() < 0.123, name
        on_land = points[shapely.distance(river, shapely.points(points)) > 12]
        np.testing.assert_allclose(terrain.height_at(on_land[:, :2]), on_land[:, 2], atol=0.04)
        assert all(" is left " in note for note in edits[name].notes), name


@pytest.mark.parametrize(("ground", "seed"), [(rolling, None), (lidar, 2), (lidar, 3)])
@pytest.mark.slow
def test_any_order_gives_a_level_with_nothing_to_fix(ground, seed):
    order = np.random.default_rng(seed).permutation([*LEVEL]).tolist() if seed else [*LEVEL][::-1]
    terrain, edits = draw(ground(), order)
    assert_drivable(terrain, edits)
    kept = {name: along(centre(edits[name]))[:, :2] for name in ("river", "main", "cross", "ring")}
    kept["pad"] = box(61, 321, 94, 349)
    heights = {name: terrain.height_at(points) for name, points in kept.items()}
    for name in reversed(edits):
        if name in kept:
            np.testing.assert_allclose(terrain.height_at(kept[name]), heights[name], atol=0.02)
        edits[name].mute = True


def test_after_each_move_it_has_the_bits_of_a_fresh_evaluation(tmp_path):
    terrain, edits = draw(rolling(), LEVEL)
    random, snapshots = np.random.default_rng(0), Snapshots(tmp_path)
    for name in "main", "river", "fork", "pad", "ring":
        before, curve = vertices(terrain.tiles), edits[name].curve
        curve.location.xy = np.add(curve.location.xy, random.uniform(-1.5, 1.5, 2))
        live()
        spline = curve.data.splines[0]
        (spline.bezier_points or spline.points)[1].co.x += 1
        live()
        assert not np.array_equal(vertices(terrain.tiles), before)
        snapshots.take(terrain, name)
    assert_drivable(terrain, edits)
    snapshots.assert_as_afresh()


@pytest.mark.slow
def test_an_edit_file_gives_the_same_heights_in_arrays_on_the_command_line_and_imported(tmp_path):
    ground, in_metres = rolling(), scaled(rolling(), 2)
    terrain, _ = draw(ground, [*LEVEL][::-1])
    edits, before, after = (str(tmp_path / name) for name in ("a.geojson", "in.tif", "out.tif"))
    ops.export_edits(filepath=edits)
    expected = scaled(in_metres.apply(ew.read_edits(edits, in_metres)), 0.5)
    assert_shows(terrain, expected)
    ew.write_heightmap(in_metres, before)
    assert cli.main(["apply", before, "--edits", edits, "-o", after]) == 0
    np.testing.assert_allclose(ew.read_heightmap(after).heights / 2, expected.heights, atol=1e-3)
    new_file()
    terrain = ew.Terrain.create(ground)
    ops.import_edits(filepath=edits)
    assert_shows(terrain, expected, atol=0.02)  # a curve rounds its points to float32
