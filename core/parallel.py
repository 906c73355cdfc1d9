"""Spread a large job over the processor's cores.

Kernels let go of Python's lock, so threads run them side by side. That is safe inside Blender
because the threads touch arrays alone, never Blender's data, and none outlives its job.
"""

import os
from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")


def core_count() -> int:
    """How many cores this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def map_on_cores(
    work: Callable[[Item], Result], items: Iterable[Item], *, worth_it: bool = True
) -> Generator[Result, None, None]:
    """As `map`, with the results in order.

    `items` is read on the caller's thread, so it may use files or Blender. It is read only a few
    items ahead, which bounds the memory. Closing the generator waits for those few. A job that
    is too small to be `worth_it` stays on the caller's thread.
    """
    if not worth_it:
        yield from map(work, items)
        return
    cores = core_count()
    started: deque[Future[Result]] = deque()
    with ThreadPoolExecutor(cores) as pool:
        for item in items:
            started.append(pool.submit(work, item))
            if len(started) > 2 * cores:
                yield started.popleft().result()
        while started:
            yield started.popleft().result()
