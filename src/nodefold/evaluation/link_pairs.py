"""Hidden edges against as many non-edges, as node2vec's paper scores them."""

import numpy as np

from nodefold.engines.labels.logistic import LogisticSolver, solver_bytes
from nodefold.evaluation.heuristics import heuristic_scores
from nodefold.evaluation.link_metrics import ranked
from nodefold.evaluation.pair_features import OPERATORS, pair_features
from nodefold.evaluation.split import Split
from nodefold.runtime import blocks, current_workers, parallel_map
from nodefold.runtime.limits import require_room

PROTOCOL = "hidden edges against as many non-edges; logistic regression fitted on half, scored on the rest"
# The most edges, and the most non-edges, to fit on. A few hundred weights need no more.
_MAX_FITTED_PAIRS = 25_000
_BLOCK_PAIRS = 1024
_PER_PAIR = 96  # Bytes of the scores, and of ranking them.


def pair_figures(
    split: Split, vectors: np.ndarray, k: int, seed: int
) -> dict[str, tuple[float, float, float]]:
    """Return AUC, average precision and hits@k of each operator and heuristic, on the half that is scored."""
    fitted, scored = halves(split, seed)
    scores = operator_scores(vectors, fitted, scored) | heuristic_scores(split.train, np.concatenate(scored))
    return ranked(scores, k)


def halves(split: Split, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the pairs to fit on and the pairs to score. Each is (hidden edges, non-edges) × pairs × 2 rows."""
    count = len(split.hidden_rows)
    order = np.random.default_rng([seed, 2]).permutation(count)
    pairs = np.stack([split.hidden_rows, split.non_edge_rows])[:, order]
    return pairs[:, : min(count // 2, _MAX_FITTED_PAIRS)], pairs[:, count // 2 :]


def operator_scores(vectors: np.ndarray, fitted: np.ndarray, scored: np.ndarray) -> dict[str, np.ndarray]:
    """Return each operator's scores of the `scored` edges, followed by those of the `scored` non-edges."""
    names = list(OPERATORS)
    count = 2 * fitted.shape[1]
    width = vectors.shape[1]
    fitting = min(current_workers(), len(names)) * (16 * count * width + solver_bytes(count, width))
    require_room(max(fitting, _PER_PAIR * 2 * scored.shape[1]), "Scoring the pairs")
    weights = parallel_map(lambda name: _fit_operator(vectors, fitted, name), names)
    pairs = np.concatenate(scored)

    def score(part: slice) -> list[np.ndarray]:
        first, second = vectors[pairs[part, 0]], vectors[pairs[part, 1]]
        return [OPERATORS[name](first, second) @ each for name, each in zip(names, weights, strict=True)]

    return dict(zip(names, np.hstack(parallel_map(score, blocks(len(pairs), _BLOCK_PAIRS))), strict=True))


def _fit_operator(vectors: np.ndarray, fitted: np.ndarray, operator: str) -> np.ndarray:
    features = pair_features(vectors, np.concatenate(fitted), operator)
    # One factor for all features, so that the vectors' length does not set the strength of the penalty.
    features /= np.sqrt(np.einsum("ij,ij->", features, features, dtype=np.float64) / len(features)) or 1
    targets = np.repeat([[True, False]], fitted.shape[1], axis=1)
    return LogisticSolver(features).fit(targets, 1.0)[0, :-1].astype(np.float32)
