import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from any_method import ONE_SIDED

import nodefold as nf
from nodefold.cli import COMMANDS


@pytest.mark.parametrize("method", ONE_SIDED)
def test_embed_writes_what_python_gives(nodefold, method):
    run = nodefold(
        f"embed --input edges.csv --output out.npz --method {method} --dimensions 8 --seed 4 --json"
    )
    assert run.status == 0
    assert "77 nodes, 254 edges, undirected" in run.err
    expected = nf.embed("edges.csv", method, dimensions=8, seed=4)
    assert json.loads(run.out)["parameters"] == expected.parameters
    np.testing.assert_array_equal(np.load("out.npz")["vectors"], expected.vectors)


def test_the_first_stage_then_enhance_is_prone(nodefold):
    nodefold("embed edges.csv -o first.emb --method prone --dimensions 8 --no-propagate")
    assert nodefold("enhance first.emb edges.csv -o second.parquet --mu 0.3").status == 0
    ours, expected = nf.load("second.parquet"), nf.embed("edges.csv", "prone", dimensions=8, mu=0.3)
    np.testing.assert_allclose(
        ours.vectors @ ours.vectors.T, expected.vectors @ expected.vectors.T, atol=1e-3
    )


@pytest.mark.parametrize("command", ["embed edges.csv -o out.npz", "evaluate links edges.csv --repeats 1"])
def test_quiet_leaves_only_errors(nodefold, command):
    assert nodefold(f"{command} --dimensions 4").err
    run = nodefold(f"{command} --dimensions 4 --quiet")
    assert (run.status, run.err) == (0, "")
    assert "--dimensions must be at least 1" in nodefold(f"{command} --dimensions 0 --quiet").err


def test_info_follows_the_reading_flags(nodefold):
    assert json.loads(nodefold("info edges.csv --json").out)["total_weight"] == 820
    info = json.loads(nodefold("info --unweighted edges.csv --directed --json").out)
    assert (info["total_weight"], info["directed"], info["weighted"]) == (254, True, False)
    assert "total weight  820" in nodefold("info edges.csv").out


def test_classify_reports_each_share(nodefold):
    nf.Embedding(range(60), np.eye(3)[np.arange(60) % 3] * 9).save("v.npz")
    Path("labels.tsv").write_text("".join(f"{node}\tclass{node % 3}\n" for node in range(60)))
    scores = json.loads(nodefold("evaluate classify v.npz labels.tsv --train 0.4,0.5 0.8 --json").out)[
        "scores"
    ]
    assert [(score["train"], score["micro_f1"]) for score in scores] == [(0.4, 100), (0.5, 100), (0.8, 100)]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("embed absent.csv -o out.npz", "absent.csv"),
        ("embed empty.csv -o out.npz", "empty.csv"),
        ("embed broken.csv -o out.npz", "broken.csv, line 3"),
        ("embed edges.csv -o out.npz --dimensions 0", "dimensions"),
        ("embed edges.csv -o out.npz --dimensions many", "--dimensions"),
        ("embed edges.csv -o out.npz --dim 8", "--dim"),
        ("embed edges.csv -o out.npz --method word2vec", "word2vec"),
        ("embed edges.csv -o out.pickle", ".pickle"),
        ("embed edges.csv -o nowhere/out.npz", "nowhere"),
        ("embed spaced.csv -o out.emb", "New York"),
        ("embed -o out.npz", "GRAPH"),
        ("embed edges.csv", "--output"),
        ("enhance absent.npz edges.csv -o out.npz", "absent.npz"),
        ("embed edges.csv -o out.npz --method deepwalk --p 2", "Use --method node2vec or walklets"),
        ("walks spaced.csv -o out.txt", "New York"),
        ("embed edges.csv -o out.npz --method node2vec --from-walks --q 2", "--q has no effect"),
        ("fold edges.csv", "fold"),
    ],
)
def test_a_mistake_is_one_message_and_harms_nothing(nodefold, line, message):
    files = {"empty.csv": "", "broken.csv": "1,2\n2,3\n4\n3,1\n", "spaced.csv": "New York,Oslo\nOslo,Rome\n"}
    for name, text in {**files, "out.npz": "precious"}.items():
        Path(name).write_text(text)
    before = sorted(Path().iterdir())
    run = nodefold(line)
    assert (run.status, run.out, run.err.count("nodefold: ")) == (2, "", 1)
    assert message in run.err.splitlines()[-1]
    assert Path("out.npz").read_text() == "precious"
    assert sorted(Path().iterdir()) == before


@pytest.mark.parametrize("command", ["", *COMMANDS])
def test_help_loads_no_numba(command):
    words = [sys.executable, "-X", "importtime", "-m", "nodefold", *command.split(), "--help"]
    done = subprocess.run(words, capture_output=True, text=True, check=True)
    assert done.stdout.startswith(f"usage: nodefold {command}")
    assert "numba" not in done.stderr
