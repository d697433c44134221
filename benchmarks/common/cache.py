"""The folder outside the repository that keeps environments, generated graphs and raw results."""

import os
from pathlib import Path


def cache_folder(name: str) -> Path:
    """Return a folder of the cache, creating it if need be. All of the cache may be deleted at any time."""
    user_cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    folder = Path(os.environ.get("NODEFOLD_BENCHMARK_CACHE") or user_cache / "nodefold-benchmarks") / name
    folder.mkdir(parents=True, exist_ok=True)
    return folder.resolve()
