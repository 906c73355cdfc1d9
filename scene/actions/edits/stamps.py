"""Add a stamp from a file, swap an edit's stamp, and lift a piece of the terrain as a stamp."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from bpy.types import Object

from ....core.apply.stack import Graded
from ....core.arrays import Floats
from ....core.edits.shapes import Area
from ....core.errors import EarthworksError
from ....core.field.stamps import Stamp
from ....core.geometry.region import Rect
from ....core.terrain.lifting import lift_relief
from ....formats.stamps import StampFile
from ...curves.points import round_off
from ...data import units
from ...data.members import CURVE_TYPES, OUTLINE_TYPES, edit_root
from ...data.settings import read_options
from ...data.transforms import transform_points
from ...slicing import Steps, sliced
from ...tiles.base import Tiles
from ...update import draping, state
from .. import updates
from .new_edits import add_shape
from .options import DEFAULTS, change_options, read_edits

#: A new stamp spans this share of the terrain's narrow side. One that knows its true size keeps
#: that, if it spans a share between the other two.
_USUAL_SHARE, _LEAST_SHARE, _MOST_SHARE = 0.4, 0.05, 0.8
#: The fades of a stamp whose border is level, and of one whose border is not.
_LEVEL_FADE, _ROUGH_FADE = 0.15, 0.6
_SQUARE = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)])
_CIRCLE = np.array([(np.cos(turn), np.sin(turn)) for turn in np.arange(8) * np.pi / 4])


def add_stamp(
    root: Object, file: StampFile, places: Sequence[Floats], size: float, offset: float | None
) -> tuple[Object, float]:
    """Add a heightmap as a stamp. Return its curve, and the `size` of its longer side.

    Its middle is at the first of some `places` in the world that is over the terrain, or else at
    the terrain's own. With no size or `offset`, it gets those that suit the file and the terrain.
    """
    stamp, sides, is_true = file
    tiles, metre = state.live_terrain_of(root).placed(), 1 / units.metres_of(root)
    true_size, narrow = max(sides) * metre, min(tiles.extent.size)
    is_true = is_true and _LEAST_SHARE <= true_size / narrow <= _MOST_SHARE
    size = size or (true_size if is_true else float(f"{_USUAL_SHARE * narrow:.2g}"))
    half = np.multiply(sides, size / max(sides) / 2)
    if offset is None and is_true and stamp.high > stamp.low:
        offset = (stamp.high - stamp.low) * size / max(sides)
    elif offset is None:
        offset = float(f"{stamp.suggest_height(*2 * half):.2g}")
    # A piece of a landscape would show as a square, so it gets a round outline.
    is_round = not stamp.measure_border()[1]
    ring = _choose_middle(tiles, places) + half * (_CIRCLE if is_round else _SQUARE)
    area = Area(ring, offset=offset, **_suit_border(stamp))
    return _add_draped(root, area, is_round=is_round), size


def _suit_border(stamp: Stamp) -> dict[str, Any]:
    """Return a stamp with the options that lay its border on the ground."""
    midlevel, is_level = stamp.measure_border()
    fade = _LEVEL_FADE if is_level else _ROUGH_FADE
    return {"stamp": stamp, "stamp_midlevel": round(midlevel, 2), "stamp_fade": fade}


def _choose_middle(tiles: Tiles, places: Sequence[Floats]) -> Floats:
    low, high = np.reshape(tiles.extent, (2, 2))
    plans = transform_points(tiles.frame.from_world, np.reshape(places, (-1, 3)))[:, :2]
    over = plans[((plans > low) & (plans < high)).all(axis=1)]
    return np.asarray(over[0] if len(over) else (low + high) / 2)


def _add_draped(root: Object, area: Area, *, is_round: bool = False) -> Object:
    """Add a stamped area under its stamp's name, with its outline on the terrain."""
    with state.paused():
        # Should the stamp be switched off, a mound is left, and not a block.
        curve = add_shape(root, area, {"inward": True, "profile": "smooth"})
        curve.name = curve.data.name = area.stamp.name
        if is_round:
            round_off(curve)
        terrain = state.live_terrain_of(root)
        terrain.update_now()
        draping.drape(terrain, curve)
    return curve


def swap_stamp(root: Object, curve: Object, stamp: Stamp) -> None:
    """Give an area another stamp. It keeps its offset, or if that is zero gets one that suits."""
    area = _read_area(root, curve, read_options(curve))
    sides = Rect.enclose(map(Rect.around, area.rings)).size
    offset = area.offset or stamp.suggest_height(*sides)
    if area.stamp and curve.name.startswith(area.stamp.name[:50]):
        curve.name = stamp.name
    change_options(curve, {"offset": offset, **_suit_border(stamp)})


def _read_area(root: Object, curve: Object, options: Mapping[str, Any]) -> Area:
    has_lines = curve.type in (*CURVE_TYPES, *OUTLINE_TYPES)
    tiles = state.live_terrain_of(root).placed()
    for edit in read_edits(tiles, curve, options) if has_lines else ():
        if isinstance(edit, Area):
            return edit
    raise EarthworksError(f"'{curve.name}' is no closed outline. Close it with Alt+C in Edit Mode")


def lift_stamp(root: Object, outline: Object | Sequence[Floats]) -> Steps[Area]:
    """Return an area with the relief of the finished terrain inside a curve, or inside rings."""
    name = "Lifted"
    if isinstance(outline, Object):
        # Any open splines are read as corridors and then ignored. Without a width that would fail.
        options = read_options(outline) if edit_root(outline) else DEFAULTS | {"width": 1.0}
        name, outline = f"{outline.name[:50]} Lifted", _read_area(root, outline, options).rings
    terrain, tiles = yield from updates.update_fully_in_steps(root)
    finished = Graded(tiles.ground, terrain.outcome.stack)
    return (yield from sliced(lift_relief, finished, outline, name))


def add_lifted(root: Object, outline: Object) -> Steps[Object]:
    """Lift a stamp, and add it beside the outline, on the side that has most room for it."""
    area = yield from lift_stamp(root, outline)
    bounds = Rect.around(np.concatenate(area.rings))
    west, south, east, north = np.subtract(state.live_terrain_of(root).placed().extent, bounds)
    width, length = bounds.size
    rooms = east / width, north / length, -west / width, -south / length
    shift = [(width, 0), (0, length), (-width, 0), (0, -length)][np.argmax(rooms)]
    # Where there is too little room it overlaps the outline, and stays on the terrain.
    rings = [ring + np.multiply(shift, np.clip(max(rooms), 0.1, 1)) for ring in area.rings]
    return _add_draped(root, Area(rings, **area.options))
