"""Measure many samples against many edges: how far each is, and which place it faces."""
