"""Time one adapter in this process, which runs in the tool's own environment (Python 3.10 or newer).

The one argument is a JSON request. The last line printed is the JSON answer.
"""

import gc
import importlib
import json
import re
import sys
import time
from pathlib import Path

import numpy as np
from scipy import sparse


def peak_megabytes() -> float | None:
    """Return this process's own peak. `ru_maxrss` would start from that of its much larger parent."""
    status = Path("/proc/self/status")
    found = re.search(r"VmHWM:\s*(\d+) kB", status.read_text()) if status.exists() else None
    return int(found[1]) * 1024 / 1e6 if found else None


def timed_fit(request: dict, matrix: str, seed: int, output: str | None = None) -> float:
    adapter = getattr(importlib.import_module(f"adapters.{request['tool']}"), request["job"])
    fit = adapter(sparse.load_npz(matrix), seed, request["workers"], **request["settings"])
    gc.collect()
    started = time.perf_counter()
    vectors = fit()
    seconds = time.perf_counter() - started
    if output:
        np.savez(output, vectors=vectors)
    return seconds


def main() -> None:
    request = json.loads(sys.argv[1])
    for matrix in request["warm_ups"]:
        timed_fit(request, matrix, seed=0)
    seconds = [timed_fit(request, request["matrix"], *run) for run in enumerate(request["outputs"])]
    print("\n" + json.dumps({"seconds": seconds, "peak_mb": peak_megabytes()}))


if __name__ == "__main__":
    main()
