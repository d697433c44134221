"""Failed writes, terminals and encodings. Whatever needs real standard streams runs in a process of its own."""

import io
import json
import os
import re
import subprocess
import sys
from contextlib import redirect_stdout
from pathlib import Path

import numpy as np
import pytest

import nodefold as nf
from nodefold.cli import main
from nodefold.runtime import log

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's resource limits")

HOSTILE = "a\x1b]0;title\x07\x9b2J\u202eb"
SHOWN = r"a\x1b]0;title\x07\x9b2J\u202eb"

# Runs each command with files limited to 10 bytes, where a write is first cut short and then fails.
FULL_DISK = """
import json, os, resource, signal, sys
from nodefold.cli import main
statuses, limits = [], resource.getrlimit(resource.RLIMIT_FSIZE)
for line in sys.argv[1:]:
    os.dup2(os.open("stdout", os.O_WRONLY | os.O_CREAT | os.O_TRUNC), 1)
    resource.setrlimit(resource.RLIMIT_FSIZE, (10, limits[1]))
    statuses.append(main(line.split()))
    resource.setrlimit(resource.RLIMIT_FSIZE, limits)
sys.exit(0 if set(statuses) == {2} else 1)
"""


@pytest.fixture
def folder(nodefold):
    """Vectors and labels beside the example graph."""
    graph = nf.read_graph("edges.csv")
    nf.Embedding(graph.ids, np.random.default_rng(0).random((graph.n_nodes, 8))).save("v.npz")
    Path("labels.csv").write_text("node,label\n" + "".join(f"{node},{len(node) % 2}\n" for node in graph.ids))
    return Path.cwd()


def python(*arguments, **variables):
    return subprocess.run([sys.executable, *arguments], capture_output=True, env=os.environ | variables)


def failures_on_a_full_disk(nodefold, lines, **variables):
    for line in lines:  # Compiled kernels and fonts are cached while there is room.
        assert "--help" in line or "--version" in line or nodefold(line).status == 0
    before = {path: path.read_bytes() for path in Path().iterdir()}
    run = python("-c", FULL_DISK, *lines, PYTHONDONTWRITEBYTECODE="1", **variables)
    assert run.returncode == 0, run.stderr.decode()
    assert b"Traceback" not in run.stderr
    assert {path: path.read_bytes() for path in Path().iterdir() if path.name != "stdout"} == before
    return re.findall("(?m)^nodefold: (.*)", run.stderr.decode())


@on_linux
@pytest.mark.parametrize("unbuffered", ["", "1"])
def test_a_cut_standard_output_is_an_error(nodefold, folder, unbuffered):
    lines = ["info edges.csv", "similar v.npz", "links v.npz edges.csv", "drift v.npz v.npz"]
    lines += ["communities edges.csv", "evaluate classify v.npz labels.csv"]
    lines += [f"{line} --json" for line in lines] + ["--help", "embed --help", "--version"]
    messages = failures_on_a_full_disk(nodefold, lines, PYTHONUNBUFFERED=unbuffered)
    assert messages == ["Standard output cannot be written: File too large."] * len(lines)


@on_linux
def test_a_full_disk_is_one_message_and_keeps_the_old_file(nodefold, folder):
    commands = {
        "embed edges.csv --dimensions 8 -o embedded": "parquet npz csv tsv emb bin nodefold",
        "walks edges.csv -o walked": "txt tsv parquet",
        "similar v.npz -o similar": "csv tsv parquet",
        "explore v.npz --layout pca -o map": "html png svg pdf",
        "evaluate links edges.csv --dimensions 8 --save-split split": "npz",
    }
    lines = [
        f"{start}.{extension}" for start, extensions in commands.items() for extension in extensions.split()
    ]
    expected = [f"{line.split()[-1]} cannot be written: File too large." for line in lines]
    assert failures_on_a_full_disk(nodefold, lines) == expected


def test_a_closed_standard_output_fails_only_commands_that_print(nodefold, folder):
    with redirect_stdout(None):
        assert nodefold("similar v.npz -o out.csv").status == 0
        run = nodefold("similar v.npz")
    assert (run.status, run.err) == (2, "nodefold: Standard output is closed. Send it to a file or a pipe.\n")


@on_linux
def test_a_reader_that_stops_early_is_no_failure(folder):
    reader, writer = os.pipe()
    os.close(reader)
    run = subprocess.run([sys.executable, "-m", "nodefold", "--help"], stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (run.returncode, run.stderr) == (0, b"")


@pytest.mark.parametrize(("words", "detail"), [((), ""), (["No 8 GiB."], " (No 8 GiB)")])
def test_running_out_of_memory_is_named(nodefold, monkeypatch, words, detail):
    def fail(*arguments):
        raise MemoryError(*words)

    monkeypatch.setattr("nodefold.cli.info.run", fail)
    run = nodefold("info edges.csv")
    assert run.status == 2
    assert run.err.startswith(f"nodefold: Out of memory{detail}. Use a smaller input")


def test_standard_streams_are_utf8_whatever_the_locale(nodefold):
    nf.Embedding(["Łukasz", "b"], np.ones((2, 2))).save("v.npz")
    table, help, error = (
        python("-m", "nodefold", *line.split(), PYTHONIOENCODING="cp1252")
        for line in ("similar v.npz b", "communities --help", "similar v.npz c")
    )
    assert table.stdout.decode().startswith("node\trank\tneighbour\tcosine\tscore\nb\t1\tŁukasz\t")
    assert (help.returncode, help.stdout.decode().isascii()) == (0, False)
    assert "Łukasz" in error.stderr.decode()


class Terminal(io.StringIO):
    def isatty(self):
        return True


@pytest.mark.parametrize("line", ["similar v.npz b", "info hostile.csv --bipartite"])
def test_a_terminal_gets_escapes_as_text_and_a_pipe_gets_the_ids(nodefold, line):
    nf.Embedding([HOSTILE, "b"], np.ones((2, 2))).save("v.npz")
    Path("hostile.csv").write_text("\x1b\x9b\u202e,\u202e\x1b\x9b\n1,2\n", encoding="utf-8")
    line += " --header" * line.startswith("info")
    piped = nodefold(line)
    with redirect_stdout(terminal := Terminal()):
        assert main(line.split()) == 0
    assert {"\x1b", "\x9b", "\u202e"} <= set(piped.out)
    escapes = {0x1B: r"\x1b", 0x07: r"\x07", 0x9B: r"\x9b", 0x202E: r"\u202e"}
    assert terminal.getvalue() == piped.out.translate(escapes)
    assert piped.err.replace("\n", "").isprintable()


def test_json_holds_the_true_ids_on_a_terminal(nodefold):
    nf.Embedding([HOSTILE, "b"], np.ones((2, 2))).save("v.npz")
    with redirect_stdout(terminal := Terminal()):
        main(["similar", "v.npz", "b", "--json"])
    assert json.loads(terminal.getvalue())["results"][0]["neighbour"] == HOSTILE


def test_errors_and_notices_show_escapes_as_text(caplog):
    with pytest.raises(KeyError) as raised:
        nf.Embedding([HOSTILE, "new\nline"], np.ones((2, 2)))["c"]
    assert str(raised.value).endswith(rf"look like: {SHOWN}, new\nline.")
    persian = "می\u200cروم"  # Its joiner is a part of the spelling.
    log.warning("100%% of %s", HOSTILE + persian)
    assert caplog.messages == [f"100% of {SHOWN}{persian}"]
