"""Find the height at which an edit cuts as much as it fills."""

import math
from collections.abc import Callable

import numpy as np

from ..apply.grading import Grading
from ..arrays import Heights
from ..edits.shapes import Edit
from ..field.samples import take_rows
from ..field.subdivided import subdivided
from ..kernels.banks import Cover, shape_bank, sum_changes
from ..kernels.blocks import LANES
from .levels import goes_by_cells
from .survey import Survey

_MOST_ROUNDS = 40
#: Cells are divided until so many span an edit, or until so many cover it with its banks.
_SAMPLES_ACROSS, _SAMPLES = 24, 128**2
#: A step at its edge counts whole samples in or out, so it takes more.
_STEP_SAMPLES = 200**2
#: A lift is found to this many metres; and where it changes the grading, to this many.
_CLOSE, _NEAR = 1e-4, 2e-3


def find_balance(edit: Edit, lifted: Callable[[float], Grading | None], survey: Survey) -> float:
    """How far to lift an edit. `lifted` resolves it at a lift, free to cut and fill in full."""
    # Its daylight line and its junctions depend on the height, and the height on them. So each
    # round may overshoot. Once one has, the next stays between the lifts that lie on either side.
    lift, low, high = 0.0, (-math.inf, 0.0), (math.inf, 0.0)
    for turn in range(_MOST_ROUNDS):
        if (grading := lifted(lift)) is None:
            break
        if turn == 0 and not goes_by_cells(edit, survey):
            survey = survey.on(subdivided(survey.ground, _spacing_for(grading, edit.breadth)))
        step = _balancing_step(grading, survey)
        if abs(step) <= max(_holds_for(grading), _NEAR):
            return lift + step
        low, high = ((lift, step), high) if step > 0 else (low, (lift, step))
        if (apart := high[0] - low[0]) == math.inf:
            lift += step
        else:  # by turns where the steps point, and halfway, which is sure to close in
            lift = low[0] + apart * (0.5 if turn % 3 == 0 else low[1] / (low[1] - high[1]))
        if apart < _NEAR:
            break
    return lift


def _spacing_for(grading: Grading, breadth: float) -> float:
    if grading.has_walls or not (grading.daylight or grading.bank.width):
        return math.sqrt(grading.region.area / _STEP_SAMPLES)
    return max(breadth / _SAMPLES_ACROSS, math.sqrt(grading.region.area / _SAMPLES))


def _holds_for(grading: Grading) -> float:
    """How far a grading can be lifted as it is, and still be what resolving it there would give."""
    if grading.infills or grading.footprint is not grading.footprint.plain:
        return 0.0
    if grading.daylight:
        return grading.daylight.spare * min(grading.bank.cut, grading.bank.fill)
    return math.inf


def _balancing_step(grading: Grading, survey: Survey) -> float:
    """The lift that balances a grading, if all else about it stays as it is."""
    # Well within the footprint the net volume is `base + area * lift`, and is added up only once.
    base = area = least = 0.0
    rims: list[tuple[Cover, Heights, Heights, Heights]] = []
    for batch, areas in survey.batches(grading.region, grading):
        cover = grading.cover(batch.blocks)
        distances = cover.distance.reshape(-1, LANES)
        whole = distances.max(axis=1) == 0
        rim = ~whole & (distances.min(axis=1) < np.inf)
        for rows, is_rim in (np.flatnonzero(whole), False), (np.flatnonzero(rim), True):
            part = Cover(*(_rows_of(each, rows) for each in cover))
            ground, own = take_rows(batch.heights, rows).ravel(), take_rows(areas, rows).ravel()
            if is_rim:
                rims.append((part, ground, batch.room(rows), own))
                least += float(own.sum(where=part.distance == 0))
            else:
                own = own * part.strength if len(part.strength) else own
                cut, fill, _ = sum_changes(ground, part.height, own)
                base, area = base + fill - cut, area + float(own.sum(dtype=np.float64))

    def net(lift: float) -> float:
        total = base + area * lift
        for cover, ground, room, areas in rims:
            after, _ = shape_bank(grading.bank, cover, ground, room, grading.berth, lift)
            cut, fill, _ = sum_changes(ground, after, areas)
            total += fill - cut
        return total

    return _find_zero(net, area + least)


def _rows_of(lanes: Heights, rows: np.ndarray) -> Heights:
    return take_rows(lanes.reshape(-1, LANES), rows).ravel() if len(lanes) else lanes


def _find_zero(net: Callable[[float], float], area: float) -> float:
    """The net volume only rises with the lift, and nearly in a line: the secant method suits it.

    It rises at least as that of the footprint's `area` does, so a lift is out by no more than
    `net / area`.
    """
    last, last_net, lift = math.nan, math.nan, 0.0
    for _ in range(30):
        now = net(lift)
        if now == last_net or abs(now) <= _CLOSE * area:
            break
        slope = max(area, abs(now)) if math.isnan(last) else (now - last_net) / (lift - last)
        last, last_net, lift = lift, now, lift - now / slope
        if abs(lift - last) < _CLOSE:
            break
    return lift
