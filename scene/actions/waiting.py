"""A terrain's update, as a stage of a job."""

from ...core.progress import Stage
from ..data.members import layer_of
from ..slicing import Steps, staged
from ..update import state
from ..update.evaluation import Evaluation

#: How many vertices are written in a step.
_VERTICES = 500_000


def updating(terrain: Evaluation, *, committed: bool = False) -> Steps[None]:
    """Bring the tiles up to date with what is known to have changed."""
    layer, stage = layer_of(terrain.root), Stage("Grading", committed=committed)
    with state.paused():
        layer.update()
        if terrain.pending:
            terrain.job = None
            terrain.end_draft()
            steps = terrain.steps(layer.depsgraph, _VERTICES)
            yield from staged(steps, stage, 4 + 3 * len(terrain.root.earthworks_terrain.stack))


def shading(terrain: Evaluation) -> Steps[None]:
    """Let normals catch up with a change that has been committed."""
    count = len(terrain.placed().unshaded())
    for done in range(count):
        yield Stage("Shading", done / count, committed=True)
        terrain.shade(most=1)
