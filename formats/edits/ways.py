"""A way is a whole road or river of a map: a chain of lines, which becomes one corridor."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np

from ...core.arrays import Floats
from ...core.edits.shape_checks import Structure
from ...core.edits.shapes import Corridor, is_landform
from ...core.geometry import lines
from ...core.geometry.corners import Rounded, round_corners
from ...core.geometry.lines import measure_stations
from .chains import Chain, MapLine, round_to_nodes

#: A bridge or tunnel at the end of a way takes its height from so many metres of ground.
LANDING = 1.0
#: A taper is this many times as long as its change of width.
_TAPER = 5.0


class Way:
    """Its stations are those of the map's own line, before the corners are rounded."""

    def __init__(self, chain: Chain) -> None:
        legs, self.closed = chain
        self.members = [leg.line for leg in legs]
        #: (n, 2). A closed way ends with its first point.
        self.plan = np.concatenate([legs[0].plan[:1], *(leg.plan[1:] for leg in legs)])
        if self.closed:
            self.plan[-1] = self.plan[0]
        self.nodes, self.stations = round_to_nodes(self.plan), measure_stations(self.plan)
        self.length = float(self.stations[-1])
        #: The stations at which the members start, and at which the last one ends.
        self._joints = self.stations[np.cumsum([0, *(len(leg.plan) - 1 for leg in legs)])]
        #: Its bridges, its tunnels and culverts, and its fords, in order.
        self.structures: list[Structure] = []
        for line, (start, end) in zip(self.members, pairwise(self._joints.tolist()), strict=True):
            if line.tags.structure:
                self.mark(line.tags.structure, start, end)
        #: The members that say what the way is like. A map often says less of a bridge.
        self._typical = [it for it in self.members if not it.tags.off_ground] or self.members
        self.width: float = (
            _find_commonest((it.edit.width or None, it) for it in self._typical) or 0
        )
        #: The member whose options the way takes.
        self.model = max(self._typical, key=lambda it: (it.edit.width == self.width, it.length))
        self.first_index = min(line.index for line in self.members)
        self.rank = min(line.tags.rank for line in self.members)

    @property
    def surface(self) -> str:
        return self.model.edit.surface

    @cached_property
    def name(self) -> str:
        """The name that most of the way's length has, or "" if no part has one."""
        return _find_commonest((line.tags.name or None, line) for line in self.members) or ""

    @property
    def properties(self) -> dict[str, Any]:
        """For each property of its lines on the ground, the value that most of their length has."""
        keys = {key: None for line in self._typical for key in line.tags.properties}
        found = {
            key: _find_commonest((line.tags.properties.get(key), line) for line in self._typical)
            for key in keys
        }
        return found | ({"name": self.name} if self.name else {})

    def get_member(self, station: float) -> MapLine:
        return self.members[int(self._joints[1:-1].searchsorted(station))]

    def get_kind(self, station: float) -> str:
        """Return the kind of structure at a station, or "" if there is none."""
        return next((kind for kind, start, end in self.structures if start <= station <= end), "")

    def mark(self, kind: Any, start: float, end: float) -> None:
        """Make a stretch one kind of structure, or with "" none. It may pass a loop's start."""
        for shift in (0, self.length, -self.length) if self.closed else (0,):
            first, last = max(start + shift, 0.0), min(end + shift, self.length)
            if first >= last:
                continue
            parts = [Structure(kind, first, last)] if kind else []
            for old in self.structures:
                parts += (
                    old._replace(end=min(old.end, first)),
                    old._replace(start=max(old.start, last)),
                )
            self.structures = []
            for part in sorted((it for it in parts if it.start < it.end), key=lambda it: it.start):
                if self.structures and self.structures[-1][::2] == (part.kind, part.start):
                    part = part._replace(start=self.structures.pop().start)
                self.structures.append(part)

    def round(self, plan: Floats) -> Rounded:
        """Round the way's plan, whose ends may have been moved. The map's nodes stay on the way.

        A line with no class may be a drawing's, whose corners are meant.
        """
        if self.model.tags.line_class and self.width and not is_landform(self.model.edit):
            return round_corners(plan, self.width / 2, closed=self.closed)
        return Rounded(plan, plan, measure_stations(plan))

    def make_corridor(self, rounded: Rounded, landings: Sequence[bool]) -> Corridor:
        """`landings` says of each end whether it takes its height from the ground."""

        def move(stations: Any) -> Any:
            return np.interp(stations, self.stations, rounded.stations).tolist()

        plan, length = rounded.plan, float(rounded.stations[-1])
        knots, widths = self._taper_widths(move(self._joints))
        radius: Any = 1.0
        if np.ptp(widths):
            plan = lines.insert_points(plan, knots.tolist())
            lap = length if self.closed else None
            radius = np.interp(measure_stations(plan), knots, widths, period=lap) / self.width
            radius = radius[: len(plan) - self.closed]
        spans = [Structure(kind, *move([start, end])) for kind, start, end in self.structures]
        # A gap keeps the grade line from following the ground, and a structure says what is built.
        first, last = (LANDING * (lands and not self.closed) for lands in landings)
        gaps = [(max(a, first), min(b, length - last)) for kind, a, b in spans if kind != "ground"]
        if self.surface == "road" and sum(b - a for a, b in gaps) > length - LANDING / 2:
            gaps = []  # it has no other heights to start from
        shape = {
            "line": plan[: len(plan) - self.closed],
            "closed": self.closed,
            "radius": radius,
            "tilt": 0.0,
            "gaps": [(start, end) for start, end in gaps if start < end],
            "structures": [it for it in spans if it.start < it.end and self.surface == "road"],
        }
        return replace(self.model.edit, width=self.width, **shape)

    def _taper_widths(self, joints: Sequence[float]) -> tuple[Floats, Floats]:
        """Return stations, and the widths there. `joints` are the stations of the members' ends.

        A taper lies in the wider of two lines, so that neither becomes wider than the map says.
        """
        spans: list[list[float]] = []
        typical, closed = set(self._typical), self.closed
        for line, (start, stop) in zip(self.members, pairwise(joints), strict=True):
            if line in typical:
                if spans and spans[-1][2] == line.edit.width:
                    start = spans.pop()[0]
                spans.append([start, stop, line.edit.width])
        knots = []
        for index, (start, stop, width) in enumerate(spans):
            before = spans[index - 1][2] if index or closed else width
            after = (
                spans[(index + 1) % len(spans)][2] if index + 1 < len(spans) or closed else width
            )
            into, out = np.clip(_TAPER * (width - np.array([before, after])), 0, (stop - start) / 3)
            knots += [(start + into, width), (stop - out, width)]
        stations, widths = np.array(knots).T
        return stations, widths


def _find_commonest(values: Iterable[tuple[Any, MapLine]]) -> Any:
    """Return the value that the greatest length of lines has. None counts only if it is all."""
    lengths: Counter[str] = Counter()
    found = {}
    for value, line in values:
        if value is not None:  # a property may be a list, which cannot be a key
            found[repr(value)] = value
            lengths[repr(value)] += round(line.length)
    return found[lengths.most_common(1)[0][0]] if found else None
