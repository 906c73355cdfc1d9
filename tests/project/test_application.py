"""Build, validate, install and use the extension in the application that BLENDER names."""

import json
import os
import re
import shlex
import signal
import sys
import zipfile
from functools import partial
from pathlib import Path

import numpy as np
import pytest
import rasterio

import earthworks as ew
from support import ROOT, box, ground_from

BLENDER = shlex.split(os.environ.get("BLENDER", ""))
pytestmark = pytest.mark.skipif(not BLENDER, reason="BLENDER does not name the application")
#: See `excuse_crash_at_exit`. A launcher script gives the signal as a status over 128.
DONE_OR_CRASHED = 0, -signal.SIGSEGV, 128 + signal.SIGSEGV

SCRIPT = "--background", "--python-exit-code", 1
EXTENSION = "--command", "extension"
RELEASE = sys.executable, ROOT / "tools/release.py", "--output", "."


class Profile:
    """A user's new Blender, and a folder with some files to work on."""

    def __init__(self, run, folder):
        self.folder = folder
        environment = os.environ | {"BLENDER_USER_RESOURCES": str(folder / "profile")}
        self.blender = partial(run, *BLENDER, cwd=folder, env=environment)

        slope = ground_from(lambda x, y: 100 + x / 5, size=200, cell=1.0)
        ew.write_heightmap(slope, folder / "slope.png")
        place = {"crs": "EPSG:32632", "transform": rasterio.Affine(2, 0, 680055, 0, -2, 5237300)}
        layout = {"width": 200, "height": 150, "count": 1, "dtype": "float32"}
        with rasterio.open(folder / "dem.tif", "w", **place, **layout) as dem:
            dem.write(np.full((1, 150, 200), 600, np.float32))

    def install(self, archive):
        self.blender(*EXTENSION, "validate", archive)
        self.blender(*EXTENSION, "install-file", "--repo", "user_default", "--enable", archive)
        return self

    def earthworks(self, line, **options):
        return self.blender("--command", "earthworks", *line.split(), **options)


@pytest.fixture(scope="module")
def plain(run, tmp_path_factory):
    """With the zip that Blender itself builds of the checkout, which has no wheels."""
    profile = Profile(run, tmp_path_factory.mktemp("plain"))
    profile.blender(*EXTENSION, "build", "--source-dir", ROOT, "--output-filepath", "built.zip")
    return profile.install("built.zip")


@pytest.fixture(scope="module")
def released(run, tmp_path_factory):
    """With the release zip for this application."""
    profile = Profile(run, tmp_path_factory.mktemp("released"))
    question = (
        "from bl_pkg.cli.blender_ext import platform_from_this_system as platform;"
        "print('Runs on', platform())"
    )
    platform = re.search(r"Runs on (\S+)", profile.blender(*SCRIPT, "--python-expr", question))[1]
    run(*RELEASE, "--platform", platform, cwd=profile.folder)
    return profile.install(next(profile.folder.glob(f"*-{platform}.zip")))


@pytest.fixture(params=["plain", "released"])
def profile(request):
    return request.getfixturevalue(request.param)


def excuse_crash_at_exit(said):
    """Debian's Blender links PROJ and GDAL, whose globals the wheels' copies then free again."""
    if "crash.txt" in said:
        pytest.xfail("Debian's Blender crashed as it unloaded PROJ, after the job was done")


def report_in(said):
    return json.JSONDecoder().raw_decode(said, said.index("{"))[0]


def test_blender_builds_the_same_files_as_the_release_does(plain, run, tmp_path):
    def files(path):
        with zipfile.ZipFile(path) as archive:
            return sorted(name for name in archive.namelist() if not name.endswith("/"))

    run(*RELEASE, "--platform", cwd=tmp_path)
    assert files(plain.folder / "built.zip") == files(next(tmp_path.glob("*.zip")))


def test_a_script_imports_a_heightmap_and_the_ground_follows_a_curve(profile):
    job = Path(__file__).with_name("installed_job.py")
    assert "The job is done" in profile.blender(*SCRIPT, "--python", job)


def test_it_can_be_disabled_enabled_and_updated_in_place(plain, run, tmp_path):
    with (
        zipfile.ZipFile(plain.folder / "built.zip") as old,
        zipfile.ZipFile(tmp_path / "newer.zip", "w") as new,
    ):
        for name in old.namelist():
            new.writestr(name, old.read(name) + b"IS_NEWER = True\n" * name.endswith("canvas.py"))
    profile = Profile(run, tmp_path).install(plain.folder / "built.zip")
    job = Path(__file__).with_name("updated_job.py")
    assert "The job is done" in profile.blender(*SCRIPT, "--python", job, "--", new.filename)


def test_the_command_grades_a_heightmap(profile):
    pad = ew.Area(box(9.5, 9.5, 29.5, 19.5), target="relative", offset=2.0)
    ground = ew.read_heightmap(profile.folder / "slope.png")
    ew.write_edits(pad, profile.folder / "pad.geojson", ground)
    said = profile.earthworks("apply slope.png --edits pad.geojson -o graded.exr --json")
    assert report_in(said)["fill"] == pytest.approx(20 * 10 * 2, rel=1e-4)


def test_without_wheels_a_geotiff_says_what_it_needs(plain):
    said = plain.earthworks("info dem.tif", statuses=[1])
    assert "rasterio" in said and "release zip" in said


def test_with_wheels_edits_in_degrees_land_on_a_geotiff(released):
    ring = box(11.3840, 47.2632, 11.3850, 47.2637)
    yard = {"type": "Polygon", "coordinates": [[*ring, ring[0]]]}
    (released.folder / "yard.geojson").write_text(json.dumps(yard))
    line = "apply dem.tif --edits yard.geojson --height 603 -o graded.tif"
    said = released.earthworks(line, statuses=DONE_OR_CRASHED)
    assert "Cut 0.0 m3, fill" in said  # the command's last line
    with rasterio.open(released.folder / "graded.tif") as graded:
        assert graded.crs.to_epsg() == 32632
        assert np.unique(graded.read()).tolist() == [600, 603]
    excuse_crash_at_exit(said)


def test_the_wheels_load_only_when_needed_and_work_beside_blenders_libraries(released):
    job = Path(__file__).with_name("bundled_job.py")
    said = released.blender(*SCRIPT, "--python", job, statuses=DONE_OR_CRASHED)
    assert "The job is done" in said
    excuse_crash_at_exit(said)


def test_the_scene_generator_runs_in_the_background(plain):
    generator = ROOT / "examples/scene_generator.py"
    said = plain.blender(*SCRIPT, "--python", generator, "--", "--count", 2, "--samples", 65)
    counts = re.findall(r"(\d+) data-blocks", said)
    assert counts == counts[:1] * 3
    assert (plain.folder / "output/scenes/0001/roads.png").exists()
