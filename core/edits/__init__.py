"""What the user asks for: an area or a corridor, its options, and the presets that set them."""
