"""A terrain's contours, as a curve in the scene or as a file."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from bpy.types import Object

from ...core.arrays import Floats
from ...core.terrain.contours import interval_for, require_some, tracing
from ...core.terrain.heightfield import Heightfield
from ...core.terrain.sharp_contours import tracing_sharp
from ...formats.writing.contours import writing_contours
from ..curves import build
from ..data import units
from ..data.members import collection_of
from ..slicing import Steps, sliced
from ..update import state
from . import querying
from .import_export import mapped_field


def add(root: Object, interval: float | None, *, graded: bool) -> Steps[tuple[Object, float]]:
    """Return a new curve with a spline for each contour, and their interval."""
    field = yield from querying.heightfield(root, None, graded=graded)
    unit = units.shown_in(units.scene_of(root))[1]
    interval = interval_for(field, interval, unit)
    traced = yield from sliced(_tracer(root, field, interval, graded=graded))
    require_some(traced, interval)
    lines = [
        build.line_through(line[: len(line) - closed], closed=closed)
        for line in traced
        for closed in [bool((line[0] == line[-1]).all())]
    ]
    name = f"{root.name[:45]} {'Contours' if graded else 'Ground Contours'}"
    curve = build.new_curve(name, lines, state.evaluation_of(root).placed().frame.to_world)
    curve.show_in_front = True  # or the ground, in which it lies, would break it into dashes
    collection_of(root).objects.link(curve)
    return curve, interval


def _tracer(
    root: Object, field: Heightfield, interval: float, scale: float = 1.0, *, graded: bool
) -> Callable[[], list[Floats]]:
    """A function that traces the contours of the terrain, or of its ground, times `scale`."""
    sharp = state.evaluation_of(root).outcome.sharp if graded else None
    trace = partial(tracing_sharp, sharp.shown) if sharp else tracing
    return lambda: [line * scale for line in trace(field, interval)]


def export(root: Object, path: Path, interval: float | None, *, graded: bool) -> Steps[list[str]]:
    field = yield from querying.heightfield(root, None, graded=graded)
    scene, metres = units.scene_of(root), units.metres_of(root)
    interval = interval_for(field, interval, units.shown_in(scene)[1])
    trace = _tracer(root, field, interval, metres, graded=graded)
    count, _ = yield from sliced(
        writing_contours, mapped_field(root, field), path, interval * metres, trace
    )
    return [f"Wrote {count:,} contours, {units.measure(scene, interval)} apart"]
