"""Loops of the paint layers that go by height and slope, and of their colours."""

import numpy as np

from .compiling import F, Singles, SingleTable, kernel
from .scalars import clamp, ease

#: The share of a limit's spread by which noise moves it. The fade takes the rest.
_WANDER = 0.62


@kernel
def measure_angles(normals: SingleTable, angles: Singles) -> None:
    """Find the slope in degrees of (n, 3) unit normals, to within 0.1°.

    It is a polynomial in the tangent of the half angle, and so has the same bits everywhere.
    """
    for i in range(len(angles)):
        up = min(abs(normals[i, 2]), F(1))
        square = (F(1) - up) / (F(1) + up)
        angles[i] = ((F(9.0916) * square - F(33.0815)) * square + F(114.0595)) * np.sqrt(square)


@kernel
def keep_past_limit(
    values: Singles,
    slopes: Singles,
    noise: Singles,
    limit: np.float32,
    spread: np.float32,
    per_degree: np.float32,
    shares: Singles,
) -> None:
    """Fade the `shares` out where the `values` are under a limit, and where they are NaN.

    The fade and its wandering stay within `spread + per_degree * slope` to either side of the
    limit. If that is negative, they fade out over the limit.
    """
    for i in range(len(shares)):
        past = (values[i] - limit) / (spread + per_degree * slopes[i])
        past += clamp(noise[i], F(-1), F(1)) * F(_WANDER)
        part = past * F(0.5 / (1 - _WANDER)) + F(0.5)
        shares[i] *= ease(min(part, F(1)) if part > 0 else F(0))


@kernel
def add_colour(
    weights: Singles, red: np.float32, green: np.float32, blue: np.float32, colours: Singles
) -> None:
    """Add a colour by its (n,) weights to (4n,) RGBA `colours`, and the weights to their alpha."""
    for i in range(len(weights)):
        colours[4 * i] += weights[i] * red
        colours[4 * i + 1] += weights[i] * green
        colours[4 * i + 2] += weights[i] * blue
        colours[4 * i + 3] += weights[i]
