"""Draw a corridor's sections to scale, on one long sheet.

The long section is cut into strips that fit the sheet. Each stands on its own datum, over a table
of levels and volumes and a mass-haul diagram. The cross-sections follow in rows.
"""

import math
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from ...core.arrays import Floats
from ...core.sections import Sections
from .svg import LETTERING, Sheet

#: In millimetres: the width of an A2 sheet, its margin, and the two sides of a strip's graph.
_WIDTH, _MARGIN, _LEFT, _RIGHT = 594.0, 15.0, 58.0, 568.0
#: The least distance between stations, and the heights of a graph, a row of the table and the haul.
_PITCH, _GRAPH, _ROW, _HAUL = 5.0, 120.0, 15.0, 30.0
#: The cross-sections in a row, and the most that each may take up on the sheet.
_COLUMNS, _CROSS_WIDTH, _CROSS_HEIGHT = 4, 125.0, 90.0
#: The share of the cross-sections that their common scale must suit.
_USUAL_SHARE = 0.75
#: Heights are never drawn more than this many times too large.
_EXAGGERATION = 10
_INK, _GRID, _GROUND, _DESIGN = "#000000", "#c8c8c8", "#2e7031", "#c01818"
_CUT, _FILL, _STRUCTURES = "#f6c9a8", "#b9d7f0", {"bridge": "#606060", "tunnel": "#b9a9d0"}
#: In metres: how deep a deck is drawn, and how high a tunnel. They are symbols, and not designs.
_DEPTHS = {"bridge": -1.5, "tunnel": 5.3}
#: The millimetres in each unit.
_MILLIMETRES = {"m": 1000.0, "ft": 304.8}


def format_chainage(station: float, unit: str) -> str:
    """Write a station as surveyors do: in kilometres and metres, or in hundreds of feet and feet.

    >>> format_chainage(1020, "m"), format_chainage(999.999, "m"), format_chainage(1020.5, "ft")
    ('1+020', '1+000', '10+20.5')
    """
    digits = 3 if unit == "m" else 2
    whole, rest = divmod(round(station, 2), 10**digits)
    return f"{whole:.0f}+" + f"{rest:0{digits + 3}.2f}".rstrip("0").rstrip(".")


def draw_sections(sections: Sections, name: str, unit: str) -> bytes:
    """Return the SVG file of some sections, whose lengths are in "m" or "ft"."""
    drawing = _Drawing(Sheet(_WIDTH), sections, unit)
    top = drawing.draw_title(name)
    top = drawing.draw_long_section(top)
    return drawing.sheet.finish(drawing.draw_cross_sections(top) + _MARGIN)


def _list_round_numbers(near: float) -> list[float]:
    """Return the round numbers around a positive one, from the smallest up."""
    power = math.floor(math.log10(near))
    return [float(f"{digit}e{power}") for digit in (1, 2, 2.5, 5, 10)]


def _round_up(number: float) -> float:
    return next(each for each in _list_round_numbers(number) if each >= number * (1 - 1e-9))


def _round_down(number: float) -> float:
    return max(each for each in _list_round_numbers(number) if each <= number * (1 + 1e-9))


def _format_number(value: float, digits: int) -> str:
    return "" if math.isnan(value) else f"{value:z.{digits}f}"


@dataclass(frozen=True)
class _Axes:
    """Places on the sheet: `start` lies at `left`, and `datum` at `bottom`."""

    left: float
    bottom: float
    start: float
    datum: float
    #: The millimetres for each unit along, and for each unit up.
    along: float
    up: float

    def x(self, places: Floats | float) -> Floats:
        return np.asarray(self.left + (places - self.start) * self.along)

    def y(self, heights: Floats | float) -> Floats:
        return np.asarray(self.bottom - (heights - self.datum) * self.up)


@dataclass(frozen=True)
class _Drawing:
    """Each `draw_` method that takes the `top` of some free paper returns the next such top."""

    sheet: Sheet
    sections: Sections
    unit: str

    def draw_title(self, name: str) -> float:
        sheet, sections, unit = self.sheet, self.sections, self.unit
        cut, fill = sections.cut.sum(), sections.fill.sum()
        sheet.write(_MARGIN, _MARGIN + 5, name or "Sections", size=7)
        totals = (
            f"Length {sections.stations[-1]:,.2f} {unit}. Cut {cut:,.0f} {unit}³, "
            f"fill {fill:,.0f} {unit}³, net fill {fill - cut:z,.0f} {unit}³. "
            "Volumes are in place, from the chainage before, and leave out decks and bores. "
            f"The scales hold when the sheet is {_WIDTH:g} mm wide."
        )
        sheet.write(_MARGIN, _MARGIN + 12, totals, size=3)
        keys = {"Ground": _GROUND, "Design": _DESIGN, "Cut": _CUT, "Fill": _FILL}
        keys |= {kind.title(): colour for kind, colour in _STRUCTURES.items()}
        for place, (label, colour) in enumerate(keys.items()):
            x, weight = _MARGIN + 28 * place, 0.5 if colour in (_GROUND, _DESIGN) else 3
            sheet.draw_line([x, x + 8], _MARGIN + 18, colour, weight)
            sheet.write(x + 10, _MARGIN + 19, label)
        return _MARGIN + 32

    def draw_long_section(self, top: float) -> float:
        stations, long, size = self.sections.stations, self.sections.long, _MILLIMETRES[self.unit]
        interval, room = float(stations[1]), _RIGHT - _LEFT
        along = min(_round_up(stations[-1] * size / room), _round_down(interval * size / _PITCH))
        ends = [
            *range(0, len(stations) - 1, int(room * along / size / interval)),
            len(stations) - 1,
        ]
        strips = [slice(first, last + 1) for first, last in pairwise(ends)]
        ranges = []
        for strip in strips:
            shown = (long.stations >= stations[strip][0]) & (long.stations <= stations[strip][-1])
            heights = np.append(long.ground[shown], long.levels[shown])
            ranges.append((float(np.nanmin(heights)), float(np.nanmax(heights))))
        up = _round_up(max(np.ptp(ranges, axis=1).max() * size / _GRAPH, along / _EXAGGERATION))
        heading = f"Long section. Horizontal scale 1:{along:,g}, vertical scale 1:{up:,g}"
        self.sheet.write(_MARGIN, top, heading, size=4.5)
        step = _round_up(10 * up / size)
        for strip, (low, high) in zip(strips, ranges, strict=True):
            levels = np.arange(math.floor(low / step - 0.5), math.ceil(high / step) + 1.0) * step
            bottom = top + 16 + np.ptp(levels) * size / up
            axes = _Axes(_LEFT, bottom, stations[strip][0], levels[0], size / along, size / up)
            self._draw_graph(axes, stations[strip], np.asarray(levels))
            top = self._draw_haul(axes, strip, self._draw_table(axes, strip))
        return top + 16

    def _draw_graph(self, axes: _Axes, stations: Floats, levels: Floats) -> None:
        sheet, long, ends = self.sheet, self.sections.long, stations[[0, -1]]
        shown = (long.stations >= ends[0]) & (long.stations <= ends[1])
        along, ground, design = long.stations[shown], long.ground[shown], long.levels[shown]
        built = design.copy()
        for start, end in self.sections.gaps:
            built[(along > start) & (along < end)] = np.nan
        self._shade_earth(axes, along, ground, built)
        for level in levels.tolist():
            sheet.draw_line(axes.x(ends), axes.y(level), _GRID, 0.13)
            label = f"{level:g}" if level > axes.datum else f"Datum {level:g} {self.unit}"
            sheet.write(_LEFT - 4, float(axes.y(level)) - 0.6, label, "end")
        for x in axes.x(stations):
            sheet.draw_line(x, axes.y(levels[[0, -1]]), _GRID, 0.13)
        top = float(axes.y(levels[-1])) - 2
        for kind, start, end in long.structures:
            if (on := (along >= start) & (along <= end)).sum() > 1:
                self._draw_structure(axes, kind, along[on], design[on])
                sides = axes.x(along[on][[0, -1]])
                sheet.draw_line(sides[[0, 0, 1, 1]], top + np.array([2, 0, 0, 2]), _INK, 0.25)
                span = " to ".join(format_chainage(each, self.unit) for each in (start, end))
                sheet.write(sides.mean(), top - 4, kind.title(), "middle")
                # A short structure's chainages would run into those of the next.
                if np.ptp(sides) > len(span):
                    sheet.write(sides.mean(), top - 1, span, "middle", size=2)
        sheet.draw_line(axes.x(along), axes.y(ground), _GROUND, 0.3)
        sheet.draw_line(axes.x(along), axes.y(design), _DESIGN, 0.35, dashed=True)
        sheet.draw_line(axes.x(along), axes.y(built), _DESIGN, 0.5)

    def _draw_table(self, axes: _Axes, strip: slice) -> float:
        sheet, found, unit = self.sheet, self.sections, self.unit
        levels = found.points[:, 2]
        columns = {
            f"Design level ({unit})": (levels, 2),
            f"Ground level ({unit})": (found.ground, 2),
            f"Design less ground ({unit})": (levels - found.ground, 2),
            "Gradient (%)": (100 * found.grades, 1),
            f"Cut ({unit}³)": (found.cut, 0),
            f"Fill ({unit}³)": (found.fill, 0),
        }
        rows = {
            label: [_format_number(value, digits) for value in values[strip]]
            for label, (values, digits) in columns.items()
        }
        rows["Chainage"] = [format_chainage(each, unit) for each in found.stations[strip]]
        places = axes.x(found.stations[strip])
        # The last interval may be short, and then its figures stand aside.
        places[-1] = max(places[-1], places[-2] + 1.2 * LETTERING)
        sides, top = [_MARGIN, places[-1] + 3], axes.bottom
        for label, cells in rows.items():
            sheet.draw_line(sides, top, _INK, 0.25)
            sheet.write(_MARGIN, top + _ROW / 2 + 1, label)
            for x, cell in zip(places.tolist(), cells, strict=True):
                sheet.write(x + 0.9, top + _ROW - 1.2, cell, upward=True)
            top += _ROW
        sheet.draw_line(sides, top, _INK, 0.25)
        return top

    def _draw_haul(self, axes: _Axes, strip: slice, top: float) -> float:
        """Draw the running total of cut less fill, to the same scale on every strip."""
        haul, x = self.sections.haul, axes.x(self.sections.stations[strip])
        low, high = float(haul.min()), float(haul.max())
        bottom = top + 5 + _HAUL
        axes = _Axes(_LEFT, bottom, 0, low, 1, _HAUL / max(high - low, 1))
        self.sheet.write(_MARGIN, bottom - _HAUL / 2, f"Mass haul ({self.unit}³)")
        self.sheet.write(_MARGIN, bottom - _HAUL / 2 + 4, "cut less fill")
        for value in (0.0, *(each for each in (low, high) if abs(each) * axes.up > LETTERING)):
            self.sheet.draw_line(x[[0, -1]], axes.y(value), _GRID if value else _INK, 0.13)
            self.sheet.write(_LEFT - 4, float(axes.y(value)) + 0.9, f"{value:,.0f}", "end")
        self.sheet.draw_line(x, axes.y(haul[strip]), _INK, 0.35)
        return bottom + 4

    def draw_cross_sections(self, top: float) -> float:
        """They share one scale, but for the few that are too large for it."""
        found, size = self.sections, _MILLIMETRES[self.unit]
        grounds, ranges = zip(*map(self._frame_cross_section, range(len(found.cross))), strict=True)
        widths, heights = [np.ptp(each.offsets) for each in found.cross], np.ptp(ranges, axis=1)
        needed = size * np.maximum(np.divide(widths, _CROSS_WIDTH), heights / _CROSS_HEIGHT)
        usual = _round_up(float(np.quantile(needed, _USUAL_SHARE)))
        scales = [max(usual, _round_up(each)) for each in needed]
        heading = f"Cross-sections, looking up the chainage. Scale 1:{usual:,g}, unless noted"
        self.sheet.write(_MARGIN, top, heading, size=4.5)
        top, pitch = top + 8, (_WIDTH - 2 * _MARGIN) / _COLUMNS
        for first in range(0, len(scales), _COLUMNS):
            row = range(first, min(first + _COLUMNS, len(scales)))
            datums = [math.floor(ranges[index][0] - scales[index] / size) for index in row]
            bottom = (
                top
                + 3
                + size * max((ranges[it][1] - datums[it - first]) / scales[it] for it in row)
            )
            for column, index in enumerate(row):
                middle, per_unit = found.cross[index].offsets[[0, -1]].mean(), size / scales[index]
                left = _MARGIN + (column + 0.5) * pitch
                axes = _Axes(left, bottom, middle, datums[column], per_unit, per_unit)
                note = f"(1:{scales[index]:,g})" if scales[index] != usual else ""
                self._draw_cross_section(axes, index, grounds[index], note)
            top = bottom + 24
        return top

    def _frame_cross_section(self, index: int) -> tuple[Floats, tuple[float, float]]:
        """Return the ground that is shown of a cross-section, and its lowest and highest points.

        The ground is left out if it is untouched and far from a bridge or a tunnel.
        """
        found = self.sections
        (offsets, ground, finished), level = found.cross[index], found.points[index, 2]
        moved = np.abs(finished - ground) > 0
        if not (moved | (np.abs(ground - level) < 2 * np.ptp(offsets))).any():
            ground = np.full(len(ground), np.nan)
        outer = level + self._get_depth(found.kinds[index])
        heights = np.concatenate([ground, finished[moved], [level, outer]])
        return ground, (float(np.nanmin(heights)), float(np.nanmax(heights)))

    def _draw_cross_section(self, axes: _Axes, index: int, ground: Floats, note: str) -> None:
        sheet, found, unit = self.sheet, self.sections, self.unit
        (offsets, whole, finished), level = found.cross[index], found.points[index, 2]
        self._shade_earth(axes, offsets, whole, finished)
        sheet.draw_line(
            axes.x(0.0), [axes.bottom, float(axes.y(level)) - 3], _INK, 0.13, dashed=True
        )
        sheet.draw_line(axes.x(offsets), axes.y(ground), _GROUND, 0.3)
        moved = np.convolve(np.abs(finished - whole) > 0, [1, 1, 1], "same") > 0
        shown = np.where(moved & ~np.isnan(ground), finished, np.nan)
        sheet.draw_line(axes.x(offsets), axes.y(shown), _DESIGN, 0.5)
        if kind := found.kinds[index]:
            sides = np.array([-0.5, 0.5]) * found.widths[index]
            heights = level - sides * found.banks[index]
            self._draw_structure(axes, kind, sides, heights)

        sheet.draw_line(axes.x(offsets[[0, -1]]), axes.bottom, _INK, 0.25)
        step = _round_up(9 / axes.along)
        for tick in range(math.ceil(offsets[0] / step), math.floor(offsets[-1] / step) + 1):
            x = float(axes.x(tick * step))
            sheet.draw_line(x, [axes.bottom, axes.bottom + 1], _INK, 0.25)
            sheet.write(x, axes.bottom + 3.4, f"{tick * step:g}", "middle", size=2)
        title = f"{format_chainage(found.stations[index], unit)} {kind} {note}"
        sheet.write(axes.left, axes.bottom + 8.5, " ".join(title.split()), "middle", size=3.5)
        under = _format_number(found.ground[index], 2) or "unknown"
        levels = f"Design {level:.2f}, ground {under}, datum {axes.datum:g} {unit}"
        sheet.write(axes.left, axes.bottom + 12.5, levels, "middle")
        areas = f"Cut {found.cut_areas[index]:.1f}, fill {found.fill_areas[index]:.1f} {unit}²"
        sheet.write(axes.left, axes.bottom + 16, areas, "middle")

    def _shade_earth(self, axes: _Axes, places: Floats, ground: Floats, design: Floats) -> None:
        for choose, colour in (np.minimum, _CUT), (np.maximum, _FILL):
            other = axes.y(choose(ground, design))
            self.sheet.shade_between(axes.x(places), axes.y(ground), other, colour)

    def _draw_structure(self, axes: _Axes, kind: str, places: Floats, levels: Floats) -> None:
        outer = axes.y(levels + self._get_depth(kind))
        self.sheet.shade_between(axes.x(places), axes.y(levels), outer, _STRUCTURES[kind])
        self.sheet.draw_line(axes.x(places), axes.y(levels), _DESIGN, 0.5)

    def _get_depth(self, kind: str) -> float:
        return _DEPTHS.get(kind, 0.0) * _MILLIMETRES["m"] / _MILLIMETRES[self.unit]
