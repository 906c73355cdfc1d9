"""The command line's work: its commands, and jobs that grade ground of any size piece by piece."""
