"""The one exception that Earthworks raises on purpose, and its one warning."""

import warnings
from collections.abc import Iterable


class EarthworksError(ValueError):
    """A refusal. The message names the object, file or option at fault, and the way out."""


class EarthworksWarning(UserWarning):
    """A guess that was made, or something that was left out. The call went on."""


def warn(notes: Iterable[str]) -> None:
    """Issue notes as warnings. Call this from a public function: they point at its caller."""
    for note in notes:
        warnings.warn(note, EarthworksWarning, stacklevel=3)
