"""Blender's data to and from core types: settings, curves, tiles and the live update."""
