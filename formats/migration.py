"""Bring what format 1 stored up to date: edits files, presets, companions and map positions.

Only this module and `scene/migration.py`, which does the same for .blend files, know of old forms.
"""

import json
import struct
import warnings
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from ..core.apply.layer_options import Colour
from ..core.errors import EarthworksError
from .crs import shorten_crs
from .files import parse_json, require_version
from .libraries import import_library

#: Raise this, and add a step here, when stored data changes its meaning or an option its default.
FORMAT_VERSION = 2

#: What format 1 took an option to be if a file lacked it, where a new edit may start otherwise.
#: Its roads had no type, no banking and no bridges or tunnels of their own making.
_DEFAULTS_IN_1 = {
    "meet": False,
    "independent": False,
    "road_type": "",
    "design_speed": None,
    "bridge_height": None,
    "tunnel_depth": None,
}
#: The colours of format 1's standard paint layers, and those that any other name had one of.
_COLOURS_IN_1 = {
    "ground": (0.2, 0.29, 0.09),
    "cut": (0.5, 0.43, 0.33),
    "fill": (0.36, 0.25, 0.14),
    "road": (0.09, 0.09, 0.1),
    "bed": (0.16, 0.24, 0.28),
}
_OTHERS_IN_1 = (0.5, 0.38, 0.17), (0.4, 0.16, 0.09), (0.45, 0.45, 0.43), (0.3, 0.24, 0.3)


def imply_colour(layer: str) -> Colour:
    """Return the colour that a paint layer had in format 1."""
    return _COLOURS_IN_1.get(layer) or _OTHERS_IN_1[zlib.crc32(layer.encode()) % len(_OTHERS_IN_1)]


def imply_options(version: object) -> dict[str, Any]:
    """Return the options that edits of some format have unless they say otherwise."""
    require_version(version, FORMAT_VERSION)
    return dict(_DEFAULTS_IN_1) if version == 1 else {}


def upgrade_preset(saved: Mapping[str, Any]) -> dict[str, Any]:
    """Return the options of a saved preset. One of format 1 names no version."""
    options = dict(saved)
    return imply_options(options.pop("version", 1)) | options


def upgrade_map_position(stored: Mapping[str, Any]) -> dict[str, Any]:
    """Return the fields of a `MapPosition`. Format 1 could keep a GeoTIFF's keys beside its CRS."""
    fields = dict(stored)
    if keys := fields.pop("geo_keys", None):
        fields["crs"] = _convert_keys(keys) or fields["crs"]
    return fields


def upgrade_level_hashes(manifest: Mapping[str, Any], folder: Path) -> dict[str, str]:
    """Return the hash of each file of a level. Format 1 left the heights' to their sidecar."""
    hashes, heights = dict(manifest["sha256"]), Path(str(manifest.get("heights")))
    companion = folder / f"{heights.name}.json"
    if heights.name not in hashes and companion.is_file():
        match parse_json(companion.read_bytes()):
            case {"earthworks": 1, "sha256": dict(by_suffix)} if heights.suffix in by_suffix:
                hashes[heights.name] = by_suffix[heights.suffix]
    return hashes


def _convert_keys(geo_keys: str) -> str | None:
    """Return the CRS that some GeoTIFF keys describe, unless that is a site's own grid."""
    rasterio = import_library("rasterio", "A map position from a GeoTIFF")
    with warnings.catch_warnings(), rasterio.Env(GTIFF_REPORT_COMPD_CS="YES"):
        warnings.simplefilter("ignore", rasterio.errors.NotGeoreferencedWarning)
        with rasterio.MemoryFile(_make_tiff(geo_keys)) as memory, memory.open() as file:
            wkt = file.crs.to_wkt(version="WKT2_2019") if file.crs else None
    return shorten_crs(wkt) if wkt and "ENGCRS[" not in wkt else None


def _make_tiff(geo_keys: str) -> bytes:
    """Return a TIFF of one sample that has some GeoTIFF keys, for GDAL to make a CRS of."""
    # Each key is four shorts: its code, the tag that holds its value, a count, and an offset.
    directory, doubles, texts = [], b"", b""
    try:
        for code, value in sorted((int(k), v) for k, v in dict(json.loads(geo_keys)).items()):
            if isinstance(value, str):
                directory += [code, 34737, len(value) + 1, len(texts)]
                texts += value.encode("ascii", "replace") + b"|"
            elif isinstance(value, int):
                directory += [code, 0, 1, value]
            else:
                directory += [code, 34736, np.size(value), len(doubles) // 8]
                doubles += np.array(value, "<f8").tobytes()
        keys = struct.pack(f"<{len(directory) + 4}H", 1, 1, 0, len(directory) // 4, *directory)
    except (ValueError, TypeError, OverflowError, struct.error) as error:
        raise EarthworksError(f"Its stored GeoTIFF keys are damaged ({error})") from error
    data, tags = b"", [(code, 4, 1, 1) for code in (256, 257, 273, 279)]  # the size, and a strip
    for code, kind, size, part in (
        (34735, 3, 2, keys),
        (34736, 12, 8, doubles),
        (34737, 2, 1, texts),
    ):
        tags.append((code, kind, len(part) // size + 8, 8 + len(data)))
        data += part + bytes(8 * size)
    table = b"".join(struct.pack("<HHII", *tag) for tag in tags)
    header = struct.pack("<4sI", b"II*", 8 + len(data))
    return header + data + struct.pack("<H", len(tags)) + table + bytes(4)
