"""The command line: `earthworks`, and `blender --command earthworks`.

Here are the flags, the progress and the exit status. formats/batch/commands.py does the work.
"""

import argparse
import io
import json
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NoReturn

from .core.apply.layer_options import LAYER_OPTIONS
from .core.edits.declaration import Option
from .core.edits.options import OPTIONS
from .core.errors import EarthworksError
from .core.landscape.ground import KIND, KINDS, SIZE
from .core.meshing.true_terrain import TOLERANCE
from .core.progress import Stage, watching
from .core.route.road import MAX_GRADE, MIN_RADIUS
from .formats.batch import commands
from .formats.crs import HEIGHT_UNITS
from .formats.edits.options import AREA_PRESETS, HEIGHTS, LINE_PRESETS
from .formats.exports.contours import CONTOUR_SUFFIXES
from .formats.exports.engines import ENGINES
from .formats.exports.sections import SECTION_SUFFIXES
from .formats.exports.writers import WRITTEN_SUFFIXES
from .formats.rasters.raster import BYTE_ORDERS, ENCODINGS
from .formats.vectors.readers import VECTOR_SUFFIXES
from .requirements import VERSION

_REFUSED, _MISUSED, _INTERRUPTED = 1, 2, 130
#: What the help shows for the value of each kind of option.
_METAVARS = {"length": "METRES", "angle": "DEGREES", "ratio": "RATIO", "text": "NAME"}
_METAVARS |= {"count": "N", "shape": "NAME|POINTS", "speed": "KM/H", "stamp": "FILE"}


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command and return its exit status. With no `argv`, the process's own is used."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A pipe on Windows has an encoding with few letters. Standard error does this already.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        given = build_parser().parse_args(argv)
    except SystemExit as stop:  # argparse raises this, and it would end Blender too
        return int(stop.code or 0)
    try:
        with _show_progress():
            facts, lines = given.run(given)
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


def build_parser() -> argparse.ArgumentParser:
    root = _Parser(
        "earthworks", description="Reshape heightmap terrain under curves.", allow_abbrev=False
    )
    root.add_argument("--version", action="version", version=f"%(prog)s {VERSION}")
    parsers = root.add_subparsers(dest="command", required=True)

    def add(usage: str, help: str, run: Callable[..., commands.Output]) -> argparse.ArgumentParser:
        name, _, arguments = usage.partition(" ")
        usage = f"%(prog)s {arguments} [options]"
        command = parsers.add_parser(
            name, usage=usage, help=help, description=help, allow_abbrev=False
        )
        command.set_defaults(run=run)
        command.add_argument("--json", action="store_true", help="print the result as JSON")
        if "DEM" in arguments:
            _add_heightmap(command)
        return command

    usage, help = "apply DEM --edits FILE -o OUT", "Grade a heightmap; print cut and fill"
    _add_apply(add(usage, help, commands.run_apply))
    usage, help = "convert DEM -o OUT", "Write a heightmap in another format, or as a mesh"
    _add_output(convert := add(usage, help, commands.run_apply))
    convert.set_defaults(edits=None, picture=None, report=None)
    usage, help = "level DEM --preset ENGINE -o FOLDER", "Write a whole level for a game engine"
    _add_level(add(usage, help, commands.run_apply))
    usage, help = "route DEM --point X Y --point X Y -o OUT", "Find a line for a road"
    _add_route(add(usage, help, commands.run_route))
    usage, help = "sections DEM --edits FILE -o OUT", "Draw or list a corridor's sections"
    _add_sections(add(usage, help, commands.run_sections))
    _add_generate(add("generate -o OUT", "Make ground from nothing", commands.run_generate))
    usage, help = "contours DEM -o OUT", "Write contours for CAD or a GIS"
    _add_contours(add(usage, help, commands.run_contours))
    add("info DEM", "Print a heightmap's size, heights and place", commands.run_info)
    return root


# fmt: off
def _add_heightmap(command: argparse.ArgumentParser) -> None:
    add = command.add_argument
    add("heightmap", nargs="+", type=Path, metavar="DEM",
        help="a heightmap, its tiles, a folder of tiles or with a z/x/y pyramid, or files of "
        "lidar, LandXML, points or contours")
    group = command.add_argument_group("what the heightmap does not say, or says wrongly")
    add = group.add_argument
    add("--cell-size", nargs="+", type=float, metavar="METRES", help="one length, or dx and dy")
    add("--height-range", nargs=2, type=float, metavar=("LOW", "HIGH"),
        help="the heights of the lowest and highest value that the file's type holds")
    add("--encoding", choices=ENCODINGS, help="for heights stored as colours")
    add("--height-unit", choices=HEIGHT_UNITS, help="the unit of the stored heights")
    add("--crs", help="the system of its map coordinates, such as EPSG:32632")
    add("--raw-width", type=int, metavar="SAMPLES", help="of a RAW file that is not square")
    add("--byte-order", choices=BYTE_ORDERS, help="of a RAW file")
    add("--columns", help="the order of a table of points, such as PNEZD; or a field of heights")
    add("--layer", action="append", metavar="NAME",
        help="read this layer of a survey, or surface of LandXML. Give it for each")


def _add_apply(command: argparse.ArgumentParser) -> None:
    add = command.add_argument
    add("--picture", type=Path, metavar="PNG", help="draw before and after")
    add("--report", type=Path, metavar="CSV", help="list each edit's cut and fill")
    _add_output(command)
    _add_edits(command)


def _add_level(command: argparse.ArgumentParser) -> None:
    group = command.add_argument_group("output")
    group.add_argument("--preset", required=True, choices=ENGINES, help="the engine")
    group.add_argument("-o", "--output", required=True, type=Path, metavar="FOLDER")
    _add_resampling(group)
    _add_paint(group.add_argument)
    _add_edits(command, required=False)
    unused = "picture report tile_size output_range tolerance texture_size workers scheduler"
    command.set_defaults(**dict.fromkeys(unused.split()))


def _add_sections(command: argparse.ArgumentParser) -> None:
    add = command.add_argument
    add("--edit", metavar="NAME|N",
        help="the corridor's name, or its place in the stack from 1, if there are several")
    add("--interval", type=float, metavar="METRES",
        help="between stations (default: a round one that suits)")
    add("-o", "--output", required=True, type=Path, metavar="OUT", help=", ".join(SECTION_SUFFIXES))
    _add_edits(command)


def _add_edits(command: argparse.ArgumentParser, *, required: bool = True) -> None:
    add = command.add_argument_group("reading the edits").add_argument
    add("--edits", required=required, type=Path, metavar="FILE", help=", ".join(VECTOR_SUFFIXES))
    add("--edits-layer", action="append", metavar="NAME", help="read this layer. Give it for each")
    add("--edits-crs", metavar="CRS", help="the system of their coordinates, such as EPSG:32632")
    add("--heights", choices=HEIGHTS, type=str.lower,
        help="where they come from (default: the file, unless its heights are plainly wrong)")
    add("--outlines", action=argparse.BooleanOptionalAction,
        help="make areas of what lines enclose (default: for DXF)")
    add("--line-preset", choices=LINE_PRESETS, type=str.lower, help="(default: auto, by tags)")
    add("--area-preset", choices=AREA_PRESETS, type=str.lower, help="(default: auto, by tags)")
    add("--natural", action="store_true", help="round and roughen the banks")
    group = command.add_argument_group("edits (a feature's earthworks property overrides these)")
    for name, option in OPTIONS.items():
        group.add_argument("--" + name.replace("_", "-"), **_describe_flag(option))


def _add_output(command: argparse.ArgumentParser) -> None:
    group = command.add_argument_group("output")
    add = group.add_argument
    add("-o", "--output", required=True, type=Path, metavar="OUT",
        help=f"{', '.join(WRITTEN_SUFFIXES)}; .glb, for a mesh; or a folder, for a pyramid's "
        "changed tiles")
    _add_resampling(group)
    _add_format(add)
    add = command.add_argument_group("a mesh, if OUT is a .glb").add_argument
    add("--tolerance", type=float, metavar="METRES",
        help=f"how far its ground may be from the true one (default: {TOLERANCE})")
    add("--texture-size", type=int, metavar="TEXELS", help="(default: from 1024 to 4096)")
    _add_paint(add)
    add = command.add_argument_group("running on Dask").add_mutually_exclusive_group().add_argument
    add("--workers", type=int, metavar="N", help="in N local processes")
    add("--scheduler", metavar="ADDRESS", help="on a cluster that sees the same files")


def _add_resampling(group: Any) -> None:
    group.add_argument("--crop", nargs=4, type=float, metavar=("WEST", "SOUTH", "EAST", "NORTH"),
        help="keep this part, in metres from the south-west sample")
    cells = group.add_mutually_exclusive_group().add_argument
    cells("--downsample", type=int, default=1, metavar="N", help="make cells N times as large")
    cells("--output-cell-size", type=float, metavar="METRES", help="resample to cells of this size")


def _add_paint(add: Any) -> None:
    add("--paint-layer", action="append", nargs="+", metavar=("NAME", "KEY=VALUE"),
        help="a layer's colour or rule, as in: snow min_height=2000 max_slope=40. The keys are "
        f"colour, {', '.join(LAYER_OPTIONS)}. Give it for each layer")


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


def _describe_flag(option: Option) -> dict[str, Any]:
    """Return the keywords of `add_argument` for an option of edits."""
    help = option.help.replace("%", "%%")
    if option.default not in (None, "") and not option.usual:
        help += f" (default: {option.default})"
    if option.kind == "flag":
        return {"help": help, "action": argparse.BooleanOptionalAction}
    if option.kind == "choice":
        return {"help": help, "choices": option.choices, "type": str.lower}
    kind = {"text": str, "shape": str, "stamp": str, "count": int}.get(option.kind, float)
    return {"help": help, "metavar": _METAVARS[option.kind], "type": kind}


@contextmanager
def _show_progress() -> Iterator[None]:
    """Print the stages that are reported in the block, once it has run for two seconds.

    A terminal gets one line that changes, and a log gets a new line now and then.
    """
    is_terminal, has_shown, due = sys.stderr.isatty(), False, time.monotonic() + 2

    def show(stage: Stage | None) -> None:
        nonlocal has_shown, due
        if stage and time.monotonic() >= due:
            has_shown, due = True, time.monotonic() + (0.2 if is_terminal else 5)
            line = f"{stage.name} {stage.share:.0%}"
            print(
                f"\r{line:40}" if is_terminal else f"{line}\n", end="", file=sys.stderr, flush=True
            )

    try:
        with watching(show):
            yield
    finally:
        if is_terminal and has_shown:
            print(f"\r{'':40}\r", end="", file=sys.stderr, flush=True)
