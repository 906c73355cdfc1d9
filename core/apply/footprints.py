"""What a grading needs of the ground that an edit covers, whatever its kind."""

from abc import ABC, abstractmethod
from collections.abc import Iterator

from ..arrays import Flags, Floats
from ..field.samples import Samples
from ..geometry.edges import Edges
from ..geometry.rect import Rect
from ..geometry.region import Region
from ..kernel.cull import Clamp
from .banks import Bank
from .cover import Cover, Level


class Footprint(ABC):
    edges: Edges
    #: It lies within both of these. A region fits a long line more closely.
    bounds: Rect
    region: Region
    #: Its lowest and highest.
    height_range: tuple[float, float]

    @property
    @abstractmethod
    def fingerprint(self) -> bytes:
        """Footprints for which it is equal give the same covers."""

    @abstractmethod
    def fingerprint_within(self, rect: Rect, bank: Bank) -> bytes:
        """Footprints for which it is equal give `rect` the same covers."""

    @abstractmethod
    def difference(self, other: "Footprint", bank: Bank) -> Region:
        """Outside this, the two footprints give the same covers."""

    @abstractmethod
    def covers(self, samples: Samples, bank: Bank, clamp: Clamp | None) -> Iterator[Cover | Level]:
        """Yield each sample on it or within reach once, less some that `clamp` leaves alone."""

    @abstractmethod
    def distances(self, samples: Samples, wanted: Flags, reach: float) -> Floats:
        """The distance from each wanted sample to the footprint; infinite past `reach`."""
