"""The ranker against dense heuristics on real graphs."""

import numpy as np
import pytest
from graphs import from_dense, shared_file

import nodefold as nf


@pytest.mark.parametrize(("name", "lead"), [("cora", 0.06), ("polblogs", 0.02), ("webkb_wisconsin", 0)])
def test_the_ranker_beats_the_best_heuristic(name, lead):
    whole = np.triu(nf.read_graph(shared_file(f"graphs/{name}/edges.tsv.gz")).to_scipy().toarray() > 0, 1)
    is_hidden = np.random.default_rng(0).random(whole.shape) < 0.1
    known, hidden = ((part | part.T).astype(np.float32) for part in (whole & ~is_hidden, whole & is_hidden))
    queries = np.flatnonzero(known.any(axis=1) & hidden.any(axis=1))

    def recall(picks):
        return np.mean(
            np.take_along_axis(hidden[queries], picks, 1).sum(axis=1) / hidden[queries].sum(axis=1)
        )

    degrees = np.maximum(known.sum(axis=1), 1)
    own, step = known[queries], known / np.sqrt(degrees)[:, None]
    ties_and_bans = 1e-6 * degrees - 1e9 * (own + np.eye(len(known))[queries])
    heuristics = [0, own / degrees @ known, own @ step @ step]
    best = max(recall(np.argsort(-(scores + ties_and_bans))[:, :20]) for scores in heuristics)
    assert recall(nf.links(from_dense(known), nodes=queries, k=20).rows) >= best + lead
