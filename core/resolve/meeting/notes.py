"""Tell the user where along a corridor something could not be met, and by how much."""

from collections.abc import Callable
from typing import Any


class Note(str):
    """A sentence with lengths in it. It reads in metres, and can be worded in another unit."""

    wording: str
    lengths: tuple[float, ...]

    def __new__(cls, wording: str, *lengths: float) -> "Note":
        """`wording` has a {} for each length."""
        note = super().__new__(cls, wording.format(*(f"{_rounded(each):,g} m" for each in lengths)))
        note.wording, note.lengths = wording, lengths
        return note

    def __reduce__(self) -> tuple[Any, ...]:
        return Note, (self.wording, *self.lengths)


def worded(note: str, measure: Callable[[float], str]) -> str:
    """Any note, with its lengths as `measure` gives them."""
    if not isinstance(note, Note):
        return note
    return note.wording.format(*(measure(_rounded(each)) for each in note.lengths))


def _rounded(length: float) -> float:
    return round(length) if length >= 10 else float(f"{length:.2g}")
