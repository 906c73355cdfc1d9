"""Turn a line as it was drawn into one that water has made.

`reshaping.reshape` returns the same edit on a finer line, which is then resolved like any other. It
calls `meanders` to wind the line, `levels` to lay the water in the ground, and `rough_edges` for
the waterline. They all work on a `thread`. How wide a river is depends on edits anywhere in the
stack, so `catchments` finds those beforehand, from the lines as they were drawn.
"""
