"""A connection to a scheduler, and the values that each of its workers is sent once."""

import itertools
import uuid
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import ExitStack, contextmanager, suppress
from typing import TYPE_CHECKING, Any

from nodefold.errors import InputError, option_name
from nodefold.runtime import log
from nodefold.runtime.cluster.same_code import guard, require_same_code
from nodefold.runtime.identity import source_digest

if TYPE_CHECKING:
    from distributed import Client, Future

    from nodefold.runtime.cluster.shared import Shared

_CONNECT_SECONDS = 4
_WORKER_SECONDS = 30
_TASKS_AHEAD = 3  # This many tasks are submitted ahead for each of the workers' threads.


@contextmanager
def connected(client: "Client | str | None") -> Iterator["Cluster | None"]:
    """Yield the cluster of a Dask client or a scheduler's address, or None for None."""
    if client is None:
        yield None
        return
    try:
        import distributed
        from distributed.comm import CommClosedError
    except ImportError:
        raise InputError(
            "A cluster needs Dask.", 'From a clone of nodefold, run: pip install ".[cluster]"', "client"
        ) from None
    with ExitStack() as stack:
        if isinstance(client, str):
            try:
                client = distributed.Client(client, timeout=_CONNECT_SECONDS, set_as_default=False)
            except (OSError, ValueError) as error:
                raise InputError(f"No Dask scheduler answers at {client}: {error}", option="client") from None
            stack.callback(client.close)
        elif not isinstance(client, distributed.Client):
            raise InputError(
                f"{option_name('client')} must be a Dask Client or a scheduler's address, not {client!r}.",
                option="client",
            )
        try:
            cluster = Cluster(client)
            stack.callback(cluster.forget)
            yield cluster
        except (CancelledError, OSError, RuntimeError) as error:
            if client.status == "running" and not isinstance(error, CommClosedError):
                raise
            raise InputError(f"The connection to the scheduler was lost: {error}") from None
        except distributed.KilledWorker as error:
            raise InputError(
                f"Workers kept dying on one task, most likely for lack of memory. {error}",
                "Give the workers more memory.",
            ) from None


class Cluster:
    """One job's use of a cluster. Dask reruns the tasks of a worker that dies, and they give the same results."""

    def __init__(self, client: "Client") -> None:
        from nodefold.runtime.cluster.cleanup import Cleanup
        from nodefold.runtime.cluster.shared import Store

        self._client = client
        self._job = f"nodefold-{uuid.uuid4().hex}"
        self._numbers = itertools.count()
        # An adaptive cluster starts a worker only for a task, and keeps one while it holds a result.
        self._first_task = client.submit(int, pure=False)
        workers = dict[str, Any]()
        while not workers:
            self.wait([self._first_task])
            workers = self._workers()
        self.addresses = sorted(workers)
        self.threads = sum(worker["nthreads"] for worker in workers.values())
        self.memory = min(worker["memory_limit"] or float("inf") for worker in workers.values())
        require_same_code(client, code := source_digest())
        self._guarded = guard(self._job, code)
        client.register_plugin(Cleanup(self._job, client.id), name=self._job)
        client.register_plugin(Store(), name=self._job)

    def share(self, value: Any) -> "Shared":
        """Return a small reference to a value, which a worker fetches once, when a task first needs it.

        The scheduler keeps the value, so unlike scattered data it outlives every worker.
        """
        from nodefold.runtime.cluster.shared import Shared

        name = f"{self._job}-{next(self._numbers)}"
        self._client.publish_dataset(value, name=name)
        return Shared(self._job, name)

    def forget(self) -> None:
        """Free the shared values on the scheduler and the workers."""
        from nodefold.runtime.cluster.cleanup import free

        with suppress(OSError, RuntimeError, ValueError):
            self._first_task.release()
            self._client.run_on_scheduler(free, self._job)

    def submit(self, function: Callable[..., Any], *arguments: Any, near: int | None = None) -> "Future":
        """Return a future. Tasks with the same `near` prefer the same worker."""
        from nodefold.runtime.cluster.shared import run_task

        address = None if near is None else [self.addresses[near % len(self.addresses)]]
        key = f"{getattr(function, '__name__', 'task').strip('_')}-{uuid.uuid4().hex}"
        options = {"key": key, "workers": address, "allow_other_workers": near is not None}
        return self._client.submit(run_task, self._guarded, function, *arguments, **options)

    def wait(self, futures: list["Future"]) -> None:
        """Wait until tasks are done, leaving their results on the workers."""
        import distributed

        stalled = 0
        announced = False
        while True:
            try:
                with self._client.as_current():
                    distributed.wait(futures, timeout=_CONNECT_SECONDS)
                break
            except TimeoutError:
                workers = self._workers().values()
                if not workers and getattr(self._client.cluster, "requested", None):
                    # A batch queue may take any time to start them.
                    if not announced:
                        log.warning("Waiting for the workers that the cluster has asked for.")
                    announced = True
                    continue
                stalled = (
                    stalled + _CONNECT_SECONDS if all(each["status"] == "paused" for each in workers) else 0
                )
                if stalled > _WORKER_SECONDS:
                    if workers:
                        raise InputError(
                            "Every worker has paused for lack of memory.", "Give the workers more memory."
                        ) from None
                    raise InputError(
                        f"The scheduler has had no worker for {_WORKER_SECONDS} seconds.", "Start one."
                    ) from None
        for future in futures:
            if future.status != "finished":
                future.result()

    def results(self, futures: Iterable["Future"]) -> Iterator[Any]:
        """Yield results in order. Futures are drawn from `futures` only a little ahead, which bounds memory."""
        pending: deque[Any] = deque()
        for future in futures:
            pending.append(future)
            if len(pending) > _TASKS_AHEAD * self.threads:
                yield self._result(pending.popleft())
        while pending:
            yield self._result(pending.popleft())

    def map(self, function: Callable[[Any], Any], tasks: Iterable[Any]) -> Iterator[Any]:
        """Yield `function` of each task, in order. The function, with all that it holds, is sent once."""
        shared = self.share(function)
        return self.results(self.submit(shared.call, task) for task in tasks)

    def _result(self, future: "Future") -> Any:
        self.wait([future])
        return future.result()

    def _workers(self) -> dict[str, Any]:
        return self._client.scheduler_info(n_workers=-1)["workers"]
