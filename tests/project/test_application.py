"""Build, validate, install and use the extension in the application that BLENDER names."""

import json
import os
import re
import shlex
import shutil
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

SCRIPT = "--background", "--python-exit-code", 1
EXTENSION = "--command", "extension"
RELEASE = sys.executable, ROOT / "tools/release.py", "--output", "."
JOB = Path(__file__).with_name("installed_job.py")

#: Prints what Blender shows to someone who ticks the add-on.
ENABLE = """
import addon_utils
addon_utils.enable("bl_ext.user_default.earthworks", handle_error=lambda e: print("Reported:", e))
"""
PACKAGE = """
import sys
sys.path[:0] = {paths!r}
import earthworks as ew
ew.register()
print("On", ew.read_heightmap("dem.tif").map_position.crs)
"""
#: A kernel whose helper is in another file, where numba alone would miss a change.
PROBE = """
from .compiling import kernel
from .probed import number

@kernel
def version() -> int:
    return number()
"""
PROBED = """
from .compiling import helper

@helper
def number():
    return {}
"""


class Profile:
    """A user's new Blender, and a folder with some files to work on."""

    def __init__(self, run, folder):
        self.folder = folder
        (folder / "home").mkdir()
        self.environment = {
            **{name: value for name, value in os.environ.items() if "CACHE" not in name},
            "BLENDER_USER_RESOURCES": str(folder / "profile"),
            "HOME": str(folder / "home"),
        }
        self.blender = partial(run, *BLENDER, cwd=folder, env=self.environment)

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
def bare(run, tmp_path_factory):
    """With the zip that Blender itself builds of the checkout, which has no wheels, to hand."""
    profile = Profile(run, tmp_path_factory.mktemp("bare"))
    profile.blender(*EXTENSION, "build", "--source-dir", ROOT, "--output-filepath", "built.zip")
    return profile


@pytest.fixture(scope="module")
def release(run, tmp_path_factory):
    """The release zip for this application."""
    profile = Profile(run, tmp_path_factory.mktemp("release"))
    question = (
        "import sys; from bl_pkg.cli.blender_ext import platform_from_this_system as platform;"
        "print('Runs on', platform(), '%d.%d' % sys.version_info[:2])"
    )
    said = profile.blender(*SCRIPT, "--python-expr", question)
    platform, python = re.search(r"Runs on (\S+) (\S+)", said).groups()
    run(*RELEASE, "--platform", platform, "--python", python, cwd=profile.folder)
    (archive,) = profile.folder.glob("*.zip")
    return archive


@pytest.fixture(scope="module")
def released(release, run, tmp_path_factory):
    return Profile(run, tmp_path_factory.mktemp("released")).install(release)


def report_in(said):
    return json.JSONDecoder().raw_decode(said, said.index("{"))[0]


def machine_code(folder):
    return {path: path.stat().st_mtime_ns for path in folder.rglob("*.nbc")}


def test_blender_builds_the_same_files_as_the_release_does(bare, release):
    def files(path):
        with zipfile.ZipFile(path) as archive:
            return sorted(name for name in archive.namelist() if not name.endswith(("/", ".whl")))

    assert files(bare.folder / "built.zip") == files(release)


def test_a_copy_with_no_wheels_names_the_zip_to_install(bare, release):
    bare.blender(*EXTENSION, "install-file", "--repo", "user_default", "built.zip")
    said = bare.blender(*SCRIPT, "--python-expr", ENABLE)
    assert re.search(rf"Reported:.*numba.*Install {re.escape(release.name)} ", said), said


def test_a_script_imports_a_heightmap_and_the_ground_follows_a_curve(released):
    assert "The job is done" in released.blender(*SCRIPT, "--python", JOB)


def test_machine_code_is_kept_in_the_users_cache_and_used_again(released):
    released.blender(*SCRIPT, "--python", JOB)
    kept = machine_code(released.folder / "home")
    assert kept and not machine_code(released.folder / "profile")
    released.blender(*SCRIPT, "--python", JOB)
    assert machine_code(released.folder / "home") == kept


def test_it_works_where_the_home_cannot_be_written_and_leaves_nothing(released, tmp_path):
    home, scratch = tmp_path / "home", tmp_path / "scratch"
    home.touch()  # permissions would not stop root, but no one can make a folder in a file
    scratch.mkdir()
    environment = released.environment | {"HOME": str(home), "TMPDIR": str(scratch)}
    assert "The job is done" in released.blender(*SCRIPT, "--python", JOB, env=environment)
    assert not machine_code(scratch) and not machine_code(released.folder / "profile")


def test_it_can_be_disabled_enabled_and_updated_in_place(release, run, tmp_path):
    for version in (1, 2):
        with zipfile.ZipFile(shutil.copy(release, tmp_path / f"{version}.zip"), "a") as archive:
            archive.writestr("core/kernels/probe.py", PROBE)
            archive.writestr("core/kernels/probed.py", PROBED.format(version))
    profile = Profile(run, tmp_path).install("1.zip")
    job = Path(__file__).with_name("updated_job.py")
    assert "The job is done" in profile.blender(*SCRIPT, "--python", job, "--", tmp_path / "2.zip")


def test_the_command_grades_a_heightmap(released):
    pad = ew.Area(box(9.5, 9.5, 29.5, 19.5), target="relative", offset=2.0)
    ground = ew.read_heightmap(released.folder / "slope.png")
    ew.write_edits(pad, released.folder / "pad.geojson", ground)
    said = released.earthworks("apply slope.png --edits pad.geojson -o graded.exr --json")
    assert report_in(said)["fill"] == pytest.approx(20 * 10 * 2, rel=1e-4)


def test_edits_in_degrees_land_on_a_geotiff(released):
    ring = box(11.3840, 47.2632, 11.3850, 47.2637)
    yard = {"type": "Polygon", "coordinates": [[*ring, ring[0]]]}
    (released.folder / "yard.geojson").write_text(json.dumps(yard))
    line = "apply dem.tif --edits yard.geojson --height 603 -o graded.tif"
    said = released.earthworks(line)
    assert "Cut 0.0 m3, fill" in said  # the command's last line
    with rasterio.open(released.folder / "graded.tif") as graded:
        assert graded.crs.to_epsg() == 32632
        assert np.unique(graded.read()).tolist() == [600, 603]


def test_the_wheels_load_only_when_needed_and_work_beside_blenders_libraries(released):
    job = Path(__file__).with_name("bundled_job.py")
    assert "The job is done" in released.blender(*SCRIPT, "--python", job)


@pytest.mark.parametrize(
    ("ending", "status"), [("", 0), ("sys.exit(3)", 3), ("ew.unregister(); ew.register()", 0)]
)
def test_a_script_that_imports_the_package_exits_with_its_own_status(released, ending, status):
    """As after `pip install`, it is no add-on that Blender would disable in good time."""
    installed = released.folder / "profile/extensions"
    paths = [*map(str, installed.glob(".local/lib/*/site-packages")), f"{installed}/user_default"]
    script = PACKAGE.format(paths=paths) + ending
    environment = released.environment | {"BLENDER_USER_RESOURCES": str(released.folder / "none")}
    said = released.blender(*SCRIPT, "--python-expr", script, env=environment, statuses=[status])
    assert "On EPSG:32632" in said and "crash" not in said


def test_the_scene_generator_runs_in_the_background(released):
    generator = ROOT / "examples/scene_generator.py"
    said = released.blender(*SCRIPT, "--python", generator, "--", "--count", 2, "--samples", 65)
    counts = re.findall(r"(\d+) data-blocks", said)
    assert counts == counts[:1] * 3
    assert (released.folder / "output/scenes/0001/roads.png").exists()


@pytest.mark.filterwarnings("ignore::rasterio.errors.NotGeoreferencedWarning")
def test_the_demo_shows_a_lake_that_was_not_there(released):
    demo = ROOT / "examples/demo.py"
    said = released.blender(*SCRIPT, "--python", demo, "--", "--samples", 193, "--pixels", 240)
    graded = re.findall(r"^([\w ]+): cut [1-9]", said, re.MULTILINE)
    assert {"Lake", "River", "Road", "Drive 1"} <= set(graded)
    with rasterio.open(released.folder / "output/demo.png") as picture:
        red, blue = picture.read((1, 3)).astype(int)
    before, after = np.hsplit((blue > red + 25) & (red < 100), 2)
    assert after.sum() > before.sum() + 50
