"""Find the height at which an edit cuts as much as it fills.

There are two loops. The inner one lifts a finished grading as it is, until its volumes balance.
But the grading's daylight line and junctions depend on its height. So the outer loop makes the
grading again at that height, until the lift no longer changes.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from ..apply.grading import Grading
from ..arrays import Floats, Heights, Indices
from ..edits.shapes import Corridor, Edit, measure_lift
from ..field.ground import subdivide
from ..field.samples import take_rows
from ..kernels.banks import Cover, shape_bank, sum_changes
from ..kernels.blocks import LANES
from ..kernels.edges import COLUMNS, Z
from .banks import make_grading
from .centre_line import hold_to_spots
from .footprints import lay_out
from .survey import Survey
from .targets import is_sampled_by_cells

_OUTER_ROUNDS, _INNER_ROUNDS = 40, 30
#: In metres: how closely each of the loops finds the lift.
_OUTER_TOLERANCE, _INNER_TOLERANCE = 2e-3, 1e-4
#: Cells are divided until this many span an edit, or until this many cover it with its banks.
_SAMPLES_ACROSS, _SAMPLES = 24, 128**2
#: A wall or a hard edge counts whole samples in or out, so it takes more of them.
_HARD_EDGE_SAMPLES = 200**2


def balance_lines(edit: Edit, lines: Sequence[Floats], survey: Survey) -> list[Floats]:
    """Return the lines at the height where cut equals fill, plus the edit's offset."""
    # An edit that only cuts, or makes part of its change, takes the level of one that does it all.
    if edit.mode != "both" or edit.strength != 1:
        edit = replace(edit, mode="both", strength=1.0)
    # So does a road with bridges or tunnels, since making one must not move the rest of the road.
    if isinstance(edit, Corridor):
        edit = replace(edit, structures=(), bridge_height=None, tunnel_depth=None)
    return _lift_lines(edit, lines, _find_lift(edit, lines, survey) + measure_lift(edit), survey)


def _lift_lines(edit: Edit, lines: Sequence[Floats], lift: float, survey: Survey) -> list[Floats]:
    """Return the lines raised by `lift`, but for their spot heights."""
    lifted = [line + lift * np.eye(COLUMNS)[Z] for line in lines]
    return [hold_to_spots(edit, lifted[0], survey)] if isinstance(edit, Corridor) else lifted


def _find_lift(edit: Edit, lines: Sequence[Floats], survey: Survey) -> float:
    # `low` and `high` are the nearest lifts on each side of the answer, with the steps they asked.
    lift, low, high = 0.0, (-math.inf, 0.0), (math.inf, 0.0)
    fine_survey, has_spots = survey, isinstance(edit, Corridor) and edit.spot_heights is not None
    last_step = math.inf
    for turn in range(_OUTER_ROUNDS):
        lifted = _lift_lines(edit, lines, lift, survey)
        if not (footprint := lay_out(edit, lifted, survey).footprint):
            break
        grading = make_grading(edit, footprint, survey)
        if turn == 0 and not is_sampled_by_cells(edit, survey):
            spacing = _choose_spacing(grading, edit.breadth)
            fine_survey = survey.with_ground(subdivide(survey.ground, spacing))
        step = _balance_grading(grading, fine_survey)
        leeway = 0.0 if has_spots else _measure_leeway(grading)
        if abs(step) <= max(leeway, _OUTER_TOLERANCE):
            return lift + step
        if has_spots and abs(step - last_step) < _INNER_TOLERANCE:
            break  # the spot heights and the grade hold all of the line, so no lift balances it
        last_step = step
        low, high = ((lift, step), high) if step > 0 else (low, (lift, step))
        if (apart := high[0] - low[0]) == math.inf:
            lift += step * 2**turn if has_spots else step  # only part of the line may follow
        else:  # interpolate, but bisect every third turn, which is sure to close in
            lift = low[0] + apart * (0.5 if turn % 3 == 0 else low[1] / (low[1] - high[1]))
        if apart < _OUTER_TOLERANCE:
            break
    return lift


def _choose_spacing(grading: Grading, breadth: float) -> float:
    """Return the distance between the samples that volumes are added up on."""
    if grading.has_walls or not (grading.daylight or grading.bank.width):
        return math.sqrt(grading.region.area / _HARD_EDGE_SAMPLES)
    return max(breadth / _SAMPLES_ACROSS, math.sqrt(grading.region.area / _SAMPLES))


def _measure_leeway(grading: Grading) -> float:
    """Return how far a grading can be lifted, and still be what making it there would give."""
    if grading.infills or grading.footprint is not grading.footprint.plain:
        return 0.0
    if grading.daylight:
        return grading.daylight.spare * min(grading.bank.cut, grading.bank.fill)
    return math.inf


def _balance_grading(grading: Grading, survey: Survey) -> float:
    """Return the lift that balances a grading, if all else about it stays as it is."""
    # In the blocks that lie wholly on the footprint, the net volume is `inner_net + inner_area *
    # lift`. Only the blocks of the rim have to be shaped again for each lift.
    inner_net = inner_area = rim_area = 0.0
    rims: list[tuple[Cover, Heights, Heights, Heights]] = []
    for batch, lane_areas in survey.read_batches(grading.region, grading):
        cover = grading.cover(batch.blocks)
        distances = cover.distance.reshape(-1, LANES)
        is_inner = distances.max(axis=1) == 0
        part, ground, areas = _take_blocks(cover, batch.heights, lane_areas, is_inner.nonzero()[0])
        areas = areas * part.strength if len(part.strength) else areas
        cut, fill, _ = sum_changes(ground, part.height, areas)
        inner_net = inner_net + fill - cut
        inner_area += float(areas.sum(dtype=np.float64))

        rows = np.flatnonzero(~is_inner & (distances.min(axis=1) < np.inf))
        part, ground, areas = _take_blocks(cover, batch.heights, lane_areas, rows)
        rims.append((part, ground, batch.room(rows), areas))
        rim_area += float(areas.sum(where=part.distance == 0))

    def measure_net(lift: float) -> float:
        net = inner_net + inner_area * lift
        for cover, ground, room, areas in rims:
            after, _ = shape_bank(grading.bank, cover, ground, room, grading.berth, lift)
            cut, fill, _ = sum_changes(ground, after, areas)
            net += fill - cut
        return net

    return _find_zero(measure_net, inner_area + rim_area)


def _take_blocks(
    cover: Cover, heights: Heights, areas: Heights, rows: Indices
) -> tuple[Cover, Heights, Heights]:
    """Return the lanes of some blocks of a batch, flat."""

    def take(lanes: Heights) -> Heights:
        return take_rows(lanes.reshape(-1, LANES), rows).ravel() if len(lanes) else lanes

    return Cover(*map(take, cover)), take(heights), take(areas)


def _find_zero(measure_net: Callable[[float], float], area: float) -> float:
    """Return the lift with no net volume. That rises nearly in a line, so use the secant method.

    It rises at least as fast as the footprint's `area`, so a lift is out by at most `net / area`.
    """
    last_lift, last_net, lift = math.nan, math.nan, 0.0
    for turn in range(_INNER_ROUNDS):
        net = measure_net(lift)
        if net == last_net or abs(net) <= _INNER_TOLERANCE * area:
            break
        slope = (net - last_net) / (lift - last_lift) if turn else max(area, abs(net))
        last_lift, last_net, lift = lift, net, lift - net / slope
        if abs(lift - last_lift) < _INNER_TOLERANCE:
            break
    return lift
