"""Build the release zips in dist/: one for each platform and Python.

    python tools/release.py [--platform linux-x64] [--python 3.11] [--output FOLDER]

Any machine with Python 3.11 or newer and pip builds them all. Blender 4.2 to 5.0 have Python 3.11;
later ones, and Debian 13's, have 3.13.
"""

import argparse
import io
import json
import subprocess
import sys
import tempfile
import tomllib
import zipfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
MANIFEST = ROOT / "blender_manifest.toml"
PYPROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))

#: The most bytes that a zip may have, so that it can be uploaded to an extension repository.
LIMIT = 200_000_000
#: What is bundled besides the package's dependencies.
FILE_LIBRARIES = "ezdxf", "laspy", "lazrs", "pyogrio", "pyproj", "rasterio"
#: Those of them that are not made for Windows on Arm.
NOT_ON_ARM = "lazrs", "pyogrio"
#: Whose each wheel is, from its licence file. Blender wants a year first. Where that file names
#: no year (packaging) or no owner (certifi), it is from the wheel's code or its metadata.
OWNERS = {
    "affine": ["2014 Sean C. Gillies"],
    "attrs": ["2015 Hynek Schlawack and the attrs contributors"],
    "certifi": ["2011 Kenneth Reitz, with certificates from Mozilla"],
    "click": ["2014 Pallets"],
    "click_plugins": ["2015-2025 Kevin D. Wurster, Sean C. Gillies"],
    "cligj": ["2014 Mapbox"],
    "ezdxf": ["2020 Manfred Moitzi"],
    "fonttools": ["2017 Just van Rossum"],
    "laspy": ["2012 Grant Brown, Howard Butler", "2020 Thomas Montaigu"],
    "lazrs": ["2020 Thomas Montaigu"],
    "llvmlite": ["2014 Anaconda Inc., formerly Continuum Analytics, Inc."],
    "numba": ["2012 Anaconda, Inc."],
    "packaging": ["2014 Donald Stufft and individual contributors"],
    "platformdirs": ["2010 The platformdirs developers"],
    "pyogrio": ["2020-2024 Brendan C. Ward and pyogrio contributors"],
    "pyparsing": ["2003-2025 Paul McGuire"],
    "pyproj": [
        "2006-2018 Jeffrey Whitaker",
        "2019-2024 Open source contributors",
        "2000 Frank Warmerdam",
    ],
    "rasterio": ["2013-2021 Mapbox"],
    "shapely": [
        "2007 Sean C. Gillies",
        "2019 Casper van der Wel",
        "2007-2022 Shapely Contributors",
    ],
    "typing_extensions": ["2001 Python Software Foundation"],
}
_LINUX = "manylinux_2_28_x86_64", "manylinux2014_x86_64"
#: pip's tags for each of Blender's platforms, by Python. A macOS tag is the oldest system that
#: there are wheels for. Blender 5 is not made for Intel Macs, nor numba for Python 3.11 on Windows
#: on Arm.
PLATFORMS = {
    "linux-x64": {"3.11": _LINUX, "3.13": _LINUX},
    "macos-arm64": {"3.11": ["macosx_12_0_arm64"], "3.13": ["macosx_14_0_arm64"]},
    "macos-x64": {"3.11": ["macosx_12_0_x86_64"]},
    "windows-arm64": {"3.13": ["win_arm64"]},
    "windows-x64": {"3.11": ["win_amd64"], "3.13": ["win_amd64"]},
}
#: The oldest numpy that Blender comes with, by its Python. The wheels must work with that one.
NUMPY = {"3.11": "numpy==1.24.*", "3.13": "numpy==2.2.*"}


def sources() -> list[Path]:
    """The files that run, their licence, their marker for types, and the engines' importers."""
    folders = (name.split(".")[1:] for name in PYPROJECT["tool"]["setuptools"]["packages"])
    modules = (path for parts in folders for path in ROOT.joinpath(*parts).glob("*.py"))
    importers = ROOT.glob("formats/levels/importers/*.*")
    return sorted([ROOT / "LICENSE", ROOT / "py.typed", *modules, *importers])


def download_wheels(platform: str, python: str, folder: Path) -> list[Path]:
    """Fetch the bundled packages and all that they need, but for numpy, which Blender has."""
    wanted = [NUMPY[python], *FILE_LIBRARIES]
    if platform == "windows-arm64":  # which has no older numpy
        wanted = ["numpy==2.3.*", *(name for name in FILE_LIBRARIES if name not in NOT_ON_ARM)]
    command = [sys.executable, "-m", "pip", "download", "--quiet", "--only-binary=:all:"]
    command += [f"--platform={tag}" for tag in PLATFORMS[platform][python]]
    command += [f"--python-version={python}", f"--dest={folder}"]
    subprocess.run([*command, *wanted, *PYPROJECT["project"]["dependencies"]], check=True)
    return sorted(path for path in folder.glob("*.whl") if not path.name.startswith("numpy-"))


def manifest_for(platform: str, wheels: list[Path]) -> str:
    names = [wheel.name.split("-")[0].lower() for wheel in wheels]
    if unknown := [name for name in names if name not in OWNERS]:
        sys.exit(f"No one is credited for {', '.join(unknown)}. Add the licence's owner to OWNERS")
    keys = {
        "platforms": [platform],
        "wheels": [f"./wheels/{wheel.name}" for wheel in wheels],
        "copyright": [f"{owner} ({name})" for name in names for owner in OWNERS[name]],
    }
    lines = "".join(f"{key} = {json.dumps(value, indent=4)}\n" for key, value in keys.items())
    return MANIFEST.read_text("utf-8").replace("\n\n[", f"\n{lines}\n[", 1)  # ahead of any table


def write_zip(path: Path, platform: str, wheels: list[Path]) -> None:
    files = {MANIFEST.name: manifest_for(platform, wheels).encode()}
    files |= {each.relative_to(ROOT).as_posix(): each.read_bytes() for each in sources()}
    files |= {f"wheels/{wheel.name}": wheel.read_bytes() for wheel in wheels}
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, content in files.items():
            entry = zipfile.ZipInfo(name)  # undated, so that the same files give the same bytes
            entry.external_attr = 0o100644 << 16
            method = zipfile.ZIP_STORED if name.endswith(".whl") else zipfile.ZIP_DEFLATED
            archive.writestr(entry, content, method)
    size = packed.getbuffer().nbytes
    if size >= LIMIT:
        sys.exit(f"{path.name} would be {size / 1e6:.1f} MB. It must be under {LIMIT / 1e6:g} MB")
    path.write_bytes(packed.getbuffer())
    print(f"{path}: {size / 1e6:.1f} MB", *(wheel.name for wheel in wheels), sep="\n  ")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--platform", nargs="+", choices=PLATFORMS, default=list(PLATFORMS))
    parser.add_argument("--python", nargs="+", choices=NUMPY, default=list(NUMPY))
    parser.add_argument("--output", type=Path, default=ROOT / "dist", metavar="FOLDER")
    given = parser.parse_args()
    zips = [(each, py) for each in given.platform for py in given.python if py in PLATFORMS[each]]
    if not zips:
        parser.error(f"there is no zip for Python {given.python[0]} on {', '.join(given.platform)}")

    stem = "{id}-{version}".format_map(tomllib.loads(MANIFEST.read_text("utf-8")))
    given.output.mkdir(parents=True, exist_ok=True)
    for platform, python in zips:
        with tempfile.TemporaryDirectory() as folder:
            wheels = download_wheels(platform, python, Path(folder))
            write_zip(given.output / f"{stem}-{platform}-python{python}.zip", platform, wheels)


if __name__ == "__main__":
    main()
