"""Stamps as files, named by scripts, edits files and the command line."""

import pickle

import numpy as np
import pytest
from PIL import Image

import earthworks as ew
from earthworks import cli
from earthworks.core.resolve.stack import resolve_stack
from support import box, hills, real_file, same_bits
from support.files import contents, feature, geojson, refused

FLAT = ew.Heightfield(np.zeros((101, 101)))
RING = box(0, 0, 100, 100)


def write_picture(path, *, north=True):
    """A picture that is brightest at its top, or at its bottom."""
    rows = np.linspace(0, 60_000, 40).astype(np.uint16)[:: -1 if north else 1]
    path.parent.mkdir(exist_ok=True)
    Image.fromarray(rows[:, None].repeat(30, axis=1)).save(path)
    return path


def height_at_70(edits):
    return FLAT.apply(edits).heights[70, 50]


def test_a_picture_lies_north_up_and_is_read_again_once_it_has_changed(tmp_path):
    for north, wanted in (True, 7), (False, 3):
        path = write_picture(tmp_path / "slope.png", north=north)
        assert height_at_70(ew.Area(RING, stamp=path, offset=10)) == pytest.approx(wanted, abs=0.01)


@pytest.mark.parametrize("named", ["art/slope.png", "art\\slope.png"])
def test_an_edits_file_names_a_stamp_from_its_own_folder(named, tmp_path):
    write_picture(tmp_path / "art" / "slope.png")
    own = {"stamp": named, "offset": 10}
    path = geojson(tmp_path / "edits.json", feature("Polygon", [RING], earthworks=own))
    (edit,) = ew.read_edits(path, FLAT)
    assert (edit.target, edit.protect) == ("relative", False)
    assert height_at_70(edit) == pytest.approx(7, abs=0.01)
    (tmp_path / "art" / "slope.png").unlink()
    with pytest.raises(ew.EarthworksError, match=r"slope\.png: .* Check the path"):
        ew.read_edits(path, FLAT)


@pytest.mark.parametrize(
    "named", ["../slope.png", "a\\..\\..\\slope.png", "{outside}", "\\slope.png", "a/C:slope.png"]
)
def test_an_edits_file_names_no_stamp_outside_its_folder(named, tmp_path):
    own = {"stamp": named.format(outside=write_picture(tmp_path / "slope.png")), "offset": 10}
    (tmp_path / "sent").mkdir()
    path = geojson(tmp_path / "sent" / "edits.json", feature("Polygon", [RING], earthworks=own))
    with pytest.raises(ew.EarthworksError, match=r"Feature 1: Its stamp .* outside its own folder"):
        ew.read_edits(path, FLAT)


def test_a_written_stamp_that_has_been_changed_is_not_replaced(tmp_path):
    edit = ew.Area(RING, stamp=hills((9, 9)), offset=9.0)
    ew.write_edits(edit, tmp_path / "edits.json", FLAT)
    (written,) = tmp_path.glob("*.exr")
    ew.write_heightmap(FLAT, written)
    with refused(tmp_path, r"\.exr: The export would replace"):
        ew.write_edits(edit, tmp_path / "edits.json", FLAT)


def test_written_edits_take_their_stamp_along_once(tmp_path):
    heights = hills((30, 50)).heights
    heights[:9, :20] = np.nan
    edits = [
        ew.Area(box(5, 5, 60, 50), stamp=heights, offset=9.0, anchor=(3, 4, 25)),
        ew.Area(box(40, 40, 90, 95), stamp=heights, height=2.0, stamp_midlevel=0.3),
    ]
    (first := tmp_path / "first").mkdir()
    ew.write_edits(edits, first / "edits.geojson", FLAT)
    moved = first.rename(tmp_path / "moved")
    before = contents(moved)
    assert sorted(path.suffix for path in moved.iterdir()) == [".exr", ".geojson"]
    read = ew.read_edits(moved / "edits.geojson", FLAT)
    assert same_bits(FLAT.apply(read).heights, FLAT.apply(edits).heights)
    ew.write_edits(read, moved / "edits.geojson", FLAT)
    assert contents(moved) == before


def test_the_command_line_stamps_every_polygon(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_picture(tmp_path / "slope.png")
    ew.write_heightmap(FLAT, "flat.r32")
    geojson(tmp_path / "edits.json", feature("Polygon", [RING]))
    line = "apply flat.r32 --edits edits.json --stamp slope.png --offset 10 -o out.r32"
    assert cli.main(line.split()) == 0
    assert ew.read_heightmap("out.r32").heights[70, 50] == pytest.approx(7, abs=0.01)


def test_a_worker_needs_no_stamp_file(tmp_path):
    path = write_picture(tmp_path / "slope.png")
    sent = pickle.dumps(resolve_stack([ew.Area(RING, stamp=path, offset=10)], FLAT).stack)
    path.unlink()
    heights = FLAT.heights.copy()
    pickle.loads(sent).apply(FLAT.grid.samples(FLAT.grid.whole), heights)
    assert heights[70, 50] == pytest.approx(7, abs=0.01)


def test_a_real_stamp_has_its_heights():
    path = real_file("exr/terrain3d_mountain1.exr")
    source = ew.read_heightmap(path).heights
    ground = ew.Heightfield(np.zeros(source.shape))
    edit = ew.Area(box(0, 0, 255, 255), stamp=path, offset=source.max(), stamp_fade=0.1)
    np.testing.assert_allclose(ground.apply(edit).heights, source, atol=0.01)
