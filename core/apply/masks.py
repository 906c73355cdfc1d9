"""What the edits did at each sample, for shaders, scattering and exports."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from ..arrays import Heights, Lanes
from ..field.samples import Samples
from ..kernels.blocks import gather, scatter
from . import layers
from .baked import Baked
from .layers import EDGE, LAYER, Brush, Painting
from .stack import Batch, Stack

#: 1 on a footprint, and what the bank makes of its change beyond; the greatest over all edits.
WEIGHT = "earthworks_weight"
#: 1 on a footprint, else 0.
INSIDE = "earthworks_inside"
#: The graded height less the ground's, in metres: negative in cuts.
CHANGE = "earthworks_change"
STANDARD = (WEIGHT, INSIDE, CHANGE)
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
    #: What the stack's masks start from, if not from nothing.
    baked: Baked | None = None
    #: Whether to give the layers as `Painting.coats`, to be baked.
    as_coats: bool = False

    @classmethod
    def of(
        cls, stack: Stack, *, standard: bool, brush: Brush | None = None, baked: Baked | None = None
    ) -> "Masks":
        """Those that the stack's edits name, those that were baked, and those asked for."""
        names = [*(STANDARD if standard else ()), *named_in(stack, baked)]
        if brush:
            painted = layers.names_in(stack, baked.layers if baked else ())
            names += [LAYER + name for name in painted]
            names += [*(EDGE + name for name in layers.with_edges(painted)), COLOUR]
        matters = baked and (brush or baked.masks)
        return cls(tuple(dict.fromkeys(names)), brush, baked if matters else None)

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


def named_in(stack: Stack, baked: Baked | None = None) -> list[str]:
    """The masks that the stack's edits ask for, or that were baked."""
    named = {grading.mask for grading in stack.gradings}.union(baked.masks if baked else ())
    return sorted(named - {"", *STANDARD})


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
    if baked := wanted.baked.at(samples, wanted.brush) if wanted.baked else {}:
        painting = wanted.brush and Painting(heights.shape, wanted.brush, baked)
        for name, values in (_named_among(baked) | _layers_of(painting, wanted)).items():
            if name in masks:
                masks[name][...] = values
    for batch in stack.batches(samples, heights, wanted.reach):
        start = {name: gather(batch.blocks, each.ravel()) for name, each in baked.items()}
        for name, lanes in _apply_to_batch(batch, wanted, start).items():
            if name in masks:
                scatter(batch.blocks, lanes, masks[name].ravel())
    if wanted.brush and COLOUR in wanted.names:
        weights = {name: masks[LAYER + name] for name in wanted.layers}
        masks[COLOUR] = layers.colours(
            {n: w for n, w in weights.items() if n == layers.GROUND or w.any()}
        )
    return masks


def _apply_to_batch(batch: Batch, wanted: Masks, baked: Mapping[str, Lanes]) -> dict[str, Lanes]:
    """Return its masks. Those that are all zero may be left out."""
    ground = batch.heights.copy()
    painting = wanted.brush and Painting(ground.shape, wanted.brush, baked)
    masks = defaultdict(lambda: np.zeros_like(ground), _named_among(baked))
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
            painting.add(batch.blocks, grading, effect)
    if CHANGE in wanted.names:
        masks[CHANGE] = np.nan_to_num(batch.heights - ground)
    return masks | _layers_of(painting, wanted)


def _named_among(channels: Mapping[str, Heights]) -> dict[str, Heights]:
    return {name: each for name, each in channels.items() if not is_paint(name)}


def _layers_of(painting: Painting | None, wanted: Masks) -> dict[str, Heights]:
    if painting is None:
        return {}
    if wanted.as_coats:
        return painting.coats
    edges = (name for name in wanted if name.startswith(EDGE))
    masks = {name: painting.edge(name.removeprefix(EDGE)) for name in edges}
    return masks | {LAYER + name: weights for name, weights in painting.weights().items()}
