"""A batch job that generates ground and writes it."""

from pathlib import Path

from numpy.typing import ArrayLike

from ...core.landscape.generating import CELLS, generating, grid_of
from ..drafts import replacing
from ..files import Progress, naming
from ..writing.heightmaps import Export, Format, writing_ground
from .progress import showing


def run(
    size: ArrayLike,
    cell_size: float | None,
    kind: str,
    height: float | None,
    seed: int,
    output: Path,
    form: Format,
    progress: Progress,
) -> Export:
    """With no `cell_size`, the ground gets a size that the engine takes as it is."""
    engine = form.engine
    cells = engine.side_for(CELLS + 1) - 1 if engine and engine.sides else CELLS
    grid = grid_of(size, cell_size, cells)
    with naming(output):
        form.grid_for(grid, output)
    with showing(progress):
        ground = generating(grid, kind, height, seed)
        with replacing() as drafts:
            return writing_ground(ground, output, form, drafts)
