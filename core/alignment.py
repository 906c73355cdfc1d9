"""A corridor's finished centre line as data, so that a script can put a camera or a car on it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from .arrays import Floats
from .checks import as_numbers
from .edits.shape_checks import Structure
from .errors import EarthworksError
from .geometry.affine import transform_points
from .geometry.headings import measure_headings
from .geometry.lines import flag_bends, measure_stations
from .resolve.edit import ResolvedEdit
from .resolve.network import Meeting

#: A station may lie past an end by this share of the length, which allows for rounding.
_ROUNDING = 1e-6
#: A point at which a line turns by less than this, in radians, only divides a straight edge.
_LEAST_TURN = 1e-6


class JunctionPoint(NamedTuple):
    """A place where a corridor meets another edit, or itself, on the level."""

    station: float
    #: The other edit's index in the stack, or None if it has been baked.
    edit: int | None


@dataclass(frozen=True, eq=False)
class Alignment:
    """A corridor's solved line. A *station* is a distance along it from its start, on the plan.

    The methods take one station or n of them, from 0 to `length`, and give n results. On a closed
    line, stations go on round the loop.
    """

    #: The centre line as (n, 3), straight between its points. A closed one repeats the first.
    points: Floats = field(repr=False)
    #: (n, 2): the half-width and the cross fall at each point.
    _sections: Floats = field(repr=False)
    closed: bool
    #: The bridges and tunnels in order, each with its `kind`, `start` and `end`.
    structures: tuple[Structure, ...]
    _find_junctions: Callable[[], Sequence[JunctionPoint]] = field(repr=False)

    @cached_property
    def stations(self) -> Floats:
        """The station of each of the `points`."""
        return measure_stations(self.points)

    @property
    def length(self) -> float:
        return float(self.stations[-1])

    @cached_property
    def junctions(self) -> tuple[JunctionPoint, ...]:
        """Where it meets other edits, earlier or later, in order: each `station` and `edit`."""
        return tuple(self._find_junctions())

    def at(self, stations: ArrayLike) -> Floats:
        """The (x, y, z) of the centre line, as (n, 3)."""
        return np.column_stack([self._interpolate(stations, axis) for axis in self.points.T])

    def heading(self, stations: ArrayLike) -> Floats:
        """The way ahead, in degrees anticlockwise from east. It turns smoothly, on past 360."""
        reach = 2 * float(self._sections[:, 0].max()) or self.length / 100
        wanted, corners = self._check(stations), flag_bends(self.points[:, :2], _LEAST_TURN)
        return np.degrees(measure_headings(self.points[corners], wanted, reach, closed=self.closed))

    def grade(self, stations: ArrayLike) -> Floats:
        """The rise for each metre ahead, over a metre or half the width, whichever is longer."""
        half = np.maximum(self.width(stations) / 4, min(0.5, self.length / 100))
        around = self._check(stations) + np.stack([-half, half])
        back, ahead = around if self.closed else around.clip(0, self.length)
        return np.asarray((self.at(ahead)[:, 2] - self.at(back)[:, 2]) / (ahead - back))

    def bank(self, stations: ArrayLike) -> Floats:
        """The rise for each metre to the left."""
        return self._interpolate(stations, self._sections[:, 1])

    def width(self, stations: ArrayLike) -> Floats:
        """The width from edge to edge, without the margin."""
        return 2 * self._interpolate(stations, self._sections[:, 0])

    def _interpolate(self, stations: ArrayLike, values: Floats) -> Floats:
        wanted = self._check(stations)
        wanted = wanted % self.length if self.closed else wanted
        return np.asarray(np.interp(wanted, self.stations, values))

    def _check(self, stations: ArrayLike) -> Floats:
        wanted = np.atleast_1d(as_numbers(stations, "stations"))
        if wanted.ndim != 1 or not np.isfinite(wanted).all():
            raise EarthworksError("stations must be one finite number, or a list of them")
        is_off = np.abs(wanted / self.length - 0.5) > 0.5 + _ROUNDING
        if is_off.any() and not self.closed:
            raise EarthworksError(
                f"Station {wanted[is_off][0]:g} is off the line, which runs from 0 to "
                f"{self.length:g}"
            )
        return wanted


def make_alignment(
    result: ResolvedEdit, find_meetings: Callable[[], Sequence[Meeting]] = tuple
) -> Alignment | None:
    """Return a corridor's alignment. Its junctions are found only once they are asked for.

    An area has none, and nor has a corridor that found no ground to take its heights from.
    """
    if result.sections is None:
        return None
    points = result.lines[0].copy()
    points.flags.writeable = False
    structures = tuple(Structure(kind, float(a), float(b)) for kind, a, b in result.structures)

    def find_junctions() -> list[JunctionPoint]:
        return [JunctionPoint(each.station, each.other) for each in find_meetings()]

    return Alignment(points, result.sections, result.edit.closed, structures, find_junctions)


def move_alignment(
    alignment: Alignment, matrix: Floats, index: Callable[[int], int | None]
) -> Alignment:
    """Transform an alignment by an upright 4 x 4 matrix, and renumber the edits that it meets."""
    points = transform_points(matrix, alignment.points)
    area, stations = float(np.linalg.det(matrix[:2, :2])), measure_stations(points)
    across = abs(area) ** 0.5

    def move(station: float) -> float:
        return float(np.interp(station, alignment.stations, stations))

    return replace(
        alignment,
        points=points,
        _sections=alignment._sections * (across, np.sign(area) * matrix[2, 2] / across),
        structures=tuple(Structure(kind, move(a), move(b)) for kind, a, b in alignment.structures),
        _find_junctions=lambda: [
            JunctionPoint(move(at), None if it is None else index(it))
            for at, it in alignment.junctions
        ],
    )
