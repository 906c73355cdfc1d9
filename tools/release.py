"""Build the release zips in dist/: one for each platform and Python, and one with no wheels.

    python tools/release.py [--platform linux-x64] [--python 3.13] [--output FOLDER]

Any machine with Python 3.11 or newer and pip builds them all. Blender 4.2 to 5.0 have Python 3.11;
later ones, and Debian 13's, have 3.13.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import tomllib
import zipfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
MANIFEST = ROOT / "blender_manifest.toml"

BUNDLED = ["pyogrio", "pyproj", "rasterio"]
#: pip's tags for each of Blender's platforms. A macOS tag admits wheels for older systems too.
PLATFORMS = {
    "linux-x64": ["manylinux_2_28_x86_64", "manylinux2014_x86_64"],
    "macos-arm64": ["macosx_14_0_arm64"],
    "macos-x64": ["macosx_13_0_x86_64"],
    "windows-x64": ["win_amd64"],
}
#: The oldest numpy that Blender comes with, by its Python. The wheels must work with that one.
NUMPY = {"3.11": "numpy==1.24.*", "3.13": "numpy==2.2.*"}


def sources():
    """The files that run, and their licence."""
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))
    folders = (name.split(".")[1:] for name in project["tool"]["setuptools"]["packages"])
    modules = (path for parts in folders for path in ROOT.joinpath(*parts).glob("*.py"))
    return sorted([ROOT / "LICENSE", *modules])


def download_wheels(platform, python, folder):
    """Fetch the bundled packages and all that they need, but for numpy, which Blender has."""
    command = [sys.executable, "-m", "pip", "download", "--quiet", "--only-binary=:all:"]
    command += [f"--platform={tag}" for tag in PLATFORMS[platform]]
    command += [f"--python-version={python}", f"--dest={folder}", NUMPY[python], *BUNDLED]
    subprocess.run(command, check=True)
    return sorted(path for path in folder.glob("*.whl") if not path.name.startswith("numpy-"))


def write_zip(path, platform=None, wheels=()):
    files = {each.relative_to(ROOT).as_posix(): each.read_bytes() for each in sources()}
    bundle = {f"wheels/{wheel.name}": wheel.read_bytes() for wheel in wheels}
    manifest = MANIFEST.read_text("utf-8")
    if platform:
        keys = {"platforms": [platform], "wheels": [f"./{name}" for name in bundle]}
        lines = "".join(f"{key} = {json.dumps(value)}\n" for key, value in keys.items())
        manifest = manifest.replace("\n\n[", f"\n{lines}\n[", 1)  # ahead of the first table
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in {MANIFEST.name: manifest, **files, **bundle}.items():
            entry = zipfile.ZipInfo(name)  # undated, so that the same files give the same bytes
            entry.external_attr = 0o100644 << 16
            archive.writestr(entry, content, zipfile.ZIP_DEFLATED)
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
        for python in given.python:
            with tempfile.TemporaryDirectory() as folder:
                wheels = download_wheels(platform, python, Path(folder))
                write_zip(given.output / f"{stem}-{platform}-python{python}.zip", platform, wheels)


if __name__ == "__main__":
    main()
