"""What runs on the scheduler: freeing a job's shared values, even if its client was killed."""

import asyncio
from contextlib import suppress
from typing import Any

from distributed import SchedulerPlugin

_IN_FLIGHT_SECONDS = 5


class Cleanup(SchedulerPlugin):
    """Dask frees the tasks of a client that goes, but keeps its datasets and plugins. This frees those."""

    def __init__(self, job: str, client: str) -> None:
        self._job = job
        self._client = client

    async def start(self, scheduler: Any) -> None:
        if self._client not in scheduler.clients:
            self.remove_client(scheduler, self._client)

    def remove_client(self, scheduler: Any, client: str) -> None:
        if client == self._client:
            self._freeing = asyncio.create_task(self._free_twice(scheduler))

    async def _free_twice(self, scheduler: Any) -> None:
        """Free again after a while: values come by another connection, so the last one may still be arriving."""
        await _free_values(self._job, scheduler)
        await asyncio.sleep(_IN_FLIGHT_SECONDS)
        await free(self._job, scheduler)


async def free(job: str, dask_scheduler: Any) -> None:
    """Remove all that a job has put on the scheduler and the workers."""
    await _free_values(job, dask_scheduler)
    with suppress(ValueError):  # It is gone already.
        dask_scheduler.remove_plugin(job)


async def _free_values(job: str, scheduler: Any) -> None:
    datasets = scheduler.extensions["publish"].datasets
    for name in [name for name in datasets if str(name).startswith(job)]:
        del datasets[name]
    with suppress(OSError, ValueError):  # A worker has just left, or the plugin is gone already.
        await scheduler.unregister_worker_plugin(None, job)
