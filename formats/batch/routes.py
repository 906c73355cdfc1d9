"""A batch job that finds a route: a heightmap and some points in; a file of edits out."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ...core.edits.shapes import Corridor
from ...core.geometry.lines import stations_of
from ...core.resolve.stack import resolve_stack
from ...core.route.alignment import least_radius, line_of
from ...core.route.finding import finding
from ...core.route.road import Road
from ...core.terrain.figures import figures_of
from ..edits.read import read_edits_file
from ..edits.result import EditsFile
from ..edits.write import write_edits
from ..files import Progress
from ..reading.heightmaps import open_heightmap
from ..reading.source import Hints
from ..reading.views import Cached
from .progress import showing


def run(
    heightmap: Sequence[Path],
    hints: Hints,
    edits: Path | None,
    points: ArrayLike,
    road: Road,
    output: Path,
    progress: Progress,
) -> dict[str, Any]:
    """Write the `edits` that were there and then the road. Return the facts about it."""
    source = open_heightmap(heightmap, hints)
    ground = Cached(source)
    read = read_edits_file(edits, ground) if edits else EditsFile()
    below = resolve_stack(read.edits, ground)
    with showing(progress):
        line = line_of(finding(ground, below, np.add(points, ground.grid.origin), road))
    every = [*read.edits, Corridor(line, **road.options())]
    names = [*read.names, "Route"]
    built = figures_of(ground, resolve_stack(every, ground, previous=below))[-1]
    write_edits(every, output, source, names=names)
    radius, notes = least_radius(line), [*source.notes, *built.notes]
    if not source.sized:
        notes.append("It has no cell size, so cells are taken as 1 m")
    return {
        "files": [str(output)],
        "length": float(stations_of(line)[-1]),
        "steepest_grade": built.steepest_grade,
        "least_radius": radius if np.isfinite(radius) else None,
        "messages": [*([read.summary] if edits else []), *(f"Note: {note}" for note in notes)],
    }
