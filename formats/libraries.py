"""Libraries that only some files need, imported when such a file comes."""

from importlib import import_module
from typing import Any

from ..core.errors import EarthworksError

_IN_BLENDER = ", or in Blender install the Earthworks release zip for your platform"


def library(name: str, purpose: str, *, bundled: bool = True) -> Any:
    """Import a module, or say that `purpose` needs it and how to get it."""
    try:
        return import_module(name)
    except ImportError as error:
        raise EarthworksError(
            f"{purpose} needs the {name} package ({error}). "
            f"Run `pip install {name}`{_IN_BLENDER if bundled else ', outside Blender'}"
        ) from error
