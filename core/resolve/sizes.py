"""The sizes of bridges and tunnels, which the grade line, the ground and the meshes all keep to.

Each follows from a road's greatest `half_width`, without its margin. All are in metres.
"""

#: The clear height over all of a road's width, under a deck or in a tunnel.
HEADROOM = 5.3
#: The ground over a bore is at least this deep. That includes the lining.
COVER = 1.5


def measure_deck(half_width: float) -> float:
    """Return how far a deck's underside lies below its paving."""
    return half_width / 4


def measure_bore(half_width: float) -> float:
    """Return how far the inside of a tunnel's crown lies above its paving."""
    return HEADROOM + half_width / 3
