"""Algorithms on a graph's adjacency matrix: searches, partitions and smoothing."""
