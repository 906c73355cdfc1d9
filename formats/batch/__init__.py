"""The command line's jobs, which grade ground of any size a piece at a time."""
