"""Random walks as rows of node numbers. Importing this package imports Numba."""

from nodefold.walks.walker import END, Walker

__all__ = ["END", "Walker"]
