"""Files that could be read in two ways are read in the right one, or refused."""

import shutil

import numpy as np
import pytest

import earthworks as ew
from earthworks.formats.heightmaps import describe_heightmap
from support import hills, real_file
from support.files import geotiff, pyramid, ramp, with_void


def tile(path, heights, col=0):
    return geotiff(path, heights, transform=(2, 0, 500_000 + 2 * col, 0, -2, 5_200_000))


@pytest.mark.parametrize("col", [0, 50])
def test_files_that_disagree_on_the_same_ground_are_both_named(tmp_path, col):
    paths = [
        tile(tmp_path / "tile_dem.tif", np.full((81, 97), 900, "i2")),
        tile(tmp_path / "tile_num.tif", np.full((81, 97), 12, "i2"), col),
    ]
    for given in (tmp_path, paths):
        with pytest.raises(ew.EarthworksError, match=r"tile_dem.tif and tile_num.tif .* by 888 m"):
            ew.read_heightmap(given)


def test_one_sample_far_into_the_overlap_is_enough(tmp_path):
    heights = hills((1100, 9)).heights.copy()
    tile(tmp_path / "ground.tif", heights)
    heights[-1, 4] += 0.5
    tile(tmp_path / "graded.tif", heights)
    with pytest.raises(ew.EarthworksError, match=r"differ by 0\.5 m"):
        ew.read_heightmap(tmp_path)


def test_files_that_agree_may_overlap_and_fill_each_others_voids(tmp_path):
    field = hills()
    tile(tmp_path / "a.tif", with_void(field).heights[:, :60])
    tile(tmp_path / "b.tif", field.heights[:, 15:], 15)
    assert np.array_equal(ew.read_heightmap(tmp_path).heights[::-1], field.heights)
    assert not describe_heightmap(tmp_path).notes


def test_rounding_to_whole_metres_is_no_disagreement(tmp_path):
    tile(tmp_path / "a.tif", np.rint(hills().heights).astype("i2"))
    tile(tmp_path / "b.tif", hills().heights)
    assert np.array_equal(ew.read_heightmap(tmp_path).heights[::-1], hills().heights)


def test_neighbours_that_differ_in_their_collars_get_a_note(tmp_path):
    tile(tmp_path / "a.tif", np.full((60, 60), 10, "f4"))
    tile(tmp_path / "b.tif", np.full((60, 60), 11, "f4"), 48)
    assert ew.read_heightmap(tmp_path).heights[0].tolist() == [10] * 48 + [11] * 60
    assert "a.tif and b.tif differ by 1 m" in describe_heightmap(tmp_path).notes[0]


def test_an_earlier_export_in_one_file_is_not_mixed_with_the_tiles(tmp_path):
    ew.write_heightmap(hills(), tmp_path / "t.png")
    ew.write_heightmap(ramp((81, 97)), tmp_path / "t.png", tile_size=33)
    with pytest.raises(ew.EarthworksError, match="cover the same ground"):
        ew.read_heightmap(tmp_path)


@pytest.mark.parametrize("tile_size", [None, 33])
def test_masks_in_the_folder_are_not_taken_for_heights(tmp_path, tile_size):
    ew.write_heightmap(hills(), tmp_path / "t.exr", tile_size=tile_size)
    ew.write_mask(ew.Heightfield(np.eye(81, 97)), tmp_path / "z.png", tile_size=tile_size)
    assert np.array_equal(ew.read_heightmap(tmp_path).heights, hills().heights)


def test_two_files_for_one_tile_of_a_pyramid_are_refused(tmp_path):
    path = pyramid(tmp_path)[14, 8560, 5760]
    shutil.copy(path, path.with_name("5760@2x.png"))
    with pytest.raises(ew.EarthworksError, match=r"5760\.png and 5760@2x\.png are the same tile"):
        ew.read_heightmap(tmp_path, encoding="terrarium")


def shares(heights):
    return (heights - heights.min()) / np.ptp(heights)


@pytest.mark.parametrize(
    ("shape", "width"), [((60, 60), 60), ((60, 60), None), ((65, 65), 65), ((32, 64), 64)]
)
def test_an_8_bit_raw_file_is_read_as_that(tmp_path, shape, width):
    values = (shares(hills(shape).heights) * 255).astype("u1")
    values.tofile(tmp_path / "a.raw")
    field = ew.read_heightmap(tmp_path / "a.raw", width=width, height_range=(0, 510))
    assert np.array_equal(field.heights[::-1], values * 2.0)
    assert "taken as 8-bit" in describe_heightmap(tmp_path / "a.raw", width=width).notes[0]


@pytest.mark.parametrize(
    "stored_as",
    [
        lambda share: share * 65535,
        lambda share: share * 200,
        lambda share: 32768 + share * 300,
        lambda share: 17000 + share * 300,
        lambda share: np.rint(share * 255) * 257,
        lambda share: np.rint(share * 255) * 256,
        lambda share: share * 0,
    ],
)
def test_16_bits_in_as_many_bytes_are_still_16(tmp_path, stored_as):
    values = stored_as(shares(hills((30, 60)).heights)).astype("<u2")
    values.tofile(tmp_path / "a.raw")
    assert np.array_equal(ew.read_heightmap(tmp_path / "a.raw", width=60).heights[::-1], values)


def test_the_suffix_settles_what_the_bytes_cannot(tmp_path):
    noise = np.random.default_rng(0).integers(0, 256, (60, 60), "u1")
    for name in ("a.raw", "a.r8"):
        noise.tofile(tmp_path / name)
    assert "rename it to .r8" in describe_heightmap(tmp_path / "a.raw", width=60).notes[0]
    assert np.array_equal(ew.read_heightmap(tmp_path / "a.r8").heights[::-1], noise)
    np.indices((60, 60)).sum(0).astype("u1").tofile(tmp_path / "a.r16")
    assert describe_heightmap(tmp_path / "a.r16", width=60).shape == (30, 60)


@pytest.mark.parametrize(
    ("values", "width", "cause"),
    [
        (hills((60, 60)).heights.astype("<f4"), 60, "32-bit floats.*Rename it to .r32"),
        (hills((60, 60)).heights.astype("u1").repeat(3), 60, "as RGB does"),
        (hills((32, 64)).heights.astype("u1"), None, "square of 8-bit samples. Give its width"),
    ],
)
def test_other_samples_are_not_taken_for_16_bits(tmp_path, values, width, cause):
    values.tofile(tmp_path / "a.raw")
    with pytest.raises(ew.EarthworksError, match=cause):
        ew.read_heightmap(tmp_path / "a.raw", width=width)


@pytest.mark.parametrize("dtype", ["u1", "<u2"])
def test_the_depth_of_real_ground_is_found(tmp_path, dtype):
    heights = ew.read_heightmap(real_file("png/aizuwakamatsu_gray16.png")).heights
    values = (shares(heights) * np.iinfo(dtype).max).astype(dtype)
    values.tofile(tmp_path / "a.raw")
    field = ew.read_heightmap(tmp_path / "a.raw", width=values.shape[1])
    assert np.array_equal(field.heights[::-1], values)
