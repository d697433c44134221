"""nodevectors, which takes its threads from BLAS and its seed from NumPy's global generator."""

import nodevectors
import numpy as np


def prone(matrix, seed, workers, **settings):
    np.random.seed(seed)
    return lambda: nodevectors.ProNE(verbose=False, **settings).fit_transform(matrix)
