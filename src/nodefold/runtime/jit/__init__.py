"""Compiling kernels with Numba, and the short vectors that they use."""
