"""The paving or the water that runs on across a corridor's gaps, and the plain deck under it."""

import numpy as np

from ..edits.combinations import asks_for_structures
from ..edits.shapes import Corridor
from ..geometry.region import Rect
from ..resolve.edit import ResolvedEdit
from ..resolve.sizes import measure_deck
from .colours import SIDE
from .mesh import SurfaceMesh
from .outlines import cached_per_object
from .sweeps import Stretch, flow_of, locate_stations, mitre, tabulate_corridor
from .true_terrain import Precision

#: A crowned roadway is made of this many strips.
_CROWN_STRIPS = 8
#: In units of length: the line's heading beside a gap is taken over this distance.
_BESIDE = 1e-3


@cached_per_object
def follow_gaps(result: ResolvedEdit, bounds: Rect, precision: Precision) -> list[Stretch]:
    """A stretch for each of a corridor's gaps, whose ends fit whatever it runs on into."""
    spans = result.gaps if result.half_width else ()
    found = (Stretch.of_corridor(result, *span, bounds, precision.longest) for span in spans)
    return [_fit_ends(stretch, result) for stretch in found if stretch]


def _fit_ends(stretch: Stretch, result: ResolvedEdit) -> Stretch:
    """Paving ends square to its own last edge, which may turn from the gap's first one.

    Where two gaps meet, their ends are mitred.
    """
    rights, beside = stretch.rights.copy(), np.add(stretch.span, (-_BESIDE, _BESIDE))
    if is_loop(result):
        beside %= tabulate_corridor(result)[1][-1]
    steps = locate_stations(result, beside)[:, :2] @ (1, 1j) - stretch.centres[[0, -1], 0]
    for end, step, station in zip((0, -1), steps * (-1, 1), beside, strict=True):
        if abs(step) > _BESIDE / 2:  # the corridor goes on
            right = -1j * step / abs(step)
            is_in_gap = any(start < station < stop for start, stop in result.gaps)
            rights[end] = mitre(right, rights[end]) if is_in_gap else right
    return stretch._replace(rights=rights)


def is_loop(result: ResolvedEdit) -> bool:
    return bool((result.lines[0][0, :2] == result.lines[0][-1, :2]).all())


def crown_of(result: ResolvedEdit) -> float:
    """How far a corridor's edges lie below its centre line."""
    return result.edit.depth if result.edit.options.get("section") == "crown" else 0.0


@cached_per_object
def sweep_roadways(result: ResolvedEdit, bounds: Rect, precision: Precision) -> SurfaceMesh:
    """The paving or the water in all of a corridor's gaps, within the terrain's `bounds`."""
    crown, parts = crown_of(result), []
    shares = np.linspace(-1, 1, _CROWN_STRIPS + 1 if crown else 2)
    for stretch in follow_gaps(result, bounds, precision):
        across = stretch.half_widths * shares
        flowing = stretch._replace(along=flow_of(result) * stretch.along)
        parts.append(flowing.sweep(across, -crown * shares**2, across))
    return SurfaceMesh.join(parts)


def sweep_plain_deck(stretch: Stretch, result: ResolvedEdit) -> SurfaceMesh:
    """The two sides and the underside of a slab."""
    half, sides, is_low = stretch.half_widths, np.array([1, 1, -1, -1]), np.array([0, 1, 1, 0])
    up = -crown_of(result) - measure_deck(1.0) * half * is_low
    return SurfaceMesh.join(
        stretch.sweep(half * sides[face], up[:, face], half * (sides + is_low)[face], SIDE)
        for face in (slice(0, 2), slice(1, 3), slice(2, 4))
    )


def kind_at(result: ResolvedEdit, station: float) -> str:
    """The kind of the structure at a station, or "" if there is none."""
    found = (it.kind for it in result.structures if it.start - 1e-3 <= station <= it.end + 1e-3)
    return next(found, "")


def kind_of(stretch: Stretch, result: ResolvedEdit) -> str:
    """What is built in a gap: a "bridge", a "tunnel", or "" for no more than a plain deck.

    A road that has no type, and asks for no structures, crosses water on a plain deck too.
    """
    edit = result.edit
    if not isinstance(edit, Corridor) or edit.surface != "road":
        return ""
    is_asked = edit.structures or asks_for_structures(edit.options)
    return kind_at(result, sum(stretch.span) / 2) if is_asked else ""
