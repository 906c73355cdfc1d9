"""How each engine wants a level: its axes, its images, and what its importer must be told."""

import json
import zlib
from abc import ABC, abstractmethod
from collections.abc import Iterator
from importlib.resources import files
from pathlib import Path

import numpy as np

from ...core.arrays import Flags
from ...core.field.grid import Grid
from ...core.terrain.heightfield import Heightfield
from ..exports.engines import Range, Settings, format_numbers
from ..exports.writers import quantize
from . import maps
from .layout import Json
from .maps import Image, Paint

Axes = tuple[tuple[int, int, int], ...]


class Convention(ABC):
    """Its methods take heights and grids in metres, measured from the engine's origin."""

    #: The name of its script in importers/. A text file of the same stem has the steps to follow.
    importer: str
    #: The engine's x, y and z, each as a row of east, north and up; and its units in a metre.
    axes: Axes
    units = 1
    #: glTF's x, y and z, chosen so that the engine's importer agrees with its terrain.
    gltf_axes: Axes = (1, 0, 0), (0, 0, 1), (0, -1, 0)
    #: Whether the origin must be the north-west corner.
    starts_at_corner = False
    #: Whether the images have a pixel for each cell, and not for each sample.
    by_cells = False
    #: The end of a mesh's name that has the engine give it collision.
    solid_suffix = ""

    def list_position(self, grid: Grid) -> Settings:
        """List the settings that a level needs besides those of its heightmap."""
        return {}

    @abstractmethod
    def describe_terrain(self, field: Heightfield, height_range: Range, typed: Settings) -> Json:
        """Return what the importer needs to know of the heights, which agrees with the settings."""

    @abstractmethod
    def make_images(
        self, field: Heightfield, height_range: Range, paint: Paint, holes: Flags
    ) -> Iterator[Image]: ...

    def describe_layers(self, paint: Paint) -> Json:
        """Return the layers' names, and their colours as linear RGB."""
        colours = np.round([*paint.swatches.values()], 4).tolist()
        return {
            "layers": list(paint.swatches),
            "layer_colours": [dict(zip("rgb", each, strict=True)) for each in colours],
        }

    def make_importer(self, folder: Path) -> dict[str, bytes]:
        """Return the files that import the level in a folder, by name."""
        return {self.importer: _read_shipped(self.importer)}

    def read_steps(self) -> list[str]:
        return _read_shipped(f"{Path(self.importer).stem}.txt").decode().splitlines()


class _Unreal(Convention):
    importer, axes, units = "import_unreal.py", ((1, 0, 0), (0, -1, 0), (0, 0, 1)), 100

    def list_position(self, grid: Grid) -> Settings:
        """New Landscape centres a landscape on its location."""
        west, south, east, north = grid.bounds
        return {
            "Location X": format_numbers(50 * (west + east)),
            "Location Y": format_numbers(0 - 50 * (south + north)),
        }

    def describe_terrain(self, field: Heightfield, height_range: Range, typed: Settings) -> Json:
        """The actor's own location is its first sample. The importer checks itself on `proofs`."""
        (west, _, _, north), (rows, cols) = field.grid.bounds, field.grid.shape
        ys, xs = (np.linspace(0, count - 1, 7).astype(np.intp) for count in (rows, cols))
        (values,) = quantize(field.heights[None, rows - 1 - ys, xs], height_range)
        proofs = np.column_stack([xs, ys, values]).tolist()
        return {
            "location": {"x": 100 * west, "y": 0 - 100 * north, "z": float(typed["Location Z"])},
            "scale": _read_vector(typed, "Scale"),
            "proofs": [dict(zip(("x", "y", "value"), each, strict=True)) for each in proofs],
        }

    def describe_layers(self, paint: Paint) -> Json:
        return super().describe_layers(paint) | {"layer_maps": maps.name_weight_maps(paint)}

    def make_images(
        self, field: Heightfield, height_range: Range, paint: Paint, holes: Flags
    ) -> Iterator[Image]:
        # A script can hand Unreal only a render target, and it reads heights from two channels.
        values = quantize(field.heights[::-1], height_range)
        pixels = np.zeros((*values.shape, 3), np.uint8)
        pixels[..., 0], pixels[..., 1] = values >> 8, values & 255
        yield Image("heights_rg.png", pixels, "RGB", "the heights again, for the script")
        yield from maps.make_weight_maps(paint)
        yield from (maps.make_colour_map(paint), maps.make_hole_map(holes))


class _Unity(Convention):
    importer, axes, by_cells = "ImportUnity.cs", ((1, 0, 0), (0, 0, 1), (0, 1, 0)), True
    gltf_axes = (-1, 0, 0), (0, 0, 1), (0, 1, 0)  # its importers mirror x

    def list_position(self, grid: Grid) -> Settings:
        return {
            "Position X": format_numbers(grid.origin[0]),
            "Position Z": format_numbers(grid.origin[1]),
            "Control Texture Resolution": str(grid.shape[0] - 1),
        }

    def describe_terrain(self, field: Heightfield, height_range: Range, typed: Settings) -> Json:
        position, size = (_read_vector(typed, name) for name in ("Position", "Terrain Size"))
        return {"position": position, "size": size}

    def make_images(
        self, field: Heightfield, height_range: Range, paint: Paint, holes: Flags
    ) -> Iterator[Image]:
        yield from maps.make_splat_maps(paint)
        yield from (maps.make_colour_map(paint), maps.make_hole_map(holes))

    def make_importer(self, folder: Path) -> dict[str, bytes]:
        """An assembly of its own keeps the script out of builds, and apart from another level's."""
        number = zlib.crc32(bytes(folder.resolve()))
        assembly = {"name": f"Earthworks.Level{number:08x}", "includePlatforms": ["Editor"]}
        return super().make_importer(folder) | {"ImportUnity.asmdef": json.dumps(assembly).encode()}


class _Godot(Convention):
    importer, axes = "import_godot.gd", Convention.gltf_axes
    starts_at_corner, solid_suffix = True, "-col"

    def describe_terrain(self, field: Heightfield, height_range: Range, typed: Settings) -> Json:
        spacing, region = float(typed["Vertex Spacing"]), int(typed["Region Size"])
        return {"vertex_spacing": spacing, "region_size": region}

    def make_images(
        self, field: Heightfield, height_range: Range, paint: Paint, holes: Flags
    ) -> Iterator[Image]:
        yield maps.make_control_map(paint, holes)
        yield from maps.make_splat_maps(paint)
        yield maps.make_colour_map(paint, alpha=128)  # which leaves the roughness as it is


CONVENTIONS: dict[str, Convention] = {"unreal": _Unreal(), "unity": _Unity(), "godot": _Godot()}


def _read_vector(typed: Settings, name: str) -> Json:
    return {axis.lower(): float(typed[f"{name} {axis}"]) for axis in "XYZ"}


def _read_shipped(name: str) -> bytes:
    return files(__package__).joinpath("importers", name).read_bytes()
