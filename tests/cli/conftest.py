from collections import namedtuple
from pathlib import Path

import pytest

from nodefold.cli import main

Run = namedtuple("Run", "status out err")


@pytest.fixture
def nodefold(capsys, monkeypatch, tmp_path):
    """Run a command line in a scratch folder that holds the example graph as edges.csv."""
    monkeypatch.chdir(tmp_path)
    Path("edges.csv").write_bytes((Path(__file__).parents[2] / "examples/lesmis.csv").read_bytes())
    return lambda line: Run(main(line.split()), *capsys.readouterr())
