"""The file beside an export, with what an image cannot hold: size, range and place.

It also has a hash of each file that was written, by its suffix. An ASCII grid's has only those,
and so has a mesh's, by name.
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
from ...core.field.grid import Grid
from ...core.field.map_position import MapPosition
from .. import migration
from ..files import damaged, naming, parse_json, require_version
from ..migration import FORMAT_VERSION


@dataclass(frozen=True)
class Sidecar:
    grid: Grid
    #: The heights of the lowest and highest value that the file's type holds.
    height_range: tuple[float, float]
    south_first: bool
    map_position: MapPosition | None
    is_mask: bool = False

    def members(self, engine: Mapping[str, str]) -> dict[str, Any]:
        """What the file says, with the values to type into an engine."""
        return {
            "rows": self.grid.shape[0],
            "columns": self.grid.shape[1],
            "cell_size": self.grid.cell_size,
            "origin": self.grid.origin,
            "height_range": self.height_range,
            "first_row": "south" if self.south_first else "north",
            "map_position": asdict(self.map_position) if self.map_position else None,
            "mask": self.is_mask,
            "engine": dict(engine),
        }


def sidecar_text(members: Mapping[str, Any], hashes: Mapping[str, str]) -> str:
    return json.dumps({"earthworks": FORMAT_VERSION, **members, "sha256": hashes}, indent=2) + "\n"


def hash_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def sidecar_path(path: Path) -> Path:
    return path.with_name(path.name + ".json")


def is_own_sidecar(image: Path) -> bool:
    return _own_content(image) is not None


def vouches_for(image: Path, file: Path) -> bool:
    """Whether `file`, which is the image or a companion, is as it was written with the sidecar."""
    known = hashes_in(image).get(file.suffix.lower())
    return known is not None and file.is_file() and known == hash_of(file)


def hashes_in(image: Path) -> dict[str, Any]:
    """Those of its sidecar, if that is ours."""
    hashes = (_own_content(image) or {}).get("sha256")
    return hashes if isinstance(hashes, dict) else {}


def _own_content(image: Path) -> dict[str, Any] | None:
    try:
        return _content(sidecar_path(image))
    except EarthworksError:  # what cannot be read proves nothing
        return None


def _content(path: Path) -> dict[str, Any] | None:
    with naming(path):
        content = parse_json(path.read_bytes()) if path.is_file() else None
    return content if isinstance(content, dict) and "earthworks" in content else None


def read_sidecar(image: Path) -> Sidecar | None:
    """None if there is no file beside `image` that describes it, or if it is another program's."""
    path = sidecar_path(image)
    if image.suffix.lower() == ".asc" or (content := _content(path)) is None:
        return None
    with naming(path):
        require_version(content["earthworks"], FORMAT_VERSION)
        try:
            (x, y), (low, high) = as_points([content["origin"], content["height_range"]], "it")
            position = content["map_position"]
            shape = int(content["rows"]), int(content["columns"])
            return Sidecar(
                Grid(shape, as_cell_size(content["cell_size"]), (float(x), float(y))),
                (float(low), float(high)),
                content["first_row"] == "south",
                _position(**migration.map_position(position)) if position else None,
                content.get("mask") is True,
            )
        except KeyError as error:
            raise damaged(f"it has no {error}") from error
        except (ValueError, TypeError, OverflowError) as error:
            raise damaged(error) from error


def _position(
    transform: list[float], crs: str | None, height_unit: float, no_data: float | None
) -> MapPosition:
    a, b, c, d, e, f = as_numbers(transform, "transform").tolist()
    if not (a * e - b * d and isinstance(crs or "", str)):
        raise EarthworksError("its map position is no position")
    if not (1e-3 <= height_unit <= 1e3 and abs(no_data or 0) <= float(np.finfo(np.float32).max)):
        raise EarthworksError("its unit of height or its mark for no data is out of range")
    no_data = None if no_data is None else float(no_data)
    return MapPosition((a, b, c, d, e, f), crs, float(height_unit), no_data)
