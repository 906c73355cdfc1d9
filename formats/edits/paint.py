"""Paint layers as an edits file's header has them, and as the command line does."""

from collections.abc import Sequence
from typing import Any

from ...core.apply.layer_options import LAYER_OPTIONS, Layer, as_layers
from ...core.errors import EarthworksError
from ..files import PathLike, as_path, label_errors
from ..vectors.readers import read_features

_FLAGS = {"true": True, "yes": True, "false": False, "no": False}


def read_paint(path: PathLike) -> list[Layer]:
    """Read the layers that `write_edits` was given as `paint`. Any other file of edits has none."""
    with label_errors(path := as_path(path)):
        return list(parse_paint(read_features(path).paint))


def parse_paint(records: object) -> tuple[Layer, ...]:
    if not isinstance(records, list | tuple):
        raise EarthworksError('Its "paint" must be a list of layers, like [{"name": "snow", ...}]')
    return as_layers(list(map(Layer.parse, records)))


def parse_layer_words(words: Sequence[str]) -> Layer:
    """Make a layer of its name and any words like "max_slope=40" or "colour=#e8d8b0"."""
    record: dict[str, Any] = {"name": words[0]}
    if "=" in words[0]:
        raise EarthworksError(f"A layer's name comes first, as in: snow {words[0]}")
    for key, _, text in (word.partition("=") for word in words[1:]):
        option = LAYER_OPTIONS.get(key := key.lower().replace("-", "_"))
        record[key] = text
        if option and option.kind == "flag":
            record[key] = _FLAGS.get(text.lower() or "true", text)
        elif option:
            try:
                record[key] = float(text)
            except ValueError as error:
                raise EarthworksError(
                    f"{key} takes a number, as in {key}=40, not {text!r}"
                ) from error
    return Layer.parse(record)
