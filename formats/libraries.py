"""Import the libraries that only some files need, when such a file comes."""

import ctypes
import sys
import sysconfig
from collections.abc import Callable
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from typing import Any

from ..core.errors import EarthworksError

#: The packages that have their own copy of PROJ.
_WITH_PROJ = ("pyogrio", "pyproj", "rasterio")
#: The packages that the release zips bring.
_BUNDLED = (*_WITH_PROJ, "ezdxf", "laspy", "lazrs")
#: The packages that are not made for Windows on Arm, and a format that does without each.
_NOT_ON_ARM = {"pyogrio": "GeoJSON", "lazrs": "LAS"}

_IN_BLENDER = ", or in Blender install the Earthworks release zip for your platform"

#: For a library that Blender keeps off the import path, the function that puts it there.
providers: dict[str, Callable[[], None]] = {}


def import_library(package: str, purpose: str) -> Any:
    """Import a package, or refuse with the words that `purpose`, such as "A GeoTIFF", needs it."""
    if package in providers and not find_spec(package):
        providers.pop(package)()
    try:
        module = import_module(package)
    except ImportError as error:
        if package in _NOT_ON_ARM and sysconfig.get_platform() == "win-arm64":
            raise EarthworksError(
                f"{purpose} needs {package}, which is not made for Windows on Arm. "
                f"Save it as {_NOT_ON_ARM[package]}"
            ) from error
        in_blender = package in (*_BUNDLED, "OpenImageIO")
        raise EarthworksError(
            f"{purpose} needs the {package} package ({error}). "
            f"Run `pip install {package}`{_IN_BLENDER if in_blender else ', outside Blender'}"
        ) from error
    if package in _WITH_PROJ:
        _skip_destructors_at_exit(package)
    return module


@cache
def _skip_destructors_at_exit(package: str) -> None:
    """Keep a program that links PROJ, as Debian's Blender does, from crashing as it exits.

    A wheel's copy of PROJ shares the C++ globals of the program's copy, and both would destroy
    them. Python's `atexit` runs too early to help, before the program's own shutdown and without
    its exit status. C's exit handlers run from the last to the first. So the two that are added
    here, once `package` has loaded, come before its destructors: one flushes the output, and the
    other ends the process.
    """
    if sys.platform == "linux":
        program = ctypes.CDLL(None)
        if hasattr(program, "proj_context_create") and hasattr(program, "on_exit"):
            program.on_exit(program._exit, None)
            program["__cxa_atexit"](program.fflush, None, None)
