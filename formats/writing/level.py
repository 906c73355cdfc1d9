"""Write all that an engine needs of a level into one folder: all of its files, or none."""

import json
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ...core.apply.baked import Baked
from ...core.apply.layers import names_in
from ...core.checks import require_choice
from ...core.errors import EarthworksError
from ...core.field.grid import Grid, Ground
from ...core.meshing.bedding import Bedding
from ...core.progress import as_part, report
from ...core.terrain.heightfield import Heightfield
from ...core.terrain.resample import padded, stretched
from .. import migration
from ..codecs.gltf import Model, glb
from ..codecs.images import writing_image
from ..codecs.raster import require_room
from ..codecs.sidecar import hash_of
from ..drafts import Drafts, replacing
from ..files import naming, parse_json, printable
from . import layer_maps
from .engines import ENGINES, Engine
from .heightmaps import Export, Format, writing_ground
from .layout import grid_for, resampling_notes
from .meshes import apron_models
from .ownership import in_the_way, remove_with_companions

_MANIFEST, _SETTINGS, _SURFACES, _VERSION = "level.json", "settings.txt", "surfaces.glb", 1
_MAPS = {
    "unreal": [layer_maps.weight_maps],
    "unity": [layer_maps.splat_maps],
    "godot": [layer_maps.control_map, layer_maps.splat_maps],
}


@dataclass(frozen=True)
class Level:
    """A terrain in its own frame and units."""

    grid: Grid
    #: Gives the ground without the edits, on any grid within its bounds.
    ground_on: Callable[[Grid], Ground]
    bedding: Bedding
    models: Sequence[Model]
    #: The metres in a unit, and the x and y that are to be the engine's origin.
    metres: float = 1.0
    origin: tuple[float, float] = (0.0, 0.0)
    #: Cells to export, in place of its own.
    cell_size: tuple[float, float] | None = None
    #: The paint of edits that are no longer in the stack.
    baked: Baked | None = None


def engine_for(preset: object) -> Engine:
    require_choice("preset", "" if preset is None else preset, ENGINES)
    return ENGINES[str(preset)]


def writing_level(level: Level, folder: Path, preset: str) -> Export:
    """The folder is made if need be. Unchanged files of an earlier export are replaced or go."""
    engine = engine_for(preset)
    with _folder(folder), replacing() as drafts:
        files = _Files(folder, drafts)
        grid, notes = _grid(level, engine)
        ground = padded(level.ground_on, level.grid, grid)
        heights, stack = level.bedding.heights_on(ground), level.bedding.shown.stack
        skirts = apron_models(
            level.models, level.bedding.shown, Heightfield(heights, grid.cell_size, grid.origin)
        )
        heights *= np.float32(level.metres)

        west, _, _, north = grid.bounds
        origin = np.array([west, north] if engine.position is None else level.origin)
        cell, corner = np.multiply([grid.cell_size, grid.origin - origin], level.metres)
        field = Heightfield(heights, cell, corner)
        path = folder / f"heights{engine.suffixes[0]}"
        files.require_room_for(path)
        export = writing_ground(field, path, Format(preset), drafts)
        place = engine.position(field.grid) if engine.position else {}
        settings = _in_order({**export.settings, **place})
        lines = [*export.lines[: -len(export.settings)], *notes]
        del field, heights

        names = names_in(stack, level.baked.layers if level.baked else ())
        if engine.layers_between:
            grid = stretched(grid, (grid.shape[0] - 1, grid.shape[1] - 1))
            ground = padded(level.ground_on, level.grid, grid)
            settings["Control Texture Resolution"] = str(grid.shape[0])
        weights = layer_maps.in_bytes(ground, stack, names, level.baked)
        for each in (each for maps in _MAPS[preset] for each in maps(weights, names)):
            draft = files.draft(each.file_name)
            with (
                naming(folder / each.file_name),
                as_part(f"Writing {printable(each.file_name)}", 0, 1),
            ):
                writing_image(draft, draft.suffix[1:], each.pixels, each.channels)
            lines.append(f"Wrote {each.file_name}: {each.holds}")

        if models := [_placed(it, origin, level.metres, engine) for it in (*level.models, *skirts)]:
            report(f"Writing {_SURFACES}")
            files.write(_SURFACES, glb(models))
            lines.append(f"Wrote {_SURFACES}: {', '.join(each.name for each in models)}")
            settings["Surfaces"] = "At 0, 0, 0, not turned or scaled"
        lines += [f"{name}: {value}" for name, value in settings.items()]
        files.write(_SETTINGS, printable("\n".join([*lines, ""])).encode())
        lines += files.finish(path, {"engine": preset, "layers": names, "settings": settings})
        return Export((path, *(folder / name for name in files.written)), tuple(lines), settings)


def _grid(level: Level, engine: Engine) -> tuple[Grid, list[str]]:
    """The one that the engine takes at the level's true size, and what to tell of it."""
    grid = Grid.covering(level.grid.bounds, level.cell_size) if level.cell_size else level.grid
    least, most = np.divide(engine.spacing, level.metres).tolist()
    if not least <= (cell := min(grid.cell_size)) <= most:
        grid = Grid.covering(level.grid.bounds, (min(max(cell, least), most),) * 2)
    grid = grid_for(grid, engine, None)
    require_room(grid.shape)
    notes = resampling_notes(level.grid, grid, engine)
    return grid, notes + level.bedding.notes_for(grid, level.metres)


def _in_order(settings: dict[str, str]) -> dict[str, str]:
    """With the X, Y and Z of each value in a row, as an engine's fields are."""
    values = [name.rstrip("XYZ") for name in settings]
    names = sorted(settings, key=lambda name: (values.index(name.rstrip("XYZ")), name))
    return {name: settings[name] for name in names}


def _placed(model: Model, origin: Any, metres: float, engine: Engine) -> Model:
    """In glTF's axes, so that the engine's importer puts it on the terrain."""
    turn = np.transpose(engine.gltf_axes)
    return model._replace(
        positions=(model.positions - (*origin, 0)) @ turn * metres,
        normals=model.normals @ turn,
        uvs=model.uvs * metres,
    )


@contextmanager
def _folder(folder: Path) -> Iterator[None]:
    with naming(folder):
        if new := not folder.is_dir():
            if folder.exists() or not folder.parent.is_dir():
                cause = "It is no folder" if folder.exists() else "The folder above it is missing"
                raise EarthworksError(f"{cause}. Choose another")
            folder.mkdir()
    try:
        yield
    finally:
        if new and not any(folder.iterdir()):
            folder.rmdir()


class _Files:
    """An export touches only the files that the last one's manifest lists, with their hashes."""

    def __init__(self, folder: Path, drafts: Drafts) -> None:
        self._folder, self._drafts = folder, drafts
        self.written: dict[str, Path] = {}
        self._earlier: dict[str, Any] = {}
        with naming(manifest := folder / _MANIFEST):
            if manifest.exists():
                content = parse_json(manifest.read_bytes())
                hashes = content.get("sha256") if isinstance(content, dict) else None
                if not (isinstance(hashes, dict) and "earthworks_level" in content):
                    raise in_the_way()
                self._earlier = migration.level_hashes(content, folder)

    def _is_ours(self, path: Path) -> bool:
        with naming(path):
            return path.is_file() and self._earlier.get(path.name) == hash_of(path)

    def require_room_for(self, path: Path) -> None:
        if path.exists() and not self._is_ours(path):
            with naming(path):
                raise in_the_way()

    def draft(self, name: str) -> Path:
        self.require_room_for(path := self._folder / name)
        self.written[name] = self._drafts.of(path)
        return self.written[name]

    def write(self, name: str, content: bytes) -> None:
        draft = self.draft(name)
        with naming(self._folder / name):
            draft.write_bytes(content)

    def finish(self, heights: Path, facts: dict[str, Any]) -> list[str]:
        """Write the manifest, and clear away what would pass for a part of this export."""
        notes = []
        written = self.written | {heights.name: self._drafts.draft_for(heights)}
        for path in sorted(self._folder.iterdir()):
            if path.name in written or path.name not in self._earlier:
                continue
            if self._is_ours(path):
                remove_with_companions(path, self._drafts)
            else:
                notes.append(f"Left {path.name}, which you have changed, of an earlier export")
        with naming(manifest := self._folder / _MANIFEST):
            hashes = {name: hash_of(draft) for name, draft in written.items()}
            content = {"earthworks_level": _VERSION, "heights": heights.name, **facts}
            text = json.dumps(content | {"sha256": hashes}, indent=2) + "\n"
            self._drafts.of(manifest).write_text(text, encoding="utf-8")
        return notes
