"""A job is refused if it cannot stay within `memory`. The `memory` benchmark measures the peaks of large jobs."""

import gzip
import subprocess
import sys
import tracemalloc

import numpy as np
import polars as pl
import pytest
import xlsxwriter
from graphs import ring

import nodefold as nf
from nodefold.cli import COMMANDS, main
from nodefold.runtime import limits

EDGES = [*ring(60), *((node, (node + 2) % 60) for node in range(60))]
VECTORS = nf.Embedding(range(60), np.random.default_rng(0).normal(size=(60, 4)))
LABELS = {node: node // 30 for node in range(60)}
LINES = [
    "embed g.txt -o out.npz --dimensions 4",
    "info g.txt",
    "enhance v.npz g.txt -o out.npz",
    "extend v.npz g.txt -o out.npz",
    "similar v.npz",
    "links v.npz g.txt",
    "predict v.npz labels.csv --graph g.txt",
    "drift v.npz v.npz",
    "communities g.txt --dimensions 4 --iterations 2",
    "explore v.npz -o out.html --layout pca",
    "walks g.txt -o out.txt",
    "evaluate classify v.npz labels.csv",
    "evaluate cluster v.npz labels.csv --repeats 1",
    "evaluate links g.txt --method fastrp --repeats 1",
    "compare g.txt --methods fastrp --repeats 1",
    "tune g.txt --method fastrp --trials 1 --repeats 1",
]
CALLS = {
    "as_graph": lambda **given: nf.as_graph(EDGES, **given),
    "read_graph": lambda **given: nf.read_graph("g.txt", **given),
    "extend": lambda **given: nf.extend(VECTORS, [(0, 99)], **given),
    "similar": lambda **given: nf.similar(VECTORS, **given),
    "links": lambda **given: nf.links(VECTORS, EDGES, **given),
    "predict": lambda **given: nf.predict(VECTORS, {0: "a", 59: "b"}, graph=EDGES, **given),
    "drift": lambda **given: nf.drift(VECTORS, VECTORS, **given),
    "explore": lambda **given: nf.explore(VECTORS, layout="pca", **given),
    "random_walks": lambda **given: nf.random_walks(EDGES, **given),
    "classify": lambda **given: nf.classify(VECTORS, LABELS, **given),
    "evaluate_clusters": lambda **given: nf.evaluate_clusters(VECTORS, LABELS, repeats=1, **given),
    "evaluate_links": lambda **given: nf.evaluate_links(nf.split_edges(EDGES), VECTORS, repeats=1, **given),
}


@pytest.fixture(autouse=True)
def _inputs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(limits, "usable_cores", lambda: 2)  # The margin grows with them.
    np.savetxt("g.txt", EDGES, "%d")
    VECTORS.save("v.npz")
    pl.DataFrame(list(LABELS.items())[1:], ["node", "label"], orient="row").write_csv("labels.csv")


def test_every_command_is_tried():
    assert {line.split()[0] for line in LINES} == set(COMMANDS)


@pytest.mark.parametrize("line", LINES)
def test_a_command_keeps_to_its_memory(line, capsys):
    assert main([*line.split(), "--memory", "50MB"]) == 2
    assert "this process may use 50 MB" in capsys.readouterr().err
    assert main([*line.split(), "--memory", "2GB"]) == 0


@pytest.mark.parametrize("name", CALLS)
def test_a_function_keeps_to_its_memory(name):
    with pytest.raises(nf.InputError, match="this process may use 50 MB"):
        CALLS[name](memory="50MB")
    CALLS[name](memory="1GB")


def test_a_comparison_needs_room_for_its_second_process(monkeypatch):
    monkeypatch.setattr("nodefold.evaluation.comparison._WAITING_PROCESS", 1e9)
    with pytest.raises(nf.InputError, match="Fitting in a second process needs about"):
        nf.compare(EDGES, methods=["fastrp"], repeats=1, memory="1GB")


@pytest.mark.parametrize("method", ["deepwalk", "node2vec", "walklets", "line"])
def test_training_counts_the_libraries_and_the_tasks_copies(method):
    with pytest.raises(nf.InputError, match=f"{method} on this graph needs about .* may use 600 MB"):
        nf.embed(np.array(ring(200_000)), method, memory="600MB")


def test_what_an_earlier_step_holds_counts_and_what_the_caller_held_does_not():
    callers = np.ones(300_000_000, np.uint8)
    with limits.budget("600MB"):
        assert limits.has_room(2e8)
        earlier = np.ones(150_000_000, np.uint8)
        assert not limits.has_room(2e8)
        del earlier
        assert limits.has_room(2e8)
    del callers


@pytest.mark.parametrize("suffix", [".parquet", ".arrow"])
def test_parts_are_refused_together_before_any_is_read(suffix, tmp_path, monkeypatch):
    part = pl.select(source=pl.repeat(0, 10**6), target=pl.repeat(1, 10**6))
    (tmp_path / "parts").mkdir()
    for number in range(30):
        (part.write_parquet if suffix == ".parquet" else part.write_ipc)(
            f"parts/{number}{suffix}", compression="zstd"
        )
    monkeypatch.delattr("nodefold.io.sources._unpack")
    with pytest.raises(nf.InputError, match=r"Reading 30 files needs about 1,\d+ MB"):
        nf.read_graph("parts", memory="600MB")


def test_a_compressed_file_is_refused_as_it_unpacks(tmp_path):
    (tmp_path / "g.gz").write_bytes(gzip.compress(b"1 2\n" * 2**22) * 256)
    with pytest.raises(nf.InputError, match=r"needs about [45]\d\d MB"):
        nf.read_graph("g.gz", memory="450MB")


def test_long_ids_in_parquet_count():
    pl.select(source=pl.repeat("a" * 2000, 200_000), target=pl.lit("b")).write_parquet("g.parquet")
    with pytest.raises(nf.InputError, match=r"Reading g\.parquet needs"):
        nf.read_graph("g.parquet", memory="600MB")


@pytest.mark.parametrize("cell", ["Z1048576", "XFD1048576"])
def test_a_stray_cell_is_named_and_spoils_no_other_sheet(cell):
    with xlsxwriter.Workbook("g.xlsx") as book:
        for title in ("clean", "stray"):
            sheet = book.add_worksheet(title)
            for row, edge in enumerate([("source", "target"), *EDGES]):
                sheet.write_row(row, 0, edge)
            sheet.write(cell, "x" if title == "stray" else None, book.add_format({"bold": True}))
    with pytest.raises(nf.InputError, match=f"stray reaches to column {cell[:-7]} and row 1,048,576"):
        nf.read_graph("g.xlsx", sheet="stray")
    assert nf.read_graph("g.xlsx", sheet="clean").n_edges == 120


CAPPED = """
import os, resource, sys
os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:2])
resource.setrlimit(resource.RLIMIT_AS, (int(sys.argv[1]) * 10**6,) * 2)
from nodefold.cli import main
sys.exit(main(sys.argv[2:]))
"""


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces ulimit -v")
@pytest.mark.parametrize(("megabytes", "status"), [(400, 2), (1100, 0), (1500, 0)])
def test_under_a_limit_on_addresses_a_job_works_or_is_refused(megabytes, status):
    command = [sys.executable, "-c", CAPPED, str(megabytes), *LINES[0].split()]
    result = subprocess.run(command, capture_output=True, text=True, timeout=300)
    assert result.returncode == status, result.stderr
    assert ("Raise ulimit -v" in result.stderr) == bool(status)


def test_one_long_label_does_not_pad_the_others():
    vectors = nf.Embedding(range(20_000), np.tile(np.eye(2), (10_000, 1)))
    labels = {node: "ab"[node % 2] for node in range(20_000)} | {0: "c" * 5000}
    tracemalloc.start()
    classes = nf.classify(vectors, labels, repeats=1).classes
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (classes, peak < 1e8) == (3, True)


@pytest.mark.parametrize(
    ("line", "work"),
    [
        ("embed w.tsv --from-walks --method deepwalk -o out.emb", "nodefold.engines.skipgram.train"),
        ("extend v.npz w.tsv --no-header -o out.emb", "nodefold.tasks.extend.new_nodes.extend"),
        ("drift v.npz spaced.npz --aligned out.emb", "nodefold.tasks.drift.drift"),
    ],
)
def test_ids_that_the_output_cannot_hold_are_refused_before_the_work(
    line, work, tmp_path, monkeypatch, capsys
):
    (tmp_path / "w.tsv").write_text("0\ta b\n1\ta b\n")
    nf.Embedding(["0", "a b"], np.eye(2, 4)).save("spaced.npz")
    monkeypatch.setattr(work, None)
    assert main(line.split()) == 2
    assert "cannot hold the id 'a b'" in capsys.readouterr().err


def test_a_rankings_repr_has_no_control_characters():
    shown = repr(nf.similar(nf.Embedding(["a\x1b[2J", "b"], [[1, 0], [1, 1]])))
    assert "\x1b" not in shown
    assert "a\\x1b[2J" in shown
