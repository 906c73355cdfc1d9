"""DXF drawings: what GDAL leaves to be done in reading them, and a writer of polylines.

The writer is our own because GDAL writes no Release 12, which every CAD program reads, and because
Windows on Arm has no pyogrio.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from ...core.arrays import Floats
from ..files import read_start
from .features import Feature

#: The metres in a unit, by the number that the header's `$INSUNITS` has for that unit.
_UNITS = {1: 0.0254, 2: 0.3048, 4: 0.001, 5: 0.01, 6: 1.0, 7: 1000.0, 10: 0.9144, 21: 1200 / 3937}
#: Inches and millimetres. CAD's templates name these, whatever unit the user then draws in.
TEMPLATE_UNITS = _UNITS[1], _UNITS[4]
_LETTERING = re.compile("Dimension|Leader|Text|Attribute|Wipeout")


def read_drawing_unit(path: Path) -> float | None:
    """Return the metres in the unit that a drawing's header names, in text or in binary."""
    header = read_start(path, 1 << 16)
    if found := re.search(rb"\$INSUNITS\s+70\s+(\d{1,3})\s", header):
        return _UNITS.get(int(found[1]))
    binary = re.search(rb"\$INSUNITS\0\x46\0(.)\0", header, re.DOTALL)
    return _UNITS.get(ord(binary[1])) if binary else None


def select_model(features: Iterable[Feature]) -> Iterator[Feature]:
    """Yield features on the drawing's own layers, without paper space or lettering's strokes."""
    for feature in features:
        properties = feature.properties
        is_lettering = feature.parts and _LETTERING.search(properties.get("subclasses", ""))
        if not (properties.get("paperspace") or is_lettering):
            yield replace(feature, layer=properties.get("layer", "0"))


def format_dxf(polylines: Iterable[tuple[str, Floats, float]], unit: float) -> Iterator[str]:
    """Yield the text of a drawing, a piece for each (layer, (n, 2) points, height) of a polyline.

    Coordinates are in units of `unit` metres. A line that ends on its first point is closed.
    The text is pairs of lines: a group's code, and then its value.
    """
    code = next(code for code, metres in _UNITS.items() if metres == unit)
    header = f"9\n$ACADVER\n1\nAC1009\n9\n$INSUNITS\n70\n{code}\n"
    yield f"0\nSECTION\n2\nHEADER\n{header}0\nENDSEC\n0\nSECTION\n2\nENTITIES\n"
    for name, points, z in polylines:
        layer, height, closed = f"8\n{name}", f"30\n{z:.6f}", bool((points[0] == points[-1]).all())
        vertices = "".join(
            f"0\nVERTEX\n{layer}\n10\n{x:.6f}\n20\n{y:.6f}\n{height}\n"
            for x, y in points[: len(points) - closed].tolist()
        )
        opening = f"0\nPOLYLINE\n{layer}\n66\n1\n10\n0.0\n20\n0.0\n{height}\n70\n{closed:d}\n"
        yield f"{opening}{vertices}0\nSEQEND\n{layer}\n"
    yield "0\nENDSEC\n0\nEOF\n"
