"""Walks on tensors. All the walks of a batch step together, and each is the one that the CPU would draw."""

import numpy as np
import torch
from torch import Tensor

from nodefold.engines.walks import END
from nodefold.engines.walks.bias import Bias
from nodefold.engines.walks.torch_bias import TensorBias
from nodefold.engines.walks.torch_transitions import TensorEdges
from nodefold.engines.walks.transitions import Edges
from nodefold.errors import option
from nodefold.runtime import blocks
from nodefold.runtime.torch_device import Device
from nodefold.runtime.torch_random import random_bits

_AT_ONCE = 2**20
_PER_PAIR = 16
_PER_NODE = 48
_BATCH_BYTES = 5e8


class TensorWalker:
    """Has the methods of `Walker`, and draws the same walks on a device."""

    batch_visits = 2**25

    def __init__(self, device: Device, edges: Edges, bias: Bias | None) -> None:
        needed = sum(array.nbytes for array in edges) + _PER_NODE * len(edges.indptr) + _BATCH_BYTES
        needed += _PER_PAIR * len(edges.indices) if bias else 0
        device.require_memory(needed, "Walking this graph", f"Use {option('device', 'cpu')}.")
        self._device = device
        self._edges = TensorEdges(device, edges)
        self._bias = None if bias is None else TensorBias(device, self._edges, bias)

    def walks(self, starts: np.ndarray, numbers: range, length: int, key: int) -> Tensor:
        out = self._device.zeros(length + 1, len(numbers), dtype=torch.int32).fill_(END)
        for part in blocks(len(numbers), _AT_ONCE):
            self._walk(starts, numbers[part], key, out[:-1, part])
        return out.T

    def on_host(self, starts: np.ndarray, numbers: range, length: int, key: int) -> list[np.ndarray]:
        with self._device.job():  # Walks are read after the call that asked for them has ended.
            return [self._device.get(self.walks(starts, numbers, length, key)[:, :-1].contiguous())]

    def visits(self, starts: np.ndarray, count: int, length: int, key: int) -> np.ndarray:
        counts = self._device.zeros(1 + len(self._edges.degrees), dtype=torch.int64)
        for part in blocks(count, 1 + self.batch_visits // length):
            visits = self.walks(starts, range(count)[part], length, key).T.ravel()
            counts += torch.bincount(visits - END, minlength=len(counts))
        return self._device.get(counts[1:])

    def _walk(self, starts: np.ndarray, numbers: range, key: int, out: Tensor) -> None:
        """Fill a column of `out` with each walk."""
        device = self._device
        edges = self._edges
        keys = random_bits(key, device.arange(numbers.start, numbers.stop))
        going = device.arange(len(numbers))
        t = v = device.put(starts[np.arange(numbers.start, numbers.stop) % len(starts)], torch.int64)
        out[0] = v
        steps = device.arange(len(out))
        for step in range(1, len(out)):
            if edges.has_sinks:
                can_step = edges.degrees[v].nonzero()[:, 0]
                going, keys, t, v = going[can_step], keys[can_step], t[can_step], v[can_step]
                if not len(going):
                    break
            bits = random_bits(keys, steps[step])
            t, v = v, self._bias.step(t, v, bits) if self._bias and step > 1 else edges.step(v, bits)
            out[step, going] = v.int()
