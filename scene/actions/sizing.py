"""Choose an edit's sizes to suit its terrain, and choose them again when the terrain changes.

A curve stores how its sizes were chosen, and what they were. One that differs from that has been
set by the user, and stays.
"""

import json
import math
from collections.abc import Collection, Mapping
from dataclasses import asdict, dataclass, field, replace
from typing import Any

import numpy as np
from bpy.types import Object

from ...core.edits.options import OPTIONS
from ...core.edits.presets import Recipe, options_on_cells, road_width_on
from ...core.geometry.rect import Rect
from ..curves import facets
from ..curves.edits import is_area
from ..data import units
from ..data.members import curves_of, layer_of
from ..data.settings import read_options, write_options
from ..data.transforms import transformed, world_matrix
from ..tiles.base import Tiles
from .reading import lines_now


@dataclass(frozen=True)
class Choice:
    """All that an edit's sizes follow from, besides the cells."""

    preset: str | None = None
    corridor: bool = False
    #: The longer side of the terrain, and of the curve.
    side: float = 1.0
    extent: float = 0.0
    #: The sizes that were chosen, and not given.
    sizes: Mapping[str, float] = field(default_factory=dict)
    #: Whether its banks were to look natural.
    natural: bool = False
    #: The width that it was given, if any.
    width: float | None = None

    @classmethod
    def suiting(
        cls,
        tiles: Tiles,
        curve: Object,
        preset: str | None,
        footprint: str,
        *,
        natural: bool,
        width: float | None,
    ) -> "Choice":
        lines = lines_now(curve, layer_of(tiles.root))
        points = np.concatenate([np.empty((0, 3)), *(line.points[:, :3] for line in lines)])
        extent = max(*Rect.around(transformed(world_matrix(curve), points)).size, 0.0)
        extent /= tiles.frame.stretch
        corridor = not any(is_area(line, {"footprint": footprint}) for line in lines)
        side = max(tiles.grid.bounds.size)
        return cls(preset, corridor, side, extent, natural=bool(natural), width=width)

    def options(self, tiles: Tiles) -> dict[str, Any]:
        metre = 1 / units.metres_of(tiles.root)
        recipe = Recipe(
            preset=self.preset,
            corridor=self.corridor,
            extent=self.extent,
            natural=self.natural,
            width=self.width,
            road_width=road_width_on(self.side, metre),
            metre=metre,
        )
        # On very few cells, an enlarged edit must still fit the terrain.
        cell = min(max(tiles.grid.cell_size), self.side / 20)
        return options_on_cells(recipe, tiles.grid.diagonal, cell)

    def lengths(self, tiles: Tiles) -> dict[str, float]:
        """The lengths among its options, and the margin that Pad Under Objects gives."""
        options = {"margin": tiles.grid.diagonal} | self.options(tiles)
        return {k: v for k, v in options.items() if OPTIONS[k].kind == "length" and v}


def remember(
    tiles: Tiles,
    curve: Object,
    preset: str | None,
    given: Mapping[str, Any],
    options: Mapping[str, Any],
    *,
    natural: bool = False,
) -> None:
    """Note which of the options that a curve is about to get were chosen, and not given."""
    width = None if given.get("width") is None else float(given["width"])
    choice = Choice.suiting(
        tiles, curve, preset, options["footprint"], natural=natural, width=width
    )
    sizes = {name: size for name, size in choice.lengths(tiles).items() if given.get(name) is None}
    _store(curve, replace(choice, sizes=_unchanged(sizes, options)))


def remember_none(curve: Object) -> None:
    """Note that a curve came with all its sizes."""
    _store(curve, Choice())


def remember_margin(curve: Object) -> None:
    """Note that a curve came with all its sizes but the margin, which suits the cells."""
    _store(curve, Choice(sizes={"margin": curve.earthworks.margin}))


def copy(source: Object, curve: Object) -> None:
    """Note that a curve has another's sizes, so that they are chosen again alike."""
    curve.earthworks.choice = source.earthworks.choice


def forget(curve: Object, names: Collection[str]) -> None:
    """Note that the user has set some options."""
    if choice := _stored(curve):
        sizes = {name: size for name, size in choice.sizes.items() if name not in names}
        _store(curve, replace(choice, sizes=sizes))


def chosen(curve: Object) -> dict[str, float]:
    """The sizes of a curve that the user has not set."""
    return _unchanged((_stored(curve) or Choice()).sizes, read_options(curve))


def choose_again(tiles: Tiles, stretch: float = 1.0) -> list[str]:
    """Suit sizes to a terrain that had another grid and has grown by `stretch`. Return notes."""
    changed = 0
    for curve in (curve for curve in curves_of(tiles.root) if not curve.library):
        choice = _stored(curve) or Choice()
        before = _unchanged(choice.sizes, read_options(curve))
        choice = replace(choice, side=choice.side * stretch, extent=choice.extent * stretch)
        after = {name: size for name, size in choice.lengths(tiles).items() if name in before}
        write_options(curve, after)
        _store(curve, replace(choice, sizes=after))
        if curve.earthworks.owned and (choice.natural or curve.earthworks.roughness):
            facets.refine(curve, max(tiles.grid.cell_size))
        changed += _unchanged(before, after) != before
    told = f"Chose new sizes for {changed} edit{'s' * (changed != 1)}; those that you set stay"
    return [told] if changed else []


def _unchanged(sizes: Mapping[str, float], now: Mapping[str, Any]) -> dict[str, float]:
    """Blender stores a setting as float32."""
    return {k: v for k, v in sizes.items() if math.isclose(v, now[k] or 0.0, rel_tol=1e-6)}


def _stored(curve: Object) -> Choice | None:
    return Choice(**json.loads(text)) if (text := curve.earthworks.choice) else None


def _store(curve: Object, choice: Choice) -> None:
    curve.earthworks.choice = json.dumps(asdict(choice))
