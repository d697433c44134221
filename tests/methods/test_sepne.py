"""The separated factorisation against its dense statement, and embedding on request."""

import networkx as nx
import numpy as np
import pytest
from graphs import cosines, from_dense, micro_f1, planted, ring, shared_file, star, unit, within_and_across
from scipy.sparse import csr_array

import nodefold as nf
from nodefold.cli import main
from nodefold.methods.sepne.proximity import LowRank, Polynomial
from nodefold.methods.sepne.separated import Landmarks
from nodefold.methods.sepne.system import System

LANDMARKS, BLOCK, RANK, WEIGHT, RIDGE = np.arange(0, 60, 4), np.arange(1, 40, 2), 6, 0.7, 0.2
A = planted(size=15, inside=0.6, outside=0.25, weighted=True)[0]
P = A / A.sum(1, keepdims=True)


def first_stage(kind):
    """Return a dense M, and our first stage on it."""
    if kind == "low rank":
        left, right = np.random.default_rng(0).normal(size=(2, 60, 9)) / 4
        sides, m = (LowRank(left, right, LANDMARKS), LowRank(right, left, LANDMARKS)), left @ right.T
    else:
        both = csr_array(P), csr_array(P.T)
        sides = Polynomial(*both, kind, LANDMARKS), Polynomial(*both[::-1], kind, LANDMARKS)
        m = kind[0] * np.eye(60) + kind[1] * P + kind[2] * P @ P
    first = Landmarks(LANDMARKS, *sides, RANK)
    first.prepare(WEIGHT, RIDGE)
    return m, first


class Dense:
    """One block's problem, written out with the rest r formed."""

    def __init__(self, m):
        rest = np.setdiff1d(np.arange(60), [*LANDMARKS, *BLOCK])
        nodes = {"0": LANDMARKS, "i": BLOCK, "r": rest}
        self.m = {a + b: m[np.ix_(nodes[a], nodes[b])] for a in nodes for b in nodes}
        u, s, vt = np.linalg.svd(self.m["00"])
        self.phi, self.psi = u[:, :RANK] * np.sqrt(s[:RANK]), vt[:RANK].T * np.sqrt(s[:RANK])
        self.h = self.phi @ self.psi.T

    def objective(self, a, b):
        m, h = self.m, self.h
        local = [m["ii"] - a.T @ h @ b, m["0i"] - h @ b, m["i0"] - a.T @ h]
        far = [m["ir"] - a.T @ m["0r"], m["ri"] - m["r0"] @ b]
        return sum(
            factor * (x**2).sum() for factor, xs in ((1, local), (WEIGHT, far), (RIDGE, (a, b))) for x in xs
        )

    def best_a(self, c):
        m, t = self.m, self.phi @ c.T
        g = self.h @ self.h.T + WEIGHT * m["0r"] @ m["0r"].T + RIDGE * np.eye(len(t))
        return np.linalg.solve(g + t @ t.T, self.h @ m["i0"].T + WEIGHT * m["0r"] @ m["ir"].T + t @ m["ii"].T)

    def best_b(self, w):
        m, t = self.m, self.psi @ w.T
        g = self.h.T @ self.h + WEIGHT * m["r0"].T @ m["r0"] + RIDGE * np.eye(len(t))
        return np.linalg.solve(g + t @ t.T, self.h.T @ m["0i"] + WEIGHT * m["r0"].T @ m["ri"] + t @ m["ii"])


every_proximity = pytest.mark.parametrize("kind", [(1, 1, 0), (0, 1, 1), "low rank"], ids=str)


@every_proximity
def test_each_sweep_is_the_dense_one_and_the_objective_never_rises(kind):
    m, first = first_stage(kind)
    dense = Dense(m)
    b, history = np.zeros((len(LANDMARKS), len(BLOCK))), [np.inf]
    for sweeps in range(1, 8):
        a = dense.best_a(b.T @ dense.psi)
        b = dense.best_b(a.T @ dense.phi)
        w, c = first.solve(BLOCK, sweeps)
        np.testing.assert_allclose(w @ first.psi.T, a.T @ dense.h, atol=1e-8)
        np.testing.assert_allclose(first.phi @ c.T, dense.h @ b, atol=1e-8)
        history.append(dense.objective(a, b))
    assert (np.diff(history) <= 1e-12).all()


@every_proximity
def test_the_end_has_zero_gradient(kind):
    m, first = first_stage(kind)
    dense, (w, c) = Dense(m), first.solve(BLOCK, 500)
    signs = np.sign((dense.phi * first.phi).sum(0))
    a, b = dense.best_a(c * signs), dense.best_b(w * signs)
    for da, db in 1e-5 * np.random.default_rng(0).normal(size=(10, 2, *a.shape)):
        assert abs(dense.objective(a + da, b + db) - dense.objective(a - da, b - db)) / 2e-5 < 1e-6


@pytest.mark.parametrize("kind", [(1, 1, 0), (0, 1, 1)], ids=str)
def test_it_reconstructs_better_than_nystrom(kind):
    m, first = first_stage(kind)
    others = np.setdiff1d(np.arange(60), LANDMARKS)
    w, c = nf.separated_factorisation(csr_array(m), LANDMARKS, np.array_split(others, 3), RANK)
    left, right = (first.nystrom(np.arange(60), side) for side in (0, 1))
    u, s, vt = np.linalg.svd(m[np.ix_(LANDMARKS, LANDMARKS)])
    np.testing.assert_allclose(
        left @ right.T, m[:, LANDMARKS] @ (vt[:RANK].T / s[:RANK]) @ u[:, :RANK].T @ m[LANDMARKS], atol=1e-8
    )
    assert np.linalg.norm(m - w @ c.T) < np.linalg.norm(m - left @ right.T)


def test_any_sparse_matrix_will_do():
    rng = np.random.default_rng(0)
    matrix = rng.normal(size=(30, 3)) @ rng.normal(size=(3, 50))
    w, c = nf.separated_factorisation(
        csr_array(matrix), range(8), [range(8, 25), range(25, 50)], 3, regularisation=1e-6
    )
    np.testing.assert_allclose(w @ c.T, matrix, atol=1e-3)
    with pytest.raises(nf.InputError, match="at most once"):
        nf.separated_factorisation(csr_array(matrix), [0, 1], [[1, 2]], 2)


@pytest.mark.parametrize(
    "given",
    [
        {"proximity": "I+P"},
        {"landmark_rule": "degree"},
        {"partition": "random", "block_size": 30},
        {"partition": "louvain", "block_size": 30},
        {"partition": "requested", "block_size": 30},
        {"high_order": "neu"},
        {"high_order": "arope"},
        {"global_weight": 0},
    ],
    ids=str,
)
def test_every_option_finds_planted_groups(given):
    matrix, groups = planted()
    within, across = within_and_across(
        nf.SepNE(dimensions=4, landmarks=40, **given).fit_transform(from_dense(matrix)), groups
    )
    assert (within > across).mean() > 0.95


@pytest.mark.parametrize("method", [nf.SepNE, nf.Nystrom])
def test_later_nodes_share_the_space_and_earlier_ones_keep_their_vectors(method):
    matrix, groups = planted()
    model = method(dimensions=4, landmarks=40).fit(from_dense(matrix), nodes=["9", *range(0, 160, 2), 9])
    assert model.embedding_.ids.tolist() == [9, *range(0, 160, 2)]
    everyone = model.transform(range(160))
    np.testing.assert_array_equal(everyone[model.embedding_.ids], model.embedding_.vectors)
    assert (groups[::2][cosines(everyone)[1::2, ::2].argmax(axis=1)] == groups[1::2]).mean() > 0.9
    with pytest.raises(nf.UnknownNodeError, match="nobody"):
        model.embed([3, "nobody"])


def test_a_far_node_follows_its_nearest_reached_nodes():
    graph = nx.barbell_graph(12, 21)
    model = nf.SepNE(dimensions=4, landmarks=20, proximity="I+P").fit(graph, nodes=[18, 26, 0, 44])
    assert model.unreached_ == 0.5
    similar = unit(model.transform([18, 26])) @ unit(model.transform([13, 31])).T
    assert 0.9 < np.diag(similar).min() <= np.diag(similar).max() < 0.9999
    assert np.diag(similar[::-1]).max() < 0.5


def test_a_hub_does_not_make_p_squared_dense():
    model = nf.SepNE(dimensions=4, landmarks=8, proximity="P+P2", block_size=500)
    assert model.fit_transform(np.array(star(200_000)), nodes=range(100, 1100)).any(axis=1).all()


@pytest.mark.parametrize(("name", "floor"), [("wiki", 66), ("cora", 81), ("citeseer", 57)])
def test_quality_floor(name, floor):
    assert micro_f1(nf.embed(shared_file(f"graphs/{name}/edges.tsv.gz"), "sepne"), name) >= floor


def test_nodes_from_a_file(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "g.csv").write_text("".join(f"{a},{b}\n" for a, b in ring(30)))
    for listed, status in (("12\n3\n", 0), ("12\n99\n", 2)):
        (tmp_path / "wanted.txt").write_text(listed)
        assert (
            main(["embed", "g.csv", "--method", "sepne", "--nodes", "wanted.txt", "-o", "out.npz"]) == status
        )
    assert "99 is not among" in capsys.readouterr().err
    assert nf.load("out.npz").ids.tolist() == [12, 3]


@pytest.mark.parametrize("ridge", [0.1, 1e-9])
@pytest.mark.parametrize("touched", [0, 5, 40])
def test_a_blocks_system_has_one_solution_however_few_landmarks_it_touches(touched, ridge):
    random = np.random.default_rng(0)
    own, others, right = random.random((30, 40)), random.random((60, 40)), random.random((40, 3))
    own[:, random.permutation(40)[touched:]] = 0
    system = System(others.T @ others + 0.8 * own.T @ own, right, 0.8, ridge)
    expected = np.linalg.solve(others.T @ others + ridge * np.eye(40), right)
    np.testing.assert_allclose(system.solve(csr_array(own)), expected, atol=1e-9)
