"""Check the points and stretches that an edit is given, and return them in their plain form."""

from itertools import pairwise
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import Floats
from ..checks import LARGEST, as_number, as_numbers, as_points
from ..errors import EarthworksError

#: An x, a y, and a turn anticlockwise in degrees.
Anchor = tuple[float, float, float]


class Structure(NamedTuple):
    """A stretch of a corridor, between two distances along its line on the plan."""

    #: A stretch of "ground" is one on which neither a bridge nor a tunnel may be made.
    kind: Literal["bridge", "tunnel", "ground"]
    start: float
    end: float


def as_anchor(given: Any) -> Anchor | None:
    if given is None:
        return None
    values = as_numbers(given, "anchor")
    if values.shape != (3,) or not (np.abs(values) < LARGEST).all():
        raise EarthworksError(
            f"anchor must be three finite numbers, (x, y, degrees), not {given!r}"
        )
    x, y, turn = values.tolist()
    return x, y, turn


def as_spot_heights(given: ArrayLike | None, count: int) -> Floats | None:
    """Check one height or NaN for each point. Return None if no point has a height."""
    if given is None:
        return None
    heights = as_numbers(given, "spot_heights")
    if heights.shape != (count,) or (np.abs(heights) > LARGEST).any():
        raise EarthworksError(
            f"spot_heights must have a finite height, or NaN, for each of the {count} points"
        )
    heights = heights.copy()
    heights.flags.writeable = False
    return None if np.isnan(heights).all() else heights


def as_structures(given: Any) -> tuple[Structure, ...]:
    """Check (kind, from, to) stretches, and return them in order along the line."""
    structures = []
    for each in given if np.iterable(given) else [given]:
        match each:
            case ["bridge" | "tunnel" | "ground" as kind, start, end]:
                start, end = (
                    as_number(it, "A structure's ends", 0, LARGEST) for it in (start, end)
                )
                if start < end:
                    structures.append(Structure(kind, start, end))
                    continue
        raise EarthworksError(
            'Each of structures must be ("bridge", "tunnel" or "ground", from, to) with from < to, '
            f"not {each!r}"
        )
    structures.sort(key=lambda each: each.start)
    for one, two in pairwise(structures):
        if two.start < one.end:
            raise EarthworksError(f"The structures {tuple(one)} and {tuple(two)} overlap")
    return tuple(structures)


def as_rings(given: Any, name: str) -> tuple[Floats, ...]:
    """Check one ring or a list of rings, and return each as an array."""
    if not np.iterable(given):
        raise EarthworksError(f"{name.capitalize()} must be a list of points, not {given!r}")
    listed = given if isinstance(given, np.ndarray) else list(given)
    if not len(listed):
        return ()
    if as_numbers(listed[0], name).ndim < 2:
        return (as_points(listed, name),)
    return tuple(as_points(ring, f"ring {index} of {name}") for index, ring in enumerate(listed))


def count_places(points: Floats, most: int) -> int:
    """Count the points that differ on the plan, but no further than `most`."""
    places: set[tuple[float, float]] = set()
    for point in points:
        places.add((point[0], point[1]))
        if len(places) == most:
            break
    return len(places)


def as_distinct(points: Floats, least: int, name: str) -> Floats:
    """Return `points`, read-only, if at least `least` of them differ on the plan."""
    if (found := count_places(points, least)) < least:
        raise EarthworksError(
            f"{name.capitalize()} needs at least {('two', 'three')[least - 2]} points that "
            f"differ as seen from above, but has {found}"
        )
    points.flags.writeable = False
    return points


def as_per_point(given: ArrayLike, name: str, count: int, low: float, high: float) -> Floats:
    """Check one number or one for each point, and return one for each."""
    values = as_numbers(given, name)
    if values.shape not in ((), (count,)):
        raise EarthworksError(f"{name} must be one number, or one for each of the {count} points")
    if not ((values >= low) & (values <= high)).all():
        raise EarthworksError(f"{name} must be from {low:g} to {high:g} at every point")
    return np.broadcast_to(values, count)
