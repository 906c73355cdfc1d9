"""Actions that add edits to a terrain, or change their options."""
