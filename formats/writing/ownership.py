"""Files that the user did not name: tiles, masks and companions.

One is replaced or removed only if it is provably what Earthworks wrote. A GeoTIFF shows that
itself. For any other, the sidecar has a hash of its bytes.
"""

import shutil
from collections.abc import Sequence
from pathlib import Path

from ...core.errors import EarthworksError
from ..codecs.ascii_grid import prj_beside
from ..codecs.geotiff import GEOTIFF_SUFFIXES, is_own_geotiff
from ..codecs.sidecar import (
    hash_of,
    hashes_in,
    is_own_sidecar,
    sidecar_path,
    sidecar_text,
    vouches_for,
)
from ..drafts import Drafts
from ..files import naming


def is_ours(path: Path) -> bool:
    """Whether a heightmap or mask is as Earthworks wrote it."""
    with naming(path):
        if path.suffix.lower() in GEOTIFF_SUFFIXES:
            return path.is_file() and is_own_geotiff(path)
        return vouches_for(path, path)


def is_our_prj(grid: Path) -> bool:
    """Whether Earthworks wrote an ASCII grid's .prj, and no shapefile has come to share it."""
    shared = any(grid.with_suffix(suffix).exists() for suffix in (".shp", ".SHP"))
    return not shared and vouches_for(grid, prj_beside(grid))


def require_ours(path: Path) -> None:
    with naming(path):
        if path.exists() and not is_ours(path):
            raise in_the_way()


def require_our_sidecar(path: Path) -> None:
    with naming(sidecar_path(path)):
        if sidecar_path(path).exists() and not is_own_sidecar(path):
            raise in_the_way()


def in_the_way() -> EarthworksError:
    return EarthworksError(
        "The export would replace this file, which Earthworks did not write, or which has been "
        "changed since. Move it away, or export under another name"
    )


def keep_companions(path: Path, files: Sequence[Path], drafts: Drafts) -> list[Path]:
    """Copy some files beside `path`, and list them in its sidecar by name. Return the copies."""
    hashes, copies = hashes_in(path), [path.with_name(each.name) for each in files]
    for file, copy in zip(files, copies, strict=True):
        with naming(copy):
            if copy.is_file() and hash_of(copy) not in (hashes.get(copy.name), hash_of(file)):
                raise in_the_way()
            shutil.copyfile(file, drafts.of(copy))
        hashes[copy.name] = hash_of(file)
    if files:
        require_our_sidecar(path)
        drafts.of(sidecar_path(path)).write_text(sidecar_text({}, hashes), encoding="utf-8")
    return copies


def remove_with_companions(path: Path, drafts: Drafts) -> None:
    """Remove a file that `is_ours`."""
    drafts.remove(path)
    if path.suffix.lower() == ".asc" and is_our_prj(path):
        drafts.remove(prj_beside(path))
    if is_own_sidecar(path):
        drafts.remove(sidecar_path(path))
