"""The one way into the modules that work with Polars.

Polars is slow to import, and hangs in a forked process. So the entry points of this package never import those
modules: they name a function to `call`, which imports it when it is needed and runs it where Polars works.
"""

import importlib
from typing import Any

from nodefold.runtime.forks import outside_fork


def call(function: str, *arguments: Any) -> Any:
    """Run a function, named from this package as in ``tables.labels.labels_in``.

    Its arguments and its result must be picklable, since a forked process has it run by another.
    """
    return outside_fork(call_here, function, *arguments)


def call_here(function: str, *arguments: Any) -> Any:
    """Import and run a function in this process: one that uses no Polars, or one that `call` has led to."""
    module, _, name = function.rpartition(".")
    return getattr(importlib.import_module(f"nodefold.io.{module}"), name)(*arguments)
