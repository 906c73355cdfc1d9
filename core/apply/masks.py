"""Masks: what the edits did at each sample, for shaders, scattering and exports."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from ..arrays import Floats, Heights, Lanes
from ..field.samples import Lattice, Samples
from ..field.swatches import Swatch
from ..geometry.region import Rect
from ..kernels.blocks import gather, scatter
from .layer_options import Colour
from .layers import EDGE, GROUND, LAYER, NATURAL, Brush, Painting, keep_edged
from .rules import RulePainter, find_slopes
from .scheme import NO_RULES, Scheme, list_painted, mix_colours
from .stack import Batch, Stack

#: The greatest weight of any edit: 1 on a footprint, and falling to 0 where its bank ends.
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
#: Stands between the names of a baked swatch's channels, in its key. No name has it.
SEPARATOR = "\n"


@dataclass(frozen=True)
class Baked:
    """The paint and the named masks that baked edits have left, on which later edits paint."""

    #: Tells this bake from any other.
    identity: str
    #: The names of the layers and masks that the edits had.
    layers: tuple[str, ...]
    masks: tuple[str, ...]
    #: The reach of the brush that painted it.
    reach: float
    #: Two rows of three, which take a sample's (x, y, 1) to the plan that the swatches lie on.
    placement: tuple[tuple[float, ...], ...]
    #: Their channels are named masks, and `Painting.coats`. Zeros are left out.
    swatches: Sequence[Swatch] = field(compare=False)

    def at(self, samples: Samples, brush: Brush | None) -> dict[str, Heights]:
        """Return the channels that are not all zero at the samples, with edges to suit `brush`."""
        found: dict[str, Heights] = {}
        if not samples.size:
            return found
        x, y = self._place(samples)
        around = Rect(float(x.min()), float(y.min()), float(x.max()), float(y.max()))
        for swatch in self.swatches:
            if swatch.overlaps(around, touching=True):
                key, values = _read_swatch(swatch, x, y)
                for name, each in zip(swatch.key.split(SEPARATOR), values, strict=True):
                    if name not in found:
                        found[name] = np.zeros(samples.shape, np.float32)
                    found[name][key] = each
        scale = math.sqrt(abs(np.linalg.det(np.array(self.placement)[:, :2])))
        if brush and not math.isclose(ratio := self.reach / scale / brush.reach, 1, rel_tol=1e-4):
            for edge in (each for name, each in found.items() if name.startswith(EDGE)):
                near = (edge > 0) & (edge < 1)  # further off, the distance is not known
                edge[near] = (0.5 + (edge[near] - 0.5) * ratio).clip(0, 1)
        return found

    def _place(self, samples: Samples) -> tuple[Floats, Floats]:
        """Return x and y on the swatches' plan, for speed as a row and a column if possible."""
        (xx, xy, east), (yx, yy, north) = self.placement
        if isinstance(samples, Lattice):
            x, y = samples.xs[None], samples.ys[:, None]
        else:
            x, y = samples.axes
        if abs(xy) + abs(yx) < 1e-7 * abs(xx):
            return xx * x + east, yy * y + north
        return xx * x + xy * y + east, yx * x + yy * y + north


def _read_swatch(swatch: Swatch, x: Floats, y: Floats) -> tuple[Any, Heights]:
    """Return an index to the places that a swatch covers, and each of its channels there."""
    across, along = swatch.covers(x, y)
    if x.shape == y.shape:
        key: Any = across & along
        values = swatch.at(x[key], y[key])
    else:
        key = np.ix_(along[:, 0], across[0])
        values = swatch.at(x[:, across[0]], y[along[:, 0]])
    return key, np.moveaxis(values, -1, 0)


@dataclass(frozen=True)
class Masks:
    """Which masks are wanted. Those of paint layers need a `brush`."""

    names: tuple[str, ...] = ()
    brush: Brush | None = None
    #: What the stack's masks start from, if not from nothing.
    baked: Baked | None = None
    #: Whether to give the layers as `Painting.coats`, to be baked.
    as_coats: bool = False
    scheme: Scheme = NO_RULES

    @classmethod
    def of(
        cls,
        stack: Stack,
        *,
        standard: bool,
        brush: Brush | None = None,
        baked: Baked | None = None,
        scheme: Scheme = NO_RULES,
    ) -> "Masks":
        """Want the named masks, the `standard` ones if asked, and with a `brush` the layers."""
        names = [*(STANDARD if standard else ()), *list_named_masks(stack, baked)]
        if brush:
            layers = scheme.list_layers(stack, baked_layers := baked.layers if baked else ())
            # A natural layer needs an edge only for the footprints that paint it.
            edgeless = {*NATURAL} - list_painted(stack, baked_layers)
            edged = (name for name in keep_edged(layers) if name not in edgeless)
            names += [*(LAYER + name for name in layers), *(EDGE + name for name in edged), COLOUR]
        matters = baked and (brush or baked.masks)
        kept, scheme = baked if matters else None, scheme if brush else NO_RULES
        return cls(tuple(dict.fromkeys(names)), brush, kept, scheme=scheme)

    def __iter__(self) -> Iterator[str]:
        return iter(self.names)

    def __len__(self) -> int:
        return len(self.names)

    @property
    def layers(self) -> list[str]:
        return [name.removeprefix(LAYER) for name in self.names if name.startswith(LAYER)]

    @cached_property
    def colours(self) -> dict[str, Colour]:
        return {name: self.scheme.get_colour(name) for name in self.layers}

    @property
    def reach(self) -> float:
        """How far beyond its region a grading can change the masks."""
        return self.brush.reach if self.brush else 0.0


NO_MASKS = Masks()


def list_named_masks(stack: Stack, baked: Baked | None = None) -> list[str]:
    """List the masks that the stack's edits ask for, or that were baked."""
    named = {grading.mask for grading in stack.gradings}.union(baked.masks if baked else ())
    return sorted(named - {"", *STANDARD})


def is_paint(name: str) -> bool:
    return name.startswith((LAYER, EDGE)) or name == COLOUR


def apply_with_masks(
    stack: Stack,
    samples: Samples,
    heights: Heights,
    names: Masks | Iterable[str],
    slopes: Callable[[], Heights] | None = None,
    shores: Stack | None = None,
) -> dict[str, Heights]:
    """Do as `stack.apply`, and return the masks of those names.

    Rules need the finished `slopes` in degrees, which are asked for once the heights are graded.
    A lattice can do without, but then the layers on its border are right only at the terrain's.
    The beaches are those of the waters in `shores`, if that is not to be `stack`.
    """
    wanted = names if isinstance(names, Masks) else Masks(tuple(names))
    if not wanted:
        stack.apply(samples, heights)
        return {}
    masks = {name: np.zeros(heights.shape, np.float32) for name in wanted if name != COLOUR}
    if wanted.brush and LAYER + GROUND in masks:
        masks[LAYER + GROUND][...] = 1
    if baked := wanted.baked.at(samples, wanted.brush) if wanted.baked else {}:
        painting = wanted.brush and Painting(heights.shape, wanted.brush, baked)
        for name, values in (_drop_paint(baked) | _read_layers(painting, wanted)).items():
            if name in masks:
                masks[name][...] = values
    shores = shores or stack
    bare = heights.copy() if wanted.brush and shores.floods else heights
    for batch in stack.batches(samples, heights, wanted.reach):
        start = {name: gather(batch.blocks, each.ravel()) for name, each in baked.items()}
        for name, lanes in _apply_to_batch(batch, wanted, start).items():
            if name in masks:
                scatter(batch.blocks, lanes, masks[name].ravel())
    if wanted.brush and not wanted.as_coats and (wanted.scheme.rules or shores.floods):
        if slopes:
            found = slopes()
        else:
            assert isinstance(samples, Lattice), "loose points have no slopes of their own"
            found = find_slopes(samples, heights)
        near = shores.find_reaching(samples.bounds.grow(wanted.reach))
        RulePainter(wanted.scheme, samples, masks, bare).paint(heights, found, near, wanted.reach)
    if wanted.brush and COLOUR in wanted.names:
        weights = {name: masks[LAYER + name] for name in wanted.layers}
        masks[COLOUR] = mix_colours(weights, wanted.colours)
    return masks


def _apply_to_batch(batch: Batch, wanted: Masks, baked: Mapping[str, Lanes]) -> dict[str, Lanes]:
    """Apply a batch's gradings, and return its masks. Those that are all zero may be left out."""
    ground = batch.heights.copy()
    painting = wanted.brush and Painting(ground.shape, wanted.brush, baked)
    masks = defaultdict(lambda: np.zeros_like(ground), _drop_paint(baked))
    for grading, effect in batch.effects():
        if effect:
            raised = {grading.mask: effect.weight, WEIGHT: effect.weight}
            if INSIDE in wanted.names:
                raised[INSIDE] = np.maximum(raised.get(INSIDE, 0), effect.distance == 0)
            for name in raised.keys() & set(wanted):
                masks[name][effect.rows] = np.maximum(masks[name][effect.rows], raised[name])
        if painting:
            painting.add(batch.blocks, grading, effect)
    if CHANGE in wanted.names:
        masks[CHANGE] = np.nan_to_num(batch.heights - ground)
    return masks | _read_layers(painting, wanted)


def _drop_paint(channels: Mapping[str, Heights]) -> dict[str, Heights]:
    return {name: each for name, each in channels.items() if not is_paint(name)}


def _read_layers(painting: Painting | None, wanted: Masks) -> dict[str, Heights]:
    if painting is None:
        return {}
    if wanted.as_coats:
        return painting.coats
    edges = (name for name in wanted if name.startswith(EDGE))
    masks = {name: painting.edge(name.removeprefix(EDGE)) for name in edges}
    return masks | {LAYER + name: weights for name, weights in painting.weights().items()}
