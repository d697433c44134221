"""Inputs too large to read, and writes that are cut short. Each runs in a process of its own."""

import gzip
import signal
import subprocess
import sys

import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's resource limits")

# Two cores, since each thread of a library reserves address space.
CAPPED = """
import os, resource, sys
os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:2])
resource.setrlimit(resource.RLIMIT_AS, (2 * 10**9, 2 * 10**9))
from nodefold.cli import main
sys.exit(main(sys.argv[1:]))
"""
ENTITIES = "".join(f'<!ENTITY e{level + 1} "{f"&e{level};" * 10}">' for level in range(10))
FILES = {
    "huge.mtx": f"%%MatrixMarket matrix coordinate pattern general\n{10**12} {10**12} 1\n1 2\n",
    "dense.mtx": f"%%MatrixMarket matrix array real general\n{10**6} {10**6}\n1\n",
    "huge.net": f"*Vertices {10**9}\n*Edges\n1 2\n",
    "entities.graphml": f'<!DOCTYPE graphml [<!ENTITY e0 "x">{ENTITIES}]><graphml>&e10;</graphml>',
    "path.txt": "".join(f"{node} {node + 1}\n" for node in range(100_000)),
}


def run(code, *arguments, folder):
    command = [sys.executable, "-c", code, *arguments]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("limits")
    for name, content in FILES.items():
        (folder / name).write_text(content)
    (folder / "line.gz").write_bytes(gzip.compress(b"x" * 2**20) * 1024)
    for name, start in (("line.txt", b""), ("large.txt", b"1 2\n" * 2**19)):
        with open(folder / name, "wb") as file:
            file.write(start)
            file.truncate(2**30)  # A hole, which takes no disk.
    return folder


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("info huge.mtx", "claims 1,000,000,000,000 nodes"),
        ("info dense.mtx", "GB of memory"),
        ("info huge.net", "GB of memory"),
        ("info entities.graphml", "XML entities"),
        ("info line.gz", "without a line end"),
        ("info line.txt", "without a line end"),
        ("info large.txt", "GB of memory"),
        ("embed path.txt -o v.npz --dimensions 10000000", "dimensions"),
        ("embed path.txt -o v.npz --dimensions 8192", "GB of memory"),
    ],
)
def test_what_cannot_fit_is_refused_under_a_2_gb_cap(folder, command, message):
    result = run(CAPPED, *command.split(), folder=folder)
    assert (result.returncode, "Traceback" in result.stderr) == (2, False), result.stderr
    assert message in result.stderr


FULL_DISK = """
import resource, numpy as np, nodefold as nf
from nodefold.io.vector_files import MODULES
embedding = nf.Embedding(range(2000), np.random.default_rng(0).random((2000, 16)))
resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000))
for extension in MODULES:
    open("v" + extension, "w").write("old")
    try:
        embedding.save("v" + extension)
    except nf.InputError as error:
        print(error)
"""


def test_a_full_disk_leaves_the_old_file_in_every_format(tmp_path):
    result = run(FULL_DISK, folder=tmp_path)
    assert result.stdout.count("cannot be written") == 8, result.stderr
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"] * 8


# The signal comes between two rows of the output.
SIGNALLED = """
import os, signal, sys, time, numpy as np, nodefold as nf
from nodefold.data.nodes import Nodes
signal.signal(signal.SIGINT, signal.default_int_handler)
def forms(nodes):
    yield from map(str, nodes.ids[:-1])
    os.kill(os.getpid(), int(sys.argv[1]))
    time.sleep(5)
Nodes.printed = forms
nf.Embedding(range(2000), np.ones((2000, 16))).save("v.bin")
"""


@pytest.mark.parametrize("name", ["SIGINT", "SIGKILL"])
def test_a_signal_in_the_middle_of_a_write_leaves_the_old_file(tmp_path, name):
    (tmp_path / "v.bin").write_text("old")
    number = getattr(signal, name)
    assert run(SIGNALLED, str(int(number)), folder=tmp_path).returncode == -number
    assert (tmp_path / "v.bin").read_text() == "old"
    assert len(list(tmp_path.glob(".*.partial"))) == (name == "SIGKILL")
