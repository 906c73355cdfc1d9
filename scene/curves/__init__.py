"""Curve objects: reading them as the core's edits, and building them from edits."""
