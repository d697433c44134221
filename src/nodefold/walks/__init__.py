"""Random walks as rows of node numbers. Importing this package imports Numba."""

from nodefold.walks.bias import prepare_bias
from nodefold.walks.edges import prepare_edges
from nodefold.walks.walker import END, Walker

__all__ = ["END", "Walker", "prepare_bias", "prepare_edges"]
