"""A preset's options, as keywords."""

from earthworks.core.edits.presets import PRESETS, Recipe


def preset_options(name, *, width=8.0, extent=50.0, natural=False):
    """`width` is a road's. An area's blend is 0.4 of its `extent`."""
    corridor = PRESETS[name].footprint == "corridor"
    recipe = Recipe(
        preset=name, corridor=corridor, extent=extent, road_width=width, natural=natural
    )
    options = recipe.options()
    return {key: value for key, value in options.items() if corridor or key != "width"}
