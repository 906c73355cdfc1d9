"""A terrain's paint scheme: the user's `Layer`s, completed with colours and rules for its size."""

import re
import zlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from ..arrays import Heights, fingerprint
from ..edits.presets import SMALLEST_SITE, metre_for
from ..field.grid import Grid
from ..kernels.compiling import F
from ..kernels.paint import add_colour
from .layer_options import RANGES, Colour, Layer, as_layers
from .layers import NATURAL, ROCK, SAND, SCREE, STANDARD
from .stack import Stack

#: Scree begins this many degrees below rock.
_SCREE_BAND = 3.5
#: The depth and the height in metres that a sea's sand reaches, and its steepest slope.
_SHALLOWS, _BEACH, _BEACH_SLOPE = 5.0, 2.2, 21.0

#: The usual names of layers, with the share of light that such ground reflects.
_USUAL: dict[str, Colour] = {
    "ground grass meadow pasture": (0.12, 0.17, 0.052),
    "cut": (0.25, 0.21, 0.145),
    "fill": (0.175, 0.135, 0.078),
    "road asphalt tarmac": (0.06, 0.06, 0.064),
    "bed silt": (0.085, 0.085, 0.065),
    "rock stone cliff": (0.175, 0.167, 0.152),
    "scree talus rubble": (0.185, 0.172, 0.145),
    "sand beach dune desert": (0.45, 0.37, 0.24),
    "snow salt": (0.72, 0.74, 0.78),
    "ice glacier": (0.55, 0.68, 0.76),
    "gravel shingle pebble": (0.26, 0.24, 0.2),
    "concrete paving yard": (0.36, 0.35, 0.33),
    "chalk": (0.62, 0.6, 0.53),
    "mud": (0.085, 0.062, 0.04),
    "dirt earth soil track path": (0.19, 0.13, 0.075),
    "clay": (0.33, 0.17, 0.09),
    "lava ash": (0.035, 0.032, 0.032),
    "lawn": (0.1, 0.2, 0.04),
    "forest wood woodland tree jungle": (0.035, 0.07, 0.025),
    "moss marsh swamp reed": (0.085, 0.11, 0.035),
    "heath heather moor": (0.125, 0.095, 0.06),
    "scrub": (0.055, 0.08, 0.03),
    "field crop farmland paddy": (0.18, 0.2, 0.055),
    "wheat straw hay": (0.45, 0.34, 0.11),
}
_BY_WORD = {word: colour for words, colour in _USUAL.items() for word in words.split()}
#: Any other name gets one of these earths.
_OTHERS = (0.3, 0.23, 0.11), (0.22, 0.14, 0.08), (0.28, 0.275, 0.255), (0.17, 0.18, 0.085)


def find_usual_name(name: str) -> str:
    """Return the last word of a name that is a usual one, such as "sand" of "Wet_Sands"; or ""."""
    words = re.findall("[A-Z]?[a-z]+|[A-Z]+", name)[::-1]
    forms = (form for word in words for form in (word.lower(), word.lower().removesuffix("s")))
    return next((form for form in forms if form in _BY_WORD), "")


@lru_cache(256)
def choose_colour(name: str) -> Colour:
    """Return the colour that a layer starts with."""
    return _BY_WORD.get(find_usual_name(name)) or _OTHERS[zlib.crc32(name.encode()) % len(_OTHERS)]


def mix_colours(weights: Mapping[str, Heights], colours: Mapping[str, Colour]) -> Heights:
    """Mix the colours of one or more layers by their weights. Return RGBA on one more axis."""
    mixed = np.zeros((*next(iter(weights.values())).shape, 4), F)
    for name, weight in weights.items():
        if weight.any():
            red, green, blue = map(F, colours.get(name) or choose_colour(name))
            add_colour(weight.ravel(), red, green, blue, mixed.ravel())
    mixed[..., 3] = 1
    return mixed


@dataclass(frozen=True)
class Scheme:
    """The default has the usual colours, and no rules at all."""

    #: The layers that lie by themselves, with all their limits. Later ones lie on top.
    rules: tuple[Layer, ...] = ()
    #: The colours that the user has chosen.
    colours: tuple[tuple[str, Colour], ...] = ()
    #: The length that patterns take for a metre, and the terrain's longer side.
    metre: float = 1.0
    side: float = SMALLEST_SITE

    @classmethod
    def of(cls, paint: Layer | Iterable[Layer], grid: Grid, metre: float = 1.0) -> "Scheme":
        """Complete a user's layers for a terrain on `grid`, in whose units a metre is that long."""
        return _complete(as_layers(paint), grid, metre)

    @cached_property
    def fingerprint(self) -> bytes:
        return fingerprint(self)

    def get_rule(self, name: str) -> Layer | None:
        return next((each for each in self.rules if each.name == name), None)

    def get_colour(self, name: str) -> Colour:
        return dict(self.colours).get(name) or choose_colour(name)

    def list_layers(self, stack: Stack, baked: Iterable[str] = ()) -> list[str]:
        """List the standard layers and the natural ones with rules, and then all others by name."""
        first = [*STANDARD, *filter(self.get_rule, NATURAL)]
        others = {*list_painted(stack, baked), *(each.name for each in self.rules)}
        others |= {SCREE for each in stack.gradings if each.relief}  # a cliff paints its own
        return [*first, *sorted(others - {*first})]


NO_RULES = Scheme()


@lru_cache(16)  # each step of a drag asks for the same
def _complete(given: tuple[Layer, ...], grid: Grid, metre: float) -> Scheme:
    # Rounded, since an adopted mesh's grid is measured anew whenever a vertex is moved.
    side = float(f"{max(*grid.bounds.size, *grid.cell_size):.2g}")
    metre, layers = metre_for(side, metre), {each.name: each for each in given}
    colours = tuple((n, it.colour) for n, it in layers.items() if isinstance(it.colour, tuple))

    def complete(name: str, **usual: Any) -> Layer:
        own = layers.pop(name, Layer(name)).options
        for low, high in RANGES:
            if (usual | own).get(low, -np.inf) >= (usual | own).get(high, np.inf):
                usual.pop(high if low in own else low, None)  # it would leave nothing
        return Layer(name, **usual | own)

    # Large cells smooth cliffs into gentler slopes.
    angle = round(np.interp(max(grid.cell_size) / metre, (2, 30, 90), (42, 37, 33)))
    rock = complete(ROCK, min_slope=angle)
    scree = complete(SCREE, min_slope=max((rock.min_slope or angle) - _SCREE_BAND, 0))
    heights = {"min_height": -_SHALLOWS * metre, "max_height": _BEACH * metre}
    sand = replace(complete(SAND, **heights, max_slope=_BEACH_SLOPE), from_water=True)
    ruled = (it for it in (scree, rock, sand, *layers.values()) if it.automatic and it.has_limits)
    return Scheme(tuple(replace(it, colour=None) for it in ruled), colours, metre, side)


def list_painted(stack: Stack, baked: Iterable[str] = ()) -> set[str]:
    """Return the layers that a stack's edits name, or that were baked."""
    named = {name for each in stack.gradings for name in (each.paint.footprint, each.paint.bank)}
    return {*named, *baked} - {""}
