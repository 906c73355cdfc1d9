"""Relief: steps that an edit adds to its plain shape. Terraces and cliffs are the two kinds.

A relief is a pure function of place, like the rest of a grading. It also knows the very lines along
which it folds, so that the ground is cut there and its faces are sharp on cells of any size.
"""

from abc import ABC, abstractmethod

from ..arrays import Floats, Lanes
from ..kernels.blocks import Blocks
from .marks import Marks


class Relief(ABC):
    #: It runs out over this distance, towards its outline and towards protected footprints.
    run_out: float
    #: Whether it has too many folds to cut the ground along, so that only the cells show it.
    is_crowded: bool

    @abstractmethod
    def shape(self, blocks: Blocks, distances: Lanes, heights: Lanes) -> tuple[Lanes, Lanes]:
        """Return what replaces the footprint's `heights`, and the share of the change to make."""

    @abstractmethod
    def paint(self, blocks: Blocks) -> dict[str, Lanes]:
        """Return the shares of the paint layers on it, which add up to 1 at most."""

    @abstractmethod
    def trace_folds(self) -> Floats:
        """Return the (n, 2, 2) segments along which its heights fold or jump."""

    @property
    @abstractmethod
    def marks(self) -> Marks:
        """All that it depends on, but for its edit's footprint."""
