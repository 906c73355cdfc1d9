"""What a route must keep to, and what it pays for.

Every cost is a length of straight road on level ground, and every length follows from the road's
own. So a site at another scale gets the same route.
"""

from dataclasses import dataclass

#: A stretch that lies one width above or below the ground costs this many more of its length.
DEPTH_COST = 10.0
#: So does one along a slope of 45°, and one that bends at the least radius.
HILLSIDE_COST, BEND_COST = 2.0, 1.0
#: Turning by a radian costs this many widths. It makes legs long, and straights straight.
TURN_COST = 6.0
#: On a pad or a road, depth counts this many more times, since the route has to meet it.
PAVED_COST = 40.0
#: A stretch along a river or a road costs this many more of its length, so crossings are short.
CROSSING_COST = 6.0


@dataclass(frozen=True)
class Rules:
    grade: float
    min_radius: float
    width: float
    #: How much further the road's footprint goes on each side.
    margin: float
    #: The length of the straight lines from point to point.
    span: float

    @property
    def radius(self) -> float:
        """The tightest bend that is tried. On a very long route, that bounds the work."""
        return max(self.min_radius, 0.85 * self.gap, self.span / 1000)

    @property
    def depth(self) -> float:
        """The deepest cut and the highest fill, on the centre line."""
        return max(2.5 * self.width, self.span / 800)

    @property
    def step(self) -> float:
        """How far the search goes at a time."""
        return min(self.radius / 2, max(1.5 * self.width, self.span / 250))

    @property
    def gap(self) -> float:
        """The least distance between the centre lines of two legs."""
        return 1.1 * self.width + 2 * self.margin

    @property
    def berth(self) -> float:
        """How far the centre line keeps from what it goes round."""
        return max(1.25 * self.width + self.margin, self.step)
