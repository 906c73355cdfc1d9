"""Procedural materials for the ground, and for roads, water and walls."""
