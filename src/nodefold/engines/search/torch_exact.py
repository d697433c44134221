"""Exact nearest neighbours on tensors."""

import numpy as np
import torch
from torch import Tensor

from nodefold.errors import option
from nodefold.runtime import blocks, phase
from nodefold.runtime.torch_device import Device

GROUP = 64  # Groups of this many candidates are ranked by their best score first, which rules out most.
_SCORES = 2**27  # This many scores are held at once.
_PER_RANKED = 12  # Ranking a score takes the memory of this many.


def best_candidates(
    device: Device,
    queries: np.ndarray,
    candidates: np.ndarray,
    k: int,
    excluded: tuple[np.ndarray, np.ndarray],
) -> tuple[np.ndarray, np.ndarray]:
    """Return the rows and scores of each query's `k` highest dot products. Of equal ones the earlier row wins.

    Candidates come in whole groups. A pair with a row of NaN, or in the CSR arrays `excluded`, scores −∞.
    """
    groups = len(candidates) // GROUP
    per_query = len(candidates) + _PER_RANKED * (groups + GROUP * min(k, groups))
    size = max(1, min(len(queries), _SCORES // per_query))
    device.require_memory(
        4 * (candidates.size + size * (2 * per_query + queries.shape[1])),
        "Searching these vectors",
        f"Use {option('device', 'cpu')}.",
    )
    table = device.put(candidates)
    (indptr, banned) = excluded
    absent = device.put(np.where(np.isnan(candidates[:, 0]), -np.inf, 0), torch.float32)
    table.nan_to_num_(0)
    rows, scores = np.empty((len(queries), k), np.int64), np.empty((len(queries), k), np.float32)
    with phase("neighbours", len(queries)) as advance:
        for part in blocks(len(queries), size):
            block = torch.addmm(absent, device.put(np.nan_to_num(queries[part])), table.T)
            asking = np.repeat(np.arange(len(block)), np.diff(indptr[part.start : part.stop + 1]))
            unwanted = banned[indptr[part.start] : indptr[part.stop]]
            block.view(-1).index_fill_(
                0, device.put((asking * len(table) + unwanted)[unwanted >= 0]), -np.inf
            )
            leading = _best(block.unflatten(1, (groups, GROUP)).amax(2), min(k, groups)).sort(1).values
            members = (leading[:, :, None] * GROUP + device.arange(GROUP)).flatten(1)
            best = members.gather(1, _best(block.gather(1, members), k))
            rows[part], scores[part] = device.get(best), device.get(block.gather(1, best))
            advance(len(block))
    scores[np.isnan(queries[:, 0])] = -np.inf
    return rows, scores


def _best(scores: Tensor, k: int) -> Tensor:
    """Return the columns of each row's `k` highest. `topk` orders ties arbitrarily, so each key holds its column."""
    bits = (scores + 0.0).view(torch.int32).long()
    keys = (bits ^ (bits >> 31 & 0x7FFFFFFF)) * 2**32 - torch.arange(scores.shape[1], device=scores.device)
    return keys.topk(k).indices
