"""Make a curve of an edit's finished line, to sweep a road along."""

from bpy.types import Object

from ...core.errors import EarthworksError
from ...core.resolve.survey import Survey
from ..curves import build
from ..data.members import collection_of
from ..outputs.lines import centre_lines
from ..update.evaluation import Evaluation


def make(terrain: Evaluation, curve: Object) -> Object:
    """The terrain must be up to date."""
    tiles, outcome = terrain.placed(), terrain.outcome
    lines = [
        line
        for result in outcome.of(curve)
        for line in centre_lines(result, Survey(tiles.ground, outcome.below(result)))
    ]
    if not lines:
        raise EarthworksError(f"'{curve.name}' has no line while it is muted or broken")
    made = build.new_curve(f"{curve.name[:50]} Centre Line", lines, tiles.frame.to_world)
    collection_of(terrain.root).objects.link(made)
    return made
