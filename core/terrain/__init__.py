"""Whole terrains: the `Heightfield` that scripts hold, its paint, and the figures of its edits."""
