"""Classification by nine methods, beside the table of CogDL (Cen et al., WWW 2023)."""

import numpy as np
from sklearn.preprocessing import normalize
from sklearn.utils.extmath import randomized_svd

import nodefold as nf
from benchmarks.papers.lab import UNWEIGHTED, Lab, print_table
from benchmarks.papers.node2vec import BEST_BIAS

SHARES = {"ppi": 0.5, "wikipedia": 0.5, "blogcatalog": 0.5, "dblp": 0.05}
PUBLISHED = {
    "netmf": (23.73, 57.42, 42.47, 56.72),
    "prone": (24.60, 56.06, 41.16, 56.85),
    "netsmf": (23.88, 53.81, 40.62, 59.76),
    "node2vec": (20.67, 54.59, 40.16, 57.36),
    "deepwalk": (20.74, 49.53, 40.48, 57.54),
    "line": (21.82, 52.46, 38.06, 49.78),
    "spectral": (22.48, 49.35, 41.41, 43.68),
    "hope": (21.43, 54.04, 33.99, 56.15),
    "grarep": (20.60, 54.37, 33.48, 52.76),
}
COLUMNS = ["ppi", "wikipedia", "wikipedia" + UNWEIGHTED, "blogcatalog", "dblp"]


def classification(lab: Lab) -> None:
    """Micro-F1: ours / ours scale-free (published)"""
    rows = ([f"`{method}`", *(_cell(lab, name, method) for name in COLUMNS)] for method in PUBLISHED)
    print_table(["Method", *COLUMNS], rows)


def gaps(lab: Lab) -> None:
    """Micro-F1 with our baselines changed towards CogDL's"""

    def changed(method: str, **parameters):
        return lambda name: lab.vectors(name, method, **parameters)

    def unit(embed, parts: int):
        return lambda name: _unit_parts(embed(name), parts)

    longer = {"preset": "paper", "num_walks": 40, "window_size": 5}
    variants = [
        ("netmf", "Window 1", changed("netmf", window_size=1), ["wikipedia"]),
        ("prone", "20 power iterations", changed("prone", iterations=20), ["dblp"]),
        ("deepwalk", "40 walks, window 5", changed("deepwalk", **longer), ["blogcatalog"]),
        ("node2vec", "40 walks, window 5", changed("node2vec", **longer), ["wikipedia"]),
        ("line", "First order only", changed("line", order="first"), ["wikipedia", "blogcatalog"]),
        ("spectral", "SVD of D^−½AD^−½, unit rows", lambda name: _normalised_svd(lab.graph(name)), SHARES),
        ("hope", "Each half at unit length", unit(changed("hope"), 2), SHARES),
        ("grarep", "No powers of P", lambda name: _without_powers(lab.graph(name)), SHARES),
    ]
    rows = (
        [f"`{method}`", change, name, micro_f1(lab, name, embed(name)), published(name, method)]
        for method, change, embed, names in variants
        for name in names
    )
    print_table(["Method", "Change", "Graph", "Ours", "Published"], rows)


def _unit_parts(embedding: nf.Embedding, parts: int) -> nf.Embedding:
    return nf.Embedding(embedding.ids, np.hstack(list(map(normalize, np.hsplit(embedding.vectors, parts)))))


def _normalised_svd(graph: nf.Graph) -> nf.Embedding:
    """Unlike an eigenmap, this keeps the eigenvalues near −1 too."""
    adjacency = graph.to_scipy()
    roots = np.sqrt(adjacency.sum(axis=1))
    return nf.Embedding(graph.ids, _unit_factor(adjacency / roots / roots[:, None], 128))


def _without_powers(graph: nf.Graph) -> nf.Embedding:
    """CogDL's GraRep takes each step's logarithm of the last step's result, where P^s was meant."""
    step = normalize(graph.to_scipy(), "l1")
    matrix, arrivals, parts = step.copy(), np.ones(graph.n_nodes), []
    for rank in (28, 25, 25, 25, 25):
        arrivals = arrivals @ step
        matrix.data = np.log(np.maximum(1, graph.n_nodes * matrix.data / arrivals[matrix.indices]))
        parts.append(_unit_factor(matrix, rank))
    return nf.Embedding(graph.ids, np.hstack(parts))


def _unit_factor(matrix, rank: int) -> np.ndarray:
    left, values, _ = randomized_svd(matrix.tocsr().astype(np.float32), rank, n_iter=10, random_state=0)
    return normalize(left * np.sqrt(values))


def published(name: str, method: str) -> float:
    return PUBLISHED[method][list(SHARES).index(name.removesuffix(UNWEIGHTED))]


def micro_f1(lab: Lab, name: str, embedding, scale_free: bool = False) -> float:
    share = SHARES[name.removesuffix(UNWEIGHTED)]
    return lab.classify(name, embedding, train=share, scale_free=scale_free).micro_f1


def _cell(lab: Lab, name: str, method: str) -> str:
    if (name, method) == ("dblp", "grarep"):  # Its n×n matrices would take 32 GB.
        return f"not run ({published(name, method):.1f})"
    embedding = _vectors(lab, name, method)
    plain, scale_free = (micro_f1(lab, name, embedding, flag) for flag in (False, True))
    return f"{plain:.1f} / {scale_free:.1f} ({published(name, method):.1f})"


def _vectors(lab: Lab, name: str, method: str):
    if method == "netsmf":  # There is no NetSMF here. The sketch is our way to approximate the same matrix.
        return lab.vectors(name, "netmf", **({} if name == "dblp" else {"exact": False}))
    bias = BEST_BIAS.get(name.removesuffix(UNWEIGHTED), {}) if method == "node2vec" else {}
    return lab.vectors(name, method, **bias)
