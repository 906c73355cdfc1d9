"""Libraries that only some files need, imported when such a file comes."""

from collections.abc import Callable
from importlib import import_module
from importlib.util import find_spec
from typing import Any

from ..core.errors import EarthworksError

_IN_BLENDER = ", or in Blender install the Earthworks release zip for your platform"

#: For a library that its host keeps off the import path, what to call to have it put there.
providers: dict[str, Callable[[], None]] = {}


def library(name: str, purpose: str, *, bundled: bool = True) -> Any:
    """Import a module, or say that `purpose` needs it and how to get it."""
    if name in providers and not find_spec(name):
        providers.pop(name)()
    try:
        return import_module(name)
    except ImportError as error:
        raise EarthworksError(
            f"{purpose} needs the {name} package ({error}). "
            f"Run `pip install {name}`{_IN_BLENDER if bundled else ', outside Blender'}"
        ) from error
