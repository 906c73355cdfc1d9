"""A terrain's paint layers as Blender's properties: a colour swatch and a rule for each."""

from collections.abc import Collection, Sequence
from functools import lru_cache
from operator import attrgetter
from typing import TYPE_CHECKING, Any

from bpy.props import FloatVectorProperty, StringProperty
from bpy.types import PropertyGroup

from ...core.apply.layer_options import LAYER_OPTIONS, RANGES, Colour, Layer, merge
from ...core.apply.layers import STANDARD
from ...core.edits.options import OPTIONS
from . import callbacks
from .callbacks import tag
from .options import from_stored, switch_of, to_stored, with_options


@with_options(LAYER_OPTIONS, update=tag, options=set())
class LayerSettings(PropertyGroup):
    """An entry of a terrain's `paint`."""

    name: StringProperty(name="Name", maxlen=int(OPTIONS["paint"].high) + 1, update=tag)
    #: It counts only once it is set. Until then, `swatch` has the colour that suits the name.
    colour: FloatVectorProperty(subtype="COLOR", min=0, max=1, options={"HIDDEN"})
    swatch: FloatVectorProperty(
        name="Colour",
        description="The layer's colour in Solid view, in the material and in exports",
        subtype="COLOR",
        min=0,
        max=1,
        get=callbacks.get_swatch,
        set=callbacks.set_swatch,
        update=tag,
        options=set(),
    )

    if TYPE_CHECKING:  # for the properties that `with_options` adds

        def __getattr__(self, option: str) -> Any: ...
        def __setattr__(self, option: str, value: Any) -> None: ...


_PROPERTIES = (
    *LAYER_OPTIONS,
    *(switch_of(name) for name, it in LAYER_OPTIONS.items() if it.optional),
)
_EVERY = "colour", *_PROPERTIES
_read_stored = attrgetter(*_PROPERTIES)


def read_layer(entry: LayerSettings) -> Layer:
    colour = entry.colour[:] if entry.is_property_set("colour") else None
    return _make_layer(entry.name.replace("\n", " "), colour, _read_stored(entry))


@lru_cache(256)  # each step of a drag asks for the same
def _make_layer(name: str, colour: Colour | None, values: tuple[Any, ...]) -> Layer:
    """Sliders can do what a `Layer` refuses, so limits that have crossed are taken in order."""
    stored = dict(zip(_PROPERTIES, values, strict=True))
    options = {
        key: from_stored(option, stored[key])
        for key, option in LAYER_OPTIONS.items()
        if name not in STANDARD and stored.get(switch_of(key), True)
    }
    for low, high in RANGES:
        if low in options and high in options:
            options[low], options[high] = sorted((options[low], options[high]))
    return Layer(name, colour=colour, **options)


def read_layers(entries: Any) -> list[Layer]:
    """The layers of which the user has set anything. Of two with one name, the later counts."""
    layers = (read_layer(each) for each in entries if each.name)
    return merge(each for each in layers if not each.is_blank)


def write_layers(entries: Any, layers: Sequence[Layer]) -> None:
    entries.clear()
    for layer in layers:
        write_layer(entries.add(), layer)


def write_layer(entry: LayerSettings, layer: Layer) -> None:
    """Set the name of an entry, and what a layer has that is no default."""
    entry.name = layer.name
    for name, value in layer.options.items():
        option = LAYER_OPTIONS.get(name)
        setattr(entry, name, to_stored(option, value) if option else value)
        if option and option.optional:
            setattr(entry, switch_of(name), True)


def list_swatches(entries: Any, names: Collection[str]) -> None:
    """Give each layer of a terrain an entry for the panel, and drop untouched entries of others."""
    for index, entry in reversed(list(enumerate(entries))):
        if entry.name not in names and not any(map(entry.is_property_set, _EVERY)):
            entries.remove(index)
    for name in (name for name in names if name not in entries):
        entries.add().name = name
