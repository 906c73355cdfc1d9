"""What a grading needs of the ground that an edit covers, whatever its kind."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import cached_property
from itertools import accumulate

import numpy as np

from ..arrays import Flags, Floats, Heights, Lanes, fingerprint
from ..field.samples import Samples, evaluate
from ..geometry.lines import Run
from ..geometry.rect import Rect
from ..geometry.region import Region
from ..kernels.banks import Bank
from ..kernels.blocks import LANES, Blocks
from ..kernels.distance import measure_distances
from ..kernels.edges import Edges, tabulate_edges
from ..kernels.hashes import hash_edges
from ..kernels.joins import INFLUENCE, Horizon
from ..kernels.sections import lay_sections
from .marks import Marks


class Footprint(ABC):
    """Its runs have all the columns of `kernels.edges`, and their heights are the finished ones."""

    runs: Sequence[Run]
    edges: Edges
    #: It lies within this.
    region: Region
    #: Its lowest and highest.
    height_range: tuple[float, float]
    #: Its one height, if it has the same everywhere.
    level: float | None
    #: The furthest that it extends outward from its runs, and how much of that is its margin.
    half_width: float
    margin: float
    #: Whether its joins are.
    smooth: bool
    #: All that it depends on, apart from its `marks`.
    settings: tuple[object, ...]
    #: What junctions add to it, and the earlier footprints that it meets there.
    patches: "Sequence[Footprint]" = ()
    met: "Sequence[Footprint]" = ()
    #: Those patches that are of its own surface, without the margin; and whether any is not.
    paved_patches: "Sequence[Footprint]" = ()
    has_bare_patches = False
    #: Where it goes over into those footprints, and where it only leaves them as they are.
    seams: Sequence[Rect] = ()
    steps: Sequence[Rect] = ()
    #: How far its bed, or the edge of its crown, lies below its lines.
    depth = 0.0
    #: How far its patches can lie from its `plain` self.
    spread = 0.0
    #: How far its edge lies within its runs.
    inset = 0.0

    def measure(
        self, blocks: Blocks, reach: float, *, inner: float = 0.0, bare: bool = False
    ) -> Lanes:
        """The distance from each sample to the footprint, or to its `bare` self without the margin.

        It is infinite past `reach`. On the footprint it is zero, or negative down to `-inner`.
        """
        margin = self.margin if bare else 0.0
        return measure_distances(self.edges, blocks, reach, inner=inner, margin=margin)

    @abstractmethod
    def face(
        self, blocks: Blocks, distances: Lanes, reach: float, bank: Bank
    ) -> tuple[Lanes, Lanes | None]:
        """The footprint's height at each sample or at the place that it faces, and its strength.

        They are found only where `distances` are finite, which must be within `reach`. The
        strength is None if it is 1 everywhere. The `bank` has a say in smooth joins.
        """

    @property
    @abstractmethod
    def rim(self) -> "Footprint":
        """The same without its depth, which for water is the surface."""

    @property
    def plain(self) -> "Footprint":
        """The same without its junctions."""
        return self

    @property
    def shallow(self) -> "Footprint":
        """The same with no account of the junctions of those that it meets."""
        return self

    def continued(
        self, point: Floats, heading: Floats, within: float
    ) -> "tuple[Footprint, Footprint] | None":
        """If a line that ends at `point`, with that heading, runs into an end of this one:

        This footprint with that end cut off square, and with that end run on at its grade.
        """
        return None

    def sections(self, spacing: float, *, capped: bool = True) -> Floats:
        """Cross-sections from its edge outward, as `lay_sections` gives them."""
        return lay_sections(self.edges, spacing, capped=capped)

    @property
    def bounds(self) -> Rect:
        return self.region.bounds

    def distances(self, samples: Samples, reach: float) -> Heights:
        """As `measure`, for any samples, and flat."""
        region = self.region.grown(reach)
        return evaluate(samples, region, lambda blocks: self.measure(blocks, reach), np.inf)

    def covers(self, samples: Samples) -> Flags:
        """Which samples are on it."""
        return np.asarray(self.distances(samples, 0.0) == 0)

    def heights(self, samples: Samples, reach: float, bank: Bank) -> Floats:
        """As `face`, for any samples, and flat. They must all be within `reach`."""

        def faced(blocks: Blocks) -> Lanes:
            return self.face(blocks, np.zeros((len(blocks.boxes), LANES), np.float32), reach, bank)[
                0
            ]

        return evaluate(samples, Region.of([samples.bounds]), faced, np.nan).astype(np.float64)

    @cached_property
    def marks(self) -> Marks:
        """One for each edge."""
        return Marks(self.edges.index.boxes, hash_edges(self.edges.table))

    def changes(self, other: "Footprint") -> Region:
        """Where the two differ. It is felt as far as their `influence`."""
        if self.settings != other.settings:
            return Region.joining([self.region, other.region])
        return self.marks.difference(other.marks)

    def influence(self, reach: Floats | float) -> Floats | float:
        """How far a mark may be from a sample within `reach`, and still have a say in its bits."""
        times = INFLUENCE if self.smooth and self.level is None else 1.0
        return times * (reach + self.spread + self.half_width + 1e-5)

    def fingerprint_near(self, rect: Rect, reach: float) -> bytes:
        """Equal for footprints that are the same to all samples in `rect` and within `reach`."""
        return fingerprint(
            self.settings, self.marks.total(rect.grown(float(self.influence(reach))))
        )

    def _horizon(self, bank: Bank, half_width: float) -> Horizon | None:
        """For smooth joins, on edges with that `half_width`. The rest of its own is a margin."""
        if not self.smooth:
            return None
        if bank.cut:  # it must not go by their reach, which a change anywhere may alter
            return Horizon(4 * self.half_width, 1.0)
        # An edge has no say in ground that its own blend does not reach.
        return Horizon(bank.width + self.half_width - half_width, -1.0)


def edges_of(runs: Sequence[Run], margin: float, *, filled: bool) -> Edges:
    stops = accumulate(len(run.points) for run in runs)
    table = [(stop, run.closed, *run.square) for stop, run in zip(stops, runs, strict=True)]
    points = np.concatenate([run.points for run in runs])
    return tabulate_edges(points, np.array(table, np.int64), float(margin), filled=filled)
