"""The features that every vector format is read into, and their geometry from GDAL's WKB.

Geometry is kept as plain arrays and not as Shapely's. Ordinary files have parts that Shapely cannot
hold, such as a GPS segment of one point, a ring of two, or a drawing's triangulated surface. It
would reject the whole feature, where Earthworks drops only that part.
"""

import io
import struct
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from ...core.arrays import Floats
from ...core.checks import as_points
from ...core.errors import EarthworksError
from ..files import make_printable

MOST_FEATURES = 1_000_000

#: WKB's codes for types. A triangle is read as a polygon, and a surface as a collection.
_POINT, _LINE, _POLYGONS, _COLLECTIONS = 1, 2, (3, 17), (4, 5, 6, 7, 15, 16)
#: One way to mark a type that has heights. The other way adds 1000, or with measures 3000.
_HAS_Z = 1 << 31


@dataclass(frozen=True, eq=False)
class Feature:
    """Each array is (n, 2) or (n, 3), east first. A closed line or ring repeats its first point."""

    #: The feature's place in the file, from 1.
    number: int
    #: The cells that are not empty, by lower-case name.
    properties: Mapping[str, Any]
    layer: str = ""
    lines: Sequence[Floats] = ()
    #: Each polygon is an outer ring and then its holes.
    polygons: Sequence[Sequence[Floats]] = ()
    points: Floats = field(default_factory=lambda: np.empty((0, 2)))
    #: The (n, 3, 3) triangles of a drawing's faces and meshes.
    faces: Floats = field(default_factory=lambda: np.empty((0, 3, 3)))

    @property
    def name(self) -> str:
        """On one line, and without the NULs that pad a database's text, which Blender refuses."""
        text = str(self.properties.get("name") or "")
        return make_printable(" ".join(text.replace("\0", " ").split()))

    @property
    def parts(self) -> list[Floats]:
        """The lines and rings."""
        return [*self.lines, *(ring for rings in self.polygons for ring in rings)]

    @property
    def arrays(self) -> list[Floats]:
        """The points, the lines and rings, and the corners of the faces, where there are any."""
        return list(filter(len, (self.points, *self.parts, self.faces.reshape(-1, 3))))

    def transform(self, change: Callable[[Floats], Floats]) -> "Feature":
        """`change` takes some points, of which there is at least one, and returns as many."""

        def move(points: Floats) -> Floats:
            return change(points) if len(points) else points

        return replace(
            self,
            lines=list(map(move, self.lines)),
            polygons=[list(map(move, rings)) for rings in self.polygons],
            points=move(self.points),
            faces=move(self.faces.reshape(-1, 3)).reshape(-1, 3, 3),
        )

    @contextmanager
    def label_errors(self) -> Iterator[None]:
        """Put the feature's number and name before any refusal in the block."""
        try:
            yield
        except EarthworksError as error:
            name = self.name and f" ({self.name!r})"
            raise EarthworksError(f"Feature {self.number}{name}: {error}") from error


@dataclass(frozen=True)
class FeatureFile:
    features: Sequence[Feature]
    #: None if the file does not say.
    crs: str | None = None
    #: The suffix of the format. For an archive, it is that of the files inside.
    suffix: str = ".geojson"
    #: The metres in a unit of a drawing, if the drawing says.
    unit: float | None = None
    #: The layers of a drawing that are frozen or off.
    hidden: frozenset[str] = frozenset()
    #: The `earthworks` member of a file that Earthworks wrote. Other programs' files have none.
    header: Mapping[str, Any] = field(default_factory=dict)
    #: The paint layers that were in that member, as JSON has them.
    paint: Any = ()
    #: How many features were not read, because they lie far from where they were wanted.
    unread: int = 0
    notes: tuple[str, ...] = ()


def stack_points(points: Sequence[Sequence[float]]) -> Floats:
    """Return loose points as one array, which has heights only if every point has one."""
    size = min((min(len(point), 3) for point in points), default=2)
    return np.array([point[:size] for point in points], dtype=np.float64).reshape(-1, size)


def add_wkb(feature: Feature, wkb: bytes) -> Feature:
    """Return the feature with a geometry that is given in the well-known binary form."""
    stream = io.BytesIO(wkb)
    points: list[list[float]] = []
    lines: list[Floats] = []
    polygons: list[list[Floats]] = []
    # A collection's members follow one another, each with its own header, so one loop reads all.
    while first := stream.read(1):
        order = "<" if first[0] else ">"
        code = _read_count(stream, order)
        extras, kind = divmod(code & ~_HAS_Z, 1000)
        size = 2 + (code >= _HAS_Z or extras in (1, 3))
        columns = size + (extras > 1)
        if kind == _POINT:
            point = struct.unpack(f"{order}{columns}d", stream.read(8 * columns))
            if not np.isnan(point[0]):  # an empty point is NaN
                points.append(list(point[:size]))
        elif kind == _LINE:
            lines.append(_read_line(stream, order, size, columns))
        elif kind in _POLYGONS:
            count = _read_count(stream, order)
            polygons.append([_read_line(stream, order, size, columns) for _ in range(count)])
        elif kind in _COLLECTIONS:
            _read_count(stream, order)
        else:
            raise EarthworksError("Its geometry has curves. Convert them to lines in a GIS")
    lines, polygons = [line for line in lines if len(line)], list(filter(None, polygons))
    return replace(feature, points=stack_points(points), lines=lines, polygons=polygons)


def _read_count(stream: io.BytesIO, order: str) -> int:
    return int(struct.unpack(f"{order}I", stream.read(4))[0])


def _read_line(stream: io.BytesIO, order: str, size: int, columns: int) -> Floats:
    values = np.frombuffer(stream.read(8 * columns * _read_count(stream, order)), f"{order}f8")
    points = values.reshape(-1, columns)[:, :size]
    # For no height, shapefiles write a huge negative number and databases NaN.
    has_heights = (np.abs(points[:, 2:]) < 1e30).all()
    return as_points(points if has_heights else points[:, :2], "its line")
