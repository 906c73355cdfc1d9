"""A tunnel's lining, the shell round it, and its portals. `bores` has the section.

The shell is closed, so it shows as a covered gallery wherever the hill is too thin to hide it.
Behind a portal its shoulders spread, and so fill the hollow between the headwall and the hill.
"""

import numpy as np

from ..arrays import Floats
from ..resolve.sizes import HEADROOM
from .bores import SHOULDER, THICKNESS, WALKWAY, Bore, mirror
from .colours import CONCRETE, LINING, SIDE
from .mesh import EMPTY, SurfaceMesh
from .sites import BELOW, FOOT, JOINING, End, Site
from .sweeps import Stretch, make_facets

#: In metres: how far a headwall stands out of the bore, reaches into it, and rises above it.
_FRONT, _BACK, _UPSTAND = 0.25, 0.6, 0.7
#: In metres: how far the shell's shoulders spread behind a portal, and over what length they do.
_SPREAD, _SPREAD_LENGTH = 3.0, 20.0
#: In metres: the room that is left beside another road, and the heights of those that count.
_ROOM, _LEVELS = 1.0, (-np.inf, 7.0)
#: In metres: a headwall's opening is this much smaller than the lining, whose end it hides.
_REVEAL = 0.04
#: In metres: an end is in the hill if the ground outside it is this far above the road.
_BLOCKING = 0.5
_SIDES = np.array([-1.0, 1.0])


def build_tunnel(site: Site) -> SurfaceMesh:
    portals = (_build_end(site, end) for end in site.ends)
    whole = SurfaceMesh.join([*_sweep_inside(site), *_sweep_shell(site), *portals])
    # A portal can stand right beside another road, and no part of it may be in that road's way.
    return site.enclose_roads(site.others, (-WALKWAY, HEADROOM)).open(whole)


def _sweep_inside(site: Site) -> list[SurfaceMesh]:
    """The lining, and a walkway along the foot of each wall."""
    stretch, bore = site.stretch, Bore.along(site.stretch, site.result)
    wall, floor = bore.across[:, -1:], bore.floor - THICKNESS * site.metre
    across, up = (each[:, ::-1] for each in bore.trace(floor))  # so that it faces inward
    u = np.append(0, np.hypot(np.diff(across[0]), np.diff(up[0])).cumsum())
    top, half = bore.floor + WALKWAY * site.metre, stretch.half_widths
    walkway, heights = np.hstack([half, half, wall, wall]), (floor, top, top, floor)
    return [
        stretch.sweep(across, up, u, LINING),
        stretch.extrude(walkway, heights, CONCRETE),
        stretch.extrude(-walkway[:, ::-1], heights, CONCRETE),
    ]


def _measure_spread(site: Site, stretch: Stretch, side: Floats) -> Floats:
    """(n, 2): how far the shoulders can spread to the left and the right of the shell's `side`."""
    room = site.measure_room(stretch, side * _SIDES, _LEVELS) - _ROOM * site.metre
    return np.asarray(room.clip(0, _SPREAD * site.metre))


def _sweep_shell(site: Site) -> list[SurfaceMesh]:
    """Earth on top, and concrete sides that go down into the ground."""
    stretch, metre = site.stretch, site.metre
    across, up = mirror(*Bore.along(stretch, site.result).enclose(THICKNESS * metre))
    inward = np.min([np.abs(stretch.along - at) for at, *_ in [*site.ends, (np.inf,)]], axis=0)
    spread = _measure_spread(site, stretch, across[:, -1:])
    spread *= (2 - 2 * inward / (_SPREAD_LENGTH * metre)).clip(0, 1)
    across[:, [0, 1, 4, 5]] += (spread * _SIDES).repeat(2, axis=1)
    up[:, [1, 4]] -= SHOULDER * spread
    feet = across[:, [0, 5]]
    footing = np.fmin(site.measure_ground(stretch, feet) - FOOT * metre, up[:, [0, 5]])
    is_over_road = site.measure_room(stretch, feet, BELOW) < _ROOM * metre
    up[:, [0, 5]] = np.where(is_over_road, up[:, [0, 5]], footing)
    below = [4, 5, 0, 1]
    return [
        stretch.extrude(across[:, 1:5], up[:, 1:5], SIDE, capped=False),
        stretch.extrude(across[:, below], up[:, below], CONCRETE, capped=False),
    ]


def _build_end(site: Site, end: End) -> SurfaceMesh:
    """A portal. In the hill it is walled up, or else left out where a road goes on."""
    if not site.stretch.is_built[0 if end.inward > 0 else -1]:
        return EMPTY
    frame, metre, centre = site.stretch.at([end.station]), site.metre, np.zeros(1)
    mouth = frame.shift(-end.inward * end.overlap)
    if not site.measure_ground(mouth, centre)[0, 0] > _BLOCKING * metre:
        return _build_portal(site, mouth, end)
    if not end.is_last or site.measure_room(mouth, centre, JOINING)[0, 0] < _BLOCKING * metre:
        return EMPTY
    across, up = Bore.along(frame, site.result).enclose(THICKNESS * metre / 2)
    sizes = across[0, -1] * _SIDES, _REVEAL * metre * _SIDES, up[0, [-1, 0]]
    wall = site.stretch.repeat([end.station], *sizes, CONCRETE)
    return SurfaceMesh.join([_build_portal(site, mouth, end), wall])


def _build_portal(site: Site, frame: Stretch, end: End) -> SurfaceMesh:
    """A headwall, whose wings slope down into the sides of the cutting.

    It is a wall swept across the road at the `frame` where the bore ends, with its foot lifted over
    the arch.
    """
    bore, metre = Bore.along(frame, site.result), site.metre
    (_, side, _), (top, shoulder, floor) = (each[0] for each in bore.enclose(THICKNESS * metre))
    arch, top = bore.across[0] * (1 - _REVEAL * metre / bore.across[0, -1]), top + _UPSTAND * metre
    spreads, halves = _measure_spread(site, frame, np.array([[side]]))[0], []
    for spread in spreads:
        # From the crown outward: over the arch, down its jamb, and along the wing.
        tip = side + 0.3 * metre + 1.5 * spread
        across = np.r_[arch, arch[-1] + 1e-3 * metre, side, tip]
        tip_top = max(shoulder + (_UPSTAND * metre - SHOULDER * spread), top - 3 * spread)
        halves.append([across, np.r_[np.full(len(across) - 1, top), tip_top]])
    (left, left_tops), (right, right_tops) = halves
    across, tops = np.r_[-left[:0:-1], right], np.r_[left_tops[:0:-1], right_tops]
    # The cutting's banks rise beside the road, and a low wall closes each off from the walkway.
    edge = frame.half_widths[0, 0] + site.result.edit.margin
    banks = np.linspace(edge, arch[-1], 4) + _REVEAL * metre
    ground = site.measure_ground(frame, np.r_[-banks[::-1], banks, across])[0]
    footing = np.fmin(np.fmin.reduce(ground) - FOOT * metre, floor)
    feet = np.full(len(across), footing)
    feet[3:-3] = np.r_[bore.up[0, :0:-1], bore.up[0]] - _REVEAL * metre
    sills = np.fmin(np.fmax(ground[:8], bore.floor) + 2 * WALKWAY * metre, HEADROOM * metre)
    depths = np.array([_FRONT * metre, -_BACK * metre - end.overlap]) * end.inward
    return SurfaceMesh.join(
        [
            _sweep_across(frame, across, feet, tops, depths),
            _sweep_across(frame, -banks[::-1], np.full(4, footing), sills[:4], depths * 0.9),
            _sweep_across(frame, banks, np.full(4, footing), sills[4:], depths * 0.9),
        ]
    )


def _sweep_across(
    frame: Stretch, across: Floats, feet: Floats, tops: Floats, depths: Floats
) -> SurfaceMesh:
    """A wall across a road, whose two faces are `depths` back along the road from a `frame`."""
    wall = Stretch.of_line(frame.locate(across)[0])
    up = np.column_stack([feet, tops, tops, feet, feet])
    mesh = wall.extrude(np.sort(depths)[[0, 0, 1, 1, 0]], up, CONCRETE)
    return make_facets(mesh.vertices[mesh.triangles], CONCRETE)
