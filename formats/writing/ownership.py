"""Files that the user did not name: tiles, masks and companions.

One is replaced or removed only if it is provably what Earthworks wrote. A GeoTIFF shows that
itself. For any other, the sidecar has a hash of its bytes.
"""

from pathlib import Path

from ...core.errors import EarthworksError
from ..codecs.ascii_grid import prj_beside
from ..codecs.geotiff import GEOTIFF_SUFFIXES, is_own_geotiff
from ..codecs.sidecar import is_own_sidecar, sidecar_path, vouches_for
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


def remove_with_companions(path: Path, drafts: Drafts) -> None:
    """Remove a file that `is_ours`."""
    drafts.remove(path)
    if path.suffix.lower() == ".asc" and is_our_prj(path):
        drafts.remove(prj_beside(path))
    if is_own_sidecar(path):
        drafts.remove(sidecar_path(path))
