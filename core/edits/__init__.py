"""What the user asks for: an area or a corridor, its options, and the presets that set them.

A new option is a field in `options`. A new kind of road or landform is an entry in `presets`.
"""
