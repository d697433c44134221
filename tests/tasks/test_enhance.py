import numpy as np
import pytest
from graphs import cosines, from_dense, planted, within_and_across

import nodefold as nf


@pytest.fixture
def noisy():
    matrix, groups = planted()
    vectors = np.eye(4, 16)[groups] + np.random.default_rng(0).normal(size=(len(groups), 16))
    return nf.Embedding(np.arange(len(groups)), vectors), from_dense(matrix), groups


def separation(vectors, groups):
    within, across = within_and_across(vectors, groups)
    return (within - across).mean()


def test_noisy_vectors_improve(noisy):
    embedding, graph, groups = noisy
    assert separation(nf.enhance(embedding, graph).vectors, groups) > 3 * separation(
        embedding.vectors, groups
    )


def test_another_tools_file_is_matched_by_id(noisy, tmp_path):
    embedding, graph, _ = noisy
    order = np.random.default_rng(1).permutation(len(embedding))
    lines = [f"{node} " + " ".join(map(str, embedding.vectors[node])) for node in order]
    (tmp_path / "other.emb").write_text("\n".join([f"{len(order)} 16", *lines]))
    enhanced = nf.enhance(tmp_path / "other.emb", graph)
    assert enhanced.ids.tolist() == order.tolist()
    np.testing.assert_allclose(enhanced.vectors, nf.enhance(embedding, graph).vectors[order], atol=1e-4)


def test_no_node_of_either_source_is_lost(noisy, caplog):
    embedding, graph, groups = noisy
    enhanced = nf.enhance(nf.Embedding([999, *range(1, 160)], embedding.vectors), graph)
    assert enhanced.ids.tolist() == [999, *range(1, 160), 0]
    assert not enhanced[999].any()
    assert groups[enhanced.most_similar(0, k=1)[0][0]] == groups[0]
    assert len(caplog.messages) == 2


@pytest.mark.parametrize("factor", [1e-25, 1e25])
def test_the_scale_of_the_input_does_not_matter(noisy, factor):
    embedding, graph, _ = noisy
    scaled = nf.enhance(nf.Embedding(embedding.ids, embedding.vectors * factor), graph)
    np.testing.assert_allclose(
        cosines(scaled.vectors), cosines(nf.enhance(embedding, graph).vectors), atol=1e-4
    )


@pytest.mark.parametrize(
    ("ids", "vectors", "message"),
    [
        (["x"], [[1.0]], "share no id"),
        ([0, 1], [[1.0], [np.nan]], "vector of 1"),
        ([0], [[0.0]], "nothing to"),
    ],
)
def test_unusable_vectors_are_refused(noisy, ids, vectors, message):
    with pytest.raises(nf.InputError, match=message):
        nf.enhance(nf.Embedding(ids, vectors), noisy[1])


@pytest.mark.parametrize("shape", [(0, 2), (2, 0)])
def test_an_empty_embedding_is_refused(shape):
    with pytest.raises(nf.InputError, match="There are no vectors"):
        nf.enhance(nf.Embedding(range(shape[0]), np.zeros(shape)), [(0, 1)])
