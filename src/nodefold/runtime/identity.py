"""What decides a result's bytes apart from its inputs: the source code, the libraries and the processor.

Finding these takes about ten milliseconds, so only checkpoints and clusters ask for them.
"""

import hashlib
import os
import platform
import sys
import time
from pathlib import Path
from typing import Any

_PACKAGE = Path(__file__).parents[1]
_IMPORTED_AT = time.time()
_THIS_PROCESS = os.urandom(8).hex()


def source_digest() -> str:
    """Return a hash of nodefold's source, which is the same wherever that source is installed."""
    files = {path.relative_to(_PACKAGE).as_posix(): path for path in _PACKAGE.rglob("[!.]*.py")}
    return _digest(repr([(name, _file_digest(files[name])) for name in sorted(files)]).encode())


def subclass_digests(cls: type) -> list[str]:
    """Return a hash for each of a class and its bases that a user wrote.

    A class from a notebook has no file, so it equals only itself, in this process.
    """
    digests = []
    for base in cls.__mro__[:-1]:
        if base.__module__.partition(".")[0] != "nodefold":
            path = Path(getattr(sys.modules.get(base.__module__), "__file__", None) or "")
            digests.append(_file_digest(path) if path.is_file() else f"{_THIS_PROCESS}-{id(base)}")
    return digests


def arithmetic() -> dict[str, Any]:
    """Return the numerical libraries' versions, and the instructions that each has chosen for this processor."""
    import llvmlite
    import numba
    import numpy as np
    import scipy
    from threadpoolctl import threadpool_info

    from nodefold.runtime.jit import simd

    blas = (each for each in threadpool_info() if each["user_api"] == "blas")
    return {
        "python": [platform.python_version(), *platform.libc_ver()],
        "libraries": {library.__name__: library.__version__ for library in (np, scipy, numba, llvmlite)},
        "blas": sorted({f"{each['prefix']} {each['version']} {each.get('architecture')}" for each in blas}),
        "numpy": np.show_config("dicts").get("SIMD Extensions"),
        "kernels": [simd.PROCESSOR, simd.FEATURES, simd.REGISTER],
    }


def _file_digest(path: Path) -> str:
    """A file that has changed since the import may not be the code that runs, so no other process matches it."""
    text = path.read_bytes().replace(b"\r\n", b"\n")
    status = path.stat()
    changed = any(_IMPORTED_AT < moment <= time.time() for moment in (status.st_mtime, status.st_ctime))
    return _digest(text + _THIS_PROCESS.encode() * changed)


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:16]
