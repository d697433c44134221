"""Run the command in the arguments, and print its wall time and peak memory as JSON.

A child's `ru_maxrss` starts from its parent's size, and its VmHWM is gone once it exits.
Started from this small process, the command has a peak that is its own.
"""

import json
import resource
import subprocess
import sys
import time

if __name__ == "__main__":
    started = time.perf_counter()
    status = subprocess.call(sys.argv[1:], stdout=subprocess.DEVNULL)
    seconds = time.perf_counter() - started
    unit = 1 if sys.platform == "darwin" else 1024
    peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * unit / 1e6
    print(json.dumps({"seconds": seconds, "peak_mb": peak}))
    sys.exit(status)
