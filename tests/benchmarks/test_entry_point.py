import re
import subprocess
import sys

import pytest
from devices import needs_torch

from benchmarks.__main__ import BENCHMARKS, main
from benchmarks.common.commands import REPOSITORY


@pytest.mark.parametrize(("words", "status"), [([], 0), (["absent"], 2)])
def test_without_a_known_name_the_names_are_listed(words, status):
    command = [sys.executable, "-m", "benchmarks", *words]
    done = subprocess.run(command, cwd=REPOSITORY, capture_output=True, encoding="utf-8")
    assert done.returncode == status
    assert re.findall(r"(?m)^  (\w+)", done.stderr if status else done.stdout) == list(BENCHMARKS)


@pytest.mark.parametrize(
    "name", [pytest.param(name, marks=[needs_torch] * (name == "gpu")) for name in BENCHMARKS]
)
def test_each_benchmark_starts(name, monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", ["benchmarks", name, "--help"])
    with pytest.raises(SystemExit, match="0"):
        main()
    assert capsys.readouterr().out.startswith("usage: ")


def test_the_docs_name_only_benchmarks_that_exist():
    pages = [*REPOSITORY.glob("docs/**/*.md"), REPOSITORY / "benchmarks/README.md"]
    text = "".join(page.read_text(encoding="utf-8") for page in pages)
    assert set(re.findall(r"python -m benchmarks ([a-z]+)", text)) <= set(BENCHMARKS)
    assert "python benchmarks/" not in text
