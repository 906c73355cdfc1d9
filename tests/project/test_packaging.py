"""The manifest, the pip package and the release zip tell the same story."""

import sys
import tomllib
import zipfile

from support import ROOT

MANIFEST = tomllib.loads((ROOT / "blender_manifest.toml").read_text("utf-8"))
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]


def test_the_manifest_and_the_package_agree():
    assert (MANIFEST["id"], MANIFEST["version"]) == (PROJECT["name"], PROJECT["version"])
    assert MANIFEST["license"] == [f"SPDX:{PROJECT['license']}"]


def test_the_zip_holds_only_what_runs(run, tmp_path):
    run(sys.executable, ROOT / "tools/release.py", "--platform", "--output", ".", cwd=tmp_path)
    with zipfile.ZipFile(tmp_path / f"earthworks-{MANIFEST['version']}.zip") as archive:
        names = archive.namelist()
    layers = {"core", "formats", "operators", "panels", "scene"}
    assert {name.split("/")[0] for name in names if name.endswith(".py")} == {
        *layers,
        *("__init__.py", "addon.py", "cli.py"),
    }
    assert {name for name in names if not name.endswith(".py")} == {
        "LICENSE",
        "blender_manifest.toml",
    }
