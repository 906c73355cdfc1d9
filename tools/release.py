"""Build the release zips in dist/: one for each platform, and one with no wheels.

    python tools/release.py [--platform linux-x64] [--python 3.11] [--output FOLDER]

Any machine with Python 3.11 or newer and pip builds them all. Blender 4.2 to 5.0 have Python 3.11;
later ones, and Debian 13's, have 3.13. A zip has the wheels for both, unless --python names one.
"""

import argparse
import json
import re
import subprocess
import sys
import tempfile
import tomllib
import zipfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
MANIFEST = ROOT / "blender_manifest.toml"

#: The packages that are bundled, with all that they need, and whose they are.
BUNDLED = {
    "pyogrio": "2020-2024 Brendan C. Ward and pyogrio contributors",
    "pyproj": "2006-2024 Jeffrey Whitaker and pyproj contributors",
    "rasterio": "2013-2021 Mapbox",
}
_LINUX = "manylinux_2_28_x86_64", "manylinux2014_x86_64"
#: pip's tags for each of Blender's platforms, by Python. A macOS tag is the oldest system that
#: there are wheels for. Blender 5 is not made for Intel Macs.
PLATFORMS = {
    "linux-x64": {"3.11": _LINUX, "3.13": _LINUX},
    "macos-arm64": {"3.11": ["macosx_12_0_arm64"], "3.13": ["macosx_14_0_arm64"]},
    "macos-x64": {"3.11": ["macosx_12_0_x86_64"]},
    "windows-arm64": {"3.11": ["win_arm64"], "3.13": ["win_arm64"]},
    "windows-x64": {"3.11": ["win_amd64"], "3.13": ["win_amd64"]},
}
#: The oldest numpy that Blender comes with, by its Python. The wheels must work with that one.
NUMPY = {"3.11": "numpy==1.24.*", "3.13": "numpy==2.2.*"}
#: Blender 4.2.0 installs a wheel for any Python. From this release on it is known to choose.
CHOOSES_WHEELS = "4.2.13"


def sources():
    """The files that run, and their licence."""
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))
    folders = (name.split(".")[1:] for name in project["tool"]["setuptools"]["packages"])
    modules = (path for parts in folders for path in ROOT.joinpath(*parts).glob("*.py"))
    return sorted([ROOT / "LICENSE", *modules])


def download_wheels(platform, pythons, folder):
    """Fetch the bundled packages and all that they need, but for numpy, which Blender has."""
    for python in sorted(pythons):
        wanted = [NUMPY[python], *BUNDLED]
        if platform == "windows-arm64":  # which has no pyogrio, nor so old a numpy
            wanted = sorted(BUNDLED.keys() - {"pyogrio"})
        # Of two wheels that suit a Python, Blender takes the newer. So both must have the same.
        shared = (path.name.split("-") for path in folder.glob("*.whl"))
        wanted += [f"{name[0]}=={name[1]}" for name in shared if name[-2] in ("none", "abi3")]
        command = [sys.executable, "-m", "pip", "download", "--quiet", "--only-binary=:all:"]
        command += [f"--platform={tag}" for tag in PLATFORMS[platform][python]]
        command += [f"--python-version={python}", f"--dest={folder}", *wanted]
        subprocess.run(command, check=True)
    return sorted(path for path in folder.glob("*.whl") if not path.name.startswith("numpy-"))


def write_zip(path, platform=None, wheels=()):
    files = {each.relative_to(ROOT).as_posix(): each.read_bytes() for each in sources()}
    bundle = {f"wheels/{wheel.name}": wheel.read_bytes() for wheel in wheels}
    manifest = MANIFEST.read_text("utf-8")
    if platform:
        keys = {"platforms": [platform], "wheels": [f"./{name}" for name in bundle]}
        names = {wheel.name.split("-")[0] for wheel in wheels}
        keys["copyright"] = [owner for name, owner in BUNDLED.items() if name in names]
        if len(names) < len(wheels):
            manifest = re.sub(r'(?<=blender_version_min = ")[\d.]+', CHOOSES_WHEELS, manifest)
        lines = "".join(f"{key} = {json.dumps(value)}\n" for key, value in keys.items())
        manifest = manifest.replace("\n\n[", f"\n{lines}\n[", 1)  # ahead of the first table
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in {MANIFEST.name: manifest, **files, **bundle}.items():
            entry = zipfile.ZipInfo(name)  # undated, so that the same files give the same bytes
            entry.external_attr = 0o100644 << 16
            archive.writestr(
                entry, content, zipfile.ZIP_STORED if name in bundle else zipfile.ZIP_DEFLATED
            )
    print(
        f"{path}: {path.stat().st_size / 1e6:.1f} MB", *(wheel.name for wheel in wheels), sep="\n  "
    )


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--platform", nargs="*", choices=PLATFORMS, default=list(PLATFORMS))
    parser.add_argument("--python", nargs="*", choices=NUMPY, default=list(NUMPY))
    parser.add_argument("--output", type=Path, default=ROOT / "dist", metavar="FOLDER")
    given = parser.parse_args()

    stem = "{id}-{version}".format_map(tomllib.loads(MANIFEST.read_text("utf-8")))
    given.output.mkdir(parents=True, exist_ok=True)
    write_zip(given.output / f"{stem}.zip")
    for platform in given.platform:
        if pythons := PLATFORMS[platform].keys() & given.python:
            only = "".join(f"-python{each}" for each in pythons if len(given.python) == 1)
            with tempfile.TemporaryDirectory() as folder:
                wheels = download_wheels(platform, pythons, Path(folder))
                write_zip(given.output / f"{stem}-{platform}{only}.zip", platform, wheels)


if __name__ == "__main__":
    main()
