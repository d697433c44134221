"""Products and filters, for a backend that has one fused sparse step."""

from abc import abstractmethod
from collections.abc import Sequence

from nodefold.engines.linalg.backend import Backend, P, Prepared, T, Tall


class Multiplying(Backend[T, P]):
    """Implements `product` and `filter` by `_multiply`."""

    def product(self, operator: P, x: T) -> T:
        check_shapes(operator, x)
        out = self._allocate(operator.shape[0], x.shape[1])
        self._multiply(operator, x, x, out, (1.0, 0.0, 0.0))
        return out

    def filter(self, operator: P, series: Sequence[float], x: T) -> T:
        """Run Clenshaw's recurrence b_j = series[j] x + 2 operator b_(j+1) − b_(j+2), in two buffers."""
        check_shapes(operator, x)
        if len(series) == 1:
            return self.map_rows(lambda xp, block: float(series[0]) * block, x)
        # The first b is a multiple of x, so it is folded into the two steps that use it.
        newer, older = x, None
        scale = series[-1]
        for j in reversed(range(len(series) - 1)):
            out = self._allocate(*x.shape) if older is None or older is x else older
            of_x = series[j] - (series[-1] if older is x else 0)
            factors = ((2 if j else 1) * scale, of_x, -1 if out is older else 0)
            self._multiply(operator, newer, x, out, tuple(map(float, factors)))
            newer, older = out, newer
            scale = 1
        return newer

    @abstractmethod
    def _multiply(self, operator: P, x: T, z: T, out: T, factors: tuple[float, ...]) -> None:
        """Set `out` to the `factors` times operator · x, z and `out`. A term whose factor is 0 is not read."""

    @abstractmethod
    def _allocate(self, rows: int, columns: int) -> T:
        """Return a matrix that may hold anything."""


def check_shapes(operator: Prepared, x: Tall) -> None:
    """Refuse a product that would read outside x, which the compiled loops do not check."""
    if operator.shape[1] != x.shape[0]:
        raise ValueError(f"Cannot multiply a matrix of shape {operator.shape} by one of shape {x.shape}.")
