"""A site with known ground, and files of it as surveyors deliver them."""

import laspy
import numpy as np
import pyproj
import pytest

CORNER = 412_000, 5_611_000
FOOT = 1200 / 3937


def ground(x, y):
    return 240 + 0.1 * x + 2 * np.sin(y / 12)


def strew(count, west=0, east=60):
    x, y = np.random.default_rng(count).uniform((west, 0), (east, 60), (count, 2)).T
    return np.column_stack([x, y, ground(x, y)])


def triangles(surface=ground, west=0, east=60, step=4):
    """The (n, 3, 3) triangles of a lattice over a surface."""
    halves = [(0, 0), (step, 0), (step, step)], [(0, 0), (step, step), (0, step)]
    origins = np.mgrid[west:east:step, 0:60:step].reshape(2, -1).T
    plan = (origins[:, None, None] + halves).reshape(-1, 3, 2).astype(float)
    return np.dstack([plan, surface(plan[..., 0], plan[..., 1])])


def measure_error(field, surface=ground, corner=(0, 0), unit=1.0, margin=5):
    """The most that a heightfield is off, inside the site. `unit` is that of its map."""
    x, y = field.map_position.at(*np.indices(field.heights.shape)[::-1])
    x, y = (x - corner[0]) * unit, (y - corner[1]) * unit
    inside = (np.abs(x - 30) <= 30 - margin) & (np.abs(y - 30) <= 30 - margin)
    assert inside.sum() * np.prod(field.cell_size) > 0.8 * (60 - 2 * margin) ** 2
    return np.abs(field.heights - surface(x, y))[inside].max()


def lidar(path, points, classes=2, *, crs=None, keys=None, point_format=6, **more):
    """Write points from `CORNER`. `keys` are GeoTIFF's, and `more` are further fields."""
    if path.suffix.lower() == ".laz":
        pytest.importorskip("lazrs")
    file = laspy.create(point_format=point_format)
    file.header.offsets, file.header.scales = (*CORNER, 0), (0.001,) * 3
    if crs:
        file.header.add_crs(pyproj.CRS(crs))
    if keys:
        record = laspy.vlrs.known.GeoKeyDirectoryVlr()
        record.geo_keys = [laspy.vlrs.known.GeoKeyEntryStruct(k, 0, 1, v) for k, v in keys.items()]
        record.geo_keys_header.number_of_keys = len(keys)
        file.vlrs.append(record)
    file.x, file.y, file.z = np.add(points, (*CORNER, 0)).T
    for name, values in {"classification": classes, **more}.items():
        file[name] = np.broadcast_to(values, len(points)).astype(np.uint8)
    file.write(path)
    return path


def format_points(points):
    """As LandXML has them, north first."""
    return " ".join(f"{y:.4f} {x:.4f} {z:.4f}" for x, y, z in points)


def format_surface(name, faces, invisible=()):
    every = np.concatenate([faces, np.reshape(invisible, (-1, 3, 3))]).reshape(-1, 3)
    vertices, ids = np.unique(every, axis=0, return_inverse=True)
    points = "".join(f'<P id="{7 * k}">{format_points([p])}</P>\n' for k, p in enumerate(vertices))
    openings = ["<F>"] * len(faces) + ['<F i="1">'] * len(invisible)
    rows = zip(openings, 7 * ids.reshape(-1, 3), strict=True)
    listed = "".join(f"{opening}{a} {b} {c}</F>\n" for opening, (a, b, c) in rows)
    definition = f"<Pnts>{points}</Pnts><Faces>{listed}</Faces>"
    return f'<Surface name="{name}"><Definition surfType="TIN">{definition}</Definition></Surface>'


def landxml(path, *surfaces, head='<Units><Metric linearUnit="meter"/></Units>'):
    opening = '<?xml version="1.0"?>\n<LandXML xmlns="http://www.landxml.org/schema/LandXML-1.2">'
    path.write_text(f"{opening}{head}<Surfaces>{''.join(surfaces)}</Surfaces></LandXML>\n")
    return path
