"""DXF drawings: read as CAD shows them, through ezdxf; and a writer of polylines.

The writer is our own because it streams, where ezdxf holds an object for each vertex or else names
no unit. It writes Release 12, which every CAD program reads.
"""

import io
import re
import struct
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from ...core.arrays import Floats
from ...core.errors import EarthworksError
from ...core.geometry.affine import transform_points
from ...core.geometry.region import Rect
from ...core.progress import checkpoint
from ..files import explain_damage, read_start
from .dxf_entities import READERS, import_ezdxf
from .features import MOST_FEATURES, Feature, FeatureFile

#: The metres in a unit, by the number that the header's `$INSUNITS` has for that unit.
_UNITS = {
    4: 0.001,
    5: 0.01,
    14: 0.1,
    6: 1.0,
    7: 1000.0,
    1: 0.0254,
    2: 0.3048,
    10: 0.9144,
    21: 1200 / 3937,
}
#: Inches and millimetres. CAD's templates name these, whatever unit the user then draws in.
TEMPLATE_UNITS = _UNITS[1], _UNITS[4]
#: ezdxf takes about ten times a drawing's size in memory.
_MOST_BYTES = 256 << 20
_BINARY = b"AutoCAD Binary DXF"
#: What ezdxf raises on a damaged file, besides its own errors.
_DAMAGE = ValueError, LookupError, ArithmeticError, RecursionError, StopIteration, struct.error
#: The entities that only annotate a drawing. Any other that cannot be read is told of.
_ANNOTATION = re.compile(
    "TEXT|DIMENSION|LEADER|LABEL|TABLE|ATTDEF|TOLERANCE|WIPEOUT|IMAGE|UNDERLAY|OLE|VIEWPORT|RAY|XLINE"
)
#: The marks that ezdxf needs before an entity's own groups, and the groups that all entities have.
_SUBCLASSES = {
    "ELLIPSE": "AcDbEllipse",
    "HATCH": "AcDbHatch",
    "LWPOLYLINE": "AcDbPolyline",
    "MTEXT": "AcDbMText",
    "SPLINE": "AcDbSpline",
}
_COMMON_GROUPS = 6, 8, 60, 62, 67
#: Circles are symbols if the widest on their layer spans less than this share of the drawing.
_SYMBOL_SHARE = 0.25


def read_drawing(path: Path, *, spots: bool = False) -> FeatureFile:
    """Read the model of a drawing, with its blocks expanded and with all its layers.

    With `spots`, a symbol such as a tree or a spot level gives only the point at which it stands.
    """
    damage = import_ezdxf().DXFError, *_DAMAGE
    try:
        document = _load(path)
        drawing = _Drawing(document, spots=spots)
        features = drawing.read(document.modelspace())
    except EarthworksError:
        raise
    except damage as error:
        raise explain_damage(error) from error
    if spots:
        features = _shrink_circles(features)
    return FeatureFile(
        [replace(each, number=number) for number, each in enumerate(features, 1)],
        suffix=".dxf",
        unit=_UNITS.get(document.header.get("$INSUNITS")),
        hidden=frozenset(drawing.hidden),
        notes=tuple(drawing.list_notes()),
    )


def _load(path: Path) -> Any:
    """Return ezdxf's document."""
    start, size = read_start(path, 1 << 10), path.stat().st_size
    if not re.match(rb"%s|(\xef\xbb\xbf)?\s*(999|0\s+SECTION)\s" % _BINARY, start):
        raise EarthworksError("This is not DXF. Give it the suffix of its real format")
    if size > _MOST_BYTES:
        raise EarthworksError(
            f"It is over the limit of {_MOST_BYTES >> 20} MB for a drawing. Export fewer layers"
        )
    content, tagger = path.read_bytes().removeprefix(b"\xef\xbb\xbf"), import_ezdxf("lldxf.tagger")
    if start.startswith(_BINARY):
        tags = tagger.binary_tags_loader(content)
    else:
        content = re.sub(rb"(?<! ) ++(?=\r?\n)", b"", content)  # some programs pad their lines
        header = io.TextIOWrapper(io.BytesIO(content), "latin-1")
        encoding = import_ezdxf("filemanagement").dxf_stream_info(header).encoding
        tags = tagger.ascii_tags_loader(io.TextIOWrapper(io.BytesIO(content), encoding, "replace"))
    document = import_ezdxf("document").Drawing.from_tags(_mend(tagger.tag_compiler(tags)))
    if b"$INSUNITS" not in content:  # ezdxf gives a drawing with no header one of its own
        document.header["$INSUNITS"] = 0
    return document


def _mend(tags: Iterable[Any]) -> Iterator[Any]:
    """Pass a drawing's tags on, and supply what scripts and older programs leave out."""
    types, record = import_ezdxf("lldxf.types"), list[Any]()
    for tag in tags:
        if tag.code == 0 and record:
            checkpoint()
            yield from _mend_entity(record, types)
            record = []
        record.append(tag)
    yield from record
    if record and record[0].value == "ENDSEC":
        yield types.DXFTag(0, "EOF")


def _mend_entity(tags: list[Any], types: Any) -> list[Any]:
    kind = tags[0].value
    if kind == "POLYLINE":  # whose height was once in a group of its own
        height = next((tag.value for tag in tags if tag.code == 38), None)
        if height:
            return [*(tag for tag in tags if tag.code != 10), types.DXFVertex(10, (0, 0, height))]
    if kind in _SUBCLASSES and all(tag.code != 100 for tag in tags):
        common = [tag for tag in tags if tag.code in _COMMON_GROUPS]
        own = [tag for tag in tags[1:] if tag.code not in _COMMON_GROUPS]
        marks = [types.DXFTag(100, name) for name in ("AcDbEntity", _SUBCLASSES[kind])]
        return [tags[0], marks[0], *common, marks[1], *own]
    return tags


class _Drawing:
    """Turns a document's entities into features. Each block is read once, and then only placed."""

    def __init__(self, document: Any, *, spots: bool) -> None:
        self._spots, self._decode = spots, import_ezdxf().decode_dxf_unicode
        layers = {self._decode(each.dxf.name): each for each in document.layers}
        #: CAD takes the names of layers in any case. These are their spellings in its table.
        self._layers = {name.casefold(): name for name in layers}
        self._frozen = {name for name, each in layers.items() if each.is_frozen()}
        self.hidden = self._frozen | {name for name, each in layers.items() if each.is_off()}
        self._uses: Counter[str] = Counter()
        for insert in document.query("INSERT"):
            if not insert.dxf.name:
                raise explain_damage("an insert names no block")
            self._uses[insert.dxf.name.casefold()] += insert.mcount
        self._blocks: dict[str, list[Feature]] = {}
        self._unread: Counter[str] = Counter()
        self._missing: dict[str, None] = {}

    def read(self, entities: Iterable[Any]) -> list[Feature]:
        features: list[Feature] = []
        for entity in entities:
            checkpoint()
            kind = entity.dxftype()
            if kind != "INSERT" and kind not in READERS:
                self._unread[kind] += not _ANNOTATION.search(kind)
            elif not entity.dxf.invisible:
                name = self._decode(entity.dxf.layer)
                layer = self._layers.setdefault(name.casefold(), name)
                if kind == "INSERT":
                    features += self._insert(entity, layer)
                else:
                    properties = {"layer": layer, "entity": kind}
                    features.append(Feature(0, properties, layer, **READERS[kind](entity)))
            _require_few(len(features))
        return features

    def list_notes(self) -> Iterator[str]:
        if unread := ", ".join(f"{count:,} {kind}" for kind, count in (+self._unread).items()):
            yield f"Left out what only CAD can read: {unread}. Explode it, or export it as LandXML"
        if self._missing:
            names = ", ".join(self._missing)
            yield f"Left out what it takes from other drawings: {names}. Bind those in CAD"

    def _insert(self, insert: Any, layer: str) -> Iterator[Feature]:
        attributes = {each.dxf.tag.lower(): each.dxf.text for each in insert.attribs}
        is_symbol = bool(attributes) or self._uses[insert.dxf.name.casefold()] > 1
        parts = [] if self._spots and is_symbol else self._read_block(insert)
        _require_few(insert.mcount * max(len(parts), 1))
        for copy in insert.multi_insert() if insert.mcount > 1 else [insert]:
            if self._spots and is_symbol:
                place = np.array([copy.ocs().to_wcs(copy.dxf.insert).xyz])
                yield Feature(0, attributes | {"layer": layer}, layer, points=place)
                continue
            move = partial(transform_points, np.array(list(copy.matrix44().columns())))
            for part in parts:
                # A part on layer 0 takes the block's layer. Freezing that layer hides every part.
                own = layer if part.layer == "0" or layer in self._frozen else part.layer
                properties = {**attributes, **part.properties, "layer": own}
                yield replace(part.transform(move), layer=own, properties=properties)

    def _read_block(self, insert: Any) -> list[Feature]:
        name, block = insert.dxf.name.casefold(), insert.block()
        if block is None or (block.block_record.is_xref and not len(block)):
            self._missing[self._decode(insert.dxf.name)] = None
            return []
        if name not in self._blocks:
            self._blocks[name] = []  # which is what a block finds if it holds itself
            self._blocks[name] = self.read(block)
        return self._blocks[name]


def _require_few(count: int) -> None:
    if count > MOST_FEATURES:
        raise EarthworksError(f"It has over {MOST_FEATURES:,} features. Export fewer layers")


def _shrink_circles(features: Sequence[Feature]) -> list[Feature]:
    """Put their centres for circles that are symbols, such as crowns and manholes.

    Circles are contours if they are large, or lie one above another, or share a layer with others.
    """
    places = [part[:, :2] for each in features for part in each.arrays]
    span = max(Rect.around(np.concatenate(places)).size) if places else 0.0
    circles: dict[str, dict[Feature, tuple[Floats, Floats]]] = defaultdict(dict)
    has_contours = set()
    for each in (each for each in features if each.lines):
        if each.properties.get("entity") == "CIRCLE":
            circles[each.layer][each] = each.lines[0].min(axis=0), each.lines[0].max(axis=0)
        elif not np.ptp(each.lines[0][:, 2]):
            has_contours.add(each.layer)
    shrunk: dict[Feature, Floats] = {}
    for layer in circles.keys() - has_contours:
        low, high = np.swapaxes(list(circles[layer].values()), 0, 1)
        centres, widest = (low + high) / 2, (high - low).max()
        rounded = np.rint(centres / widest * 1000)
        is_stacked = len(np.unique(rounded[:, :2], axis=0)) < len(np.unique(rounded, axis=0))
        if not is_stacked and widest < _SYMBOL_SHARE * span:
            shrunk |= zip(circles[layer], centres[:, None], strict=True)
    return [replace(it, lines=(), points=shrunk[it]) if it in shrunk else it for it in features]


def format_dxf(polylines: Iterable[tuple[str, Floats, float]], unit: float) -> Iterator[str]:
    """Yield the text of a drawing, a piece for each (layer, (n, 2) points, height) of a polyline.

    Coordinates are in units of `unit` metres. A line that ends on its first point is closed.
    The text is pairs of lines: a group's code, and then its value.
    """
    code = next(code for code, metres in _UNITS.items() if metres == unit)
    header = f"9\n$ACADVER\n1\nAC1009\n9\n$INSUNITS\n70\n{code}\n"
    yield f"0\nSECTION\n2\nHEADER\n{header}0\nENDSEC\n0\nSECTION\n2\nENTITIES\n"
    for name, points, z in polylines:
        layer, height, closed = f"8\n{name}", f"30\n{z:.6f}", bool((points[0] == points[-1]).all())
        vertices = "".join(
            f"0\nVERTEX\n{layer}\n10\n{x:.6f}\n20\n{y:.6f}\n{height}\n"
            for x, y in points[: len(points) - closed].tolist()
        )
        opening = f"0\nPOLYLINE\n{layer}\n66\n1\n10\n0.0\n20\n0.0\n{height}\n70\n{closed:d}\n"
        yield f"{opening}{vertices}0\nSEQEND\n{layer}\n"
    yield "0\nENDSEC\n0\nEOF\n"
