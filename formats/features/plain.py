"""What every vector format is read into."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ...core.arrays import Floats
from ...core.errors import EarthworksError
from ..files import printable


@dataclass(frozen=True, eq=False)
class Feature:
    """Its points are (x, y) or (x, y, z), east first. A closed line or ring repeats its first."""

    #: Its place in the file, from 1.
    number: int
    #: By lower-case name, without the empty cells.
    properties: Mapping[str, Any]
    layer: str = ""
    lines: Sequence[Floats] = ()
    #: Each is an outer ring and then its holes.
    polygons: Sequence[Sequence[Floats]] = ()
    points: Floats = field(default_factory=lambda: np.empty((0, 2)))

    @property
    def name(self) -> str:
        """On one line, and without the NULs that pad a database's text. Blender refuses those."""
        text = str(self.properties.get("name") or "")
        return printable(" ".join(text.replace("\0", " ").split()))

    @property
    def parts(self) -> list[Floats]:
        """Its lines and rings."""
        return [*self.lines, *(ring for rings in self.polygons for ring in rings)]

    @contextmanager
    def naming(self) -> Iterator[None]:
        """Put its number and name before any refusal within."""
        try:
            yield
        except EarthworksError as error:
            name = self.name and f" ({self.name!r})"
            raise EarthworksError(f"Feature {self.number}{name}: {error}") from error


@dataclass(frozen=True)
class FeatureFile:
    features: Sequence[Feature]
    #: None if it does not say.
    crs: str | None = None
    #: The suffix of its format, which for an archive is that of the files in it.
    kind: str = ".geojson"
    #: The metres in a unit of a drawing, if it says.
    unit: float | None = None
    #: What `write_edits` says of the file. Empty for the files of other programs.
    header: Mapping[str, Any] = field(default_factory=dict)
    #: How many features were not read, for being far from where they were wanted.
    beyond: int = 0
    notes: tuple[str, ...] = ()


def points_of(found: Sequence[Sequence[float]]) -> Floats:
    """Loose points as one array. Heights count only if every point has one."""
    size = min((min(len(point), 3) for point in found), default=2)
    return np.array([point[:size] for point in found], dtype=np.float64).reshape(-1, size)
