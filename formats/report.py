"""Write a table of quantities as CSV."""

import csv
import math
from collections.abc import Iterable
from pathlib import Path

from ..core.errors import EarthworksError
from ..core.terrain.volumes import Volumes
from .drafts import replacing
from .files import PathLike, naming

_OPENING = '"Edit","Cut ('.encode("utf-8-sig")


def write_report(
    rows: Iterable[tuple[str, Volumes]],
    path: PathLike,
    *,
    total: Volumes,
    unit: str = "m",
    scale: float = 1.0,
) -> None:
    """One row for each named edit, and the `total` between the ground and the finished terrain.

    Where edits work over the same ground, a row takes off what they count twice or undo, so that
    every column adds up. `scale` is the units in one of the terrain's.
    """
    path, listed = Path(path), list(rows)
    _require_no_other_kind(path)
    added = sum((volumes for _, volumes in listed), Volumes())
    if not math.isclose(added.area, total.area, rel_tol=1e-6):
        # The net is the same either way, so what is undone is as much cut as fill.
        undone = min(total.cut - added.cut, 0.0)
        listed.append(("Less overlaps", Volumes(undone, undone, total.area - added.area)))
    listed.append(("Total", total))
    headings = [f"{name} ({unit}³)" for name in ("Cut", "Fill", "Net fill")]
    # The byte-order mark is what makes Excel read UTF-8.
    with (
        naming(path),
        replacing() as drafts,
        drafts.of(path).open("w", encoding="utf-8-sig", newline="") as file,
    ):
        writer = csv.writer(file, quoting=csv.QUOTE_NONNUMERIC)
        writer.writerow(["Edit", *headings, f"Area ({unit}²)"])
        for name, moved in listed:
            cubic = (volume * scale**3 for volume in (moved.cut, moved.fill, moved.net))
            numbers = (float(f"{value:.8g}") for value in (*cubic, moved.area * scale**2))
            writer.writerow([_as_text(name), *numbers])


def _require_no_other_kind(path: Path) -> None:
    """A report may have any suffix, but takes the place only of a table or of another report."""
    with naming(path):
        if path.suffix.lower() != ".csv" and path.is_file():
            with path.open("rb") as file:
                if file.read(len(_OPENING)) not in (b"", _OPENING):
                    raise EarthworksError("It is not a report. Give a name that ends in .csv")


def _as_text(name: str) -> str:
    """Spreadsheets run what starts like a formula, and convert what starts like a number."""
    return name if name[:1].isalpha() else f"'{name}"
