"""What the edits did at each sample, for shaders, scattering and exports."""

from collections.abc import Iterable

import numpy as np

from ..arrays import Heights
from ..field.samples import Samples
from .protection import Protection
from .stack import Stack

#: From 1 on a footprint to 0 where its bank ends; the greatest over all edits.
WEIGHT = "earthworks_weight"
#: 1 on a footprint, else 0.
INSIDE = "earthworks_inside"
#: The graded height less the ground's, in metres: negative in cuts.
CHANGE = "earthworks_change"
STANDARD = (WEIGHT, INSIDE, CHANGE)


def named_in(stack: Stack) -> list[str]:
    """The masks that the stack's edits ask for."""
    return sorted({grading.mask for grading in stack.gradings} - {"", *STANDARD})


def apply_with_masks(
    stack: Stack, samples: Samples, heights: Heights, names: Iterable[str]
) -> dict[str, Heights]:
    """Do as `stack.apply`, and return the masks of those names."""
    masks = {name: np.zeros(heights.shape, dtype=np.float32) for name in names}
    if not masks:
        stack.apply(samples, heights)
        return masks
    before, protection = heights.copy(), Protection(samples)
    inside = [masks[INSIDE]] if INSIDE in masks else []
    for grading in stack.meeting(samples.bounds):
        weights = [masks[name] for name in {grading.mask, WEIGHT} & masks.keys()]
        grading.apply(samples, heights, protection, weights, inside)
    if CHANGE in masks:
        masks[CHANGE] = np.nan_to_num(heights - before)
    return masks
