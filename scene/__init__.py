"""Blender's data to and from the core's types. docs/architecture.md says what each room holds."""
