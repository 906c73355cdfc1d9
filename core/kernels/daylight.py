"""The loops that find a sloped bank's daylight line, and that keep the bank within that line.

1. `lay_sections` puts cross-sections round a footprint: rays that run straight out from its edge.
2. `walk_sections` steps along each section until the slope meets the ground.
3. Each section then claims a disc with a soft rim. `confine_bank` allows the bank only on the
   union of the discs, which is continuous in a sample's position and in each disc's numbers.
"""

import math
from typing import Annotated, Any, NamedTuple

import numpy as np

from .banks import Bank, round_run
from .blocks import LANES, SPLIT_PLACES, Blocks, load_split_places, measure_offset
from .boxes import BoxTree, build_tree, find_boxes
from .compiling import (
    Bools,
    Doubles,
    DoubleTable,
    F,
    Ints,
    Records,
    SingleTable,
    helper,
    kernel,
    record,
)
from .edges import Edges, EdgeTable
from .scalars import clamp, ease, split

#: The columns of a table of sections: the start, the direction, and the footprint's height there.
#: `LAP` numbers the laps, each of which goes once round an open run, or along one side of a loop.
#: `SHARE` is how much of a full step the section lies before the next, by length or by angle.
START_X, START_Y, OUT_X, OUT_Y, HEIGHT, LAP, SHARE = range(7)
SECTION_COLUMNS = 7
#: The columns of a table of discs. A disc has its `WEIGHT` out to its radius, and fades from there.
CENTRE_X, CENTRE_Y, RADIUS, FADE, WEIGHT = range(5)
DISC_COLUMNS = 5

_LANES = record(**SPLIT_PLACES, share=(np.float32, LANES))
#: Sections fan out round the outside of a corner, with this many in a half turn.
_HALF_TURN = 12
_FAN = math.pi / _HALF_TURN
_FAN_COS, _FAN_SIN = round(math.cos(_FAN), 12), round(math.sin(_FAN), 12)


def lay_sections(edges: Edges, spacing: float, *, capped: bool) -> DoubleTable:
    """Lay sections on both sides of the edges, in order, and at most `spacing` apart.

    Each edge has its sections at fixed distances from one end. So none jumps when the edge grows:
    a new one comes in where the next edge has its first. If the sections are `capped`, they also go
    round the ends of open runs.
    """
    table = edges.table
    most = 2 * int(table["length"].sum() / spacing) + 2 * (_HALF_TURN + 3) * len(table)
    sections = np.empty((most, SECTION_COLUMNS))
    return sections[: _lay(table, spacing, capped, sections)].copy()


@kernel
def _lay(table: EdgeTable, spacing: float, capped: bool, sections: DoubleTable) -> int:
    count = first = 0
    while first < len(table):
        stop = first + 1
        while stop < len(table) and table[stop].run == table[first].run:
            stop += 1
        for back in range(2):  # up the left side, and back down the right
            way, lap = 1 - 2 * back, 2 * table[first].run + (back if table[first].lap else 0)
            for step in range(stop - first):
                edge = table[stop - 1 - step if back else first + step]
                out_x, out_y = -way * edge.uy, way * edge.ux
                for rank in range(math.ceil(edge.length / spacing)):
                    part = back + way * rank * spacing / edge.length
                    _write_section(edge, part, out_x, out_y, False, lap, sections[count])
                    sections[count, SHARE] = min(edge.length / spacing - rank, 1.0)
                    count += 1
                # Turn right, as far as the next edge's normal, or else round the end.
                following, square = edge.previous if back else edge.next, False
                if following < 0:
                    to_x, to_y, square = -out_x, -out_y, edge.is_cut[1 - back] > 0
                else:
                    to_x, to_y = -way * table[following].uy, way * table[following].ux
                for turned in range(_HALF_TURN if capped or following >= 0 else 0):
                    cos, sin = out_x * to_x + out_y * to_y, out_y * to_x - out_x * to_y
                    if cos > (1 - 1e-9 if turned else _FAN_COS) or sin < -1e-6:
                        break
                    _write_section(edge, 1.0 - back, out_x, out_y, square, lap, sections[count])
                    sections[count, SHARE] = 1.0 if cos < _FAN_COS else sin / _FAN_SIN
                    count += 1
                    turned_x = out_x * _FAN_COS + out_y * _FAN_SIN
                    out_x, out_y = turned_x, out_y * _FAN_COS - out_x * _FAN_SIN
        first = stop
    return count


@helper
def _write_section(
    edge: Any, part: float, out_x: float, out_y: float, square: bool, lap: int, section: Doubles
) -> None:
    """Write a section, some `part` of the way along an edge. At a `square` end it is on the cut."""
    half = edge.half[0] + part * (edge.half[1] - edge.half[0])
    left = half * (out_y * edge.ux - out_x * edge.uy)
    along = part * edge.length + (0.0 if square else half * (out_x * edge.ux + out_y * edge.uy))
    section[START_X] = edge.x[0] + along * edge.ux - left * edge.uy
    section[START_Y] = edge.y[0] + along * edge.uy + left * edge.ux
    section[OUT_X], section[OUT_Y], section[LAP] = out_x, out_y, lap
    fall = edge.fall[0] + part * (edge.fall[1] - edge.fall[0])
    section[HEIGHT] = edge.z[0] + part * (edge.z[1] - edge.z[0]) + fall * left


class Walk(NamedTuple):
    """For each section, what the walk to the daylight line has found so far."""

    #: From 1, while the slope has not met the ground, to 0 once it has clearly done so.
    alive: Doubles
    #: How far out the bank is made in full.
    reach: Doubles
    #: How far out the slope last met the ground, while it was mostly alive.
    toe: Doubles
    #: How far past the ground the slope was at the last step, as a length along the section.
    clear: Doubles
    #: Whether the slope has come back to the ground after being clear, and so is made only in part.
    grazes: Bools


@kernel
def place_steps(
    sections: DoubleTable, which: Ints, runs: Doubles, box: Doubles, x: Doubles, y: Doubles
) -> None:
    """Find the places at some `runs` along each of some sections, and clamp them into a box."""
    for slot in range(len(which)):
        section = sections[which[slot]]
        for step in range(len(runs)):
            at, run = slot * len(runs) + step, runs[step]
            x[at] = clamp(section[START_X] + run * section[OUT_X], box[0], box[2])
            y[at] = clamp(section[START_Y] + run * section[OUT_Y], box[1], box[3])


@kernel
def walk_sections(
    sections: DoubleTable,
    which: Ints,
    runs: Doubles,
    ground: SingleTable,
    bank: Bank,
    slack: Doubles,
    walk: Walk,
) -> None:
    """Walk on along some sections, given the `ground` at each of the `runs` but the first.

    A slope that only grazes the ground is not switched off. It dies by the share of `slack` that it
    has been clear, and its reach shrinks in step. So a small move makes a small change.
    """
    for slot in range(len(which)):
        at = which[slot]
        for step in range(1, len(runs)):
            rise = ground[slot, step - 1] - sections[at, HEIGHT]
            if walk.alive[at] > 0 and not np.isnan(rise):
                cut = (rise - bank.cut_wall) / bank.cut if bank.cuts else 0.0
                fill = (-rise - bank.fill_wall) / bank.fill if bank.fills else 0.0
                run = round_run(F(runs[step]), F(bank.rounding)) - bank.rounding / 2
                clear, last = run - max(cut, fill, 0.0), walk.clear[at]
                if walk.alive[at] > 0.5 and min(clear, last) < 0:
                    part = last / (last - clear) if clear > 0 else 1.0
                    walk.toe[at] = runs[step - 1] + part * (runs[step] - runs[step - 1])
                walk.grazes[at] |= clear < 0 and walk.alive[at] < 1
                walk.alive[at] = min(walk.alive[at], 1 - clear / slack[step])
                walk.reach[at] = max(walk.reach[at], runs[step] * walk.alive[at])
                walk.clear[at] = clear


class Discs(NamedTuple):
    table: DoubleTable
    #: The discs' bounding boxes, which include the fade.
    tree: BoxTree


def index_discs(table: DoubleTable) -> Discs:
    """Index a table of discs, in which neighbouring rows lie close together."""
    x, y, out = table[:, CENTRE_X], table[:, CENTRE_Y], table[:, RADIUS] + table[:, FADE]
    return Discs(table, build_tree(np.column_stack([x - out, y - out, x + out, y + out])))


def confine_bank(
    discs: Discs, blocks: Blocks, distances: SingleTable, always: float
) -> SingleTable:
    """Return the share of a bank that is made at each sample: the greatest weight of any disc.

    Out to the distance `always` the share is 1. Where it is 0, `distances` are set to infinity.
    """
    shares, found = np.empty_like(distances), np.empty(len(discs.table), np.int64)
    _confine(discs, blocks, distances, always, found, np.empty(1, _LANES), shares)
    return shares


@kernel
def _confine(
    discs: Discs,
    blocks: Blocks,
    distances: SingleTable,
    always: float,
    found: Ints,
    scratch: Annotated[Records, _LANES],
    shares: SingleTable,
) -> None:
    lanes = scratch[0]
    for slot in range(len(shares)):
        own, in_doubt = distances[slot], False
        for lane in range(LANES):
            in_doubt |= (own[lane] > F(always)) & (own[lane] < np.inf)
            lanes.share[lane] = F(0)
        count = find_boxes(discs.tree, blocks.boxes[slot], 0.0, found) if in_doubt else 0
        if count:
            load_split_places(blocks, slot, lanes)
        for each in range(count):
            disc = discs.table[found[each]]
            centre, weight = (split(disc[CENTRE_X]), split(disc[CENTRE_Y])), F(disc[WEIGHT])
            # A hair is taken off the fade, so that rounding gives no weight outside the bounds.
            radius, per_fade = F(disc[RADIUS]), F(1.001 / disc[FADE])
            for lane in range(LANES):
                east, north = measure_offset(centre, lanes, lane)
                out = max(np.sqrt(east * east + north * north) - radius, F(0))
                lanes.share[lane] = max(lanes.share[lane], weight * (F(1) - out * per_fade))
        for lane in range(LANES):
            share = F(1) if own[lane] <= F(always) else ease(lanes.share[lane])
            shares[slot, lane], own[lane] = share, own[lane] if share > 0 else F(np.inf)
