"""Long work as a generator that yields between short steps, and returns its result.

A script runs it to the end. The interface runs a few steps at a time, and may drop it halfway.
"""

from collections.abc import Generator
from typing import TypeVar

Result = TypeVar("Result")
Steps = Generator[None, None, Result]


def finished(steps: Generator[object, None, Result]) -> Result:
    try:
        while True:
            next(steps)
    except StopIteration as stop:
        result: Result = stop.value
        return result
