"""The live update: hear what has changed, resolve the edits, and rewrite what differs.

A drag goes from `handlers` through `pacing` to `evaluation`, which is the update itself.
"""
