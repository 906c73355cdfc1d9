"""Convert between objects' own coordinates, the world, and the frame of a terrain.

Matrices are 4 x 4 numpy arrays of float64, since Blender's own have only float32.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from bpy.types import Depsgraph, Object
from mathutils import Matrix

from ...core.arrays import Floats, Heights
from ...core.errors import EarthworksError
from .settings import tile_settings

#: The largest tilt, in radians, that counts as none.
_MOST_TILT = 1e-5


def as_rendered(obj: Object, depsgraph: Depsgraph | None) -> Object:
    """The object to read: in a render its evaluated copy, which alone is animated; else itself."""
    return obj.evaluated_get(depsgraph) if depsgraph and depsgraph.mode == "RENDER" else obj


def world_matrix(obj: Object) -> Floats:
    """An object's 4 x 4 matrix.

    `matrix_world` is stale on a hidden object, and on any until the next update, so it is read
    only where the matrix cannot be had from the object's own channels.
    """
    parent = obj.parent
    plainly_parented = parent is None or (obj.parent_type == "OBJECT" and parent.type != "CURVE")
    if obj.constraints or obj.rigid_body or not plainly_parented:
        return _as_array(obj.matrix_world)
    own = _as_array(obj.matrix_basis)
    if parent is None:
        return own
    return np.asarray(world_matrix(parent) @ _as_array(obj.matrix_parent_inverse) @ own)


def measure_z_scale(obj: Object) -> float:
    """How long an object's own z axis is in the world."""
    return float(np.linalg.norm(world_matrix(obj)[:3, 2]))


def _as_array(matrix: Matrix) -> Floats:
    return np.array([row[:] for row in matrix[:]])  # four times as fast as from the matrix itself


def to_blender(matrix: Floats) -> Matrix:
    return Matrix(matrix.tolist())


def transform_points(matrix: Floats, points: Floats | Heights) -> Floats:
    """(n, 3) points under a matrix. The sums are written out so equal points give equal bits."""
    (x, y, z), (east, north, up, shift) = np.asarray(points, np.float64).T, matrix[:3].T[:, :, None]
    return np.ascontiguousarray((x * east + y * north + z * up + shift).T)


def is_upright(matrix: Floats) -> bool:
    """Whether a matrix keeps up as up, and level as level."""
    x, y, z = np.abs(matrix[:3, :3] / np.linalg.norm(matrix[:3, :3], axis=0))
    return bool(matrix[2, 2] > 0 and max(x[2], y[2], z[0], z[1]) <= _MOST_TILT)


@dataclass(frozen=True)
class Upright:
    """The transform of an upright object, whose heights do not mix with its plan."""

    #: For each of the world's x and y: the factors of the object's x and y, and a translation.
    plan: tuple[tuple[float, float, float], tuple[float, float, float]]
    #: A height in the world is the object's own times `scale`, plus `lift`.
    scale: float
    lift: float

    @classmethod
    def of(cls, obj: Object) -> "Upright":
        """An object's transform. One that is tilted, or scaled to nothing, is refused."""
        matrix = world_matrix(obj)
        sizes = np.linalg.norm(matrix[:3, :3], axis=0)
        if not np.isfinite(matrix).all() or sizes.min() < 1e-12:
            raise EarthworksError(f"'{obj.name}' is scaled to nothing. Give it a scale")
        if not is_upright(matrix):
            is_created = obj.is_property_set("earthworks_tile") and tile_settings(obj).ground
            other = ", or make it part of the mesh with Object > Apply > Rotation & Scale"
            raise EarthworksError(
                f"'{obj.name}' is tilted, and a terrain can only be turned about Z. Clear the "
                f"tilt{'' if is_created else other}"
            )
        return cls.from_matrix(matrix)

    @classmethod
    def of_each(cls, objects: list[Object]) -> list["Upright"]:
        """As `of`, but a transform that many objects share is checked only once."""
        keys = [world_matrix(obj).tobytes() for obj in objects]
        found = {key: cls.of(obj) for key, obj in dict(zip(keys, objects, strict=True)).items()}
        return [found[key] for key in keys]

    @classmethod
    def from_matrix(cls, matrix: Floats) -> "Upright":
        first, second = (tuple(matrix[row, [0, 1, 3]].tolist()) for row in (0, 1))
        return cls((first, second), float(matrix[2, 2]), float(matrix[2, 3]))

    @cached_property
    def matrix(self) -> Floats:
        matrix = np.eye(4)
        matrix[:2, [0, 1, 3]], matrix[2, 2:] = self.plan, (self.scale, self.lift)
        return matrix

    def without_stretch(self, stretch: float) -> "Upright":
        """The transform into a world whose plan is `stretch` times smaller."""
        return Upright.from_matrix(np.diag([1 / stretch, 1 / stretch, 1, 1]) @ self.matrix)

    def to_world(self, heights: Heights) -> Heights:
        """The same heights in the world, as a new array."""
        if (self.scale, self.lift) == (1, 0):
            return heights.copy()
        return (heights.astype(np.float64) * self.scale + self.lift).astype(np.float32)

    def to_local(self, graded: Heights, ground: Heights) -> Heights:
        """Heights of the world in the object's own space. Ungraded ones get `ground`'s bits."""
        if (self.scale, self.lift) == (1, 0):
            return graded
        local = ((graded.astype(np.float64) - self.lift) / self.scale).astype(np.float32)
        return np.where(graded == self.to_world(ground), ground, local)


@dataclass(frozen=True)
class Frame:
    """The world, turned so that a terrain's grid runs along the axes, and moved by its offset.

    Heights are the world's, and so are lengths unless the scene's map stretches them. For a
    terrain that is neither turned nor on such a map, nor far out, the frame is the world itself.
    """

    #: The directions of the frame's x and y in the world.
    axes: tuple[tuple[float, float], tuple[float, float]] = ((1.0, 0.0), (0.0, 1.0))
    #: The point of the world that the turn is about, and what is added after the turn.
    pivot: tuple[float, float] = (0.0, 0.0)
    offset: tuple[float, float] = (0.0, 0.0)
    #: The world's plan is first made this many times smaller.
    stretch: float = 1.0

    @cached_property
    def from_world(self) -> Floats:
        matrix = np.eye(4)
        matrix[:2, :2] = self.axes
        matrix[:2, 3] = np.subtract(self.pivot, matrix[:2, :2] @ self.pivot) + self.offset
        matrix[:2, :2] /= self.stretch
        return matrix

    @cached_property
    def to_world(self) -> Floats:
        return np.asarray(np.linalg.inv(self.from_world))


def set_parent(obj: Object, parent: Object, inverse: Matrix) -> None:
    """Parent an object with that inverse matrix, which setting `parent` alone would clear."""
    kept = inverse.copy()
    obj.parent = parent
    obj.matrix_parent_inverse = kept


def unparent(obj: Object) -> None:
    """Clear an object's parent, and leave it where it is."""
    above = to_blender(world_matrix(obj.parent)) @ obj.matrix_parent_inverse
    obj.parent = None
    obj.matrix_parent_inverse = Matrix()
    if above != Matrix():
        obj.matrix_basis = above @ obj.matrix_basis
