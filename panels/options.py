"""An edit's options: the few that matter for its kind, and the rest in folds."""

from collections.abc import Mapping, Sequence
from typing import Any, get_args

import numpy as np
from bpy.types import Object, UILayout

from ..core.edits.bank_shapes import READY
from ..core.edits.options import Part, in_effect, options_of
from ..core.edits.shapes import Area, Corridor, Edit
from ..scene.curves import outlines
from ..scene.data import shape_widget
from ..scene.data.settings import CURVE_OPTIONS, read_options, switch_of
from .widgets import labelled

_BANK = "blend_width", "cut_angle", "fill_angle", "roughness"
#: What stays in sight for each kind of edit, if it has an effect.
_MAIN = {
    "road": ("width", "max_grade", "smoothing", *_BANK),
    "water": ("width", "height", "offset", "depth", "shore_width", "blend_width", "roughness"),
    "landform": ("offset", "blend_width", "roughness", "feature_size", "seed"),
    "ground": ("width", "target", "height", "offset", *_BANK),
}


def shown(options: Mapping[str, Any], edits: Sequence[Edit]) -> list[str]:
    """The options that make a difference to some of a curve's edits. A broken curve has none, and
    could be of either kind.
    """
    kinds = {(type(edit), edit.closed, bool(np.any(edit.cross_falls))) for edit in edits}
    owns = [
        {name: options[name] for name in options_of(kind)} | {"closed": closed, "tilted": tilted}
        for kind, closed, tilted in kinds or [(Area, True, False), (Corridor, False, False)]
    ]
    return [name for name in CURVE_OPTIONS if any(in_effect(name, own) for own in owns)]


def main(options: Mapping[str, Any], names: Sequence[str]) -> list[str]:
    """Those of `names` that stay in sight. No slider changes the kind, so none moves in a drag."""
    kind = options["surface"]
    if kind == "ground" and options["bank_shape"] and not options["protect"]:
        kind = "landform"
    elif kind == "road" and "width" not in names:  # a car park
        kind = "ground"
    return [name for name in _MAIN[kind] if name in names]


def draw(layout: UILayout, curve: Object, edits: Sequence[Edit]) -> None:
    options = read_options(curve)
    names = ["footprint", *shown(options, edits)]
    if curve.type != "CURVES" and outlines.is_modified(curve):
        names.append("evaluated")
    first = main(options, names)
    _draw_rows(layout, curve, first)
    header, more = layout.panel("earthworks_more", default_closed=True)
    header.label(text="More Options")
    for part in get_args(Part) if more else ():
        rest = [name for name in names if CURVE_OPTIONS[name].part == part and name not in first]
        header, body = more.panel(f"earthworks_{part}")
        header.label(text=part)
        if body:
            _draw_rows(body, curve, rest)


def _draw_rows(layout: UILayout, curve: Object, names: Sequence[str]) -> None:
    layout.use_property_split, layout.use_property_decorate = True, False
    column, stored = layout.column(), curve.earthworks
    for name in names:
        option = CURVE_OPTIONS[name]
        if option.kind == "shape":
            _draw_shape(column, curve, option.label)
        elif option.optional:
            row = column.row(heading=option.label, align=True)
            row.prop(stored, switch_of(name), text="")
            value = row.row(align=True)
            value.active = getattr(stored, switch_of(name))
            value.prop(stored, "grade_percent" if name == "max_grade" else name, text="")
        else:
            column.prop(stored, name)


def _draw_shape(layout: UILayout, curve: Object, label: str) -> None:
    text = curve.earthworks.bank_shape
    name = text.title() if text in READY else "Drawn" if text else "None"
    labelled(layout, label).operator_menu_enum("earthworks.set_bank_shape", "shape", text=name)
    if node := shape_widget.node_of(curve):
        box = layout.column()
        box.use_property_split = False
        box.template_curve_mapping(node, "mapping")
        layout.separator()
