"""Copies of OpenStreetMap's files, from which GDAL reads what it would drop from the originals."""

import re
import zlib
from collections.abc import Iterator
from pathlib import Path
from xml.etree import ElementTree

from ...core.errors import EarthworksError
from ...core.progress import checkpoint
from ..files import explain_damage

#: The type that multipolygons get in a copy. It has as many letters, so no length changes.
LOOSE_TYPE = "loose_pieces"

#: Only editors and the planet's extracts write larger files, and theirs are sorted already.
_LARGEST_UNSORTED = 128 << 20
_NEEDS_SORTING = re.compile(rb"<nd\s[^>]*lat\s*=|action\s*=\s*.delete|<remark>")
#: In a PBF file: the numbers of a header's size of blob, and of a blob's plain and packed bytes.
_BLOB_SIZE, _PLAIN, _PACKED = 3, 1, 3
#: The format's limit for a blob.
_LARGEST_BLOB = 32 << 20


def sort_osm(path: Path, copy: Path) -> Path:
    """Return an .osm file if its nodes come first, as GDAL needs, or else a `copy` in that order.

    Overpass puts the nodes last, or gives their coordinates inside the ways and relations.
    """
    if path.stat().st_size > _LARGEST_UNSORTED:
        return path
    content = path.read_bytes()
    if 0 <= content.rfind(b"<node") < content.find(b"<way") and not _NEEDS_SORTING.search(content):
        return path
    try:
        root = ElementTree.fromstring(content)
    except (ElementTree.ParseError, LookupError, ValueError) as error:
        raise explain_damage(error) from error
    if "error" in (remark := " ".join(root.findtext("remark", "").split())):
        raise EarthworksError(f"Overpass did not finish it ({remark[:200]}). Run the query again")
    # Inline members become ways, and inline coordinates nodes, under ids that no real one has.
    for index, member in enumerate(root.findall("relation/member[nd]"), 1):
        member.set("ref", str(-index))
        ElementTree.SubElement(root, "way", id=str(-index)).extend(member)
        member[:] = []
    places: dict[tuple[str, str], str] = {}
    for point in root.findall("way/nd[@lat][@lon]"):
        place = point.attrib["lat"], point.attrib["lon"]
        point.set("ref", places.setdefault(place, str(-1 - len(places))))
    for (latitude, longitude), name in places.items():
        ElementTree.SubElement(root, "node", id=name, lat=latitude, lon=longitude)
    if root.find("way") is not None and root.find("node") is None:
        raise EarthworksError("Its ways have no nodes. In Overpass, end the query with `out geom;`")
    # A query may give an element twice, with its tags and without. The fuller one is kept.
    elements = {(each.tag, each.get("id")): each for each in sorted(root, key=len)}
    kept = [each for each in elements.values() if each.get("action") != "delete"]
    root[:] = [each for kind in ("node", "way", "relation") for each in kept if each.tag == kind]
    ElementTree.ElementTree(root).write(copy, "utf-8")
    return copy


def loosen_multipolygons(path: Path, copy: Path) -> bool:
    """Write a copy whose multipolygons have the `LOOSE_TYPE`. Return whether there are any.

    GDAL drops a multipolygon that lacks a member, as any does that an extract cuts. Of a relation
    of another type, it gives the members that are there.
    """
    rewrite, found = _rewrite_pbf if path.suffix.lower() == ".pbf" else _rewrite_xml, False
    with copy.open("wb") as file:
        for piece, is_changed in rewrite(path):
            file.write(piece)
            found |= is_changed
            checkpoint()
    return found


def _rewrite_xml(path: Path) -> Iterator[tuple[bytes, bool]]:
    with path.open("rb") as file:
        while piece := file.read(1 << 22) + file.readline():
            new, count = re.subn(rb"multipolygon(?=[\"'])", LOOSE_TYPE.encode(), piece)
            yield new, count > 0


def _rewrite_pbf(path: Path) -> Iterator[tuple[bytes, bool]]:
    """The file is a row of blocks: a length, a header and a blob. Each blob lists its words."""
    old, new = (b"\x0a\x0c" + word.encode() for word in ("multipolygon", LOOSE_TYPE))
    with path.open("rb") as file:
        while length := file.read(4):
            header = file.read(int.from_bytes(length, "big"))
            blob = file.read(_read_number(_parse_fields(header).get(_BLOB_SIZE, b"\0"), 0)[0])
            fields = _parse_fields(blob)
            content = fields.get(_PLAIN, b"")
            if _PACKED in fields:
                try:
                    content = zlib.decompressobj().decompress(fields[_PACKED], _LARGEST_BLOB)
                except zlib.error as error:
                    raise explain_damage(error) from error
            if is_changed := old in content:
                blob = b"\x0a" + _format_number(len(content)) + content.replace(old, new)
                header = b"\x0a\x07OSMData\x18" + _format_number(len(blob))
            yield len(header).to_bytes(4, "big") + header + blob, is_changed


def _parse_fields(message: bytes) -> dict[int, bytes]:
    """Return the bytes of a protocol buffer's numbers and strings, by the number of their field."""
    fields, at = {}, 0
    while at < len(message):
        key, start = _read_number(message, at)
        value, at = _read_number(message, start)
        if key & 7:  # a string, of that length
            start, at = at, at + value
        fields[key >> 3] = message[start:at]
    return fields


def _read_number(message: bytes, start: int) -> tuple[int, int]:
    """Return a number that has seven bits to the byte, and where it ends."""
    if not (found := re.match(rb"[\x80-\xff]*[\0-\x7f]", message[start : start + 10])):
        raise explain_damage("a block is cut short")
    return sum((byte & 127) << 7 * at for at, byte in enumerate(found[0])), start + found.end()


def _format_number(number: int) -> bytes:
    if number < 128:
        return bytes([number])
    return bytes([number & 127 | 128]) + _format_number(number >> 7)
