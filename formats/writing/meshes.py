"""Write a whole terrain as one light mesh, with its colours."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...core.apply.layers import FILL, colour_of
from ...core.arrays import Floats
from ...core.checks import require_count
from ...core.edits.shapes import Edit, as_edits
from ...core.errors import EarthworksError
from ...core.field.grid import Grid
from ...core.field.map_position import MapPosition
from ...core.geometry.rect import Rect
from ...core.meshing.colouring import LOOKS, MATERIALS, colouring, texels_of
from ...core.meshing.land import Land
from ...core.meshing.light import Shaded, checked_tolerance, lightening
from ...core.meshing.mesh import Mesh, vertex_normals
from ...core.meshing.shown import TOLERANCE, Precision, Shown
from ...core.meshing.skirts import skirt_of
from ...core.progress import report
from ...core.resolve.edit import ResolvedEdit
from ...core.resolve.stack import resolve_stack, stack_of
from ...core.terrain.heightfield import Heightfield
from ..codecs.gltf import Finish, Model, Node, Part, glb, png
from ..drafts import Drafts, replacing, require_place
from ..files import PathLike, as_path, naming, printable
from ..reading.views import MappedGround
from .heightmaps import Export

GLB = ".glb"
MOST_TEXELS = 8192
#: Unless told, a texel is so many times the terrain's tolerance, within these sizes of texture.
_TEXEL, _USUAL_TEXELS = 2, (1024, 4096)
#: From Z up to glTF's Y up.
_GLTF_AXES = np.array([(1, 0, 0, 0), (0, 0, 1, 0), (0, -1, 0, 0), (0, 0, 0, 1)], float)


def write_mesh(
    ground: Heightfield,
    path: PathLike,
    edits: Edit | Iterable[Edit] = (),
    *,
    tolerance: float | None = None,
    texture_size: int | None = None,
) -> Export:
    """Write the ground with its edits, paving, water and walls as a light mesh: a .glb file.

    It keeps within `tolerance` of the true ground, 10 cm unless told, and has sharp edges on cells
    of any size. Its texture shows the paint layers, and has `texture_size` texels on its long side.
    """
    if not isinstance(ground, Heightfield):
        raise EarthworksError(f"A mesh is made from a Heightfield, not a {type(ground).__name__}")
    path = as_path(path)
    require_mesh(ground.grid, path, tolerance, texture_size)
    resolved = list(resolve_stack(as_edits(edits), ground))
    with replacing() as drafts:
        return writing_mesh(ground, resolved, path, drafts, tolerance, texture_size)


def require_mesh(grid: Grid, path: Path, tolerance: object, texture_size: int | None) -> None:
    """Refuse what `writing_mesh` would, before any long work."""
    require_suffix(path, [GLB], "Other formats need Blender's Export Mesh")
    checked_tolerance(grid, precision := Precision.suiting(grid, TOLERANCE), tolerance)
    checked_texels(grid, precision, texture_size)


def require_suffix(path: Path, suffixes: Sequence[str], way_out: str = "Change its name") -> None:
    require_place(path)
    with naming(path):
        if path.suffix.lower() not in suffixes:
            raise EarthworksError(f"A mesh is written as {', '.join(suffixes)}. {way_out}")


def checked_texels(grid: Grid, precision: Precision, size: int | None) -> Grid:
    require_count("texture_size", size, 16)
    if size is None:
        size = int(np.clip(max(grid.bounds.size) / (_TEXEL * precision.tolerance), *_USUAL_TEXELS))
    if size > MOST_TEXELS:
        raise EarthworksError(f"texture_size must be {MOST_TEXELS} at most, not {size}")
    return texels_of(grid.bounds, size)


def writing_mesh(
    ground: MappedGround,
    resolved: Sequence[ResolvedEdit],
    path: Path,
    drafts: Drafts,
    tolerance: float | None,
    texture_size: int | None,
) -> Export:
    grid, precision = ground.grid, Precision.suiting(ground.grid, TOLERANCE)
    shown = Shown(stack_of(resolved), ground, precision)
    tolerance = checked_tolerance(grid, precision, tolerance)
    light = lightening(Land(shown), resolved, tolerance)
    pixels = colouring(shown, checked_texels(grid, precision, texture_size))
    report("Writing")
    nodes = [ground_node(light.ground, grid.bounds, painted(pixels))]
    nodes += [Node(each.name, each.parts) for each in surface_models(light.surfaces)]
    offset, matrix = grid.offset, np.eye(4)
    matrix[:2, 3] = np.negative(offset)
    place = place_of(grid, ground.map_position, offset, offset)
    write_glb(placed(nodes, matrix), path, drafts, place)
    return export_of([path], nodes, tolerance, place)


def painted(pixels: NDArray[np.uint8]) -> Finish:
    return ground_finish(png(pixels[::-1]))


def ground_finish(texture: bytes) -> Finish:
    return Finish("Ground", (1, 1, 1), 1.0, texture)


def ground_node(ground: Shaded, bounds: Rect, finish: Finish) -> Node:
    """Its texture lies on the plan, and just covers the bounds."""
    uvs = (ground.vertices[:, :2] - bounds[:2]) / bounds.size
    part = Part(ground.vertices, ground.normals, uvs, ground.triangles, finish)
    return Node("Ground", [part] if len(part.triangles) else [])


def surface_models(surfaces: Mapping[str, Mesh]) -> list[Model]:
    """Those that are not empty, in plain colours."""
    return [_model(kind, mesh) for kind, mesh in surfaces.items() if len(mesh.triangles)]


def _model(kind: str, mesh: Mesh) -> Model:
    finishes = [Finish(*LOOKS[each]) for each in MATERIALS[kind]]
    corners, normals = mesh.triangles, vertex_normals(mesh.vertices, mesh.triangles)
    slots = mesh.sides.astype(np.intp)
    return Model(kind.title(), mesh.vertices[corners], normals[corners], mesh.uvs, slots, finishes)


def apron_models(models: Sequence[Model], terrain: Shown, ground: Heightfield) -> list[Model]:
    """The banks that join the roads and the water to an exported heightmap, if there are any."""
    mesh = Mesh.joining(
        skirt_of(Mesh.welded(each.positions, each.uvs), terrain, ground)
        for each in models
        if each.name in ("Roads", "Water")
    )
    if not (count := len(mesh.triangles)):
        return []
    normals = vertex_normals(mesh.vertices, mesh.triangles)
    corners = mesh.vertices[mesh.triangles], normals[mesh.triangles], mesh.uvs
    finish = Finish("Shoulder", colour_of(FILL), 1.0)
    return [Model("Shoulders", *corners, np.zeros(count, np.intp), [finish])]


def placed(nodes: Iterable[Node], matrix: Floats) -> list[Node]:
    """Turned, moved and scaled evenly by a 4 x 4 matrix, which may also mirror them."""
    linear, size = matrix[:3, :3].T, np.linalg.norm(matrix[2, :3])
    way = int(np.sign(np.linalg.det(linear)))

    def moved(part: Part) -> Part:
        positions, normals = part.positions @ linear + matrix[:3, 3], part.normals @ linear / size
        return Part(positions, normals, part.uvs, part.triangles[:, ::way], part.finish)

    return [Node(each.name, list(map(moved, each.parts))) for each in nodes if each.parts]


def place_of(
    grid: Grid, position: MapPosition | None, origin: Sequence[float], offset: Sequence[float]
) -> dict[str, Any]:
    """What ties a mesh to the world, if its origin is at that place of the ground's plan.

    `offset` is what was taken off its coordinates.
    """
    place: dict[str, Any] = {"offset": list(offset)} if any(offset) else {}
    if position:
        col, row = np.subtract(origin, grid.origin) / grid.cell_size
        place |= {"crs": position.crs, "origin_on_map": list(map(float, position.at(col, row)))}
    return place


def write_glb(nodes: Iterable[Node], path: Path, drafts: Drafts, place: Mapping[str, Any]) -> None:
    """The nodes are in metres, with Z up."""
    with naming(path):
        drafts.of(path).write_bytes(glb(placed(nodes, _GLTF_AXES), place))


def export_of(
    paths: Sequence[Path],
    nodes: Iterable[Node],
    tolerance: float,
    place: Mapping[str, Any],
    notes: Sequence[str] = (),
) -> Export:
    """`tolerance` is in metres."""
    counts = {it.name: sum(len(part.triangles) for part in it.parts) for it in nodes if it.parts}
    each = ", ".join(f"{name.lower()} {count:,}" for name, count in counts.items())
    total = f"{sum(counts.values()):,} triangles ({each})"
    lines = [f"Wrote {paths[0].name}: {total}, within {tolerance:g} m"]
    lines += [f"Keep {path.name} beside it" for path in paths[1:]]
    if "offset" in place:
        lines.append("Its origin is at x = {:.10g}, y = {:.10g}".format(*place["offset"]))
    if "origin_on_map" in place:
        lines.append("On the map its origin is at {:.10g}, {:.10g}".format(*place["origin_on_map"]))
    return Export(tuple(paths), tuple(map(printable, [*lines, *notes])), {})
