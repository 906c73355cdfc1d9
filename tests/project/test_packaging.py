"""The manifest, the pip package and the release zip tell the same story."""

import sys
import tomllib
import zipfile

from support import ROOT
from support.sources import MODULES, PACKAGES

MANIFEST = tomllib.loads((ROOT / "blender_manifest.toml").read_text("utf-8"))
PYPROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))
PROJECT = PYPROJECT["project"]


def test_the_manifest_and_the_package_agree():
    assert (MANIFEST["id"], MANIFEST["version"]) == (PROJECT["name"], PROJECT["version"])
    assert MANIFEST["license"] == [f"SPDX:{PROJECT['license']}"]


def test_the_wheel_is_told_of_every_folder():
    assert set(PYPROJECT["tool"]["setuptools"]["packages"]) == PACKAGES


def test_the_zip_holds_all_that_runs_and_no_more(run, tmp_path):
    run(sys.executable, ROOT / "tools/release.py", "--platform", "--output", ".", cwd=tmp_path)
    with zipfile.ZipFile(tmp_path / f"earthworks-{MANIFEST['version']}.zip") as archive:
        names = archive.namelist()
    modules = {path.relative_to(ROOT).as_posix() for path in MODULES.values()}
    assert set(names) == {*modules, "LICENSE", "blender_manifest.toml"}
