"""Open a file, a set of tiles or a pyramid as ground in metres."""
