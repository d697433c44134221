"""Classifiers of nodes, on plain arrays."""
