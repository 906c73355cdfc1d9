"""Change which paint layers a terrain has, and their colours and rules."""

from collections.abc import Iterable
from itertools import chain, count

import numpy as np
from bpy.types import Object

from ....core.apply.layer_options import Layer, as_layers, merge
from ....core.errors import EarthworksError
from ...data.paint_layers import read_layers, write_layer, write_layers
from ...data.settings import require_editable, terrain_settings
from ...update import state

#: A new layer covers the gentle ground above this share of the terrain's samples.
_LOWER_SHARE, _GENTLE = 0.85, 40.0
#: It looks at this many samples each way to find that height.
_PROBES = 48


def set_layers(root: Object, layers: Layer | Iterable[Layer]) -> None:
    require_editable(root)
    write_layers(terrain_settings(root).paint, as_layers(layers))
    root.update_tag()


def merge_layers(root: Object, layers: Iterable[Layer]) -> None:
    """Add some layers, each in place of any that has its name."""
    set_layers(root, merge(read_layers(terrain_settings(root).paint), layers))


def add_layer(root: Object, name: str = "") -> None:
    """Add a layer on the terrain's high ground, so that it shows at once, and make it active."""
    settings, terrain = terrain_settings(root), state.live_terrain_of(root)
    if name in settings.paint:
        raise EarthworksError(f"There is a layer '{name}' already. Choose another name")
    names = chain([name or "snow"], (f"layer {number}" for number in count(2)))
    name, tiles = next(each for each in names if each not in settings.paint), terrain.update_now()
    west, south, east, north = tiles.extent
    places = np.mgrid[west : east : _PROBES * 1j, south : north : _PROBES * 1j].reshape(2, -1).T
    heights = tiles.heights_at(places, terrain.outcome.stack)
    known = heights[~np.isnan(heights)]
    high = float(np.quantile(known, _LOWER_SHARE)) if len(known) else 0.0
    write_layer(settings.paint.add(), Layer(name, min_height=high, max_slope=_GENTLE))
    settings.active_layer = len(settings.paint) - 1


def remove_active_layer(root: Object) -> None:
    """If the terrain still has that layer, the next update lists it again with its defaults."""
    settings = terrain_settings(root)
    if not 0 <= settings.active_layer < len(settings.paint):
        raise EarthworksError("No layer is active. Pick one in the list")
    settings.paint.remove(settings.active_layer)
    settings.active_layer = min(settings.active_layer, len(settings.paint) - 1)
    root.update_tag()
