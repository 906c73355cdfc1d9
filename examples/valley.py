"""Lay out a valley on any square of ground: a lake, a river, roads with a bridge, and pads.

This only decides where things go. Earthworks finds the roads' lines, and makes the banks, the
junctions and the bridge. It needs no Blender. A place is a complex number, x + iy.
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
    """The `edits` by name, in the order of a stack, and the `sights` that a picture should show.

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

        river, crossing = self.find_river()
        if lake:
            self.add_lake(river[crossing:])
        self.add_river(river)
        self.add_main_road(river, crossing)
        for number in range(1, pads + 1):
            self.add_drive(number)

    def height_at(self, places):
        return self.ground.height_at(xy(places)).reshape(np.shape(places))

    def banks(self, roughness=0.35):
        rounding = max(0.5 * self.width, 2 * np.hypot(*self.ground.cell_size))
        pattern = {"feature_size": 4 * self.width, "seed": int(self.rng.integers(1000))}
        return {"rounding": rounding, "roughness": roughness, **pattern}

    def slopes_of_earth(self):
        return {"cut_angle": 54.0, "fill_angle": 40.0, "limit": 5 * self.width, **self.banks()}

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
        # It winds where the floor is level enough for that.
        room = smoothed(np.interp(self.slopes[self.nearest(line)], (0.1, 0.35), (2.2, 0.4)), 20)
        turns = self.rng.uniform(0.08, 0.6, len(line)).repeat(7)[: len(line)]
        wave = np.sin(turns.cumsum()) * room * self.width
        line = smoothed(line + 1j * wave * np.gradient(line) / np.abs(np.gradient(line)), 3)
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
        phases = (offsets[..., None] * circle(7)).real * self.rng.uniform(4, 10, 7)
        bays = 0.2 + 0.05 * np.sin(phases + self.rng.uniform(0, 7, 7)).sum(axis=-1).clip(-3)
        dry = above / (1.5 * self.width) + np.abs(offsets) ** 2 + bays
        corner = xy(centre - radius * (1 + 1j))[0]
        shores = ew.contours(ew.Heightfield(dry.clip(0.5, 1.5), radius / 40, corner), interval=1)
        shore = evenly(max(shores, key=len)[:, :2] @ (1, 1j), self.width / 3)[:-1]
        shore = smoothed(np.tile(shore, 3), 16)[len(shore) : -len(shore)]
        level = np.percentile(self.height_at(shore), 10) - 0.1 * self.width
        bed = {"surface": "water", "depth": 0.7 * self.width, "shore_width": 2 * self.width}
        bank = {"blend_width": 4.5 * self.width, "bank_paint": "ground", "detail": 0.7}
        self.edits["Lake"] = ew.Area(xy(shore), height=level, **bed, **bank, **self.banks())
        self.sights += list(shore[:: len(shore) // 6])

    def add_river(self, line):
        self.edits["River"] = ew.Corridor(
            xy(line),
            preset="river",
            width=1.5 * self.width,
            offset=-0.15 * self.width,
            radius=np.linspace(0.02, 2, len(line)).clip(max=1) ** 0.5,  # it grows from a spring
            **self.banks(roughness=0.0),
        )

    def road(self, points, width):
        """A road through some places, as gentle as the ground allows; or None."""
        ends = self.height_at(np.array(points)[[0, -1]])
        needed = np.ptp(ends) / np.abs(np.diff(points)).sum() / 2.5  # or it would wind for ever
        grade = max(0.11, needed, np.median(self.slopes[self.nearest(np.array(points))]) / 2.5)
        limits = {"max_grade": grade, "min_radius": 2.4 * self.width, "width": width}
        try:
            line = ew.find_route(self.ground, xy(points), avoid=self.edits.values(), **limits)
        except ew.EarthworksError as error:
            print(f"A road is left out. {error}")
            return None
        return ew.Corridor(
            line,
            preset="road",
            target="curve",
            width=width,
            max_grade=1.8 * grade,  # room to ease into junctions and over bridges
            ends="flat",
            clearance=0.5 * self.width,
            **self.slopes_of_earth(),
        )

    def best(self, allowed, cost):
        """The allowed place of least cost, give or take some chance."""
        cost = cost + self.rng.uniform(0, 0.1, len(cost))
        return self.places[np.where(allowed, cost, cost + 1e6).argmin()]

    def add_main_road(self, river, crossing):
        """In from the border, over the river, and out at the border again."""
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
        if road := self.road([start, bridge + span, bridge - span, end], self.width):
            self.edits["Road"] = road
        self.sights.insert(0, bridge)

    def add_drive(self, number):
        """A side road to a new pad on gentle ground, not far from the bridge."""
        if "Road" not in self.edits:
            return
        main, width = evenly(places_of(self.edits["Road"]), self.width), self.width
        others = [edit for name, edit in self.edits.items() if name != "Road"]
        others = np.concatenate([evenly(places_of(edit), width) for edit in others])
        forks = main[apart(main, others) > 5 * width]
        if not forks.size:
            return
        taken = np.concatenate([main, others])
        nearest = forks[np.abs(self.places[:, None] - forks).argmin(axis=1)]
        length = np.abs(self.places - nearest)
        free = (apart(self.places, taken) > 7 * width) & (self.inland > 8 * width)
        free &= length < 20 * width
        free &= apart((self.places + nearest) / 2, others) > 0.3 * length
        climb = np.abs(self.heights - self.height_at(nearest)) / length.clip(1e-9)
        free &= climb < 0.15 + np.median(self.slopes) / 4
        cost = self.slopes + climb + 2.5 * np.abs(self.places - self.sights[0]) / self.side
        for _ in range(12):
            site = self.best(free, cost)
            fork = forks[np.abs(forks - site).argmin()]
            if free.any() and (drive := self.road([fork, site], 0.8 * width)):
                line, pad = evenly(places_of(drive), width), self.pad_at_end_of(drive)
                edge = evenly(places_of(pad)[[0, 1, 2, 3, 0]], width)
                direct = 6 < len(line) < min(30, 2 + 1.3 * abs(site - fork) / width)
                clear = direct and apart(line[4:], taken).min() > 2 * width
                if clear and apart(edge, np.append(taken, line[:-4])).min() > 2 * width:
                    self.edits |= {f"Pad {number}": pad, f"Drive {number}": drive}
                    self.sights += [fork, edge.mean()]
                    return
            free &= np.abs(self.places - site) > 6 * width

    def pad_at_end_of(self, drive):
        before, end = places_of(drive)[-2:]
        deep, wide = self.rng.uniform((2.5, 1.5), (3.5, 2.4))
        corners = np.array([-1j * wide, deep - 1j * wide, deep + 1j * wide, 1j * wide]) - 0.1
        outline = end + corners * self.width * (end - before) / abs(end - before)
        return ew.Area(xy(outline), height=drive.points[-1, 2], **self.slopes_of_earth())
