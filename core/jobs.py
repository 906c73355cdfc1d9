"""Steps that say how far they have got, for work that a user waits for.

A job that is closed between two steps leaves everything as it was, unless it has committed.
"""

from collections.abc import Callable, Generator
from contextlib import closing
from itertools import count
from typing import Any, NamedTuple

from .steps import Result, Steps


class Stage(NamedTuple):
    name: str
    #: How much of it is done, from 0 to 1.
    share: float = 0.0
    #: Whether the job has made its change, so that it must now be run to its end.
    committed: bool = False


Job = Generator[Stage, None, Result]


def staged(steps: Steps[Result], stage: Stage, guess: int) -> Job[Result]:
    """Steps of unknown number as one stage, which shows as half done after `guess` of them."""
    shares = (done / (done + guess) for done in count(1))
    return _told_as(steps, lambda _: stage._replace(share=next(shares)))


def as_part(job: Job[Result], name: str, index: int, parts: int) -> Job[Result]:
    """A job of one stage, as one of the equal parts of a longer stage."""
    return _told_as(job, lambda stage: Stage(name, (index + stage.share) / parts))


def _told_as(steps: Generator[Any, None, Result], tell: Callable[[Any], Stage]) -> Job[Result]:
    with closing(steps):
        try:
            while True:
                yield tell(next(steps))
        except StopIteration as stop:
            result: Result = stop.value
            return result
