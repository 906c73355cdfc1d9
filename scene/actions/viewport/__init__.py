"""Actions of the pointer in a 3D view, and those that move the view itself."""
