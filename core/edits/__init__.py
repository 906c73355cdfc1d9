"""What the user asks for: an area or a corridor, its options, and the presets that set them.

A new option is a field in `options`, and a new kind of road or landform is an entry in `presets`.
"""
