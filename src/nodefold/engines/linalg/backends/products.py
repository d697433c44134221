"""Products and filters, for a backend that has one fused sparse step."""

from collections.abc import Callable, Sequence
from typing import Any


class Multiplying:
    """`Backend.product` and `Backend.filter`."""

    def product(self, operator: Any, x: Any) -> Any:
        _check_shapes(operator, x)
        out = self._allocate(operator.shape[0], x.shape[1])
        self._multiply(operator, x, x, out, (1.0, 0.0, 0.0))
        return out

    def filter(self, operator: Any, series: Sequence[float], x: Any) -> Any:
        """Clenshaw's recurrence b_j = series[j] x + 2 operator b_(j+1) − b_(j+2), in two buffers."""
        _check_shapes(operator, x)
        if len(series) == 1:
            return self.map_rows(lambda xp, block: float(series[0]) * block, x)
        # The first b is a multiple of x, so it is folded into the two steps that use it.
        newer, older, scale = x, None, series[-1]
        for j in reversed(range(len(series) - 1)):
            stored = older is not None and older is not x
            out = older if stored else self._allocate(*x.shape)
            of_x = series[j] - (series[-1] if older is x else 0)
            factors = ((2 if j else 1) * scale, of_x, -1 if stored else 0)
            self._multiply(operator, newer, x, out, tuple(map(float, factors)))
            newer, older, scale = out, newer, 1
        return newer

    def map_rows(self, function: Callable[..., Any], *inputs: Any) -> Any:
        raise NotImplementedError

    def _multiply(self, operator: Any, x: Any, z: Any, out: Any, factors: tuple[float, ...]) -> None:
        """Set `out` to the `factors` times operator · x, z and `out`. A term whose factor is 0 is not read."""
        raise NotImplementedError

    def _allocate(self, rows: int, columns: int) -> Any:
        raise NotImplementedError


def _check_shapes(operator: Any, x: Any) -> None:
    if operator.shape[1] != x.shape[0]:
        raise ValueError(f"cannot multiply {operator.shape} by {x.shape}")
