"""Node clustering by k-means, as M-NMF's paper scores it."""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np

from nodefold import __version__
from nodefold.engines.labels.one_vs_rest import row_forms
from nodefold.errors import InputError, counted
from nodefold.evaluation.display import Report, left_out, spread
from nodefold.io import VectorsLike
from nodefold.runtime import current_workers, parallel_map, phase, threads
from nodefold.runtime.docstrings import RESOURCE_ENTRIES, with_entries
from nodefold.runtime.limits import load_library, require_room
from nodefold.runtime.parameters import checked
from nodefold.tasks.checks import limited_to
from nodefold.tasks.labelled import LabelledVectors, join_labels
from nodefold.tasks.labels import LabelsLike

_PER_NODE = 100  # Bytes in each start of k-means.
_SCIKIT_LEARN = 1.3e8  # Bytes of the library.


@dataclass(frozen=True)
class ClusteringReport(Report):
    """The scores of `evaluate_clusters`. It prints as a table.

    Attributes
    ----------
    protocol : str
        How the scores were measured.
    accuracy, accuracy_std, nmi, nmi_std : float
        The means and standard deviations over the starts, in percent.
    nodes, classes : int
        The numbers of nodes and classes that were scored.
    isolated, missing : int
        The numbers of nodes that were left out because their vector is zero, or because they have none.
    multi_label : int
        The number of nodes that were left out because they have several labels.
    parameters : dict
        The arguments that the scores depend on.
    version : str
        The version of nodefold.

    Examples
    --------
    >>> import nodefold as nf
    >>> emb = nf.Embedding(list("abcd"), [[1, 0], [1, 0.1], [0, 1], [0.1, 1]])
    >>> report = nf.evaluate_clusters(emb, {"a": 0, "b": 0, "c": 1, "d": 1}, repeats=2)
    >>> report.nodes, report.nmi
    (4, 100.0)
    """

    protocol: str
    accuracy: float
    accuracy_std: float
    nmi: float
    nmi_std: float
    nodes: int
    classes: int
    isolated: int
    missing: int
    multi_label: int
    parameters: dict[str, Any]
    version: str = __version__

    def _context(self) -> list[str]:
        return [
            f"{self.nodes:,} nodes, {self.classes:,} classes, {counted(self.parameters['repeats'], 'start')}",
            *left_out(self.isolated, self.missing),
            *([f"Left out: {self.multi_label:,} with several labels"] if self.multi_label else []),
        ]

    def _table(self) -> list[list[str]]:
        return [
            ["Accuracy", "NMI"],
            [spread(self.accuracy, self.accuracy_std), spread(self.nmi, self.nmi_std)],
        ]


@with_entries(RESOURCE_ENTRIES)
def evaluate_clusters(
    embedding: VectorsLike,
    labels: LabelsLike,
    *,
    repeats: int = 20,
    seed: int = 0,
    unit_rows: bool = False,
    workers: int | None = None,
    memory: str | float | None = None,
) -> ClusteringReport:
    """Score how well k-means on the vectors finds the nodes' classes.

    There are as many clusters as classes. Accuracy is under the best one-to-one matching of clusters to classes.
    NMI is the mutual information divided by the mean of the two entropies.

    Parameters
    ----------
    embedding : Embedding or path
        The vectors, from any method or tool.
    labels : mapping, pair of arrays, or path
        A mapping from a node to its label or list of labels, two arrays ``(nodes, labels)``, or a file.
        Labelled nodes with a zero vector or with none are left out and counted.
        So are those with several labels.
    repeats : int, default 20
        The number of k-means++ starts.
    seed : int, default 0
        The random seed for the starts.
    unit_rows : bool, default False
        Scale every vector to length 1 first.
    {entries}

    Returns
    -------
    ClusteringReport
        Accuracy and NMI, in percent.

    Examples
    --------
    >>> import nodefold as nf
    >>> emb = nf.Embedding(list("abcd"), [[1, 0], [1, 0.1], [0, 1], [0.1, 1]])
    >>> nf.evaluate_clusters(emb, {"a": 0, "b": 0, "c": 1, "d": 1}, repeats=2).accuracy
    100.0
    """
    repeats = checked("repeats", repeats, int, low=1)
    seed = checked("seed", seed, int, low=0)
    with limited_to(workers, memory):
        data = join_labels(embedding, labels)
        load_library("sklearn.cluster", _SCIKIT_LEARN)
        # A copy of the vectors is scaled, and each start of k-means takes two more.
        at_once = min(current_workers(), repeats)
        per_start = 2 * data.vectors.nbytes + _PER_NODE * len(data.vectors)
        require_room(data.vectors.nbytes + at_once * per_start, "Clustering")
        vectors, truth = _with_one_label(data)
        classes = int(truth.max()) + 1
        require_room(16 * classes**2, f"Matching {classes:,} classes to clusters", "Use fewer classes.")
        if unit_rows:
            vectors = row_forms(vectors).get("unit", vectors)
        vectors /= np.abs(vectors).max()
        figures = _cluster(vectors, truth, repeats, seed, workers)
    accuracy, nmi = figures.mean(axis=0).tolist()
    accuracy_std, nmi_std = figures.std(axis=0).tolist()
    return ClusteringReport(
        protocol="k-means with one cluster for each class" + (", on unit rows" if unit_rows else ""),
        accuracy=accuracy,
        accuracy_std=accuracy_std,
        nmi=nmi,
        nmi_std=nmi_std,
        nodes=len(truth),
        classes=classes,
        isolated=data.isolated,
        missing=data.missing,
        multi_label=len(data.rows) - len(truth),
        parameters={"repeats": repeats, "seed": seed, "unit_rows": bool(unit_rows)},
    )


def _with_one_label(data: LabelledVectors) -> tuple[np.ndarray, np.ndarray]:
    """Return the vectors of the nodes that are in one class, and their classes, numbered from 0."""
    single = np.flatnonzero(np.diff(data.membership.indptr) == 1)
    classes, truth = np.unique(data.membership[single].indices, return_inverse=True)
    if len(classes) < 2:
        raise InputError(
            "Clustering scores only the nodes that have one label, and those cover fewer than two classes.",
            "Use classify for nodes with several labels.",
            "labels",
        )
    return data.vectors[single], truth


def _cluster(
    vectors: np.ndarray, truth: np.ndarray, repeats: int, seed: int, workers: int | None
) -> np.ndarray:
    """Return each start's accuracy and NMI, in percent."""
    from scipy.optimize import linear_sum_assignment
    from sklearn.cluster import KMeans
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.metrics.cluster import contingency_matrix, normalized_mutual_info_score
    from threadpoolctl import ThreadpoolController

    openmp = ThreadpoolController().select(user_api="openmp")

    def start(repeat: int) -> tuple[float, float]:
        with openmp.limit(limits=1):  # Threads within one start would make its sums depend on their number.
            model = KMeans(truth.max() + 1, n_init=1, random_state=(seed + repeat) % 2**32)
            clusters = model.fit_predict(vectors)
        table = contingency_matrix(truth, clusters)
        advance(1)
        matched = table[linear_sum_assignment(table, maximize=True)].sum()
        return matched / len(truth), normalized_mutual_info_score(truth, clusters)

    with threads(workers), phase("Clustering", repeats) as advance, warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)  # Too few distinct vectors show in the score.
        return 100 * np.array(parallel_map(start, range(repeats)))
