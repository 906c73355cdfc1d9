"""Find where a sloped bank meets the ground: its daylight line.

From all round the footprint, cross-sections are walked outward until the ground lies between the
cut slope and the fill slope. Whatever stands beyond, however steep, is not this edit's business.
"""

import math
from collections.abc import Sequence

import numpy as np

from ..apply.daylight import Daylight
from ..apply.footprints import Footprint
from ..apply.infill import Infill
from ..arrays import Floats
from ..field.grid import Grid
from ..field.samples import Cloud
from ..geometry.lines import MOST_PIECES
from ..geometry.rect import Rect
from ..kernels.banks import TRUE_SHARE, Bank
from ..kernels.discs import DISC_COLUMNS, FADE, RADIUS, WEIGHT, index_discs
from ..kernels.links import ACROSS_X, ACROSS_Y
from ..kernels.links import WEIGHT as LINK_WEIGHT
from ..kernels.sections import OUT_X, OUT_Y, SECTION_COLUMNS, Walk, place_steps, walk_sections
from .survey import Survey

#: A step along a section is at most so many cells, and this share of an area's narrow side, or
#: that of a corridor's half-width.
_CELLS_A_STEP, _AREA_STEP, _CORRIDOR_STEP = 1.75, 1 / 8, 7 / 16
#: Sections lie so many steps apart. Steps grow, and are twice as long after so many.
_APART, _DOUBLING = 3, 10
#: So many are taken at first. The few sections that go on then take more and more at a time.
_FIRST_STEPS = 7
#: A slope has met the ground for good once it is clear by so many steps, and this share of its run.
_SLACK, _SLACK_SHARE = 3.5, 0.15
#: A disc's radius and its fade, each as a share of its section's reach and a number of steps.
_RADIUS, _FADE = (0.6, 2.0), (0.3, 1.25)


def find_daylight(
    footprint: Footprint, bank: Bank, infills: Sequence[Infill], survey: Survey, *, relative: bool
) -> Daylight:
    grid = survey.ground.grid
    step = _step_for(footprint, grid)
    sections = footprint.sections(_APART * step)
    across = math.hypot(*Rect.enclosing([footprint.bounds, grid.bounds]).size)
    furthest = min(bank.limit, across) - footprint.inset
    alive, (reach, toe, clear) = np.ones(len(sections)), np.zeros((3, len(sections)))
    walk = Walk(alive, reach, toe, clear, np.zeros(len(sections), bool))
    which = np.arange(len(sections), dtype=np.int64)  # numpy 1 on Windows would take 32 bits
    taken, bounds = 0, np.array(grid.bounds, np.float64)
    while len(which):
        counts = np.arange(taken, taken + max(2 * taken, _FIRST_STEPS) + 1)
        runs = step * counts * (1 + counts / (2 * _DOUBLING))
        if len(runs := np.minimum(runs[: runs.searchsorted(furthest) + 1], furthest)) < 2:
            break
        ground = np.zeros((len(which), len(runs) - 1), np.float32)
        if not relative:
            # Past its border the terrain counts as running on level.
            places = Cloud(*np.empty((2, ground.size)))
            place_steps(sections, which, runs[1:], bounds, *places.axes)
            ground = survey.heights_at(places).reshape(ground.shape)
        slack = _SLACK * step + _SLACK_SHARE * runs
        walk_sections(sections, which, runs + footprint.inset, ground, bank, slack, walk)
        which, taken = which[walk.alive[which] > 0], int(counts[-1])

    reach = np.maximum(walk.reach - footprint.inset, 0)
    table = np.zeros((len(sections), DISC_COLUMNS))
    table[:, :2] = sections[:, :2] + sections[:, OUT_X : OUT_Y + 1] * (reach / 2)[:, None]
    table[:, RADIUS], table[:, FADE] = (
        share * reach + steps * step for share, steps in (_RADIUS, _FADE)
    )
    table[:, WEIGHT] = 1
    reaches = reach / 2 + table[:, RADIUS] + table[:, FADE] + footprint.inset
    for infill in infills:
        table = np.vstack([table, _discs_over(infill)])
        reaches = np.append(reaches, np.full(len(infill.links.table), infill.reach))
    toes = np.maximum(walk.toe - footprint.inset, 0)
    spare = 0.0 if walk.grazes.any() else step
    # Beside a corridor that widens, a distance counts from the side and is a little longer.
    return Daylight(
        sections, toes, index_discs(table), 1.1 * reaches, footprint.inset, bank.limit, spare
    )


def _discs_over(infill: Infill) -> Floats:
    """A ramp is made however far it is from the ground, and so are the banks of its open ends."""
    links = infill.links.table
    across = links[:, ACROSS_X : ACROSS_Y + 1]
    radii, fades = np.hypot(*across.T) / 2 + infill.width / 4, np.full(len(links), infill.width / 2)
    weights = np.minimum(2 * links[:, LINK_WEIGHT], 1)
    return np.column_stack([links[:, :2] + across / 2, radii, fades, weights])


def assume_daylight(
    footprint: Footprint, bank: Bank, height_range: tuple[float, float]
) -> Daylight:
    """With no ground to walk over: a reach that is enough for any within `height_range`."""
    (low, high), (lowest, highest) = height_range, footprint.height_range
    reach = max((high - lowest) / bank.cut, (highest - low) / bank.fill, 0.0) + bank.rounding
    nothing, discs = np.empty(0), index_discs(np.empty((0, DISC_COLUMNS)))
    always = min(1.01 * reach, bank.limit)
    return Daylight(
        np.empty((0, SECTION_COLUMNS)), nothing, discs, nothing, always, bank.limit, 0.0
    )


def notes_on(daylight: Daylight, grid: Grid) -> tuple[str, ...]:
    """What to tell the user of banks that do not meet the ground."""
    starts, toes = daylight.sections[:, :2], daylight.toes
    if toes.max(initial=0) > (1 + TRUE_SHARE) / 2 * daylight.limit > 0:
        return ("Its banks fade out at their limit",)
    if grid.bounds.clipped(daylight.region.bounds) == daylight.region.bounds:
        return ()
    on_terrain = _lie_in(grid.bounds, starts)
    ends = starts + daylight.sections[:, OUT_X : OUT_Y + 1] * toes[:, None]
    if (on_terrain & ~_lie_in(grid.bounds, ends)).sum() > on_terrain.sum() / 4:
        return (
            "Its banks run off the terrain before they meet the ground. "
            "Steepen them or set a limit",
        )
    return ()


def _lie_in(rect: Rect, points: Floats) -> np.ndarray:
    return np.asarray(((points >= rect[:2]) & (points <= rect[2:])).all(axis=1))


def _step_for(footprint: Footprint, grid: Grid) -> float:
    """It is fine enough both for the ground, and for the edit and its like."""
    step = _CELLS_A_STEP * min(grid.cell_size)
    own = _CORRIDOR_STEP * footprint.half_width
    if footprint.edges.filled:
        own = _AREA_STEP * (min(footprint.bounds.size) + 2 * footprint.inset)
    length = float(footprint.edges.table["length"].sum())
    return max(min(step, own or step), step / 1024, length / MOST_PIECES / _APART)
