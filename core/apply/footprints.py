"""What a grading needs of the ground that an edit covers, whatever its kind."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

from ..arrays import Flags, Floats, Indices
from ..field.samples import Samples
from ..geometry.borders import Border
from ..geometry.edges import Edges
from ..geometry.rect import Rect
from ..geometry.region import NOTHING, Region
from .banks import Bank


class Footprint(ABC):
    edges: Edges
    #: It lies within both of these. A region fits a long line more closely.
    bounds: Rect
    region: Region
    #: Its lowest and highest.
    height_range: tuple[float, float]
    #: Its one height, if it has the same everywhere.
    level: float | None
    #: The furthest that it extends outward from its edges.
    half_width: float
    #: How much of that is a corridor's margin.
    margin = 0.0
    layers = 1
    #: Whether each stretch of it gives a sloped bank a reach of its own.
    has_stretches = False
    #: What junctions add to it, which may lie further from its edges than its half-width.
    patches: "Sequence[Footprint]" = ()
    #: The earlier footprints that it meets.
    met: "Sequence[Footprint]" = ()
    #: How much further than from its patches a sample can be from the footprint's `plain` self.
    spread = 0.0
    _last_difference: tuple[object, Region] = None, NOTHING

    @property
    @abstractmethod
    def plan(self) -> bytes:
        """Equal for footprints that give the same `distances`, whatever their heights."""

    @property
    @abstractmethod
    def fingerprint(self) -> bytes:
        """Footprints for which it is equal give the same covers."""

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
        """The same without infill, and with no account of the junctions of those that it meets."""
        return self

    def beyond_edges(self, reach: float) -> float:
        """How far outside its edges a bank of that reach can lie."""
        return self.half_width + reach

    def continued(
        self, point: Floats, heading: Floats, within: float
    ) -> "tuple[Footprint, Footprint] | None":
        """If a line that ends at `point`, with that heading, runs into an end of this one:

        This footprint with that end cut off square, and with that end run on at its grade.
        """
        return None

    @abstractmethod
    def borders(self, step: float) -> list[Border]:
        """Points about `step` apart along its edge. A corridor's ends have none."""

    @abstractmethod
    def fingerprint_within(self, rect: Rect, bank: Bank) -> bytes:
        """Footprints for which it is equal give `rect` the same covers."""

    def difference(self, other: "Footprint", bank: Bank) -> Region:
        """Outside this, the two footprints give the same covers."""
        key = other.fingerprint, bank
        if self._last_difference[0] != key:  # every bank that keeps off it asks the same
            self._last_difference = key, self._difference(other, bank)
        return self._last_difference[1]

    @abstractmethod
    def _difference(self, other: "Footprint", bank: Bank) -> Region: ...

    def _both(self, other: "Footprint", bank: Bank) -> Region:
        """All that the bank of either footprint reaches."""
        return Region.joining([self.region, other.region]).grown(bank.reach)

    @abstractmethod
    def distances(self, samples: Samples, wanted: Flags | None, reach: float) -> Floats:
        """The distance from each sample to the footprint, which is zero on it.

        It may be infinite for a sample that is further than `reach`, or is not `wanted`. Any finite
        one must be true.
        """

    @abstractmethod
    def signed_distances(self, samples: Samples, reach: float) -> Floats:
        """To its edge without margin or infill, negative within. Past `reach`, maybe infinite."""

    @abstractmethod
    def heights(self, samples: Samples, index: Indices, reach: float, bank: Bank) -> Floats:
        """The footprint's height at some samples within `reach`, or at the place that they face.

        That is the first of `layers` rows. A second is the edit's strength there.
        """

    @abstractmethod
    def heights_fingerprint(self, bank: Bank) -> bytes:
        """Equal for footprints and banks that give the same `heights`."""
