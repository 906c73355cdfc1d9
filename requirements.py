"""Say what to install if the libraries that the engine runs on are not there."""

import sys
import sysconfig
import tomllib
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

_MANIFEST = Path(__file__).with_name("blender_manifest.toml")
#: The manifest is the one source of the version. The pip package takes it from here.
VERSION: str = tomllib.loads(_MANIFEST.read_text("utf-8"))["version"]
NEEDED = "llvmlite", "numba", "numpy", "platformdirs", "shapely"
#: The Pythons that there is a release zip for, by platform.
ZIPS = {
    "linux-x64": ["3.11", "3.13"],
    "macos-arm64": ["3.11", "3.13"],
    "macos-x64": ["3.11"],
    "windows-arm64": ["3.13"],
    "windows-x64": ["3.11", "3.13"],
}
_BLENDERS_WORDS = {"win": "windows", "macosx": "macos", "amd64": "x64", "x86_64": "x64"}


def check() -> None:
    # numba is slow to import, so it is only looked for.
    if missing := [name for name in NEEDED if not find_spec(name)]:
        raise _refusal(f"Earthworks cannot find {', '.join(missing)}", missing)
    try:
        # An early Blender 4.2 unpacks wheels for any Python. The package imports this one anyway.
        import_module("shapely")
    except ImportError as error:
        raise _refusal(f"Earthworks cannot load shapely ({error})", ["shapely"]) from error


def _refusal(fault: str, names: list[str]) -> ImportError:
    python = f"{sys.version_info[0]}.{sys.version_info[1]}"
    words = [_BLENDERS_WORDS.get(word, word) for word in sysconfig.get_platform().split("-")]
    platform = f"{words[0]}-{words[-1]}"
    pythons = ZIPS.get(platform, [])
    stem = f"earthworks-{VERSION}-{platform}"
    pip = f"`pip install --upgrade {' '.join(names)}`"
    bpy = sys.modules.get("bpy")
    if not (bpy and bpy.app.binary_path):  # the bpy module has no such path
        advice = f"Run {pip}"
    elif python in pythons:
        advice = f"Install {stem}-python{python}.zip in place of this copy"
    elif pythons:
        advice = (
            f"There is no release zip for Python {python} on {platform}. Change to a Blender with "
            f"Python {pythons[-1]}, and install {stem}-python{pythons[-1]}.zip"
        )
    else:
        advice = f"There is no release zip for {platform}. Run {pip} with Blender's Python"
    # Blender fails on an ImportError with no name, and the message is then lost.
    return ImportError(f"{fault}. {advice}", name=names[0])
