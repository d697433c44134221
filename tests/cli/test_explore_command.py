import json
from pathlib import Path

import pytest


def test_a_page_and_a_picture_with_labels_and_names(nodefold):
    nodefold("embed edges.csv -o vectors.npz --method prone --dimensions 8")
    Path("labels.csv").write_text("node,label\nValjean,convict\nJavert,police\n")
    Path("names.csv").write_text('id,name\nValjean,"Valjean, Jean"\n')
    run = nodefold(
        "explore vectors.npz -o page.html --labels labels.csv --names names.csv --layout pca --json"
    )
    groups = {group["name"]: group["nodes"] for group in json.loads(run.out)["groups"]}
    assert groups == {"convict": 1, "police": 1, "(no label)": 75}
    assert "Valjean, Jean" in Path("page.html").read_text(encoding="utf-8")
    assert "Layout: t-SNE." in nodefold("explore vectors.npz -o map.png").err
    assert Path("map.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("-o map.docx", "must end in .html"),
        ("-o no/page.html", "no folder"),
        ("-o p.html --sample 1", "at least 10"),
    ],
)
def test_mistakes_are_found_before_the_vectors_are_read(nodefold, flags, message):
    run = nodefold(f"explore absent.npz {flags}")
    assert run.status == 2
    assert message in run.err
