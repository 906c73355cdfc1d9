"""What GDAL leaves to be said of a DXF drawing."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from .plain import Feature

#: The metres in a unit, by the number that `$INSUNITS` has for it.
_UNITS = {1: 0.0254, 2: 0.3048, 4: 0.001, 5: 0.01, 6: 1.0, 7: 1000.0, 10: 0.9144, 21: 1200 / 3937}
_LETTERING = re.compile("Dimension|Leader|Text|Attribute|Wipeout")


def unit_of(path: Path) -> float | None:
    with path.open("rb") as file:
        found = re.search(rb"\$INSUNITS\s+70\s+(\d{1,3})\s", file.read(1 << 16))
    return _UNITS.get(int(found[1])) if found else None


def drawn(features: Iterable[Feature]) -> Iterator[Feature]:
    """The model on its own layers, without the sheet's frame or the strokes of its dimensions."""
    for feature in features:
        properties = feature.properties
        if not properties.get("paperspace"):
            if feature.parts and _LETTERING.search(properties.get("subclasses", "")):
                continue
            yield replace(feature, layer=properties.get("layer", "0"))
