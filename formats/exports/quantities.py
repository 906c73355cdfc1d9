"""Write the cut and fill of each edit as a CSV table."""

import csv
import math
from collections.abc import Iterable
from pathlib import Path

from ...core.errors import EarthworksError
from ...core.terrain.figures import Volumes
from ..files import label_errors
from ..transaction import Transaction

#: The first bytes of every report.
_OPENING = '"Edit","Cut ('.encode("utf-8-sig")


def write_report(
    rows: Iterable[tuple[str, Volumes]],
    path: Path,
    transaction: Transaction,
    *,
    total: Volumes,
    unit: str = "m",
    scale: float = 1.0,
) -> None:
    """Write a row for each named edit, and the `total` between the ground and the terrain.

    Where edits work over the same ground, a row takes off what they count twice or undo, so that
    every column adds up. `scale` is how many of `unit` make one unit of the volumes' lengths.
    """
    listed = list(rows)
    _require_no_other_kind(path)
    added = sum((volumes for _, volumes in listed), Volumes())
    if not math.isclose(added.area, total.area, rel_tol=1e-6):
        # The net is the same either way, so what is undone is as much cut as fill.
        undone = min(total.cut - added.cut, 0.0)
        listed.append(("Less overlaps", Volumes(undone, undone, total.area - added.area)))
    listed.append(("Total", total))
    headings = [f"{name} ({unit}³)" for name in ("Cut", "Fill", "Net fill")]
    table: list[list[object]] = [["Edit", *headings, f"Area ({unit}²)"]]
    for name, moved in listed:
        cubic = (volume * scale**3 for volume in (moved.cut, moved.fill, moved.net))
        numbers = (float(f"{value:.8g}") for value in (*cubic, moved.area * scale**2))
        table.append([_escape_name(name), *numbers])
    with label_errors(path):
        write_table(transaction.reserve(path), table)


def write_table(path: Path, rows: Iterable[Iterable[object]]) -> None:
    # The byte-order mark is what makes Excel read UTF-8.
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        csv.writer(file, quoting=csv.QUOTE_NONNUMERIC).writerows(rows)


def _require_no_other_kind(path: Path) -> None:
    """A report may have any suffix, but takes the place only of a table or of another report."""
    with label_errors(path):
        if path.suffix.lower() != ".csv" and path.is_file():
            with path.open("rb") as file:
                if file.read(len(_OPENING)) not in (b"", _OPENING):
                    raise EarthworksError("It is not a report. Give a name that ends in .csv")


def _escape_name(name: str) -> str:
    """Spreadsheets run a cell that starts like a formula, and convert one that is like a number."""
    return name if name[:1].isalpha() else f"'{name}"
