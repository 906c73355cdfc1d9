"""Move, turn, mirror and stretch an edit, so that it fits ground to which the same was done."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from ..arrays import Floats
from ..geometry.affine import transform_points
from .options import OPTIONS
from .shapes import Area, Corridor, Edit, anchor_of

#: What a `high_side` becomes when its edit is mirrored.
MIRRORED_SIDES = {"left": "right", "right": "left"}


def transform_edit(edit: Edit, matrix: Floats) -> Edit:
    """Apply an upright 4 x 4 matrix. If x and y scale differently, widths take the mean."""
    (a, b), (c, d) = matrix[:2, :2].tolist()
    across, upward, lift = math.sqrt(abs(a * d - b * c)), float(matrix[2, 2]), float(matrix[2, 3])
    options: dict[str, Any] = edit.options | {"metre": edit.metre * across}
    for name, value in edit.options.items():
        if value and OPTIONS[name].kind == "length":
            options[name] = value * (upward if OPTIONS[name].vertical else across)
    if edit.height is not None:
        options["height"] += lift
    if edit.anchor:
        x, y = transform_points(matrix, np.array(edit.anchor[:2]))
        options["anchor"] = x, y, edit.anchor[2] + math.degrees(math.atan2(c, a))
    if b or c or not a == d == upward:  # a change of units leaves each angle just as it was typed
        options |= _map_angles(edit, matrix, upward / across)
    lines = [transform_points(matrix, line) for line in edit.lines]
    if isinstance(edit, Area):
        outer = len(lines) - len(edit.holes)
        return Area(lines[:outer], holes=lines[outer:], **options)
    if edit.spot_heights is not None:
        options["spot_heights"] = np.asarray(edit.spot_heights) * upward + lift
    options["gaps"] = [(start * across, end * across) for start, end in edit.gaps]
    options["structures"] = [(kind, *np.multiply(ends, across)) for kind, *ends in edit.structures]
    return replace(edit, line=lines[0], **options)


def _map_angles(edit: Edit, matrix: Floats, steeper: float) -> dict[str, Any]:
    """Return the slopes, sides and directions, on ground that is so many times `steeper`."""

    def stretch(degrees: Any) -> Any:
        return np.degrees(np.arctan(np.tan(np.radians(degrees)) * steeper))

    options: dict[str, Any] = {}
    for name, value in edit.options.items():
        if value and (option := OPTIONS[name]).kind == "angle" and steeper != 1:
            options[name] = min(max(float(stretch(value)), option.low), option.high)
    is_mirrored = bool(np.linalg.det(matrix[:2, :2]) < 0)
    if not isinstance(edit, Corridor):
        return options | _map_directions(edit, matrix, is_mirrored=is_mirrored)
    if edit.max_grade:
        options["max_grade"] = min(edit.max_grade * steeper, OPTIONS["max_grade"].high)
    if edit.design_speed:  # the bank of a bend goes with the square of the speed
        speed = edit.design_speed * math.sqrt(steeper)
        options["design_speed"] = min(speed, OPTIONS["design_speed"].high)
    if is_mirrored:
        options["high_side"] = MIRRORED_SIDES.get(edit.high_side, edit.high_side)
    options["tilt"] = ((-1 if is_mirrored else 1) * stretch(edit.tilt)).clip(-85, 85)
    return options


def _map_directions(edit: Area, matrix: Floats, *, is_mirrored: bool) -> dict[str, Any]:
    """Return an area's fall and its stamp, with the anchor whose turn they both count from."""
    (*place, turn), plan, options = anchor_of(edit), matrix[:2, :2], dict[str, Any]()
    way = math.radians(edit.fall_direction + turn)
    if edit.stamp:
        east, north = plan @ (math.cos(math.radians(turn)), math.sin(math.radians(turn)))
        turn = math.degrees(math.atan2(north, east))
        options["anchor"] = *transform_points(matrix, np.array(place)), turn
        options["stamp"] = edit.stamp.mirrored if is_mirrored else edit.stamp
    elif edit.anchor:
        turn += math.degrees(math.atan2(plan[1, 0], plan[0, 0]))
    east, north = np.linalg.solve(plan.T, [math.cos(way), math.sin(way)]) * matrix[2, 2]
    options["fall"] = min(edit.fall * math.hypot(east, north), OPTIONS["fall"].high)
    options["fall_direction"] = (math.degrees(math.atan2(north, east)) - turn) % 360
    return options
