"""node2vec's case study: q = 0.5 is said to find communities, and q = 2 roles."""

import networkx as nx
import numpy as np
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score, r2_score

from benchmarks.papers.lab import UNWEIGHTED, Lab, print_table
from nodefold.engines.graphs.leiden import modularity
from nodefold.fitting.adjacency import adjacency_matrix

GRAPH = "lesmis" + UNWEIGHTED
PICTURED = {0.5: 6, 2: 3}  # The number of clusters for each q.
SEEDS = range(5)


def case_study(lab: Lab) -> None:
    """k-means on Les Misérables in 16 dimensions, the mean of 5 seeds"""
    head = [
        "Clusters",
        "q",
        "Modularity",
        "R² of log degree",
        "ARI with another seed",
        "ARI with the other q",
    ]
    print_table(head, (_row(lab, count, q) for count in PICTURED.values() for q in PICTURED), 2)
    graph = nx.from_scipy_sparse_array(lab.graph(GRAPH).to_scipy())
    positions, sizes = nx.kamada_kawai_layout(graph), [12 + 4 * degree for _, degree in graph.degree]
    with lab.figure("node2vec-lesmis", 1, 2) as panels:
        for axes, (q, count) in zip(panels, PICTURED.items(), strict=True):
            colours = [f"C{cluster}" for cluster in _clusters(lab, count, q, 0)]
            nx.draw(graph, positions, axes, node_color=colours, node_size=sizes, edge_color="0.8", width=0.6)
            axes.set_title(f"q = {q}, {count} clusters")


def _row(lab: Lab, count: int, q: float) -> list:
    adjacency = adjacency_matrix(lab.graph(GRAPH))
    runs, other_q = ([_clusters(lab, count, bias, seed) for seed in SEEDS] for bias in (q, 1 / q))
    return [
        count,
        str(q),
        np.mean([modularity(adjacency, run) for run in runs]),
        np.mean([_explained(np.log(np.diff(adjacency.indptr)), run) for run in runs]),
        *(
            np.mean([adjusted_rand_score(runs[s], others[s - 1]) for s in SEEDS])
            for others in (runs, other_q)
        ),
    ]


def _clusters(lab: Lab, count: int, q: float, seed: int) -> np.ndarray:
    vectors = lab.vectors(GRAPH, "node2vec", preset="paper", dimensions=16, q=q, seed=seed).vectors
    return KMeans(count, n_init=10, random_state=0).fit_predict(vectors)


def _explained(values: np.ndarray, clusters: np.ndarray) -> float:
    """Clusters of roles would set hubs apart from the periphery, and so explain degree."""
    return r2_score(values, (np.bincount(clusters, values) / np.bincount(clusters))[clusters])
