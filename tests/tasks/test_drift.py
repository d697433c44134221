import numpy as np
import pytest

import nodefold as nf


@pytest.mark.parametrize("width", [8, 12])
def test_only_the_nodes_that_moved_have_drift(width):
    rng = np.random.default_rng(0)
    vectors = rng.standard_normal((200, 8))
    later = vectors.copy()
    later[10:30], later[30] = rng.standard_normal((20, 8)), 0
    turned = 3 * later @ np.linalg.qr(rng.standard_normal((width, 8)))[0].T
    found = nf.drift(
        nf.Embedding(range(199), vectors[:199]), nf.Embedding(map(str, range(199, 1, -1)), turned[:1:-1])
    )
    assert sorted(map(int, found.ids[:20])) == list(range(10, 30))
    assert found.distances[20] < 1e-4
    assert (found.added.tolist(), found.removed.tolist(), found.isolated) == (["199"], [0, 1], 1)
    np.testing.assert_allclose(found.aligned["199"], 3 * vectors[199], atol=0.01)


def test_too_little_in_common(caplog):
    emb = nf.Embedding(list("ab"), np.eye(2))
    with pytest.raises(nf.InputError, match="share no id"):
        nf.drift(emb, nf.Embedding(list("cd"), np.eye(2)))
    with pytest.raises(nf.InputError, match="b is not finite"):
        nf.drift(emb, nf.Embedding(list("ab"), [[1, 0], [np.nan, 0]]))
    nf.drift(emb, emb)
    assert "only 2 shared nodes" in caplog.text


def test_a_sample_of_many_nodes_fixes_the_rotation_for_all():
    random = np.random.default_rng(0)
    vectors = random.normal(size=(140_001, 4))
    moved = vectors @ np.linalg.qr(random.normal(size=(4, 4)))[0]
    moved[-1] *= -1
    found = nf.drift(*(nf.Embedding(np.arange(len(vectors)), each) for each in (vectors, moved)))
    assert found.ids[0] == 140_000
    assert found.distances[1] < 1e-4
