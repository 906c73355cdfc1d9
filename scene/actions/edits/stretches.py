"""Change a corridor at one of its dots, or between two: its height, width, bank and structures."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
from bpy.types import Object, Spline

from ....core.arrays import Floats, Indices
from ....core.checks import LARGEST, as_number
from ....core.errors import EarthworksError
from ...curves import marks, points
from ...curves.copies import SplineCopy
from ...curves.splines import points_of
from ...data.members import edit_root
from ...data.settings import edit_settings, read_options, write_options
from ...data.transforms import world_matrix
from ...update import draping, finished_lines, state
from .. import stack
from ..terrain import appearance

#: The steepest bank that a dot can be given, in degrees.
STEEPEST_BANK = 45.0


class Dot:
    """A control point of a corridor. Its height is in the world, and its bank in degrees."""

    def __init__(self, curve: Object, number: int, index: int) -> None:
        if not points.are_plain(curve):
            raise EarthworksError(
                f"'{curve.name}' has no dots. Only a local curve has, without animation, shape "
                "keys or modifiers that bend it"
            )
        if not 0 <= number < len(curve.data.splines):
            raise EarthworksError(f"'{curve.name}' has no spline {number}")
        self.curve, self.number, self.index = curve, number, index
        self.count = len(points_of(self.spline))
        if not 0 <= index < self.count:
            raise EarthworksError(f"There is no dot {index}. They go from 0 to {self.count - 1}")
        if not finished_lines.is_corridor(curve, self.spline):
            raise EarthworksError(f"'{curve.name}' is an area there. Choose a corridor's dot")

    @property
    def spline(self) -> Spline:
        return self.curve.data.splines[self.number]

    def trace(self) -> Floats:
        """The dot's spline as the last update has left it; see `finished_lines.trace`."""
        terrain = state.live_terrain_of(edit_root(self.curve))
        finished = finished_lines.find_finished(terrain, self.curve).get(self.number)
        return finished_lines.trace(self.curve, self.number, finished)

    @property
    def height(self) -> float:
        return float(finished_lines.locate(self.trace(), self.index)[2])

    @property
    def can_hold(self) -> bool:
        is_relative = edit_settings(self.curve).target == "RELATIVE"
        return self.curve.data.dimensions == "3D" and not is_relative

    @property
    def width(self) -> float:
        return float(self._point.radius * self._unit_width)

    @property
    def bank(self) -> float:
        """How far the left side is raised."""
        return self._handedness * math.degrees(self._point.tilt)

    @property
    def neighbour(self) -> int:
        """The index of the next dot, or of the one before if this is the line's end."""
        is_end = self.index == self.count - 1 and not self.spline.use_cyclic_u
        return self.index - 1 if is_end else (self.index + 1) % self.count

    def change(self, given: Mapping[str, float]) -> None:
        """Set any of "height", "width" and "bank". A height holds the line there."""
        for name, value in given.items():
            as_number(value, f"A dot's {name}", -LARGEST, LARGEST)
        if "height" in given and not self.can_hold:
            raise EarthworksError("To hold a dot, make its curve 3D and its target not Relative")
        if given.get("width") and not self._unit_width:
            raise EarthworksError("The corridor has no width for a dot to change. Give it a Width")
        if "width" in given and self._unit_width:
            self._point.radius = max(given["width"], 0.0) / self._unit_width
        if "bank" in given:
            bank = np.clip(given["bank"], -STEEPEST_BANK, STEEPEST_BANK)
            self._point.tilt = self._handedness * math.radians(bank)
        if "height" in given:
            self._hold_at(given["height"])

    def _hold_at(self, height: float) -> None:
        matrix, table = world_matrix(self.curve), points.marks_of(self.spline)
        lifts = np.zeros(self.count)
        lifts[self.index] = height - (matrix @ (*self._point.co[:3], 1))[2]
        table[self.index, marks.HELD] = 1
        points.lift(self.spline, matrix, lifts)
        points.set_marks(self.spline, table)

    @property
    def _point(self) -> Any:
        return points_of(self.spline)[self.index]

    @property
    def _unit_width(self) -> float:
        return float(edit_settings(self.curve).width / edit_settings(self.curve).unit_radius)

    @property
    def _handedness(self) -> float:
        """A mirrored object swaps left and right."""
        return math.copysign(1, np.linalg.det(world_matrix(self.curve)[:2, :2]))


def list_between(first: Dot, last: Dot) -> Indices:
    """The dots from one to another, with both. On a loop that is in the line's own direction."""
    if first.spline.use_cyclic_u and last.index < first.index:
        return np.arange(first.index, last.index + first.count + 1) % first.count
    return np.arange(min(first.index, last.index), max(first.index, last.index) + 1)


def let_go(first: Dot, last: Dot) -> None:
    """Free the dots from one to another. If the line follows the ground, they go back onto it."""
    table, chosen = points.marks_of(first.spline), np.zeros(first.count, dtype=bool)
    chosen[list_between(first, last)] = True
    chosen &= table[:, marks.HELD] > 0
    table[chosen, marks.HELD] = 0
    points.set_marks(first.spline, table)
    if draping.takes_ground(first.curve) and chosen.any():
        terrain = state.live_terrain_of(edit_root(first.curve))
        draping.drape_spline(terrain, first.curve, first.spline, chosen)
        points.fit_handles(first.spline)


def force(first: Dot, last: Dot, kind: str | None) -> None:
    """Make the stretch between two dots one of `marks.KINDS`. None leaves it to the options."""
    if first.index == last.index:
        raise EarthworksError("A stretch lies between two different dots")
    table, between = points.marks_of(first.spline), list_between(first, last)
    table[between[:-1], marks.KIND] = marks.KINDS.index(kind)
    points.set_marks(first.spline, table)
    appearance.complete_slots(edit_root(first.curve))


@state.paused()
def split(dot: Dot) -> Object:
    """Cut a corridor at a dot, and return the curve that goes on from there. A loop only opens.

    Both ends are held at the height that the dot had, and keep their heading.
    """
    curve, index, root = dot.curve, dot.index, edit_root(dot.curve)
    is_loop = dot.spline.use_cyclic_u
    if dot.spline.type == "NURBS":
        raise EarthworksError("A NURBS spline misses its dots. Set its type to Bézier first")
    if not is_loop and index in (0, dot.count - 1):
        raise EarthworksError("That dot is an end already. Split at one between the ends")
    terrain = state.live_terrain_of(root)
    terrain.update_now()
    if dot.number in finished_lines.find_finished(terrain, curve) and dot.can_hold:
        dot.change({"height": dot.height})
    points.fix_heading(dot.spline, index)
    whole = SplineCopy.of(dot.spline)
    if is_loop:
        whole.settings["use_cyclic_u"] = False
        order = np.arange(index, index + dot.count + 1) % dot.count
        whole.take(order).replace_in(curve.data, dot.number)
        rest = curve
    else:
        rest = stack.duplicate(root, curve)
        rest.data.splines.clear()
        whole.take(np.arange(index, dot.count)).add_to(rest.data)
        whole.take(np.arange(index + 1)).replace_in(curve.data, dot.number)
        # The new ends lie wherever the road does, and not on the ground.
        pin = read_options(curve)["pin"]
        for part, end in (curve, "start"), (rest, "end"):
            write_options(part, {"pin": end if pin in (end, "both") else "none"})
    terrain.curve_cache.in_hand.add(curve.session_uid)  # nothing has moved, so side roads stay
    terrain.mark_stale()
    terrain.update_now()
    return rest
