"""A tunnel's cross-section, and the volume that it takes out of the ground.

The ground is cut away up to the middle of the lining's thickness. So the edge of the opening is
buried in the lining, and no crack can show, whatever the shape of the hill.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from ..arrays import Floats
from ..geometry.region import Rect
from ..resolve.edit import ResolvedEdit
from ..resolve.sizes import HEADROOM, measure_bore, measure_metre
from .outlines import cached_per_object
from .prisms import Prisms
from .roadways import crown_of, follow_gaps, kind_at, kind_of
from .sweeps import Stretch
from .true_terrain import Precision

#: In metres: the room between a road's margin and the walls, the height of the walkways there, and
#: the lining's thickness.
_SIDE_ROOM, WALKWAY, THICKNESS = 0.75, 0.1, 0.5
#: The fall of the shoulders of the lining's outside, for each metre across.
SHOULDER = 2 / 3
#: In metres: how far a bore reaches out of its portal, so as to take any step there with it. Where
#: a bridge follows at once, the step is a cliff that the ground's triangles show only roughly.
_OVERLAP, _CLIFF_OVERLAP = 0.05, 0.8
#: The angles of the points of half an arch, from its crown down.
_ANGLES = np.linspace(0, np.pi / 2, 8)


class Bore(NamedTuple):
    """The right half of a tunnel's section, at each of the n points of a stretch."""

    #: (n, k): the arch from its crown down to the top of the wall.
    across: Floats
    up: Floats
    #: The height of the road's edges.
    floor: float

    @classmethod
    def along(cls, stretch: Stretch, result: ResolvedEdit) -> "Bore":
        """The arch is half an ellipse, which leaves a little over the headroom at the margin."""
        metre, road = measure_metre(result.edit), stretch.half_widths + result.edit.margin
        crown, walls = measure_bore(result.half_width, metre), road + _SIDE_ROOM * metre
        spare = 0.7 * (crown - HEADROOM * metre)
        # The arch falls by this share of its rise over the road. It never rises from the floor.
        share = 1 - np.sqrt(1 - (road / walls) ** 2)
        rise = spare / np.maximum(share, spare / (0.7 * crown))
        up = crown - rise * (1 - np.cos(_ANGLES))
        return cls(walls * np.sin(_ANGLES), up, -crown_of(result))

    def trace(self, foot: float) -> tuple[Floats, Floats]:
        """The whole of the lining's inside, clockwise, with walls that go down to `foot`."""
        up = np.hstack([self.up, np.full((len(self.up), 1), foot)])
        across, up = mirror(np.hstack([self.across, self.across[:, -1:]]), up)
        # Both halves have the crown's point.
        return np.delete(across, len(_ANGLES), axis=1), np.delete(up, len(_ANGLES), axis=1)

    def enclose(self, by: float) -> tuple[Floats, Floats]:
        """The right half of a box with sloped shoulders, which is `by` outside the lining.

        Its (n, 3) points are the top and the bottom of the shoulder, and the foot of the side.
        """
        top, side = self.up[:, :1] + by, self.across[:, -1:] + by
        # The shoulder's line, carried on, would be this high over the centre.
        apex = (self.up + SHOULDER * self.across).max(axis=1, keepdims=True)
        apex += by * np.hypot(1, SHOULDER)
        up = np.hstack([top, apex - SHOULDER * side, np.full_like(top, self.floor - by)])
        return np.hstack([(apex - top) / SHOULDER, side, side]), up


def mirror(across: Floats, up: Floats) -> tuple[Floats, Floats]:
    """Complete the right half of a section, which goes from the top down. It is then clockwise."""
    return np.hstack([-across[:, ::-1], across]), np.hstack([up[:, ::-1], up])


def measure_overlap(result: ResolvedEdit, station: float, inward: int) -> float:
    """How far a bore reaches out of its end at a station. `inward` is the sign of the way in."""
    is_cliff = kind_at(result, station - inward * _OVERLAP * measure_metre(result.edit)) == "bridge"
    return (_CLIFF_OVERLAP if is_cliff else _OVERLAP) * measure_metre(result.edit)


@cached_per_object
def bores_of(result: ResolvedEdit, bounds: Rect, precision: Precision) -> Prisms:
    """The volume of all of a road's tunnels, out to the middle of their linings."""
    metre, found = measure_metre(result.edit), []
    for stretch in _follow_tunnels(result, bounds, precision):
        (start, end), ahead = stretch.span, np.zeros_like(stretch.along)
        ahead[0], ahead[-1] = -measure_overlap(result, start, 1), measure_overlap(result, end, -1)
        section = mirror(*Bore.along(stretch, result).enclose(THICKNESS * metre / 2))
        found.append(Prisms.between(stretch.shift(ahead).locate(*section)))
    return Prisms.join(found)


@cached_per_object
def insides_of(result: ResolvedEdit, bounds: Rect, precision: Precision) -> list[Prisms]:
    """The space in each of a road's tunnels: the part above the walkways, and that between them."""
    found = []
    for stretch in _follow_tunnels(result, bounds, precision):
        bore, kerb = Bore.along(stretch, result), WALKWAY * measure_metre(result.edit)
        across, up = stretch.half_widths * (-1, -1, 1, 1), np.array([-1, 2, 2, -1]) * kerb
        for section in bore.trace(bore.floor + 1.05 * kerb), (across, bore.floor + up):
            found.append(Prisms.between(stretch.locate(*section)))
    return found


def _follow_tunnels(result: ResolvedEdit, bounds: Rect, precision: Precision) -> list[Stretch]:
    stretches = follow_gaps(result, bounds, precision) if result.structures else []
    return [each for each in stretches if kind_of(each, result) == "tunnel"]


def gather_bores(resolved: Iterable[ResolvedEdit], bounds: Rect, precision: Precision) -> Prisms:
    return Prisms.join(bores_of(each, bounds, precision) for each in resolved if each.structures)
