"""The sizes of bridges and tunnels, which the grade line, the ground and the meshes all keep to.

Each follows from a road's greatest `half_width`, without its margin. `metre` is how many units of
length make a metre.
"""

from ..edits.shapes import Corridor

#: In metres: the clear height over all of a road's width, under a deck or in a tunnel.
HEADROOM = 5.3
#: In metres: the ground over a bore is at least this deep. That includes the lining.
COVER = 1.5


def measure_deck(half_width: float) -> float:
    """Return how far a deck's underside lies below its paving."""
    return half_width / 4


def measure_bore(half_width: float, metre: float = 1.0) -> float:
    """Return how far the inside of a tunnel's crown lies above its paving."""
    return HEADROOM * metre + half_width / 3


def measure_shell(edit: Corridor, kind: str) -> float:
    """Return how far a road's "bridge" reaches below its centre line, or its "tunnel" above.

    A tunnel counts with its cover.
    """
    if kind == "bridge":
        return measure_deck(edit.breadth / 2) + edit.depth * (edit.section == "crown")
    return measure_bore(edit.breadth / 2, edit.metre) + COVER * edit.metre
