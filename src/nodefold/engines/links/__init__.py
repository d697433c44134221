"""Ranking the edges that a graph lacks: signals for pairs of nodes, and a model that learns to weigh them."""
