"""Make a grid's own samples the probes of triangles that are far larger than its cells."""

from .compiling import Bools, DoubleStack, DoubleTable, Ints, kernel
from .cutting import BASE, on_lattice
from .delaunay import (
    CREASE,
    FREE,
    TRIANGLES,
    Triangles,
    X,
    Y,
    before,
    can_flip,
    flip,
    locate,
)


@kernel
def find_homes(
    mesh: Triangles,
    bases: DoubleStack,
    regions: DoubleTable,
    wanted: Bools,
    probes: DoubleTable,
    homes: Ints,
) -> None:
    """Give each probe its triangle, or -1 if that is in no `wanted` region.

    It is quick if each lies near the one before it.
    """
    for at in range(len(probes)):
        homes[at] = -1
    base = -1
    for start in range(mesh.counts[TRIANGLES]):
        if mesh.region[start] < 0 or regions[mesh.region[start], BASE] <= base:
            continue
        base, last = int(regions[mesh.region[start], BASE]), start
        for at in range(len(probes)):
            u, v = on_lattice(bases[base], probes[at, X], probes[at, Y])
            home = locate(mesh, last, u, v)
            if home >= 0:
                last = home
                if mesh.region[home] >= 0 and wanted[mesh.region[home]]:
                    homes[at] = home


@kernel
def follow_cells(mesh: Triangles, dx: float, dy: float) -> None:
    """Where two triangles make one cell, give them the diagonal that the cell has.

    Its corners lie on one circle, so Delaunay's rule would take either.
    """
    points, slack = mesh.points, 1e-4 * (dx + dy)
    for edge in range(3 * mesh.counts[TRIANGLES]):
        if mesh.fixed[edge] != FREE or mesh.twin[edge] < 0 or mesh.region[edge // 3] < 0:
            continue
        start, end = points[mesh.origin[before(edge)]], points[mesh.origin[before(mesh.twin[edge])]]
        off = abs(end[X] - start[X] - dx) + abs(end[Y] - start[Y] - dy)
        if off < slack and can_flip(mesh, edge):
            flip(mesh, edge)
            mesh.fixed[before(edge)] = mesh.fixed[mesh.twin[before(edge)]] = CREASE
