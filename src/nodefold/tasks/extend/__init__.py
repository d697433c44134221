"""Vectors for the nodes that came after an embedding was made."""
