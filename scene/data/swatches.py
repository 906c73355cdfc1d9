"""Keep swatches in a data-block of the .blend file."""

from collections.abc import Iterable

import numpy as np
from bpy.types import ID

from ...core.field.swatches import Swatch
from ...core.geometry.rect import Rect

_SWATCHES = "swatches"


def stored_swatches(block: ID) -> list[Swatch]:
    return [
        Swatch(it["key"], Rect(*it["bounds"]), np.array(it["xs"]), np.array(it["ys"]), it["packed"])
        for it in block.get(_SWATCHES, ())
    ]


def store_swatches(block: ID, swatches: Iterable[Swatch]) -> None:
    block[_SWATCHES] = [vars(each) | {"bounds": list(map(float, each.bounds))} for each in swatches]
