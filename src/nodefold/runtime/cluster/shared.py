"""What a job keeps on each of a cluster's workers: its shared values, and spare memory."""

import threading
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from distributed import WorkerPlugin, get_client, get_worker

from nodefold.runtime import threads
from nodefold.runtime.cluster.spares import Spares
from nodefold.runtime.identity import source_digest

_MOST_SPARE_BYTES = 2**30

spares = Spares()


class Store(WorkerPlugin):
    """One job's shared values on a worker, and the hash of its code. A plugin also reaches workers that join later."""

    def setup(self, worker: Any) -> None:
        self.code = source_digest()
        self._values: dict[str, Any] = {}
        self._lock = threading.Lock()
        limit = worker.memory_manager.memory_limit
        spares.keep(min(_MOST_SPARE_BYTES, limit // 8) if limit else _MOST_SPARE_BYTES)

    def teardown(self, worker: Any) -> None:
        if not any(isinstance(plugin, Store) for plugin in worker.plugins.values()):
            spares.keep(0)

    def fetch(self, name: str) -> Any:
        with self._lock:
            if name not in self._values:
                self._values[name] = get_client().get_dataset(name)
            return self._values[name]


@dataclass(frozen=True)
class Shared:
    """What a task carries in place of a shared value."""

    job: str
    name: str

    def value(self) -> Any:
        store: Any = get_worker().plugins[self.job]
        return store.fetch(self.name)

    def call(self, task: Any) -> Any:
        return self.value()(task)


def run_task(function: Callable[..., Any], *arguments: Any) -> Any:
    with threads(1):  # Dask decides how many tasks run at once.
        return function(*arguments)
