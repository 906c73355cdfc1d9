"""Write a whole terrain as one simplified mesh, with its colours.

Blender's Export Mesh and Export Level build their models and their reports with the same functions.
"""

import numbers
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ...core.apply.layer_options import Layer
from ...core.apply.layers import FILL
from ...core.apply.scheme import Scheme, choose_colour
from ...core.checks import LARGEST, require_count
from ...core.edits.shapes import Edit, as_edits
from ...core.errors import EarthworksError
from ...core.field.grid import Grid, MapPosition
from ...core.field.ground import Ground
from ...core.geometry.region import Rect
from ...core.meshing.clearance import sweep_skirt
from ...core.meshing.colours import LOOKS, MATERIALS, paint_ground
from ...core.meshing.mesh import SurfaceMesh, vertex_normals, weld
from ...core.meshing.simplification import GridSource, SimplifiedMesh, simplify_terrain
from ...core.meshing.true_terrain import TOLERANCE, Precision, TrueTerrain
from ...core.meshing.water import BED, DEPTH, FLOW, FOAM
from ...core.progress import report
from ...core.resolve.edit import ResolvedEdit
from ...core.resolve.stack import resolve_stack, stack_of
from ...core.terrain.heightfield import Heightfield, require_heightfield
from ..files import PathLike, as_path, label_errors, make_printable
from ..placement import MappedGround
from ..transaction import Transaction, require_writable, write_atomically
from .gltf import Model, PlainMaterial, encode_glb, encode_png
from .heightmaps import Export

GLB = ".glb"
MOST_SAMPLES, MOST_TEXELS = 8193**2, 8192
#: A mesh's tolerance may be this many times finer than the terrain's own.
_FINEST = 10
#: By default a texel is this many of the terrain's tolerances, within these sizes of texture.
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
    paint: Layer | Iterable[Layer] = (),
) -> Export:
    """Write the ground with its edits, paving, water and walls as a light mesh: a .glb file.

    It keeps within `tolerance` of the true ground, 10 cm unless told, and has sharp edges on cells
    of any size. Its texture shows the paint layers, and has `texture_size` texels on its long side.
    """
    require_heightfield(ground)
    path = as_path(path)
    require_mesh(ground.grid, path, tolerance, texture_size)
    scheme, sizes = Scheme.of(paint, ground.grid), (tolerance, texture_size)
    resolved = list(resolve_stack(as_edits(edits), ground))
    with write_atomically() as transaction:
        return write_resolved_mesh(ground, resolved, path, transaction, *sizes, scheme)


def require_mesh(grid: Grid, path: Path, tolerance: object, texture_size: int | None) -> None:
    """Refuse what `write_resolved_mesh` would refuse, before any long work."""
    require_suffix(path, [GLB], "Other formats need Blender's Export Mesh")
    choose_detail(grid, Precision.for_grid(grid, TOLERANCE), tolerance, texture_size)


def require_suffix(path: Path, suffixes: Sequence[str], way_out: str = "Change its name") -> None:
    require_writable(path)
    with label_errors(path):
        if path.suffix.lower() not in suffixes:
            raise EarthworksError(f"A mesh is written as {', '.join(suffixes)}. {way_out}")


def choose_detail(
    grid: Grid, precision: Precision, tolerance: object, texture_size: int | None
) -> tuple[float, Grid]:
    """Check the user's choices, or make them. Return the tolerance and the texels' middles."""
    (rows, cols), own, bounds = grid.shape, precision.tolerance, grid.bounds
    if rows * cols > MOST_SAMPLES or min(rows, cols) < 2:
        raise EarthworksError(
            f"A mesh is made from 2 x 2 to 8,193 x 8,193 samples, not {cols:,} x {rows:,}. "
            "Crop or resample the terrain"
        )
    tolerance, least = own if tolerance is None else tolerance, own / _FINEST
    if not (isinstance(tolerance, numbers.Real) and 0.999 * least <= float(tolerance) < LARGEST):
        raise EarthworksError(
            f"tolerance must be a length of at least {least:g}, not {tolerance!r}"
        )
    require_count("texture_size", texture_size, 16)
    size = texture_size or int(np.clip(max(bounds.size) / (_TEXEL * own), *_USUAL_TEXELS))
    if size > MOST_TEXELS:
        raise EarthworksError(f"texture_size must be {MOST_TEXELS} at most, not {size}")
    cols, rows = (max(round(size * side / max(bounds.size)), 4) for side in bounds.size)
    dx, dy = bounds.size[0] / cols, bounds.size[1] / rows
    first = bounds.west + dx / 2, bounds.south + dy / 2
    return float(tolerance), Grid((rows, cols), (dx, dy), first)


def write_resolved_mesh(
    ground: MappedGround,
    resolved: Sequence[ResolvedEdit],
    path: Path,
    transaction: Transaction,
    tolerance: float | None,
    texture_size: int | None,
    scheme: Scheme,
) -> Export:
    grid, precision = ground.grid, Precision.for_grid(ground.grid, TOLERANCE)
    tolerance, texels = choose_detail(grid, precision, tolerance, texture_size)
    terrain = TrueTerrain(stack_of(resolved), ground, precision)
    mesh = simplify_terrain(GridSource(terrain), resolved, tolerance)
    texture = encode_png(paint_ground(terrain, texels, scheme))
    report("Writing")
    models = [*ground_models(mesh, grid.bounds, texture), *surface_models(mesh.surfaces)]
    matrix = np.eye(4)
    matrix[:2, 3] = np.negative(grid.offset)
    position = describe_position(grid, ground.map_position, grid.offset, grid.offset)
    write_glb([each.transform(matrix) for each in models], path, transaction, position)
    return summarise_mesh([path], models, tolerance, position)


def ground_models(mesh: SimplifiedMesh, bounds: Rect, texture: bytes) -> list[Model]:
    """The ground, unless paving covers it all. Its texture just covers `bounds`, from above."""
    vertices, triangles, _ = mesh
    normals, uvs = vertex_normals(vertices, triangles), (vertices[:, :2] - bounds[:2]) / bounds.size
    material = PlainMaterial("Ground", (1, 1, 1), 1.0, texture)
    if not len(slots := np.zeros(len(triangles), np.intp)):
        return []
    return [Model("Ground", vertices, normals, uvs, triangles, slots, [material])]


def surface_models(surfaces: Mapping[str, SurfaceMesh]) -> list[Model]:
    """The surfaces of each kind that are not empty, in their plain colours."""
    return [
        surface_model(kind, mesh, default_materials(kind))
        for kind, mesh in surfaces.items()
        if len(mesh.triangles)
    ]


def default_materials(kind: str) -> list[PlainMaterial]:
    return [PlainMaterial(*LOOKS[look]) for look in MATERIALS[kind]]


def surface_model(kind: str, mesh: SurfaceMesh, materials: Sequence[PlainMaterial]) -> Model:
    normals = vertex_normals(mesh.vertices, mesh.triangles)
    corners = np.dstack([mesh.vertices[mesh.triangles], normals[mesh.triangles], mesh.uvs])
    if mesh.water.size:
        columns = mesh.water[:, [DEPTH, FOAM, BED]], mesh.water[:, FLOW], np.zeros(len(mesh.water))
        corners = np.dstack([corners, np.column_stack(columns)[mesh.triangles]])
    return Model.of_corners(kind.title(), corners, mesh.slots, materials)


def skirt_models(models: Sequence[Model], terrain: TrueTerrain, ground: Ground) -> list[Model]:
    """The banks that join the roads and the water to an exported heightmap, if there are any."""
    skirts = []
    for model in (each for each in models if each.name in ("Roads", "Water")):
        numbers, firsts = weld(model.positions)
        vertices, triangles = model.positions[firsts], numbers[model.triangles]
        # A guard rail has open edges, which come down to the ground where it ends.
        is_rail = np.array([each.name.startswith(LOOKS["rail"][0]) for each in model.materials])
        # A flood's sheet has no edge to hide, since it runs on under the shore.
        levels = np.array([each.level for each in terrain.stack.floods])
        is_level = (np.abs(vertices[:, 2:] - levels) < terrain.precision.snap).any(axis=1)
        is_sheet = is_level[triangles].all(axis=1) & (model.name == "Water")
        triangles = triangles[~(is_rail[model.slots] | is_sheet)]
        skirts.append(sweep_skirt(vertices, triangles, terrain, ground))
    mesh, material = SurfaceMesh.join(skirts), PlainMaterial("Shoulder", choose_colour(FILL), 1.0)
    return [surface_model("shoulders", mesh, [material])] if len(mesh.triangles) else []


def describe_position(
    grid: Grid, on_map: MapPosition | None, origin: Sequence[float], offset: Sequence[float]
) -> dict[str, Any]:
    """What ties a mesh to the world, if its `origin` is at that place on the ground's plan.

    `offset` is what was subtracted from the mesh's coordinates.
    """
    position: dict[str, Any] = {"offset": list(offset)} if any(offset) else {}
    if on_map:
        col, row = np.subtract(origin, grid.origin) / grid.cell_size
        position |= {"crs": on_map.crs, "origin_on_map": list(map(float, on_map.at(col, row)))}
    return position


def write_glb(
    models: Iterable[Model], path: Path, transaction: Transaction, position: Mapping[str, Any]
) -> None:
    """The models are in metres, with Z up."""
    content = encode_glb((each.transform(_GLTF_AXES) for each in models), position)
    with label_errors(path):
        transaction.reserve(path).write_bytes(content)


def summarise_mesh(
    paths: Sequence[Path],
    models: Iterable[Model],
    tolerance: float,
    position: Mapping[str, Any],
    notes: Sequence[str] = (),
) -> Export:
    """What to tell of a mesh that has been written. `tolerance` is in metres."""
    counts = {each.name.lower(): len(each.triangles) for each in models}
    parts = ", ".join(f"{name} {count:,}" for name, count in counts.items())
    total = f"{sum(counts.values()):,} triangles ({parts})"
    lines = [f"Wrote {paths[0].name}: {total}, within {tolerance:g} m"]
    lines += [f"Keep {path.name} beside it" for path in paths[1:]]
    if offset := position.get("offset"):
        lines.append("Its origin is at x = {:.10g}, y = {:.10g}".format(*offset))
    if on_map := position.get("origin_on_map"):
        lines.append("On the map its origin is at {:.10g}, {:.10g}".format(*on_map))
    return Export(tuple(paths), tuple(map(make_printable, [*lines, *notes])), {})
