"""Shapes that are given by their rings, of which one inside another is a hole."""

from collections.abc import Sequence

import numpy as np
import shapely

from ..arrays import Floats


def grown(rings: Sequence[Floats], distance: float) -> list[Floats]:
    """Level (n, 3) rings that do not cross, moved outward with sharp corners.

    Parts may merge, or vanish if the distance is negative.
    """
    if not rings:
        return []
    area = shapely.build_area(shapely.multilinestrings([shapely.linearrings(it) for it in rings]))
    parts = shapely.get_parts(area.buffer(distance, join_style="mitre"))
    plans = (shapely.get_coordinates(ring)[:-1] for ring in shapely.get_rings(parts))
    return [np.insert(plan, 2, rings[0][0, 2], axis=1) for plan in plans]
