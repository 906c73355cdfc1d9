"""Write a corridor's sections as CSV tables, or as a drawing."""

import shutil
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from ...core.checks import require_choice, require_text
from ...core.errors import EarthworksError
from ...core.sections import Sections
from ..files import PathLike, as_path, label_errors
from ..transaction import write_atomically
from .ownership import copy_companions
from .quantities import write_table
from .section_drawing import draw_sections

SECTION_SUFFIXES = (".svg", ".csv")


def write_sections(
    sections: Sections, path: PathLike, *, name: str = "", unit: str = "m"
) -> list[Path]:
    """Write a corridor's `sections` as an .svg drawing, or as .csv tables. Return the files.

    A .csv has a row for each station, and the cross-sections go beside it, in a file whose name
    ends in `_cross_sections`. `name` is a drawing's title. `unit` says what the lengths are in:
    "m" or "ft".
    """
    if not isinstance(sections, Sections):
        raise EarthworksError(f"Give a corridor's sections(), not a {type(sections).__name__}")
    require_text(name, "name")
    require_choice("unit", unit, ("m", "ft"))
    return export_sections([sections], as_path(path), name, unit)


def export_sections(listed: Sequence[Sections], path: Path, name: str, unit: str) -> list[Path]:
    """`write_sections` for one corridor or more. The files of several are numbered from 1."""
    require_section_suffix(path)
    with label_errors(path), TemporaryDirectory() as folder, write_atomically() as transaction:
        files = []
        for number, sections in enumerate(listed, 1):
            stem = f"{path.stem}_{number}" if len(listed) > 1 else path.stem
            files.append(own := Path(folder, stem + path.suffix))
            if path.suffix.lower() == ".svg":
                own.write_bytes(draw_sections(sections, name, unit))
            else:
                files.append(beside := own.with_stem(f"{stem}_cross_sections"))
                write_table(own, _list_stations(sections, unit))
                write_table(beside, _list_offsets(sections, unit))
        # Only the file that the user has named may replace one that is not ours.
        if len(listed) > 1:
            return copy_companions(path, files, transaction)
        shutil.copyfile(files[0], transaction.reserve(path))
        return [path, *copy_companions(path, files[1:], transaction)]


def require_section_suffix(path: Path) -> None:
    with label_errors(path):
        if path.suffix.lower() not in SECTION_SUFFIXES:
            raise EarthworksError("Sections are written as .svg or .csv. Change the suffix")


def _list_stations(sections: Sections, unit: str) -> list[list[object]]:
    x, y, levels = sections.points.T
    columns = {
        f"Station ({unit})": sections.stations,
        f"X ({unit})": x,
        f"Y ({unit})": y,
        f"Ground ({unit})": sections.ground,
        f"Design ({unit})": levels,
        "Grade (%)": 100 * sections.grades,
        "Bank (%)": 100 * sections.banks,
        f"Width ({unit})": sections.widths,
        f"Cut area ({unit}²)": sections.cut_areas,
        f"Fill area ({unit}²)": sections.fill_areas,
        f"Cut ({unit}³)": sections.cut,
        f"Fill ({unit}³)": sections.fill,
        f"Mass haul ({unit}³)": sections.haul,
    }
    rows = zip(_list_cells(np.column_stack([*columns.values()])), sections.kinds, strict=True)
    return [[*columns, "Structure"], *([*cells, kind] for cells, kind in rows)]


def _list_offsets(sections: Sections, unit: str) -> list[list[object]]:
    rows: list[list[object]] = [
        [f"{name} ({unit})" for name in ("Station", "Offset", "Ground", "Finished")]
    ]
    for station, cross in zip(sections.stations, sections.cross, strict=True):
        rows += _list_cells(np.column_stack(np.broadcast_arrays(station, *cross)))
    return rows


def _list_cells(table: np.ndarray) -> list[list[object]]:
    """Return rows of numbers to three places, with an empty cell for NaN."""
    return list(np.where(np.isnan(table), "", (table.round(3) + 0.0).astype(object)).tolist())
