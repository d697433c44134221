"""Choosing a device by name. PyTorch is imported only for a device other than the CPU."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from nodefold.errors import InputError, option_name

if TYPE_CHECKING:
    from nodefold.runtime.torch_device import Device

DEVICE_HELP = "cpu, cuda or cuda:N. torch-cpu runs the GPU's code on the processor, to try it out."


def open_device(name: object) -> "Device | None":
    """Return the device with this name, or None for the CPU engines. One that is absent is an error."""
    if (name := str(name)) == "cpu":
        return None
    if not re.fullmatch(r"cuda(:(0|[1-9][0-9]?))?|torch-cpu", name):
        raise InputError(
            f"{option_name('device')} must be cpu, cuda, cuda:N or torch-cpu, not {name!r}.", option="device"
        )
    try:
        from nodefold.runtime.torch_device import Device
    except ModuleNotFoundError as error:
        if error.name != "torch":
            raise
        raise InputError(
            f"The device {name} needs PyTorch.",
            "Install nodefold with its gpu extra, or run: pip install torch",
            "device",
        ) from None
    return Device(name)


@contextmanager
def on_device(name: object) -> Iterator["Device | None"]:
    """Yield what `open_device` returns, for the length of one job."""
    if (device := open_device(name)) is None:
        yield None
        return
    with device.job():
        yield device
