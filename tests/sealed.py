"""A slow float64 backend whose tall matrices cannot be read by anything but the backend."""

import numpy as np

from nodefold.engines.linalg import Backend, Deferred, open_backend


class Sealed:
    __slots__ = ("shape",)
    itemsize = 4

    def __init__(self, shape):
        self.shape = shape

    def __array__(self, *arguments, **options):
        raise AssertionError("a method looked inside a tall matrix")


class SealedBackend(Backend):
    def __init__(self):
        self._held = {}

    def _seal(self, values):
        handle = Sealed(values.shape)
        self._held[handle] = values
        return handle

    def prepare(self, operator):
        return self._seal(operator.formed().toarray().astype(np.float64))

    def tall(self, array, *, itemsize=4):
        return self._seal(np.array(array, np.float64))

    def random(self, rows, columns, seed, *, itemsize=4):
        cpu = open_backend()
        return self.tall(cpu.gather(cpu.random(rows, columns, seed)))

    def product(self, operator, x):
        return self._seal(self._held[operator] @ self._held[x])

    def filter(self, operator, series, x, interval=(-1, 1)):
        matrix = (2 * self._held[operator] - sum(interval) * np.eye(x.shape[0])) / np.ptp(interval)
        terms = [self._held[x], matrix @ self._held[x]]
        while len(terms) < len(series):
            terms.append(2 * matrix @ terms[-1] - terms[-2])
        return self._seal(sum(factor * term for factor, term in zip(series, terms, strict=False)))

    def gram(self, x, y=None, *, precise=False, symmetric=False):
        return self._held[x].T @ self._held[y or x]

    def times(self, x, small):
        return self._seal(self._held[x] @ small)

    def _on_halves(self, function, inputs):
        def halves(x):
            if isinstance(x, Sealed):
                return np.array_split(self._held[x], 2)
            return np.array_split(x[:, None].astype(float), 2) if x.ndim == 1 else [x.astype(float)] * 2

        return [function(np, *half) for half in zip(*map(halves, inputs), strict=True)]

    def map_rows(self, function, *inputs, itemsize=4):
        return self._seal(np.vstack(self._on_halves(function, inputs)))

    def update_rows(self, function, *inputs):
        blocks, *terms = zip(*self._on_halves(function, inputs), strict=True)
        return self._seal(np.vstack(blocks)), [sum(halves) for halves in terms]

    def gather(self, x, rows=None):
        return self._held[x][slice(None) if rows is None else rows].astype(np.float32)

    def saving_cost(self, shape, itemsize):
        return 0

    def write(self, x, destination, rows, first_column=0):
        x = x.made(self) if isinstance(x, Deferred) else x
        destination[rows, first_column : first_column + x.shape[1]] = self._held[x]
