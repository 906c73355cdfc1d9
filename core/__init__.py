"""Edits and heightfields, in numpy alone. Each room imports only from those before it:

geometry, field, edits, kernel, apply, resolve, terrain.
"""
