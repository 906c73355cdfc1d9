"""Edits and heightfields, with no Blender. docs/architecture.md says what each room holds."""
