"""implicit. Its matrix has a row for each user and a column for each item, and the users' vectors come first."""

import numpy as np
from implicit.als import AlternatingLeastSquares
from threadpoolctl import threadpool_limits


def als(matrix, seed, workers, **settings):
    threadpool_limits(1, "blas")  # Its documentation asks for this, since it has threads of its own.
    model = AlternatingLeastSquares(random_state=seed, num_threads=workers, use_gpu=False, **settings)
    matrix = matrix.astype(np.float32)

    def fit():
        model.fit(matrix, show_progress=False)
        return np.vstack([model.user_factors, model.item_factors])

    return fit
