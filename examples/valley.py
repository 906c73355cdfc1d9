"""Lay out a valley on any square of ground: a lake, a river, roads, pads and terraces.

This only decides where things go, and needs no Blender. Earthworks finds the roads' lines, and its
presets make the meanders, banks, junctions and bridge. A place is a complex number, x + iy.
"""

import heapq

import numpy as np

import earthworks as ew

#: The ground is searched on a lattice of so many places a side.
LATTICE = 65


def xy(places):
    return np.column_stack([np.real(places).ravel(), np.imag(places).ravel()])


def places_of(edit):
    return edit.lines[0][:, :2] @ (1, 1j)


def circle(count):
    turn = np.linspace(0, 2 * np.pi, count, endpoint=False)
    return np.cos(turn) + 1j * np.sin(turn)


def apart(places, others):
    """How far each place is from the nearest of the others."""
    return np.abs(np.asarray(places)[..., None] - others).min(axis=-1)


def evenly(line, step):
    along = np.append(0, np.abs(np.diff(line)).cumsum())
    return np.interp(np.linspace(0, along[-1], int(along[-1] / step) + 2), along, line)


def smoothed(line, passes):
    line = line.copy()
    for _ in range(passes):
        line[1:-1] = (line[:-2] + 2 * line[1:-1] + line[2:]) / 4
    return line


def drainage(heights):
    """Flood the lattice from its border. Return where each place drains to, and its catchment."""
    heights, inner = heights.ravel(), np.pad(np.ones((LATTICE - 2,) * 2, bool), 1).ravel()
    below, order = np.full(heights.size, -1), []
    shore = sorted((heights[place], place) for place in np.flatnonzero(~inner))
    steps = [row * LATTICE + col for row in (-1, 0, 1) for col in (-1, 0, 1)]
    while shore:
        _, place = heapq.heappop(shore)
        order.append(place)
        for near in (place + step for step in steps):
            if 0 <= near < heights.size and inner[near]:
                inner[near], below[near] = False, place
                heapq.heappush(shore, (heights[near], near))
    catchment = np.ones(heights.size)
    for place in reversed(order):
        if below[place] >= 0:
            catchment[below[place]] += catchment[place]
    return below, catchment


class Valley:
    """The `edits` by name, in the order of a stack, and the `sights` to show, the bridge first.

    `width` is the main road's, and every other length is in proportion to it. The ground has its
    origin at (0, 0). What finds no room is left out, so there may be fewer pads than `pads`.
    """

    def __init__(self, ground, rng, *, width, pads, lake=True):
        self.ground, self.rng, self.width = ground, rng, width
        self.side = min((np.array(ground.heights.shape[::-1]) - 1) * ground.cell_size)
        axis = np.linspace(1e-4, 1 - 1e-4, LATTICE) * self.side
        self.places = (axis + 1j * axis[:, None]).ravel()
        self.heights = self.height_at(self.places)
        around = (
            self.height_at(self.places[:, None] + 3 * width * circle(8)) - self.heights[:, None]
        )
        self.slopes = np.nanmax(np.abs(around), axis=1) / (3 * width)
        self.inland = np.minimum(xy(self.places), self.side - xy(self.places)).min(axis=1)
        self.edits, self.sights = {}, []
        self.untried = self.inland > 8 * width  # as the site of a pad

        river, crossing = self.find_river()
        if lake:
            self.add_lake(river[crossing:])
        self.add_main_road(self.add_river(river), river[crossing])
        if "Road" in self.edits:
            for number in range(1, pads + 1):
                self.add_drive(number)
        self.add_terraces()

    def height_at(self, places):
        return self.ground.height_at(xy(places)).reshape(np.shape(places))

    def natural(self, preset):
        """The options that a preset's button gives, with a pattern of its own."""
        return {"preset": preset, "natural": True, "seed": int(self.rng.integers(1000))}

    def taken(self, *kinds):
        """Places all along the edits with those surfaces."""
        edits = [edit for edit in self.edits.values() if edit.surface in kinds]
        return np.concatenate([evenly(places_of(edit), self.width) for edit in edits])

    def find_river(self):
        """The largest stream near the middle, from its source, and the point on it to bridge."""
        below, catchment = drainage(self.heights)
        central = np.clip(self.inland / self.side - 0.15, 0, 0.25)
        heart = (catchment * central / (self.slopes + 0.15)).argmax()
        course = [heart]
        while below[course[-1]] >= 0:
            course.append(below[course[-1]])
        while (feeders := np.flatnonzero(below == course[0])).size and catchment[course[0]] > 25:
            course.insert(0, feeders[catchment[feeders].argmax()])
        line = smoothed(evenly(self.places[course], self.width), 8)
        line = np.append(line, line[-1] + 3 * (line[-1] - line[-2]))  # it runs off the ground
        return line, max(np.abs(line - self.places[heart]).argmin() - 8, len(line) // 4)

    def nearest(self, places):
        return np.abs(places[:, None] - self.places).argmin(axis=1)

    def add_lake(self, stream):
        """Flood the valley's floor below the bridge. The shore is a contour."""
        radius = self.rng.uniform(11, 15) * self.width
        near = self.nearest(stream)
        fits = (apart(stream, stream[:1]) > radius + 5 * self.width) & (self.inland[near] > radius)
        if not fits.any():
            return
        centre = stream[fits][0]
        offsets = np.linspace(-1, 1, 81) + 1j * np.linspace(-1, 1, 81)[:, None]
        above = np.abs(self.height_at(centre + radius * offsets) - self.height_at(centre))
        dry = above / (1.5 * self.width) + np.abs(offsets) ** 2 + 0.2
        corner = xy(centre - radius * (1 + 1j))[0]
        shores = ew.contours(ew.Heightfield(dry.clip(0.5, 1.5), radius / 40, corner), interval=1)
        shore = evenly(max(shores, key=len)[:, :2] @ (1, 1j), self.width / 3)[:-1]
        shore = smoothed(np.tile(shore, 3), 16)[len(shore) : -len(shore)]
        level = np.percentile(self.height_at(shore), 10) - 0.1 * self.width
        self.edits["Lake"] = ew.Area(xy(shore), height=level, **self.natural("lake"))
        self.sights += list(shore[:: len(shore) // 6])

    def add_river(self, line):
        """Return the places along which it then winds."""
        self.edits["River"] = ew.Corridor(xy(line), width=1.5 * self.width, **self.natural("river"))
        winding = ew.resolve(self.edits.values(), self.ground)[-1].alignment
        return evenly(winding.points[:, :2] @ (1, 1j), self.width)

    def road(self, points, width, road_type, detour):
        """A road through some places, or None. It climbs in `detour` times the straight way."""
        ends = self.height_at(np.array(points)[[0, -1]])
        needed = np.ptp(ends) / np.abs(np.diff(points)).sum() / detour
        grade = max(0.11, needed, np.median(self.slopes[self.nearest(np.array(points))]) / 2.5)
        limits = {"max_grade": grade, "min_radius": 2.4 * width, "width": width}
        try:
            line = ew.find_route(self.ground, xy(points), avoid=self.edits.values(), **limits)
        except ew.EarthworksError as error:
            print(f"A road is left out. {error}")
            return None
        return ew.Corridor(
            line,
            target="curve",
            width=width,
            road_type=road_type,
            max_grade=1.8 * grade,  # room to ease into junctions and over bridges
            ends="flat",
            **self.natural("road"),
        )

    def best(self, allowed, cost):
        """The allowed place of least cost, give or take some chance."""
        cost = cost + self.rng.uniform(0, 0.1, len(cost))
        return self.places[np.nanargmin(np.where(allowed, cost, cost + 1e6))]

    def add_main_road(self, river, near):
        """In from the border, over the river `near` a place, and out at the border again."""
        crossing = np.abs(river - near).argmin()
        bridge, flow = river[crossing], np.gradient(smoothed(river, 8))
        across = 1j * flow / np.abs(flow) * self.rng.choice([-1, 1])
        facing = np.abs(self.places[:, None] - river).argmin(axis=1)
        this_bank = ((self.places - river[facing]) / across[facing]).real > 0
        offsets, water = self.places - bridge, self.taken("water")
        profiles = self.height_at(bridge + offsets[:, None] * np.linspace(0, 1, 12))
        climb = np.abs(np.diff(profiles)).sum(axis=1) / self.side
        border = (self.inland < 1e-3 * self.side) & (apart(self.places, water) > 5 * self.width)
        cost = self.slopes / 2 + 6 * climb + np.abs(offsets) / self.side / 3
        start = self.best(border & this_bank, cost)
        turning_back = np.cos(np.angle(offsets / (start - bridge))).clip(0)
        end = self.best(border & ~this_bank, cost + 0.6 * turning_back)
        span = 4 * self.width * across[crossing]
        if road := self.road(
            [start, bridge + span, bridge - span, end], self.width, "highway", detour=2.5
        ):
            self.edits["Road"] = road
        self.sights.insert(0, bridge)

    def add_drive(self, number):
        """A side road to a new pad on gentle ground, not far from the bridge."""
        main, width = evenly(places_of(self.edits["Road"]), self.width), self.width
        others = [edit for name, edit in self.edits.items() if name != "Road"]
        others = np.concatenate([evenly(places_of(edit), width) for edit in others])
        forks = main[apart(main, others) > 5 * width]
        if not forks.size:
            return
        taken = np.concatenate([main, others])
        nearest = forks[np.abs(self.places[:, None] - forks).argmin(axis=1)]
        length = np.abs(self.places - nearest)
        free = (apart(self.places, taken) > 7 * width) & (length < 20 * width)
        free &= apart((self.places + nearest) / 2, others) > 0.3 * length
        climb = np.abs(self.heights - self.height_at(nearest)) / length.clip(1e-9)
        free &= (climb < 0.15 + np.median(self.slopes) / 4) & (self.slopes < 0.6)
        cost = self.slopes + climb + 2.5 * np.abs(self.places - self.sights[0]) / self.side
        while (free := free & self.untried).any():
            site = self.best(free, cost)
            self.untried &= np.abs(self.places - site) > 4 * width
            fork = forks[np.abs(forks - site).argmin()]
            if drive := self.road([fork, site], 0.55 * width, "track", detour=0.8):
                line, pad = evenly(places_of(drive), width), self.pad_at_end_of(drive)
                edge = evenly(places_of(pad)[[0, 1, 2, 3, 0]], width)
                direct = len(line) < 2 + 1.5 * abs(site - fork) / width
                clear = direct and apart(line[4:], taken).min() > 2 * width
                level = np.abs(self.height_at(edge) - pad.height).max() < 2 * width
                if clear and level and apart(edge, np.append(taken, line[:-4])).min() > 2 * width:
                    self.edits |= {f"Pad {number}": pad, f"Drive {number}": drive}
                    if abs(site - self.sights[0]) < 35 * width:
                        self.sights += [fork, edge.mean()]
                    return

    def pad_at_end_of(self, drive):
        before, end = places_of(drive)[-2:]
        deep, wide = self.rng.uniform((2.5, 1.5), (3.5, 2.4))
        corners = np.array([-1j * wide, deep - 1j * wide, deep + 1j * wide, 1j * wide]) - 0.1
        outline = end + corners * self.width * (end - before) / abs(end - before)
        level = {"height": drive.points[-1, 2], "wall_height": 0.4 * self.width}
        return ew.Area(xy(outline), **level, fill_angle=40.0, **self.natural("pad"))

    def add_terraces(self):
        """Fields on a free hillside near the bridge. They go first, since they are land."""
        radius = 11 * self.width
        outlines = self.places[:, None] + radius * circle(9) * self.rng.uniform(0.7, 1, 9)
        room = np.minimum(apart(self.places, self.taken("water", "road", "ground")), self.inland)
        rises = np.abs(self.height_at(outlines) - self.heights[:, None]) / radius
        distance = np.abs(self.places - self.sights[0]) / radius
        suits = (room > radius) & (distance < 5) & (rises.max(axis=1) < 0.5)
        if (suits := suits & (np.median(rises, axis=1) > 0.07)).any():
            site = self.best(suits, distance / 8 + rises.max(axis=1))
            outline = xy(smoothed(outlines[self.places == site].repeat(4), 3))
            fields = ew.Area(outline, wall_height=0.2 * self.width, **self.natural("terraces"))
            self.edits = {"Terraces": fields, **self.edits}
            self.sights.append(site)
