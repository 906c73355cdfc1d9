import runpy

from support import ROOT


def test_the_page_of_options_is_up_to_date():
    tool = runpy.run_path(str(ROOT / "tools" / "reference.py"))
    assert tool["PAGE"].read_text(encoding="utf-8") == tool["page"]()
