"""Return an edit on the line that its meander, growth, freeboard and edge roughness give it."""

from dataclasses import replace

import numpy as np

from ...apply.patterns import Pattern
from ...arrays import Floats, Places, ramp, to_places, to_points
from ...edits.shapes import Corridor, Edit, anchor_of, is_bedded, is_uneven
from ...geometry.lines import (
    close_loop,
    divide_with_stations,
    interpolate_line,
    measure_end_rates,
    measure_stations,
    project_onto,
)
from ..grade_line import span_gaps
from ..junctions.neighbours import read_tops
from ..junctions.notes import Note
from ..structures import find_spot_stations
from ..survey import Survey
from . import levels
from .catchments import APART, ON, Branch, Catchment, measure_size
from .levels import Confluence
from .meanders import SMALLEST, SWING, WAVELENGTH, make_bends, measure_room
from .rough_edges import roughen_ring, roughen_sides
from .thread import Thread, drop_rounding

#: The columns of a drawn line, after x and y. The station is that of the line as it was drawn.
_Z, _WIDTH, _TILT, _STATION = 2, 3, 4, 5
#: The number of steps in a width: for a line that only winds or widens, and for any other.
_SMOOTH_STEPS, _ROUGH_STEPS = 3, 8
#: In widths: how far an end is led on to water that it points at, and how far into that.
_LEAD, _WADE = 2.5, 0.5
#: A river may lie this many widths below the ground on its line. So a branch whose far end is no
#: lower than that may still run into it.
_SUNK = 0.2


def reshape(edit: Edit, survey: Survey, catchment: Catchment) -> tuple[Edit, list[Note]]:
    """Return the edit to resolve in place of this one, and notes on what could not be met."""
    if isinstance(edit, Corridor):
        if not edit.breadth:  # all the lengths here are in proportion to it
            return replace(edit, freeboard=None) if is_bedded(edit) else edit, []
        if edit.meander or is_uneven(edit):
            return _Reshaper(edit, survey.seen_by(edit), catchment).finish()
    elif edit.edge_roughness and not (edit.flood or edit.stamp):
        rings = [roughen_ring(edit, ring) for ring in edit.rings]
        return replace(edit, outline=rings, holes=(), anchor=anchor_of(edit)), []
    return edit, []


class _Reshaper:
    """Holds a corridor's drawn line in short steps. A river's runs downstream."""

    def __init__(self, edit: Corridor, survey: Survey, catchment: Catchment) -> None:
        self._edit, self._survey, self._catchment = edit, survey, catchment
        self._usual, self._pattern = edit.breadth, Pattern.of(edit)
        self._is_river = edit.target == "downhill"
        line = np.zeros((len(edit.points), _STATION + 1))
        line[:, : edit.points.shape[1]] = edit.points
        line[:, _WIDTH], line[:, _TILT] = 2 * edit.half_widths, edit.tilt
        line = close_loop(line) if edit.closed else line
        line[:, _STATION] = measure_stations(line)
        if is_bedded(edit) and edit.meet and not edit.closed:
            line = self._lead_on(self._lead_on(line, 0), 1)
        steps = _ROUGH_STEPS if edit.edge_roughness or is_bedded(edit) else _SMOOTH_STEPS
        line, stations = divide_with_stations(line, self._usual / steps)
        ground = np.zeros(len(line))
        if self._is_river:
            ground = np.nan_to_num(span_gaps(stations, read_tops(line[:, :2], survey)[0], ()))
        #: The side that the water comes from. `_order` turns the line to run from there, and back.
        self._source = int(ground[0] < ground[-1])
        self._order = slice(None, None, -1 if self._source else 1)
        #: The ground is the terrain under a river's drawn line, or the water on that.
        self._line, self._ground = line[self._order], ground[self._order]
        self._drawn = Thread(to_places(self._line), edit.closed)

    def finish(self) -> tuple[Corridor, list[Note]]:
        edit, notes, room = self._edit, [], np.zeros(len(self._line))
        if edit.meander:
            valley = self._survey if self._is_river else None
            room = edit.meander * measure_room(self._drawn, self._usual, valley)
        confluences = [self._locate(each, room) for each in self._catchment.branches]
        line = self._shape_plan(room, confluences)
        if is_bedded(edit):
            old, new = self._drawn.stations, measure_stations(line)
            moved = [it._replace(station=np.interp(it.station, old, new)) for it in confluences]
            thread = Thread(to_places(line), edit.closed)
            gaps = [self._restation(each, line) for each in edit.gaps]
            laid = levels.lay_water(edit, thread, line[:, _WIDTH], gaps, moved, self._survey)
            if laid is None:  # then resolving it as a plain river says that there is no ground
                return replace(edit, freeboard=None), []
            line[:, _Z] = laid.heights - edit.offset
            notes = levels.note_faults(laid, line[self._order], self._order, self._usual)
        return self._make_edit(line[self._order]), notes

    def _shape_plan(self, room: Floats, confluences: list[Confluence]) -> Floats:
        """Return the line with its finished places and widths. It has `room` to swing."""
        edit, drawn, usual, line = self._edit, self._drawn, self._usual, self._line.copy()
        sizes = np.ones(len(line))
        if self._is_river and edit.growth and not edit.closed:
            sizes = self._grow(confluences)
        widths, moves = line[:, _WIDTH] * sizes, self._wind(room, sizes, confluences)
        if is_bedded(edit) and not edit.closed:
            widths = levels.fit_widths(drawn, self._ground, widths, usual)
        if edit.edge_roughness:
            wound = Thread(drawn.places + moves, edit.closed)
            aside, wider = roughen_sides(wound, widths, usual, self._pattern)
            moves += edit.edge_roughness * aside * self._free(usual)
            widths += edit.edge_roughness * wider
        line[:, :2] += drop_rounding(to_points(moves), usual)
        line[:, _WIDTH] = drop_rounding(widths, usual)
        return line

    def _lead_on(self, line: Floats, side: int) -> Floats:
        """Lead an end that stops just short of other water on into that."""
        step, way = self._usual / _ROUGH_STEPS, 1 if side else -1
        runs = np.arange((_LEAD + _WADE) * _ROUGH_STEPS) * step
        ahead = line[-side, :2] + runs[:, None] * measure_end_rates(line, side)[:2]
        behind = interpolate_line(line[:, :2], side * measure_stations(line)[-1] - way * runs)
        wet, was_wet = read_tops(np.vstack([ahead, behind]), self._survey)[1].reshape(2, -1)
        if was_wet.any() or not wet[runs <= _LEAD * self._usual].any():
            return line
        first = int(wet.argmax())
        across = int(np.append(wet[first:], False).argmin())
        end, last = line[-side].copy(), first + min(across // 2, int(_WADE * _ROUGH_STEPS))
        end[:2], end[_STATION] = ahead[last], end[_STATION] + way * runs[last]
        return np.vstack([line, end] if side else [end, line])

    def _locate(self, branch: Branch, room: Floats) -> Confluence:
        """Find where a branch meets the river, which may swing towards it by its `room`."""
        course, lowest = to_points(np.array(branch.course)), np.nan
        falling = np.minimum.accumulate(self._ground)
        table = np.column_stack([self._line[:, :2], self._drawn.stations, room, falling])
        x, y, station, swing, level = project_onto(table, course[0])
        gap = (abs(complex(x, y) - branch.course[0]) - swing) / self._usual
        heights = read_tops(course, self._survey)[0] if self._is_river else None
        if heights is not None and not heights[-1] < level - _SUNK * self._usual:
            lowest = np.fmin.reduce(heights, initial=level)
        return Confluence(branch, station, float(ramp(gap, APART, ON)), lowest)

    def _grow(self, confluences: list[Confluence]) -> Floats:
        """Return each point's share of the width, by the water that has reached it."""
        drawn, usual, head = self._drawn, self._usual, self._catchment.heads[self._source]
        if all(each.station > APART * usual for each in confluences):
            # It may leave the side of another river, and not the end of one.
            head = max(head, float(read_tops(self._line[:1, :2], self._survey)[1][0]))
        distances = np.maximum.accumulate(np.abs(drawn.places - drawn.places[0]))
        flows = measure_size(distances, usual, head) ** 2
        for branch, station, weight, _ in (each for each in confluences if each.is_inflow):
            # A river that goes on from another's end has all of that one's water at once.
            start = station - (1 + ramp(station / usual, APART, ON)) * usual
            share = ramp(drawn.stations - start, 0, 1.5 * usual)
            flows += share * (weight * branch.flow / usual**2)
        return np.asarray(1 + self._edit.growth * (np.sqrt(flows) - 1))

    def _wind(self, room: Floats, sizes: Floats, confluences: list[Confluence]) -> Places:
        """Return how far each point moves for the bends, which pass through each branch's end."""
        drawn, usual, moves = self._drawn, self._usual, np.zeros(len(room), np.complex128)
        bend = WAVELENGTH * usual / 2
        if self._edit.meander:
            swing = np.minimum(room, self._edit.meander * SWING * usual * sizes)
            swing *= self._free(bend * np.maximum(sizes, SMALLEST))
            moves = make_bends(drawn, usual, sizes, swing, self._pattern)
        for branch, station, weight, _ in confluences:
            left = 1j * np.interp(station, drawn.stations, drawn.find_ways(usual))
            miss = branch.course[0] - np.interp(station, drawn.stations, drawn.places + moves)
            most = 2 * np.interp(station, drawn.stations, room) + APART * usual * branch.is_earlier
            aside = weight * np.clip((miss * left.conjugate()).real, -most, most)
            near = ramp(np.abs(drawn.stations - station), bend, 0)
            moves += aside * left * near * self._free(2 * usual)
        return moves

    def _free(self, length: Floats | float) -> Floats:
        """Go from 0 at the ends and the spot heights, which stay put, to 1 at `length` away."""
        edit, stations = self._edit, self._line[:, _STATION]
        ends = () if edit.closed else (stations[0], stations[-1])
        distances, lap = np.full(len(stations), np.inf), stations.max() if edit.closed else np.inf
        for station in *ends, *find_spot_stations(edit):
            apart = np.abs(stations - station)
            distances = np.minimum(distances, np.minimum(apart, lap - apart))
        return ramp(distances / length)

    def _restation(self, stretch: tuple[float, float], line: Floats) -> tuple[float, float]:
        """Return a stretch of the drawn line by the stations of a new one."""
        rising = np.argsort(line[:, _STATION])
        old, new = line[rising, _STATION], measure_stations(line)[rising]
        # What lay past an end stays so.
        beyond = np.subtract(stretch, np.clip(stretch, old[0], old[-1])) * np.sign(new[-1] - new[0])
        start, end = sorted(np.interp(stretch, old, new) + beyond)
        return float(start), float(end)

    def _make_edit(self, line: Floats) -> Corridor:
        edit, spots = self._edit, None
        points = line[:-1] if edit.closed else line
        if edit.spot_heights is not None:
            spots, given = np.full(len(points), np.nan), np.asarray(edit.spot_heights)
            held = points[:, _STATION].searchsorted(find_spot_stations(edit))
            spots[held] = given[~np.isnan(given)]
        return replace(
            edit,
            line=points[:, : _Z + 1],
            radius=points[:, _WIDTH] / edit.width if edit.width else 1.0,
            tilt=points[:, _TILT],
            spot_heights=spots,
            gaps=[self._restation(each, line) for each in edit.gaps],
            structures=[(kind, *self._restation((a, b), line)) for kind, a, b in edit.structures],
            anchor=anchor_of(edit),
        )
