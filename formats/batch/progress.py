"""Run a job to its end, telling how far it has got."""

from ...core.jobs import Job
from ...core.steps import Result
from ..files import Progress


def followed(job: Job[Result], progress: Progress) -> Result:
    try:
        while True:
            stage = next(job)
            progress(stage.name, round(100 * stage.share), 100)
    except StopIteration as stop:
        result: Result = stop.value
        return result
