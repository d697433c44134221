"""Random walks as rows of node numbers. Importing this package imports Numba."""

from nodefold.engines.walks.bias import prepare_bias
from nodefold.engines.walks.transitions import prepare_edges
from nodefold.engines.walks.walker import END, Walker

__all__ = ["END", "Walker", "prepare_bias", "prepare_edges"]
