"""Edits and heightfields, with no Blender. Each room imports only from those before it:

kernels, geometry, noise, field, edits, apply, resolve, terrain, route, landscape, meshing.
"""
