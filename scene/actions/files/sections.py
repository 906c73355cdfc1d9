"""Measure a curve's sections, and export them in the scene's metres or feet."""

from dataclasses import replace
from pathlib import Path

from bpy.types import Object

from ....core.checks import as_number
from ....core.errors import EarthworksError
from ....core.sections import Sections, choose_station_interval
from ....formats.exports import sections as writing
from ...data import units
from ...data.transforms import transform_points
from ...slicing import Steps, sliced
from ...update import quantities, state
from ...update.live_terrain import LiveTerrain
from .. import updates


def measure_curve(
    terrain: LiveTerrain, curve: Object, interval: float | None
) -> Steps[list[Sections]]:
    """Return the sections of each of a curve's corridors, in Blender units and in the world."""
    measurer, outcome = quantities.measurer(terrain), terrain.outcome
    _, scale = units.display_unit_of(units.scene_of(terrain.root))
    found = []
    for place in outcome.places_of(curve.session_uid):
        if alignment := measurer.alignment(place):
            usual = choose_station_interval(alignment.length * scale) / scale
            step = usual if interval is None else as_number(interval, "interval")
            sections = yield from sliced(measurer.sections, place, step)
            points = transform_points(terrain.placed().frame.to_world, sections.points)
            found.append(replace(sections, points=points))
    if not found:
        raise EarthworksError(
            f"'{curve.name}' has no sections. Choose a corridor on the terrain that is not muted"
        )
    return found


def export_sections(
    root: Object, curve: Object, path: Path, interval: float | None
) -> Steps[list[Path]]:
    """Return the files. Where a curve has several corridors, their files are numbered from 1."""
    writing.require_section_suffix(path)
    terrain = state.live_terrain_of(root)
    yield from updates.update_in_steps(terrain)
    offset = *terrain.update_now().frame.offset, 0.0
    found = yield from measure_curve(terrain, curve, interval)
    unit, scale = units.display_unit_of(units.scene_of(root))
    shown = [replace(each, points=each.points + offset).scale(scale) for each in found]
    return writing.export_sections(shown, path, curve.name, unit)
