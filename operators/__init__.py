"""Operators. Each gathers input, makes one call into `scene/actions`, and reports.

A new operator goes in the module for what it acts on, and in that module's `CLASSES`:

    new_terrain    makes a terrain in the scene         terrain     changes a whole terrain
    new_edits      adds edits                           edits       changes the active edit
    pen            draws an edit                        pointer     picks and drags
    dots           changes a corridor at its dots       stamps      adds, swaps and lifts stamps
    waters         adds the sea, and fills a hollow
    import_terrain, import_edits, exports               read and write files

It derives from a class in `base` or `imports`, and declares its inputs with `props`.
Its docstring is its tooltip, to which Blender adds the full stop.
"""
