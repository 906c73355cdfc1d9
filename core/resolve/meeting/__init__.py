"""Corridors that meet earlier footprints: junctions, bridges and the mouths of rivers."""
