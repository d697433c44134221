"""One PyTorch device: whether it is there and what fits on it. All copies to and from it go through here."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import Any

import numpy as np
import torch
from torch import Tensor

from nodefold.errors import InputError, option
from nodefold.runtime.limits import shown_size, usable_memory
from nodefold.runtime.progress import log

WORKSPACE = 5e8  # Bytes for cuBLAS, and for the blocks being worked on.


class _FullPrecision:
    """Holds off a caller's TF32 or bfloat16 products. The setting is process-wide, so jobs count their holds."""

    def __init__(self, matmul: Any) -> None:
        self._matmul = matmul
        self._lock = threading.Lock()
        self._holders = 0
        self._before = "none"

    def __enter__(self) -> None:
        with self._lock:
            if not self._holders:
                self._before = self._matmul.fp32_precision
                self._matmul.fp32_precision = "ieee"
            self._holders += 1

    def __exit__(self, *error: object) -> None:
        with self._lock:
            self._holders -= 1
            if not self._holders:
                self._matmul.fp32_precision = "none"  # A value that was inherited goes on being inherited.
                if self._matmul.fp32_precision != self._before:
                    self._matmul.fp32_precision = self._before


_FULL_PRECISION = {
    "cuda": _FullPrecision(torch.backends.cuda.matmul),
    "cpu": _FullPrecision(torch.backends.mkldnn.matmul),  # type: ignore[attr-defined]
}


class Device:
    def __init__(self, name: str) -> None:
        if torch.__version__ < "2.9.0.dev0":  # It compares as a version. NVIDIA's builds are like 2.9.0a0.
            raise InputError(
                f"The device {name} needs PyTorch 2.9 or newer, not {torch.__version__}.", option="device"
            )
        self.name = name
        self.place = torch.device("cpu") if name == "torch-cpu" else _cuda(name)
        self.is_cuda = self.place.type == "cuda"

    @contextmanager
    def job(self) -> Iterator[None]:
        """Run the body in float32 whatever the caller allows, and afterwards give its memory back."""
        with _starting(self.name):
            self.zeros(1).add_(1).item()
        try:
            with torch.autocast(self.place.type, enabled=False), _FULL_PRECISION[self.place.type]:
                yield
        except torch.OutOfMemoryError:
            raise InputError(
                f"{self.name} ran out of memory; another program may have taken some.",
                _use_cpu("Try fewer dimensions"),
                "device",
            ) from None
        finally:
            if self.is_cuda:
                torch.cuda.empty_cache()

    @cached_property
    def runs_triton(self) -> bool:
        """Whether our Triton kernels can run. They need an NVIDIA card from 2020 on, and a C compiler."""
        if not self.is_cuda:
            return False
        try:
            from triton.runtime import driver

            with torch.cuda.device(self.place):
                target = driver.active.get_current_target()  # It compiles Triton's own launcher.
        except Exception as error:
            log.info(f"Training is slower without Triton, which cannot start: {_first_line(error)}")
            return False
        return target.backend == "cuda" and target.arch >= 80

    def identity(self) -> list[str]:
        """Return what decides this device's rounding, which a checkpoint records."""
        model = (
            torch.cuda.get_device_name(self.place)
            if self.is_cuda
            else torch.backends.cpu.get_cpu_capability()
        )
        return [torch.__version__, model, str(self.runs_triton)]

    def free_memory(self) -> int:
        if not self.is_cuda:
            return usable_memory()
        cached = torch.cuda.memory_reserved(self.place) - torch.cuda.memory_allocated(self.place)
        return torch.cuda.mem_get_info(self.place)[0] + cached

    def require_memory(self, needed: float, job: str, remedy: str = "") -> None:
        """Refuse, before any work, a job that needs more bytes than the device has free."""
        if (needed := needed + WORKSPACE) > (free := self.free_memory()):
            raise InputError(
                f"{job} needs about {shown_size(needed)} on {self.name}, which has {shown_size(free)} free.",
                remedy or _use_cpu("Try fewer dimensions"),
                "device",
            )

    def put(self, array: np.ndarray, dtype: torch.dtype | None = None) -> Tensor:
        """Copy an array in."""
        return torch.tensor(np.ascontiguousarray(array), dtype=dtype, device=self.place)

    def get(self, tensor: Tensor, out: np.ndarray | None = None) -> np.ndarray:
        """Copy a tensor out, into `out` if given."""
        if out is None:
            return tensor.to("cpu", copy=True).numpy()
        torch.from_numpy(out).copy_(tensor)
        return out

    def staging(self, rows: int, columns: int) -> np.ndarray:
        """Return host memory that the device can fill at the full speed of its link."""
        return torch.empty(
            (rows, columns), dtype=torch.float32, device="cpu", pin_memory=self.is_cuda
        ).numpy()

    def arange(self, *limits: int) -> Tensor:
        return torch.arange(*limits, device=self.place)

    def zeros(self, *shape: int, dtype: torch.dtype = torch.float32) -> Tensor:
        return torch.zeros(shape, dtype=dtype, device=self.place)


def _use_cpu(alternative: str) -> str:
    return f"{alternative}, or use {option('device', 'cpu')}."


def _cuda(name: str) -> torch.device:
    if not torch.backends.cuda.is_built():
        raise InputError(
            f"The device {name} needs a CUDA build of PyTorch, and {torch.__version__} is not one.",
            _use_cpu("Install one"),
            "device",
        )
    if not torch.cuda.is_available():
        raise InputError(
            "PyTorch finds no CUDA GPU here.", _use_cpu("Check the driver and CUDA_VISIBLE_DEVICES"), "device"
        )
    index = torch.device(name).index
    count = torch.cuda.device_count()
    if index is not None and index >= count:
        raise InputError(f"There is no {name}. The last GPU here is cuda:{count - 1}.", option="device")
    with _starting(name):
        return torch.device("cuda", torch.cuda.current_device() if index is None else index)


@contextmanager
def _starting(name: str) -> Iterator[None]:
    """A card may be full, reserved or too old for this PyTorch, and a forked process cannot use its parent's."""
    try:
        yield
    except RuntimeError as error:
        raise InputError(f"PyTorch cannot start {name}: {_first_line(error)}", option="device") from None


def _first_line(error: Exception) -> str:
    return str(error).partition("\n")[0]
