"""Frozen edits and their snapshots of the ground, on the palette of a terrain's bakes."""

import json
from collections.abc import Sequence
from typing import Any

import numpy as np
from bpy.types import Palette

from ...core.edits.shapes import Area, Corridor, Edit
from ...core.terrain.frozen import Frozen, Snapshot
from ...core.terrain.heightfield import Heightfield

_FROZEN = "frozen"


def store_frozen(palette: Palette, bakes: Sequence[Frozen]) -> None:
    """Snapshots that share their heights store them once."""
    numbers: dict[Heightfield, int] = {}

    def stored(snapshot: Snapshot) -> list[Any]:
        field = snapshot.field
        key = f"heights {numbers.setdefault(field, len(numbers))}"
        palette[key] = np.ascontiguousarray(field.heights).reshape(-1)
        return [key, field.grid.shape, field.cell_size, field.origin, snapshot.placement]

    records = [
        {
            "identity": each.identity,
            "edits": list(map(_record_of, each.edits)),
            "snapshots": list(map(stored, (each.ground, each.datum, *each.datums_below))),
        }
        for each in bakes
    ]
    palette[_FROZEN] = json.dumps(records, default=np.ndarray.tolist)


def stored_frozen(palette: Palette) -> list[Frozen]:
    fields: dict[str, Heightfield] = {}

    def snapshot(key: str, shape: Any, cell_size: Any, origin: Any, placement: Any) -> Snapshot:
        if key not in fields:
            heights = np.frombuffer(palette[key], np.float32).reshape(shape)
            fields[key] = Heightfield(heights.copy(), cell_size, origin)
        return Snapshot(fields[key], np.array(placement))

    bakes = []
    for record in json.loads(palette.get(_FROZEN, "[]")):
        ground, datum, *below = (snapshot(*each) for each in record["snapshots"])
        edits = [(Area if "outline" in each else Corridor)(**each) for each in record["edits"]]
        bakes.append(Frozen(record["identity"], edits, ground, datum, below))
    return bakes


def _record_of(edit: Edit) -> dict[str, Any]:
    """The keywords that make it again."""
    names = ["line", "closed", "radius", "tilt", "gaps"] if edit.is_corridor else []
    shape = {name: getattr(edit, name) for name in names} or {"outline": edit.lines}
    return {**shape, "anchor": edit.anchor, **edit.options}
