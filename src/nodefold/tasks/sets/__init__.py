"""Ranking the other nodes from a set of known ones, as `similar` does with `to`."""
