"""`runtime.random` and `runtime.alias` on tensors, bit for bit. int64 stands in for uint64, which lacks shifts."""

import numpy as np
import torch
from torch import Tensor

from nodefold.runtime.random import MIXERS, STRIDE
from nodefold.runtime.torch_device import Device

_STRIDE, _FIRST, _SECOND = np.array([STRIDE, *MIXERS]).view(np.int64).tolist()
_LOW_HALF = 2**32 - 1


def random_bits(key: Tensor | int, positions: Tensor) -> Tensor:
    bits = positions * _STRIDE + key
    bits.bitwise_xor_(_high(bits, 30)).mul_(_FIRST)
    bits.bitwise_xor_(_high(bits, 27)).mul_(_SECOND)
    return bits.bitwise_xor_(_high(bits, 31))


def below(bits: Tensor, limit: Tensor | int) -> Tensor:
    return _high(_high(bits, 32) * limit, 32)


def fraction(bits: Tensor) -> Tensor:
    return _high(bits, 11).double().mul_(2.0**-53)


def uniform_rows(keys: Tensor, columns: Tensor, seed: int, limit: float) -> Tensor:
    """Return what `fill_random` writes."""
    bits = random_bits(random_bits(seed, keys)[:, None], columns)
    return bits.int().float().mul_(float(np.float32(limit / 2**31)))


def put_aliases(device: Device, tables: np.ndarray) -> Tensor:
    return device.put(tables.view(np.int32))


def draw(tables: Tensor, start: Tensor | int, size: Tensor | int, bits: Tensor) -> Tensor:
    positions = below(bits, size).add_(start)
    if not len(tables):
        return positions
    thresholds, aliases = tables[positions].long().bitwise_and_(_LOW_HALF).unbind(-1)
    return torch.where((bits & _LOW_HALF) > thresholds, aliases + start, positions)


def _high(bits: Tensor, dropped: int) -> Tensor:
    """Shift right as an unsigned number does."""
    return (bits >> dropped).bitwise_and_(2 ** (64 - dropped) - 1)
