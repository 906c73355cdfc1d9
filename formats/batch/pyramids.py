"""Grade a z/x/y pyramid, rewriting only the tiles that the edits change.

The edits are resolved once, on the deepest level. Each level's own pixels then go through the
same function of place and height, so no tile is built from its children or needs a neighbour.
"""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from ...core.apply.stack import Stack
from ...core.errors import EarthworksError
from ...core.field.grid import Grid, MapPosition, Window
from ...core.progress import watching
from ...core.terrain.figures import Volumes
from ..exports.heightmaps import Export
from ..files import (
    explain_damage,
    explain_obstacle,
    label_errors,
    make_printable,
    parse_json,
    require_true_suffix,
    require_version,
)
from ..rasters.images import open_image, write_image
from ..rasters.raster import Decoder, Pixels, encode_colours
from ..rasters.tile_names import TileAddress
from ..transaction import Transaction
from .streams import measure_window
from .workers import Workers

#: The file in the output folder that lists the tiles which differ from the ground's.
_LISTING, _VERSION = "earthworks-tiles.json", 1


@dataclass(frozen=True)
class Pyramid:
    """Where the tiles of every level lie in the frame of the deepest, and how they are encoded."""

    grid: Grid
    position: MapPosition
    deepest: int
    tile_shape: tuple[int, int]
    encoding: str

    def locate(self, address: TileAddress) -> Grid:
        """Return the grid of a tile's pixels, in the metres of the deepest level."""
        shape, scale = self.tile_shape, 2 ** (self.deepest - address.z)
        place = self.position.place_of(*address.locate(shape).at(0, shape[0] - 1))
        # Pixel centres lie on whole or half cells. Rounding to those undoes the map's own rounding.
        x, y = (np.rint(np.multiply(place, 2)) / 2 * self.grid.cell_size).tolist()
        dx, dy = self.grid.cell_size
        return Grid(shape, (dx * scale, dy * scale), (x, y))

    def grade(self, stack: Stack, tile: tuple[TileAddress, Path]) -> tuple[bytes | None, Volumes]:
        """Return a tile's new file if it differs, and on the deepest level the earth moved."""
        address, path = tile
        with label_errors(path):
            require_true_suffix(path)
            raster, grid = open_image(path), self.locate(address)
            if raster.shape != grid.shape:
                raise EarthworksError("It has another size than the deepest tiles. Use one size")
            pixels = raster.pixels(grid.whole)
            before = Decoder(encoding=self.encoding, alpha=raster.alpha).decode(pixels[::-1])
            after = before.copy()
            stack.apply(grid.samples(grid.whole), after)
            touched, colours = (after != before) & ~np.isnan(before), pixels[::-1, :, :3]
            old, new = colours[touched], encode_colours(after[touched], self.encoding)
            colours[touched] = new
        moved = Volumes()
        if address.z == self.deepest:
            col, row = np.rint(np.divide(grid.origin, grid.cell_size)).astype(int).tolist()
            window = Window(row, row + grid.shape[0], col, col + grid.shape[1])
            moved = measure_window(self.grid, window, before, after)
        return None if np.array_equal(old, new) else encode_png(pixels), moved


def encode_png(pixels: Pixels) -> bytes:
    # OpenImageIO writes only to files. The progress within one tile is not worth showing.
    with TemporaryDirectory() as folder, watching(lambda _: None):
        write_image(path := Path(folder, "tile.png"), pixels, "RGBA"[: pixels.shape[2]])
        return path.read_bytes()


def write_changed_tiles(
    pyramid: Pyramid,
    tiles: Mapping[TileAddress, Path],
    stack: Stack,
    folder: Path,
    transaction: Transaction,
    workers: Workers,
) -> tuple[Export, Volumes]:
    """Write the tiles that `stack` changes into `folder`, which may be the pyramid's own.

    In any other folder, tiles that an earlier job changed and this one does not are put back.
    A tile there that is neither an earlier job's nor a copy of the ground's is refused.
    """
    reached = [
        tile for tile in tiles.items() if stack.find_reaching(pyramid.locate(tile[0]).bounds)
    ]
    root = next(iter(tiles.values())).parents[2]
    with label_errors(folder):
        folder.mkdir(exist_ok=True)
        in_place = folder.samefile(root)
        earlier = set() if in_place else _read_listing(folder / _LISTING) & tiles.keys()
        written: dict[TileAddress, Path] = {}

        def write(address: TileAddress, content: bytes) -> None:
            path = written[address] = folder / tiles[address].relative_to(root)
            with label_errors(path):
                is_free = address in earlier or not path.exists()
                if not (is_free or path.read_bytes() == tiles[address].read_bytes()):
                    raise explain_obstacle()
                if not in_place and path.resolve() == tiles[address].resolve():
                    raise EarthworksError("It is a link to the ground's own tile. Use a true copy")
                path.parent.mkdir(parents=True, exist_ok=True)
                transaction.reserve(path).write_bytes(content)

        total = Volumes()
        results = workers.run("Grading", partial(pyramid.grade, stack), reached, threads=True)
        for (address, _), (content, moved) in zip(reached, results, strict=True):
            total += moved
            if content:
                write(address, content)
        changed = sorted(written)
        for address in sorted(earlier - written.keys()):
            write(address, tiles[address].read_bytes())
        if not in_place:
            listing = json.dumps({"earthworks": _VERSION, "changed": changed})
            transaction.reserve(folder / _LISTING).write_text(listing + "\n", encoding="utf-8")
    levels, where = len({address.z for address in changed}), make_printable(str(folder))
    lines = [f"Wrote {len(changed):,} of {len(tiles):,} tiles, on {levels} levels, to {where}"]
    if restored := len(written) - len(changed):
        lines.append(f"Put back {restored:,} tiles that the edits no longer change")
    return Export(tuple(written.values()), tuple(lines), {}), total


def _read_listing(path: Path) -> set[TileAddress]:
    if not path.is_file():
        return set()
    with label_errors(path):
        content = parse_json(path.read_bytes())
        if isinstance(content, dict):
            require_version(content.get("earthworks"), _VERSION)
        try:
            return {TileAddress(*each) for each in content["changed"]}
        except (TypeError, KeyError) as error:
            raise explain_damage(repr(error)) from error
