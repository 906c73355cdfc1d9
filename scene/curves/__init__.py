"""Curves, text and meshes as the core's edits, and curves made from edits.

The code calls any edit's object its *curve*. It is read as `Line`s, which become edits.
"""
