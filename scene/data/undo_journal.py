"""Moved."""

from ..recovery.undo_journal import UndoJournal as UndoJournal  # noqa: F401, E402, I001, E501  # moved
