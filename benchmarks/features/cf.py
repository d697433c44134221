"""`cf` beside implicit's ALS at 128 factors: the time of a fit, and Recall@20 over all users and all items."""

import argparse
import statistics
import tempfile
from pathlib import Path

import numpy as np
from scipy import sparse

from benchmarks.common.commands import REPOSITORY
from benchmarks.common.timing import hardware
from benchmarks.peers.measure import time_fits
from benchmarks.peers.rows import Fit
from nodefold.runtime.limits import usable_cores

SIDES = {
    "`cf`": Fit("nodefold", "embed", {"method": "cf"}),
    "implicit": Fit(
        "implicit", "als", {"factors": 128, "alpha": 30, "regularization": 100, "iterations": 15}
    ),
}
K = 20


def read_split(folder: Path) -> list[sparse.csr_matrix]:
    """Return the known and the hidden edges, as matrices of users by items."""
    parts = [
        np.loadtxt(folder / f"{part}.tsv.gz", int, skiprows=1, usecols=(0, 1)) for part in ("train", "test")
    ]
    shape = tuple(np.vstack(parts).max(axis=0) + 1)
    return [(sparse.csr_matrix((np.ones(len(each)), each.T), shape) > 0).astype(float) for each in parts]


def recall(vectors: np.ndarray, known: sparse.csr_matrix, hidden: sparse.csr_matrix) -> float:
    """Return the mean share of a user's hidden items that are among its K best by dot product, in percent."""
    users, items = np.split(vectors, [known.shape[0]])
    tested = np.flatnonzero((known.getnnz(axis=1) > 0) & (hidden.getnnz(axis=1) > 0))
    shares = []
    for rows in np.array_split(tested, 1 + len(tested) // 500):
        scores = users[rows] @ items.T
        scores[known[rows].nonzero()] = -np.inf
        hits = np.take_along_axis(hidden[rows].toarray(), np.argpartition(-scores, K)[:, :K], axis=1)
        shares.append(hits.sum(axis=1) / hidden[rows].getnnz(axis=1))
    return 100 * np.concatenate(shares).mean()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--splits",
        type=Path,
        default=REPOSITORY.parent / "shared" / "interactions",
        metavar="FOLDER",
        help="holds NAME/train.tsv.gz and NAME/test.tsv.gz, with integer ids (default: ../shared/interactions)",
    )
    parser.add_argument("--names", nargs="+", default=["gowalla", "amazon_sports"])
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--workers", type=int, default=usable_cores())
    options = parser.parse_args()
    print("| Graph | Tool | Recall@20 | Seconds | MB |\n|---|---|--:|--:|--:|")
    for name in options.names:
        known, hidden = read_split(options.splits / name)
        with tempfile.TemporaryDirectory(prefix="nodefold-benchmark-") as folder:
            matrix, small = f"{folder}/known.npz", f"{folder}/small.npz"
            sparse.save_npz(matrix, known, compressed=False)
            sparse.save_npz(small, known[:500], compressed=False)
            outputs = [f"{folder}/{seed}.npz" for seed in range(options.seeds)]
            for title, side in SIDES.items():
                time_fits(side, matrix, [small], [], options.workers)  # Fills the cache of compiled code.
                timing = time_fits(side, matrix, [small], outputs, options.workers)
                found = np.mean([recall(np.load(path)["vectors"], known, hidden) for path in outputs])
                cells = f"{found:.1f} | {statistics.median(timing['seconds']):.2f} | {timing['peak_mb']:.0f}"
                print(f"| `{name}` | {title} | {cells} |", flush=True)
    print(f"\n{hardware()}")
