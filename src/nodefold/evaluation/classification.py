"""Node classification, as the embedding papers score it."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from nodefold.engines.labels.one_vs_rest import row_forms, score_split, split_bytes
from nodefold.errors import InputError, option_name
from nodefold.evaluation.classification_report import ClassificationReport, ShareScore
from nodefold.io import VectorsLike
from nodefold.runtime import current_workers, parallel_map, phase
from nodefold.runtime.docstrings import RESOURCE_ENTRIES, with_entries
from nodefold.runtime.limits import require_room
from nodefold.runtime.parameters import checked
from nodefold.runtime.progress import advancer
from nodefold.tasks.checks import limited_to
from nodefold.tasks.labelled import LabelledVectors, join_labels
from nodefold.tasks.labels import LabelsLike

# Above this many nodes × classes, threads share the work of one split instead of taking a split each.
# That keeps one copy of the training features in memory, and tasks short enough for Ctrl-C.
_LARGE_SPLIT_CELLS = 2**22


@with_entries(RESOURCE_ENTRIES)
def classify(
    embedding: VectorsLike,
    labels: LabelsLike,
    *,
    train: float | Iterable[float] = 0.5,
    repeats: int = 5,
    seed: int = 0,
    scale_free: bool = False,
    known_counts: bool = True,
    workers: int | None = None,
    memory: str | float | None = None,
) -> ClassificationReport:
    """Score how well the vectors predict the nodes' labels.

    On each random split, one logistic regression per class (L2, C = 1) learns from the training nodes. Every other
    node is given its k likeliest classes, where k is how many it really has.

    Parameters
    ----------
    embedding : Embedding or path
        The vectors, from any method or tool.
    labels : mapping, pair of arrays, or path
        A mapping from a node to its label or list of labels, two arrays ``(nodes, labels)``, or a file.
        Labelled nodes with a zero vector or with none are left out and counted.
    train : float or sequence of float, default 0.5
        The share of the labelled nodes to train on, or several shares.
    repeats : int, default 5
        The number of random splits at each share.
    seed : int, default 0
        The random seed for the splits.
    scale_free : bool, default False
        Report the best of raw and unit-length rows at C = 1 and C = 10, so that the vectors' length does not matter.
    known_counts : bool, default True
        Tell the classifier k. Otherwise a node gets its likeliest class, and any other above a threshold
        that is set on the training nodes.
    {entries}

    Returns
    -------
    ClassificationReport
        Micro-F1 and Macro-F1 at each share, in percent.

    Examples
    --------
    >>> import nodefold as nf
    >>> emb = nf.Embedding(range(40), [[1, 0], [0, 1]] * 20)
    >>> report = nf.classify(emb, {node: "odd" if node % 2 else "even" for node in range(40)})
    >>> report.micro_f1
    100.0
    """
    shares = checked("train", train, Sequence[float], above=0, below=1)
    repeats = checked("repeats", repeats, int, low=1)
    seed = checked("seed", seed, int, low=0)
    with limited_to(workers, memory):
        return classify_joined(
            join_labels(embedding, labels), shares, scale_free, known_counts, repeats, seed
        )


def classify_joined(
    data: LabelledVectors, shares: list[float], scale_free: bool, known_counts: bool, repeats: int, seed: int
) -> ClassificationReport:
    """Run `classify` on checked arguments."""
    nodes, classes = data.membership.shape
    at_once = (
        1 if nodes * classes > _LARGE_SPLIT_CELLS else min(current_workers(), repeats * (1 + scale_free))
    )
    splits = at_once * split_bytes(
        training_size(max(shares), nodes), data.vectors.shape[1], classes, at_once == 1
    )
    require_room(splits + data.vectors.nbytes * scale_free, "Classifying")
    forms = row_forms(data.vectors) if scale_free else {"raw": data.vectors}
    c_values = (1.0, 10.0) if scale_free else (1.0,)
    training_nodes = sum(training_size(share, nodes) for share in shares)
    work = training_nodes * classes * repeats * len(forms) * len(c_values)
    with phase("Classifying", work):
        scores = [
            _score_share(forms, data.membership, share, repeats, seed, c_values, known_counts)
            for share in shares
        ]
    return ClassificationReport(
        protocol=f"one-vs-rest logistic regression, label counts {'known' if known_counts else 'unknown'}"
        + (", scale-free" if scale_free else ""),
        scores=tuple(scores),
        nodes=nodes,
        classes=classes,
        isolated=data.isolated,
        missing=data.missing,
        parameters={
            "train": shares,
            "repeats": repeats,
            "seed": seed,
            "scale_free": bool(scale_free),
            "known_counts": bool(known_counts),
        },
    )


def _score_share(
    forms: dict[str, np.ndarray],
    membership: Any,
    share: float,
    repeats: int,
    seed: int,
    c_values: tuple[float, ...],
    known_counts: bool,
) -> ShareScore:
    """Return the score of the form and the C with the highest mean Micro-F1."""
    nodes, classes = membership.shape
    advance = advancer()

    def run(task: tuple[str, int]) -> list[list[tuple[float, float]]]:
        form, repeat = task
        order = np.random.default_rng([repeat, seed]).permutation(nodes)
        train, test = np.split(order, [training_size(share, nodes)])
        return score_split(forms[form], membership, train, [test], c_values, advance, known_counts)

    tasks = [(form, repeat) for form in forms for repeat in range(repeats)]
    results = list(map(run, tasks)) if nodes * classes > _LARGE_SPLIT_CELLS else parallel_map(run, tasks)
    f1 = np.reshape(results, (len(forms), repeats, len(c_values), 2))
    candidates = [
        _summarise(f1[form_index, :, c_index], share, form, c)
        for form_index, form in enumerate(forms)
        for c_index, c in enumerate(c_values)
    ]
    return max(candidates, key=lambda score: (score.micro_f1, score.macro_f1))


def _summarise(f1: np.ndarray, share: float, form: str, c: float) -> ShareScore:
    micro, macro = f1.mean(axis=0).tolist()
    micro_std, macro_std = f1.std(axis=0).tolist()
    return ShareScore(share, micro, micro_std, macro, macro_std, form, c)


def training_size(share: float, nodes: int) -> int:
    size = int(share * nodes)
    if size < 2:
        raise InputError(
            f"A training share of {share:g} is {size} of the {nodes:,} labelled nodes with a vector, "
            "and at least 2 are needed.",
            f"Raise {option_name('train')}, or label more nodes.",
            "train",
        )
    return size
