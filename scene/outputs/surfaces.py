"""Write the objects of a terrain's surfaces, and keep them up to date at the end of its update.

There is one object of each kind, however many edits there are. Only its geometry is replaced: its
materials, modifiers and all else are the user's. Only an action makes or removes such an object,
since a handler must not point the root at a new data-block.

Meshing a town takes long, so opening a file does not wait for it. A saved surface has a hash of
its *source*, the curves and the ground, and is left as it is until those change.
"""

import zlib
from collections.abc import Callable, Iterator, Sequence
from functools import partial

import numpy as np
from bpy.types import Depsgraph, Mesh, Object

from ...core.apply.masks import COLOUR
from ...core.arrays import Floats, Indices, fingerprint
from ...core.edits.shapes import Corridor
from ...core.geometry.lines import divide_line, interpolate_line, measure_stations
from ...core.geometry.region import Region
from ...core.meshing.colours import LOOKS, MATERIALS, SIDE
from ...core.meshing.mesh import SurfaceMesh, vertex_normals
from ...core.meshing.surfaces import Surfaces
from ...core.meshing.true_terrain import TrueTerrain
from ...core.meshing.water import ATTRIBUTES as WATER_ATTRIBUTES
from ...core.meshing.water import colour_water
from ...core.resolve.edit import ResolvedEdit
from ...core.resolve.survey import Survey
from ..curves.points import set_splines
from ..curves.splines import RADIUS, TILT, Line, line_through, read_raw_points
from ..data import meshes, units
from ..data.members import surfaces_of
from ..data.transforms import as_rendered, transform_points, world_matrix
from ..slicing import Steps, sliced
from ..tiles.base import Tiles

#: On an object's data: a hash of the shape that was written, and one of what Blender then held.
_FINGERPRINT, _CHECKSUM = "earthworks_stamp", "earthworks_checksum"
#: On the data too, from a save until the next write: a hash of its source.
_SOURCE = "earthworks_source"
#: For each value of an edit's `surface` option, the kinds of surface that the edit is a part of.
_KINDS = {"ground": (), "road": ("roads", "centre_lines"), "water": ("water",)}
#: On the faces of a mesh: the index of each one's edit among the terrain's.
_EDIT_INDEX = "earthworks_edit"
_SLOTS_IN_FORMAT_1 = 2
_BY_HAND = (
    "has been edited by hand, so it no longer follows the edits. Undo that, or press Surfaces to "
    "keep your work as a copy"
)

_Shape = SurfaceMesh | Sequence[Line]


class LiveSurfaces:
    """Objects go by their `session_uid`, and none is held."""

    def __init__(self) -> None:
        self._terrain: TrueTerrain | None = None
        self._resolved: Sequence[ResolvedEdit] = ()
        self._indices: Sequence[int] = ()
        self._meshes: Surfaces | None = None
        self._lines: dict[ResolvedEdit, list[Line]] = {}
        self._preparation: Steps[SurfaceMesh] | None = None
        #: The source as the file was opened or saved. It is empty once that has changed.
        self._source: bytes | None = None
        self._uids: dict[str, int] = {}
        #: For each kind that is up to date: its object, and the matrix that it was written with.
        self._written: dict[str, tuple[int, bytes]] = {}
        #: Whether each object is edited by hand, if that has been checked since it last changed.
        self._is_edited: dict[int, bool] = {}

    @property
    def uids(self) -> set[int]:
        return set(self._uids.values())

    def find_concerned(self, region: Region, dragged: Sequence[ResolvedEdit]) -> set[int]:
        """The objects that may show something in a region, in which some edits are `dragged`."""
        # A sea is everywhere, and would blink at each drag. It stays, unless it is what has moved.
        kinds = _kinds_in(region, self._resolved)
        has_flood = any(it.edit.flood for it in self._resolved)
        if has_flood and not any(each.edit.flood for each in dragged):
            kinds.discard("water")
        return {uid for kind, uid in self._uids.items() if kind in kinds}

    def invalidate(self, uid: int | None = None) -> None:
        """Forget what is known of one object, which may have been changed, or of them all."""
        self._written = {k: it for k, it in self._written.items() if uid not in (it[0], None)}
        self._is_edited = {k: it for k, it in self._is_edited.items() if uid not in (k, None)}
        self._preparation = None

    def follow(
        self,
        resolved: Sequence[ResolvedEdit],
        terrain: TrueTerrain | None,
        changed: Region | None,
        indices: Sequence[int],
    ) -> None:
        """Take a new outcome, which differs from the last where `changed`, or anywhere if None.

        `indices` has the index of each resolved edit's curve among the terrain's edits.
        """
        if list(indices) != self._indices:
            self._indices, self._written = list(indices), {}
        is_same = list(resolved) == list(self._resolved)
        if self._source and (changed is None or len(changed.boxes) or not is_same):
            self._source = b""
        if terrain and self._meshes and changed is not None:
            self._meshes.follow(terrain, resolved, changed)
            near = _kinds_in(changed.grow(2 * terrain.precision.longest), resolved)
            pairs = () if is_same else set(enumerate(resolved)) ^ set(enumerate(self._resolved))
            edited = [each for _, each in pairs]
            for kind in near.union(*map(_kinds_of, edited)):
                self._written.pop(kind, None)
        else:
            self._meshes = Surfaces(terrain, resolved, horizon=True) if terrain else None
            self._written = {}
        self._terrain, self._resolved, self._preparation = terrain, resolved, None

    def update(
        self, tiles: Tiles, depsgraph: Depsgraph, hash_source: Callable[[], bytes]
    ) -> Steps[list[str]]:
        """Mesh and write the objects that are out of date. Return a note on any that cannot be."""
        surfaces, notes = surfaces_of(tiles.root), []
        self._uids = {kind: obj.session_uid for kind, obj in surfaces.items()}
        if self._source is None:
            self._source = hash_source() if surfaces else b""
        for kind, obj in surfaces.items():
            is_as_saved = self._source and obj.data.get(_SOURCE) == _hash_saved(obj, self._source)
            if not (self._find_obstacle(obj, depsgraph) or is_as_saved):
                yield from self._write(obj, kind, tiles, depsgraph)
            if obstacle := self._find_obstacle(obj, depsgraph):
                notes.append(f"'{obj.name}' {obstacle}")
            elif kind == "roads" and self._lacks_slots(obj):
                notes.append(f"'{obj.name}' lacks materials for its road types. Press Surfaces")
        return notes

    def prepare(self) -> Iterator[object]:
        """Steps for idle time that mesh what opening the file put off, before a change needs it."""
        if self._preparation is None and self._meshes:
            self._preparation = sliced(partial(_make_mesh, self._meshes, "roads"))
        return self._preparation or iter(())

    def store_source(self, root: Object, hash_source: Callable[[], bytes]) -> None:
        """Call this before saving, once the objects are up to date."""
        if following := [it for it in surfaces_of(root).values() if not self._find_obstacle(it)]:
            self._source = hash_source()
            for obj in following:
                obj.data[_SOURCE] = _hash_saved(obj, self._source)

    def _lacks_slots(self, roads: Object) -> bool:
        """A handler cannot add them, and no action hears of a property that is set directly."""
        is_short = len(roads.material_slots) == _SLOTS_IN_FORMAT_1
        return is_short and any(each.edit.road_type for each in self._resolved)

    def _find_obstacle(self, obj: Object, depsgraph: Depsgraph | None = None) -> str:
        """Say why an object cannot follow the edits, or return nothing if it can."""
        if obj.library or obj.data.library or obj.data.override_library:
            return "is linked, so it does not follow the edits. Make it local"
        if obj.mode != "OBJECT" or obj.data.is_editmode:
            return "does not follow the edits until it is back in Object Mode"
        if not np.linalg.det(world_matrix(as_rendered(obj, depsgraph))):
            return "is scaled to nothing, so it does not follow the edits. Give it a scale"
        if obj.session_uid not in self._is_edited:
            self._is_edited[obj.session_uid] = is_hand_edited(obj)
        return _BY_HAND if self._is_edited[obj.session_uid] else ""

    def _write(self, obj: Object, kind: str, tiles: Tiles, depsgraph: Depsgraph) -> Steps[None]:
        matrix = np.linalg.inv(world_matrix(as_rendered(obj, depsgraph))) @ tiles.frame.to_world
        state = obj.session_uid, matrix.tobytes()
        if self._meshes is None or self._written.get(kind) == state:
            return
        shape: _Shape
        if kind == "centre_lines":
            shape = self._trace_roads()
        else:
            mesh = yield from sliced(partial(_make_mesh, self._meshes, kind))
            shape = mesh._replace(edits=np.array([*self._indices, -1])[mesh.edits])
        if obj.data.get(_FINGERPRINT) != (wanted := _hash_shape(shape, matrix)):
            yield None
            # Check again before anything is lost: Blender does not report all that a script does.
            self._is_edited.pop(obj.session_uid, None)
            if self._find_obstacle(obj, depsgraph):
                return
            write_surface(obj, shape, matrix, wanted, 1 / units.metres_of(tiles.root))
        self._written[kind] = state

    def _trace_roads(self) -> list[Line]:
        """The roads' centre lines. Roads differ in width, so the radius is the half-width."""
        known, self._lines, terrain = self._lines, {}, self._terrain
        for position, result in enumerate(self._resolved):
            if terrain and isinstance(result.edit, Corridor) and result.edit.surface == "road":
                if (lines := known.get(result)) is None or result.edit.target == "relative":
                    below = Survey(terrain.ground, terrain.stack.before(position))
                    for line in (lines := trace_centre_lines(result, below)):
                        line.points[:, RADIUS] *= result.edit.width / 2
                self._lines[result] = lines
        return [line for lines in self._lines.values() for line in lines]


def _make_mesh(surfaces: Surfaces, kind: str) -> SurfaceMesh:
    surfaces.update()
    return surfaces.mesh(kind)


def _kinds_of(result: ResolvedEdit) -> tuple[str, ...]:
    return _KINDS[result.edit.surface] + (("walls",) if result.edit.wall_height else ())


def _kinds_in(region: Region, resolved: Sequence[ResolvedEdit]) -> set[str]:
    built = [each for each in resolved if _kinds_of(each)]
    near = region.find_meeting(np.array([each.extent for each in built])) if built else ()
    return {kind for at in near for kind in _kinds_of(built[at])}


def trace_centre_lines(result: ResolvedEdit, below: Survey) -> list[Line]:
    """An edit's finished lines without its `offset`, with the radius and tilt to sweep them by."""
    edit, lines = result.edit, []
    for points in result.lines:
        is_closed, points = bool((points[0] == points[-1]).all()), points - (0, 0, edit.offset)
        if edit.target == "relative":  # its heights count from the terrain below it
            points = divide_line(points, min(below.ground.grid.cell_size))
            points[:, 2] += np.nan_to_num(below.heights_along(points))
        line = line_through(points, closed=is_closed).points
        if isinstance(edit, Corridor) and result.sections is not None:
            table = np.column_stack([result.lines[0][:, :2], result.sections])
            halves, falls = interpolate_line(table, measure_stations(points))[:, 2:].T
            line[:, RADIUS] = 2 * halves / edit.width if edit.width else line[:, RADIUS]
            # Blender tilts about the line, which climbs, but a cross fall is level along it.
            heading = np.gradient(points, axis=0)
            run, length = np.hypot(*heading[:, :2].T), np.linalg.norm(heading, axis=1)
            line[:, TILT] = np.arctan2(falls * run, length)
        lines.append(Line(line[: len(line) - is_closed], is_closed))
    return lines


def write_surface(
    obj: Object, shape: _Shape, matrix: Floats, shape_hash: str = "", metre: float = 1.0
) -> None:
    """Replace an object's geometry. An empty list clears a mesh as well as a curve.

    `matrix` leads from the terrain's frame to the object's own space.
    """
    obj.data[_FINGERPRINT] = obj.data[_SOURCE] = ""
    try:
        if obj.type == "MESH":
            _write_mesh(obj.data, shape, matrix, metre)
        elif not isinstance(shape, SurfaceMesh):
            set_splines(obj.data, shape, matrix)
    finally:  # what a failure leaves must not pass for the user's work
        obj.data[_CHECKSUM] = " ".join(_list_checksums(obj))
    obj.data[_FINGERPRINT] = shape_hash or _hash_shape(shape, matrix)


def _write_mesh(mesh: Mesh, shape: _Shape, matrix: Floats, metre: float) -> None:
    mesh.clear_geometry()
    if isinstance(shape, SurfaceMesh) and len(shape.triangles):
        way = int(np.sign(np.linalg.det(matrix)))
        vertices, triangles = transform_points(matrix, shape.vertices), shape.triangles[:, ::way]
        meshes.set_triangles(mesh, vertices, triangles)
        meshes.write(mesh, "material_index", shape.slots, "INT", "FACE")
        meshes.write(mesh, _EDIT_INDEX, np.full(len(triangles), shape.edits), "INT", "FACE")
        if shape.slots.max() > SIDE:  # only roads have such slots
            _write_colours(mesh, shape.slots)
        layer = mesh.uv_layers.new(name="UVMap", do_init=False)
        meshes.write(mesh, layer.name, _place_uvs(shape, vertices, matrix)[:, ::way])
        if shape.water.size:
            _write_water(mesh, shape.water, matrix, metre)
        meshes.set_normals(mesh, vertex_normals(vertices, triangles))
    mesh.update()


def _write_colours(mesh: Mesh, slots: Indices) -> None:
    """While Solid view colours the ground by its layers, it ignores the colours of materials."""
    colours = np.array([(*LOOKS[look][1], 1) for look in MATERIALS["roads"]], np.float32)
    meshes.write(mesh, COLOUR, colours.take(slots.repeat(3), axis=0), "FLOAT_COLOR", "CORNER")
    mesh.color_attributes.active_color_name = COLOUR


def _write_water(mesh: Mesh, columns: Floats, matrix: Floats, metre: float) -> None:
    for name, column in WATER_ATTRIBUTES.items():
        if isinstance(column, slice):
            vectors = columns[:, column] @ matrix[:3, : column.stop - column.start].T
            meshes.write(mesh, name, vectors, "FLOAT_VECTOR")
        else:
            meshes.write(mesh, name, columns[:, column])
    meshes.write(mesh, COLOUR, colour_water(columns, metre), "FLOAT_COLOR")
    mesh.color_attributes.active_color_name = COLOUR


def _place_uvs(shape: SurfaceMesh, vertices: Floats, matrix: Floats) -> Floats:
    """An area's UVs are the object's own x and y, by which a material knows it has no lanes."""
    if np.array_equal(matrix, np.eye(4)):
        return shape.uvs
    is_area = (shape.uvs == shape.vertices[shape.triangles, :2]).all(axis=(1, 2), keepdims=True)
    return np.where(is_area, vertices[shape.triangles, :2], shape.uvs)


def is_hand_edited(obj: Object) -> bool:
    """Removing a material, which makes Blender clear the faces' slots, does not count."""
    return _list_checksums(obj)[0] not in obj.data.get(_CHECKSUM, "")


def is_empty_surface(obj: Object) -> bool:
    return not len(obj.data.vertices if obj.type == "MESH" else obj.data.splines)


def release_surface(obj: Object) -> None:
    """Make a surface a plain object, which no longer follows the edits."""
    obj.property_unset("earthworks_surface")
    obj.property_unset("earthworks_member")
    obj.lock_location = obj.lock_rotation = obj.lock_scale = False, False, False
    for key in _FINGERPRINT, _CHECKSUM, _SOURCE:
        obj.data.pop(key, None)


def _hash_shape(shape: _Shape, matrix: Floats) -> str:
    arrays = shape if isinstance(shape, SurfaceMesh) else [part for line in shape for part in line]
    sums = tuple(zlib.crc32(np.ascontiguousarray(each).data) for each in arrays if np.size(each))
    return fingerprint(sums, *([matrix + 0.0] if sums else [])).hex()  # -0 + 0 is 0


def _hash_saved(obj: Object, source: bytes) -> str:
    return fingerprint(source, world_matrix(obj)).hex()


def _list_checksums(obj: Object) -> list[str]:
    """One of all that a write would destroy and, for a mesh, one of that without the faces' slots.

    A visit to Edit Mode leaves them as they are.
    """
    has_keys = obj.data.shape_keys is not None
    if obj.type == "MESH":
        sums, groups = meshes.hash_attributes(obj.data), obj.vertex_groups.keys()
        without_slots = [each for each in sums if each[0] != "material_index"]
        return [fingerprint(each, groups, has_keys).hex() for each in (sums, without_slots)]
    splines = [(each.use_cyclic_u, each.material_index) for each in obj.data.splines]
    return [fingerprint(zlib.crc32(read_raw_points(obj)), splines, has_keys).hex()]
