"""Draw the active road's long section in a corner of the 3D view."""

from typing import cast

import blf
import bpy
import gpu
import numpy as np
from bpy.types import Context, SpaceView3D

from ..core.arrays import Floats, Heights
from ..scene.actions import selection
from ..scene.data.settings import terrain_settings
from ..scene.data.units import measure
from ..scene.update import state
from ..scene.update.outcome import Profile
from . import overlay

#: In pixels: the chart's greatest width, its height, its distance from the view's edges, and the
#: room within it for a line of text. A view with less room than `_NARROWEST` has no chart.
_WIDTH, _HEIGHT, _MARGIN, _TEXT, _NARROWEST = 440, 140, 10, 18, 160
#: A structure is a band that reaches so many pixels above and below the line.
_BAND = 4
#: Heights are never stretched to more than this many times the scale of the stations.
_MOST_STRETCH = 20
_BACKING, _EARTH = (0.07, 0.07, 0.08, 0.85), (0.42, 0.36, 0.28, 0.9)
_LINE, _LETTERS = (1.0, 1.0, 1.0, 1.0), (0.85, 0.85, 0.85, 1.0)

_handlers: list[object] = []


def draw() -> None:
    context = bpy.context
    if not cast(SpaceView3D, context.space_data).overlay.show_overlays or state.current().rendering:
        return
    terrain = selection.find_live_terrain(selection.find_root(context))
    curve = selection.find_curve(context)
    if not (terrain and curve and terrain_settings(terrain.root).show_long_section):
        return
    guides = terrain.last_measured.guides.get(curve.session_uid)
    if guides and guides.profile and (curve.select_get() or state.current().pen):
        gpu.state.blend_set("ALPHA")
        _draw_chart(guides.profile, context)
        gpu.state.blend_set("NONE")


def _draw_chart(profile: Profile, context: Context) -> None:
    scale = context.preferences.system.ui_scale
    bars = [each for each in context.area.regions if each.type in ("UI", "TOOLS")]
    right = (
        context.region.width
        - sum(it.width for it in bars if it.alignment == "RIGHT")
        - _MARGIN * scale
    )
    width = min(
        _WIDTH * scale, context.region.width - sum(it.width for it in bars) - 2 * _MARGIN * scale
    )
    if width < _NARROWEST * scale or context.region.height < 2 * _HEIGHT * scale:
        return
    left, bottom, top = right - width, _MARGIN * scale, (_MARGIN + _HEIGHT) * scale
    overlay.draw_triangles(_fill_under(np.array([(left, top), (right, top)]), bottom), _BACKING)

    stations, ground, levels, structures = profile.section
    every = np.concatenate([ground[~np.isnan(ground)], levels])
    low, high, length = every.min(), every.max(), stations[-1]
    across = (width - 2 * _MARGIN * scale) / length
    up = (_HEIGHT - 2 * _TEXT - 2 * _MARGIN) * scale / max(high - low, 1e-9)
    up = min(up, _MOST_STRETCH * across)

    def place(along: Floats, heights: Floats) -> Floats:
        y = (bottom + top) / 2 + (heights - (low + high) / 2) * up
        return np.column_stack([left + _MARGIN * scale + along * across, y])

    line = place(stations, levels)
    overlay.draw_triangles(_fill_under(place(stations, ground), bottom + _TEXT * scale), _EARTH)
    for kind, start, end in structures:
        within = line[(stations >= start) & (stations <= end)]
        band = _fill_under(np.add(within, (0, _BAND * scale)), within[:, 1] - _BAND * scale)
        overlay.draw_triangles(band, overlay.STRUCTURES[kind])
    overlay.draw_lines(_list_segments(line), _LINE, 1.5)
    overlay.draw_dots(place(*profile.held.T), context, overlay.HELD)

    scene, inset = context.scene, _MARGIN * scale
    heights = f"{measure(scene, levels.min())} to {measure(scene, levels.max())}"
    figures = f"{measure(scene, length)} long,  {heights},  steepest {profile.steepest_grade:.1%}"
    _write(figures, left + inset, top - (_TEXT - 3) * scale, _LETTERS)
    x = left + inset
    for kind in sorted({each.kind for each in structures}):
        total = sum(each.end - each.start for each in structures if each.kind == kind)
        text = f"{kind.title()} {measure(scene, total)}"
        x += _write(text, x, bottom + 5 * scale, overlay.STRUCTURES[kind]) + inset


def _write(text: str, x: float, y: float, colour: tuple[float, ...]) -> float:
    """Draw a line of text, and return its width."""
    blf.size(0, 11 * bpy.context.preferences.system.ui_scale)
    blf.position(0, x, y, 0)
    blf.color(0, *colour)
    blf.draw(0, text)
    return float(blf.dimensions(0, text)[0])


def _list_segments(line: Floats) -> Heights:
    """The (2n, 3) ends of the segments of a line of pixels."""
    return np.pad(line, ((0, 0), (0, 1))).repeat(2, axis=0)[1:-1].astype(np.float32)


def _fill_under(line: Floats, floor: Floats | float) -> Heights:
    """The corners of triangles from a line of pixels down to a floor, but not where it is NaN."""
    bottom = line.copy()
    bottom[:, 1] = floor
    quads = np.hstack([_list_segments(each).reshape(-1, 2, 3) for each in (line, bottom)])
    quads = quads[~np.isnan(quads).any(axis=(1, 2))]
    return np.ascontiguousarray(quads[:, [0, 1, 3, 0, 3, 2]].reshape(-1, 3))


def register() -> None:
    if not bpy.app.background:
        _handlers.append(bpy.types.SpaceView3D.draw_handler_add(draw, (), "WINDOW", "POST_PIXEL"))


def unregister() -> None:
    while _handlers:
        bpy.types.SpaceView3D.draw_handler_remove(_handlers.pop(), "WINDOW")
