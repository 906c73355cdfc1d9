"""What the edits did at each sample, for shaders, scattering and exports."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from ..arrays import Heights
from ..field.samples import Samples
from . import layers
from .layers import Brush, Painting
from .protection import Protection
from .stack import Stack

#: 1 on a footprint, and what the bank makes of its change beyond; the greatest over all edits.
WEIGHT = "earthworks_weight"
#: 1 on a footprint, else 0.
INSIDE = "earthworks_inside"
#: The graded height less the ground's, in metres: negative in cuts.
CHANGE = "earthworks_change"
STANDARD = (WEIGHT, INSIDE, CHANGE)
#: Before a paint layer's name: its weight, and `Painting.edge`.
LAYER, EDGE = "earthworks_layer_", "earthworks_edge_"
#: The layers' colours, which alone has four numbers for each sample.
COLOUR = "earthworks_colour"


@dataclass(frozen=True)
class Masks:
    """The names of some masks. Those of paint layers need a `brush`."""

    names: tuple[str, ...] = ()
    brush: Brush | None = None

    @classmethod
    def of(cls, stack: Stack, *, standard: bool, brush: Brush | None = None) -> "Masks":
        """Those that the stack's edits name, and those that are asked for."""
        names = [*(STANDARD if standard else ()), *named_in(stack)]
        if brush:
            painted = layers.names_in(stack)
            names += [LAYER + name for name in painted]
            names += [*(EDGE + name for name in layers.with_edges(painted)), COLOUR]
        return cls(tuple(dict.fromkeys(names)), brush)

    def __iter__(self) -> Iterator[str]:
        return iter(self.names)

    def __len__(self) -> int:
        return len(self.names)

    @property
    def layers(self) -> list[str]:
        return [name.removeprefix(LAYER) for name in self.names if name.startswith(LAYER)]

    @property
    def reach(self) -> float:
        """How far beyond a grading's region it can change them."""
        return self.brush.reach if self.brush else 0.0


NO_MASKS = Masks()


def named_in(stack: Stack) -> list[str]:
    """The masks that the stack's edits ask for."""
    return sorted({grading.mask for grading in stack.gradings} - {"", *STANDARD})


def is_paint(name: str) -> bool:
    return name.startswith((LAYER, EDGE)) or name == COLOUR


def apply_with_masks(
    stack: Stack, samples: Samples, heights: Heights, names: Masks | Iterable[str]
) -> dict[str, Heights]:
    """Do as `stack.apply`, and return the masks of those names."""
    wanted = names if isinstance(names, Masks) else Masks(tuple(names))
    if not wanted:
        stack.apply(samples, heights)
        return {}
    painting = wanted.brush and Painting(samples, wanted.brush)
    masks = {
        n: np.zeros(heights.shape, np.float32) for n in wanted if not (painting and is_paint(n))
    }
    before, protection = heights.copy() if CHANGE in masks else heights, Protection(samples)
    inside = [masks[INSIDE]] if INSIDE in masks else []
    for grading in stack.meeting(samples.bounds.grown(wanted.reach)):
        weights = [masks[name] for name in {grading.mask, WEIGHT} & masks.keys()]
        if painting:
            _, key = samples.crop(grading.region.within(samples.bounds))
            under = heights[key].copy()
        grading.apply(samples, heights, protection, weights, inside)
        if painting:
            painting.add(grading, key, heights[key] - under)
    if CHANGE in masks:
        masks[CHANGE] = np.nan_to_num(heights - before)
    return masks | _painted(painting, wanted) if painting else masks


def _painted(painting: Painting, wanted: Masks) -> dict[str, Heights]:
    weights, found = painting.weights(), {}
    none = np.zeros(weights[layers.GROUND].shape, dtype=np.float32)
    for name in wanted:
        if name.startswith(LAYER):
            found[name] = weights.get(name.removeprefix(LAYER), none)
        elif name.startswith(EDGE):
            found[name] = painting.edge(name.removeprefix(EDGE))
        elif name == COLOUR:
            found[name] = layers.colours(weights)
    return found
