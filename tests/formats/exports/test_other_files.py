"""An export harms no file that the user did not name, and leaves no mix of old and new."""

import json
import os
import stat
from pathlib import Path

import numpy as np
import pyproj
import pytest
import rasterio
import rasterio.shutil
from PIL import Image

import earthworks as ew
from earthworks.core.terrain.figures import Volumes
from earthworks.formats.exports.heightmaps import ExportOptions, write_with_masks
from earthworks.formats.exports.quantities import write_report
from earthworks.formats.transaction import write_atomically
from support import box, hills
from support.files import contents, geotiff, posix_only, ramp, refused

pytestmark = pytest.mark.filterwarnings("ignore::rasterio.errors.NotGeoreferencedWarning")

SUFFIXES = [".png", ".r16", ".exr", ".tif", ".asc"]
PAD = ew.Area(box(1, 1, 5, 5), height=1.0)
WRITERS = {
    "a.png": lambda path: ew.write_heightmap(ramp(), path),
    "a.tif": lambda path: ew.write_heightmap(ramp(), path),
    "a.asc": lambda path: ew.write_heightmap(ramp(), path),
    "a.exr": lambda path: ew.write_mask(ew.Heightfield(np.eye(4)), path),
    "a.geojson": lambda path: ew.write_edits(PAD, path, ramp()),
    "a.csv": lambda path: report(path),
}


def report(path, unit="m"):
    with write_atomically() as transaction:
        write_report([], path, transaction, total=Volumes(), unit=unit)


@pytest.fixture
def on_map(tmp_path_factory):
    def on_map(code):
        path = tmp_path_factory.mktemp("ground") / "dem.tif"
        return ew.read_heightmap(geotiff(path, hills((9, 9)).heights, crs=f"EPSG:{code}"))

    return lambda code: on_map(code) if code else hills((9, 9))


def epsg_of(path):
    with rasterio.open(path) as file:
        return file.crs and file.crs.to_epsg()


@pytest.mark.parametrize("code", [None, 32633])
@pytest.mark.parametrize("name", ["site.prj", "site.PRJ"])
def test_a_prj_of_another_map_is_not_touched(tmp_path, on_map, name, code):
    (tmp_path / name).write_text(pyproj.CRS(32632).to_wkt("WKT1_ESRI"))
    with refused(tmp_path, r"(?i)site\.prj: It would put site.asc on a map"):
        ew.write_heightmap(on_map(code), tmp_path / "site.asc")


def test_a_prj_of_the_same_map_is_shared_and_never_becomes_ours(tmp_path, on_map):
    text = pyproj.CRS(32632).to_wkt("WKT1_GDAL")
    (tmp_path / "site.prj").write_text(text)
    ew.write_heightmap(on_map(32632), tmp_path / "site.asc")
    assert ((tmp_path / "site.prj").read_text(), epsg_of(tmp_path / "site.asc")) == (text, 32632)
    with refused(tmp_path, r"site\.prj"):
        ew.write_heightmap(on_map(None), tmp_path / "site.asc")


def test_our_prj_follows_its_grid(tmp_path, on_map):
    for code in (32632, 32633, None):
        ew.write_heightmap(on_map(code), tmp_path / "site.asc")
        assert epsg_of(tmp_path / "site.asc") == code
    assert list(contents(tmp_path)) == ["site.asc"]


@pytest.mark.parametrize("name", ["site.shp", "site.prj"])
def test_our_prj_is_kept_once_it_is_shared_or_changed(tmp_path, on_map, name):
    ew.write_heightmap(on_map(32632), tmp_path / "site.asc")
    (tmp_path / name).write_text(pyproj.CRS(25832).to_wkt("WKT1_ESRI"))
    with refused(tmp_path, r"site\.prj"):
        ew.write_heightmap(on_map(32633), tmp_path / "site.asc")


@pytest.mark.parametrize("text", ['{"author": "Ann"}', "notes"])
def test_another_programs_file_is_not_taken_for_a_sidecar(tmp_path, text):
    (tmp_path / "a.png.json").write_text(text)
    with refused(tmp_path, r"a\.png\.json: The export would replace"):
        ew.write_heightmap(ramp(), tmp_path / "a.png")


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_another_tile_size_leaves_no_old_tiles(tmp_path, on_map, suffix):
    again, fresh = tmp_path / "again", tmp_path / "fresh"
    for folder in (again, fresh):
        folder.mkdir()
        ew.write_heightmap(ramp((3, 3)), folder / f"other_x9_y9{suffix}")
    ew.write_heightmap(on_map(32632), again / f"t{suffix}", tile_size=3)
    field = on_map(32633)
    export = ew.write_heightmap(field, again / f"t{suffix}", tile_size=5)
    ew.write_heightmap(field, fresh / f"t{suffix}", tile_size=5)
    assert contents(again) == contents(fresh)
    assert "Removed 12 tiles of an earlier export" in export.lines


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_a_tile_that_was_changed_by_hand_is_neither_replaced_nor_removed(tmp_path, suffix):
    path, tile = tmp_path / f"t{suffix}", tmp_path / f"t_x3_y0{suffix}"
    ew.write_heightmap(hills((3, 9)), path, tile_size=3)
    if suffix == ".tif":
        with rasterio.open(tile, "r+") as file:
            file.write(np.eye(3, dtype="f4"), 1)
    else:
        tile.write_bytes(tile.read_bytes()[:-1] + b"7")
    by_hand = tile.read_bytes()
    with refused(tmp_path, rf"t_x3_y0\{suffix}: The export would replace"):
        ew.write_heightmap(ramp((3, 9)), path, tile_size=3)
    export = ew.write_heightmap(ramp((3, 9)), path, tile_size=5)
    assert tile.read_bytes() == by_hand
    assert f"Left {tile.name}, which may be yours" in str(export)


def test_a_copy_of_our_geotiff_by_gdal_is_not_ours(tmp_path):
    ew.write_heightmap(hills((3, 9)), tmp_path / "t.tif", tile_size=3)
    rasterio.shutil.copy(tmp_path / "t_x0_y0.tif", tmp_path / "t_x1_y0.tif", tiled=True)
    with refused(tmp_path, "t_x1_y0"):
        ew.write_heightmap(hills((3, 9)), tmp_path / "t.tif", tile_size=3)


@pytest.mark.parametrize("suffix", [".png", ".tif"])
def test_another_programs_tile_is_not_replaced(tmp_path, suffix):
    Image.new("L", (3, 3)).save(tmp_path / f"t_x1_y0{suffix}")
    with refused(tmp_path, "t_x1_y0"):
        ew.write_heightmap(hills((3, 9)), tmp_path / f"t{suffix}", tile_size=3)


def test_a_companion_with_no_hash_vouches_for_nothing(tmp_path):
    ew.write_heightmap(hills((3, 9)), tmp_path / "t.png", tile_size=3)
    for path in tmp_path.glob("*.json"):
        content = json.loads(path.read_text())
        del content["sha256"], content["mask"]
        path.write_text(json.dumps(content))
    with refused(tmp_path, "t_x0_y0"):
        ew.write_heightmap(hills((3, 9)), tmp_path / "t.png", tile_size=5)


def test_a_mask_does_not_replace_a_texture_and_then_nothing_is_written(tmp_path):
    masks = {"road": ew.Heightfield(np.eye(9))}
    for _ in range(2):
        write_with_masks(hills((9, 9)), masks, tmp_path / "a.png", ExportOptions())
    Image.new("RGB", (4, 4)).save(tmp_path / "a_road.png")
    with refused(tmp_path, r"a_road\.png: The export would replace"):
        write_with_masks(ramp((9, 9)), masks, tmp_path / "a.png", ExportOptions())


@pytest.mark.parametrize("name", WRITERS)
def test_a_read_only_file_is_refused(tmp_path, name):
    (tmp_path / name).write_text("mine")
    (tmp_path / name).chmod(0o444)
    with refused(tmp_path, f"{name}: It is read-only"):
        WRITERS[name](tmp_path / name)


@pytest.mark.parametrize("name", ["t_x1_y0.png", "t_x1_y0.png.json", "t_x3_y0.png"])
def test_so_is_a_read_only_tile_or_sidecar(tmp_path, name):
    ew.write_heightmap(hills((3, 9)), tmp_path / "t.png", tile_size=3)
    (tmp_path / name).chmod(0o444)
    with refused(tmp_path, f"{name}: It is read-only"):
        ew.write_heightmap(ramp((3, 9)), tmp_path / "t.png", tile_size=5)


@posix_only
@pytest.mark.parametrize("name", WRITERS)
def test_a_link_is_followed_and_permissions_are_kept(tmp_path, name):
    target = tmp_path / "assets" / "blob"
    target.parent.mkdir()
    target.write_text("old")
    target.chmod(0o640)
    if os.geteuid() == 0:
        os.chown(target, 1234, 5678)
    before = target.stat()
    (tmp_path / name).symlink_to("assets/blob")
    WRITERS[name](tmp_path / name)
    WRITERS[name](tmp_path / f"plain_{name}")
    assert (tmp_path / name).is_symlink()
    assert contents(target.parent) == {"blob": (tmp_path / f"plain_{name}").read_bytes()}
    after = target.stat()
    assert (after.st_mode, after.st_uid, after.st_gid) == (0o100640, before.st_uid, before.st_gid)


@posix_only
@pytest.mark.parametrize(
    ("target", "cause"),
    [
        ("scene.blend", "a Blender file"),
        ("pipe", "not a plain file"),
        ("a.csv", "levels of symbolic links"),
        ("gone/a.csv", "no folder"),
    ],
)
def test_a_link_to_what_must_not_be_written_is_refused(tmp_path, target, cause):
    (tmp_path / "scene.blend").write_text("BLENDER")
    os.mkfifo(tmp_path / "pipe")
    (tmp_path / "a.csv").symlink_to(target)
    with refused(tmp_path, cause):
        report(tmp_path / "a.csv")
    assert stat.S_ISFIFO((tmp_path / "pipe").stat().st_mode)


@pytest.mark.parametrize("name", ["scene.blend", "scene.blend1", "dem.tif", "notes.txt"])
def test_a_report_replaces_no_other_kind_of_file(tmp_path, name):
    (tmp_path / name).write_text("mine")
    with refused(tmp_path, rf"{name}: .*\.csv"):
        report(tmp_path / name)


@pytest.mark.parametrize("path", [None, 5, ""])
@pytest.mark.parametrize(
    "use",
    [
        lambda path: ew.read_heightmap(path),
        lambda path: ew.read_heightmap([path]),
        lambda path: ew.read_edits(path, ramp()),
        lambda path: ew.write_heightmap(ramp(), path),
        lambda path: ew.write_mask(ew.Heightfield(np.eye(4)), path),
        lambda path: ew.write_edits(PAD, path, ramp()),
        lambda path: ew.write_contours(ramp(), path),
        lambda path: ew.write_level(ramp(), path, preset="unity"),
    ],
)
def test_what_is_no_path_is_refused(tmp_path, monkeypatch, use, path):
    monkeypatch.chdir(tmp_path)
    with refused(tmp_path, "Give the path of"):
        use(path)


def test_a_report_replaces_a_report(tmp_path):
    for unit in ("m", "ft"):
        report(tmp_path / "a.txt", unit)
    assert "Cut (ft³)" in (tmp_path / "a.txt").read_text("utf-8")


@pytest.mark.skipif(os.name != "nt", reason="only Windows keeps an open file in place")
@pytest.mark.parametrize("name", ["t_x1_y0.png", "t_x1_y0.png.json", "t_x3_y0.png"])
def test_a_tile_that_is_held_open_is_named_and_nothing_changes(tmp_path, name):
    ew.write_heightmap(hills((3, 9)), tmp_path / "t.png", tile_size=3)
    with (tmp_path / name).open("rb"), refused(tmp_path, f"{name}: .*Close any program"):
        ew.write_heightmap(ramp((9, 9)), tmp_path / "t.png", tile_size=5)


def test_an_interruption_after_any_rename_puts_every_file_back(tmp_path, monkeypatch):
    ew.write_heightmap(hills((3, 7)), tmp_path / "t.r16", tile_size=3)
    before, rename, left = contents(tmp_path), Path.replace, [0]

    def interrupted(path, target):
        rename(path, target)
        left[0] -= 1
        if left[0] == 0:
            raise KeyboardInterrupt

    monkeypatch.setattr(Path, "replace", interrupted)
    # With their sidecars: three old tiles are moved aside, and four new ones moved in.
    for count in range(1, 2 * (3 + 4) + 1):
        left[0] = count
        with pytest.raises(KeyboardInterrupt):
            ew.write_heightmap(ramp((7, 7)), tmp_path / "t.r16", tile_size=4)
        assert contents(tmp_path) == before
