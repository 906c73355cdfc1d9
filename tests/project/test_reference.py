import runpy
from typing import get_args, get_type_hints

import earthworks as ew
from earthworks.core.edits.options import OPTIONS
from support import ROOT


def test_the_page_of_options_and_their_types_are_up_to_date():
    tool = runpy.run_path(str(ROOT / "tools" / "reference.py"))
    assert tool["PAGE"].read_text(encoding="utf-8") == tool["page"]()
    assert tool["MODULE"].read_text(encoding="utf-8") == tool["module"]()


def test_the_type_of_a_choice_lists_its_choices():
    types = get_type_hints(ew.Area) | get_type_hints(ew.Corridor)
    choices = {name: tuple(option.choices) for name, option in OPTIONS.items() if option.choices}
    assert {name: get_args(types[name]) for name in choices} == choices
