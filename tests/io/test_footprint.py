"""The memory that reading and saving take. Peaks are measured in a process of their own."""

import gzip
import subprocess
import sys

import numpy as np
import pytest

import nodefold as nf
from nodefold.runtime import threads
from nodefold.runtime.limits import budget, held_memory

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="reads the peak from /proc")

# A copy is anonymous memory, which the mapped file's pages are not.
PEAK = """
import re, sys, threading, polars, nodefold as nf
def anonymous():
    return 1024 * int(re.search(r"RssAnon:\\s*(\\d+)", open("/proc/self/status").read())[1])
saving = threading.Thread(target=nf.load(sys.argv[1], mmap=True).save, args=[sys.argv[2]])
sizes = [anonymous()]
saving.start()
while saving.is_alive():
    saving.join(0.005)
    sizes.append(anonymous())
print(max(sizes) - sizes[0])
"""


@pytest.mark.parametrize(
    ("prefix", "ending", "too_little", "enough"),
    [
        ("", "", 25, 90),
        ("n", "", 70, 200),
        ("", "# end\n", 25, 90),
        ("n", "n1, n2\n", 70, 200),
    ],
)
def test_the_estimate_follows_the_rows_and_their_kind(tmp_path, prefix, ending, too_little, enough):
    """The sizes are in MB, beyond what the libraries take."""
    with budget("1GB"):
        libraries = held_memory()
    rows = "".join(f"{prefix}{node},{prefix}{node + 1}\n" for node in range(1000))
    (tmp_path / "edges.csv").write_text(f"source,target\n{rows * 1000}{ending}")
    with budget(libraries + 1e6 * too_little), pytest.raises(nf.InputError, match="B of memory"):
        nf.read_graph(tmp_path / "edges.csv")
    with budget(libraries + 1e6 * enough):
        assert nf.read_graph(tmp_path / "edges.csv").n_nodes == 1001


@pytest.mark.parametrize("extension", [".parquet", ".npz", ".nodefold"])
def test_mapped_vectors_are_saved_without_a_copy(tmp_path, extension):
    vectors = np.broadcast_to(np.arange(256, dtype=np.float32), (200_000, 256))
    nf.Embedding(np.arange(len(vectors)), vectors).save(tmp_path / "v.nodefold")
    # Polars encodes a row group on each of its threads.
    command = ["env", "POLARS_MAX_THREADS=2", sys.executable, "-c", PEAK, "v.nodefold", f"copy{extension}"]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    assert int(result.stdout) < vectors.nbytes / 2
    assert (tmp_path / f"copy{extension}").exists(), result.stderr


READING_PEAK = """
import re, sys, nodefold as nf
from nodefold.runtime import limits
estimates = []
limits.has_room = lambda added, *_: estimates.append(limits._resident() + added) or True
def peak():
    return 1024 * int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])
nf.read_graph("small.csv")
before = peak()
nf.read_graph("large.csv")
print((peak() - before) / (max(estimates) - before))
"""


@pytest.mark.parametrize(
    ("row", "last"),
    [("{0}{1},{0}{2}\r\n", ""), ('"{0}{1}","{0}{2}"\n', '"a ""b""","c"\n')],
    ids=["CRLF", "quoted"],
)
def test_the_estimate_covers_the_peak(tmp_path, row, last):
    rows = "".join(row.format("9606.ENSP00000", node, node + 1) for node in range(1000))
    (tmp_path / "small.csv").write_text(rows + last)
    (tmp_path / "large.csv").write_text(rows * 1000 + last)
    command = ["env", "POLARS_MAX_THREADS=2", sys.executable, "-c", READING_PEAK]
    assert float(subprocess.check_output(command, cwd=tmp_path)) < 1.15


def test_unused_columns_are_not_held(tmp_path):
    with budget("1GB"):
        libraries = held_memory()
    rows = "".join(f"{node},{node + 1},{'x' * 1000}\n" for node in range(1000))
    with gzip.open(path := tmp_path / "edges.csv.gz", "wt", compresslevel=1) as file:
        file.writelines(["source,target,note\n", *[rows] * 200])
    with budget(libraries + 150e6), threads(2):
        assert nf.read_graph(path).n_nodes == 1001
