"""Whole heightfields, and what can be done to one: grade, resample, fill and measure it."""
