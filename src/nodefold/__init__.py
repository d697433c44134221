"""Turn a graph into one vector per node.

The public names are listed in `__init__.pyi`. Each is imported when first used, which keeps `import nodefold`
and the command line quick to start.
"""

import importlib
import threading
from typing import Any

import lazy_loader

__version__ = "0.1.0"

_load, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

# Threads that entered a package by different modules at once would each find the other's half imported.
_importing = threading.RLock()


def __getattr__(name: str) -> Any:
    with _importing:
        if name in __all__:
            importlib.import_module("nodefold.io")  # Or `Embedding.save` would import it, outside the lock.
        globals()[name] = _load(name)
    return globals()[name]
