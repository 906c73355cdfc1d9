"""Where the tasks of a batch job run: in this process, or on Dask's workers.

A task only reads, and returns its result. So one whose worker dies can simply be run again.
"""

import logging
import operator
import pickle
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

from ...core.checks import require_count
from ...core.errors import EarthworksError
from ...core.parallel import map_on_cores
from ..files import Progress, quiet
from ..libraries import library

Item = TypeVar("Item")
Result = TypeVar("Result")

_SECONDS_TO_CONNECT = 20


@dataclass(frozen=True)
class Workers:
    progress: Progress = quiet
    #: Like `map`: it is lazy, and keeps the order.
    mapper: Callable[..., Iterator[Any]] = map

    def run(
        self,
        stage: str,
        task: Callable[[Item], Result],
        items: Sequence[Item],
        *,
        threads: bool = False,
    ) -> Iterator[Result]:
        """With `threads`, tasks share no open file, and so may run side by side in this process."""
        mapper = map_on_cores if threads and self.mapper is map else self.mapper
        for done, result in enumerate(mapper(task, items), start=1):
            self.progress(stage, done, len(items))
            yield result


@contextmanager
def hired(progress: Progress, count: int | None, scheduler: str | None) -> Iterator[Workers]:
    """`count` local processes, or a cluster's workers, or with neither this process."""
    require_count("workers", count, 1)
    if count is None and scheduler is None:
        yield Workers(progress)
        return
    dask = _dask("distributed")
    with ExitStack() as stack:
        cluster = scheduler or stack.enter_context(local_cluster(count or 1))
        try:
            client = stack.enter_context(dask.Client(cluster, timeout=_SECONDS_TO_CONNECT))
            client.wait_for_workers(1, timeout=_SECONDS_TO_CONNECT)
        except (OSError, ValueError) as error:
            raise EarthworksError(
                f"No Dask worker answers at {scheduler or 'this machine'} ({error}). "
                "Check the address, such as tcp://host:8786, and that workers are running"
            ) from error
        try:
            yield Workers(progress, partial(_on_dask, client))
        except (dask.KilledWorker, CancelledError, ImportError) as error:
            raise EarthworksError(
                f"The Dask cluster gave up on a task ({error!r}). Check that each worker has "
                "this version of Earthworks, 1 GB of memory and the files at the same paths"
            ) from error


def local_cluster(count: int) -> Any:
    """Processes that listen on loopback only."""
    distributed, dask = _dask("distributed"), _dask("dask")
    # By default workers hand every freed array back to the system, and pay to get it again.
    with dask.config.set({"distributed.nanny.pre-spawn-environ.MALLOC_TRIM_THRESHOLD_": None}):
        return distributed.LocalCluster(
            n_workers=count,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address="127.0.0.1:0",
            scheduler_kwargs={"dashboard": False},
            silence_logs=logging.CRITICAL,
        )


def _dask(module: str) -> Any:
    return library(module, "Running on Dask")


def _on_dask(
    client: Any, task: Callable[[Item], Result], items: Sequence[Item]
) -> Iterator[Result]:
    # Sent once, and as a task: scattered data would be lost with the worker that holds it.
    shared = client.submit(pickle.loads, pickle.dumps(task), pure=False)
    # Only a few results wait to be written, however large the job.
    ahead = 2 * sum(client.nthreads().values())
    waiting: deque[Any] = deque()
    for item in items:
        waiting.append(client.submit(operator.call, shared, item, pure=False))
        if len(waiting) > ahead:
            yield waiting.popleft().result()
    while waiting:
        yield waiting.popleft().result()
