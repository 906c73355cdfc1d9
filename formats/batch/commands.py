"""One function for each command of the command line.

Each takes the arguments that cli.py has parsed. It returns the facts that `--json` prints, and the
lines that are printed otherwise.
"""

from argparse import Namespace
from dataclasses import fields
from typing import Any

import numpy as np

from ...core.edits.options import OPTIONS
from ...core.edits.shapes import Corridor
from ...core.errors import EarthworksError
from ...core.geometry.lines import measure_stations
from ...core.landscape.ground import CELLS, generate_on, make_new_grid
from ...core.resolve.stack import resolve_stack
from ...core.route.curve import draw_line, measure_least_radius
from ...core.route.finder import find_knots
from ...core.route.road import RoadSpec
from ...core.terrain.figures import Volumes, list_figures
from ..crs import name_crs
from ..edits.options import NAMED_CHOICES
from ..edits.paint import parse_layer_words
from ..edits.reader import EditsFile, read_edits_file
from ..edits.writer import write_edits
from ..exports.contours import export_contours
from ..exports.heightmaps import Export, ExportOptions, export_ground
from ..exports.sections import require_section_suffix, write_sections
from ..files import label_errors
from ..heightmaps import describe_heightmap, open_heightmap
from ..rasters.raster import Hints
from ..rasters.source import CachedGround
from ..transaction import require_writable, write_atomically
from .jobs import NO_CELL_SIZE, BatchJob, run_job
from .workers import hire_workers

Output = tuple[dict[str, Any], list[str]]
#: A refusal names no more corridors than this.
_MOST_LISTED = 20


def run_apply(given: Namespace) -> Output:
    """This is also `convert`, which has no edits, and `level`."""
    job = BatchJob(
        # A cluster's workers have working folders of their own.
        heightmap=[path.absolute() if given.scheduler else path for path in given.heightmap],
        hints=Hints(**_gather_hints(given)),
        crop=given.crop,
        downsample=given.downsample,
        cell_size=given.output_cell_size,
        edits=given.edits,
        defaults=_gather_edit_options(given) if given.edits else {},
        output=given.output,
        is_level=given.command == "level",
        options=ExportOptions(given.preset, given.tile_size, given.output_range),
        tolerance=given.tolerance,
        texture_size=given.texture_size,
        paint=[parse_layer_words(words) for words in given.paint_layer or ()],
        picture=given.picture,
        report=given.report,
    )
    with hire_workers(given.workers, given.scheduler) as workers:
        result = run_job(job, workers)
    read, facts, earth = result.read, _list_files(result.export), _list_volumes(result.volumes)
    lines = [*result.export.lines, *(f"Note: {note}" for note in result.notes)]
    if not job.edits:
        return facts | {"messages": lines}, lines
    if job.report:
        facts["each"] = [
            {"name": name}
            | _list_volumes(each.volumes)
            | {"steepest_grade": each.steepest_grade, "notes": each.notes}
            for name, each in zip(read.names, result.figures, strict=True)
        ]
    counts = {"edits": len(read.edits), "skipped": read.skipped, "messages": [*read.notes, *lines]}
    total = "Cut {cut:,.1f} m3, fill {fill:,.1f} m3, net {net:+,.1f} m3, over {area:,.1f} m2"
    return earth | facts | counts, [read.summary, *lines, total.format(**earth)]


def run_route(given: Namespace) -> Output:
    """Write the edits that were there, and after them a road through the points."""
    road = RoadSpec.check(given.max_grade, given.min_radius, given.width)
    source = open_heightmap(given.heightmap, Hints(**_gather_hints(given)))
    ground = CachedGround(source)
    read = read_edits_file(given.edits, ground) if given.edits else EditsFile()
    below = resolve_stack(read.edits, ground)
    line = draw_line(find_knots(ground, below, np.add(given.point, ground.grid.origin), road))
    edits = [*read.edits, Corridor(line, **road.options())]
    built = list_figures(ground, resolve_stack(edits, ground, previous=below))[-1]
    names, properties = [*read.names, "Route"], [*read.properties, {}]
    write_edits(edits, given.output, source, names=names, properties=properties, paint=read.paint)
    notes = [*source.notes, *built.notes, *([] if source.has_cell_size else [NO_CELL_SIZE])]
    messages = [*([read.summary] if given.edits else []), *(f"Note: {note}" for note in notes)]
    length, radius = float(measure_stations(line)[-1]), measure_least_radius(line)
    facts = {
        "files": [str(given.output)],
        "length": length,
        "steepest_grade": built.steepest_grade,
        "least_radius": radius if np.isfinite(radius) else None,
        "messages": messages,
    }
    return facts, [*messages, f"Route: {length:,.0f} m, at up to {built.steepest_grade:.1%}"]


def run_sections(given: Namespace) -> Output:
    require_section_suffix(given.output)
    require_writable(given.output)
    source = open_heightmap(given.heightmap, Hints(**_gather_hints(given)))
    ground = CachedGround(source)
    read = read_edits_file(given.edits, ground, **_gather_edit_options(given))
    with label_errors(given.edits):
        index = _find_corridor(read, given.edit)
    name = read.names[index]
    figures = list_figures(ground, resolve_stack(read.edits, ground))[index]
    sections = figures.sections(interval=given.interval)
    paths = write_sections(sections, given.output, name=name)
    notes = [*source.notes, *figures.notes, *([] if source.has_cell_size else [NO_CELL_SIZE])]
    messages = [read.summary, *(f"Note: {note}" for note in notes)]
    facts = {
        "files": list(map(str, paths)),
        "name": name,
        "length": sections.stations[-1],
        "stations": len(sections.stations),
        "cut": sections.cut.sum(),
        "fill": sections.fill.sum(),
        "messages": messages,
    }
    total = (
        "{name}: {stations} stations over {length:,.0f} m. Cut {cut:,.0f} m3, fill {fill:,.0f} m3"
    )
    return facts, [*messages, total.format(**facts)]


def _find_corridor(read: EditsFile, wanted: str | None) -> int:
    """Return the index of the one corridor that has a name, or else a place in the stack from 1."""
    every = [index for index, edit in enumerate(read.edits) if edit.is_corridor]
    if not every:
        raise EarthworksError("It has no corridor, and an area has no sections")
    named = [index for index in every if wanted in (None, read.names[index])]
    if len(found := named or [index for index in every if wanted == str(index + 1)]) == 1:
        return found[0]
    listed = [f"{index + 1} ({read.names[index]})" for index in found or every]
    cause = f"It has {len(found)} such corridors" if found else f"It has no corridor {wanted!r}"
    more = ", ..." * (len(listed) > _MOST_LISTED)
    raise EarthworksError(f"{cause}. Give --edit one of {', '.join(listed[:_MOST_LISTED])}{more}")


def run_generate(given: Namespace) -> Output:
    """With no cell size given, the ground gets a size that the engine takes as it is."""
    options = ExportOptions(given.preset, given.tile_size, given.output_range)
    engine = options.engine
    cells = engine.choose_side(CELLS + 1) - 1 if engine and engine.sides else CELLS
    grid = make_new_grid(given.size, given.cell_size, cells)
    with label_errors(given.output):
        options.choose_grid(grid, given.output)
    ground = generate_on(grid, given.kind, given.height, given.seed)
    with write_atomically() as transaction:
        export = export_ground(ground, given.output, options, transaction)
    return _list_files(export) | {"messages": export.lines}, list(export.lines)


def run_contours(given: Namespace) -> Output:
    source = open_heightmap(given.heightmap, Hints(**_gather_hints(given)))
    count, interval = export_contours(source.load(), given.output, given.interval)
    notes = [f"Note: {note}" for note in source.notes]
    facts = {"files": [str(given.output)], "lines": count, "interval": interval, "messages": notes}
    return facts, [*notes, f"Wrote {count:,} contours, {interval:g} m apart"]


def run_info(given: Namespace) -> Output:
    info = describe_heightmap(given.heightmap, **_gather_hints(given))
    (rows, cols), (low, high), position = info.shape, info.value_range, info.map_position
    facts: dict[str, Any] = {"columns": cols, "rows": rows, "cell_size": info.cell_size}
    facts |= {"min": low, "max": high, "in_metres": info.in_metres, "no_data": info.no_data}
    facts |= {
        "crs": position and position.crs,
        "south_west": position and position.at(0, 0),
        "north_east": position and position.at(cols - 1, rows - 1),
        "messages": info.notes,
    }
    lines = [f"Size: {cols} x {rows} samples"]
    if info.cell_size:
        dx, dy = info.cell_size
        lines.append(f"Cells: {dx:g} x {dy:g} m, over {dx * (cols - 1):g} x {dy * (rows - 1):g} m")
    else:
        lines.append("Cells: not given; say with --cell-size")
    if info.in_metres:
        lines.append(f"Heights: {low:g} to {high:g} m")
    else:
        lines.append("Values: {:g} to {:g} of {:g} to {:g}".format(low, high, *info.full_range))
    lines.append(f"No data: {info.no_data:,} samples")
    if position:
        lines.append(f"CRS: {name_crs(position.crs) if position.crs else 'not given'}")
        lines.append("South-west sample: {:.10g}, {:.10g}".format(*facts["south_west"]))
        lines.append("North-east sample: {:.10g}, {:.10g}".format(*facts["north_east"]))
    return facts, lines + [f"Note: {note}" for note in info.notes]


def _gather_hints(given: Namespace) -> dict[str, Any]:
    """Return the fields of `Hints`."""
    named = vars(given) | {"width": given.raw_width}
    if given.cell_size and len(given.cell_size) == 1:
        named["cell_size"] = given.cell_size[0]
    return {each.name: named[each.name] for each in fields(Hints)}


def _gather_edit_options(given: Namespace) -> dict[str, Any]:
    """Return the keyword arguments of `read_edits`."""
    named = vars(given) | {"layer": given.edits_layer, "crs": given.edits_crs}
    return {name: named[name] for name in (*NAMED_CHOICES, *OPTIONS)}


def _list_files(export: Export) -> dict[str, Any]:
    return {"files": list(map(str, export.paths)), "engine": export.settings}


def _list_volumes(moved: Volumes) -> dict[str, Any]:
    return {"cut": moved.cut, "fill": moved.fill, "net": moved.net, "area": moved.area}
