"""Draw on a sheet of paper, as SVG. Lengths are millimetres, and y runs down the sheet."""

from xml.etree import ElementTree

import numpy as np
from numpy.typing import ArrayLike

from ...core.arrays import Floats, find_runs

#: The height of ordinary lettering.
LETTERING = 2.5


class Sheet:
    """A sheet of a fixed width, which is cut to its length at the end."""

    def __init__(self, width: float) -> None:
        self._width = width
        self._root = ElementTree.Element("svg", xmlns="http://www.w3.org/2000/svg")
        self._paper = ElementTree.SubElement(self._root, "rect", fill="white")
        self._ink = ElementTree.SubElement(self._root, "g", {"font-family": "Arial, sans-serif"})

    def draw_line(
        self, x: ArrayLike, y: ArrayLike, colour: str, weight: float, *, dashed: bool = False
    ) -> None:
        """Draw a line, which breaks wherever `y` is NaN. One number stands for all the points."""
        points = np.column_stack(np.broadcast_arrays(x, y))
        style = {"fill": "none", "stroke": colour, "stroke-width": f"{weight:g}"}
        style |= {"stroke-dasharray": "1.6 0.8"} if dashed else {}
        for start, stop in find_runs(~np.isnan(points[:, 1])):
            self._add_shape("polyline", points[start:stop], style)

    def shade_between(self, x: Floats, one: Floats, other: Floats, colour: str) -> None:
        """Shade between two lines, except where either is NaN."""
        for start, stop in find_runs(~np.isnan(one + other)):
            first, second = (np.column_stack([x, y])[start:stop] for y in (one, other))
            if (first != second).any():
                self._add_shape("polygon", np.vstack([first, second[::-1]]), {"fill": colour})

    def write(
        self,
        x: float,
        y: float,
        text: str,
        anchor: str = "start",
        *,
        size: float = LETTERING,
        upward: bool = False,
    ) -> None:
        """Write a line of text, with its "start", "middle" or "end" at a place."""
        place = f"translate({x:.2f} {y:.2f})" + " rotate(-90)" * upward
        style = {"transform": place, "text-anchor": anchor, "font-size": f"{size:g}"}
        # XML cannot hold control characters, even escaped.
        printable = "".join(letter if letter.isprintable() else " " for letter in text)
        ElementTree.SubElement(self._ink, "text", style).text = printable

    def finish(self, length: float) -> bytes:
        """Return the file's contents, for a sheet of that length."""
        width, height = f"{self._width:g}", f"{length:.0f}"
        self._paper.attrib |= {"width": width, "height": height}
        self._root.attrib |= {"width": f"{width}mm", "height": f"{height}mm"}
        self._root.set("viewBox", f"0 0 {width} {height}")
        ElementTree.indent(self._root, "")
        return bytes(ElementTree.tostring(self._root, "utf-8", xml_declaration=True))

    def _add_shape(self, kind: str, points: Floats, style: dict[str, str]) -> None:
        listed = " ".join(f"{x:.2f},{y:.2f}" for x, y in points.tolist())
        ElementTree.SubElement(self._ink, kind, style, points=listed)
