"""Give a footprint its bank, and so make a grading: walls, a slope or a blend, and roughness.

A blend has a given width. A sloped bank ends at its *daylight line*, which has to be found. From
all round the footprint, sections are walked outward until the ground lies between the cut slope
and the fill slope. The bank is confined to a disc round each section, so that it leaves alone
whatever stands beyond, however steep.
"""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..apply.bank_parts import FELT, Daylight, Infill, Smoothed
from ..apply.branching import Crest
from ..apply.footprints import Footprint
from ..apply.grading import Grading, Paint
from ..apply.layers import BED, ROAD
from ..apply.patterns import PatternFrame
from ..apply.roughness import Roughness
from ..apply.watersides import Waterside
from ..arrays import Flags, Floats
from ..edits.bank_shapes import cut_corners, points_of
from ..edits.shapes import Area, Corridor, Edit, anchor_of, has_wall, is_bedded, is_landform
from ..field.grid import Grid
from ..field.ground import Triangulated
from ..field.samples import Cloud
from ..geometry.lines import MOST_PIECES
from ..geometry.region import Rect, Region
from ..kernels.banks import EMPTY, TRUE_SHARE, Bank, tabulate_profile
from ..kernels.daylight import (
    DISC_COLUMNS,
    FADE,
    OUT_X,
    OUT_Y,
    RADIUS,
    SECTION_COLUMNS,
    WEIGHT,
    Walk,
    index_discs,
    place_steps,
    walk_sections,
)
from ..kernels.grids import Placing
from ..kernels.links import ACROSS_X, ACROSS_Y
from ..kernels.links import WEIGHT as LINK_WEIGHT
from .cliffs import make_cliff
from .junctions.ramps import find_infill
from .survey import Survey
from .terraces import make_terraces

#: The shoulder of a bank that holds water back takes this share of the blend.
_SHOULDER = 0.15
#: A sloped bank has no one width. If it is rounded, its drawn corners take this share of its run.
_CORNER_SHARE = 0.06
#: Roughness leaves out what is finer than about three cells. A built bank must not depend on the
#: terrain's cells, so it takes this share of its feature size as a cell. A landform with no ground
#: under it takes the second share.
_BUILT_CELL_SHARE, _LOOSE_CELL_SHARE = 1 / 32, 1 / 64

#: The ground's detail is what averaging over squares of this share of a blend's width removes.
_DETAIL_SHARE = 1 / 4
#: There are no more of those squares than this along a side, however long the edit.
_MOST_SQUARES = 2048
#: A square is the mean of this many readings a side, unless it is made of whole cells.
_SQUARE_READINGS = 4

#: A step along a section is at most this many cells, and at most this share of an area's narrow
#: side or of a corridor's half-width.
_STEP_CELLS, _AREA_STEP, _CORRIDOR_STEP = 1.75, 1 / 8, 7 / 16
#: Sections lie this many steps apart.
_SECTION_SPACING = 3
#: Steps grow as a section goes outward, and are twice as long after this many.
_DOUBLING_STEPS = 10
#: This many steps are taken at first. The few sections that go on take more and more at a time.
_FIRST_STEPS = 7
#: A slope has met the ground for good once it is clear by so many steps plus this share of its run.
_SLACK_STEPS, _SLACK_SHARE = 3.5, 0.15
#: A disc's radius and its fade, each as a share of its section's reach plus a number of steps.
_DISC_RADIUS, _DISC_FADE = (0.6, 2.0), (0.3, 1.25)


def make_grading(edit: Edit, footprint: Footprint, survey: Survey) -> Grading:
    """Return the grading of an edit, whose `footprint` is at its finished heights."""
    bank, relative = _make_bank(edit, footprint), edit.target == "relative"
    layer = edit.paint or {"road": ROAD, "water": BED}.get(edit.surface, edit.bank_paint)
    grading = Grading(
        footprint,
        bank,
        relative=relative,
        strength=edit.strength,
        protect=edit.protect,
        independent=edit.independent,
        mask=edit.mask,
        surface=edit.surface,
        paint=Paint(layer, edit.bank_paint, isinstance(edit, Corridor) and edit.meet),
    )
    if isinstance(edit, Area) and edit.terrace_height:  # they run out inside, and have no bank
        walls = Bank(cut_wall=edit.wall_height, cuts=bank.cuts, fills=bank.fills)
        return replace(grading, bank=walls, relief=make_terraces(edit, footprint.plain, survey))
    cliff = None
    if isinstance(edit, Corridor) and edit.high_side != "both":
        cliff = make_cliff(edit, footprint.plain, survey)
    infills, daylight, smoothed = find_infill(edit, footprint, survey), None, None
    if edit.sloped and survey.has_ground:
        daylight = _find_daylight(footprint, bank, infills, survey, relative=relative)
    elif edit.sloped:
        height_range = (0.0, 0.0) if relative else survey.height_range
        daylight = assume_daylight(footprint, bank, height_range)
    elif edit.detail and bank.width and not relative:
        ramps = (each.region.grow(each.width) for each in infills)
        reached = Region.join([footprint.region.grow(bank.width), *ramps])
        smoothed = _smooth_terrain(edit, reached, bank.width, survey)
    is_rough = edit.roughness and not cliff  # a cliff has a roughness of its own
    return replace(
        grading,
        daylight=daylight,
        infills=infills,
        roughness=_make_roughness(edit, footprint, bank, survey) if is_rough else None,
        detail=edit.detail if smoothed else 0.0,
        smoothed=smoothed,
        relief=cliff,
        waterside=_make_waterside(edit, footprint, survey) if edit.surface == "water" else None,
    )


def note_daylight(daylight: Daylight, grid: Grid) -> list[str]:
    """Return a note for the user if the banks do not meet the ground."""

    def is_on_terrain(points: Floats) -> Flags:
        return np.asarray(((points >= grid.bounds[:2]) & (points <= grid.bounds[2:])).all(axis=1))

    starts, toes = daylight.sections[:, :2], daylight.toes
    if toes.max(initial=0) > (1 + TRUE_SHARE) / 2 * daylight.limit > 0:
        return ["Its banks fade out at their limit"]
    if grid.bounds.clip(daylight.region.bounds) == daylight.region.bounds:
        return []
    ends = starts + daylight.sections[:, OUT_X : OUT_Y + 1] * toes[:, None]
    started = is_on_terrain(starts)
    if (started & ~is_on_terrain(ends)).sum() <= started.sum() / 4:
        return []
    return [
        "Its banks run off the terrain before they meet the ground. Steepen them or set a limit"
    ]


def _make_waterside(edit: Edit, footprint: Footprint, survey: Survey) -> Waterside | None:
    floods = survey.find_floods(footprint.region) if edit.target == "downhill" else []
    is_natural = edit.edge_roughness or is_bedded(edit)
    shoulder = _SHOULDER * edit.blend_width if is_natural and edit.target != "relative" else 0.0
    return Waterside(floods, shoulder) if floods or shoulder else None


def _make_bank(edit: Edit, footprint: Footprint) -> Bank:
    wall = edit.wall_height if has_wall(edit) else 0.0
    bank = Bank(
        cut_wall=wall * (edit.wall_side != "fill"),
        fill_wall=wall * (edit.wall_side != "cut"),
        cuts=edit.mode != "fill",
        fills=edit.mode != "cut",
    )
    points = points_of(edit.bank_shape)
    if angles := [angle for angle in (edit.cut_angle, edit.fill_angle) if angle is not None]:
        cut, fill = (math.tan(math.radians(angle)) for angle in (angles[0], angles[-1]))
        profile = tabulate_profile(points, _CORNER_SHARE * bool(edit.rounding)) if points else EMPTY
        limit = math.inf if edit.limit is None else edit.limit
        return bank._replace(
            cut=cut, fill=fill, limit=limit, rounding=edit.rounding, profile=profile
        )
    width = footprint.inset or edit.blend_width
    if edit.fans:  # on smooth fans, each corner of the shape would show as a ring
        points = cut_corners(points)
    is_shaped = width and (points or edit.rounding)
    profile = tabulate_profile(points, edit.rounding / width) if is_shaped else EMPTY
    return bank._replace(width=width, smooth=edit.profile == "smooth", profile=profile)


def _make_roughness(edit: Edit, footprint: Footprint, bank: Bank, survey: Survey) -> Roughness:
    suited = ((edit.limit or 0.0) / 4 or edit.breadth / 2) if edit.sloped else bank.width * 0.7
    # With a power of two, the pattern holds still while a width or a point is dragged.
    size = edit.feature_size or 2.0 ** math.floor(math.log2(max(suited, 1e-3)) + 0.5)
    crest: Crest = ""
    if isinstance(edit, Area):
        crest = "point" if edit.inward and not edit.blend_width else ""
    elif not (np.any(edit.half_widths) or edit.margin):
        crest = "line"
    if not is_landform(edit):
        cell = _BUILT_CELL_SHARE * size
    else:
        cell = min(survey.ground.grid.cell_size) if survey.has_ground else _LOOSE_CELL_SHARE * size
    frame, rounding = PatternFrame.at(anchor_of(edit)), edit.rounding if crest else 0.0
    roughness = Roughness(edit.roughness, size, edit.seed, cell, frame, crest, rounding)
    if edit.sloped:
        return roughness
    return replace(roughness, fans=edit.fans).add_valleys(footprint.plain, bank.width)


def _smooth_terrain(edit: Edit, region: Region, width: float, survey: Survey) -> Smoothed:
    """Average the terrain over squares, in and around the `region` of a blend of that `width`."""
    grid = survey.ground.grid
    if is_landform(edit):
        fewest = math.ceil(max(grid.window_of(region.bounds).shape) / _MOST_SQUARES)
        count = max(2, round(_DETAIL_SHARE * width / max(grid.cell_size)), fewest)
    else:
        # With half powers of two, the squares hold still while a width is dragged.
        side = max(_DETAIL_SHARE * width, max(region.bounds.size) / _MOST_SQUARES)
        count = _SQUARE_READINGS
        spacing = 2 ** (round(2 * math.log2(side)) / 2) / count
        grid = Grid.cover(grid.bounds, (spacing, spacing))
        survey = survey.with_ground(Triangulated(survey.ground, grid))
    dx, dy = grid.cell_size
    region = region.grow((FELT + 2) * count * max(dx, dy))
    whole = grid.window_of(region.bounds)
    # Each square has `count` samples a side, and a ring of empty squares lies around the rest.
    west, south = whole.col_start // count - 1, whole.row_start // count - 1
    shape = max(whole.row_stop // count + 2 - south, 3), max(whole.col_stop // count + 2 - west, 3)
    sums, counts = np.zeros((2, *shape))
    for window, heights in survey.read_windows(region):
        rows = np.arange(window.row_start, window.row_stop) // count - south
        cols = np.arange(window.col_start, window.col_stop) // count - west
        starts = [np.flatnonzero(np.diff(each, prepend=-1)) for each in (rows, cols)]
        key = slice(rows[0], rows[-1] + 1), slice(cols[0], cols[-1] + 1)
        sums[key] += np.add.reduceat(np.add.reduceat(heights, starts[1], 1, np.float64), starts[0])
        counts[key] += np.outer(np.bincount(rows - rows[0]), np.bincount(cols - cols[0]))
    means = np.where(counts == count**2, sums / count**2, np.nan).astype(np.float32)
    origin = grid.origin[0] + (count - 1) / 2 * dx, grid.origin[1] + (count - 1) / 2 * dy
    return Smoothed(Placing(*origin, count * dx, count * dy), (west, south), means)


def _find_daylight(
    footprint: Footprint, bank: Bank, infills: Sequence[Infill], survey: Survey, *, relative: bool
) -> Daylight:
    step, inset = _choose_step(footprint, survey.ground.grid), footprint.inset
    sections = footprint.sections(_SECTION_SPACING * step)
    walk = _walk_outward(footprint, sections, step, bank, survey, relative=relative)
    reach = np.maximum(walk.reach - inset, 0)
    discs = np.zeros((len(sections), DISC_COLUMNS))
    discs[:, :2] = sections[:, :2] + sections[:, OUT_X : OUT_Y + 1] * (reach / 2)[:, None]
    discs[:, RADIUS], discs[:, FADE] = (
        share * reach + steps * step for share, steps in (_DISC_RADIUS, _DISC_FADE)
    )
    discs[:, WEIGHT] = 1
    reaches = reach / 2 + discs[:, RADIUS] + discs[:, FADE] + inset
    for infill in infills:
        discs = np.vstack([discs, _cover_infill(infill)])
        reaches = np.append(reaches, np.full(len(infill.links.table), infill.reach))
    toes, spare = np.maximum(walk.toe - inset, 0), 0.0 if walk.grazes.any() else step
    # Beside a corridor that widens, a distance counts from the side and is a little longer.
    return Daylight(sections, toes, index_discs(discs), 1.1 * reaches, inset, bank.limit, spare)


def _choose_step(footprint: Footprint, grid: Grid) -> float:
    """Return a first step along the sections that is fine enough for the ground and the edit."""
    by_ground = _STEP_CELLS * min(grid.cell_size)
    if footprint.edges.filled:
        by_edit = _AREA_STEP * (min(footprint.bounds.size) + 2 * footprint.inset)
    else:
        by_edit = _CORRIDOR_STEP * footprint.half_width
    least = float(footprint.edges.table["length"].sum()) / MOST_PIECES / _SECTION_SPACING
    return max(min(by_ground, by_edit or by_ground), by_ground / 1024, least)


def _walk_outward(
    footprint: Footprint,
    sections: Floats,
    step: float,
    bank: Bank,
    survey: Survey,
    *,
    relative: bool,
) -> Walk:
    """Walk along each section until the bank has met the ground, or has reached its limit."""
    bounds, count = survey.ground.grid.bounds, len(sections)
    across = math.hypot(*Rect.enclose([footprint.bounds, bounds]).size)
    furthest = min(bank.limit, across) - footprint.inset
    reach, toe, clear = np.zeros((3, count))
    walk = Walk(np.ones(count), reach, toe, clear, np.zeros(count, bool))
    walking, taken = np.arange(count, dtype=np.int64), 0  # numpy 1 on Windows would take 32 bits
    while len(walking):
        steps = np.arange(taken, taken + max(2 * taken, _FIRST_STEPS) + 1)
        runs = step * steps * (1 + steps / (2 * _DOUBLING_STEPS))
        runs = np.minimum(runs[: runs.searchsorted(furthest) + 1], furthest)
        if len(runs) < 2:
            break
        ground = np.zeros((len(walking), len(runs) - 1), np.float32)
        if not relative:
            # Past its border the terrain counts as running on level.
            places = Cloud(*np.empty((2, ground.size)))
            place_steps(sections, walking, runs[1:], np.array(bounds, np.float64), *places.axes)
            ground = survey.heights_at(places).reshape(ground.shape)
        slack = _SLACK_STEPS * step + _SLACK_SHARE * runs
        walk_sections(sections, walking, runs + footprint.inset, ground, bank, slack, walk)
        walking, taken = walking[walk.alive[walking] > 0], int(steps[-1])
    return walk


def _cover_infill(infill: Infill) -> Floats:
    """Return discs over a ramp and the banks of its open ends, which are made at any height."""
    links = infill.links.table
    across = links[:, ACROSS_X : ACROSS_Y + 1]
    radii, fades = np.hypot(*across.T) / 2 + infill.width / 4, np.full(len(links), infill.width / 2)
    weights = np.minimum(2 * links[:, LINK_WEIGHT], 1)
    return np.column_stack([links[:, :2] + across / 2, radii, fades, weights])


def assume_daylight(
    footprint: Footprint, bank: Bank, height_range: tuple[float, float]
) -> Daylight:
    """With no ground to walk over, reach far enough for any ground within `height_range`."""
    (low, high), (lowest, highest) = height_range, footprint.height_range
    reach = max((high - lowest) / bank.cut, (highest - low) / bank.fill, 0.0) + bank.rounding
    sections, discs = np.empty((0, SECTION_COLUMNS)), index_discs(np.empty((0, DISC_COLUMNS)))
    always = min(1.01 * reach, bank.limit)
    return Daylight(sections, np.empty(0), discs, np.empty(0), always, bank.limit, 0.0)
