"""Float32 tables laid out for vector loads."""

import numpy as np

LINE = 16  # float32 values in a cache line


def padded(columns: int) -> int:
    """Round a row's length up to whole cache lines."""
    return -(-columns // LINE) * LINE


def aligned_zeros(rows: int, columns: int) -> np.ndarray:
    """Return zeros that start on a cache line, so that a padded row touches no line more than it must."""
    raw = np.zeros(rows * columns + LINE, np.float32)
    start = -raw.ctypes.data // raw.itemsize % LINE
    return raw[start : start + rows * columns].reshape(rows, columns)
