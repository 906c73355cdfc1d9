"""Show how far long work has got."""

from contextlib import AbstractContextManager

from ...core.progress import Stage, watching
from ..files import Progress


def showing(progress: Progress) -> AbstractContextManager[None]:
    """Pass the stages that are reported inside to `progress`, as percentages."""

    def watch(stage: Stage | None) -> None:
        if stage:
            progress(stage.name, round(100 * stage.share), 100)

    return watching(watch)
