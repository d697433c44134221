"""Exact nearest neighbours on tensors."""

import numpy as np
import torch
from torch import Tensor

from nodefold.runtime import blocks, phase
from nodefold.runtime.torch_device import Device

GROUP = 64  # Candidates that are first judged by their best, which saves ranking most of the scores.
_SCORES, _PER_RANKED = 2**27, 12  # Held at once; and what one that is ranked costs, in scores.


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
    groups, kind = len(candidates) // GROUP, device.exact
    per_query = len(candidates) + _PER_RANKED * (groups + GROUP * min(k, groups))
    size = max(1, min(len(queries), _SCORES // per_query))
    device.require_memory(
        kind.itemsize * (candidates.size + size * (2 * per_query + queries.shape[1])),
        "Searching these vectors",
        "Use --device cpu.",
    )
    table, (indptr, banned) = device.put(candidates, kind), excluded
    absent = device.put(np.where(np.isnan(candidates[:, 0]), -np.inf, 0), kind)
    table.nan_to_num_(0)
    rows, scores = np.empty((len(queries), k), np.int64), np.empty((len(queries), k), np.float32)
    with phase("neighbours", len(queries)) as advance:
        for part in blocks(len(queries), size):
            tile = torch.addmm(absent, device.put(np.nan_to_num(queries[part]), kind), table.T).float()
            asking = np.repeat(np.arange(len(tile)), np.diff(indptr[part.start : part.stop + 1]))
            unwanted = banned[indptr[part.start] : indptr[part.stop]]
            tile.view(-1).index_fill_(0, device.put((asking * len(table) + unwanted)[unwanted >= 0]), -np.inf)
            leading = _best(tile.unflatten(1, (groups, GROUP)).amax(2), min(k, groups)).sort(1).values
            members = (leading[:, :, None] * GROUP + device.arange(GROUP)).flatten(1)
            best = members.gather(1, _best(tile.gather(1, members), k))
            rows[part], scores[part] = device.get(best), device.get(tile.gather(1, best))
            advance(len(tile))
    scores[np.isnan(queries[:, 0])] = -np.inf
    return rows, scores


def _best(scores: Tensor, k: int) -> Tensor:
    """Return the columns of each row's `k` highest. `topk` orders ties at will, so each key holds its column."""
    bits = (scores + 0.0).view(torch.int32).long()
    keys = (bits ^ (bits >> 31 & 0x7FFFFFFF)) * 2**32 - torch.arange(scores.shape[1], device=scores.device)
    return keys.topk(k).indices
