"""How the ground gets from a footprint's height back to its own."""

from dataclasses import dataclass

import numpy as np

from .arrays import Floats
from .nearest import ON_EDGE
from .search import Horizon


def ease(part: Floats) -> Floats:
    """Go from 0 to 1 with no slope at either end."""
    return part * part * (3 - 2 * part)


@dataclass(frozen=True)
class Blend:
    """The method's bank: h = h2 (1 - λ) + h1 λ, with λ = d / w."""

    reach: float
    smooth: bool = False

    def shape(
        self, ground: Floats, target: Floats | float, distance: Floats | float, room: Floats | float
    ) -> tuple[Floats, Floats | float]:
        """Return the new heights and the edit's weight in them.

        `room` is the distance by which the bank must be over: its reach, or less where a protected
        footprint is in the way.
        """
        if self.reach == 0:
            return target + 0 * ground, 1.0
        part = np.minimum(distance / np.maximum(room, ON_EDGE), 1)
        if self.smooth:
            part = ease(part)
        weight = 1 - part
        return target * weight + ground * part, weight

    def horizon(self, half_width: float, margin: float) -> Horizon:
        """For smooth joins. An edge has no say in ground that its own bank does not reach."""
        return _horizon(half_width, lambda nearest: np.full(nearest.shape, self.reach + margin))


@dataclass(frozen=True)
class Slopes:
    """Ground clamped between a cut slope and a fill slope, given as rise over run.

    The slopes are true out to `true_to`, and fade from there to nothing at `reach`.
    """

    cut: float
    fill: float
    true_to: float
    reach: float

    def clamp(self, ground: Floats, target: Floats | float, distance: Floats | float) -> Floats:
        lowest, highest = target - distance * self.fill, target + distance * self.cut
        return np.asarray(np.minimum(np.maximum(ground, lowest), highest))

    def shape(
        self, ground: Floats, target: Floats | float, distance: Floats | float, room: Floats | float
    ) -> tuple[Floats, Floats | float]:
        """As `Blend.shape`."""
        clamped = self.clamp(ground, target, distance)
        # Short of room, the fade starts earlier, so that it is never much steeper than it must be.
        start = np.maximum(self.true_to - 2 * (self.reach - room), 0)
        part = np.clip((distance - start) / np.maximum(room - start, ON_EDGE), 0, 1)
        weight = (1 - part) * ((clamped != ground) | (distance == 0))
        return np.where(weight > 0, clamped * (1 - part) + ground * part, ground), weight

    def horizon(self, half_width: float, margin: float) -> Horizon:
        """For smooth joins. It leaves `reach` out, so that the search for the reach is stable."""
        return _horizon(half_width, lambda nearest: 4 * (half_width + margin) + 1.5 * nearest)


Bank = Blend | Slopes


def _horizon(half_width: float, furthest: Horizon) -> Horizon:
    """Count edges up to three times as far as the nearest.

    That spreads the difference between two stretches over the middle half of the gap, and leaves
    the surface of each alone unless they all but touch.
    """

    def horizon(nearest: Floats) -> Floats:
        outside = np.maximum(nearest, 0)
        wide = np.minimum(half_width / 4 + 3 * outside, furthest(outside))
        return np.asarray(np.maximum(wide, outside * 1.00001 + 1e-5))

    return horizon
