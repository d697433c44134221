"""Node classification, as the embedding papers score it."""

import os
from collections.abc import Iterable
from numbers import Real
from typing import Any

import numpy as np

from nodefold.data.embedding import Embedding
from nodefold.errors import InputError
from nodefold.evaluation.checks import check_run
from nodefold.evaluation.classification_report import ClassificationReport, ShareScore
from nodefold.evaluation.labelled import LabelledVectors, join_labels
from nodefold.evaluation.one_vs_rest import score_split, split_bytes
from nodefold.runtime import current_workers, parallel_map, phase, threads
from nodefold.runtime.limits import budget, require_room
from nodefold.runtime.progress import advancer

# Above this many nodes × classes, threads share the work of one split instead of taking a split each.
# That keeps one copy of the training features in memory, and tasks short enough for Ctrl-C.
_LARGE_SPLIT_CELLS = 2**22


def classify(
    embedding: Embedding | str | os.PathLike[str],
    labels: Any,
    *,
    train: float | Iterable[float] = 0.5,
    repeats: int = 5,
    seed: int = 0,
    scale_free: bool = False,
    known_counts: bool = True,
    workers: int | None = None,
    memory: str | None = None,
) -> ClassificationReport:
    """Score how well the vectors predict the nodes' labels.

    On each of `repeats` random splits, one logistic regression per class (L2, C = 1) learns from the
    share `train` of the nodes, and every other node is given its k likeliest classes, where k is how many
    it really has. `train` may be several shares. `scale_free` reports the best of raw and unit-length
    rows at C = 1 and C = 10, so that the vectors' length decides nothing.

    With `known_counts=False` the classifier is not told k. A node gets its likeliest class, and any other
    above a threshold that is set on the training nodes.

    `labels` is a path, a mapping from a node to its label or list of labels, or a pair of arrays
    (nodes, labels). Labelled nodes with a zero vector or with none are left out and counted.
    A job that cannot stay within `memory`, such as "6GB", is refused.

    >>> embedding = Embedding(np.arange(40), np.tile(np.eye(2, dtype=np.float32), (20, 1)))
    >>> classify(embedding, {node: "odd" if node % 2 else "even" for node in range(40)}).micro_f1
    100.0
    """
    shares = _checked_shares(train)
    run = check_run(repeats, seed, workers)
    with threads(workers), budget(memory):
        return classify_joined(join_labels(embedding, labels), shares, scale_free, known_counts, **run)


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
    (micro, macro), (micro_std, macro_std) = f1.mean(axis=0).tolist(), f1.std(axis=0).tolist()
    return ShareScore(share, micro, micro_std, macro, macro_std, form, c)


def row_forms(vectors: np.ndarray) -> dict[str, np.ndarray]:
    """Return the vectors as given and, unless they are so already, with rows of unit length."""
    lengths = np.sqrt(np.einsum("ij,ij->i", vectors, vectors, dtype=np.float64))
    if np.allclose(lengths, 1, atol=1e-4):
        return {"raw": vectors}
    return {
        "raw": vectors,
        "unit": np.divide(vectors, lengths[:, None], out=np.empty(vectors.shape, np.float32)),
    }


def training_size(share: float, nodes: int) -> int:
    size = int(share * nodes)
    if size < 2:
        raise InputError(
            f"A training share of {share:g} is {size} of the {nodes:,} labelled nodes with a vector, "
            "and at least 2 are needed. Raise train (--train), or label more nodes."
        )
    return size


def _checked_shares(train: Any) -> list[float]:
    shares: list[Any] = list(train) if np.iterable(train) and not isinstance(train, str) else [train]
    if not shares or not all(isinstance(share, Real) and 0 < float(share) < 1 for share in shares):
        raise InputError(
            f"train (--train) must be one or more shares above 0 and below 1, such as 0.5, not {train!r}."
        )
    return [float(share) for share in shares]
