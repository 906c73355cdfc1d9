"""The one place that tells the two kinds of tiles apart."""

from bpy.types import Depsgraph, Object

from ..data.settings import terrain_settings
from ..recovery.undo_journal import UndoJournal
from .adopted.tiles import AdoptedTiles
from .base import Tiles
from .created.tiles import CreatedTiles


def kind_of(root: Object) -> type[Tiles]:
    return CreatedTiles if terrain_settings(root).ground else AdoptedTiles


def open_tiles(root: Object, depsgraph: Depsgraph | None, journal: UndoJournal) -> Tiles:
    """A terrain's tiles as they are now, recovered from any transform that was applied to them."""
    return kind_of(root)(root, depsgraph, journal)
