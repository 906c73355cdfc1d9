"""Write all that an engine needs of a level into one folder: heights, paint layers and surfaces.

The folder's manifest lists each file with its hash. An export replaces or removes only the files
that the last manifest lists and that are unchanged, and it writes all of its files or none.
"""

import json
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...core.apply.layers import list_layers
from ...core.apply.masks import Baked
from ...core.checks import require_choice
from ...core.errors import EarthworksError
from ...core.field.grid import Grid
from ...core.field.ground import Ground
from ...core.field.resampling import pad_ground, stretch_grid
from ...core.meshing.clearance import Clearance
from ...core.progress import as_part, report
from ...core.terrain.heightfield import Heightfield
from ...core.terrain.painting import compute_layers_in
from ..files import label_errors, make_printable, parse_json
from ..migration import upgrade_level_hashes
from ..rasters.images import write_image
from ..rasters.raster import Pixels, require_memory
from ..rasters.sidecar import hash_file
from ..transaction import Transaction, write_atomically
from .engines import ENGINES, Engine, Settings, describe_resampling
from .gltf import Model, encode_glb
from .heightmaps import Export, ExportOptions, export_ground
from .meshes import skirt_models
from .ownership import explain_obstacle, remove_with_companions

_MANIFEST, _SETTINGS, _SURFACES, _VERSION = "level.json", "settings.txt", "surfaces.glb", 1
_MOST_TEXTURES = 32

#: (rows, cols, layers), with the north in the first row. A sample's weights sum to exactly 255.
Weights = NDArray[np.uint8]


@dataclass(frozen=True)
class Level:
    """A terrain to export, in its own frame and units."""

    grid: Grid
    #: Gives the ground without the edits, on any grid within the bounds of `grid`.
    ground_on: Callable[[Grid], Ground]
    clearance: Clearance
    models: Sequence[Model]
    #: The metres in a unit, and the x and y that are to be the engine's origin.
    metres: float = 1.0
    origin: tuple[float, float] = (0.0, 0.0)
    #: The cells to export, if they are not to be those of `grid`.
    cell_size: tuple[float, float] | None = None
    #: The paint of edits that are no longer in the stack.
    baked: Baked | None = None


def get_engine(preset: object) -> Engine:
    require_choice("preset", "" if preset is None else preset, ENGINES)
    return ENGINES[str(preset)]


def write_level(level: Level, path: Path, preset: str) -> Export:
    """Export a level to the folder at `path`, which is made if need be."""
    engine = get_engine(preset)
    with _provide_folder(path), write_atomically() as transaction:
        folder = _LevelFolder(path, transaction)
        grid, notes = _choose_grid(level, engine)
        heights = level.clearance.heights_on(pad_ground(level.ground_on, level.grid, grid))
        cleared = Heightfield(heights, grid.cell_size, grid.origin)
        models = [*level.models, *skirt_models(level.models, level.clearance.terrain, cleared)]

        heights *= np.float32(level.metres)
        west, _, _, north = grid.bounds
        origin = np.array(level.origin if engine.list_position else (west, north))
        cell_size, corner = np.multiply([grid.cell_size, grid.origin - origin], level.metres)
        field = Heightfield(heights, cell_size, corner)
        export = folder.write_heights(field, preset)
        position = engine.list_position(field.grid) if engine.list_position else {}
        settings = _sort_settings({**export.settings, **position})
        lines = [*export.lines[: -len(export.settings)], *notes]
        del field, cleared, heights  # the layers need the memory

        names = list_layers(
            level.clearance.terrain.stack, level.baked.layers if level.baked else ()
        )
        if engine.layers_between:
            grid = stretch_grid(grid, (grid.shape[0] - 1, grid.shape[1] - 1))
            settings["Control Texture Resolution"] = str(grid.shape[0])
        weights = _compute_weights(level, grid, names)
        for image in (image for make in _LAYER_MAPS[preset] for image in make(weights, names)):
            folder.write_image(image)
            lines.append(f"Wrote {image.file_name}: {image.content}")

        if models:
            report(f"Writing {_SURFACES}")
            folder.write(
                _SURFACES, encode_glb([_place(it, origin, level.metres, engine) for it in models])
            )
            lines.append(f"Wrote {_SURFACES}: {', '.join(each.name for each in models)}")
            settings["Surfaces"] = "At 0, 0, 0, not turned or scaled"
        lines += [f"{name}: {value}" for name, value in settings.items()]
        folder.write(_SETTINGS, make_printable("\n".join([*lines, ""])).encode())
        facts = {"heights": export.paths[0].name, "engine": preset, "layers": names}
        lines += folder.finish(facts | {"settings": settings})
        return Export(tuple(folder.written), tuple(lines), settings)


class _LayerMap(NamedTuple):
    file_name: str
    pixels: Pixels
    channels: str
    #: What the image holds, in words for the report.
    content: str


def _make_weight_maps(weights: Weights, names: Sequence[str]) -> Iterator[_LayerMap]:
    """Yield a grey image for each layer."""
    taken: set[str] = set()
    for index, name in enumerate(names):
        stem = re.sub(r"[^\w-]", "_", name)
        while stem.casefold() in taken:  # on Windows, names that differ only in case are one
            stem += "_"
        taken.add(stem.casefold())
        yield _LayerMap(f"layer_{stem}.png", weights[..., index], "Y", name)


def _make_splat_maps(weights: Weights, names: Sequence[str]) -> Iterator[_LayerMap]:
    """Yield an RGBA image for every four layers."""
    for number, start in enumerate(range(0, len(names), 4)):
        some = names[start : start + 4]
        pixels = np.pad(weights[..., start : start + 4], ((0, 0), (0, 0), (0, 4 - len(some))))
        content = ", ".join(
            f"{channel} {name}" for channel, name in zip("RGBA", some, strict=False)
        )
        yield _LayerMap(f"splat_{number}.png", pixels, "RGBA", content)


def _make_control_map(weights: Weights, names: Sequence[str]) -> Iterator[_LayerMap]:
    """Yield Terrain3D's map: the two strongest layers and their blend, in the bits of a float."""
    if len(names) > _MOST_TEXTURES:
        raise EarthworksError(f"Terrain3D has {_MOST_TEXTURES} textures at most. Use fewer layers")
    bits = np.empty(weights.shape[:2], dtype=np.uint32)
    for into, row in zip(bits, weights, strict=True):
        order = np.argsort(255 - row, axis=1, kind="stable")[:, :2]
        first, second = np.take_along_axis(row, order, axis=1).T.astype(np.float64)
        base, overlay = order.T.astype(np.uint32)
        blend = np.rint(255 * second / (first + second)).astype(np.uint32)
        into[:] = base << 27 | np.where(blend > 0, overlay, base) << 22 | blend << 14
    content = ", ".join(f"texture {index} {name}" for index, name in enumerate(names))
    yield _LayerMap("control.exr", bits.view(np.float32), "RGB", content)


#: The images in which each engine takes the paint layers.
_LAYER_MAPS = {
    "unreal": [_make_weight_maps],
    "unity": [_make_splat_maps],
    "godot": [_make_control_map, _make_splat_maps],
}


def _compute_weights(level: Level, grid: Grid, names: Sequence[str]) -> Weights:
    ground, pieces = pad_ground(level.ground_on, level.grid, grid), list(grid.whole.pieces())
    found = np.empty((*grid.shape, len(names)), dtype=np.uint8)
    for done, window in enumerate(pieces, 1):
        weights = compute_layers_in(ground, level.clearance.terrain.stack, window, level.baked)
        # The running sums are rounded, and not each weight, so that the total stays exact.
        sums = np.cumsum([weights[name] for name in names], axis=0)
        steps = np.diff(np.rint(sums * (255 / sums[-1])), axis=0, prepend=0)
        found[window.slices] = np.moveaxis(steps, 0, 2)
        report("Working out layers", done / len(pieces))
    return found[::-1]


def _choose_grid(level: Level, engine: Engine) -> tuple[Grid, list[str]]:
    """Return a grid that the engine takes without scaling the level, and notes on it."""
    grid = Grid.cover(level.grid.bounds, level.cell_size) if level.cell_size else level.grid
    least, most = np.divide(engine.cell_range, level.metres).tolist()
    if not least <= (cell := min(grid.cell_size)) <= most:
        grid = Grid.cover(level.grid.bounds, (min(max(cell, least), most),) * 2)
    grid = engine.choose_grid(grid)
    require_memory(grid.shape)
    notes = describe_resampling(level.grid, grid, engine)
    return grid, notes + level.clearance.notes_for(grid, level.metres)


def _sort_settings(settings: Settings) -> Settings:
    """Put the X, Y and Z of each value next to one another, as an engine's fields are."""
    values = [name.rstrip("XYZ") for name in settings]
    names = sorted(settings, key=lambda name: (values.index(name.rstrip("XYZ")), name))
    return {name: settings[name] for name in names}


def _place(model: Model, origin: Any, metres: float, engine: Engine) -> Model:
    """Return a model in metres and in glTF's axes, such that the engine puts it on the terrain."""
    turn = np.transpose(engine.gltf_axes)
    return model._replace(
        positions=(model.positions - (*origin, 0)) @ turn * metres,
        normals=model.normals @ turn,
        uvs=model.uvs * metres,
    )


@contextmanager
def _provide_folder(path: Path) -> Iterator[None]:
    """Make a folder if there is none, and remove it again if nothing comes to lie in it."""
    with label_errors(path):
        if is_new := not path.is_dir():
            if path.exists() or not path.parent.is_dir():
                cause = "It is no folder" if path.exists() else "The folder above it is missing"
                raise EarthworksError(f"{cause}. Choose another")
            path.mkdir()
    try:
        yield
    finally:
        if is_new and not any(path.iterdir()):
            path.rmdir()


class _LevelFolder:
    """Writes a level's files, and keeps to the manifest of the last export."""

    def __init__(self, path: Path, transaction: Transaction) -> None:
        self._path, self._transaction = path, transaction
        self.written: list[Path] = []
        self._old_hashes: dict[str, Any] = {}
        with label_errors(manifest := path / _MANIFEST):
            if manifest.exists():
                content = parse_json(manifest.read_bytes())
                hashes = content.get("sha256") if isinstance(content, dict) else None
                if not (isinstance(hashes, dict) and "earthworks_level" in content):
                    raise explain_obstacle()
                self._old_hashes = upgrade_level_hashes(content, path)

    def write_heights(self, field: Heightfield, preset: str) -> Export:
        with self._add(f"heights{ENGINES[preset].suffixes[0]}") as path:
            return export_ground(field, path, ExportOptions(preset), self._transaction)

    def write_image(self, image: _LayerMap) -> None:
        stage = f"Writing {make_printable(image.file_name)}"
        with self._add(image.file_name) as path, as_part(stage, 0, 1):
            write_image(self._transaction.reserve(path), image.pixels, image.channels)

    def write(self, name: str, content: bytes) -> None:
        with self._add(name) as path:
            self._transaction.reserve(path).write_bytes(content)

    def finish(self, facts: dict[str, Any]) -> list[str]:
        """Write the manifest, and remove the last export's other files. Return notes."""
        notes = []
        for path in sorted(self._path.iterdir()):
            if path in self.written or path.name not in self._old_hashes:
                continue
            if self._is_ours(path):
                remove_with_companions(path, self._transaction)
            else:
                notes.append(f"Left {path.name}, which you have changed, of an earlier export")
        with label_errors(manifest := self._path / _MANIFEST):
            hashes = {
                it.name: hash_file(self._transaction.get_temporary(it)) for it in self.written
            }
            text = json.dumps({"earthworks_level": _VERSION, **facts, "sha256": hashes}, indent=2)
            self._transaction.reserve(manifest).write_text(text + "\n", encoding="utf-8")
        return notes

    @contextmanager
    def _add(self, name: str) -> Iterator[Path]:
        """Give the path of a file to write, unless a file that is not ours lies there."""
        with label_errors(path := self._path / name):
            if path.exists() and not self._is_ours(path):
                raise explain_obstacle()
            self.written.append(path)
            yield path

    def _is_ours(self, path: Path) -> bool:
        with label_errors(path):
            return path.is_file() and self._old_hashes.get(path.name) == hash_file(path)
