"""The sidecar of an export, such as hills.png.json: what an image cannot hold.

It gives the size, the range of heights and the place on the map. It also has a hash of each file
that was written, by suffix, which proves that the file is ours to replace. The sidecar of an ASCII
grid has only those hashes. So has that of a mesh or of sections, where they go by name.
"""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ...core.checks import as_cell_size, as_numbers, as_points
from ...core.errors import EarthworksError
from ...core.field.grid import Grid, MapPosition
from ..files import explain_damage, label_errors, parse_json, require_version
from ..migration import FORMAT_VERSION, upgrade_map_position


@dataclass(frozen=True)
class Sidecar:
    grid: Grid
    #: The heights of the lowest and highest value that the file's type holds.
    height_range: tuple[float, float]
    south_first: bool
    map_position: MapPosition | None
    is_mask: bool = False

    def to_json(self) -> dict[str, Any]:
        return {
            "rows": self.grid.shape[0],
            "columns": self.grid.shape[1],
            "cell_size": self.grid.cell_size,
            "origin": self.grid.origin,
            "height_range": self.height_range,
            "first_row": "south" if self.south_first else "north",
            "map_position": asdict(self.map_position) if self.map_position else None,
            "mask": self.is_mask,
        }


def name_sidecar(path: Path) -> Path:
    return path.with_name(path.name + ".json")


def format_sidecar(members: Mapping[str, Any], hashes: Mapping[str, str]) -> str:
    return json.dumps({"earthworks": FORMAT_VERSION, **members, "sha256": hashes}, indent=2) + "\n"


def hash_file(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def read_hashes(path: Path) -> dict[str, Any] | None:
    """Return the hashes in the sidecar of `path`, or None if it has no sidecar that is ours."""
    try:
        content = _read_content(name_sidecar(path))
    except EarthworksError:  # a file that cannot be read does not prove to be ours
        return None
    if content is None:
        return None
    return content["sha256"] if isinstance(content.get("sha256"), dict) else {}


def read_sidecar(image: Path) -> Sidecar | None:
    """Return None if no sidecar describes `image`, or if that name is another program's file."""
    path = name_sidecar(image)
    if image.suffix.lower() == ".asc" or (content := _read_content(path)) is None:
        return None
    with label_errors(path):
        require_version(content["earthworks"], FORMAT_VERSION)
        try:
            (x, y), (low, high) = as_points([content["origin"], content["height_range"]], "it")
            position = content["map_position"]
            shape = int(content["rows"]), int(content["columns"])
            return Sidecar(
                Grid(shape, as_cell_size(content["cell_size"]), (float(x), float(y))),
                (float(low), float(high)),
                content["first_row"] == "south",
                _make_position(**upgrade_map_position(position)) if position else None,
                content.get("mask") is True,
            )
        except KeyError as error:
            raise explain_damage(f"it has no {error}") from error
        except (ValueError, TypeError, OverflowError) as error:
            raise explain_damage(error) from error


def _read_content(path: Path) -> dict[str, Any] | None:
    with label_errors(path):
        content = parse_json(path.read_bytes()) if path.is_file() else None
    return content if isinstance(content, dict) and "earthworks" in content else None


def _make_position(
    transform: list[float], crs: str | None, height_unit: float, no_data: float | None
) -> MapPosition:
    a, b, c, d, e, f = as_numbers(transform, "transform").tolist()
    if not (a * e - b * d and isinstance(crs or "", str)):
        raise EarthworksError("its map position is no position")
    if not (1e-3 <= abs(height_unit) <= 1e3 and abs(no_data or 0) <= float(np.finfo("f4").max)):
        raise EarthworksError("its unit of height or its mark for no data is out of range")
    no_data = None if no_data is None else float(no_data)
    return MapPosition((a, b, c, d, e, f), crs, float(height_unit), no_data)
