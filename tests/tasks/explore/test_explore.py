import html
import sys
from xml.etree import ElementTree

import numpy as np
import pytest
from matplotlib.image import imread
from scipy.spatial import KDTree
from sklearn.metrics import adjusted_rand_score

import nodefold as nf


@pytest.mark.parametrize("layout", ["tsne", "pca"])
def test_nodes_outside_the_sample_land_among_their_own(blobs, layout):
    embedding, groups = blobs
    kept = groups < (4 if layout == "tsne" else 3)  # A plane is sure to keep only three groups apart.
    found = nf.explore(nf.Embedding(embedding.ids[kept], embedding.vectors[kept]), layout=layout, sample=150)
    beside = KDTree(found.positions).query(found.positions, k=[2])[1][:, 0]
    assert (groups[kept][beside] == groups[kept]).mean() > 0.97
    assert len(np.unique(found.positions, axis=0)) == kept.sum()
    assert adjusted_rand_score(groups[kept], [own[0] for own in found.labels]) > 0.95
    assert "a sample of 150 nodes" in found.notes[0]
    assert found.parameters["layout"] == layout


def test_the_page_depends_on_the_seed_and_not_on_the_workers(blobs):
    pages = [
        nf.explore(blobs[0], sample=60, **p).to_html() for p in ({"workers": 1}, {"workers": 2}, {"seed": 1})
    ]
    assert pages[0] == pages[1] != pages[2]


def test_sampling_and_isolated_nodes_are_announced(blobs, caplog):
    vectors = blobs[0].vectors * (np.arange(600) >= 100)[:, None]
    found = nf.explore(nf.Embedding(blobs[0].ids, vectors), max_nodes=50, layout="pca")
    assert len(found.ids) == 50
    assert found.ids.min() >= 100
    for text in (caplog.text, found.to_html()):
        assert "100 isolated" in text
        assert "sample of 50 of the 500 nodes" in text


@pytest.mark.parametrize("vectors", [[[1.0]], [[1, 0], [0, 1]], np.ones((12, 3)), 1e30 * np.eye(10)])
def test_awkward_vectors_get_a_map(vectors):
    found = nf.explore(nf.Embedding(range(len(vectors)), vectors))
    assert found.positions.shape == (len(vectors), 2)
    assert np.isfinite(found.positions).all()
    assert (found.neighbours[0] >= 0).all()
    assert found.title in found.to_html()


def test_groups_go_by_the_commonest_label_and_rare_ones_are_pooled(blobs, caplog):
    labels = {str(node): [f"rare{node}", "common"] for node in range(50)} | {"ghost": "common"}
    labels |= {str(node): f"rare{node}" for node in range(50, 80)}
    groups = nf.explore(blobs[0], labels, layout="pca").groups
    sizes = [(group.name, len(group.rows)) for group in groups]
    assert [sizes[0], *sizes[-2:]] == [("common", 50), ("(13 more)", 13), ("(no label)", 520)]
    assert len({group.colour for group in groups}) == len(groups)
    assert "1 has no vector: ghost" in caplog.text


def test_bipartite_ids_are_shown_with_their_side():
    embedding = nf.Embedding([("user", 7), ("item", 7)], np.eye(2))
    assert nf.explore(embedding, names={("item", 7): "Heat"}).names == ["user:7", "Heat"]


def test_a_picture_has_every_colour_of_the_legend(blobs, tmp_path):
    found = nf.explore(blobs[0], (blobs[0].ids, blobs[1]), layout="pca")
    found.save(tmp_path / "map.png")
    without_legend = (255 * imread(tmp_path / "map.png")[:, :900, :3]).round().astype(int) @ [
        1 << 16,
        1 << 8,
        1,
    ]
    assert all((without_legend == int(group.colour[1:], 16)).sum() > 1000 for group in found.groups)


def test_a_picture_draws_text_as_it_is(hostile_map, tmp_path):
    import matplotlib

    with matplotlib.rc_context({"svg.fonttype": "none"}):
        hostile_map.save(tmp_path / "map.svg")
    texts = list(ElementTree.parse(tmp_path / "map.svg").getroot().itertext())
    assert any(text.startswith(r"$\notacommand$ & $data") for text in texts)
    assert '_"quoted"   é (1)' in texts


def test_without_the_plot_extra_there_is_still_a_page(blobs, monkeypatch, caplog, tmp_path):
    for module in ("openTSNE", "matplotlib"):
        monkeypatch.setitem(sys.modules, module, None)
    found = nf.explore(blobs[0])
    found.save(tmp_path / "page.html")
    assert "Layout: PCA." in (tmp_path / "page.html").read_text(encoding="utf-8")
    assert "plot extra" in caplog.text
    with pytest.raises(nf.InputError, match="needs matplotlib"):
        found.save(tmp_path / "map.png")
    with pytest.raises(nf.InputError, match="needs openTSNE"):
        nf.explore(blobs[0], layout="tsne")


@pytest.mark.parametrize(
    ("vectors", "options", "message"),
    [
        (np.zeros((2, 2)), {}, "nothing to map"),
        ([[1, 0], [np.nan, 1]], {}, "not finite"),
        (np.eye(2), {"labels": {"x": 1}}, "labels share no id"),
        (np.eye(2), {"labels": {}}, "labels are empty"),
        (np.eye(2), {"layout": "umap"}, "layout must be one of"),
        (np.eye(2), {"k": 0}, "k must be at least 1"),
    ],
)
def test_mistakes_are_named(vectors, options, message):
    with pytest.raises(nf.InputError, match=message):
        nf.explore(nf.Embedding(["a", "b"], vectors), **options)


def test_an_embedding_displays_its_first_rows_as_text(hostile_map, blobs):
    shown = hostile_map.embedding._repr_html_()
    assert all(html.escape(node) in shown for node in hostile_map.ids)
    assert "<script" not in shown
    assert "</title>" not in shown
    assert "600 nodes, 16 dimensions" in blobs[0]._repr_html_()
    assert blobs[0]._repr_html_().count("<tr>") < 10
