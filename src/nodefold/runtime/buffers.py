"""Tables of float32 or bfloat16, laid out for vector loads.

bfloat16 is the high half of a float32: the same range, with 8 significant bits. NumPy holds it as uint16.
"""

import numpy as np

from nodefold.runtime.jit.kernel import kernel

LINE = 16  # float32 values in a cache line
STORED = {4: np.float32, 2: np.uint16}  # The type of an array, by the bytes of one value.


def padded(columns: int) -> int:
    """Round a row's length up to whole cache lines."""
    return -(-columns // LINE) * LINE


def aligned_zeros(rows: int, columns: int, itemsize: int = 4) -> np.ndarray:
    """Return zeros that start on a cache line, so that a padded row touches no line more than it must."""
    line = 4 * LINE // itemsize
    raw: np.ndarray = np.zeros(rows * columns + line, STORED[itemsize])
    start = -raw.ctypes.data // itemsize % line
    return raw[start : start + rows * columns].reshape(rows, columns)


def widened(stored: np.ndarray) -> np.ndarray:
    """Return a table as float32, which is the table itself unless it is bfloat16."""
    if stored.itemsize == 4:
        return stored
    bits = np.empty(stored.shape, np.uint32)
    _widen(stored.ravel(), bits.ravel())
    return bits.view(np.float32)


@kernel
def _widen(halves: np.ndarray, bits: np.ndarray) -> None:
    """Write the bits of the float32 that each bfloat16 stands for."""
    for place in range(len(halves)):
        bits[place] = np.uint32(halves[place]) << np.uint32(16)


@kernel
def narrow(bits: np.ndarray, halves: np.ndarray) -> None:
    """Write the bfloat16 nearest to each float32, given as its bits. A tie goes away from zero."""
    for place in range(len(bits)):
        halves[place] = np.uint32(bits[place] + np.uint32(2**15)) >> np.uint32(16)
