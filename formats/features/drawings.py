"""What GDAL leaves to be said of a DXF drawing."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from .plain import Feature

#: The metres in a unit, by the number that `$INSUNITS` has for it.
_UNITS = {1: 0.0254, 2: 0.3048, 4: 0.001, 5: 0.01, 6: 1.0, 7: 1000.0, 10: 0.9144, 21: 1200 / 3937}
#: Inches and millimetres: CAD's templates name these, whatever unit the user then draws in.
TEMPLATE_UNITS = _UNITS[1], _UNITS[4]
_LETTERING = re.compile("Dimension|Leader|Text|Attribute|Wipeout")


def unit_of(path: Path) -> float | None:
    with path.open("rb") as file:
        header = file.read(1 << 16)
    if found := re.search(rb"\$INSUNITS\s+70\s+(\d{1,3})\s", header):
        return _UNITS.get(int(found[1]))
    binary = re.search(rb"\$INSUNITS\0\x46\0(.)\0", header, re.DOTALL)
    return _UNITS.get(ord(binary[1])) if binary else None


def drawn(features: Iterable[Feature]) -> Iterator[Feature]:
    """The model on its own layers, without the sheet's frame or the strokes of its dimensions."""
    for feature in features:
        properties = feature.properties
        if not properties.get("paperspace"):
            if feature.parts and _LETTERING.search(properties.get("subclasses", "")):
                continue
            yield replace(feature, layer=properties.get("layer", "0"))
