"""Weighted sums of a matrix's rows: the sparse product, and the merge of a round's steps.

`embedding_bag` reads whole rows and adds each sum's terms in order. cuSPARSE and `index_add_` do not promise an
order on a GPU, so their results differ from run to run.
"""

import torch
from torch import Tensor
from torch.nn.functional import embedding_bag

_LONGEST = 1024  # One GPU thread adds at most this many terms, so that a hub does not hold the others up.


class RowSums:
    """Sum i has the rows `indices[indptr[i] : indptr[i + 1]]`. Both have one integer type."""

    def __init__(self, indptr: Tensor, indices: Tensor) -> None:
        self._indptr = indptr
        self._indices = indices
        self._of_pieces = None
        if len(indices) > _LONGEST and indptr.diff().max() > _LONGEST:
            kind = {"dtype": indptr.dtype, "device": indptr.device}
            self._indptr = torch.cat([indptr, torch.arange(0, len(indices), _LONGEST, **kind)]).unique()  # type: ignore[call-overload]
            pieces = torch.arange(len(self._indptr) - 1, device=indptr.device)
            self._of_pieces = RowSums(torch.searchsorted(self._indptr, indptr), pieces)

    def __call__(self, x: Tensor, weights: Tensor | None = None) -> Tensor:
        sums = embedding_bag(self._indices, x, self._indptr[:-1], mode="sum", per_sample_weights=weights)
        return self._of_pieces(sums) if self._of_pieces else sums


def by_key(keys: Tensor) -> tuple[Tensor, RowSums]:
    """Return the distinct keys, and the sums over the rows that have each."""
    ascending, order = keys.sort(stable=True)
    distinct, counts = ascending.unique_consecutive(return_counts=True)
    return distinct, RowSums(torch.cat([counts.new_zeros(1), counts.cumsum(0)]), order)
