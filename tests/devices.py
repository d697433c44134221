"""The devices that tests run on: the CPU engines, PyTorch's CPU device, and a GPU where there is one."""

from importlib.util import find_spec

import pytest

needs_torch = pytest.mark.skipif(
    find_spec("torch") is None,
    reason="PyTorch is absent, so the GPU's code is not tested; install the gpu extra",
)


if find_spec("torch"):
    import torch

    torch.set_num_threads(1)  # The tensors are tiny, and PyTorch's threads spin on a busy machine.


def has_cuda():
    return find_spec("torch") is not None and torch.cuda.is_available()


TENSOR_DEVICES = ["torch-cpu", *["cuda"] * has_cuda()]


def on_tensors(*values):
    """Return the parameters `values` and a device, for each of PyTorch's devices."""
    return [pytest.param(*values, device, marks=needs_torch) for device in TENSOR_DEVICES]


every_device = pytest.mark.parametrize("device", ["cpu", *on_tensors()])
every_tensor_device = pytest.mark.parametrize("device", on_tensors())
