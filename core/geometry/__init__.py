"""Rectangles, lines, splines and triangles on the plan. Nothing here knows of terrain."""
