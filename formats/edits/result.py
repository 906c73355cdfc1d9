"""The edits of a file, and the account of what became of its features."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from ...core.edits.shapes import Edit, dropped_notes


@dataclass(frozen=True)
class EditsFile:
    edits: tuple[Edit, ...] = ()
    #: For each edit, its feature's name, or else its layer and number.
    names: tuple[str, ...] = ()
    #: How many features were left out, by the reason.
    skipped: Mapping[str, int] = field(default_factory=dict)
    #: How many rings of the areas were dropped for having under three points.
    dropped: int = 0
    #: How many lines were joined to another that they continue.
    joined: int = 0
    #: How many bridges and tunnels became gaps.
    gaps: int = 0
    #: The layers that the edits came from.
    layers: tuple[str, ...] = ()
    #: Where the file was not taken at its word, or perhaps should not have been.
    doubts: tuple[str, ...] = ()

    @property
    def notes(self) -> tuple[str, ...]:
        return (*dropped_notes(self.dropped), *self.doubts)

    @property
    def warnings(self) -> tuple[str, ...]:
        """What a script is told, which does not see the summary."""
        return *(f"Left out {count} {why}" for why, count in self.skipped.items()), *self.notes

    @property
    def summary(self) -> str:
        """One line for the user."""
        areas = sum(not edit.is_corridor for edit in self.edits)
        kinds = {"area": areas, "corridor": len(self.edits) - areas}
        read = [f"{count} {kind}{'s' * (count != 1)}" for kind, count in kinds.items() if count]
        left_out = ", ".join(f"{count} {reason}" for reason, count in self.skipped.items())
        line = f"Read {' and '.join(read) or 'no edits'}"
        if self.joined:
            line += f" from {kinds['corridor'] + self.joined} lines"
        if (count := len(self.layers)) > 1:
            line += f" in {count} layers ({', '.join(self.layers[:8])}{', ...' * (count > 8)})"
        if self.gaps:
            line += f", with gaps for {self.gaps} on bridges or in tunnels"
        return ". ".join([line + (left_out and f"; left out {left_out}"), *self.notes])
