"""Edits and heightfields, with no Blender. Each room imports only from those before it:

kernels, geometry, field, edits, apply, resolve, meshing, terrain, route, landscape.
"""
