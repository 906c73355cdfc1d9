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
    """The smoothstep: go from 0 to 1 with no slope at either end. Python may pass it arrays."""
    return part * part * (F(3) - F(2) * part)


@helper
def split(value: Any) -> tuple[Any, Any]:
    """Split a float64 into the nearest float32, and the float32 that is left over.

    The difference of two such pairs, part by part, is as precise far from the origin as near it.
    So kernels can work in float32 without a local origin, on which the bits would depend.
    """
    high = F(value)
    return high, F(value - high)
