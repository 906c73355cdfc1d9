"""Keep an edit's footprint while only its bank or its mode changes, as under a slider."""

from dataclasses import fields
from typing import NamedTuple

import numpy as np

from ..apply.stack import Stack
from ..edits.options import OPTIONS
from ..edits.shapes import Edit
from ..geometry.region import Region
from .targets import Targeted

#: The options that have no say in a footprint, except that the angles place a bridge's abutments.
_LATER = {name for name, option in OPTIONS.items() if option.part in ("Bank", "Mode")}
_LATER = _LATER - {"blend_width", "joins", "infill"} | {"anchor", "paint"}


class Aim(NamedTuple):
    """An edit, what came of its target, and where the terrain was read for that."""

    edit: Edit
    target: Targeted
    surveyed: Region

    def serves(self, edit: Edit, below: Stack) -> bool:
        """Whether another edit has the same footprint, if the terrain there is as it was."""
        # Balancing moves a footprint by what its bank does.
        if type(edit) is not type(self.edit) or edit.target == "balanced":
            return False
        names = (each.name for each in fields(edit) if each.name not in _LATER)
        if not all(_same(getattr(edit, name), getattr(self.edit, name)) for name in names):
            return False
        return all(each.surface != "water" for each in below.near(self.surveyed).gradings)


def _same(one: object, two: object) -> bool:
    if isinstance(one, tuple) and isinstance(two, tuple):
        return len(one) == len(two) and all(map(_same, one, two))
    if isinstance(one, np.ndarray) and isinstance(two, np.ndarray):
        return np.array_equal(one, two)
    return one == two
