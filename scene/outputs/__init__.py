"""The objects that follow a terrain's edits: roads, water, walls and centre lines."""
