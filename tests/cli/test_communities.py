import io
import json
from pathlib import Path

import polars as pl
import pytest

import nodefold as nf


def test_the_table_goes_to_standard_output_and_matches_python(nodefold):
    table = pl.read_csv(io.StringIO(nodefold("communities edges.csv --dimensions 8").out), separator="\t")
    found = nf.communities("edges.csv", dimensions=8)
    assert table.columns == ["node", "community", "strength"]
    assert table["node"].to_list() == found.ids.tolist()
    assert table["community"].to_list() == found.labels.tolist()
    assert table["strength"].to_list() == pytest.approx(found.strengths)


def test_the_report_has_the_members_unless_they_went_to_a_file(nodefold):
    report = json.loads(nodefold("communities edges.csv --communities 3 --json").out)
    assert (report["communities"], len(report["members"])) == (3, 77)
    assert report["modularity"] > 0.3
    assert "members" not in json.loads(nodefold("communities edges.csv --json -o out.parquet").out)
    assert pl.read_parquet("out.parquet").height == 77


def test_sides_get_a_column_and_isolated_nodes_no_community(nodefold):
    Path("two.csv").write_text("user,item,weight\n1,1,1\n2,1,1\n3,1,0\n")
    lines = nodefold("communities two.csv").out.splitlines()
    assert lines[0] == "side\tnode\tcommunity\tstrength"
    assert "user\t3\t\t" in lines


@pytest.mark.parametrize("flags", ["-o out.npz", "-o edges.csv", "--alpha 5 --orthogonality 1"])
def test_mistakes_are_refused_before_the_graph_is_read(nodefold, flags):
    run = nodefold(f"communities edges.csv {flags}")
    assert (run.status, len(run.err.splitlines())) == (2, 1)
