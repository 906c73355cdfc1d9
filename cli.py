"""The command line: `earthworks`, and `blender --command earthworks`."""

import argparse
import io
import json
import sys
import time
from collections.abc import Sequence
from dataclasses import fields
from pathlib import Path
from typing import Any, NoReturn

from .core.edits.options import OPTIONS, Option
from .core.errors import EarthworksError
from .core.landscape.generating import KIND, SIZE
from .core.landscape.kinds import KINDS
from .core.meshing.shown import TOLERANCE
from .core.route.road import MAX_GRADE, MIN_RADIUS, Road
from .core.terrain.volumes import Volumes
from .formats.batch import jobs, new_ground, routes
from .formats.batch.progress import showing
from .formats.batch.workers import hired
from .formats.codecs.values import ENCODINGS
from .formats.edits.heights import HEIGHTS
from .formats.edits.making import AREA_PRESETS, ARGUMENTS, LINE_PRESETS
from .formats.features.files import VECTOR_SUFFIXES
from .formats.geo import maps
from .formats.reading.heightmaps import HeightmapInfo, describe, open_heightmap
from .formats.reading.source import BYTE_ORDERS, Hints
from .formats.writing.contours import CONTOUR_SUFFIXES, writing_contours
from .formats.writing.engines import ENGINES
from .formats.writing.heightmaps import WRITTEN_SUFFIXES, Format
from .requirements import VERSION

_REFUSED, _MISUSED, _INTERRUPTED = 1, 2, 130
_UNITS = {"length": "METRES", "angle": "DEGREES", "ratio": "RATIO", "text": "NAME"}
_UNITS |= {"count": "N", "shape": "NAME|POINTS"}


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command and return its exit status. With no `argv`, the process's own is used."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A pipe on Windows has an encoding with few letters. Standard error does this already.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        given = parser().parse_args(argv)
    except SystemExit as stop:  # which would end Blender too
        return int(stop.code or 0)
    try:
        runs = {"info": _info, "route": _route, "generate": _generate, "contours": _contours}
        facts, lines = runs.get(given.command, _job)(given)
    except EarthworksError as error:
        print("earthworks:", *str(error).split(), file=sys.stderr)
        return _REFUSED
    except KeyboardInterrupt:
        print("earthworks: Interrupted", file=sys.stderr)
        return _INTERRUPTED
    print(json.dumps(facts, indent=2) if given.json else "\n".join(lines))
    return 0


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(_MISUSED, f"{self.prog}: {message}. See {self.prog} --help\n")


def parser() -> argparse.ArgumentParser:
    root = _Parser(
        "earthworks", description="Reshape heightmap terrain under curves.", allow_abbrev=False
    )
    root.add_argument("--version", action="version", version=f"%(prog)s {VERSION}")
    commands = root.add_subparsers(dest="command", required=True)

    def command(name: str, usage: str, help: str, *, reads: bool = True) -> argparse.ArgumentParser:
        one = commands.add_parser(
            name,
            usage=f"%(prog)s {usage} [options]",
            help=help,
            description=help,
            allow_abbrev=False,
        )
        one.add_argument("--json", action="store_true", help="print the result as JSON")
        if not reads:
            return one
        one.add_argument(
            "heightmap", nargs="+", type=Path, metavar="DEM",
            help="a heightmap, its tiles, a folder of tiles or with a z/x/y pyramid, or files of "
            "points or contours",
        )  # fmt: skip
        _add_hints(one.add_argument_group("what the heightmap does not say, or says wrongly"))
        return one

    apply = command("apply", "DEM --edits FILE -o OUT", "Grade a heightmap; print cut and fill")
    apply.add_argument(
        "--edits", required=True, type=Path, metavar="FILE", help=", ".join(VECTOR_SUFFIXES)
    )
    apply.add_argument("--picture", type=Path, metavar="PNG", help="draw before and after")
    apply.add_argument("--report", type=Path, metavar="CSV", help="list each edit's cut and fill")
    _add_output(apply)
    _add_reading(apply.add_argument_group("reading the edits"))
    defaults = apply.add_argument_group("edits (a feature's earthworks property overrides these)")
    for name, option in OPTIONS.items():
        defaults.add_argument("--" + name.replace("_", "-"), **_argument(option))
    convert = command("convert", "DEM -o OUT", "Write a heightmap in another format, or as a mesh")
    convert.set_defaults(edits=None, picture=None, report=None)
    _add_output(convert)
    _add_route(command("route", "DEM --point X Y --point X Y -o OUT", "Find a line for a road"))
    _add_generate(command("generate", "-o OUT", "Make ground from nothing", reads=False))
    _add_contours(command("contours", "DEM -o OUT", "Write contours for CAD or a GIS"))
    command("info", "DEM", "Print a heightmap's size, heights and place")
    return root


# fmt: off
def _add_hints(group: Any) -> None:
    add = group.add_argument
    add("--cell-size", nargs="+", type=float, metavar="METRES", help="one length, or dx and dy")
    add("--height-range", nargs=2, type=float, metavar=("LOW", "HIGH"),
        help="the heights of the lowest and highest value that the file's type holds")
    add("--encoding", choices=ENCODINGS, help="for heights stored as colours")
    add("--height-unit", choices=maps.HEIGHT_UNITS, help="the unit of the stored heights")
    add("--crs", help="the system of its map coordinates, such as EPSG:32632")
    add("--raw-width", type=int, metavar="SAMPLES", help="of a RAW file that is not square")
    add("--byte-order", choices=BYTE_ORDERS, help="of a RAW file")
    add("--columns", help="the order of a table of points, such as PNEZD; or a field of heights")
    add("--layer", metavar="NAME", help="of a vector file of contours or points")


def _add_reading(group: Any) -> None:
    add = group.add_argument
    add("--edits-layer", action="append", metavar="NAME", help="read this layer. Give it for each")
    add("--edits-crs", metavar="CRS", help="the system of their coordinates, such as EPSG:32632")
    add("--heights", choices=HEIGHTS, type=str.lower,
        help="where they come from (default: the file, unless its heights are plainly wrong)")
    add("--outlines", action=argparse.BooleanOptionalAction,
        help="make areas of what lines enclose (default: for DXF)")
    add("--line-preset", choices=LINE_PRESETS, type=str.lower, help="(default: auto, by tags)")
    add("--area-preset", choices=AREA_PRESETS, type=str.lower, help="(default: auto, by tags)")
    add("--natural", action="store_true", help="round and roughen the banks")


def _add_output(command: argparse.ArgumentParser) -> None:
    group = command.add_argument_group("output")
    add = group.add_argument
    add("-o", "--output", required=True, type=Path, metavar="OUT",
        help=f"{', '.join(WRITTEN_SUFFIXES)}; .glb, for a mesh; or a folder, for a pyramid's "
        "changed tiles")
    add("--crop", nargs=4, type=float, metavar=("WEST", "SOUTH", "EAST", "NORTH"),
        help="keep this part, in metres from the south-west sample")
    cells = group.add_mutually_exclusive_group().add_argument
    cells("--downsample", type=int, default=1, metavar="N", help="make cells N times as large")
    cells("--output-cell-size", type=float, metavar="METRES", help="resample to cells of this size")
    _add_format(add)
    add = command.add_argument_group("a mesh, if OUT is a .glb").add_argument
    add("--tolerance", type=float, metavar="METRES",
        help=f"how far its ground may be from the true one (default: {TOLERANCE})")
    add("--texture-size", type=int, metavar="TEXELS", help="(default: from 1024 to 4096)")
    add = command.add_argument_group("running on Dask").add_mutually_exclusive_group().add_argument
    add("--workers", type=int, metavar="N", help="in N local processes")
    add("--scheduler", metavar="ADDRESS", help="on a cluster that sees the same files")


def _add_format(add: Any) -> None:
    add("--preset", choices=ENGINES, help="suit a game engine, and print the values to type in")
    add("--tile-size", type=int, metavar="SAMPLES", help="write tiles that share their borders")
    add("--output-range", nargs=2, type=float, metavar=("LOW", "HIGH"),
        help="the heights that a 16-bit file's 0 and 65535 stand for")


def _add_generate(command: argparse.ArgumentParser) -> None:
    add = command.add_argument
    add("--kind", choices=KINDS, type=str.lower, default=KIND, help=f"(default: {KIND})")
    add("--size", nargs="+", type=float, default=SIZE, metavar="METRES",
        help=f"one length, or those from west to east and south to north (default: {SIZE:g})")
    add("--cell-size", type=float, metavar="METRES",
        help="(default: for 1025 samples a side, or the nearest that the preset takes)")
    add("--height", type=float, metavar="METRES", help="(default: one that gives natural slopes)")
    add("--seed", type=int, default=0, metavar="N", help="each gives another landscape")
    add = command.add_argument_group("output").add_argument
    add("-o", "--output", required=True, type=Path, metavar="OUT", help=", ".join(WRITTEN_SUFFIXES))
    _add_format(add)


def _add_contours(command: argparse.ArgumentParser) -> None:
    add = command.add_argument
    add("--interval", type=float, metavar="METRES", help="(default: a round one that suits)")
    add("-o", "--output", required=True, type=Path, metavar="OUT", help=", ".join(CONTOUR_SUFFIXES))


def _add_route(command: argparse.ArgumentParser) -> None:
    add = command.add_argument
    add("--point", required=True, action="append", nargs=2, type=float, metavar=("X", "Y"),
        help="a point to pass through, in metres from the south-west sample. Give two or more")
    add("--max-grade", type=float, metavar="RATIO", help=f"rise over run (default: {MAX_GRADE})")
    add("--min-radius", type=float, metavar="METRES", help=f"of bends (default: {MIN_RADIUS:g})")
    add("--width", type=float, metavar="METRES", help="(default: 8, or half the radius if less)")
    add("--edits", type=Path, metavar="FILE", help="edits that are there already, to go round")
    add("-o", "--output", required=True, type=Path, metavar="OUT",
        help="a .geojson file, which gets those edits and then the road")
# fmt: on


def _argument(option: Option) -> dict[str, Any]:
    help = option.help.replace("%", "%%")
    if option.default not in (None, "") and not option.usual:
        help += f" (default: {option.default})"
    if option.kind == "flag":
        return {"help": help, "action": argparse.BooleanOptionalAction}
    if option.kind == "choice":
        return {"help": help, "choices": option.choices, "type": str.lower}
    kind = {"text": str, "shape": str, "count": int}.get(option.kind, float)
    return {"help": help, "metavar": _UNITS[option.kind], "type": kind}


def _hints(given: argparse.Namespace) -> dict[str, Any]:
    named = vars(given) | {"width": given.raw_width}
    if given.cell_size and len(given.cell_size) == 1:
        named["cell_size"] = given.cell_size[0]
    return {each.name: named[each.name] for each in fields(Hints)}


def _reading(given: argparse.Namespace) -> dict[str, Any]:
    named = vars(given) | {"layer": given.edits_layer, "crs": given.edits_crs}
    return {name: named[name] for name in (*ARGUMENTS, *OPTIONS)}


class _Progress:
    """Quiet on short work. A terminal gets one line that changes, and a log a line now and then."""

    def __init__(self) -> None:
        self._live, self._shown, self._due = sys.stderr.isatty(), False, time.monotonic() + 2

    def __call__(self, stage: str, done: int, total: int) -> None:
        if time.monotonic() >= self._due:
            self._due, self._shown = time.monotonic() + (0.2 if self._live else 5), True
            line = f"{stage} {done / total:.0%}"
            self._write(f"\r{line:20}" if self._live else f"{line}\n")

    def __enter__(self) -> "_Progress":
        return self

    def __exit__(self, *_: object) -> None:
        if self._live and self._shown:
            self._write(f"\r{'':20}\r")

    def _write(self, text: str) -> None:
        print(text, end="", file=sys.stderr, flush=True)


def _job(given: argparse.Namespace) -> tuple[dict[str, Any], list[str]]:
    job = jobs.Job(
        # A cluster's workers have working folders of their own.
        heightmap=[path.absolute() if given.scheduler else path for path in given.heightmap],
        hints=Hints(**_hints(given)),
        crop=given.crop,
        downsample=given.downsample,
        cell_size=given.output_cell_size,
        edits=given.edits,
        defaults=_reading(given) if given.edits else {},
        output=given.output,
        form=Format(given.preset, given.tile_size, given.output_range),
        tolerance=given.tolerance,
        texture_size=given.texture_size,
        picture=given.picture,
        report=given.report,
    )
    with _Progress() as progress, hired(progress, given.workers, given.scheduler) as workers:
        report = jobs.run(job, workers)
    read, export, moved = report.read, report.export, report.volumes
    facts: dict[str, Any] = {"files": list(map(str, export.paths)), "engine": export.settings}
    lines = [*export.lines, *(f"Note: {note}" for note in report.notes)]
    if not job.edits:
        return facts | {"messages": lines}, lines
    earth = _earth(moved)
    if job.report:
        facts["each"] = [
            {
                "name": name,
                **_earth(it.volumes),
                "steepest_grade": it.steepest_grade,
                "notes": it.notes,
            }
            for name, it in zip(read.names, report.figures, strict=True)
        ]
    counts = {"edits": len(read.edits), "skipped": read.skipped, "messages": [*read.notes, *lines]}
    total = "Cut {:,.1f} m3, fill {:,.1f} m3, net {:+,.1f} m3, over {:,.1f} m2"
    return earth | facts | counts, [read.summary, *lines, total.format(*earth.values())]


def _earth(moved: Volumes) -> dict[str, float]:
    return {"cut": moved.cut, "fill": moved.fill, "net": moved.net, "area": moved.area}


def _route(given: argparse.Namespace) -> tuple[dict[str, Any], list[str]]:
    road = Road.checked(given.max_grade, given.min_radius, given.width)
    with _Progress() as progress:
        facts = routes.run(
            given.heightmap, Hints(**_hints(given)), given.edits, given.point, road, given.output,
            progress,
        )  # fmt: skip
    line = "Route: {length:,.0f} m, at up to {steepest_grade:.1%}".format(**facts)
    return facts, [*facts["messages"], line]


def _generate(given: argparse.Namespace) -> tuple[dict[str, Any], list[str]]:
    form = Format(given.preset, given.tile_size, given.output_range)
    with _Progress() as progress:
        export = new_ground.run(
            given.size, given.cell_size, given.kind, given.height, given.seed, given.output, form,
            progress,
        )  # fmt: skip
    lines = list(export.lines)
    facts = {"files": list(map(str, export.paths)), "engine": export.settings, "messages": lines}
    return facts, lines


def _contours(given: argparse.Namespace) -> tuple[dict[str, Any], list[str]]:
    source = open_heightmap(given.heightmap, Hints(**_hints(given)))
    with _Progress() as progress, showing(progress):
        count, interval = writing_contours(source.loaded(), given.output, given.interval)
    notes = [f"Note: {note}" for note in source.notes]
    facts = {"files": [str(given.output)], "lines": count, "interval": interval, "messages": notes}
    return facts, [*notes, f"Wrote {count:,} contours, {interval:g} m apart"]


def _info(given: argparse.Namespace) -> tuple[dict[str, Any], list[str]]:
    info = describe(given.heightmap, **_hints(given))
    (rows, cols), (low, high) = info.shape, info.value_range
    place = _place(info)
    size = {"columns": cols, "rows": rows, "cell_size": info.cell_size}
    heights = {"min": low, "max": high, "in_metres": info.in_metres, "no_data": info.no_data}
    facts = {**size, **heights, **place, "messages": info.notes}
    lines = [f"Size: {cols} x {rows} samples", "Cells: not given; say with --cell-size"]
    if info.cell_size:
        dx, dy = info.cell_size
        lines[1] = f"Cells: {dx:g} x {dy:g} m, over {dx * (cols - 1):g} x {dy * (rows - 1):g} m"
    if info.in_metres:
        lines.append(f"Heights: {low:g} to {high:g} m")
    else:
        lines.append("Values: {:g} to {:g} of {:g} to {:g}".format(low, high, *info.full_range))
    lines.append(f"No data: {info.no_data:,} samples")
    if position := info.map_position:
        lines.append(f"CRS: {maps.name_of(position.crs) if position.crs else 'not given'}")
        lines.append("South-west sample: {:.10g}, {:.10g}".format(*place["south_west"]))
        lines.append("North-east sample: {:.10g}, {:.10g}".format(*place["north_east"]))
    return facts, lines + [f"Note: {note}" for note in info.notes]


def _place(info: HeightmapInfo) -> dict[str, Any]:
    (rows, cols), position = info.shape, info.map_position
    return {
        "crs": position and position.crs,
        "south_west": position and position.at(0, 0),
        "north_east": position and position.at(cols - 1, rows - 1),
    }
