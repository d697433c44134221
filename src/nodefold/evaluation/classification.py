"""Node classification, as the embedding papers score it."""

import os
from collections.abc import Iterable
from numbers import Integral, Real
from typing import Any

import numpy as np

from nodefold.embedding import Embedding
from nodefold.errors import InputError
from nodefold.evaluation.labelled import join_labels
from nodefold.evaluation.one_vs_rest import score_split
from nodefold.evaluation.reports import ClassificationReport, ShareScore
from nodefold.runtime import parallel_map, phase, threads
from nodefold.runtime.progress import advancer

_PROTOCOL = "one-vs-rest logistic regression, label counts known"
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
    workers: int | None = None,
) -> ClassificationReport:
    """Score how well the vectors predict the nodes' labels.

    On each of `repeats` random splits, one logistic regression per class (L2, C = 1) learns from the
    share `train` of the nodes, and every other node is given its k likeliest classes, where k is how many
    it really has. `train` may be several shares. `scale_free` reports the best of raw and unit-length
    rows at C = 1 and C = 10, so that the vectors' length decides nothing.

    `labels` is a path, a mapping from a node to its label or list of labels, or a pair of arrays
    (nodes, labels). Labelled nodes with a zero vector or with none are left out and counted.

    >>> embedding = Embedding(np.arange(40), np.tile(np.eye(2, dtype=np.float32), (20, 1)))
    >>> classify(embedding, {node: "odd" if node % 2 else "even" for node in range(40)}).micro_f1
    100.0
    """
    shares = _checked_shares(train)
    _require_integer("repeats", repeats, 1)
    _require_integer("seed", seed, 0)
    _require_integer("workers", 0 if workers is None else workers, 0)
    data = join_labels(embedding, labels)
    nodes, classes = data.membership.shape
    forms = _forms(data.vectors) if scale_free else {"raw": data.vectors}
    c_values = (1.0, 10.0) if scale_free else (1.0,)
    training_nodes = sum(_training_size(share, nodes) for share in shares)
    work = training_nodes * classes * repeats * len(forms) * len(c_values)
    with threads(workers), phase("Classifying", work):
        scores = [_score_share(forms, data.membership, share, repeats, seed, c_values) for share in shares]
    return ClassificationReport(
        protocol=_PROTOCOL + (", scale-free" if scale_free else ""),
        scores=tuple(scores),
        nodes=nodes,
        classes=classes,
        isolated=data.isolated,
        missing=data.missing,
        parameters={
            "train": shares,
            "repeats": int(repeats),
            "seed": int(seed),
            "scale_free": bool(scale_free),
        },
    )


def _score_share(
    forms: dict[str, np.ndarray],
    membership: Any,
    share: float,
    repeats: int,
    seed: int,
    c_values: tuple[float, ...],
) -> ShareScore:
    """Return the score of the form and the C with the highest mean Micro-F1."""
    nodes, classes = membership.shape
    advance = advancer()

    def run(task: tuple[str, int]) -> list[tuple[float, float]]:
        form, repeat = task
        order = np.random.default_rng([repeat, seed]).permutation(nodes)
        train, test = np.split(order, [_training_size(share, nodes)])
        return score_split(forms[form], membership, train, test, c_values, advance)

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


def _forms(vectors: np.ndarray) -> dict[str, np.ndarray]:
    """Return the vectors as given and, unless they are so already, with rows of unit length."""
    lengths = np.sqrt(np.einsum("ij,ij->i", vectors, vectors, dtype=np.float64))
    if np.allclose(lengths, 1, atol=1e-4):
        return {"raw": vectors}
    return {"raw": vectors, "unit": (vectors / lengths[:, None]).astype(np.float32)}


def _training_size(share: float, nodes: int) -> int:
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


def _require_integer(name: str, value: Any, minimum: int) -> None:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < minimum:
        raise InputError(f"{name} (--{name}) must be a whole number of at least {minimum}, not {value!r}.")
