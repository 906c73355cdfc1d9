"""What the edits did at each sample, for shaders, scattering and exports."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from ..arrays import Heights, Lanes
from ..field.samples import Samples
from ..kernels.blocks import scatter
from . import layers
from .layers import Brush, Painting
from .stack import Batch, Stack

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
#: Not a mask, but kept beside them: how far the user's paint covers the layers. Where it is above
#: zero, `COLOUR` is the user's.
PAINTED = "earthworks_painted"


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
    masks = {name: np.zeros(heights.shape, np.float32) for name in wanted if name != COLOUR}
    if wanted.brush and LAYER + layers.GROUND in masks:
        masks[LAYER + layers.GROUND][...] = 1
    for batch in stack.batches(samples, heights, wanted.reach):
        for name, lanes in _apply_to_batch(batch, wanted).items():
            if name in masks:
                scatter(batch.blocks, lanes, masks[name].ravel())
    if wanted.brush and COLOUR in wanted.names:
        weights = {name: masks[LAYER + name] for name in wanted.layers}
        masks[COLOUR] = layers.colours(
            {n: w for n, w in weights.items() if n == layers.GROUND or w.any()}
        )
    return masks


def _apply_to_batch(batch: Batch, wanted: Masks) -> dict[str, Lanes]:
    """Return its masks. Those that are all zero may be left out."""
    ground, painting = batch.heights.copy(), wanted.brush and Painting(batch.blocks, wanted.brush)
    masks: defaultdict[str, Lanes] = defaultdict(lambda: np.zeros_like(ground))
    for grading, effect in batch.effects():
        if effect:
            raised = {grading.mask: effect.weight, WEIGHT: effect.weight}
            for name in raised.keys() & set(wanted):
                masks[name][effect.rows] = np.maximum(masks[name][effect.rows], raised[name])
            if INSIDE in wanted.names:
                masks[INSIDE][effect.rows] = np.maximum(
                    masks[INSIDE][effect.rows], effect.distance == 0
                )
        if painting:
            painting.add(grading, effect)
    if CHANGE in wanted.names:
        masks[CHANGE] = np.nan_to_num(batch.heights - ground)
    if painting:
        masks |= {LAYER + name: weights for name, weights in painting.weights().items()}
        masks |= {
            name: painting.edge(name.removeprefix(EDGE)) for name in wanted if name.startswith(EDGE)
        }
    return masks
