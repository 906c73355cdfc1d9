"""How the ground gets from a footprint's height back to its own."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ..arrays import Floats, Heights, fingerprint
from ..edits.bank_shapes import Points
from ..kernel.nearest import ON_EDGE
from ..kernel.search import Horizon
from .profiles import shaped

#: A bank that turns aside for a protected footprint may be this many times as steep as its own.
_STEEPER = 1.5
#: A sloped bank has no one width. With any rounding, its drawn corners take this share of it.
_CORNERS = 0.06


def ease(part: Floats) -> Floats:
    """Go from 0 to 1 with no slope at either end."""
    return part * part * (3 - 2 * part)


def faded(distance: Floats, true_to: Floats | float, reach: Floats | float) -> Floats:
    """How much of a sloped bank is made: all of it out to `true_to`, and none from `reach` on."""
    past = np.maximum(distance - (true_to + ON_EDGE), 0)
    return 1 - ease(np.minimum(past / np.maximum(reach - true_to, ON_EDGE), 1))


@dataclass(frozen=True)
class Blend:
    """The method's bank: h = h2 (1 - λ) + h1 λ, with λ = d / w."""

    reach: float
    smooth: bool = False
    #: The size of the terrain's cells, if it is known. Smooth joins are interpolated by it.
    cell: float = 0.0
    rounding: float = 0.0
    points: Points = ()

    def shape(
        self,
        ground: Floats,
        target: Floats | float,
        distance: Floats | float,
        free: Floats | float,
        worn: Floats | None = None,
    ) -> tuple[Floats, Floats | float]:
        """Return the new heights and the edit's weight in them.

        For `free`, see `free_share`. A rough bank has its `worn` distances.
        """
        if self.reach == 0:
            return target + 0 * ground, 1.0
        distance = distance if worn is None else worn
        room: Floats | float = max(self.reach, ON_EDGE)
        if isinstance(free, np.ndarray):
            room = np.maximum(room * free + distance * (1 - free), ON_EDGE)
        part = np.asarray(distance / room)
        if self.smooth:
            part = ease(part)
        if self.points or self.rounding:
            part = shaped(part, self.points, self.rounding / self.reach)
        weight = 1 - part
        return target * weight + ground * part, weight.clip(0, 1) if self.points else weight

    def horizon(self, half_width: float, margin: float) -> Horizon:
        """For smooth joins. An edge has no say in ground that its own bank does not reach.

        It opens out with distance, so that the difference between two stretches is spread over the
        gap between them, and it closes in on the reach with no corner, which would show.
        """

        def horizon(nearest: Floats) -> Floats:
            outside = np.maximum(nearest, 0)
            # Gently by a road's side, or the crotch of a switchback would have a sharp shoulder.
            opening = 2 + 10 * outside / (outside + (6 * half_width + ON_EDGE))
            wide = opening * outside + (1.5 * half_width + ON_EDGE)
            left = np.maximum(self.reach + margin - outside, 0)
            return _beyond(outside, half_width, wide * left / (wide + left))

        return horizon

    @property
    def horizon_fingerprint(self) -> bytes:
        return fingerprint(self.reach, self.cell)

    @property
    def without_reach(self) -> "Blend":
        return replace(self, reach=0.0)


@dataclass(frozen=True)
class Slopes:
    """Ground clamped between a cut slope and a fill slope, given as rise over run.

    The slopes are true out to `true_to`, and fade from there to nothing at `reach`.
    """

    cut: float
    fill: float
    true_to: float
    reach: float
    #: As `Blend.cell`.
    cell: float = 0.0
    rounding: float = 0.0
    points: Points = ()

    def clamp(self, ground: Floats, target: Floats | float, distance: Floats | float) -> Floats:
        run = self._run(distance)
        clamped: Floats = np.maximum(ground, target - run * self.fill)
        np.minimum(clamped, target + run * self.cut, out=clamped)
        if self.rounding:  # a parabola takes the place of the crease where a slope meets the ground
            rise, ease_by = ground - target, np.minimum(run, self.rounding / 2)
            slope = np.where(rise > 0, self.cut, -self.fill)
            near = np.maximum(ease_by - np.abs(rise / slope - run), 0)
            clamped -= slope * near * near / (4 * ease_by + ON_EDGE)
        return clamped

    def clear_run(self, distance: Floats) -> Floats:
        """Ground is left alone if it is no further from the target than a slope goes in this."""
        if not self.rounding:
            return distance
        return np.asarray(np.maximum(self._run(distance) - self.rounding / 2, 0))

    def _run(self, distance: Floats | float) -> Floats | float:
        """A rounded slope starts level, and so lags by half the rounding."""
        if not self.rounding:
            return distance
        curved = np.minimum(distance, self.rounding)
        return np.asarray(curved * curved / (2 * self.rounding) + (distance - curved))

    def shape(
        self,
        ground: Floats,
        target: Floats | float,
        distance: Floats | float,
        free: Floats | float,
        worn: Floats | None = None,
    ) -> tuple[Floats, Floats | float]:
        """As `Blend.shape`."""
        after = self.clamp(ground, target, distance if worn is None else worn)
        if not isinstance(distance, np.ndarray):
            return after, 1.0
        moved = after != ground
        if self.points and len(index := np.flatnonzero(moved & (np.abs(ground - target) > 0))):
            level = np.broadcast_to(target, moved.shape)[index]
            rise, corners = ground[index] - level, _CORNERS if self.rounding else 0.0
            after[index] = level + rise * shaped(
                (after[index] - level) / rise, self.points, corners
            )
        weight = (moved | (distance < ON_EDGE)).astype(np.float64)
        # Most of a bank is made in full, so only the rest is worked on.
        cut_short = np.flatnonzero(moved & ((distance > self.true_to) | (free < 1)))
        if len(cut_short):
            ground, target, distance, free, clamped = (
                np.broadcast_to(each, moved.shape)[cut_short]
                for each in (ground, target, distance, free, after)
            )
            made = faded(distance, self.true_to, self.reach)
            # Make no more of the change than can be undone on the way to a protected footprint:
            # at a steep slope or, in a narrow gap, at that of a straight ramp across it.
            ahead = free * np.maximum(self.reach - distance, 0)  # rounding may put it past none
            ramp = np.abs(target - ground) / np.maximum(distance + ahead, ON_EDGE)
            most = ahead * np.maximum(ramp, _STEEPER * max(self.cut, self.fill))
            wanted = np.abs(clamped - ground) * (1 - free * free)
            made *= np.divide(most, wanted, out=np.ones(len(most)), where=wanted > most)
            after[cut_short], weight[cut_short] = clamped * made + ground * (1 - made), made
        return after, weight

    def horizon(self, half_width: float, margin: float) -> Horizon:
        """For smooth joins. It leaves `reach` out, so that the search for the reach is stable.

        It is narrower than a blend's, to keep the slopes true where another stretch is far off.
        """

        def horizon(nearest: Floats) -> Floats:
            outside = np.maximum(nearest, 0)
            wide, near = 3 * outside, 4 * (half_width + margin) + outside + ON_EDGE
            return _beyond(outside, half_width, half_width + wide * near / (wide + near))

        return horizon

    @property
    def horizon_fingerprint(self) -> bytes:
        return fingerprint(self.cell)

    @property
    def without_reach(self) -> "Slopes":
        return replace(self, true_to=0.0, reach=0.0)


Bank = Blend | Slopes


class Walls(NamedTuple):
    """The greatest height of a retaining wall at the footprint's edge, on each side."""

    cut: float = 0.0
    fill: float = 0.0

    def start(self, ground: Floats, target: Floats | float, distance: Floats | float) -> Floats:
        """The height that a bank starts from: as much nearer to the ground as a wall gets it."""
        behind = distance >= ON_EDGE
        return np.asarray(ground.clip(target - self.fill * behind, target + self.cut * behind))


def free_share(bank: Bank, distance: Floats | float, room: Heights) -> Floats:
    """How much of the rest of its reach a bank can use, with `room` to a protected footprint.

    It is 0 on that footprint, and comes to 1 with no slope, so that it leaves no crease.
    """
    share = np.minimum(room / np.maximum(bank.reach - distance, ON_EDGE), 1)
    share[room < ON_EDGE] = 0
    share[distance < ON_EDGE] = 1
    return np.asarray(share + share * share * (1 - share))


def _beyond(outside: Floats, half_width: float, slack: Floats) -> Floats:
    """A horizon `slack` past the nearest edge, which it takes in even when rounded to float32."""
    return outside + slack + 1e-4 * (outside + half_width + ON_EDGE)
