"""Micro-F1 of every side's vectors, on the same nodes and the same splits."""

from pathlib import Path

import numpy as np

from nodefold.data.embedding import Embedding
from nodefold.data.nodes import Nodes
from nodefold.evaluation import classify
from nodefold.io import read_labels


def micro_f1_on_shared_nodes(
    outputs: list[list[Path]], ids: np.ndarray, labels: Path, train: float
) -> list[list[float]]:
    """Score each side's file for each seed, on the nodes that have a usable vector in all of the files."""
    known = common_labels(labels)
    shared = np.all([_usable(_vectors(path, ids)) for paths in outputs for path in paths], axis=0)

    def score(path: Path) -> float:
        embedding = Embedding(ids[shared], _vectors(path, ids)[shared])
        return classify(embedding, known, train=train, scale_free=True).micro_f1

    return [[score(path) for path in paths] for paths in outputs]


def common_labels(path: Path) -> tuple[np.ndarray, np.ndarray]:
    """Return nodes and labels. Of thousands of communities, only the 20 largest are kept."""
    nodes, labels = read_labels(path)
    names, sizes = np.unique(labels, return_counts=True)
    kept = np.isin(labels, names[np.argsort(-sizes)[: 20 if len(names) > 1000 else None]])
    return nodes[kept], labels[kept]


def _vectors(path: Path, ids: np.ndarray) -> np.ndarray:
    """Return a file's vectors in the order of `ids`. A file that names no ids is in that order already."""
    with np.load(path) as stored:
        vectors = stored["vectors"].astype(np.float32)
        if "ids" not in stored:
            return vectors
        rows = Nodes.of(stored["ids"]).find(ids)
    return np.where(rows[:, None] >= 0, vectors[rows], 0)


def _usable(vectors: np.ndarray) -> np.ndarray:
    return np.isfinite(vectors).all(axis=1) & vectors.any(axis=1)
