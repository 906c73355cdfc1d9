"""Small functions of numbers that many kernels share."""

from typing import Any

from .compiling import F, helper

#: A sample this near a footprint, in metres, is on it. Coordinates in the millions round by 1e-9.
ON_EDGE = 1e-7


@helper
def clamp(value: Any, low: Any, high: Any) -> Any:
    return min(max(value, low), high)


@helper
def ease(part: Any) -> Any:
    """Go from 0 to 1 with no slope at either end. It also takes arrays."""
    return part * part * (F(3) - F(2) * part)


@helper
def split(value: Any) -> tuple[Any, Any]:
    """A float64 as a float32 and the float32 that is left over.

    The difference of two such pairs, part by part, is as fine far from the origin as near it.
    So kernels can work in float32 with no origin of their own, on which the bits would depend.
    """
    high = F(value)
    return high, F(value - high)
