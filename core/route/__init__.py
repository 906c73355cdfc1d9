"""Finding a line for a road: within a grade and a radius, near the ground, round obstacles."""
