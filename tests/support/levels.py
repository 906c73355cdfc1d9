"""Roads, rivers, lakes and pads with their presets, and ways to judge how they meet."""

import numpy as np
import shapely

import earthworks as ew
from earthworks.core.field.samples import Cloud
from earthworks.core.resolve.stack import resolve_stack, stack_of
from support import ground_from, positions
from support.presets import preset_options

#: A road is 8 m wide and has a margin of 1 m.
HALF = 5.0
#: What makes a road plain, as those of format 1 are.
PLAIN = {"road_type": "", "bridge_height": None, "tunnel_depth": None}


def _preset(name):
    return preset_options(name) | ({"margin": 1.0} if name == "road" else {})


def road(*points, **options):
    return ew.Corridor(np.vstack(points), **{**_preset("road"), **options})


def river(*points, **options):
    return ew.Corridor(np.vstack(points), **{**_preset("river"), **options})


def pad(outline, **options):
    return ew.Area(outline, **{**_preset("pad"), **options})


def lake(outline, height):
    return ew.Area(outline, height=height, **_preset("lake"))


def hillside(slope=0.25, cell=2.0):
    """200 m of ground that rises to the north, and a little to the east."""
    return ground_from(
        lambda x, y: slope * y + 0.05 * x + np.sin(x / 19) * np.cos(y / 23), 200, cell
    )


def along(line, step=0.25):
    """Evenly spaced points of a line."""
    line = shapely.LineString(np.asarray(line)[:, :2])
    return shapely.get_coordinates(line.interpolate(np.arange(0, line.length + 1e-9, step)))


def on(shape, step=0.5):
    """The points of a fine grid that lie in a Shapely shape."""
    west, south, east, north = shape.bounds
    cells = np.zeros((int((north - south) / step) + 1, int((east - west) / step) + 1))
    x, y = positions(ew.Heightfield(cells, step, (west, south)))
    inside = shapely.contains_xy(shape, x, y)
    return np.column_stack([x[inside], y[inside]])


def footprint_of(edit, inset=0.01):
    if not edit.is_corridor:
        return shapely.Polygon(edit.rings[0]).buffer(-inset)
    line = (shapely.LinearRing if edit.closed else shapely.LineString)(edit.points)
    return line.buffer(edit.width / 2 + edit.margin - inset, cap_style="flat")


class Level:
    """Edits on some ground, with exact heights anywhere."""

    def __init__(self, ground, *edits):
        self.ground, self.resolved = ground, resolve_stack(edits, ground)

    @property
    def notes(self):
        """Of the last edit."""
        return " ".join(self.resolved[-1].notes)

    def at(self, points, count=None):
        """Under the first `count` edits."""
        points = np.array(points, dtype=float)
        heights = self.ground.height_at(points).astype(np.float32)
        stack_of(self.resolved[:count]).apply(Cloud(*points.T.copy()), heights)
        return heights.astype(float)

    def moved(self, index):
        """The least and the most that later edits have raised an edit's footprint."""
        points = on(footprint_of(self.resolved[index].edit))
        change = self.at(points) - self.at(points, index + 1)
        return change.min(), change.max()

    def grades(self, line, step=0.25):
        return np.diff(self.at(along(line, step))) / step
