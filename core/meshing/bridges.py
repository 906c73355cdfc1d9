"""A bridge's deck, parapets and abutments. `piers` has what stands between those."""

import numpy as np

from ..arrays import Floats
from ..resolve.sizes import measure_deck
from ..resolve.structures import find_positive
from .colours import CONCRETE, SLOTS
from .mesh import SurfaceMesh
from .piers import build_piers
from .sites import BELOW, FOOT, JOINING, Site
from .sweeps import Stretch

#: In metres: a road that is narrower than this gets a footbridge, with railings for parapets.
_FOOTBRIDGE = 3.2
#: In metres: a parapet's section, outward from the margin and up. Then the upstand of a railing.
_PARAPET = np.array([(0, -0.1), (0, 0.12), (0.14, 0.36), (0.18, 0.95), (0.42, 0.95), (0.42, -0.1)])
_UPSTAND = np.array([(0, -0.1), (0, 0.1), (0.16, 0.1), (0.16, -0.1)])
#: In metres: the heights of a railing's bars, the spacing of its posts, and the size of both.
_BARS, _POSTS, _BAR = (0.42, 0.76, 1.1), 1.6, 0.05
#: In metres: a deck's verges lie this far below its paving. They give way where they are within
#: these heights of a side road's.
_SUNK, _CROSSED = 0.02, (-0.015, 1.0)
#: In metres: a road may reach this far under a parapet before that opens.
_ROOM = 0.05
#: In metres: the room for a parapet is measured at this step.
_STEP = 1.0
#: In depths of the deck: how far an abutment reaches under it, and its wings back along the road.
_SEAT, _WING = 3.0, 4.0
#: In metres: an end of a bridge that is further than this above the ground has no abutment.
_HANGING = 2.0


def build_bridge(site: Site) -> SurfaceMesh:
    depth = measure_deck(site.result.half_width)
    is_light = 2 * site.result.half_width < _FOOTBRIDGE * site.metre
    section = (_UPSTAND if is_light else _PARAPET) * site.metre
    breadth, parts, hanging = section[-1, 0], [], []
    for station, inward, *_ in site.ends:
        abutment = _build_abutment(site, station, inward, depth, breadth)
        parts += abutment
        hanging += [] if abutment else [station]
    girder = site.enclose_roads(site.others, _CROSSED).open(_sweep_girder(site, depth, breadth))
    parts += [girder, build_piers(site, depth, hanging)]
    for side in -1, 1:
        for run in _find_runs(site, site.stretch, side, breadth):
            parts.append(_extrude_beside(site, run, side, section[:, 0], section[:, 1], CONCRETE))
            parts += _build_railing(site, run, side, breadth / 2) if is_light else []
    return SurfaceMesh.join(parts)


def _sweep_girder(site: Site, depth: float, breadth: float) -> SurfaceMesh:
    """The deck's body. It has a verge and a fascia on each side, and narrows below those."""
    half, top = site.stretch.half_widths, -site.crown - _SUNK * site.metre
    edge = half + site.result.edit.margin + breadth
    across = np.hstack([0.9 * half, edge, edge, 0.55 * half])
    bottom = min(-depth, top - 0.5 * depth)
    up = np.array([top, top, 0.6 * top + 0.4 * bottom, bottom])
    return site.stretch.extrude(
        np.hstack([across, -across[:, ::-1]]), np.r_[up, up[::-1]], CONCRETE
    )


def _find_runs(site: Site, stretch: Stretch, side: int, breadth: float) -> list[Stretch]:
    """The parts of a stretch on which no other road joins on one side, which is -1 or 1."""
    if not site.ways:
        return [stretch]
    start, end = stretch.span
    probes = stretch.at(stations := np.append(np.arange(start, end, _STEP * site.metre), end))
    across = side * (probes.half_widths + site.result.edit.margin + (0, breadth))
    room = site.measure_room(probes, across, JOINING).min(axis=1)
    # A road that runs on from the end of this one has its edge right at the parapet's foot.
    spans = find_positive(stations, room + _ROOM * site.metre)
    return [stretch.between(*span) for span in spans if span[1] - span[0] > breadth]


def _extrude_beside(
    site: Site, run: Stretch, side: int, outward: Floats, up: Floats, slot: int
) -> SurfaceMesh:
    """Extrude a section that is given for the right side, from the margin's edge, on either."""
    across = side * (run.half_widths + site.result.edit.margin + outward)
    return run.extrude(across[:, ::side], (up - site.crown)[..., ::side], slot)


def _build_railing(site: Site, run: Stretch, side: int, outward: float) -> list[SurfaceMesh]:
    (start, end), metre, slot = run.span, site.metre, SLOTS["rail"]
    half = np.array([-0.5, 0.5]) * _BAR * metre
    bar = outward + half[[0, 0, 1, 1, 0]], half[[0, 1, 1, 0, 0]]
    bars = [_extrude_beside(site, run, side, bar[0], bar[1] + at * metre, slot) for at in _BARS]
    count = max(round((end - start) / (_POSTS * metre)), 1)
    stations = np.linspace(start + half[1], end - half[1], count + 1)
    across = side * (run.at(stations).half_widths + site.result.edit.margin + outward) + 1.2 * half
    up = np.array([0, _BARS[-1] * metre]) - site.crown
    return [*bars, run.repeat(stations, across, 1.2 * half, up, slot)]


def _build_abutment(
    site: Site, station: float, inward: int, depth: float, breadth: float
) -> list[SurfaceMesh]:
    """A block under one end of the deck, and a wing on each side. An end in the air has none."""
    metre, margin, (start, end) = site.metre, site.result.edit.margin, site.stretch.span
    seat, wing = min(_SEAT * depth, (end - start) / 4), _WING * depth
    frame = site.stretch.at([station])
    probes = frame.shift(inward * np.array([[-wing], [-0.1 * metre], [seat]]))
    across = (frame.half_widths + margin + breadth) * (-1, 0, 1)
    ground = site.measure_ground(probes, across)
    if not ground[1, 1] > -_HANGING * metre:
        return []
    foot = min(np.nanmin(ground), -depth) - FOOT * metre
    if site.measure_room(probes, across, BELOW).min() < 0:
        seat = min(seat, 0.3 * metre)
    top = -site.crown - 2 * _SUNK * metre
    body = site.stretch.between(*sorted([station, station + inward * seat]))
    edge = body.half_widths + margin + 0.7 * breadth
    parts = [body.extrude(edge * (-1, -1, 1, 1), (foot, top, top, foot), CONCRETE)]
    if approach := site.follow(*sorted([station - inward * wing, station])):
        up = np.array([foot, 0.12 * metre, 0.12 * metre, foot])
        for side in -1, 1:
            for run in _find_runs(site, approach, side, breadth):
                outward = np.array([0, 0, breadth, breadth])
                parts.append(_extrude_beside(site, run, side, outward, up, CONCRETE))
    return parts
