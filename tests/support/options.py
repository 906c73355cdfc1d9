"""An edit's options, as the API names them and as Blender's properties describe them."""

import bpy

import earthworks as ew

_LINE = [(0, 0, 0), (1, 0, 0), (1, 1, 0)]
OPTIONS = list(ew.Area(_LINE).options | ew.Corridor(_LINE, width=1.0).options)


def property_of(name):
    return bpy.types.Object.bl_rna.properties["earthworks"].fixed_type.properties[name]


def kind_of(name):
    """One of length, angle, ratio, speed, count, flag, choice, shape and text."""
    found = property_of(name)
    if found.type == "FLOAT":
        kinds = {"DISTANCE": "length", "ANGLE": "angle", "FACTOR": "ratio", "NONE": "speed"}
        return kinds[found.subtype]
    text = "shape" if name == "bank_shape" else "text"
    return {"INT": "count", "BOOLEAN": "flag", "ENUM": "choice", "STRING": text}[found.type]


def choices_of(name):
    return [item.identifier.lower() for item in property_of(name).enum_items]
