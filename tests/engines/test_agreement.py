"""The tensor engines against the CPU's."""

import networkx as nx
import numpy as np
import pytest
from devices import every_tensor_device
from graphs import cosines, from_dense, micro_f1, planted, ring, shared_file

import nodefold as nf
from nodefold.engines.linalg import Operator
from nodefold.engines.linalg.sparse import csr
from nodefold.runtime.device import open_device

pytestmark = every_tensor_device

FACTORISATIONS = [
    *(
        (name, {})
        for name in ("auto", "prone", "netmf", "mnmf", "grarep", "hope", "spectral", "arope", "fastrp")
    ),
    ("netmf", {"exact": False, "rank": 32, "propagate": True}),
    ("netmf", {"window_size": 1}),
    ("mnmf", {"start": "random", "communities": 4, "iterations": 30, "trial_sweeps": 10}),
]


@pytest.fixture(scope="module")
def graph():
    """Weighted communities, and components too small to factorise."""
    groups = nx.from_numpy_array(planted(size=60, weighted=True)[0])
    groups.add_edges_from([(500, 501), *ring(5, first=600)], weight=1.0)
    return nf.as_graph(groups)


def assert_same_cosines(found, expected):
    np.testing.assert_allclose(cosines(found.vectors), cosines(expected.vectors), atol=1e-3)


@pytest.mark.parametrize(("method", "given"), FACTORISATIONS, ids=str)
def test_factorisations_agree(graph, method, given, device):
    assert_same_cosines(*(nf.embed(graph, method, dimensions=16, device=d, **given) for d in (device, "cpu")))


@pytest.mark.parametrize("method", ["prone", "neu"])
def test_enhanced_vectors_agree(graph, method, device):
    noise = nf.Embedding(graph.ids, np.random.default_rng(0).normal(size=(graph.n_nodes, 12)))
    assert_same_cosines(*(nf.enhance(noise, graph, method=method, device=d) for d in (device, "cpu")))


@pytest.mark.parametrize("method", ["auto", "mnmf"])
def test_blocks_runs_and_pieces_of_hubs_join_up(graph, method, device, monkeypatch):
    for name, size in {"_BLOCK_VALUES": 900, "_RUN_ROWS": 70, "_RUN_ENTRIES": 1000, "_GRAM_ROWS": 7}.items():
        monkeypatch.setattr(f"nodefold.engines.linalg.backends.torch_backend.{name}", size)
    monkeypatch.setattr("nodefold.engines.linalg.torch_sums._LONGEST", 4)
    assert_same_cosines(*(nf.embed(graph, method, dimensions=16, device=d) for d in (device, "cpu")))


def test_operators_share_a_pattern_only_if_it_is_the_same(device):
    from nodefold.engines.linalg.backends.torch_backend import TorchBackend

    ops, values, indices = TorchBackend(open_device(device)), np.float32([1, 2, 3]), np.int32([0, 1, 2])
    matrix = csr(values, indices, np.array([0, 1, 2, 3]))
    operators = [
        Operator(matrix, rows=values),
        Operator(Operator.walk(matrix).formed(), columns=values),
        Operator(csr(values, indices, np.array([0, 2, 2, 3]))),
        Operator(csr(values, indices[[1, 2, 0]], np.array([0, 2, 2, 3]))),
    ]
    prepared = [*map(ops.prepare, operators)]
    assert prepared[0].runs is prepared[1].runs
    for operator, each in zip(operators, prepared, strict=True):
        found = ops.gather(ops.product(each, ops.tall(np.eye(3))))
        np.testing.assert_array_equal(found, operator.formed().toarray())


@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize(("p", "q"), [(1, 1), (0.25, 0.25), (0.5, 4), (1000, 0.001), (300, 200)])
def test_walks_are_the_same(p, q, weighted, directed, device, monkeypatch):
    monkeypatch.setattr("nodefold.engines.walks.torch_bias._MOST_TRIALS", 200)
    monkeypatch.setattr("nodefold.engines.walks.torch_walker._AT_ONCE", 100)
    matrix = planted(weighted=weighted)[0]
    graph = from_dense(np.triu(matrix) if directed else matrix, directed=directed)
    found, expected = (
        list(nf.random_walks(graph, p=p, q=q, num_walks=1, walk_length=12, device=d)) for d in (device, "cpu")
    )
    assert found == expected


def test_a_callers_settings_change_nothing_and_are_kept(graph, device):
    import torch

    def job():
        embedding = nf.embed(graph, dimensions=16, device=device)
        return embedding.vectors, nf.similar(embedding, device=device).cosines

    expected, place = job(), open_device(device).place
    torch.set_float32_matmul_precision("medium")
    torch.set_default_dtype(torch.float64)
    try:
        with torch.autocast(place.type):
            found = job()
        assert torch.get_float32_matmul_precision() == "medium"
    finally:
        torch.set_float32_matmul_precision("highest")
        torch.set_default_dtype(torch.float32)
    np.testing.assert_array_equal(found[0], expected[0])
    np.testing.assert_array_equal(found[1], expected[1])


def test_similar_lists_the_same_neighbours(device, monkeypatch):
    monkeypatch.setattr("nodefold.engines.search.torch_exact._SCORES", 10**6)
    embedding = nf.Embedding(range(1500), np.random.default_rng(0).normal(size=(1500, 9)))
    for options in ({}, {"to": [1, 2]}, {"among": range(0, 1500, 7)}):
        found, expected = (nf.similar(embedding, k=5, device=d, **options) for d in (device, "cpu"))
        np.testing.assert_array_equal(found.rows, expected.rows)
        np.testing.assert_allclose(found.cosines, expected.cosines, atol=1e-6)


@pytest.mark.parametrize("method", ["node2vec", "line"])
def test_classification_is_as_good(method, device):
    graph = nf.read_graph(shared_file("graphs/ppi/edges.tsv.gz"))
    found, expected = (
        micro_f1(nf.embed(graph, method, device=d), "ppi", train=0.5, scale_free=True)
        for d in (device, "cpu")
    )
    assert found > expected - 0.5
