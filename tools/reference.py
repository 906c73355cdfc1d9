"""Write docs/options.md from the options' declarations: python tools/reference.py"""

from pathlib import Path
from typing import get_args

from earthworks import Area, Corridor
from earthworks.core.edits.options import OPTIONS, Part, options_of

PAGE = Path(__file__).resolve().parents[1] / "docs" / "options.md"
OPENING = """# Options

The keyword arguments of `Area`, `Corridor` and `Terrain.add_edit`, the keys of a feature's
`earthworks` property, the command line's flags and the panel's fields. Lengths are metres and
angles degrees; operators take radians, and choices in capitals. A curve in Blender also has
`footprint` (`auto`, `area` or `corridor`) and `mute`. `tools/reference.py` writes this page.
"""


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


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
