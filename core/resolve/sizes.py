"""The sizes of bridges and tunnels, which the grade line, the ground and the meshes all keep to.

Each follows from a road's greatest `half_width`, without its margin. `metre` is how many units of
length make a metre.
"""

import numpy as np

from ..edits.presets import ROAD_WIDTH
from ..edits.road_types import RoadType
from ..edits.shapes import Corridor, Edit

#: In metres: the clear height over all of a road's width, under a deck or in a tunnel.
HEADROOM = 5.3
#: In metres: the ground over a bore is at least this deep. That includes the lining.
COVER = 1.5
#: In metres: a road that is narrower than the first width is a scale model of a usual road. From
#: the second on, its structures have their real sizes.
_MODEL_WIDTH, _REAL_WIDTH = 0.5, 1.0
#: The same two for its lines, kerbs and rails, as shares of its type's width. Those must fit on the
#: road, and so shrink sooner than the headroom may.
_MODEL_SHARE, _REAL_SHARE = 0.25, 0.4


def measure_metre(edit: Edit) -> float:
    """Return the length that a road's structures take for a metre, which is less on a model."""
    width, shares = edit.breadth / edit.metre, (0, _MODEL_WIDTH / ROAD_WIDTH, 1)
    return edit.metre * float(np.interp(width, (0, _MODEL_WIDTH, _REAL_WIDTH), shares) or 1)


def measure_parts_metre(edit: Edit, road_type: RoadType) -> float:
    """Return the length that a road's lines, kerbs and rails take for a metre."""
    share = edit.breadth / (road_type.width * edit.metre)
    shrunk = np.interp(share, (0, _MODEL_SHARE, _REAL_SHARE), (0, _MODEL_SHARE, 1))
    return edit.metre * float(shrunk)


def measure_deck(half_width: float) -> float:
    """Return how far a deck's underside lies below its paving."""
    return half_width / 4


def measure_bore(half_width: float, metre: float) -> float:
    """Return how far the inside of a tunnel's crown lies above its paving."""
    return HEADROOM * metre + half_width / 3


def measure_shell(edit: Corridor, kind: str) -> float:
    """Return how far a road's "bridge" reaches below its centre line, or its "tunnel" above.

    A tunnel counts with its cover.
    """
    if kind == "bridge":
        return measure_deck(edit.breadth / 2) + edit.depth * (edit.section == "crown")
    metre = measure_metre(edit)
    return measure_bore(edit.breadth / 2, metre) + COVER * metre
