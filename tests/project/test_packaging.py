"""The manifest, the pip package and the release zip tell the same story."""

import importlib.util
import re
import sys
import tomllib
import zipfile
from types import SimpleNamespace

import pytest

import earthworks
from earthworks import requirements
from support import ROOT
from support.sources import IMPORTERS, MODULES, PACKAGES

MANIFEST = tomllib.loads((ROOT / "blender_manifest.toml").read_text("utf-8"))
PYPROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))
PROJECT = PYPROJECT["project"]
IMPORT = "try: import earthworks\nexcept ImportError as error: print(error)"


def test_the_manifest_and_the_package_agree():
    assert (MANIFEST["id"], MANIFEST["version"]) == (PROJECT["name"], earthworks.__version__)
    assert MANIFEST["license"] == [f"SPDX:{PROJECT['license']}"]


def test_the_wheel_is_told_of_every_folder():
    assert set(PYPROJECT["tool"]["setuptools"]["packages"]) == PACKAGES


@pytest.fixture
def release():
    """The tool's module."""
    spec = importlib.util.spec_from_file_location("release", ROOT / "tools/release.py")
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def wheels_in(folder, *names, size=10):
    paths = [folder / f"{name}-1.0-py3-none-any.whl" for name in names]
    for path in paths:
        path.write_bytes(bytes(size))
    return paths


def test_the_zip_holds_all_that_runs_and_credits_its_wheels(release, tmp_path):
    release.write_zip(tmp_path / "a.zip", "linux-x64", wheels_in(tmp_path, "click", "numba"))
    with zipfile.ZipFile(tmp_path / "a.zip") as archive:
        names = archive.namelist()
        manifest = tomllib.loads(archive.read("blender_manifest.toml").decode())
    modules = {path.relative_to(ROOT).as_posix() for path in (*MODULES.values(), *IMPORTERS)}
    wheels = ["wheels/click-1.0-py3-none-any.whl", "wheels/numba-1.0-py3-none-any.whl"]
    assert set(names) == {*modules, *wheels, "LICENSE", "py.typed", "blender_manifest.toml"}
    assert manifest == MANIFEST | {
        "platforms": ["linux-x64"],
        "wheels": [f"./{name}" for name in wheels],
        "copyright": ["2014 Pallets (click)", "2012 Anaconda, Inc. (numba)"],
    }


def test_a_wheel_with_no_credit_is_refused(release, tmp_path):
    with pytest.raises(SystemExit, match="No one is credited for stranger"):
        release.write_zip(tmp_path / "a.zip", "linux-x64", wheels_in(tmp_path, "numba", "stranger"))
    assert not (tmp_path / "a.zip").exists()


def test_a_zip_that_is_too_large_is_refused(release, tmp_path):
    wheels = wheels_in(tmp_path, "numba", size=200_000_000)
    with pytest.raises(SystemExit, match="must be under 200 MB"):
        release.write_zip(tmp_path / "a.zip", "linux-x64", wheels)
    assert not (tmp_path / "a.zip").exists()
    wheels[0].unlink()


def test_a_zip_that_cannot_be_made_is_refused(run, tmp_path):
    tool = sys.executable, ROOT / "tools/release.py", "--output", "."
    said = run(*tool, "--platform", "windows-arm64", "--python", "3.11", cwd=tmp_path, statuses=[2])
    assert "no zip for Python 3.11 on windows-arm64" in said


def test_the_advice_and_the_manual_know_what_is_released(release):
    built = {platform: list(pythons) for platform, pythons in release.PLATFORMS.items()}
    assert (MANIFEST["version"], built) == (requirements.VERSION, requirements.ZIPS)
    needed = {re.match(r"\w+", each)[0] for each in PROJECT["dependencies"]}
    assert set(requirements.NEEDED) == needed | {"llvmlite"}
    listed = re.findall(
        r"^\| `(\S+)-python(\S+)`", (ROOT / "docs/installing.md").read_text("utf-8"), re.M
    )
    assert sorted(listed) == [
        (platform, python) for platform in built for python in built[platform]
    ]


@pytest.mark.parametrize("name", requirements.NEEDED)
def test_outside_blender_a_missing_library_says_what_to_pip_install(name, run, tmp_path):
    script = f"import sys; sys.modules[{name!r}] = None\n{IMPORT}"
    said = run(sys.executable, "-c", script, cwd=tmp_path)
    assert said.strip() == f"Earthworks cannot find {name}. Run `pip install --upgrade {name}`"


def test_a_wheel_for_another_python_is_noticed_at_once(run, tmp_path):
    (tmp_path / "shapely").mkdir()
    (tmp_path / "shapely/__init__.py").write_text("import shapely.lib")
    said = run(sys.executable, "-c", IMPORT, cwd=tmp_path)
    assert "Earthworks cannot load shapely (No module named 'shapely.lib'). Run `pip" in said


@pytest.mark.parametrize(
    ("system", "python", "advice"),
    [
        ("linux-x86_64", (3, 11), "Install earthworks-*-linux-x64-python3.11.zip "),
        ("win-amd64", (3, 13), "Install earthworks-*-windows-x64-python3.13.zip "),
        ("macosx-11.2-arm64", (3, 13), "Install earthworks-*-macos-arm64-python3.13.zip "),
        ("macosx-11.00-x86_64", (3, 11), "Install earthworks-*-macos-x64-python3.11.zip "),
        (
            "win-arm64",
            (3, 11),
            "a Blender with Python 3.13, and install earthworks-*-windows-arm64-python3.13.zip",
        ),
        ("linux-aarch64", (3, 13), "Run `pip install --upgrade numba` with Blender's Python"),
    ],
)
def test_in_blender_a_missing_library_names_the_zip(system, python, advice, monkeypatch):
    bpy = SimpleNamespace(app=SimpleNamespace(binary_path="blender"))
    monkeypatch.setattr(
        requirements, "sys", SimpleNamespace(version_info=python, modules={"bpy": bpy})
    )
    monkeypatch.setattr(requirements, "sysconfig", SimpleNamespace(get_platform=lambda: system))
    monkeypatch.setitem(sys.modules, "numba", None)
    with pytest.raises(ImportError, match=re.escape(advice.replace("*", MANIFEST["version"]))):
        requirements.check()
