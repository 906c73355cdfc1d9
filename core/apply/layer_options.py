"""`Layer`: what a user says of a paint layer, which is its colour and where it lies by itself."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import KW_ONLY, dataclass, fields
from functools import cached_property
from typing import Any

import numpy as np

from ..arrays import Heights
from ..checks import as_numbers
from ..edits.declaration import Kind, declare, list_options
from ..edits.options import OPTIONS
from ..errors import EarthworksError
from ..kernels.compiling import F
from .layers import STANDARD

#: Linear red, green and blue, from 0 to 1.
Colour = tuple[float, float, float]
#: The options that are the two ends of a range.
RANGES = ("min_height", "max_height"), ("min_slope", "max_slope")


def _declare(label: str, kind: Kind, help: str, **more: Any) -> Any:
    return declare(label, kind, "Footprint", help, **more)


@dataclass(frozen=True)
class Layer:
    """A paint layer's colour, and the limits within which it covers untouched ground.

    `colour` is linear (red, green, blue), or sRGB as "#rrggbb". Without one, the name chooses it.
    With no limit, a layer lies only where edits paint it. But "rock", "scree" and "sand" have
    limits of their own, for those that are not given.

    >>> Layer("snow", min_height=2000, max_slope=40).options
    {'min_height': 2000.0, 'max_slope': 40.0}
    """

    name: str
    _: KW_ONLY
    colour: Colour | str | None = None
    # fmt: off
    automatic: bool = _declare(
        "Automatic", "flag", "Lay it by height and slope, and not only where edits paint it",
        default=True)
    min_height: float | None = _declare("Above", "length", "It lies above this height")
    max_height: float | None = _declare(
        "Below", "length", "It lies below this height", suggested=2.0)
    from_water: bool = _declare(
        "From Water", "flag",
        "It lies only at seas and lakes, and its heights count from their level, as sand's do",
        default=False)
    min_slope: float | None = _declare(
        "Steeper Than", "angle", "It lies on steeper slopes", low=0, high=90, suggested=40)
    max_slope: float | None = _declare(
        "Flatter Than", "angle", "It lies on flatter slopes", low=0, high=90, suggested=40)
    softness: float = _declare(
        "Softness", "ratio", "How far its edges fade and wander. At 0 they keep to the limits",
        default=1.0, low=0, high=10)
    # fmt: on

    def __post_init__(self) -> None:
        if not OPTIONS["paint"].check("A layer's name", self.name):
            raise EarthworksError('A layer needs a name, such as "snow"')
        for name, option in LAYER_OPTIONS.items():
            object.__setattr__(self, name, option.check(name, getattr(self, name)))
        if self.colour is not None:
            object.__setattr__(self, "colour", _as_colour(self.colour))
        for low, high in RANGES:
            ends = getattr(self, low), getattr(self, high)
            if None not in ends and ends[0] > ends[1]:
                raise EarthworksError(f"{self.name}'s {low} is over its {high}. Swap them")
        if self.name in STANDARD and self.has_limits:
            raise EarthworksError(
                f"The edits decide where '{self.name}' lies, so it takes only a colour. "
                "Give the limits to a layer with another name"
            )

    @property
    def has_limits(self) -> bool:
        return any(getattr(self, name) is not None for ends in RANGES for name in ends)

    @cached_property
    def is_blank(self) -> bool:
        return not self.options

    @property
    def options(self) -> dict[str, Any]:
        """The keywords that differ from their defaults."""
        keywords = (each for each in fields(self) if each.kw_only)
        return {it.name: own for it in keywords if (own := getattr(self, it.name)) != it.default}

    @property
    def record(self) -> dict[str, Any]:
        """The layer as a file has it."""
        return {"name": self.name, **self.options}

    @classmethod
    def parse(cls, given: object) -> "Layer":
        """The inverse of `record`."""
        if not isinstance(given, Mapping) or "name" not in given:
            raise EarthworksError(f'A layer is like {{"name": "snow", ...}}, not {given!r}')
        known = [each.name for each in fields(cls)]
        if unknown := [key for key in given if key not in known]:
            raise EarthworksError(f"A layer has no {unknown[0]!r}. It has {', '.join(known)}")
        return cls(**given)


LAYER_OPTIONS = list_options(Layer)


def as_layers(given: Layer | Iterable[Layer]) -> tuple[Layer, ...]:
    """Check one layer or several, whose names must differ."""
    layers = tuple(given) if isinstance(given, Iterable) else (given,)
    if not all(isinstance(each, Layer) for each in layers):
        raise EarthworksError(f"paint must be a Layer or a list of them, not {given!r}")
    names = [each.name for each in layers]
    if twice := [name for name in names if names.count(name) > 1]:
        raise EarthworksError(f"The layer '{twice[0]}' is given twice. Join the two into one")
    return layers


def merge(*several: Iterable[Layer]) -> list[Layer]:
    """Join some lists of layers. A later layer takes the place of an earlier one of its name."""
    return list({each.name: each for layers in several for each in layers}.values())


def to_linear(srgb: Heights) -> Heights:
    """Convert sRGB values of 0 to 1."""
    return np.where(srgb > 0.04045, ((srgb + 0.055) / 1.055) ** 2.4, srgb / 12.92)


def _as_colour(given: Any) -> Colour:
    channels: Any = ()
    if not isinstance(given, str):
        channels = as_numbers(given, "colour")
    elif re.fullmatch("#?[0-9a-fA-F]{6}", given):
        channels = to_linear(F(1 / 255) * np.array([*bytes.fromhex(given[-6:])], F))
    if np.shape(channels) != (3,) or not ((channels >= 0) & (channels <= 1)).all():
        raise EarthworksError(f'colour must be "#rrggbb" or three numbers of 0 to 1, not {given!r}')
    # Rounded, so that a colour is the same after Blender has stored it in float32.
    red, green, blue = (round(float(each), 5) for each in channels)
    return red, green, blue
