"""Vector files with known contents. Those that are text are spelled out here."""

import warnings
import zipfile

import numpy as np
import pyogrio.raw
import pyproj
import shapely

import earthworks as ew
from earthworks.core.field.grid import MapPosition

#: Where the south-west sample of `mapped` ground lies in UTM zone 32N.
CORNER = 500_000, 5_200_000
_TO_DEGREES = pyproj.Transformer.from_crs(32632, 4326, always_xy=True).transform


def mapped(heights=None, cell=2.0):
    """By default 200 m square, at 400 m and rising by one in ten to the north."""
    heights = 400 + np.indices((101, 101))[0] * cell / 10 if heights is None else heights
    position = MapPosition((cell, 0, CORNER[0], 0, cell, CORNER[1]), "EPSG:32632")
    return ew.Heightfield(heights, cell, map_position=position)


def in_utm(points):
    return [(CORNER[0] + x, CORNER[1] + y, *z) for x, y, *z in points]


def in_degrees(points):
    return [(*_TO_DEGREES(x, y), *z) for x, y, *z in in_utm(points)]


def table(path, shapes, crs="EPSG:32632", *, layer=None, encoding=None, **columns):
    """Add a layer of Shapely's geometries to a shapefile, a GeoPackage or FlatGeobuf."""
    kind = shapes[0].geom_type + " Z" * shapes[0].has_z
    cells = [np.array(each, dtype=object) for each in columns.values()]
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", UserWarning)  # that it has no CRS
        pyogrio.raw.write(
            path, shapely.to_wkb(shapes), cells, list(columns), layer=layer, geometry_type=kind,
            crs=crs, encoding=encoding,
        )  # fmt: skip
    return path


def zipped(path, members):
    """`members` are files by their names in the archive."""
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, file in members.items():
            archive.writestr(name, file.read_bytes())
    return path


def _xml(path, text):
    path.write_text(f'<?xml version="1.0" encoding="UTF-8"?>\n{text}\n', encoding="utf-8")
    return path


def placemark(name, points, *, area=False, mode=""):
    text = " ".join(",".join(map(str, point)) for point in in_degrees(points))
    text = f"<coordinates>{text}</coordinates>"
    if area:
        text = f"<outerBoundaryIs><LinearRing>{text}</LinearRing></outerBoundaryIs>"
    kind, mode = ("LineString", "Polygon")[area], mode and f"<altitudeMode>{mode}</altitudeMode>"
    return f"<Placemark><name>{name}</name><{kind}>{mode}{text}</{kind}></Placemark>"


def kml(path, *parts):
    body = "\n".join(parts)
    root = (
        '<kml xmlns="http://www.opengis.net/kml/2.2" xmlns:gx="http://www.google.com/kml/ext/2.2">'
    )
    return _xml(path, f"{root}<Document>{body}</Document></kml>")


def gpx(path, name, points):
    """Heights of None are left out."""
    fixes = "\n".join(
        f'<trkpt lat="{y}" lon="{x}">{"".join(f"<ele>{z}</ele>" for z in more if z)}</trkpt>'
        for x, y, *more in in_degrees(points)
    )
    root = '<gpx version="1.1" creator="test" xmlns="http://www.topografix.com/GPX/1/1">'
    return _xml(path, f"{root}<trk><name>{name}</name><trkseg>{fixes}</trkseg></trk></gpx>")


def osm(path, *ways, style="sorted"):
    """Ways are (points, tags). Overpass writes nodes "last" or "inline", and JOSM negative ids."""
    ids, written = {}, []
    sign = -1 if style == "josm" else 1
    for number, (points, tags) in enumerate(ways, 1):
        text = ""
        for x, y in in_degrees(points):
            ref = ids.setdefault(f'lat="{y:.7f}" lon="{x:.7f}"', sign * (len(ids) + 1))
            text += (
                f'<nd ref="{ref}"' + f' lat="{y:.7f}" lon="{x:.7f}"' * (style == "inline") + "/>"
            )
        text += "".join(f'<tag k="{key}" v="{value}"/>' for key, value in tags.items())
        written.append(f'<way id="{sign * number}">{text}</way>')
    nodes = [f'<node id="{ref}" {place}/>' for place, ref in ids.items()]
    body = "\n".join({"last": written + nodes, "inline": written}.get(style, nodes + written))
    return _xml(path, f'<osm version="0.6">\n{body}\n</osm>')


def entity(kind, layer, *pairs):
    return [(0, kind), (8, layer), *pairs]


def dxf_line(layer, start, end):
    ends = (
        zip((code, code + 10, code + 20), p, strict=False) for code, p in ((10, start), (11, end))
    )
    return entity("LINE", layer, *(pair for end in ends for pair in end))


def polyline(layer, points, *, closed=False, elevation=0):
    corners = [pair for point in points for pair in zip((10, 20), point, strict=True)]
    return entity("LWPOLYLINE", layer, (90, len(points)), (70, +closed), (38, elevation), *corners)


def dxf(path, *entities, unit=None):
    header = [(9, "$ACADVER"), (1, "AC1015"), *[(9, "$INSUNITS"), (70, unit)] * bool(unit)]
    sections = ("HEADER", header), ("ENTITIES", [pair for each in entities for pair in each])
    pairs = [p for name, own in sections for p in [(0, "SECTION"), (2, name), *own, (0, "ENDSEC")]]
    text = "".join(f"{code:3}\r\n{value}\r\n" for code, value in [*pairs, (0, "EOF")])
    path.write_bytes(text.encode("cp1252"))
    return path
