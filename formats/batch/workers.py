"""Run the tasks of a batch job in this process, or on Dask's workers.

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
from typing import Any, TypeVar

from ...core.checks import require_count
from ...core.errors import EarthworksError
from ...core.parallel import map_on_cores
from ...core.progress import report
from ..libraries import import_library

Item = TypeVar("Item")
Result = TypeVar("Result")

_SECONDS_TO_CONNECT = 20


@dataclass(frozen=True)
class Workers:
    #: A Dask client, or None for this process.
    client: Any = None

    def run(
        self,
        stage: str,
        task: Callable[[Item], Result],
        items: Sequence[Item],
        *,
        threads: bool = False,
    ) -> Iterator[Result]:
        """Yield the results in order, as they are needed, and report the progress as `stage`.

        Give `threads` if tasks share no open file, and so may run side by side in this process.
        """
        results: Iterator[Result]
        if self.client:
            results = _map_on_dask(self.client, task, items)
        else:
            results = map_on_cores(task, items) if threads else map(task, items)
        for done, result in enumerate(results, start=1):
            report(stage, done / len(items))
            yield result


@contextmanager
def hire_workers(count: int | None, scheduler: str | None) -> Iterator[Workers]:
    """Give `count` local processes, or a cluster's workers, or with neither this process."""
    require_count("workers", count, 1)
    if count is None and scheduler is None:
        yield Workers()
        return
    distributed = _import_dask("distributed")
    with ExitStack() as stack:
        cluster = scheduler or stack.enter_context(start_local_cluster(count or 1))
        try:
            client = stack.enter_context(distributed.Client(cluster, timeout=_SECONDS_TO_CONNECT))
            client.wait_for_workers(1, timeout=_SECONDS_TO_CONNECT)
        except (OSError, ValueError) as error:
            raise EarthworksError(
                f"No Dask worker answers at {scheduler or 'this machine'} ({error}). "
                "Check the address, such as tcp://host:8786, and that workers are running"
            ) from error
        try:
            yield Workers(client)
        except (distributed.KilledWorker, CancelledError, ImportError) as error:
            raise EarthworksError(
                f"The Dask cluster gave up on a task ({error!r}). Check that each worker has "
                "this version of Earthworks, 1 GB of memory and the files at the same paths"
            ) from error


def start_local_cluster(count: int) -> Any:
    """Start processes that listen on loopback only."""
    distributed, dask = _import_dask("distributed"), _import_dask("dask")
    # Dask's default has workers hand every freed array back to the system, which is slow.
    with dask.config.set({"distributed.nanny.pre-spawn-environ.MALLOC_TRIM_THRESHOLD_": None}):
        return distributed.LocalCluster(
            n_workers=count,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address="127.0.0.1:0",
            scheduler_kwargs={"dashboard": False},
            silence_logs=logging.CRITICAL,
        )


def _import_dask(module: str) -> Any:
    return import_library(module, "Running on Dask")


def _map_on_dask(
    client: Any, task: Callable[[Item], Result], items: Sequence[Item]
) -> Iterator[Result]:
    # The function is sent once, as a task. Scattered data would be lost with a worker that dies.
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
