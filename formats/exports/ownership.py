"""Guard the files that an export touches but the user did not name: tiles, masks and companions.

Such a file is replaced or removed only if it is provably what Earthworks wrote. A GeoTIFF proves
that by a seal at its end. For any other file, the sidecar has a hash of its bytes.
"""

import shutil
import zlib
from collections.abc import Mapping, Sequence
from pathlib import Path

from ..files import contains_bytes, explain_obstacle, label_errors
from ..rasters.gdal import find_prj
from ..rasters.sidecar import format_sidecar, hash_file, name_sidecar, read_hashes
from ..transaction import Transaction

GEOTIFF_SUFFIXES = (".tif", ".tiff")

#: A seal is these bytes and a checksum of all before them. No reader of TIFFs looks at it.
_SEAL = b"Earthworks"


def is_ours(path: Path) -> bool:
    """Whether a heightmap or mask is still as Earthworks wrote it."""
    with label_errors(path):
        if path.suffix.lower() not in GEOTIFF_SUFFIXES:
            return _matches_sidecar(path, path)
        size = path.stat().st_size - len(_SEAL) - 4 if path.is_file() else 0
        return size > 0 and contains_bytes(path, _make_seal(path, size), start=size)


def is_our_prj(grid: Path) -> bool:
    """Whether Earthworks wrote an ASCII grid's .prj, and no shapefile has come to share it."""
    is_shared = any(grid.with_suffix(suffix).exists() for suffix in (".shp", ".SHP"))
    return not is_shared and _matches_sidecar(find_prj(grid), grid)


def require_ours(path: Path) -> None:
    """Refuse to replace a heightmap or mask that is there, unless it `is_ours`."""
    with label_errors(path):
        if path.exists() and not is_ours(path):
            raise explain_obstacle()


def seal_geotiff(path: Path) -> None:
    with path.open("ab") as file:
        file.write(_make_seal(path, path.stat().st_size))


def write_sidecar(
    path: Path, members: Mapping[str, object], hashes: Mapping[str, str], transaction: Transaction
) -> None:
    """Write the sidecar of `path`, unless another program's file has that name."""
    with label_errors(sidecar := name_sidecar(path)):
        if sidecar.exists() and read_hashes(path) is None:
            raise explain_obstacle()
    transaction.reserve(sidecar).write_text(format_sidecar(members, hashes), encoding="utf-8")


def remove_sidecar(path: Path, transaction: Transaction) -> None:
    """Remove the sidecar of `path`, if it has one that is ours."""
    if read_hashes(path) is not None:
        transaction.remove(name_sidecar(path))


def copy_companions(path: Path, files: Sequence[Path], transaction: Transaction) -> list[Path]:
    """Copy some files beside `path`, and list them in its sidecar by name. Return the copies."""
    hashes, copies = read_hashes(path) or {}, [path.with_name(each.name) for each in files]
    for file, copy in zip(files, copies, strict=True):
        with label_errors(copy):
            if copy.is_file() and hash_file(copy) not in (hashes.get(copy.name), hash_file(file)):
                raise explain_obstacle()
            shutil.copyfile(file, transaction.reserve(copy))
        hashes[copy.name] = hash_file(file)
    if files:
        write_sidecar(path, {}, hashes, transaction)
    return copies


def remove_with_companions(path: Path, transaction: Transaction) -> None:
    """Remove a file that `is_ours`, and those of its companions that are ours too."""
    transaction.remove(path)
    if path.suffix.lower() == ".asc" and is_our_prj(path):
        transaction.remove(find_prj(path))
    remove_sidecar(path, transaction)


def _matches_sidecar(file: Path, heightmap: Path) -> bool:
    """Whether `file`, which is `heightmap` or a companion, has the hash that the sidecar lists."""
    known = (read_hashes(heightmap) or {}).get(file.suffix.lower())
    return known is not None and file.is_file() and known == hash_file(file)


def _make_seal(path: Path, size: int) -> bytes:
    """Return the seal of a file's first `size` bytes."""
    checksum = 0
    with path.open("rb") as file:
        for start in range(0, size, 1 << 22):
            checksum = zlib.crc32(file.read(min(1 << 22, size - start)), checksum)
    return _SEAL + checksum.to_bytes(4)
