import graphs
import pytest


@pytest.mark.parametrize(("in_ci", "outcome"), [("1", pytest.fail.Exception), ("", pytest.skip.Exception)])
def test_a_missing_public_graph_fails_in_ci_and_skips_elsewhere(in_ci, outcome, tmp_path, monkeypatch):
    monkeypatch.setattr(graphs, "SHARED", tmp_path)
    monkeypatch.setenv("NODEFOLD_CI", in_ci)
    with pytest.raises((pytest.fail.Exception, pytest.skip.Exception), match=r"\.\./shared") as stopped:
        graphs.shared_file("graphs/cora/edges.tsv.gz")
    assert stopped.type is outcome
