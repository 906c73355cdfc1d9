"""Paint layers: what the ground is made of at each sample, as weights that sum to 1.

Footprints lie on top, each layer's as one shape that is kept as a signed distance. So those of one
layer join with no seam, and their edges are finer than a cell. Under them lie the banks, which are
painted by how far they move the ground. `rules` then lays rock, sand and more on what is left.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from typing import NamedTuple

import numpy as np

from ..arrays import Heights, Indices, Lanes
from ..field.grid import Grid
from ..field.samples import take_blocks
from ..kernels.blocks import Blocks
from .grading import Grading
from .stack import Effect

GROUND, CUT, FILL, ROAD, BED = STANDARD = "ground", "cut", "fill", "road", "bed"
#: The layers that have rules from the start.
ROCK, SCREE, SAND = NATURAL = "rock", "scree", "sand"
#: The prefixes of a layer's two masks: its weight, and its `Painting.edge`.
LAYER, EDGE = "earthworks_layer_", "earthworks_edge_"
#: These layers have no edge of their own. "" stands for cut or fill, whichever the ground has had.
_PLAIN = "", GROUND, CUT, FILL


def keep_edged(names: Iterable[str]) -> list[str]:
    """Return those of some layers that have an edge of their own."""
    return [name for name in names if name not in _PLAIN]


class Brush(NamedTuple):
    """How softly layers are painted, in metres."""

    #: A footprint's weight goes from 1 to 0 over this length.
    cell: float
    #: How far to either side of an edge its distance is kept.
    reach: float

    @classmethod
    def for_grid(cls, grid: Grid) -> "Brush":
        """Choose a brush that reaches over a verge or a shore, and across any cell on an edge."""
        cell = max(grid.cell_size)
        reach = max(2 * cell, min(max(grid.bounds.size) / 100, 4.0))
        # Rounded, since an adopted mesh's grid is measured anew whenever a vertex is moved.
        return cls(float(f"{cell:.3g}"), float(f"{reach:.2g}"))

    def narrow_to(self, cell: float) -> "Brush":
        """Return the brush for ground that is cut finer than its grid."""
        return self if self.cell <= cell else Brush(cell, 2 * cell)

    @property
    def depth(self) -> float:
        """Ground that is moved this far up or down is all bare."""
        return self.reach / 8


class Painting:
    """The layers at some samples, as the gradings of a stack are applied one by one."""

    def __init__(self, shape: tuple[int, ...], brush: Brush, coats: Mapping[str, Heights]) -> None:
        """Go on from the `coats` of an earlier painting, whose arrays are changed in place."""
        self._brush = brush
        self._make_blank: Callable[[], Heights] = lambda: np.zeros(shape, np.float32)
        #: By layer: 1 within its footprints, 0.5 on their edge, and 0 one reach outside.
        self._edges = defaultdict(self._make_blank, _pick_prefixed(coats, EDGE))
        #: By layer: the weight of what lies under those footprints. The rest is `GROUND`.
        self._under = defaultdict(self._make_blank, _pick_prefixed(coats, LAYER))

    @property
    def coats(self) -> dict[str, Heights]:
        """All that has been painted, by name."""
        edges = {EDGE + name: each for name, each in self._edges.items()}
        return edges | {LAYER + name: each for name, each in self._under.items()}

    def add(self, blocks: Blocks, grading: Grading, effect: Effect | None) -> None:
        """Paint a grading, which has had that effect on the heights of these blocks."""
        own, bank, _ = grading.paint
        if grading.relief:  # it paints its own faces, in place of a footprint and a bank
            if effect:
                paints = grading.relief.paint(take_blocks(blocks, effect.rows))
                paints = {name: it * np.float32(grading.strength) for name, it in paints.items()}
                self._lay(effect.rows, np.sum(list(paints.values()), axis=0), paints)
            return
        if grading.flood or (own == bank == GROUND and not (self._edges or self._under)):
            return
        # A stamp has no edge, so it paints as a bank does: where it moves the ground.
        is_edged = not grading.footprint.fade or grading.surface != "ground"
        bank = bank if is_edged else own
        if effect:
            rows, change = effect.rows, effect.after - effect.before
            change *= np.float32(1 / self._brush.depth)
            np.copyto(change, 0, where=np.isnan(change))
            moved = np.abs(change.clip(-1, 1, out=change))
            fill = (moved + change) * np.float32(0.5)
            cut = moved - fill
            self._lay(rows, moved, {bank: moved} if bank else {CUT: cut, FILL: fill})
            for name in self._edges.keys() - {own}:  # what is dug up or buried is gone
                edge = self._edges[name][rows]
                self._edges[name][rows] = np.where(edge > 0.5, np.minimum(edge, 1 - moved), edge)
        if grading.strength and is_edged:
            self._add_footprint(blocks, grading)

    def _add_footprint(self, blocks: Blocks, grading: Grading) -> None:
        (cell, reach), footprint, (own, _, yields) = self._brush, grading.footprint, grading.paint
        if not len(rows := footprint.region.find_meeting(blocks.boxes, reach)):
            return
        blocks = take_blocks(blocks, rows)
        if own in _PLAIN:
            cover = 1 - footprint.measure(blocks, cell) * np.float32(1 / cell)
            self._add_plain(rows, own, cover.clip(0, 1, out=cover))
        others = {n: edge for n, edge in self._edges.items() if n != own and edge[rows].any()}
        if own in _PLAIN and not others:
            return
        distance = footprint.measure(blocks, reach, inner=reach, bare=True)
        edge = (0.5 - distance / np.float32(2 * reach)).clip(0, 1)
        # The footprint takes ground from other layers. One that yields takes it only from a bed.
        for name, other in others.items():
            if not yields or name == BED:
                other[rows] = np.minimum(other[rows], 1 - edge)
        for other in others.values() if yields else ():
            edge = np.minimum(edge, 1 - other[rows])
        if own not in _PLAIN:
            self._edges[own][rows] = np.maximum(self._edges[own][rows], edge)

    def _add_plain(self, rows: Indices, name: str, cover: Lanes) -> None:
        """Paint a footprint that has no edge of its own."""
        if name:
            self._lay(rows, cover, {name: cover})
            return
        # A footprint is bare even where it has hardly moved the ground: half cut and half fill.
        bare = self._under[CUT][rows] + self._under[FILL][rows]
        share = (cover - bare).clip(0, 1) / (1 - bare).clip(np.float32(1e-9), 1)
        self._lay(rows, share, dict.fromkeys((CUT, FILL), share / 2))

    def _lay(self, rows: Indices, share: Heights, paints: dict[str, Heights]) -> None:
        """Cover that share of what lies under the footprints with paints that add up to it."""
        if self._under:
            left = 1 - share
            for weights in self._under.values():
                weights[rows] *= left
        for name in paints.keys() - {GROUND}:
            self._under[name][rows] += paints[name]

    def edge(self, name: str) -> Heights:
        """Return a field that is over 0.5 where a layer prevails, on its footprints or banks."""
        found = [each[name] for each in (self._edges, self._under) if name in each]
        return np.maximum(*found) if len(found) == 2 else found[0] if found else self._make_blank()

    def weights(self) -> dict[str, Heights]:
        """Return the weights by layer. One that has none at any sample may be left out."""
        steep = np.float32(2 * self._brush.reach / self._brush.cell)
        weights = {n: ((e - 0.5) * steep + 0.5).clip(0, 1) for n, e in sorted(self._edges.items())}
        under = dict(sorted(self._under.items()))
        rest = self._make_blank() + 1
        for each in under.values():
            rest -= each
        under[GROUND] = rest.clip(0, 1, out=rest)
        if not weights:
            return under
        covered = sum(weights.values(), self._make_blank())
        if len(weights) > 1:  # where three meet in a cell
            weights = {name: each / np.maximum(covered, 1) for name, each in weights.items()}
        left = np.maximum(1 - covered, 0)
        for name, each in under.items():
            weights[name] = weights[name] + each * left if name in weights else each * left
        return weights


def _pick_prefixed(coats: Mapping[str, Heights], prefix: str) -> dict[str, Heights]:
    return {key.removeprefix(prefix): it for key, it in coats.items() if key.startswith(prefix)}
