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
from ...core.field.grid import Grid, Window
from ...core.field.map_position import MapPosition
from ...core.terrain.volumes import Volumes
from ..codecs.images import open_image, write_image
from ..codecs.raster import Pixels
from ..codecs.values import Decoder, encoded
from ..drafts import Drafts
from ..files import damaged, naming, parse_json, printable, require_true_suffix, require_version
from ..geo.slippy import Address
from ..writing.heightmaps import Export
from ..writing.ownership import in_the_way
from .streams import moved_in
from .workers import Workers

#: The list, in the output folder, of the tiles that differ from the ground's.
CHANGED = "earthworks-tiles.json"
VERSION = 1


@dataclass(frozen=True)
class Pyramid:
    """Where the tiles of every level lie in the frame of the deepest, and how they are encoded."""

    grid: Grid
    position: MapPosition
    deepest: int
    tile_shape: tuple[int, int]
    encoding: str

    def grid_of(self, address: Address) -> Grid:
        shape, scale = self.tile_shape, 2 ** (self.deepest - address.z)
        place = self.position.place_of(*address.position(shape).at(0, shape[0] - 1))
        # Pixel centres lie on whole or half cells, which takes out the rounding of map metres.
        x, y = (np.rint(np.multiply(place, 2)) / 2 * self.grid.cell_size).tolist()
        dx, dy = self.grid.cell_size
        return Grid(shape, (dx * scale, dy * scale), (x, y))

    def graded(self, stack: Stack, address: Address, path: Path) -> tuple[Pixels, bool, Volumes]:
        """A tile's new pixels, whether any differs, and on the deepest level the earth moved."""
        with naming(path):
            require_true_suffix(path)
            raster, grid = open_image(path), self.grid_of(address)
            if raster.shape != grid.shape:
                raise EarthworksError("It has another size than the deepest tiles. Use one size")
            pixels = raster.pixels(grid.whole)
            before = Decoder((1.0, 0.0), (), self.encoding, raster.alpha).heights(pixels[::-1])
            after = before.copy()
            stack.apply(grid.samples(grid.whole), after)
            touched, colours = (after != before) & ~np.isnan(before), pixels[::-1, :, :3]
            old, new = colours[touched], encoded(after[touched], self.encoding)
            colours[touched] = new
        moved = Volumes()
        if address.z == self.deepest:
            col, row = np.rint(np.divide(grid.origin, grid.cell_size)).astype(int).tolist()
            window = Window(row, row + grid.shape[0], col, col + grid.shape[1])
            moved = moved_in(self.grid, window, before, after)
        return pixels, not np.array_equal(old, new), moved


def as_png(pixels: Pixels) -> bytes:
    with TemporaryDirectory() as folder:  # OpenImageIO writes only to files
        write_image(Path(folder) / "tile.png", "png", pixels, "RGBA"[: pixels.shape[2]])
        return (Path(folder) / "tile.png").read_bytes()


def write_changed(
    pyramid: Pyramid,
    tiles: Mapping[Address, Path],
    stack: Stack,
    folder: Path,
    drafts: Drafts,
    workers: Workers,
) -> tuple[Export, Volumes]:
    """Write the tiles that `stack` changes into `folder`, which may be the pyramid's own.

    In any other folder, tiles that an earlier job changed and this one does not are put back.
    A tile there that is neither an earlier job's nor a copy of the ground's is refused.
    """
    met = [tile for tile in tiles.items() if stack.meeting(pyramid.grid_of(tile[0]).bounds)]
    root = next(iter(tiles.values())).parents[2]
    with naming(folder):
        folder.mkdir(exist_ok=True)
        in_place = folder.samefile(root)
        earlier = set() if in_place else _listed(folder / CHANGED) & tiles.keys()
        written: dict[Address, Path] = {}

        def write(address: Address, content: bytes) -> None:
            path = written[address] = folder / tiles[address].relative_to(root)
            with naming(path):
                known = address in earlier or not path.exists()
                if not (known or path.read_bytes() == tiles[address].read_bytes()):
                    raise in_the_way()
                if not in_place and path.resolve() == tiles[address].resolve():
                    raise EarthworksError("It is a link to the ground's own tile. Use a true copy")
                path.parent.mkdir(parents=True, exist_ok=True)
                drafts.of(path).write_bytes(content)

        total = Volumes()
        results = workers.run("Grading", partial(_rewritten, pyramid, stack), met, threads=True)
        for (address, _), (content, moved) in zip(met, results, strict=True):
            total += moved
            if content:
                write(address, content)
        changed = sorted(written)
        for address in sorted(earlier - written.keys()):
            write(address, tiles[address].read_bytes())
        if not in_place:
            listing = json.dumps({"earthworks": VERSION, "changed": changed})
            drafts.of(folder / CHANGED).write_text(listing + "\n", encoding="utf-8")
    levels = len({address.z for address in changed})
    where = printable(str(folder))
    lines = [f"Wrote {len(changed):,} of {len(tiles):,} tiles, on {levels} levels, to {where}"]
    if restored := len(written) - len(changed):
        lines.append(f"Put back {restored:,} tiles that the edits no longer change")
    return Export(tuple(written.values()), tuple(lines), {}), total


def _rewritten(
    pyramid: Pyramid, stack: Stack, tile: tuple[Address, Path]
) -> tuple[bytes | None, Volumes]:
    pixels, changed, moved = pyramid.graded(stack, *tile)
    return as_png(pixels) if changed else None, moved


def _listed(path: Path) -> set[Address]:
    if not path.is_file():
        return set()
    with naming(path):
        content = parse_json(path.read_bytes())
        if isinstance(content, dict):
            require_version(content.get("earthworks"), VERSION)
        try:
            return {Address(*each) for each in content["changed"]}
        except (TypeError, KeyError) as error:
            raise damaged(repr(error)) from error
