"""LandXML: the surfaces of civil engineers' programs. Its points are north, east and height."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from xml.etree import ElementTree

import numpy as np

from ...core.arrays import Floats
from ...core.errors import EarthworksError
from ...core.fitting.scatter import NO_POINTS, Scatter, split_into_segments
from ...core.progress import checkpoint
from ..crs import HEIGHT_UNITS, parse_length_unit
from ..files import explain_damage, read_start
from ..rasters.raster import Hints
from ..vectors.readers import parse_layer_names, require_layers
from .survey import (
    SurveyFile,
    find_repeated_surfaces,
    flag_measured,
    measure_unit_ratio,
    name_stated_crs,
)

LANDXML_SUFFIXES = (".xml", ".landxml")

#: The layer of the points that belong to no surface.
_LOOSE_POINTS = "CgPoints"

Element = ElementTree.Element


@dataclass
class _Surface:
    """A surface as it is read. Points are in the file's order, north first."""

    #: The text of each vertex, by its id; and the ids of the visible triangles' corners.
    vertices: dict[str, str] = field(default_factory=dict)
    corners: list[str] = field(default_factory=list)
    has_faces: bool = False
    #: The data that it was made of.
    points: list[Floats] = field(default_factory=list)
    lines: list[Floats] = field(default_factory=list)

    def add(self, tag: str, element: Element, parent: Element) -> None:
        text, within = element.text or "", _name(parent)
        if tag == "P":
            self.vertices[element.get("id", "").strip()] = text
        elif tag == "F":
            self.has_faces, ids = True, text.split()
            if element.get("i", "0") in ("0", "false"):  # others lie outside its boundary
                for at in range(2, len(ids)):  # a grid's faces have four corners
                    self.corners += ids[0], ids[at - 1], ids[at]
        elif tag == "CgPoint" and len(text.split()) == 3:
            self.vertices[str(len(self.vertices))] = text
        elif tag == "PntList3D" and within in ("DataPoints", "Breakline"):
            (self.points if within == "DataPoints" else self.lines).append(_parse_points(text, 3))
        elif tag == "PntList2D" and within == "Contour":
            height = float(parent.get("elev", "nan"))
            self.lines.append(np.insert(_parse_points(text, 2), 2, height, axis=1))

    def to_scatter(self) -> Scatter:
        """Return its triangles, which have its break lines built in; or else the data for them."""
        vertices = _parse_points(" ".join(self.vertices.values()), 3)
        if len(vertices) != len(self.vertices):
            raise ValueError("a point does not have three numbers")
        if not self.has_faces:
            points = np.concatenate([NO_POINTS, vertices, *self.points])
            lines = (line[flag_measured(line[:, 2])] for line in self.lines)
            return Scatter(points[flag_measured(points[:, 2])], split_into_segments(lines))
        index = {name: at for at, name in enumerate(self.vertices)}
        if missing := next((name for name in self.corners if name not in index), None):
            raise ValueError(f"a face has the point {missing}, which is not there")
        triangles = vertices[[index[name] for name in self.corners]].reshape(-1, 3, 3)
        triangles = triangles[flag_measured(triangles[..., 2]).all(axis=1)]
        return Scatter(surfaces=(triangles,) * bool(len(triangles)))


def read_landxml(path: Path, hints: Hints) -> SurveyFile:
    """Read the surfaces that `layer` names, or else those that make the ground."""
    read_start(path, 1)
    try:
        parts, stated = _read_parts(path)
    except EarthworksError:
        raise
    except (ElementTree.ParseError, ValueError, LookupError) as error:
        raise explain_damage(error) from error
    if not parts:
        raise EarthworksError("It has no surface and no points. Export it again with its surfaces")
    layers, chosen = tuple(parts), parse_layer_names(hints.layer)
    require_layers(chosen, layers)
    notes: tuple[str, ...] = ()
    if chosen:
        names = [name for name in layers if name.casefold() in chosen]
    elif surfaces := {name: it.surfaces[0] for name, it in parts.items() if it.surfaces}:
        others, notes = find_repeated_surfaces(surfaces)
        names = [name for name in surfaces if name not in others]
    else:  # with no triangles to compare, the first is likeliest to be the ground
        names = [next((name for name in layers if name != _LOOSE_POINTS), _LOOSE_POINTS)]
        notes = (f"Took the surface {names[0]!r}. To choose, give the layer",) * (len(layers) > 1)

    crs = None
    if not hints.crs and (system := stated.get("epsgCode") or stated.get("ogcWktCode")):
        crs, unknown = name_stated_crs(f"EPSG:{system}" if system.isdigit() else system)
        notes += unknown
    plan_unit = _parse_unit(stated.get("linearUnit", "meter"))
    height_unit = _parse_unit(stated["elevationUnit"]) if "elevationUnit" in stated else plan_unit
    # No map has a unit such as millimetres, so those become metres here.
    units = [each if each in HEIGHT_UNITS.values() else 1.0 for each in (plan_unit, height_unit)]
    survey = SurveyFile(Scatter(), crs, units[0], units[1], notes, layers)
    scale = measure_unit_ratio(survey, hints) * plan_unit / units[0]
    scale[2] = 1.0 if hints.height_unit else height_unit / units[1]
    scatter = Scatter.join([parts[name] for name in names])
    return survey._replace(scatter=scatter.transform(lambda it: it[:, [1, 0, 2]] * scale))


def _read_parts(path: Path) -> tuple[dict[str, Scatter], dict[str, str]]:
    """Return each surface that has data, by name; and the attributes of the units and the CRS."""
    parts: dict[str, Scatter] = {}
    stated: dict[str, str] = {}
    surface, loose = _Surface(), _Surface()
    for tag, element, parent in _walk(path):
        if tag == "Surface":
            name = element.get("name") or "Surface"
            parts[f"{name} ({len(parts) + 1})" if name in parts else name] = surface.to_scatter()
            surface = _Surface()
        elif tag in ("Metric", "Imperial", "CoordinateSystem"):
            stated |= {key: value.strip() for key, value in element.attrib.items()}
        else:
            (loose if tag == "CgPoint" else surface).add(tag, element, parent)
    parts[_LOOSE_POINTS] = loose.to_scatter()
    return {name: each for name, each in parts.items() if len(each.corners)}, stated


def _walk(path: Path) -> Iterator[tuple[str, Element, Element]]:
    """Yield each element as it ends, with its name and its parent, and then let go of it."""
    parents: list[Element] = []
    with path.open("rb") as file:
        for event, element in ElementTree.iterparse(file, ("start", "end")):
            if event == "start":
                if not parents and _name(element) != "LandXML":
                    raise EarthworksError("This is not LandXML. Export the surface as that")
                parents.append(element)
            elif len(parents) > 1:
                checkpoint()
                yield _name(parents.pop()), element, parents[-1]
                del parents[-1][:]


def _name(element: Element) -> str:
    """Return an element's name without its namespace, which differs between versions."""
    return element.tag.rpartition("}")[2]


def _parse_points(text: str, size: int) -> Floats:
    return np.array(text.replace(",", " ").split(), np.float64).reshape(-1, size)


def _parse_unit(name: str) -> float:
    if unit := parse_length_unit(name):
        return unit
    raise EarthworksError(f"Its unit {name!r} is not known. Export it in metres or feet")
