"""What each engine takes: Unreal's cells and tiles, Terrain3D's limits, and Unity's suffix."""

import json

import numpy as np
import pytest
from PIL import Image

import earthworks as ew
from earthworks.core.field.grid import Grid
from earthworks.formats.exports.engines import ENGINES
from support import hills
from support.files import ramp

#: 128 m to the east and 96 m to the north.
OBLONG = ramp((33, 65), (2.0, 3.0))


@pytest.mark.parametrize("shape", [(300, 700), (900, 130), (100, 253), (3000, 9000), (4100, 4097)])
def test_unreal_keeps_square_cells_and_all_of_the_ground_in_whole_components(shape):
    old = Grid(shape, (2.0, 2.0), (5.0, 7.0))
    new = ENGINES["unreal"].choose_grid(old)
    assert new.cell_size[0] == new.cell_size[1] and new.origin == old.origin
    assert max(new.bounds.size) == pytest.approx(max(old.bounds.size))
    assert min(new.bounds.size) >= min(old.bounds.size)
    cells = np.subtract(new.shape, 1)
    assert any(not (cells % side).any() and cells.max() / side <= 32 for side in (63, 126, 254))
    assert ENGINES["unreal"].choose_grid(new) == new


def test_an_edge_that_is_continued_keeps_the_heights_and_is_reported(tmp_path):
    field = hills((100, 253))
    export = ew.write_heightmap(field, tmp_path / "a.png", preset="unreal")
    assert "north edge by 27 cells" in str(export) and "Resampled" not in str(export)
    heights = ew.read_heightmap(tmp_path / "a.png").heights
    np.testing.assert_allclose(heights, np.pad(field.heights, ((0, 27), (0, 0)), "edge"), atol=1e-3)


@pytest.mark.parametrize("shape", [(254, 381), (253, 379)])
def test_unreals_tiles_share_no_border_and_its_resolution_is_the_wholes(tmp_path, shape):
    field = hills(shape)
    export = ew.write_heightmap(field, tmp_path / "t.png", preset="unreal", tile_size=127)
    assert export.settings["Resolution"] == "381 x 254" and len(export.paths) == 6
    tiles = [
        [np.array(Image.open(tmp_path / f"t_x{x}_y{y}.png")) for x in range(3)] for y in (0, 1)
    ]
    scale, location = (float(export.settings[name]) for name in ("Scale Z", "Location Z"))
    metres = (location + (np.block(tiles)[::-1] - 32768.0) * scale / 128) / 100
    np.testing.assert_allclose(metres[: shape[0], : shape[1]], field.heights, atol=1e-3)
    np.testing.assert_allclose(ew.read_heightmap(tmp_path).heights, metres, atol=1e-3)


@pytest.mark.parametrize("cell", [0.01, 0.025, 0.25, 100.0, 900.0])
def test_terrain3d_gets_a_spacing_that_it_does_not_clamp_and_true_slopes(tmp_path, cell):
    export = ew.write_heightmap(ramp((5, 5), (cell, cell)), tmp_path / "a.exr", preset="godot")
    spacing, scale = (float(export.settings[name]) for name in ("Vertex Spacing", "Import Scale"))
    assert 0.25 <= spacing <= 100 and spacing / scale == pytest.approx(cell)
    assert ("scale the terrain" in str(export)) == (scale != 1) == (not 0.25 <= cell <= 100)


@pytest.mark.parametrize(
    ("side", "written", "region"),
    [(100, 128, 64), (4096, 4096, 256), (4097, 4096, 256), (4098, 4608, 512), (16385, 16384, 1024)],
)
def test_terrain3d_gets_whole_regions_that_hold_the_terrain(side, written, region):
    engine = ENGINES["godot"]
    grid = engine.choose_grid(Grid((side // 2, side), (1.0, 1.0), (0.0, 0.0)))
    size = int(engine.list_settings(grid, grid.whole, (0, 1), ".exr")["Region Size"])
    assert (grid.shape[1], size) == (written, region) and grid.shape[0] % size == 0
    assert engine.choose_grid(grid) == grid


def test_terrain3d_is_not_given_more_than_it_takes(tmp_path):
    with pytest.raises(ew.EarthworksError, match="16,384 samples"):
        ew.write_heightmap(ramp((2, 16386), (1.0, 1.0)), tmp_path / "a.r16", preset="godot")


@pytest.mark.parametrize(("cell", "tile_size"), [(2.0, 129), (2000 / 1024, 128), (0.35, 100)])
def test_terrain3ds_tiles_fill_their_own_regions_at_the_spacing_that_can_be_typed(
    tmp_path, cell, tile_size
):
    """This places each file as Terrain3D 1.0 does, in float32."""
    field = ramp((257, 380), (cell, cell))
    export = ew.write_heightmap(field, tmp_path / "a.r16", preset="godot", tile_size=tile_size)
    regions = {}
    for path in export.paths:
        typed = json.loads(path.with_name(f"{path.name}.json").read_text())["engine"]
        position, (low, high), (cols, rows) = (
            np.array(typed[name].split(","), float)
            for name in ("Import Position", "R16 Range", "R16 Size")
        )
        spacing = np.float32(round(float(typed["Vertex Spacing"]) / 0.05) * 0.05)
        size, values = int(typed["Region Size"]), np.fromfile(path, "<u2").reshape(-1, int(cols))
        assert not (cols % size or rows % size or (position % 1).any())
        for z, x in np.ndindex(int(rows) // size, int(cols) // size):
            corner = (np.float32(position) / spacing + np.float32((x * size, z * size))) * spacing
            place = tuple(np.floor(corner / spacing / size).astype(int))
            assert place not in regions
            part = values[z * size :, x * size :][:size, :size]
            regions[place] = low + part / 65535 * (high - low)
    across, down = np.max(list(regions), axis=0) + 1
    heights = np.block([[regions[x, z] for x in range(across)] for z in range(down)])[:256, :379]
    z, x = np.indices(heights.shape) * float(spacing)
    wanted = field.height_at(np.column_stack([x.ravel(), field.grid.bounds.north - z.ravel()]))
    np.testing.assert_allclose(heights.ravel(), wanted, atol=np.ptp(wanted) / 50_000)


def test_unity_is_told_of_its_own_steps(tmp_path):
    field = ew.Heightfield(np.eye(33) * 3276.6)
    assert "steps of 100 mm" in str(ew.write_heightmap(field, tmp_path / "a.raw", preset="unity"))


def test_a_suffix_that_unity_does_not_list_is_pointed_out(tmp_path):
    for suffix in ".raw", ".r16":
        export = ew.write_heightmap(hills((33, 33)), tmp_path / f"a{suffix}", preset="unity")
        assert ("lists only" in str(export)) == (suffix == ".r16")


def test_unitys_x_is_east_and_its_z_is_north(tmp_path):
    """An engine's values keep east and north apart on ground that is not square."""
    settings = ew.write_heightmap(OBLONG, tmp_path / "a.raw", preset="unity").settings
    assert [float(settings[f"Terrain Size {axis}"]) for axis in "XZ"] == pytest.approx([128, 96])


def test_unreals_scales_give_the_size_in_centimetres(tmp_path):
    settings = ew.write_heightmap(OBLONG, tmp_path / "a.png", preset="unreal").settings
    cells = [int(side) - 1 for side in settings["Resolution"].split(" x ")]
    scales = [float(settings[f"Scale {axis}"]) for axis in "XY"]
    assert [cells[0] * scales[0], cells[1] * scales[1]] == pytest.approx([12800, 9600])
