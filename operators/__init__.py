"""Operators. Each gathers input, makes one call into `scene`, and reports."""
