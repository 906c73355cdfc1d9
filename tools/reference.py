"""Write docs/reference/options.md and core/edits/keywords.py from the options' declarations.

python tools/reference.py
"""

import json
from pathlib import Path
from typing import get_args

from earthworks import Area, Corridor
from earthworks.core.edits.declaration import Part
from earthworks.core.edits.options import OPTIONS, options_of

ROOT = Path(__file__).resolve().parents[1]
PAGE, MODULE = ROOT / "docs" / "reference" / "options.md", ROOT / "core" / "edits" / "keywords.py"
OPENING = """# Options

The keyword arguments of `Area`, `Corridor` and `Terrain.add_edit`, the keys of a feature's
`earthworks` property, the command line's flags and the panel's fields. Lengths are metres and
angles degrees; operators take radians, and choices in capitals. A curve in Blender also has
`footprint` (`auto`, `area` or `corridor`) and `mute`. `tools/reference.py` writes this page.
"""
MODULE_OPENING = '''\
"""The options' names and types, for editors. `tools/reference.py` writes this file."""

# ruff: noqa: E501
from collections.abc import Mapping, Sequence
from typing import Any, Literal, TypedDict

'''
TYPES = {"count": "int", "flag": "bool", "text": "str", "stamp": "Any"}
TYPES["shape"] = "str | Sequence[Sequence[float]]"


def row(name, option):
    kinds = [kind.__name__ for kind in (Area, Corridor) if name in options_of(kind)]
    only = f" ({kinds[0]} only)" if len(kinds) == 1 else ""
    choices = "".join(f"<br>`{key}`: {help}" for key, help in option.choices.items())
    default = "Varies" if option.usual else f"`{option.default!r}`"
    return f"| `{name}`{only} | {default} | {option.help}{choices} |"


def page():
    lines = [OPENING]
    for part in get_args(Part):
        rows = (row(name, option) for name, option in OPTIONS.items() if option.part == part)
        lines += [f"## {part}\n", "| Option | Default | Meaning |", "|---|---|---|", *rows, ""]
    return "\n".join(lines)


def annotation(name, option):
    kind = name.title().replace("_", "") if option.choices else TYPES.get(option.kind, "float")
    if option.parse:
        kind += " | Mapping[str, object]"
    return f"    {name}: {kind}{' | None' * option.optional}"


def module():
    aliases = [
        f"{name.title().replace('_', '')} = Literal{json.dumps(list(option.choices))}"
        for name, option in OPTIONS.items()
        if option.choices
    ]
    fields = "\n".join(annotation(name, option) for name, option in OPTIONS.items())
    return (
        MODULE_OPENING
        + "\n".join(["# fmt: off", *aliases, "# fmt: on"])
        + f"\n\n\nclass OptionKeywords(TypedDict, total=False):\n{fields}\n"
        + f"\n\nclass OptionAttributes:\n{fields}\n"
    )


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
    MODULE.write_text(module(), encoding="utf-8")
