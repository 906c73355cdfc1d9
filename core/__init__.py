"""Edits and heightfields, in numpy alone. Each room imports only from those before it:

geometry, noise, field, edits, kernel, apply, resolve, terrain, route, landscape, meshing.
"""
