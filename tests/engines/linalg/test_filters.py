import numpy as np

from nodefold.engines.linalg import chebyshev_series


def test_series_is_cut_within_its_tolerance():
    series, points = chebyshev_series(np.exp, 1e-3), np.linspace(-1, 1, 99)
    assert len(series) == 5
    np.testing.assert_allclose(np.polynomial.chebyshev.chebval(points, series), np.exp(points), atol=3e-3)
