import gzip
import subprocess

from benchmarks.common.commands import REPOSITORY, benchmark_command


def test_an_experiment_prints_its_table_and_draws_its_plot(tmp_path):
    (tmp_path / "lesmis").mkdir()
    edges = (REPOSITORY / "examples/lesmis.csv").read_bytes().replace(b",", b"\t")
    (tmp_path / "lesmis/edges.tsv.gz").write_bytes(gzip.compress(edges))
    folders = ["--graphs", tmp_path, "--images", tmp_path]
    command = benchmark_command("papers", *folders, "node2vec-lesmis", "prone-stages")
    run = subprocess.run(command, capture_output=True, encoding="utf-8")
    modularities = [float(line.split("|")[3]) for line in run.stdout.splitlines() if line.startswith("| 6 |")]
    assert len(modularities) == 2
    assert min(modularities) > 0.45
    assert (tmp_path / "node2vec-lesmis.png").exists()
    # The second experiment's graphs are absent.
    assert run.returncode == 1
    assert run.stderr.strip().endswith("Check --graphs.")
