"""Noise as pure functions of a place, which give the same bits on every platform.

They use only whole numbers and the operations that IEEE 754 rounds exactly: add, subtract,
multiply, divide and square root. No sine, power or complex product, and no sum along an array.
"""
